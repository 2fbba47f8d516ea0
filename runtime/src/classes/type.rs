//! `type`.

use super::creation::create_class;
use super::layout::{best_base, check_same_layout};
use super::mro::{linearize, update_descendants};
use super::object::add_class_names;
use super::{Object, instantiate};
use crate::core::ClassFlags;
use crate::exceptions::no_attribute;
use crate::prelude::*;
use crate::types::mapping_proxy::MappingProxy;
use crate::types::union::Union;

pub(super) fn check_name(name: &Str) -> PyResult<()> {
    if name.code_points().any(|code_point| char::from_u32(code_point).is_none()) {
        call_method(&name.as_value(), name!("encode"), &[])?;
    }
    if name.code_points().any(|code_point| code_point == 0) {
        Err(value_error!("type name must not contain null characters"))
    } else {
        Ok(())
    }
}

impl Class {
    fn require_mutable(&self, name: &str) -> PyResult<()> {
        if !self.is_mutable() {
            Err(type_error!("cannot set '{name}' attribute of immutable type '{}'", self.full_name()))
        } else {
            Ok(())
        }
    }

    /// The new value of an attribute that cannot be deleted.
    fn settable<'a>(&self, name: &str, value: Option<&'a Value>) -> PyResult<&'a Value> {
        self.require_mutable(name)?;
        value.ok_or_else(|| type_error!("cannot delete '{name}' attribute of immutable type '{}'", self.full_name()))
    }

    fn settable_text(&self, name: &str, value: Option<&Value>) -> PyResult<Ref<Str>> {
        let value = self.settable(name, value)?;
        value.downcast_ref().ok_or_else(|| {
            type_error!("can only assign string to {}.{name}, not '{}'", self.full_name(), value.type_name())
        })
    }

    /// `type.__setattr__`, or with no value `type.__delattr__`.
    fn store(&self, name: &Str, value: Option<Value>) -> PyResult<()> {
        if !self.is_mutable() {
            return self.require_mutable(&name.to_str());
        }
        if let Some(descriptor) = self.metaclass().lookup(name).filter(is_data_descriptor) {
            return store_descriptor(&descriptor, &self.as_value(), value.as_ref());
        }
        let is_deletion = value.is_none();
        if self.set_attribute(name, value).is_none() && is_deletion {
            Err(no_attribute(&self.as_value(), name))
        } else {
            Ok(())
        }
    }

    fn store_or_delete(&self, name: &Str, value: Option<Value>) -> PyResult<()> {
        let is_deletion = value.is_none();
        if self.set_attribute(name, value).is_none() && is_deletion { Err(attribute_error!("{name}")) } else { Ok(()) }
    }

    /// One of its own attributes, as read from the class.
    fn own(&self, name: &Str) -> PyResult<Option<Value>> {
        self.dict()
            .get_str(name)
            .filter(|_| self.is_mutable())
            .map(|value| bind_descriptor(value, None, self))
            .transpose()
    }

    fn rebase(&self, bases: Ref<Tuple>, base: Ref<Class>) -> PyResult<()> {
        let (old_bases, old_base) = (self.body().bases.replace(bases.clone()), self.body().base.replace(Some(base)));
        let mut earlier = Vec::new();
        let result = update_descendants(self, &mut earlier);
        // A metaclass's `mro` may have assigned yet other bases meanwhile, and those stand.
        let is_current = self.bases().is(&bases);
        if is_current && result.is_err() {
            earlier.into_iter().rev().for_each(|(class, mro)| class.body().mro.set(mro));
            self.body().bases.set(old_bases);
            self.body().base.set(old_base);
        } else if is_current {
            old_bases.iter().filter_map(Value::exact::<Class>).for_each(|base| base.remove_subclass(self));
            bases.iter().filter_map(Value::exact::<Class>).for_each(|base| base.add_subclass(self));
        }
        self.invalidate();
        result
    }
}

fn creation_argument<'a, T: FromArg<'a>>(arguments: &'a [Value], at: usize) -> PyResult<T> {
    let given = &arguments[at];
    let name = || if given.is_none() { "None".into() } else { given.type_name() };
    T::from_arg(given)?
        .ok_or_else(|| type_error!("type.__new__() argument {} must be {}, not {}", at + 1, T::expected(), name()))
}

#[class("type", builtin, subclassable, weakref)]
impl Class {
    fn __new__(cls: &Class, args: Args) -> PyResult {
        match args.positional() {
            given @ [_, _, _] => create_class(
                cls,
                creation_argument(given, 0)?,
                creation_argument(given, 1)?,
                creation_argument(given, 2)?,
                args,
            ),
            [_] if cls.is(Self::class()) && args.names.is_some() => {
                Err(type_error!("type() takes no keyword arguments"))
            }
            _ if cls.is(Self::class()) => Err(type_error!("type() takes 1 or 3 arguments")),
            given => Err(type_error!("type.__new__() takes exactly 3 arguments ({} given)", given.len())),
        }
    }

    fn __init__(&self, args: Args) -> PyResult<()> {
        match args.positional().len() {
            1 => args.reject_keywords("type.__init__"),
            3 => Ok(()),
            _ => Err(type_error!("type.__init__() takes 1 or 3 arguments")),
        }
    }

    fn __call__(&self, args: Args) -> PyResult {
        instantiate(self, args)
    }

    fn __repr__(&self) -> String {
        format!("<class '{}'>", self.dotted_name())
    }

    fn __getattribute__(&self, this: &Value, name: &Value) -> PyResult {
        let name = attribute_name(name)?;
        find_in_class(self, name)?.ok_or_else(|| no_attribute(this, name))
    }

    fn __setattr__(&self, name: &Value, value: Value) -> PyResult<()> {
        self.store(attribute_name(name)?, Some(value))
    }

    fn __delattr__(&self, name: &Value) -> PyResult<()> {
        self.store(attribute_name(name)?, None)
    }

    #[reflected]
    fn __or__(left: &Value, right: &Value) -> PyResult {
        Union::of(left, right)
    }

    fn __instancecheck__(this: &Value, value: &Value) -> PyResult<bool> {
        default_instance_check(value, this)
    }

    fn __subclasscheck__(this: &Value, class: &Value) -> PyResult<bool> {
        default_subclass_check(class, this)
    }

    fn __subclasses__(&self) -> Ref<List> {
        // A native class joins its base's list when it is first used.
        crate::builtins::Builtins::DEFINITION.classes.iter().for_each(|class| _ = class().body());
        self.subclasses().into_iter().collect()
    }

    fn __dir__(this: &Value) -> PyResult<Ref<List>> {
        let names = Dict::new();
        add_class_names(&names, this).map(|()| names.keys().collect())
    }

    fn py_mro(&self) -> PyResult<Vec<Value>> {
        linearize(self)
    }

    #[classmethod]
    fn __prepare__(_args: Args) -> Ref<Dict> {
        Dict::new()
    }

    #[getter]
    fn __name__(&self) -> Ref<Str> {
        self.name()
    }

    #[setter]
    fn set___name__(&self, name: Option<&Value>) -> PyResult<()> {
        let name = self.settable_text("__name__", name)?;
        check_name(&name)?;
        self.body().name.set(name);
        crate::typed::recheck_class(self);
        Ok(())
    }

    #[getter]
    fn __qualname__(&self) -> Ref<Str> {
        self.qualified_name()
    }

    #[setter]
    fn set___qualname__(&self, name: Option<&Value>) -> PyResult<()> {
        self.settable_text("__qualname__", name).map(|name| self.body().qualified_name.set(name))
    }

    #[getter]
    fn __module__(&self) -> PyResult {
        self.module().ok_or_else(|| attribute_error!("__module__"))
    }

    #[setter]
    fn set___module__(&self, module: Option<&Value>) -> PyResult<()> {
        self.store_or_delete(name!("__module__"), Some(self.settable("__module__", module)?.clone()))
    }

    #[getter]
    fn __doc__(&self) -> PyResult<Option<Value>> {
        self.own(name!("__doc__"))
    }

    #[setter]
    fn set___doc__(&self, doc: Option<&Value>) -> PyResult<()> {
        self.store_or_delete(name!("__doc__"), Some(self.settable("__doc__", doc)?.clone()))
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&'static str> {
        self.is(super::Object::class()).then_some("()")
    }

    #[getter]
    fn __annotations__(&self, this: &Value) -> PyResult {
        let name = name!("__annotations__");
        if self.is_mutable() && self.dict().get_str(name).is_none() {
            self.set_attribute(name, Some(Dict::new().into()));
        }
        self.own(name)?.ok_or_else(|| no_attribute(this, name))
    }

    #[setter]
    fn set___annotations__(&self, annotations: Option<Value>) -> PyResult<()> {
        self.require_mutable("__annotations__")?;
        self.store_or_delete(name!("__annotations__"), annotations)
    }

    #[getter]
    fn __abstractmethods__(&self) -> PyResult {
        let name = name!("__abstractmethods__");
        self.dict().get_str(name).filter(|_| self.is_mutable()).ok_or_else(|| attribute_error!("{name}"))
    }

    #[setter]
    fn set___abstractmethods__(&self, methods: Option<Value>) -> PyResult<()> {
        let is_abstract = methods.as_ref().map_or(Ok(false), truth)?;
        self.store_or_delete(name!("__abstractmethods__"), methods)?;
        self.set_flag(ClassFlags::ABSTRACT, is_abstract);
        crate::typed::recheck_class(self);
        Ok(())
    }

    #[getter]
    pub(super) fn __dict__(&self) -> MappingProxy {
        MappingProxy(self.dict().into())
    }

    #[getter]
    fn __mro__(&self) -> Option<Ref<Tuple>> {
        Some(self.mro()).filter(|mro| !mro.is_empty())
    }

    #[getter]
    fn __base__(&self) -> Option<Ref<Class>> {
        self.base()
    }

    #[getter]
    fn __bases__(&self) -> Ref<Tuple> {
        self.bases()
    }

    #[setter]
    fn set___bases__(&self, bases: Option<&Value>) -> PyResult<()> {
        let (given, name) = (self.settable("__bases__", bases)?, self.full_name());
        let bases: Ref<Tuple> = given
            .downcast_ref()
            .ok_or_else(|| type_error!("can only assign tuple to {name}.__bases__, not {}", given.type_name()))?;
        if bases.is_empty() {
            return Err(type_error!("can only assign non-empty tuple to {name}.__bases__, not ()"));
        }
        for base in bases.iter() {
            let class: &Class = base
                .exact()
                .ok_or_else(|| type_error!("{name}.__bases__ must be tuple of classes, not '{}'", base.type_name()))?;
            if class.is_subclass(self)
                || std::iter::successors(class.base(), |class| class.base()).any(|base| base.is(self))
            {
                return Err(type_error!("a __bases__ item causes an inheritance cycle"));
            }
        }
        let base = best_base(&bases)?;
        check_same_layout(self.base().as_deref().unwrap_or(Object::class()), &base, "__bases__")?;
        self.rebase(bases, base)
    }

    #[getter]
    fn __basicsize__(&self) -> usize {
        size_of::<Instance>() + self.field_count() * size_of::<Value>()
    }

    #[getter]
    fn __itemsize__(&self) -> usize {
        let sizes = [(Tuple::class(), 8), (crate::types::int::Int::class(), 4), (Bytes::class(), 1)];
        sizes.into_iter().find(|(class, _)| self.is_subclass(class)).map_or(0, |(_, size)| size)
    }

    /// Only whether this is zero means anything.
    #[getter]
    fn __dictoffset__(&self) -> i32 {
        -i32::from(self.has_flag(ClassFlags::DICT))
    }

    #[getter]
    fn __weakrefoffset__(&self) -> i32 {
        self.has_flag(ClassFlags::WEAKREF).into()
    }

    /// The bits of CPython's `tp_flags` that Python code tests.
    #[getter]
    fn __flags__(&self) -> i64 {
        let bits = [
            (ClassFlags::SEQUENCE, 5),
            (ClassFlags::MAPPING, 6),
            (ClassFlags::SUBCLASSABLE, 10),
            (ClassFlags::ABSTRACT, 20),
            (ClassFlags::MATCH_SELF, 22),
        ];
        let (mutability, ready) = (if self.is_mutable() { 1 << 9 } else { 1 << 8 }, 1 << 12);
        bits.iter().map(|&(flag, bit)| i64::from(self.has_flag(flag)) << bit).sum::<i64>() | mutability | ready
    }
}

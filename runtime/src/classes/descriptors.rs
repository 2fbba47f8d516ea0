//! The descriptors behind `__slots__`, `__dict__`, native properties, `classmethod` and `staticmethod`.

use super::Object;
use crate::core::{ClassFlags, Weak};
use crate::execution::Method;
use crate::native::Builtin;
use crate::prelude::*;

/// The instance that `__get__` was given, if any, and the class.
pub fn binding_target<'a>(instance: &'a Value, owner: Option<&'a Value>) -> PyResult<(Option<&'a Value>, &'a Value)> {
    match (instance.non_none(), owner.and_then(Value::non_none)) {
        (None, None) => Err(type_error!("__get__(None, None) is invalid")),
        (instance, owner) => Ok((instance, owner.unwrap_or(Value::none()))),
    }
}

fn require_instance<'a>(object: &'a Value, owner: &Class, name: &Str) -> PyResult<&'a Value> {
    if object.is_instance_of(owner) {
        return Ok(object);
    }
    Err(type_error!(
        "descriptor '{name}' for '{}' objects doesn't apply to a '{}' object",
        owner.full_name(),
        object.type_name()
    ))
}

pub(super) fn reduce_to_getattr(object: Value, name: Value) -> PyResult {
    Ok(tuple![crate::builtins::builtin("getattr")?, (object, name)])
}

#[derive(Trace)]
pub struct MemberDescriptor {
    owner: Ref<Class>,
    name: Ref<Str>,
    index: usize,
    /// For a member of a native object, which has no fields.
    getter: Option<&'static Builtin>,
}

impl MemberDescriptor {
    pub(super) fn new(owner: &Class, name: Ref<Str>, index: usize) -> Self {
        Self { owner: owner.to_ref(), name, index, getter: None }
    }

    pub(super) fn of_getter(owner: &Class, getter: &'static Builtin) -> Self {
        Self { getter: Some(getter), ..Self::new(owner, Str::interned(getter.name), 0) }
    }

    /// Its field, if reads and writes on instances of that class can go straight there.
    pub fn index_for(&self, class: &Class) -> Option<usize> {
        (class.is_subclass(&self.owner) && !self.is_read_only()).then_some(self.index)
    }

    fn is_read_only(&self) -> bool {
        self.owner.has_flag(ClassFlags::FROZEN) || self.getter.is_some()
    }

    fn holder<'a>(&self, object: &'a Value) -> PyResult<&'a Instance> {
        require_instance(object, &self.owner, &self.name)?.to()
    }

    fn writable<'a>(&self, object: &'a Value) -> PyResult<&'a Instance> {
        if self.is_read_only() { Err(attribute_error!("readonly attribute")) } else { self.holder(object) }
    }
}

#[class("member_descriptor")]
impl MemberDescriptor {
    fn __get__(&self, this: &Value, instance: &Value, owner: Option<&Value>) -> PyResult {
        let Some(object) = binding_target(instance, owner)?.0 else { return Ok(this.clone()) };
        if let Some(getter) = self.getter {
            return getter.call(args![object].into());
        }
        let value = self.holder(object)?.field(self.index).or(self.owner.is_native().then_some(Value::NONE));
        value.ok_or_else(|| attribute_error!("'{}' object has no attribute '{}'", object.type_name(), self.name))
    }

    fn __set__(&self, object: &Value, value: Value) -> PyResult<()> {
        self.writable(object).map(|instance| instance.set_field(self.index, value))
    }

    fn __delete__(&self, object: &Value) -> PyResult<()> {
        let was_set = self.writable(object)?.take_field(self.index).is_some();
        if was_set || self.owner.is_native() { Ok(()) } else { Err(attribute_error!("{}", self.name)) }
    }

    fn __repr__(&self) -> String {
        format!("<member '{}' of '{}' objects>", self.name, self.owner.full_name())
    }

    fn __reduce__(&self) -> PyResult {
        reduce_to_getattr((&self.owner).into(), (&self.name).into())
    }

    #[getter]
    fn __name__(&self) -> &Str {
        &self.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        format!("{}.{}", self.owner.qualified_name(), self.name)
    }

    #[getter]
    fn __objclass__(&self) -> &Class {
        &self.owner
    }
}

/// A class's `__dict__` or `__weakref__`. A native property has the same class, and is tagged `Builtin`.
#[derive(Trace)]
pub struct GetSetDescriptor {
    owner: Ref<Class>,
    name: &'static Str,
}

impl GetSetDescriptor {
    /// Adds one to a class's dict, unless that has the name.
    pub(super) fn install(owner: &Class, dict: &Dict, name: &'static Str) {
        if dict.get_str(name).is_none() {
            dict.set_str(name, Self { owner: owner.to_ref(), name });
        }
    }

    fn identity(this: &Value) -> PyResult<(Ref<Class>, Ref<Str>)> {
        match this.as_builtin().and_then(|getter| Some((getter.owner_class()?, getter.name))) {
            Some((owner, name)) => Ok((owner.to_ref(), Str::new(name))),
            None => this.to().map(|own: &Self| (own.owner.clone(), own.name.to_ref())),
        }
    }

    fn store(this: &Value, object: &Value, value: Option<&Value>) -> PyResult<()> {
        let values = args![object, value.unwrap_or(object)];
        if let Some(setter) = this.as_builtin().and_then(|getter| getter.setter()) {
            return setter.call(values[..=usize::from(value.is_some())].into()).map(drop);
        }
        let (owner, name) = Self::identity(this)?;
        require_instance(object, &owner, &name)?;
        if this.tag() == Tag::Builtin && owner.has_flag(ClassFlags::FROZEN) {
            return Err(attribute_error!("readonly attribute"));
        }
        if let Some(native) = object.class().native_ancestor().lookup(&name).filter(|_| !owner.is_native()) {
            return store_descriptor(&native, object, value);
        }
        if this.tag() == Tag::Builtin || *name != *"__dict__" || object.is_a::<Class>() {
            return Err(attribute_error!("attribute '{name}' of '{}' objects is not writable", owner.full_name()));
        }
        if value.is_none() && owner.is_native() {
            return Err(type_error!("cannot delete __dict__"));
        }
        let dict = value.map_or_else(|| Some(Dict::new()), Value::downcast_ref);
        let dict =
            dict.ok_or_else(|| type_error!("__dict__ must be set to a dictionary, not a '{}'", values[1].type_name()))?;
        match object.class().native_dict_field().and_then(|field| field(object)) {
            Some(field) => field.set(Some(dict)),
            None => object.to::<&Instance>()?.set_dict(dict),
        }
        Ok(())
    }
}

#[class("getset_descriptor")]
impl GetSetDescriptor {
    fn __get__(this: &Value, instance: &Value, owner: Option<&Value>) -> PyResult {
        let Some(object) = binding_target(instance, owner)?.0 else { return Ok(this.clone()) };
        let Some(own) = this.exact::<Self>() else {
            return bind_descriptor(this.clone(), Some(object), object.class());
        };
        require_instance(object, &own.owner, own.name)?;
        Ok(match object.exact::<Class>() {
            _ if own.name == "__weakref__" => Weak::observers(object).into_iter().next().into(),
            Some(class) => class.__dict__().into(),
            None => instance_dict(object).into(),
        })
    }

    fn __set__(this: &Value, object: &Value, value: &Value) -> PyResult<()> {
        Self::store(this, object, Some(value))
    }

    fn __delete__(this: &Value, object: &Value) -> PyResult<()> {
        Self::store(this, object, None)
    }

    fn __repr__(this: &Value) -> PyResult<String> {
        Self::identity(this).map(|(owner, name)| format!("<attribute '{name}' of '{}' objects>", owner.full_name()))
    }

    #[getter]
    fn __name__(this: &Value) -> PyResult<Ref<Str>> {
        Ok(Self::identity(this)?.1)
    }

    #[getter]
    fn __qualname__(this: &Value) -> PyResult<String> {
        Self::identity(this).map(|(owner, name)| format!("{}.{name}", owner.qualified_name()))
    }

    #[getter]
    fn __objclass__(this: &Value) -> PyResult<Ref<Class>> {
        Ok(Self::identity(this)?.0)
    }
}

pub(super) fn is_abstract(function: &Value) -> PyResult<bool> {
    get_optional_attr(function, name!("__isabstractmethod__"))?.map_or(Ok(false), |flag| truth(&flag))
}

macro_rules! function_wrapper {
    ($class:ident, $name:literal, $($methods:tt)+) => {
        #[derive(Trace, Default)]
        pub struct $class {
            pub function: Field,
            dict: Field<Option<Ref<Dict>>>,
        }

        impl $class {
            pub fn new(function: Value) -> Self {
                Self { function: function.into(), dict: Field::default() }
            }
        }

        #[class($name, dict = dict, subclassable)]
        impl $class {
            fn __new__(_args: Args) -> Self {
                Self::default()
            }

            fn __init__(&self, this: &Value, function: &Value) -> PyResult<()> {
                self.function.set(function.clone());
                copy_description(function, this)
            }

            fn __repr__(&self) -> PyResult<String> {
                Ok(format!("<{}({})>", $name, repr(&self.function.get())?))
            }

            #[getter]
            #[alias("__wrapped__")]
            fn __func__(&self) -> Value {
                self.function.get()
            }

            #[getter]
            fn __isabstractmethod__(&self) -> PyResult<bool> {
                is_abstract(&self.function.get())
            }

            $($methods)+
        }
    };
}

fn copy_description(function: &Value, wrapper: &Value) -> PyResult<()> {
    for name in
        [name!("__module__"), name!("__name__"), name!("__qualname__"), name!("__doc__"), name!("__annotations__")]
    {
        if let Some(value) = get_optional_attr(function, name)? {
            set_attr(wrapper, name, value)?;
        }
    }
    Ok(())
}

function_wrapper! {
    StaticMethod, "staticmethod",

    fn __get__(&self, instance: &Value, owner: Option<&Value>) -> PyResult {
        binding_target(instance, owner).map(|_| self.function.get())
    }

    fn __call__(&self, args: Args) -> PyResult {
        call_with(&self.function.get(), args)
    }
}

function_wrapper! {
    ClassMethod, "classmethod",

    fn __get__(&self, instance: &Value, owner: Option<&Value>) -> PyResult {
        let owner = binding_target(instance, owner)?.1.non_none().map_or_else(|| instance.class().into(), Value::clone);
        let function = self.function.get();
        match function.class().special(Special::Get).filter(|_| !matches!(function.tag(), Tag::Def | Tag::Closure)) {
            Some(get) => call(&get, args![&function, &owner, &owner]),
            None => Ok(Method { function, receiver: owner }.into()),
        }
    }
}

#[methods(IMPLIED)]
impl Object {
    #[classmethod]
    fn __class_getitem__(cls: &Class, arguments: &Value) -> crate::types::alias::GenericAlias {
        crate::types::alias::GenericAlias::new(cls.into(), arguments)
    }
}

/// What a native class has because of its flags.
pub(super) fn add_implied_attributes(class: &Class, flags: ClassFlags, dict: &Dict) {
    if flags.contains(ClassFlags::GENERIC) {
        dict.define(IMPLIED[0].name, &IMPLIED[0]);
    }
    if flags.contains(ClassFlags::DICT) {
        GetSetDescriptor::install(class, dict, name!("__dict__"));
    }
    // Each exception has an `__init__` of its own, which hides that of a later base in a subclass of both.
    if class.has_flag(ClassFlags::EXCEPTION) && dict.get_str(name!("__init__")).is_none() {
        dict.set_str(name!("__init__"), class.base().and_then(|base| base.lookup(name!("__init__"))));
    }
    if dict.get_str(name!("__doc__")).is_none() {
        dict.set_str(name!("__doc__"), Value::NONE);
    }
}

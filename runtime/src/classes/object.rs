//! `object`.

use super::layout::check_same_layout;
use super::pickling;
use crate::core::state::RecursionGuard;
use crate::exceptions::no_attribute;
use crate::execution::Module;
use crate::prelude::*;

pub struct Object;

/// Adds the names in a class's `__dict__` and in those of its `__bases__`.
pub(super) fn add_class_names(names: &Dict, class: &Value) -> PyResult<()> {
    if let Some(attributes) = get_optional_attr(class, name!("__dict__"))? {
        names.merge(&attributes)?;
    }
    let Some(bases) = get_optional_attr(class, name!("__bases__"))? else { return Ok(()) };
    iterate(&bases)?.try_for_each(|base| add_class_names(names, &base?))
}

/// A class's attributes are changed only by `type`, which keeps the caches right.
fn require_not_class(object: &Value, method: &str) -> PyResult<()> {
    if object.is_a::<Class>() {
        Err(type_error!("can't apply this {method} to {} object", object.type_name()))
    } else {
        Ok(())
    }
}

#[class("object", members(), subclassable, include(pickling::METHODS))]
impl Object {
    fn __new__(cls: &Class, args: Args) -> PyResult<Ref<Instance>> {
        if !args.values.is_empty() && !cls.inherits(Special::New, Self::class()) {
            return Err(type_error!("object.__new__() takes exactly one argument (the type to instantiate)"));
        }
        cls.instantiate_plainly(args)
    }

    fn __init__(this: &Value, args: Args) -> PyResult<()> {
        let class = this.class();
        let name = match args.values {
            [] => return Ok(()),
            _ if !class.inherits(Special::Init, Self::class()) => "object".into(),
            _ if class.inherits(Special::New, Self::class()) => class.full_name(),
            _ => return Ok(()),
        };
        Err(type_error!("{name}.__init__() takes exactly one argument (the instance to initialize)"))
    }

    fn __repr__(this: &Value) -> String {
        format!("<{} object at {:#x}>", this.class().dotted_name(), this.id())
    }

    fn __str__(this: &Value) -> PyResult {
        let _guard = RecursionGuard::enter(" while getting the str of an object")?;
        Ok(call_special(Special::Repr, args![this])?.into())
    }

    fn __format__(this: &Value, spec: &Str) -> PyResult {
        if spec.is_empty() {
            str_value(this)
        } else {
            Err(type_error!("unsupported format string passed to {}.__format__", this.type_name()))
        }
    }

    fn __hash__(this: &Value) -> i64 {
        hash_identity(this)
    }

    fn __compare__(this: &Value, other: &Value, op: CompareOp) -> PyResult {
        match op {
            CompareOp::Equal if this.is(other) => Ok(Value::TRUE),
            CompareOp::NotEqual => match call_special(Special::Eq, args![this, other])? {
                Some(result) if !result.is_not_implemented() => Ok((!truth(&result)?).into()),
                _ => Ok(Value::NOT_IMPLEMENTED),
            },
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __getattribute__(this: &Value, name: &Value) -> PyResult {
        let name = attribute_name(name)?;
        generic_get_attr(this, name)?.ok_or_else(|| no_attribute(this, name))
    }

    fn __setattr__(this: &Value, name: &Value, value: Value) -> PyResult<()> {
        require_not_class(this, "__setattr__")?;
        generic_store_attr(this, attribute_name(name)?, Some(value))
    }

    fn __delattr__(this: &Value, name: &Value) -> PyResult<()> {
        require_not_class(this, "__delattr__")?;
        generic_store_attr(this, attribute_name(name)?, None)
    }

    fn __dir__(this: &Value) -> PyResult<Ref<List>> {
        let own = get_optional_attr(this, name!("__dict__"))?;
        let names = own.as_ref().and_then(Value::downcast).map_or_else(Dict::new, Dict::copy);
        if let Some(class) = get_optional_attr(this, name!("__class__"))? {
            add_class_names(&names, &class)?;
        }
        Ok(names.keys().collect())
    }

    fn __sizeof__(this: &Value) -> usize {
        crate::core::size_of_value(this)
    }

    #[classmethod]
    fn __init_subclass__(cls: &Class, args: Args) -> PyResult<()> {
        let name = format!("{}.__init_subclass__", cls.qualified_name());
        args.reject_keywords(&name)?;
        if args.values.is_empty() {
            Ok(())
        } else {
            Err(type_error!("{name}() takes no arguments ({} given)", args.values.len()))
        }
    }

    #[classmethod]
    fn __subclasshook__(_arguments: &[Value]) -> Value {
        Value::NOT_IMPLEMENTED
    }

    #[getter]
    fn __class__(this: &Value) -> &Class {
        this.class()
    }

    #[setter]
    fn set___class__(this: &Value, class: Option<&Value>) -> PyResult<()> {
        let class = class.ok_or_else(|| type_error!("can't delete __class__ attribute"))?;
        let new: &Class = class
            .exact()
            .ok_or_else(|| type_error!("__class__ must be set to a class, not '{}' object", class.type_name()))?;
        let old = this.class();
        if (old.is_native() || new.is_native())
            && !(old.is_subclass(Module::class()) && new.is_subclass(Module::class()))
        {
            return Err(type_error!("__class__ assignment only supported for mutable types or ModuleType subclasses"));
        }
        check_same_layout(old, new, "__class__")?;
        match this.view() {
            _ if old.is(new) => {}
            View::Instance(instance) => super::layout::move_instance(instance, new),
            View::Class(class) => {
                class.metaclass.set(Some(new.to_ref().leak()));
                crate::typed::reset_assumptions();
            }
            _ => this.set_object_class(new.to_ref().leak()),
        }
        Ok(())
    }
}

//! `super`.

use crate::exceptions::no_attribute;
use crate::prelude::*;

#[derive(Trace, Default)]
pub struct Super {
    /// The search starts after this class.
    class: Field<Option<Ref<Class>>>,
    object: Field,
    /// Whose MRO is searched.
    object_class: Field<Option<Ref<Class>>>,
}

/// `super(class, object)`.
pub fn new_super(class: &Value, object: &Value) -> PyResult {
    let proxy = Super::default();
    proxy.aim(class, object)?;
    Ok(proxy.into())
}

/// [`load_method`] on `super(class, object)`, usually with no such proxy made. An unbound method takes `object`.
pub fn load_super_method(class: &Value, object: &Value, name: &Str) -> PyResult<(Value, bool)> {
    let found =
        class.exact().filter(|_| !object.is_a::<Class>()).and_then(|class| inherited(class, object.class(), name));
    match found.filter(is_plain_method) {
        Some(method) => Ok((method, true)),
        None => Ok((get_attr(&new_super(class, object)?, name)?, false)),
    }
}

fn inherited(after: &Class, object_class: &Class, name: &Str) -> Option<Value> {
    let mro = object_class.mro();
    let ancestors = mro.iter().filter_map(Value::exact::<Class>);
    ancestors.skip_while(|ancestor| !ancestor.is(after)).skip(1).find_map(|ancestor| ancestor.dict().get_str(name))
}

fn searched_class(class: &Class, object: &Value) -> PyResult<Ref<Class>> {
    if let Some(found) = [object.exact(), Some(object.class())].into_iter().flatten().find(|own| own.is_subclass(class))
    {
        return Ok(found.to_ref());
    }
    let claimed = get_optional_attr(object, name!("__class__"))?.and_then(|claimed| claimed.downcast_ref::<Class>());
    claimed
        .filter(|claimed| claimed.is_subclass(class))
        .ok_or_else(|| type_error!("super(type, obj): obj must be an instance or subtype of type"))
}

impl Super {
    fn aim(&self, class: &Value, object: &Value) -> PyResult<()> {
        let class =
            class.exact().ok_or_else(|| type_error!("super() argument 1 must be a type, not {}", class.type_name()))?;
        self.object_class.set(object.non_none().map(|object| searched_class(class, object)).transpose()?);
        self.class.set(Some(class.to_ref()));
        self.object.set(object.clone());
        Ok(())
    }
}

#[class("super", frozen, subclassable)]
impl Super {
    fn __new__(_args: Args) -> Self {
        Self::default()
    }

    fn __init__(&self, class: Option<&Value>, object: Option<&Value>) -> PyResult<()> {
        match class {
            Some(class) => self.aim(class, object.unwrap_or(Value::none())),
            None => crate::execution::implicit_super_arguments().and_then(|(class, object)| self.aim(&class, &object)),
        }
    }

    fn __getattribute__(&self, this: &Value, name: &Value) -> PyResult {
        let name = attribute_name(name)?;
        if let (Some(class), Some(object_class)) = (self.class.get(), self.object_class.get())
            && !name.is(name!("__class__"))
            && let Some(attribute) = inherited(&class, &object_class, name)
        {
            let object = self.object.get();
            return bind_descriptor(
                attribute,
                Some(&object).filter(|object| !object.is(&object_class.as_value())),
                &object_class,
            );
        }
        generic_get_attr(this, name)?.ok_or_else(|| no_attribute(this, name))
    }

    fn __get__(&self, this: &Value, instance: &Value, _owner: Option<&Value>) -> PyResult {
        if instance.is_none() || self.object_class.is_set() {
            return Ok(this.clone());
        }
        call(&this.class().as_value(), args![&self.class.get().into(), instance])
    }

    fn __repr__(&self) -> String {
        let class = self.class.get().map_or("NULL".into(), |class| class.full_name());
        let object = self.object_class.get().map_or("NULL".into(), |class| format!("<{} object>", class.full_name()));
        format!("<super: <class '{class}'>, {object}>")
    }

    #[getter]
    fn __thisclass__(&self) -> Option<Ref<Class>> {
        self.class.get()
    }

    #[getter]
    fn __self__(&self) -> Value {
        self.object.get()
    }

    #[getter]
    fn __self_class__(&self) -> Option<Ref<Class>> {
        self.object_class.get()
    }
}

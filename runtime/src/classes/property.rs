//! `property`.

use super::descriptors::{binding_target, is_abstract};
use crate::prelude::*;

#[derive(Trace, Default)]
pub struct Property {
    pub getter: Field,
    pub setter: Field,
    deleter: Field,
    doc: Field,
    name: Field<Option<Value>>,
    doc_is_the_getters: Cell<bool>,
}

impl Property {
    #[inline]
    fn call(&self, function: &Field, role: &str, arguments: &[Value]) -> PyResult {
        let function = function.get();
        if !function.is_none() {
            return call(&function, arguments);
        }
        let name = self.name.get().map(|name| Ok(format!(" {}", repr(&name)?))).transpose()?.unwrap_or_default();
        Err(attribute_error!(
            "property{name} of {} object has no {role}",
            repr(&arguments[0].class().qualified_name().into())?
        ))
    }

    #[inline]
    pub(crate) fn read(&self, object: &Value) -> PyResult {
        self.call(&self.getter, "getter", std::slice::from_ref(object))
    }

    /// A copy with one of its three functions replaced.
    fn with(&self, this: &Value, which: usize, function: &Value) -> PyResult {
        let mut parts = [&self.getter, &self.setter, &self.deleter, &self.doc].map(Field::get);
        if !function.is_none() {
            parts[which] = function.clone();
        }
        if self.doc_is_the_getters.get() && !parts[0].is_none() {
            parts[3] = Value::NONE;
        }
        let copy = call(&this.class().as_value(), &parts)?;
        if let Some(property) = copy.downcast::<Self>() {
            property.name.set(self.name.get());
        }
        Ok(copy)
    }
}

#[class("property", frozen, subclassable)]
impl Property {
    fn __new__(_args: Args) -> Self {
        Self::default()
    }

    fn __init__(
        &self,
        this: &Value,
        #[named] fget: Option<Value>,
        fset: Option<Value>,
        fdel: Option<Value>,
        #[none] doc: Option<Value>,
    ) -> PyResult<()> {
        let getters_doc = match fget.as_ref().and_then(Value::non_none) {
            Some(getter) if doc.is_none() => get_optional_attr(getter, name!("__doc__"))?,
            _ => None,
        };
        self.getter.set(fget.into());
        self.setter.set(fset.into());
        self.deleter.set(fdel.into());
        self.name.set(None);
        self.doc_is_the_getters.set(getters_doc.is_some());
        match getters_doc {
            // A subclass's own `__doc__` would hide the one kept here.
            Some(doc) if this.tag() == Tag::Instance => set_attr(this, name!("__doc__"), doc)?,
            getters_doc => self.doc.set(doc.or(getters_doc).into()),
        }
        Ok(())
    }

    fn __get__(&self, this: &Value, instance: &Value, owner: Option<&Value>) -> PyResult {
        binding_target(instance, owner)?.0.map_or_else(|| Ok(this.clone()), |object| self.read(object))
    }

    fn __set__(&self, object: &Value, value: &Value) -> PyResult<()> {
        self.call(&self.setter, "setter", args![object, value]).map(drop)
    }

    fn __delete__(&self, object: &Value) -> PyResult<()> {
        self.call(&self.deleter, "deleter", args![object]).map(drop)
    }

    fn __set_name__(&self, arguments: &[Value]) -> PyResult<()> {
        let [_owner, name] = arguments else {
            return Err(type_error!("__set_name__() takes 2 positional arguments but {} were given", arguments.len()));
        };
        self.name.set(Some(name.clone()));
        Ok(())
    }

    fn getter(&self, this: &Value, function: &Value) -> PyResult {
        self.with(this, 0, function)
    }

    fn setter(&self, this: &Value, function: &Value) -> PyResult {
        self.with(this, 1, function)
    }

    fn deleter(&self, this: &Value, function: &Value) -> PyResult {
        self.with(this, 2, function)
    }

    #[getter]
    fn fget(&self) -> Value {
        self.getter.get()
    }

    #[getter]
    fn fset(&self) -> Value {
        self.setter.get()
    }

    #[getter]
    fn fdel(&self) -> Value {
        self.deleter.get()
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<Value>) {
        self.doc.set(doc.into());
    }

    #[getter]
    fn __isabstractmethod__(&self) -> PyResult<bool> {
        Ok(is_abstract(&self.getter.get())? || is_abstract(&self.setter.get())? || is_abstract(&self.deleter.get())?)
    }
}

//! What makes `collections.namedtuple` fast: its fields' descriptor, and a short cut past its `__new__`.

use crate::classes::StaticMethod;
use crate::classes::binding_target;
use crate::execution::Function;
use crate::prelude::*;

/// A field of a named tuple.
#[derive(Trace)]
pub struct TupleGetter {
    pub(crate) index: isize,
    doc: Field,
}

#[class("_collections._tuplegetter")]
impl TupleGetter {
    fn __new__(index: isize, doc: Value) -> Self {
        Self { index, doc: doc.into() }
    }

    fn __get__(&self, this: &Value, instance: &Value, owner: Option<&Value>) -> PyResult {
        match instance.downcast::<Tuple>() {
            Some(tuple) => {
                tuple.get(self.index as usize).cloned().ok_or_else(|| index_error!("tuple index out of range"))
            }
            None if binding_target(instance, owner)?.0.is_none() => Ok(this.clone()),
            None => Err(type_error!(
                "descriptor for index '{}' for tuple subclasses doesn't apply to '{}' object",
                self.index,
                instance.type_name()
            )),
        }
    }

    fn __set__(&self, _instance: &Value, _value: &Value) -> PyResult {
        Err(attribute_error!("can't set attribute"))
    }

    fn __delete__(&self, _instance: &Value) -> PyResult {
        Err(attribute_error!("can't delete attribute"))
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("_tuplegetter({}, {})", self.index, repr(&self.doc.get())?))
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), (self.index, self.doc.get())]
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<Value>) {
        self.doc.set(doc.into());
    }
}

/// What calling the class would give, if that only runs the lambda that `namedtuple` made, with nothing to bind.
#[inline]
pub(crate) fn construct(class: &Class, args: Args) -> Option<Value> {
    class.native_ancestor.filter(|ancestor| ancestor.is(Tuple::class()) && args.names.is_none())?;
    let new = class.special(Special::New)?.exact::<StaticMethod>()?.function.get();
    let routine = new.exact::<Function>().filter(|new| new.takes_exactly(args.values.len() + 1))?.routine.get();
    let is_generated = routine.globals.len() == 3
        && routine.code.name.raw_bytes() == b"<lambda>"
        && routine.globals.get_str(name!("_tuple_new"))?.as_builtin()?.is_owned_by(Tuple::class());
    (is_generated && class.leaves_to_object(Special::Init))
        .then(|| Instance::wrapping(class, Tuple::from_slice(args.values).into()).into())
}

//! `_collections`.

mod default_dict;
mod deque;
mod ordered_dict;

use nilpy_runtime::classes::binding_target;
use nilpy_runtime::core::KeyHash;
use nilpy_runtime::prelude::*;

/// A field of a named tuple.
#[derive(Trace)]
pub struct TupleGetter {
    index: isize,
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

pub struct Collections;

#[module(
    "_collections",
    classes(
        deque::Deque,
        deque::DequeIterator,
        deque::ReverseIterator,
        default_dict::DefaultDict,
        ordered_dict::OrderedDict,
        TupleGetter
    )
)]
impl Collections {
    fn _count_elements(counts: &Value, iterable: &Value) -> PyResult<()> {
        let (items, class) = (iterate(iterable)?, counts.class());
        let increment = |count: &Value| binary(BinaryOp::Add, count, &1.into());
        let has_plain_methods = class.inherits(Special::SetItem, Dict::class())
            && class.lookup(name!("get")).is_some_and(|get| get.tag() == Tag::Builtin);
        let Some(dict) = counts.downcast::<Dict>().filter(|_| has_plain_methods) else {
            let get = get_attr(counts, name!("get"))?;
            return items.into_iter().try_for_each(|item| {
                item.and_then(|item| set_item(counts, &item, increment(&call(&get, args![&item, &0.into()])?)?))
            });
        };
        for item in items {
            let item = item?;
            let hash = KeyHash::of(&item)?;
            match dict.find(&item, hash)?.map(|at| (at, dict.value_at(at))) {
                Some((at, count)) if count.tag() == Tag::Int => drop(dict.replace_at(at, increment(&count)?)),
                Some((_, count)) => dict.set_hashed(&item, hash, increment(&count)?)?,
                None => dict.push(item, hash, 1.into()),
            }
        }
        Ok(())
    }
}

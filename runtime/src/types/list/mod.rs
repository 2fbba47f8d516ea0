//! `list`.

use crate::prelude::*;

impl List {
    pub fn to_tuple(&self) -> Ref<Tuple> {
        Tuple::from_fn(self.len(), |at| self.get(at).unwrap_or_default())
    }
}

#[class("list", builtin)]
impl List {
    pub fn extend(&self, iterable: &Value) -> PyResult<()> {
        iterate(iterable)?.try_for_each(|item| item.map(|item| self.push(item)))
    }
}

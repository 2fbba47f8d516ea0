//! `cell`.

use crate::core::VariableCell;
use crate::prelude::*;

#[class("cell", builtin)]
impl VariableCell {
    fn __new__(content: Option<Value>) -> Ref<Self> {
        Self::new(content)
    }

    fn __repr__(&self) -> String {
        let address = self.as_value().id();
        match self.content.get() {
            Some(content) => format!("<cell at {address:#x}: {} object at {:#x}>", content.type_name(), content.id()),
            None => format!("<cell at {address:#x}: empty>"),
        }
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        match (self.content.get(), other.content.get()) {
            (Some(left), Some(right)) => compare(op, &left, &right),
            (left, right) => Ok(op.holds(left.is_some().cmp(&right.is_some())).into()),
        }
    }

    #[getter]
    fn cell_contents(&self) -> PyResult {
        self.content.get().ok_or_else(|| value_error!("Cell is empty"))
    }

    #[setter]
    fn set_cell_contents(&self, content: Option<Value>) {
        self.content.set(content);
    }
}

//! `list[int]`.

use crate::prelude::*;

#[derive(Trace)]
pub struct GenericAlias {}

impl GenericAlias {
    pub fn new(_origin: Value, _arguments: &Value) -> Self {
        Self {}
    }
}

#[class("types.GenericAlias")]
impl GenericAlias {}

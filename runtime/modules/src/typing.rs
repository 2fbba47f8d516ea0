//! `_typing`.

use nilpy_runtime::prelude::*;

pub struct Typing;

#[module("_typing")]
impl Typing {
    fn _idfunc(value: Value) -> Value {
        value
    }
}

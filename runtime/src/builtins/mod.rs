//! The `builtins` module.

use std::cell::OnceCell;

use crate::prelude::*;

pub struct Builtins;

#[module("builtins")]
impl Builtins {}

/// The module's dict.
pub fn namespace() -> &'static Dict {
    static NAMESPACE: Global<OnceCell<Ref<Dict>>> = Global::new(OnceCell::new());
    NAMESPACE.get_or_init(|| {
        let dict = Dict::with_capacity(160);
        Builtins::DEFINITION.populate(&dict).expect("the built-ins cannot fail to load");
        dict
    })
}

/// What a built-in name is bound to now.
pub fn builtin(name: &str) -> PyResult {
    namespace().get_str(&Str::interned(name)).ok_or_else(|| attribute_error!("{name}"))
}

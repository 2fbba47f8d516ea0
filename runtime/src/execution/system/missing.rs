//! Halts a program that needs a member which CPython has and nilpy lacks, where it would get an `AttributeError`.
//!
//! A program that only asks, with `hasattr` or in a `try`, is told that the member is not there.

use crate::execution::site::Data;
use crate::execution::{Frame, Module};
use crate::prelude::*;

/// Lines of `owner: member member`, written by `scripts/list-missing-members`.
const MISSING: &str = include_str!("missing_members.txt");

/// Called when `object.name` has failed.
#[cold]
pub fn halt_if_needed(object: &Value, name: &Str) {
    let is_needed = |frame: &Frame| match &frame.site().data {
        Data::Attribute { name: wanted, .. } | Data::Name(wanted) | Data::Global { name: wanted, .. } => {
            wanted.is(name) && !frame.is_in_try()
        }
        _ => false,
    };
    if Frame::with_current(is_needed) == Some(true) {
        halt_if_missing(object, name);
    }
}

pub(super) fn halt_if_missing(object: &Value, name: &Str) {
    let class = object.exact::<Class>().unwrap_or_else(|| object.class());
    let owner = match object.exact::<Module>() {
        Some(module) => module.dict().get_str(name!("__name__")).and_then(|name| name.downcast_ref()),
        None => class.is_native().then(|| class.name()),
    };
    let Some(owner) = owner else { return };
    let listed = MISSING.lines().filter_map(|line| line.split_once(':')).find(|(listed, _)| *owner == **listed);
    if listed.is_some_and(|(_, members)| members.split(' ').any(|member| name == member)) {
        halt(format_args!("`{owner}.{name}`"));
    }
}

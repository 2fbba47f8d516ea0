//! `set`.

use crate::prelude::*;

#[class("set", builtin)]
impl Set {}

pub struct FrozenSet;

#[class("frozenset", builtin)]
impl FrozenSet {}

//! `int` and `bool`.

use crate::prelude::*;

pub struct Int;

#[class("int", builtin, subclassable, match_self)]
impl Int {}

pub struct Bool;

#[class("bool", builtin, base = Int)]
impl Bool {}

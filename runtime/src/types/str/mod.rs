//! `str`.

use crate::prelude::*;

#[class("str", builtin, subclassable, concat, match_self)]
impl Str {}

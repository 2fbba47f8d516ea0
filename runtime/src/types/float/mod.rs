//! `float`.

use crate::prelude::*;

pub struct Float;

#[class("float", builtin, subclassable, match_self)]
impl Float {}

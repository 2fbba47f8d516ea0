//! `dict`.

use crate::prelude::*;

#[class("dict", builtin)]
impl Dict {}

//! `object`.

use crate::prelude::*;

pub struct Object;

#[class("object", members(), subclassable)]
impl Object {}

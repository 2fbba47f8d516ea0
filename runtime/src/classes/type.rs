//! `type`.

use crate::prelude::*;

#[class("type", builtin, subclassable, weakref)]
impl Class {}

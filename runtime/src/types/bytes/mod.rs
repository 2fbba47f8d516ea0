//! `bytes` and `bytearray`.

use crate::prelude::*;

#[class("bytes", builtin, subclassable, concat, match_self)]
impl Bytes {}

#[class("bytearray", builtin, subclassable, concat, match_self, unhashable)]
impl ByteArray {}

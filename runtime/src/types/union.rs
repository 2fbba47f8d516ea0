//! `X | Y`.

use crate::prelude::*;

#[derive(Trace)]
pub struct Union {
    pub members: Ref<Tuple>,
}

#[class("types.UnionType")]
impl Union {}

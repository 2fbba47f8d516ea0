//! The three forms of `int`. Each integer has exactly one: the first of `Int`, `HighInt` and `BigInt` that fits.

use std::borrow::Cow;
use std::ops::Deref;

use dashu_int::{IBig, UBig};
use nilpy_abi::Tag;

use super::bytes::place_leaf;
use super::header::Header;
use super::reference::headed;
use super::{Value, View};
use crate::process::out_of_memory;

#[repr(C)]
pub struct BigInt {
    header: Header,
    value: IBig,
}

headed!(BigInt, Tag::BigInt, crate::types::int::Int);

impl Deref for BigInt {
    type Target = IBig;

    fn deref(&self) -> &IBig {
        &self.value
    }
}

impl From<IBig> for Value {
    fn from(value: IBig) -> Self {
        if let Ok(small) = i64::try_from(&value) {
            Self::int(small)
        } else if let Ok(high) = u64::try_from(&value) {
            high.into()
        } else {
            let big = BigInt { header: Header::new(Tag::BigInt), value };
            place_leaf(big, size_of::<BigInt>()).unwrap_or_else(|| out_of_memory()).into()
        }
    }
}

impl From<UBig> for Value {
    fn from(value: UBig) -> Self {
        IBig::from(value).into()
    }
}

impl From<u64> for Value {
    #[inline(always)]
    fn from(value: u64) -> Self {
        Self::immediate(if value >> 63 == 0 { Tag::Int } else { Tag::HighInt }, value)
    }
}

impl From<i128> for Value {
    #[inline]
    fn from(value: i128) -> Self {
        match (i64::try_from(value), u64::try_from(value)) {
            (Ok(small), _) => Self::int(small),
            (_, Ok(high)) => high.into(),
            _ => IBig::from(value).into(),
        }
    }
}

/// Each of these accepts a `bool` and an instance of a subclass, and none calls `__index__`.
impl Value {
    #[inline]
    pub fn is_int(&self) -> bool {
        matches!(self.base().tag(), Tag::Bool | Tag::Int | Tag::HighInt | Tag::BigInt)
    }

    /// An integer, if it is one and fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        let value = self.base();
        matches!(value.tag(), Tag::Bool | Tag::Int).then(|| value.payload() as i64)
    }

    pub fn as_bigint(&self) -> Option<Cow<'_, IBig>> {
        match self.base().view() {
            View::BigInt(big) => Some(Cow::Borrowed(big)),
            View::HighInt(high) => Some(Cow::Owned(high.into())),
            _ => self.as_i64().map(|small| Cow::Owned(small.into())),
        }
    }
}

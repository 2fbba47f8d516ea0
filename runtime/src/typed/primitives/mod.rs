//! The functions that `nilpy_abi::primitive` declares. Each only adapts its arguments to a generic operation.

mod containers;
mod lists;
mod numbers;
mod objects;
mod tables;
mod text;

use std::mem::ManuallyDrop;

use nilpy_abi::primitive::ABSENT;

use crate::core::release_tagged;
use crate::prelude::*;

/// A variant that typed code goes on owning.
pub(super) type Lent = ManuallyDrop<Value>;
pub(super) type MaybeLent = ManuallyDrop<Option<Value>>;

/// A result whose tag may be one that no value has.
#[repr(C)]
pub struct Words(pub i64, pub u64);

impl From<PyResult> for Words {
    #[inline(always)]
    fn from(result: PyResult) -> Self {
        let (tag, payload) = result.map_or((Tag::Unset, 0), Value::into_raw);
        Self(tag as i64, payload)
    }
}

impl From<PyResult<Option<Value>>> for Words {
    #[inline(always)]
    fn from(result: PyResult<Option<Value>>) -> Self {
        result.transpose().map_or(Self(ABSENT, 0), Self::from)
    }
}

#[inline(always)]
fn done(outcome: PyResult<()>) -> PyResult {
    outcome.map(|()| Value::NONE)
}

/// Exports each function under the symbol of its primitive.
macro_rules! provide {
    ($($primitive:ident => $function:expr,)*) => {
        nilpy_abi::export!($(nilpy_abi::primitive::Primitive::$primitive.symbol() => $function),*);
    };
}
pub(super) use provide;

nilpy_abi::export!(nilpy_abi::primitive::STATE => &raw const crate::core::state::STATE);

provide! {
    Free => crate::core::release,
    FreeStr => release_tagged::<{ Tag::Str as usize }>,
    FreeTuple => release_tagged::<{ Tag::Tuple as usize }>,
    FreeList => release_tagged::<{ Tag::List as usize }>,
    FreeInstance => release_tagged::<{ Tag::Instance as usize }>,
    Park => crate::core::parking::park,
    Refill => crate::core::heap::refill,
}

//! Room for the values of one call, side by side and usually on the stack.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use crate::prelude::*;

const ON_STACK: usize = 12;

/// Never releases its values: they are lent, or the callee takes them over.
pub(super) struct Staging<'a> {
    room: &'a mut [MaybeUninit<Value>],
    length: usize,
}

impl Staging<'_> {
    #[inline(always)]
    pub fn with_room<R>(capacity: usize, then: impl FnOnce(&mut Staging) -> R) -> R {
        let (mut few, mut many) = ([const { MaybeUninit::uninit() }; ON_STACK], None);
        let room = if capacity <= ON_STACK { &mut few[..] } else { many.insert(Box::new_uninit_slice(capacity)) };
        then(&mut Staging { room, length: 0 })
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        self.room[self.length].write(value);
        self.length += 1;
    }

    /// Adds `count` values, which `fill` sets in any order. It must set all of them, or fail.
    #[inline(always)]
    pub fn fill(&mut self, count: usize, fill: impl FnOnce(&mut [Option<Value>]) -> PyResult<()>) -> PyResult<()> {
        let start = self.room[self.length..][..count].as_mut_ptr();
        // SAFETY: an optional value has the layout of a value, and is `None` when its tag is zero. The stores are
        // volatile so that they do not become a call of `memset`.
        let slots = unsafe {
            (0..count).for_each(|index| start.add(index).cast::<u64>().write_volatile(0));
            std::slice::from_raw_parts_mut(start.cast::<Option<Value>>(), count)
        };
        fill(slots).inspect_err(|Raised| slots.fill(None))?;
        debug_assert!(slots.iter().all(Option::is_some));
        self.length += count;
        Ok(())
    }

    #[inline(always)]
    pub fn as_slice(&mut self) -> &mut [Value] {
        // SAFETY: that many have been written.
        unsafe { std::slice::from_raw_parts_mut(self.room.as_mut_ptr().cast(), self.length) }
    }
}

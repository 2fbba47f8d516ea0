//! The native stack, which is large enough that `RecursionError` comes before it overflows.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use crate::core::state::STATE;
use crate::prelude::*;

/// Only the pages that are used cost memory.
const MAIN_BYTES: usize = 2 << 30;
const LEAST_BYTES: usize = 16 << 20;
/// A generous guess at what one Python call takes.
const FRAME_BYTES: usize = 1024;
/// For what native code needs between one Python frame and the next.
const RESERVE: usize = 4 << 20;
/// Typed code counts its frames, and does not look at the stack.
pub(super) const MOST_FRAMES: i64 = (MAIN_BYTES / 512) as i64;

/// Of the thread that holds the global lock.
pub(super) static LIMIT: Global<Cell<usize>> = Global::new(Cell::new(0));

#[inline(always)]
fn position() -> usize {
    let marker = MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

#[inline(always)]
pub fn is_nearly_full() -> bool {
    position() < LIMIT.get()
}

/// Enough for a new thread to reach the recursion limit.
pub(super) fn thread_bytes() -> usize {
    (STATE.recursion_limit() as usize * FRAME_BYTES).clamp(LEAST_BYTES, MAIN_BYTES / 2)
}

/// Called at the top of a stack of that size.
pub(super) fn set_size(bytes: usize) {
    LIMIT.set(position() - bytes + RESERVE.min(bytes / 4));
}

/// Moves this thread to a new stack, for good. Where address space is short, the stack is smaller.
pub(super) fn run_on_large_stack(run: extern "C" fn()) -> ! {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: the mapping is new and never unmapped, and `getcontext` fills the context before it is read.
    unsafe {
        let map =
            |bytes| (libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0), bytes);
        let mut attempts = [MAIN_BYTES, MAIN_BYTES / 8, LEAST_BYTES].into_iter().map(map);
        let (base, bytes) =
            attempts.find(|&(base, _)| base != libc::MAP_FAILED).unwrap_or_else(|| crate::process::out_of_memory());
        LIMIT.set(base.addr() + RESERVE);
        let mut context = MaybeUninit::<libc::ucontext_t>::zeroed();
        let context = context.as_mut_ptr();
        libc::getcontext(context);
        ((*context).uc_stack.ss_sp, (*context).uc_stack.ss_size) = (base, bytes);
        libc::makecontext(context, run, 0);
        libc::setcontext(context);
    }
    unreachable!("the context is valid")
}

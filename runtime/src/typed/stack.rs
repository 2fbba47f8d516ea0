//! Finds the typed bodies on the native stack, which have no frames, by the return addresses of their calls.

use std::arch::asm;
use std::ops::Range;

use nilpy_abi::linked::Linked;
use nilpy_ir::core::Point;

use super::{data, exits};
use crate::execution::Routine;
use crate::prelude::*;

#[inline(always)]
fn frame_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, rbp", out(reg) pointer, options(nomem, nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("mov {}, x29", out(reg) pointer, options(nomem, nostack));
    }
    pointer
}

/// The functions, inlined ones included, that are running in that part of the stack. The outermost comes first.
#[inline(never)]
pub fn running_between(addresses: Range<usize>) -> Vec<(Ref<Routine>, Point)> {
    let (Some(data), Some(linked)) = (data::get(), Linked::get()) else { return Vec::new() };
    let (mut running, mut pointer) = (Vec::new(), frame_pointer());
    while pointer < addresses.end {
        // SAFETY: all code keeps the chain of frame pointers, up to the thread's first function, which is past the range.
        let [caller, return_address] = unsafe { (pointer as *const [usize; 2]).read() };
        if let Some(call) = linked.call_site(return_address).filter(|_| addresses.contains(&caller)) {
            let frames = exits::frames_at(data, call.site).iter().rev();
            running.extend(frames.map(|frame| (exits::routine_of(frame), Point(frame.point))));
        }
        if caller <= pointer {
            break;
        }
        pointer = caller;
    }
    running.reverse();
    running
}

//! The registers. Every instruction can use any of them.

use nilpy_codegen::{Convention, Registers};
use nilpy_ir::machine::Class;

/// For values: `x16`, and `d31`.
pub const SCRATCH: u8 = 16;
pub const DOUBLE_SCRATCH: u8 = 31;
/// For addresses, and for a second value: `x17`, and `d30`.
pub const SPARE: u8 = 17;
pub const DOUBLE_SPARE: u8 = 30;
pub const FRAME_POINTER: u8 = 29;
/// As the base of an address.
pub const STACK_POINTER: u8 = 31;
/// As a value.
pub const ZERO: u8 = 31;

pub const CONVENTION: Convention = Convention {
    arguments: [&[0, 1, 2, 3, 4, 5, 6, 7]; 2],
    results: [&[0, 1], &[0]],
    caller_saved: Registers::of(Class::Word, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
        .union(Registers::of(Class::Double, &[0, 1, 2, 3, 4, 5, 6, 7]))
        .union(Registers::of(Class::Double, &[16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29])),
    callee_saved: Registers::of(Class::Word, &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28])
        .union(Registers::of(Class::Double, &[8, 9, 10, 11, 12, 13, 14, 15])),
    scratch: [SCRATCH, DOUBLE_SCRATCH],
    call_target: 9,
};

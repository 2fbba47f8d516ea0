//! The AArch64 back end: encodes machine IR for the standard procedure-call convention, in ARMv8.0.

#![expect(clippy::useless_conversion, reason = "dynasm converts each register that is chosen at run time")]

#[macro_use]
mod operands;

mod arithmetic;
mod conditions;
mod control;
mod jumps;
mod memory;
mod registers;

use nilpy_codegen::{Assembly, Object};
use nilpy_ir::machine::Function;

pub fn compile(function: Function) -> Object {
    nilpy_codegen::compile::<Aarch64>(function)
}

#[derive(Default)]
struct Aarch64 {
    assembly: Assembly<jumps::Jump>,
}

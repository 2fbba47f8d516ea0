//! The x86-64 back end: encodes machine IR for the System V convention, with no instruction newer than x86-64-v2.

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
    nilpy_codegen::compile::<X64>(function)
}

#[derive(Default)]
struct X64 {
    assembly: Assembly<jumps::Jump>,
}

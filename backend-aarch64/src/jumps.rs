//! The encodings that depend on the distance to a label.

use dynasmrt::{DynasmApi, SimpleAssembler, dynasm};
use nilpy_codegen::Reference;

use crate::conditions::Flags;
use crate::registers::SCRATCH;

#[derive(Clone, Copy)]
pub enum Jump {
    Always,
    /// The long form skips over an unconditional jump.
    When(Flags),
    /// Puts the address of a later label in the scratch register.
    Address,
}

/// Of a conditional branch, and of `adr`.
const REACH: i64 = 1 << 20;

fn instructions(distance: i64, bits: u32) -> u32 {
    (distance / 4) as u32 & ((1 << bits) - 1)
}

impl Reference for Jump {
    fn size(self, long: bool) -> u32 {
        match (self, long) {
            (Self::When(_), true) => 8,
            (Self::Address, true) => 16,
            _ => 4,
        }
    }

    fn reaches_short(self, distance: i64) -> bool {
        (-REACH..REACH).contains(&distance)
    }

    fn encode(self, long: bool, distance: i64, code: &mut SimpleAssembler) {
        match (self, long) {
            (Self::Always, _) => code.push_u32(0x1400_0000 | instructions(distance, 26)),
            (Self::When(flags), false) => {
                let opcode = match flags {
                    Flags::Code(condition) => 0x5400_0000 | condition,
                    Flags::Zero { register, holds } => 0xb400_0000 | u32::from(!holds) << 24 | u32::from(register),
                };
                code.push_u32(opcode | instructions(distance, 19) << 5);
            }
            (Self::When(flags), true) => {
                Self::When(!flags).encode(false, 8, code);
                Self::Always.encode(false, distance - 4, code);
            }
            (Self::Address, false) => code.push_u32(0x1000_0000 | instructions(distance, 19) << 5 | u32::from(SCRATCH)),
            (Self::Address, true) => {
                let (low, high) = (distance as u32 & 0xffff, distance as u32 >> 16);
                Self::Address.encode(false, 0, code);
                dynasm!(code; .arch aarch64; movz x17, low; movk x17, high, lsl 16; add x16, x16, x17);
            }
        }
    }

    fn pad(bytes: u32, code: &mut SimpleAssembler) {
        for _ in 0..bytes / 4 {
            dynasm!(code; .arch aarch64; nop);
        }
    }
}

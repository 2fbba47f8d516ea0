//! The encodings that depend on the distance to a label.

use dynasmrt::{DynasmApi, SimpleAssembler};
use nilpy_codegen::Reference;

use crate::conditions::Flags;

#[derive(Clone, Copy)]
pub enum Jump {
    Always,
    When(Flags),
    /// Always long, so that a table can be indexed.
    InTable,
    /// The last four bytes of an instruction that addresses memory relative to `rip`.
    Displacement,
}

impl Reference for Jump {
    fn size(self, long: bool) -> u32 {
        match (self, long) {
            (Self::Always | Self::When(_), false) => 2,
            (Self::Displacement, _) => 4,
            (Self::Always | Self::InTable, _) => 5,
            (Self::When(_), true) => 6,
        }
    }

    fn reaches_short(self, distance: i64) -> bool {
        self.size(false) > 2 || i8::try_from(distance - 2).is_ok()
    }

    fn encode(self, long: bool, distance: i64, code: &mut SimpleAssembler) {
        match (self, long) {
            (Self::Always, false) => code.push(0xeb),
            (Self::Always | Self::InTable, _) => code.push(0xe9),
            (Self::When(flags), false) => code.push(0x70 | flags.0),
            (Self::When(flags), true) => code.extend([0x0f, 0x80 | flags.0]),
            (Self::Displacement, _) => {}
        }
        match self.size(long) {
            2 => code.push_i8((distance - 2) as i8),
            size => code.push_i32(distance as i32 - size as i32),
        }
    }

    fn pad(mut bytes: u32, code: &mut SimpleAssembler) {
        const NOPS: [&[u8]; 8] = [
            b"\x90",
            b"\x66\x90",
            b"\x0f\x1f\0",
            b"\x0f\x1f\x40\0",
            b"\x0f\x1f\x44\0\0",
            b"\x66\x0f\x1f\x44\0\0",
            b"\x0f\x1f\x80\0\0\0\0",
            b"\x0f\x1f\x84\0\0\0\0\0",
        ];
        while bytes > 0 {
            let nop = NOPS[NOPS.len().min(bytes as usize) - 1];
            code.extend(nop);
            bytes -= nop.len() as u32;
        }
    }
}

//! Comparisons, and the instructions that turn them into values.

use std::ops::Not;

use dynasmrt::DynasmApi;
use dynasmrt::aarch64::encode_logical_immediate_64bit;
use nilpy_codegen::{Frame, Place, Register};
use nilpy_ir::machine::{Class, Condition, Relation};

use crate::Aarch64;
use crate::operands::Immediate;
use crate::registers::{DOUBLE_SCRATCH, DOUBLE_SPARE, SCRATCH, SPARE};

#[derive(Clone, Copy)]
pub enum Flags {
    /// A condition code.
    Code(u32),
    /// A branch can test this without a comparison.
    Zero { register: u8, holds: bool },
}

impl Flags {
    pub const OVERFLOW: Self = Self::Code(0x6);
    const NEGATIVE: Self = Self::Code(0x4);

    pub fn of(relation: Relation) -> Self {
        Self::Code(match relation {
            Relation::Equal => 0x0,
            Relation::NotEqual => 0x1,
            Relation::AboveEqual => 0x2,
            Relation::Below => 0x3,
            Relation::Above => 0x8,
            Relation::BelowEqual => 0x9,
            Relation::GreaterEqual => 0xa,
            Relation::Less => 0xb,
            Relation::Greater => 0xc,
            Relation::LessEqual => 0xd,
        })
    }
}

impl Not for Flags {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Code(code) => Self::Code(code ^ 1),
            Self::Zero { register, holds } => Self::Zero { register, holds: !holds },
        }
    }
}

impl Aarch64 {
    pub(crate) fn condition(&mut self, frame: &Frame, condition: &Condition) -> Flags {
        match *condition {
            Condition::Word(relation, left, right) => {
                self.compare_words(relation, frame.register(left), frame.place(right))
            }
            Condition::Memory(relation, width, address, right) => {
                let memory = self.memory(frame, width, &address);
                self.load(width, Register::word(SCRATCH), memory);
                self.compare_words(relation, SCRATCH, frame.place(right))
            }
            Condition::Double { relation, left, right, negated } => {
                let right = self.double(frame.place(right), DOUBLE_SCRATCH);
                asm!(self; fcmp D(frame.register(left)), D(right));
                // The signed codes for "less" hold of a NaN too.
                let flags = match relation {
                    Relation::Less => Flags::NEGATIVE,
                    Relation::LessEqual => Flags::of(Relation::BelowEqual),
                    _ => Flags::of(relation),
                };
                if negated { !flags } else { flags }
            }
            Condition::Bits { value, mask, zero } => {
                match (frame.register(value), frame.place(mask)) {
                    (value, Place::Constant(mask)) if encode_logical_immediate_64bit(mask as u64).is_some() => {
                        asm!(self; tst X(value), mask as u64);
                    }
                    (value, mask) => {
                        let mask = self.word(mask, SCRATCH);
                        asm!(self; tst X(value), X(mask));
                    }
                }
                Flags::of(if zero { Relation::Equal } else { Relation::NotEqual })
            }
        }
    }

    fn compare_words(&mut self, relation: Relation, left: u8, right: Place) -> Flags {
        match Immediate::of(right) {
            Some(Immediate { bits: 0, .. }) if matches!(relation, Relation::Equal | Relation::NotEqual) => {
                return Flags::Zero { register: left, holds: relation == Relation::Equal };
            }
            Some(Immediate { negative: false, bits, shift }) => asm!(self; cmp XSP(left), bits, lsl shift),
            Some(Immediate { negative: true, bits, shift }) => asm!(self; cmn XSP(left), bits, lsl shift),
            None => {
                let right = self.word(right, SPARE);
                asm!(self; cmp X(left), X(right));
            }
        }
        Flags::of(relation)
    }

    pub(crate) fn test(&mut self, dst: u8, flags: Flags) {
        self.conditional(!flags, |this| asm!(this; csinc X(dst), xzr, xzr, eq));
    }

    pub(crate) fn select(&mut self, dst: Register, flags: Flags, then: Place, otherwise: Place) {
        self.conditional(flags, |this| match dst.class {
            Class::Word => {
                let (then, otherwise) = (this.word(then, SCRATCH), this.word(otherwise, SPARE));
                asm!(this; csel X(dst.number), X(then), X(otherwise), eq);
            }
            Class::Double => {
                let (then, otherwise) = (this.double(then, DOUBLE_SCRATCH), this.double(otherwise, DOUBLE_SPARE));
                asm!(this; fcsel D(dst.number), D(then), D(otherwise), eq);
            }
        });
    }

    /// Has `encode` end with an instruction for `eq`, whose code is zero, and gives it `flags` instead.
    fn conditional(&mut self, flags: Flags, encode: impl FnOnce(&mut Self)) {
        let code = match flags {
            Flags::Code(code) => code,
            Flags::Zero { register, holds } => {
                asm!(self; cmp XSP(register), 0);
                u32::from(!holds)
            }
        };
        encode(self);
        if let [.., condition, _, _] = &mut self.assembly.code.ops[..] {
            *condition |= (code as u8) << 4;
        }
    }
}

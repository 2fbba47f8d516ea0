//! Comparisons, and the instructions that turn them into values.

use std::ops::Not;

use dynasmrt::DynasmApi;
use nilpy_codegen::{Encoder, Frame, Place, Register};
use nilpy_ir::machine::{Address, Class, Condition, Relation, Width};

use crate::X64;
use crate::operands::{Rm, immediate};
use crate::registers::{DOUBLE_SCRATCH, SCRATCH};

/// A condition code.
#[derive(Clone, Copy)]
pub struct Flags(pub u8);

impl Flags {
    pub const OVERFLOW: Self = Self(0x0);
    pub const ZERO: Self = Self(0x4);

    fn of(relation: Relation) -> Self {
        Self(match relation {
            Relation::Below => 0x2,
            Relation::AboveEqual => 0x3,
            Relation::Equal => 0x4,
            Relation::NotEqual => 0x5,
            Relation::BelowEqual => 0x6,
            Relation::Above => 0x7,
            Relation::Less => 0xc,
            Relation::GreaterEqual => 0xd,
            Relation::LessEqual => 0xe,
            Relation::Greater => 0xf,
        })
    }

    fn negated_if(self, negated: bool) -> Self {
        Self(self.0 ^ u8::from(negated))
    }
}

impl Not for Flags {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

impl X64 {
    pub(crate) fn condition(&mut self, frame: &Frame, condition: &Condition) -> Flags {
        match *condition {
            Condition::Word(relation, left, right) => {
                match (frame.register(left), frame.place(right)) {
                    (left, Place::Constant(0)) => asm!(self; test Rq(left), Rq(left)),
                    (left, right) => binary!(self, cmp, left, right),
                }
                Flags::of(relation)
            }
            Condition::Memory(relation, width, address, right) => {
                self.compare_memory(frame, width, &address, frame.place(right));
                Flags::of(relation)
            }
            Condition::Double { relation, left, right, negated } => {
                self.compare_doubles(relation, frame.register(left), frame.place(right)).negated_if(negated)
            }
            Condition::Bits { value, mask, zero } => {
                let (value, mask) = (frame.register(value), frame.place(mask));
                match immediate(mask) {
                    Some(mask @ 0..=0xff) => with!(self, Rm::Register(value); test BYTE [rax], mask as i8),
                    Some(mask) => asm!(self; test Rq(value), mask),
                    None => with!(self, self.word(mask); test [rax], Rq(value)),
                }
                Flags::ZERO.negated_if(!zero)
            }
        }
    }

    fn compare_memory(&mut self, frame: &Frame, width: Width, address: &Address, right: Place) {
        self.access(frame, width, address, right, |this, memory, right| match (width, right) {
            (Width::U8, Err(right)) => with!(this, memory; cmp BYTE [rax], right as i8),
            (Width::U16, Err(right)) => with!(this, memory; cmp WORD [rax], right as i16),
            (Width::U32, Err(right)) => with!(this, memory; cmp DWORD [rax], right),
            (Width::U64, Err(right)) => with!(this, memory; cmp QWORD [rax], right),
            (Width::U8, Ok(right)) => with!(this, memory; cmp [rax], Rb(right)),
            (Width::U16, Ok(right)) => with!(this, memory; cmp [rax], Rw(right)),
            (Width::U32, Ok(right)) => with!(this, memory; cmp [rax], Rd(right)),
            (Width::U64, Ok(right)) => with!(this, memory; cmp [rax], Rq(right)),
        });
    }

    /// An unordered comparison reads as "below or equal", so only "above" can stand for an order.
    fn compare_doubles(&mut self, relation: Relation, left: u8, right: Place) -> Flags {
        match relation {
            Relation::Equal | Relation::NotEqual => {
                self.copy(Place::Register(Register::double(DOUBLE_SCRATCH)), right);
                asm!(self; cmpeqsd xmm15, Rx(left); movd r11d, xmm15; test r11d, r11d);
                return Flags::ZERO.negated_if(relation == Relation::Equal);
            }
            Relation::Greater | Relation::GreaterEqual => with!(self, self.double(right); ucomisd Rx(left), [rax]),
            _ => {
                let right = self.in_register(Class::Double, right);
                with!(self, Rm::Register(left); ucomisd Rx(right), [rax]);
            }
        }
        let strict = matches!(relation, Relation::Less | Relation::Greater);
        Flags::of(if strict { Relation::Above } else { Relation::AboveEqual })
    }

    pub(crate) fn test(&mut self, dst: u8, flags: Flags) {
        self.conditional(flags, |this| asm!(this; seto r11b));
        with!(self, Rm::Register(SCRATCH); movzx Rd(dst), BYTE [rax]);
    }

    pub(crate) fn select(&mut self, dst: Register, flags: Flags, then: Place, otherwise: Place) {
        let target = Place::Register(dst);
        let (flags, then, otherwise) =
            if then == target { (!flags, otherwise, then) } else { (flags, then, otherwise) };
        match (dst.class, otherwise) {
            (Class::Word, Place::Constant(constant)) => self.load_constant(dst.number, constant),
            _ => self.copy(target, otherwise),
        }
        if dst.class == Class::Word {
            let then = self.in_register(Class::Word, then);
            self.conditional(flags, |this| asm!(this; cmovo Rq(dst.number), Rq(then)));
        } else {
            let done = self.assembly.label();
            self.jump(Some(!flags), done);
            self.copy(target, then);
            self.assembly.bind(done);
        }
    }

    /// Has `encode` write an instruction for overflow, whose code is zero, and gives it `flags` instead.
    fn conditional(&mut self, flags: Flags, encode: impl FnOnce(&mut Self)) {
        encode(self);
        if let [.., opcode, _] = &mut self.assembly.code.ops[..] {
            *opcode |= flags.0;
        }
    }
}

//! Arithmetic on words and doubles.

use dynasmrt::DynasmApi;
use nilpy_codegen::{Place, Register};
use nilpy_ir::machine::{CheckedOp, Class, DoubleOp, UnaryOp, Width, WordOp};

use crate::X64;
use crate::operands::{Rm, immediate};
use crate::registers::{RAX, SCRATCH};

const SIGN: u128 = 1 << 63;

macro_rules! shift {
    ($this:ident, $op:ident, $dst:expr, $count:expr) => {
        match $count {
            Place::Constant(count) => asm!($this; $op Rq($dst), count as i8),
            _ => asm!($this; $op Rq($dst), cl),
        }
    };
}

impl X64 {
    pub(crate) fn word_op(&mut self, op: WordOp, dst: u8, left: Place, right: Place) {
        match op {
            WordOp::Add => self.add(dst, left, right),
            WordOp::Subtract => binary!(self, sub, dst, right),
            WordOp::Multiply => self.wrapping_multiply(dst, left, right),
            WordOp::And => self.and(dst, left, right),
            WordOp::Or => binary!(self, or, dst, right),
            WordOp::Xor => binary!(self, xor, dst, right),
            WordOp::ShiftLeft => shift!(self, shl, dst, right),
            WordOp::ShiftRightSigned => shift!(self, sar, dst, right),
            WordOp::ShiftRightUnsigned => shift!(self, shr, dst, right),
            _ => self.wide(op, left, right),
        }
    }

    fn add(&mut self, dst: u8, left: Place, right: Place) {
        let left = self.in_register(Class::Word, left);
        if left == dst {
            return binary!(self, add, dst, right);
        }
        let sum = match immediate(right) {
            Some(offset) => Rm::at(left, offset),
            None => Rm::Memory { base: Some(left), index: Some((self.in_register(Class::Word, right), 0)), offset: 0 },
        };
        with!(self, sum; lea Rq(dst), [rax]);
    }

    fn and(&mut self, dst: u8, left: Place, right: Place) {
        let width = match right {
            Place::Constant(0xff) => Width::U8,
            Place::Constant(0xffff) => Width::U16,
            Place::Constant(0xffff_ffff) => Width::U32,
            _ => return binary!(self, and, dst, right),
        };
        let left = self.word(left);
        self.load(width, Register::word(dst), left);
    }

    fn wrapping_multiply(&mut self, dst: u8, left: Place, right: Place) {
        if let Place::Constant(factor @ (2 | 3 | 5 | 9)) = right {
            let left = self.in_register(Class::Word, left);
            let product = Rm::Memory { base: Some(left), index: Some((left, (factor - 1).ilog2() as u8)), offset: 0 };
            with!(self, product; lea Rq(dst), [rax]);
        } else {
            self.multiply(dst, left, right);
        }
    }

    fn multiply(&mut self, dst: u8, left: Place, right: Place) {
        match immediate(right) {
            Some(factor) => with!(self, self.word(left); imul Rq(dst), [rax], factor),
            None => {
                self.copy_to_register(Register::word(dst), left);
                with!(self, self.word(right); imul Rq(dst), [rax]);
            }
        }
    }

    /// The operations that work on `rdx:rax`.
    fn wide(&mut self, op: WordOp, left: Place, right: Place) {
        self.copy_to_register(Register::word(SCRATCH), right);
        self.copy_to_register(Register::word(RAX), left);
        match op {
            WordOp::MultiplyHighSigned => asm!(self; imul r11),
            WordOp::MultiplyHighUnsigned => asm!(self; mul r11),
            WordOp::DivideSigned | WordOp::RemainderSigned => asm!(self; cqo; idiv r11),
            _ => asm!(self; xor edx, edx; div r11),
        }
    }

    pub(crate) fn checked_op(&mut self, op: CheckedOp, dst: u8, left: Place, right: Place) {
        match op {
            CheckedOp::Add => binary!(self, add, dst, right),
            CheckedOp::Subtract => binary!(self, sub, dst, right),
            CheckedOp::Multiply => self.multiply(dst, left, right),
        }
    }

    pub(crate) fn double_op(&mut self, op: DoubleOp, dst: u8, right: Place) {
        let right = self.double(right);
        match op {
            DoubleOp::Add => with!(self, right; addsd Rx(dst), [rax]),
            DoubleOp::Subtract => with!(self, right; subsd Rx(dst), [rax]),
            DoubleOp::Multiply => with!(self, right; mulsd Rx(dst), [rax]),
            DoubleOp::Divide => with!(self, right; divsd Rx(dst), [rax]),
        }
    }

    pub(crate) fn unary_op(&mut self, op: UnaryOp, dst: u8, source: u8) {
        match op {
            UnaryOp::DoubleNegate => with!(self, Rm::Label(self.assembly.constant(SIGN)); xorps Rx(dst), [rax]),
            UnaryOp::DoubleAbsolute => with!(self, Rm::Label(self.assembly.constant(SIGN - 1)); andps Rx(dst), [rax]),
            UnaryOp::DoubleSquareRoot => with!(self, Rm::Register(dst); sqrtsd Rx(dst), [rax]),
            UnaryOp::WordToDouble => {
                // The conversion keeps the upper half of its register, and would wait for whatever wrote it last.
                self.copy_to_register(Register::double(dst), Place::Constant(0));
                asm!(self; cvtsi2sd Rx(dst), Rq(source));
            }
            UnaryOp::DoubleToWord => asm!(self; cvttsd2si Rq(dst), Rx(source)),
            UnaryOp::DoubleFromBits => asm!(self; movq Rx(dst), Rq(source)),
            UnaryOp::DoubleToBits => asm!(self; movq Rq(dst), Rx(source)),
        }
    }
}

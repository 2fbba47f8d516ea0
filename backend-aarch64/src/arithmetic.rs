//! Arithmetic on words and doubles. A multiplication is never fused with an addition, which would round differently.

use dynasmrt::DynasmApi;
use dynasmrt::aarch64::encode_logical_immediate_64bit;
use nilpy_codegen::Place;
use nilpy_ir::machine::{CheckedOp, DoubleOp, Relation, UnaryOp, WordOp};

use crate::Aarch64;
use crate::conditions::Flags;
use crate::operands::Immediate;
use crate::registers::{DOUBLE_SCRATCH, SCRATCH};

impl Aarch64 {
    pub(crate) fn word_op(&mut self, op: WordOp, dst: u8, left: u8, right: Place) {
        let is_mask = |constant: i64| encode_logical_immediate_64bit(constant as u64).is_some();
        match (op, right) {
            (WordOp::Add, Place::Constant(constant)) => self.add_constant(dst, left, constant),
            (WordOp::And, Place::Constant(mask)) if is_mask(mask) => asm!(self; and XSP(dst), X(left), mask as u64),
            (WordOp::Or, Place::Constant(mask)) if is_mask(mask) => asm!(self; orr XSP(dst), X(left), mask as u64),
            (WordOp::Xor, Place::Constant(mask)) if is_mask(mask) => asm!(self; eor XSP(dst), X(left), mask as u64),
            (WordOp::ShiftLeft, Place::Constant(count @ 1..64)) => asm!(self; lsl X(dst), X(left), count as u32),
            (WordOp::ShiftRightSigned, Place::Constant(count @ 1..64)) => asm!(self; asr X(dst), X(left), count as u32),
            (WordOp::ShiftRightUnsigned, Place::Constant(count @ 1..64)) => {
                asm!(self; lsr X(dst), X(left), count as u32)
            }
            _ => {
                let right = self.word(right, SCRATCH);
                self.register_op(op, dst, left, right);
            }
        }
    }

    fn register_op(&mut self, op: WordOp, dst: u8, left: u8, right: u8) {
        match op {
            WordOp::Add => asm!(self; add X(dst), X(left), X(right)),
            WordOp::Subtract => asm!(self; sub X(dst), X(left), X(right)),
            WordOp::Multiply => asm!(self; mul X(dst), X(left), X(right)),
            WordOp::MultiplyHighSigned => asm!(self; smulh X(dst), X(left), X(right)),
            WordOp::MultiplyHighUnsigned => asm!(self; umulh X(dst), X(left), X(right)),
            WordOp::DivideSigned => asm!(self; sdiv X(dst), X(left), X(right)),
            WordOp::DivideUnsigned => asm!(self; udiv X(dst), X(left), X(right)),
            WordOp::RemainderSigned => asm!(self; sdiv x17, X(left), X(right); msub X(dst), x17, X(right), X(left)),
            WordOp::RemainderUnsigned => asm!(self; udiv x17, X(left), X(right); msub X(dst), x17, X(right), X(left)),
            WordOp::And => asm!(self; and X(dst), X(left), X(right)),
            WordOp::Or => asm!(self; orr X(dst), X(left), X(right)),
            WordOp::Xor => asm!(self; eor X(dst), X(left), X(right)),
            WordOp::ShiftLeft => asm!(self; lsl X(dst), X(left), X(right)),
            WordOp::ShiftRightSigned => asm!(self; asr X(dst), X(left), X(right)),
            WordOp::ShiftRightUnsigned => asm!(self; lsr X(dst), X(left), X(right)),
        }
    }

    pub(crate) fn checked_op(&mut self, op: CheckedOp, dst: u8, left: u8, right: Place) -> Flags {
        if let Some(Immediate { negative, bits, shift }) = Immediate::of(right).filter(|_| op != CheckedOp::Multiply) {
            if negative == (op == CheckedOp::Subtract) {
                asm!(self; adds X(dst), XSP(left), bits, lsl shift);
            } else {
                asm!(self; subs X(dst), XSP(left), bits, lsl shift);
            }
            return Flags::OVERFLOW;
        }
        let right = self.word(right, SCRATCH);
        match op {
            CheckedOp::Add => asm!(self; adds X(dst), X(left), X(right)),
            CheckedOp::Subtract => asm!(self; subs X(dst), X(left), X(right)),
            CheckedOp::Multiply => {
                asm!(self; smulh x17, X(left), X(right); mul X(dst), X(left), X(right); cmp x17, X(dst), asr 63);
                return Flags::of(Relation::NotEqual);
            }
        }
        Flags::OVERFLOW
    }

    pub(crate) fn double_op(&mut self, op: DoubleOp, dst: u8, left: u8, right: Place) {
        let right = self.double(right, DOUBLE_SCRATCH);
        match op {
            DoubleOp::Add => asm!(self; fadd D(dst), D(left), D(right)),
            DoubleOp::Subtract => asm!(self; fsub D(dst), D(left), D(right)),
            DoubleOp::Multiply => asm!(self; fmul D(dst), D(left), D(right)),
            DoubleOp::Divide => asm!(self; fdiv D(dst), D(left), D(right)),
        }
    }

    pub(crate) fn unary_op(&mut self, op: UnaryOp, dst: u8, source: u8) {
        match op {
            UnaryOp::DoubleNegate => asm!(self; fneg D(dst), D(source)),
            UnaryOp::DoubleAbsolute => asm!(self; fabs D(dst), D(source)),
            UnaryOp::DoubleSquareRoot => asm!(self; fsqrt D(dst), D(source)),
            UnaryOp::WordToDouble => asm!(self; scvtf D(dst), X(source)),
            UnaryOp::DoubleToWord => asm!(self; fcvtzs X(dst), D(source)),
            UnaryOp::DoubleFromBits => asm!(self; fmov D(dst), X(source)),
            UnaryOp::DoubleToBits => asm!(self; fmov X(dst), D(source)),
        }
    }
}

//! The registers, and which of them each instruction needs.

use nilpy_codegen::{Convention, Demands, Need, Register, Registers};
use nilpy_ir::machine::{CheckedOp, Class, Inst, Operand, UnaryOp, WordOp};

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
const RSI: u8 = 6;
const RDI: u8 = 7;
/// `r11`
pub const SCRATCH: u8 = 11;
/// `xmm15`
pub const DOUBLE_SCRATCH: u8 = 15;

pub const CONVENTION: Convention = Convention {
    arguments: [&[RDI, RSI, RDX, RCX, 8, 9], &[0, 1, 2, 3, 4, 5, 6, 7]],
    results: [&[RAX, RDX], &[0]],
    caller_saved: Registers::of(Class::Word, &[RAX, RCX, RDX, RSI, RDI, 8, 9, 10])
        .union(Registers::of(Class::Double, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14])),
    callee_saved: Registers::of(Class::Word, &[RBX, 12, 13, 14, 15]),
    scratch: [SCRATCH, DOUBLE_SCRATCH],
    call_target: RAX,
};

pub fn demands(inst: &Inst) -> Demands {
    use WordOp::*;
    let needs = |operands, result| Demands { operands, result, clobbers: Registers::default() };
    let in_place = needs([Need::Register, Need::Anywhere], Need::InPlace);
    let wide = |result, other| Demands {
        operands: [Need::Anywhere; 2],
        result: Need::Fixed(Register::word(result)),
        clobbers: Registers::of(Class::Word, &[other]),
    };
    match *inst {
        Inst::Word { op, right, .. } => match (op, right) {
            (Add, _) | (And, Operand::Constant(0xff | 0xffff | 0xffff_ffff)) => Demands::default(),
            (Multiply, Operand::Constant(_)) => Demands::default(),
            (DivideSigned | DivideUnsigned, _) => wide(RAX, RDX),
            (RemainderSigned | RemainderUnsigned | MultiplyHighSigned | MultiplyHighUnsigned, _) => wide(RDX, RAX),
            (ShiftLeft | ShiftRightSigned | ShiftRightUnsigned, _) => {
                needs([Need::Register, Need::Fixed(Register::word(RCX))], Need::InPlace)
            }
            (Subtract | Multiply | And | Or | Xor, _) => in_place,
        },
        Inst::Checked { op: CheckedOp::Multiply, .. } => needs([Need::Register, Need::Apart], Need::Register),
        Inst::Checked { .. } | Inst::Double { .. } => in_place,
        Inst::Unary { op: UnaryOp::DoubleNegate | UnaryOp::DoubleAbsolute | UnaryOp::DoubleSquareRoot, .. } => in_place,
        _ => Demands::default(),
    }
}

//! Evaluates constant expressions. What could raise, or would grow large, is left for run time.

use nilpy_ir::core::{BinaryOp, Constant};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use rustpython_parser::ast::bigint::BigInt;
use rustpython_parser::ast::{self, Expr, Operator};

use crate::syntax::{Literal, Tree};

/// CPython's limits on a folded result.
const MAX_BITS: u64 = 128;
const MAX_TEXT: usize = 4096;

pub fn constant(tree: &Tree, expr: &Expr) -> Option<Constant> {
    match expr {
        Expr::Constant(_) if tree.pieces(expr).is_some() => None,
        Expr::Constant(node) => match tree.literal(node).into_owned() {
            Literal::Constant(constant) => Some(constant),
            Literal::Formatted(_) => None,
        },
        Expr::Tuple(node) => constants(tree, &node.elts).map(Constant::Tuple),
        Expr::UnaryOp(node) => unary(node.op, constant(tree, &node.operand)?),
        Expr::BinOp(node) => {
            // Long chains lean left, so the right operand fails sooner.
            let right = constant(tree, &node.right)?;
            binary(binary_op(node.op), constant(tree, &node.left)?, right)
        }
        _ => None,
    }
}

pub fn constants(tree: &Tree, items: &[Expr]) -> Option<Vec<Constant>> {
    items.iter().map(|item| constant(tree, item)).collect()
}

/// A literal that is no string.
pub fn scalar(literal: &ast::Constant) -> Constant {
    match literal {
        ast::Constant::None => Constant::None,
        ast::Constant::Ellipsis => Constant::Ellipsis,
        ast::Constant::Bool(value) => Constant::Bool(*value),
        ast::Constant::Int(value) => from_integer(value),
        ast::Constant::Float(value) => Constant::Float(value.to_bits()),
        ast::Constant::Complex { real, imag } => Constant::Complex(real.to_bits(), imag.to_bits()),
        ast::Constant::Str(_) | ast::Constant::Bytes(_) | ast::Constant::Tuple(_) => {
            unreachable!("strings are in the table of literals, and the parser folds no tuples")
        }
    }
}

pub fn truth(constant: &Constant) -> bool {
    match constant {
        Constant::None => false,
        Constant::Str(text) => !text.is_empty(),
        Constant::Bytes(bytes) => !bytes.is_empty(),
        Constant::Tuple(items) | Constant::FrozenSet(items) => !items.is_empty(),
        other => as_complex(other) != Some((0.0, 0.0)),
    }
}

/// Python's `==`, for the keys of a mapping pattern.
pub fn equal(left: &Constant, right: &Constant) -> bool {
    left == right || as_complex(left).is_some_and(|left| Some(left) == as_complex(right))
}

pub fn binary_op(op: Operator) -> BinaryOp {
    match op {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Subtract,
        Operator::Mult => BinaryOp::Multiply,
        Operator::MatMult => BinaryOp::MatrixMultiply,
        Operator::Div => BinaryOp::Divide,
        Operator::Mod => BinaryOp::Modulo,
        Operator::Pow => BinaryOp::Power,
        Operator::LShift => BinaryOp::ShiftLeft,
        Operator::RShift => BinaryOp::ShiftRight,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
        Operator::BitAnd => BinaryOp::And,
        Operator::FloorDiv => BinaryOp::FloorDivide,
    }
}

fn unary(op: ast::UnaryOp, operand: Constant) -> Option<Constant> {
    const SIGN: u64 = 1 << 63;
    Some(match (op, &operand) {
        (ast::UnaryOp::Not, _) => Constant::Bool(!truth(&operand)),
        (ast::UnaryOp::UAdd, Constant::Float(_) | Constant::Complex(..)) => operand,
        (ast::UnaryOp::USub, Constant::Float(bits)) => Constant::Float(bits ^ SIGN),
        (ast::UnaryOp::USub, Constant::Complex(real, imaginary)) => Constant::Complex(real ^ SIGN, imaginary ^ SIGN),
        (ast::UnaryOp::UAdd, _) => from_integer(&as_integer(&operand)?),
        (ast::UnaryOp::USub, _) => from_integer(&-as_integer(&operand)?),
        (ast::UnaryOp::Invert, _) => from_integer(&!as_integer(&operand)?),
    })
}

fn binary(op: BinaryOp, left: Constant, right: Constant) -> Option<Constant> {
    let repeats =
        |length: usize, count: i64| usize::try_from(count).ok().filter(|n| n.saturating_mul(length) <= MAX_TEXT);
    match (op, &left, &right) {
        (BinaryOp::Add, Constant::Str(a), Constant::Str(b)) => return Some(Constant::Str([&**a, b].concat().into())),
        (BinaryOp::Add, Constant::Bytes(a), Constant::Bytes(b)) => return Some(Constant::Bytes([&**a, b].concat())),
        (BinaryOp::Multiply, Constant::Str(text), Constant::Int(count)) if !text.is_empty() => {
            return Some(Constant::Str(text.repeat(repeats(text.len(), *count)?).into()));
        }
        _ => {}
    }
    if let (Some(left), Some(right), false) = (as_integer(&left), as_integer(&right), op == BinaryOp::Divide) {
        return integer_binary(op, left, right).as_ref().map(from_integer);
    }
    let is_whole = |constant: &Constant| matches!(constant, Constant::Bool(_) | Constant::Int(_));
    if is_whole(&left) && is_whole(&right) && op != BinaryOp::Divide {
        return None;
    }
    let is_complex = matches!(left, Constant::Complex(..)) || matches!(right, Constant::Complex(..));
    let ((a, a_imaginary), (b, b_imaginary)) = (as_complex(&left)?, as_complex(&right)?);
    let (real, imaginary) = match op {
        BinaryOp::Add => (a + b, a_imaginary + b_imaginary),
        BinaryOp::Subtract => (a - b, a_imaginary - b_imaginary),
        BinaryOp::Multiply if !is_complex => (a * b, 0.0),
        BinaryOp::Divide if !is_complex && b != 0.0 => (a / b, 0.0),
        _ => return None,
    };
    let result = if is_complex {
        Constant::Complex(real.to_bits(), imaginary.to_bits())
    } else {
        Constant::Float(real.to_bits())
    };
    (!real.is_nan() && !imaginary.is_nan()).then_some(result)
}

fn integer_binary(op: BinaryOp, left: BigInt, right: BigInt) -> Option<BigInt> {
    let count = || right.to_u32().filter(|&count| u64::from(count) <= MAX_BITS);
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply if left.bits() + right.bits() <= MAX_BITS => left * right,
        BinaryOp::FloorDivide if !right.is_zero() => left.div_floor(&right),
        BinaryOp::Modulo if !right.is_zero() => left.mod_floor(&right),
        BinaryOp::Power if left.abs().bits() * u64::from(count()?) <= MAX_BITS => left.pow(count()?),
        BinaryOp::ShiftLeft if left.bits() + u64::from(count()?) <= MAX_BITS => left << count()?,
        BinaryOp::ShiftRight => left >> count()?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        _ => return None,
    })
}

fn from_integer(value: &BigInt) -> Constant {
    value.to_i64().map_or_else(|| Constant::BigInt(value.to_signed_bytes_le()), Constant::Int)
}

fn as_integer(constant: &Constant) -> Option<BigInt> {
    match constant {
        Constant::Int(value) => Some((*value).into()),
        Constant::BigInt(bytes) => Some(BigInt::from_signed_bytes_le(bytes)),
        _ => None,
    }
}

/// A number that doubles hold exactly.
fn as_complex(constant: &Constant) -> Option<(f64, f64)> {
    match *constant {
        Constant::Bool(value) => Some((u8::from(value).into(), 0.0)),
        Constant::Int(value) if value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Some((value as f64, 0.0)),
        Constant::Float(bits) => Some((f64::from_bits(bits), 0.0)),
        Constant::Complex(real, imaginary) => Some((f64::from_bits(real), f64::from_bits(imaginary))),
        _ => None,
    }
}

//! What the analyses and the specialiser both need to know about Python's operators.

use nilpy_ir::core::{BinaryOp, CompareOp, UnaryOp};

/// The middle of the special methods' names: `add` for `__add__`, `__radd__` and `__iadd__`.
pub fn binary_method(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "add",
        BinaryOp::Subtract => "sub",
        BinaryOp::Multiply => "mul",
        BinaryOp::MatrixMultiply => "matmul",
        BinaryOp::Divide => "truediv",
        BinaryOp::FloorDivide => "floordiv",
        BinaryOp::Modulo => "mod",
        BinaryOp::Power => "pow",
        BinaryOp::ShiftLeft => "lshift",
        BinaryOp::ShiftRight => "rshift",
        BinaryOp::And => "and",
        BinaryOp::Or => "or",
        BinaryOp::Xor => "xor",
    }
}

pub fn unary_method(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Negate => "__neg__",
        UnaryOp::Plus => "__pos__",
        UnaryOp::Invert => "__invert__",
    }
}

pub fn compare_method(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Less => "__lt__",
        CompareOp::LessEqual => "__le__",
        CompareOp::Equal => "__eq__",
        CompareOp::NotEqual => "__ne__",
        CompareOp::Greater => "__gt__",
        CompareOp::GreaterEqual => "__ge__",
    }
}

/// Python's result on two integers, if that is an integer strictly within `i128`.
pub fn fold(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    let floor_divide = || Some(left.checked_div(right)? - i128::from(left % right != 0 && (left < 0) != (right < 0)));
    let result = match op {
        BinaryOp::Add => left.checked_add(right)?,
        BinaryOp::Subtract => left.checked_sub(right)?,
        BinaryOp::Multiply => left.checked_mul(right)?,
        BinaryOp::FloorDivide => floor_divide()?,
        BinaryOp::Modulo => left.wrapping_sub(floor_divide()?.wrapping_mul(right)),
        BinaryOp::Power => left.checked_pow(right.try_into().ok()?)?,
        BinaryOp::ShiftLeft => left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?)?,
        BinaryOp::ShiftRight => left >> u32::try_from(right.min(127)).ok()?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Divide | BinaryOp::MatrixMultiply => return None,
    };
    (result != i128::MIN && result != i128::MAX).then_some(result)
}

//! The range of every term, as an e-class analysis.

use egg::{Analysis, DidMerge, EGraph, Id};
use nilpy_ir::core::BinaryOp;
use nilpy_terms::integers::{Range, Term};

use crate::operators::fold;

#[derive(Default)]
pub struct Ranges;

impl Analysis<Term> for Ranges {
    type Data = Range;

    fn make(egraph: &mut EGraph<Term, Self>, term: &Term, _: Id) -> Range {
        range_of(term, |id| egraph[id].data)
    }

    fn merge(&mut self, kept: &mut Range, merged: Range) -> DidMerge {
        let both = kept.intersection(merged);
        assert!(both.low <= both.high, "equal terms have no value in common");
        let changed = DidMerge(both != *kept, both != merged);
        *kept = both;
        changed
    }

    fn modify(egraph: &mut EGraph<Term, Self>, id: Id) {
        if let Some(value) = egraph[id].data.constant() {
            let constant = egraph.add(Term::Constant(value));
            egraph.union(id, constant);
        }
    }
}

/// The range of a term, given those of its operands.
pub fn range_of(term: &Term, operand: impl Fn(Id) -> Range) -> Range {
    let (op, [left, right]) = match *term {
        Term::Constant(value) => return Range::exactly(value),
        Term::Input(input) => return input.range,
        Term::MultiplyHigh(operands) => {
            let high = |id| operand(id).high.clamp(0, Range::UNSIGNED.high) as u128;
            return Range { low: 0, high: ((high(operands[0]) * high(operands[1])) >> 64) as i128 };
        }
        Term::Add(operands) => (BinaryOp::Add, operands),
        Term::Subtract(operands) => (BinaryOp::Subtract, operands),
        Term::Multiply(operands) => (BinaryOp::Multiply, operands),
        Term::FloorDivide(operands) => (BinaryOp::FloorDivide, operands),
        Term::Modulo(operands) => (BinaryOp::Modulo, operands),
        Term::ShiftLeft(operands) => (BinaryOp::ShiftLeft, operands),
        Term::ShiftRight(operands) => (BinaryOp::ShiftRight, operands),
        Term::And(operands) => (BinaryOp::And, operands),
        Term::Or(operands) => (BinaryOp::Or, operands),
        Term::Xor(operands) => (BinaryOp::Xor, operands),
    };
    range_of_operation(op, operand(left), operand(right))
}

pub fn range_of_operation(op: BinaryOp, left: Range, right: Range) -> Range {
    if let Some(value) = left.constant().zip(right.constant()).and_then(|(left, right)| fold(op, left, right)) {
        return Range::exactly(value);
    }
    let are_natural = left.low >= 0 && right.low >= 0;
    match op {
        BinaryOp::And if left.low >= 0 || right.low >= 0 => {
            let masks = [left, right].into_iter().filter(|range| range.low >= 0);
            Range { low: 0, high: masks.map(|range| range.high).min().unwrap_or(i128::MAX) }
        }
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
            let largest = left.high.max(right.high).max(!left.low).max(!right.low);
            let high = i128::MAX >> (largest.max(0).leading_zeros() - 1);
            Range { low: if are_natural { 0 } else { !high }, high }
        }
        BinaryOp::Modulo => {
            let high = if right.high == i128::MAX { i128::MAX } else { (right.high - 1).max(0) };
            let low = if right.low == i128::MIN { i128::MIN } else { (right.low + 1).min(0) };
            Range { low, high: if are_natural { high.min(left.high) } else { high } }
        }
        BinaryOp::FloorDivide if right.low >= 0 => {
            at_corners(op, left, Range { low: right.low.max(1), high: right.high.max(1) })
        }
        BinaryOp::FloorDivide if left.is_bounded() => {
            let magnitude = left.high.max(-left.low);
            Range { low: -magnitude, high: magnitude }
        }
        BinaryOp::FloorDivide => Range::ANY,
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
            at_corners(op, left, Range { low: right.low.max(0), high: right.high.max(0) })
        }
        _ => at_corners(op, left, right),
    }
}

/// For an operation that is monotonic in each operand.
fn at_corners(op: BinaryOp, left: Range, right: Range) -> Range {
    let corners = [(left.low, right.low), (left.low, right.high), (left.high, right.low), (left.high, right.high)];
    let results: Option<Vec<i128>> = corners.into_iter().map(|(left, right)| fold(op, left, right)).collect();
    match results.filter(|_| left.is_bounded() && right.is_bounded()) {
        Some(results) => results.into_iter().map(Range::exactly).reduce(Range::union).unwrap_or(Range::ANY),
        None if op != BinaryOp::Subtract && left.low >= 0 && right.low >= 0 => Range { low: 0, high: i128::MAX },
        None => Range::ANY,
    }
}

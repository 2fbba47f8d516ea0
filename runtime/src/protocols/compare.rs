//! Truth and comparison.

use std::cmp::Ordering;

use crate::core::state::RecursionGuard;
use crate::execution::record_methods;
use crate::prelude::*;

#[inline]
pub fn truth(value: &Value) -> PyResult<bool> {
    match value.tag() {
        Tag::None | Tag::Bool | Tag::Int => Ok(value.payload() != 0),
        _ => truth_of_object(value),
    }
}

fn truth_of_object(value: &Value) -> PyResult<bool> {
    Ok(match value.view() {
        View::Float(number) => number != 0.0,
        View::Str(string) => !string.is_empty(),
        View::List(list) => !list.is_empty(),
        View::Tuple(tuple) => !tuple.is_empty(),
        View::Dict(dict) => !dict.is_empty(),
        View::Set(set) => !set.is_empty(),
        _ => match call_special(Special::Bool, args![value])? {
            Some(result) => checked_bool(&result)?,
            None => !value.class().has_special(Special::Len) || length(value)? != 0,
        },
    })
}

/// What `__bool__` gave.
pub(crate) fn checked_bool(result: &Value) -> PyResult<bool> {
    match result.view() {
        View::Bool(result) => Ok(result),
        _ => Err(type_error!("__bool__ should return bool, returned {}", result.type_name())),
    }
}

/// What a comparison makes of an order.
pub trait Comparison: Copy {
    fn holds(self, ordering: Ordering) -> bool;

    /// For floats, which may have no order.
    fn holds_partially(self, ordering: Option<Ordering>) -> bool;

    fn is_equality(self) -> bool;

    /// For a type that has no order: `NotImplemented` unless this is `==` or `!=`.
    fn on_equality(self, are_equal: impl FnOnce() -> PyResult<bool>) -> PyResult {
        if !self.is_equality() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        Ok((are_equal()? == self.holds(Ordering::Equal)).into())
    }
}

impl Comparison for CompareOp {
    #[inline(always)]
    fn holds(self, ordering: Ordering) -> bool {
        // A bit each for less, equal and greater.
        let accepted = match self {
            Self::Less => 0b001,
            Self::LessEqual => 0b011,
            Self::Equal => 0b010,
            Self::NotEqual => 0b101,
            Self::Greater => 0b100,
            Self::GreaterEqual => 0b110,
        };
        accepted >> (ordering as i8 + 1) & 1 != 0
    }

    #[inline(always)]
    fn holds_partially(self, ordering: Option<Ordering>) -> bool {
        ordering.map_or(self == Self::NotEqual, |ordering| self.holds(ordering))
    }

    #[inline(always)]
    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

#[inline(always)]
fn compare_scalars(op: CompareOp, left: &Value, right: &Value) -> Option<bool> {
    Some(match (left.view(), right.view()) {
        (View::Int(left), View::Int(right)) => op.holds(left.cmp(&right)),
        (View::Float(left), View::Float(right)) => op.holds_partially(left.partial_cmp(&right)),
        (View::Float(_), View::Int(_)) | (View::Int(_), View::Float(_)) => {
            op.holds(super::plain::plain_order(left, right)?)
        }
        (View::Str(left), View::Str(right)) if op.is_equality() => (left == right) == (op == CompareOp::Equal),
        (View::Str(left), View::Str(right)) => op.holds(left.cmp(right)),
        (View::Tuple(left), View::Tuple(right)) => op.holds(plain_order_of_items(left, right, 0)?),
        _ => return None,
    })
}

pub fn compare(op: CompareOp, left: &Value, right: &Value) -> PyResult {
    compare_scalars(op, left, right).map_or_else(|| compare_objects(op, left, right), |result| Ok(result.into()))
}

/// `bool(left op right)`.
pub fn test(op: CompareOp, left: &Value, right: &Value) -> PyResult<bool> {
    compare_scalars(op, left, right).map_or_else(|| truth(&compare_objects(op, left, right)?), Ok)
}

#[inline]
pub fn less(left: &Value, right: &Value) -> PyResult<bool> {
    plainly_less(left, right).map_or_else(|| test(CompareOp::Less, left, right), Ok)
}

#[inline(never)]
fn compare_objects(op: CompareOp, left: &Value, right: &Value) -> PyResult {
    if let (View::Set(left), View::Set(right)) = (left.view(), right.view()) {
        return left.satisfies(op, right).map(Value::bool);
    }
    if let (View::List(left), View::List(right), true) = (left.view(), right.view(), op.is_equality())
        && let Some(are_equal) = left.has_same_integers(right)
    {
        return op.on_equality(|| Ok(are_equal));
    }
    if op.is_equality() && super::plain::compare_by_identity(left, right, op == CompareOp::NotEqual) {
        return op.on_equality(|| Ok(left.is(right)));
    }
    if let (Some(own), Some(other)) = (left.exact::<Instance>(), right.exact::<Instance>())
        && own.class().is(other.class())
        && let is_negated = op == CompareOp::NotEqual
        && own.class().leaves_to_object(Special::Ne)
        && let Some(answer) = record_methods::compare(if is_negated { CompareOp::Equal } else { op }, own, other, 0)
    {
        return Ok((answer != is_negated).into());
    }
    let _guard = RecursionGuard::enter(" in comparison")?;
    if let (View::Tuple(left), View::Tuple(right)) = (left.view(), right.view()) {
        return compare_slices(op, left, right);
    }
    let [forward, mirrored] = Special::of_comparison(op);
    let mut attempts = [(forward, left, right), (mirrored, right, left)];
    if !left.class().is(right.class()) && right.is_instance_of(left.class()) {
        attempts.reverse();
    }
    compare_by(&attempts, op, left, right)
}

/// The rest of a comparison, after the left operand's method, which went first, has declined.
pub(crate) fn compare_after_forward(op: CompareOp, left: &Value, right: &Value) -> PyResult {
    compare_by(&[(Special::of_comparison(op)[1], right, left)], op, left, right)
}

#[inline(always)]
fn compare_by(attempts: &[(Special, &Value, &Value)], op: CompareOp, left: &Value, right: &Value) -> PyResult {
    for &(special, first, second) in attempts {
        if let Some(result) = call_comparison(special, first, second)?.filter(|result| !result.is_not_implemented()) {
            return Ok(result);
        }
    }
    if op.is_equality() {
        return op.on_equality(|| Ok(left.is(right)));
    }
    Err(type_error!(
        "'{}' not supported between instances of '{}' and '{}'",
        op.symbol(),
        left.type_name(),
        right.type_name()
    ))
}

/// A method that fails to bind counts as absent.
#[inline]
fn call_comparison(special: Special, first: &Value, second: &Value) -> PyResult<Option<Value>> {
    match first.class().special(special) {
        Some(method) if !is_plain_method(&method) => {
            let bound = bind_descriptor(method, Some(first), first.class()).catch::<exceptions::BaseException>()?;
            bound.map(|bound| call1(&bound, second)).transpose()
        }
        method => method.map(|method| invoke(&method, args![first, second])).transpose(),
    }
}

/// As tuples compare.
#[inline]
pub fn compare_slices(op: CompareOp, left: &[Value], right: &[Value]) -> PyResult {
    for (first, second) in left.iter().zip(right) {
        if !equal(first, second)? {
            return if op.is_equality() { Ok((op == CompareOp::NotEqual).into()) } else { compare(op, first, second) };
        }
    }
    Ok(op.holds(left.len().cmp(&right.len())).into())
}

/// `left is right or left == right`, as containers ask.
#[inline]
pub fn equal(left: &Value, right: &Value) -> PyResult<bool> {
    plainly_equal(left, right).map_or_else(|| test(CompareOp::Equal, left, right), Ok)
}

//! Equality, order and hashes that take no Python code to find. Each gives none where it would.

use std::cmp::Ordering;

use super::{HASH_MODULUS, behind, combine_hashes, hash_identity, hash_scalar, valid_hash};
use crate::classes::Special;
use crate::execution::record_methods;
use crate::prelude::*;

/// How many tuples deep these look, with no guard on their recursion.
pub(crate) const DEEPEST: u32 = 8;

/// A key of a dict or a set, in a form that compiled code has it in.
pub trait PlainKey: Copy {
    fn key_hash(self) -> Option<i64>;
    fn equals(self, candidate: &Value) -> Option<bool>;
    fn to_value(self) -> Value;

    /// A search ends at an equal key, or at one that only Python code could compare, which clears `is_sure`.
    #[inline(always)]
    fn ends_search_at(self, candidate: &Value, is_sure: &mut bool) -> bool {
        self.equals(candidate).unwrap_or_else(|| {
            *is_sure = false;
            true
        })
    }
}

impl PlainKey for i64 {
    #[inline(always)]
    fn key_hash(self) -> Option<i64> {
        if self.unsigned_abs() < HASH_MODULUS { Some(valid_hash(self)) } else { hash_scalar(&self.into()) }
    }

    #[inline(always)]
    fn equals(self, candidate: &Value) -> Option<bool> {
        match candidate.view() {
            View::Int(other) => Some(other == self),
            _ => contents_plainly_equal(candidate, &self.into(), 0),
        }
    }

    #[inline(always)]
    fn to_value(self) -> Value {
        self.into()
    }
}

impl PlainKey for &Str {
    #[inline(always)]
    fn key_hash(self) -> Option<i64> {
        Some(Str::hash(self))
    }

    #[inline(always)]
    fn equals(self, candidate: &Value) -> Option<bool> {
        match candidate.view() {
            View::Str(other) => Some(other == self),
            _ => contents_plainly_equal(candidate, &self.as_value(), 0),
        }
    }

    #[inline(always)]
    fn to_value(self) -> Value {
        self.into()
    }
}

impl PlainKey for &Value {
    #[inline(always)]
    fn key_hash(self) -> Option<i64> {
        plain_hash(self, 0)
    }

    #[inline(always)]
    fn equals(self, candidate: &Value) -> Option<bool> {
        plainly_equal(candidate, self)
    }

    #[inline(always)]
    fn to_value(self) -> Value {
        self.clone()
    }
}

/// The items of a tuple that has not been made.
impl PlainKey for &[Value] {
    #[inline(always)]
    fn key_hash(self) -> Option<i64> {
        combine_hashes(self, |item| plain_hash(item, 1).ok_or(())).ok()
    }

    #[inline(always)]
    fn equals(self, candidate: &Value) -> Option<bool> {
        match candidate.exact::<Tuple>().or_else(|| behind(candidate, Special::Eq)?.exact()) {
            Some(tuple) if are_identical(tuple, self) => Some(true),
            Some(tuple) => items_plainly_equal(tuple, self, 0),
            None => is_scalar(candidate).then_some(false),
        }
    }

    fn to_value(self) -> Value {
        Tuple::from_slice(self).into()
    }
}

#[inline(always)]
pub(crate) fn plain_hash(value: &Value, depth: u32) -> Option<i64> {
    match value.view() {
        View::Int(number) => PlainKey::key_hash(number),
        View::Str(string) => Some(string.hash()),
        _ => plain_hash_of_object(value, depth),
    }
}

#[inline(never)]
pub(super) fn plain_hash_of_object(value: &Value, depth: u32) -> Option<i64> {
    if let Some(instance) = value.exact::<Instance>() {
        return match behind(value, Special::Hash).filter(|base| base.tag() != Tag::Object) {
            Some(base) => plain_hash(base, depth),
            None if instance.class().leaves_to_object(Special::Hash) => Some(hash_identity(value)),
            None => record_methods::hash(instance, depth + 1),
        };
    }
    match value.view() {
        View::Tuple(items) if depth < DEEPEST => {
            combine_hashes(items, |item| plain_hash(item, depth + 1).ok_or(())).ok()
        }
        View::Set(set) if set.is_frozen() => Some(set.frozen_hash()),
        _ => hash_scalar(value).or_else(|| value.class().leaves_to_object(Special::Hash).then(|| hash_identity(value))),
    }
}

/// `left is right or left == right`.
#[inline(always)]
pub fn plainly_equal(left: &Value, right: &Value) -> Option<bool> {
    match (left.view(), right.view()) {
        _ if left.is(right) => Some(true),
        (View::Int(_), View::Int(_)) => Some(false),
        (View::Tuple(left), View::Tuple(right)) if are_identical(left, right) => Some(true),
        _ => contents_plainly_equal(left, right, 0),
    }
}

/// The usual reason for two tuples with one hash.
#[inline(always)]
fn are_identical(left: &[Value], right: &[Value]) -> bool {
    left.len() == right.len() && (0..left.len()).all(|at| left[at].is(&right[at]))
}

fn items_plainly_equal(left: &[Value], right: &[Value], depth: u32) -> Option<bool> {
    for (first, second) in left.iter().zip(right) {
        if !first.is(second) && !contents_plainly_equal(first, second, depth + 1)? {
            return Some(false);
        }
    }
    Some(left.len() == right.len())
}

fn is_scalar(value: &Value) -> bool {
    matches!(value.tag(), Tag::None | Tag::Bool | Tag::Int | Tag::HighInt | Tag::Float | Tag::Str | Tag::Bytes)
}

/// Whether neither knows how to compare itself with the other. `!=` has a method of its own.
#[inline]
pub(super) fn compare_by_identity(left: &Value, right: &Value, is_negated: bool) -> bool {
    let is_only_itself = |value: &Value| match value.view() {
        _ if matches!(value.tag(), Tag::None | Tag::Def | Tag::Closure) => true,
        View::Class(class) if class.metaclass().is(Class::class()) => true,
        View::Instance(instance) if instance.base().is_none() => {
            let class = instance.class();
            class.leaves_to_object(Special::Eq) && (!is_negated || class.leaves_to_object(Special::Ne))
        }
        _ => false,
    };
    let is_plain = |value: &Value| is_scalar(value) || matches!(value.tag(), Tag::Tuple | Tag::List);
    match (left.tag(), right.tag()) {
        (Tag::Str, Tag::Int | Tag::Float | Tag::Tuple | Tag::List) => true,
        (Tag::Int | Tag::Float | Tag::Tuple | Tag::List, Tag::Str) => true,
        _ if is_only_itself(left) => is_plain(right) || is_only_itself(right),
        _ => is_plain(left) && is_only_itself(right),
    }
}

/// For two values that are not one. The quickest cases come first, and save no registers.
#[inline(never)]
pub(crate) fn contents_plainly_equal(left: &Value, right: &Value, depth: u32) -> Option<bool> {
    // No value with one of these tags is equal to one with another.
    let is_apart = |tag| matches!(tag, Tag::None | Tag::Int | Tag::Str | Tag::Tuple | Tag::List | Tag::Dict);
    match (left.exact::<Str>(), right.exact::<Str>()) {
        (Some(left), Some(right)) => Some(left == right),
        _ if left.tag() != right.tag() && is_apart(left.tag()) && is_apart(right.tag()) => Some(false),
        _ => objects_plainly_equal(left, right, depth),
    }
}

fn sets_plainly_equal(left: &Set, right: &Set, depth: u32) -> Option<bool> {
    if left.len() != right.len() || left.frozen_hash() != right.frozen_hash() {
        return Some(false);
    }
    let is_shared = |(key, hash): (Value, i64)| {
        let other = right.key_with_hash(hash)?;
        (other.is(&key) || contents_plainly_equal(&other, &key, depth + 1)?).then_some(())
    };
    left.iter_hashed().try_for_each(is_shared).map(|()| true)
}

#[inline(never)]
fn objects_plainly_equal(left: &Value, right: &Value, depth: u32) -> Option<bool> {
    if let (Some(own), Some(other)) = (left.exact::<Instance>(), right.exact::<Instance>())
        && own.class().is(other.class())
    {
        return match (behind(left, Special::Eq), other.base()) {
            (Some(left), Some(right)) if matches!(left.tag(), Tag::Str | Tag::Tuple) => {
                let is_same =
                    left.exact::<Tuple>().zip(right.exact::<Tuple>()).is_some_and(|(a, b)| are_identical(a, b));
                if is_same { Some(true) } else { contents_plainly_equal(left, right, depth) }
            }
            _ if own.class().leaves_to_object(Special::Eq) => Some(false),
            _ => record_methods::compare(CompareOp::Equal, own, other, depth + 1),
        };
    }
    let is_plain = |value: &Value| is_scalar(value) || value.tag() == Tag::Tuple;
    let is_number = |value: &Value| matches!(value.tag(), Tag::Bool | Tag::Int | Tag::HighInt | Tag::Float);
    let unwrapped = |value| behind(value, Special::Eq).filter(|base| matches!(base.tag(), Tag::Str | Tag::Tuple));
    match (left.view(), right.view()) {
        (View::Set(left), View::Set(right)) if left.is_frozen() && right.is_frozen() && depth < DEEPEST => {
            sets_plainly_equal(left, right, depth)
        }
        (View::Tuple(left), View::Tuple(right)) => {
            items_plainly_equal(left, right, Some(depth).filter(|&it| it < DEEPEST)?)
        }
        (View::Int(_) | View::Bool(_), View::Int(_) | View::Bool(_)) => Some(left.payload() == right.payload()),
        (View::Float(left), View::Float(right)) => Some(left == right),
        (View::Bytes(left), View::Bytes(right)) => Some(**left == **right),
        (View::BigInt(left), View::BigInt(right)) => Some(**left == **right),
        _ if compare_by_identity(left, right, false) => Some(left.is(right)),
        (View::Instance(_), _) => contents_plainly_equal(unwrapped(left)?, right, depth),
        (_, View::Instance(_)) => contents_plainly_equal(left, unwrapped(right)?, depth),
        _ if is_number(left) && is_number(right) => plain_order(left, right).map(Ordering::is_eq),
        _ => (is_plain(left) && is_plain(right)).then(|| left.is(right)),
    }
}

/// `left < right`, for scalars, and tuples that scalars decide.
#[inline(always)]
pub fn plainly_less(left: &Value, right: &Value) -> Option<bool> {
    match (left.view(), right.view()) {
        (View::Int(left), View::Int(right)) => Some(left < right),
        (View::Tuple(left), View::Tuple(right)) => {
            match (left.first().map(Value::view), right.first().map(Value::view)) {
                (Some(View::Int(left)), Some(View::Int(right))) if left != right => Some(left < right),
                (Some(View::Float(left)), Some(View::Float(right))) if (left - right).abs() > 0.0 => Some(left < right),
                _ => plain_order_of_items(left, right, 0).map(Ordering::is_lt),
            }
        }
        (View::Instance(left), View::Instance(right)) => instances_plainly_less(left, right),
        _ => plain_order(left, right).map(Ordering::is_lt),
    }
}

/// For named tuples, and for dataclasses with an order.
#[inline(never)]
fn instances_plainly_less(left: &Instance, right: &Instance) -> Option<bool> {
    left.class().is(right.class()).then_some(())?;
    match left.base().zip(right.base()) {
        Some((own, other)) if left.class().leaves_to(own, Special::Lt) => {
            plain_order_of_items(own.exact::<Tuple>()?, other.exact::<Tuple>()?, 0).map(Ordering::is_lt)
        }
        _ => record_methods::compare(CompareOp::Less, left, right, 0),
    }
}

#[inline(always)]
pub(super) fn plain_order(left: &Value, right: &Value) -> Option<Ordering> {
    let as_double = |integer: i64| i32::try_from(integer).ok().map(f64::from);
    match (left.view(), right.view()) {
        (View::Int(_) | View::Bool(_), View::Int(_) | View::Bool(_)) => {
            Some((left.payload() as i64).cmp(&(right.payload() as i64)))
        }
        (View::Float(left), View::Float(right)) => left.partial_cmp(&right),
        (View::Str(left), View::Str(right)) => Some(left.cmp(right)),
        (View::Int(left), View::Float(right)) => as_double(left)?.partial_cmp(&right),
        (View::Float(left), View::Int(right)) => left.partial_cmp(&as_double(right)?),
        _ => None,
    }
}

pub(crate) fn plain_order_of_items(left: &[Value], right: &[Value], depth: u32) -> Option<Ordering> {
    for (first, second) in left.iter().zip(right) {
        let order = match (first.view(), second.view()) {
            _ if first.is(second) => continue,
            (View::Tuple(first), View::Tuple(second)) if depth < DEEPEST => {
                plain_order_of_items(first, second, depth + 1)?
            }
            _ => plain_order(first, second)?,
        };
        if order.is_ne() {
            return Some(order);
        }
    }
    Some(left.len().cmp(&right.len()))
}

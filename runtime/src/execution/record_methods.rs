//! Short cuts through the comparisons and the hash that `dataclasses` writes as text, and through that of `Enum`.
//!
//! Each takes only the cases that need no Python code and cannot raise. The function's own body has the rest.

use std::cmp::Ordering;
use std::slice::from_ref;

use nilpy_ir::core::CompareOp;

use super::Function;
use super::Routine;
use super::operations::is_builtin;
use crate::prelude::*;

pub(super) struct RecordMethod {
    /// None for `__hash__`.
    comparison: Option<CompareOp>,
    fields: Box<[(Ref<Str>, AttributeCache)]>,
}

impl RecordMethod {
    /// Only for text that is exactly such a method, inside the function that makes it.
    pub fn recognise(text: &str) -> Option<Self> {
        let (_, definition) = text.strip_prefix("def __create_fn__(")?.split_once("):\n def ")?;
        let (name, _) = definition.split_once('(')?;
        let (listed, _) = definition.split_once("(self.")?.1.split_once(",)")?;
        let names: Vec<&str> = listed.split(",self.").collect();
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        names.iter().all(|name| is_plain(name)).then_some(())?;
        let tuple = |owner: &str| format!("({owner}.{},)", names.join(&format!(",{owner}.")));
        let body = |comparison: Option<CompareOp>| match comparison {
            None => format!("(self):\n  return hash({})", tuple("self")),
            Some(op) => format!(
                "(self,other):\n  if other.__class__ is self.__class__:\n   return {}{}{}\n  return NotImplemented",
                tuple("self"),
                op.symbol(),
                tuple("other")
            ),
        };
        let is_written = |&comparison: &_| {
            let whole = format!("):\n def {name}{}\n return {name}", body(comparison));
            matches!(text.strip_suffix(&whole), Some("def __create_fn__(" | "def __create_fn__(BUILTINS"))
        };
        let comparison = CompareOp::ALL.map(Some).into_iter().chain([None]).find(is_written)?;
        Some(Self {
            comparison,
            fields: names.iter().map(|name| (Str::interned(name), AttributeCache::new())).collect(),
        })
    }

    /// Runs `then` with the method that the class has, if it is one of these as it was written.
    #[inline(always)]
    fn of<R>(class: &Class, special: Special, then: impl FnOnce(&Self, &Routine) -> Option<R>) -> Option<R> {
        let routine = class.special(special)?.exact::<Function>()?.routine.get();
        let method = routine.code.unit.record_method.get()?;
        (routine.code.name.raw_bytes() != b"__create_fn__").then(|| then(method, &routine))?
    }
}

pub fn hash(record: &Instance, depth: u32) -> Option<i64> {
    if record.class().special_tag(Special::Hash) == Tag::Def {
        return hash_member(record);
    }
    RecordMethod::of(record.class(), Special::Hash, |method, routine| {
        (depth < DEEPEST && method.comparison.is_none() && sees_built_in_hash(routine)).then_some(())?;
        let hash_of = |(name, cache): &(Ref<Str>, AttributeCache)| {
            cache.resolve(record.class(), name).read_from(record).and_then(|field| plain_hash(&field, depth)).ok_or(())
        };
        combine_hashes(&method.fields, hash_of).ok()
    })
}

/// `Enum.__hash__` gives that of the member's name.
fn hash_member(member: &Instance) -> Option<i64> {
    let routine = member.class().special(Special::Hash)?.exact::<Function>()?.routine.get();
    let is_enums = routine.code.qualified_name.raw_bytes() == b"Enum.__hash__"
        && routine.code.filename.raw_bytes().ends_with(b"python3.11/enum.py");
    (is_enums && sees_built_in_hash(&routine)).then_some(())?;
    let (name, found) = (name!("_name_"), member.class().resolve(name!("_name_")));
    let in_dict = || member.existing_dict().filter(|_| found.is_plain && found.slot.is_none())?.get_str(name);
    found.read_from(member).or_else(in_dict)?.exact().map(Str::hash)
}

fn sees_built_in_hash(routine: &Routine) -> bool {
    let name = name!("hash");
    routine
        .globals
        .get_str(name)
        .or_else(|| routine.builtins.get_str(name))
        .is_some_and(|callee| is_builtin(&callee, name))
}

/// For two instances of one class. A method in a class body is no closure, which is quick to see.
#[inline(always)]
pub fn compare(op: CompareOp, left: &Instance, right: &Instance, depth: u32) -> Option<bool> {
    (left.class().special_tag(Special::of_comparison(op)[0]) == Tag::Closure)
        .then(|| compare_fields(op, left, right, depth))?
}

#[inline(never)]
fn compare_fields(op: CompareOp, left: &Instance, right: &Instance, depth: u32) -> Option<bool> {
    RecordMethod::of(left.class(), Special::of_comparison(op)[0], |method, _| {
        (depth < DEEPEST && method.comparison == Some(op) && is_honest(&left.as_value())).then_some(())?;
        let mut order = Ordering::Equal;
        // A field that is missing raises, even after one that differs.
        for (name, cache) in &method.fields {
            let found = cache.resolve(left.class(), name);
            let (own, other) = (found.read_from(left)?, found.read_from(right)?);
            order = match op {
                _ if order.is_ne() || own.is(&other) => order,
                CompareOp::Equal if contents_plainly_equal(&own, &other, depth)? => order,
                CompareOp::Equal => Ordering::Less,
                _ => plain_order_of_items(from_ref(&own), from_ref(&other), depth)?,
            };
        }
        Some(op.holds(order))
    })
}

//! Short cuts through the comparisons and the hash that `dataclasses` writes as text.
//!
//! Each takes only the cases that need no Python code and cannot raise. The function's own body has the rest.

use nilpy_ir::core::CompareOp;
use smallvec::SmallVec;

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

    /// The number of its parameters.
    pub fn arity(&self) -> usize {
        1 + usize::from(self.comparison.is_some())
    }

    #[inline]
    pub fn attempt(&self, routine: &Routine, parameters: &[Value]) -> Option<Value> {
        let own = self.fields_of(&parameters[0])?;
        let Some(op) = self.comparison else {
            let name = name!("hash");
            let callee = routine.globals.get_str(name).or_else(|| routine.builtins.get_str(name))?;
            return PlainKey::key_hash(&own[..]).filter(|_| is_builtin(&callee, name)).map(Value::int);
        };
        (parameters[0].class().is(parameters[1].class()) && is_honest(&parameters[0])).then_some(())?;
        let others = self.fields_of(&parameters[1])?;
        Some(Value::bool(match op {
            CompareOp::Equal | CompareOp::NotEqual => {
                items_plainly_equal(&own, &others, 0)? == (op == CompareOp::Equal)
            }
            _ => op.holds(plain_order_of_items(&own, &others, 0)?),
        }))
    }

    #[inline(always)]
    fn fields_of(&self, record: &Value) -> Option<SmallVec<[Value; 6]>> {
        let (instance, mut values) = (record.exact()?, SmallVec::new());
        for (name, cache) in &self.fields {
            values.push(cache.stored(instance, name)?);
        }
        Some(values)
    }
}

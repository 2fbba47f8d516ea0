//! The arguments of a call, borrowed.

use crate::prelude::*;

/// The last `names.len()` values are keyword arguments.
#[derive(Clone, Copy, Default)]
pub struct Args<'a> {
    pub values: &'a [Value],
    /// Distinct strings, and not none of them.
    pub names: Option<&'a Tuple>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value], names: Option<&'a Tuple>) -> Self {
        Self { values, names }
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [Value] {
        &self.values[..self.values.len() - self.names.map_or(0, |names| names.len())]
    }

    pub fn keywords(self) -> impl Iterator<Item = (&'a Str, &'a Value)> {
        let names = self.names.map_or(&[][..], |names| names).iter().filter_map(Value::downcast);
        names.zip(&self.values[self.positional().len()..])
    }

    pub fn keyword(self, name: &str) -> Option<&'a Value> {
        self.keywords().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn keyword_dict(self) -> Ref<Dict> {
        let dict = Dict::new();
        self.keywords().for_each(|(name, value)| dict.set_str(name, value));
        dict
    }

    /// Without the first `count` positional arguments.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self { values: &self.values[count..], ..self }
    }

    /// Calls `then` with one more argument in front.
    #[inline]
    pub fn with_first<R>(self, first: &Value, then: impl FnOnce(Args) -> R) -> R {
        const ON_STACK: usize = 5;
        let (few, many): (_, Vec<_>);
        let values = if self.values.len() < ON_STACK {
            few = crate::core::BorrowedArray::<ON_STACK>::prepend(first, self.values);
            &few[..=self.values.len()]
        } else {
            many = std::iter::once(first).chain(self.values).cloned().collect();
            &many
        };
        then(Args::new(values, self.names))
    }

    pub fn reject_keywords(self, callee: &str) -> PyResult<()> {
        if self.names.is_some() { Err(type_error!("{callee}() takes no keyword arguments")) } else { Ok(()) }
    }
}

impl<'a> From<&'a [Value]> for Args<'a> {
    #[inline(always)]
    fn from(values: &'a [Value]) -> Self {
        Self::new(values, None)
    }
}

/// A `&[Value]` of some `&Value`s, with no counts changed.
#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => {
        &*$crate::core::BorrowedArray::new([$($value),*])
    };
}

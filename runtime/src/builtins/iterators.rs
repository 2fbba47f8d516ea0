//! `enumerate`, `zip`, `map`, `filter`, and what `anext` gives when it has a default.

use crate::exceptions::{StopAsyncIteration, StopIteration};
use crate::prelude::*;
use crate::types::iterators::Feed;

#[derive(Trace)]
pub struct Enumerate {
    feed: Feed,
    count: Field,
}

#[class("enumerate", subclassable, generic)]
impl Enumerate {
    fn __new__(#[named] iterable: &Value, start: Option<&Value>) -> PyResult<Self> {
        let count = start.map_or(Ok(0.into()), index)?.into();
        Ok(Self { feed: Feed::new(iterable)?, count })
    }

    fn __next__(&self) -> PyResult<Option<(Value, Value)>> {
        let Some(item) = self.feed.advance()? else { return Ok(None) };
        Ok(Some((self.count.replace(binary(BinaryOp::Add, &self.count.get(), &1.into())?), item)))
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), (self.feed.iterator(), self.count.get())]
    }
}

#[inline]
fn feeds_of(iterables: &[Value]) -> PyResult<Box<[Feed]>> {
    let mut feeds = Vec::with_capacity(iterables.len());
    for iterable in iterables {
        feeds.push(Feed::new(iterable)?);
    }
    Ok(feeds.into())
}

/// An item from each feed, or the index of the first that has none.
#[inline(always)]
fn next_of_each(
    feeds: &[Feed],
    step: impl Fn(&Feed) -> PyResult<Option<Value>>,
) -> PyResult<Result<Ref<Tuple>, usize>> {
    let mut outcome = Ok(None);
    let items = Tuple::from_fn(feeds.len(), |at| {
        if outcome != Ok(None) {
            return Value::NONE;
        }
        let item = step(&feeds[at]);
        outcome = item.as_ref().map(|item| item.is_none().then_some(at)).map_err(|_| Raised);
        item.ok().flatten().into()
    });
    Ok(outcome?.map_or(Ok(items), Err))
}

#[derive(Trace)]
pub struct Zip {
    feeds: Box<[Feed]>,
    is_strict: Cell<bool>,
}

impl Zip {
    pub(crate) fn over(iterables: &[Value]) -> PyResult<Self> {
        Ok(Self { feeds: feeds_of(iterables)?, is_strict: false.into() })
    }

    /// Its feeds, if taking an item from each of two is all that it does.
    pub(crate) fn as_pair(&self) -> Option<&[Feed; 2]> {
        self.feeds[..].try_into().ok().filter(|_| !self.is_strict.get())
    }

    /// After the iterator at `ended` has run out.
    fn check_lengths(&self, ended: usize) -> PyResult<()> {
        let mismatch = |at: usize, relation| {
            let earlier = if at == 1 { " 1".into() } else { format!("s 1-{at}") };
            Err(value_error!("zip() argument {} is {relation} than argument{earlier}", at + 1))
        };
        if ended != 0 {
            return mismatch(ended, "shorter");
        }
        for (at, feed) in self.feeds.iter().enumerate().skip(1) {
            if feed.next()?.is_some() {
                return mismatch(at, "longer");
            }
        }
        Ok(())
    }
}

#[class("zip", subclassable)]
impl Zip {
    fn __new__(
        iterables: &[Value],
        #[keyword]
        #[default(false)]
        strict: bool,
    ) -> PyResult<Self> {
        Ok(Self { feeds: feeds_of(iterables)?, is_strict: strict.into() })
    }

    fn __next__(&self) -> PyResult<Option<Ref<Tuple>>> {
        let outcome = if self.is_strict.get() {
            next_of_each(&self.feeds, Feed::next)
        } else {
            next_of_each(&self.feeds, Feed::advance)
        };
        match outcome? {
            Err(ended) if self.is_strict.get() => self.check_lengths(ended).map(|()| None),
            items => Ok(items.ok().filter(|items| !items.is_empty())),
        }
    }

    fn __reduce__(&self, this: &Value) -> Value {
        let iterators: Ref<Tuple> = self.feeds.iter().map(Feed::iterator).collect();
        if self.is_strict.get() { tuple![this.class(), iterators, true] } else { tuple![this.class(), iterators] }
    }

    fn __setstate__(&self, is_strict: bool) {
        self.is_strict.set(is_strict);
    }
}

#[derive(Trace)]
pub struct Map {
    function: Value,
    feeds: Box<[Feed]>,
}

#[class("map", subclassable)]
impl Map {
    fn __new__(arguments: &[Value]) -> PyResult<Self> {
        let [function, _, ..] = arguments else { return Err(type_error!("map() must have at least two arguments.")) };
        Ok(Self { function: function.clone(), feeds: feeds_of(&arguments[1..])? })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        match &self.feeds[..] {
            [only] => only.advance()?.map(|item| call1(&self.function, &item)).transpose(),
            several => next_of_each(several, Feed::advance)?.ok().map(|items| call(&self.function, &items)).transpose(),
        }
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![
            this.class(),
            std::iter::once(self.function.clone()).chain(self.feeds.iter().map(Feed::iterator)).collect::<Ref<Tuple>>()
        ]
    }
}

/// The next item for which a predicate, or with `None` the item's own truth, gives `wanted`.
pub fn next_where(iterator: &Value, predicate: &Value, wanted: bool) -> PyResult<Option<Value>> {
    while let Some(item) = advance(iterator)? {
        if wanted == if predicate.is_none() { truth(&item)? } else { truth(&call1(predicate, &item)?)? } {
            return Ok(Some(item));
        }
    }
    Ok(None)
}

#[derive(Trace)]
pub struct Filter {
    predicate: Value,
    iterator: Value,
}

#[class("filter", subclassable)]
impl Filter {
    fn __new__(predicate: Value, iterable: &Value) -> PyResult<Self> {
        Ok(Self { predicate, iterator: iter(iterable)? })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        next_where(&self.iterator, &self.predicate, true)
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), (&self.predicate, &self.iterator)]
    }
}

#[derive(Trace)]
pub(super) struct NextOrDefault {
    pub awaitable: Value,
    pub default: Value,
}

impl NextOrDefault {
    fn forward(&self, method: &Str, arguments: &[Value]) -> PyResult {
        let iterator = crate::execution::generators::awaitable_iterator(&self.awaitable)?;
        let is_coroutine = iterator.is_a::<crate::execution::generators::Coroutine>();
        let iterator = if is_coroutine { call_method(&iterator, name!("__await__"), &[])? } else { iterator };
        let result = call_method(&iterator, method, arguments).catch::<StopAsyncIteration>()?;
        result.ok_or_else(|| StopIteration::raise(args![&self.default]))
    }
}

#[class("anext_awaitable")]
impl NextOrDefault {
    fn __await__(this: Value) -> Value {
        this
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        self.forward(name!("__next__"), &[]).map(Some)
    }

    fn send(&self, value: &Value) -> PyResult {
        self.forward(name!("send"), args![value])
    }

    fn throw(&self, arguments: &[Value]) -> PyResult {
        self.forward(name!("throw"), arguments)
    }

    fn close(&self) -> PyResult {
        self.forward(name!("close"), &[])
    }
}

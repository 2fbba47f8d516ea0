//! The iterators that pass on some of their source's items.

use nilpy_runtime::builtins::iterators::next_where;
use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::prelude::*;

#[derive(Trace)]
pub struct Compress {
    data: Value,
    selectors: Value,
}

#[class("itertools.compress", subclassable)]
impl Compress {
    fn __new__(#[named] data: &Value, selectors: &Value) -> PyResult<Self> {
        Ok(Self { data: iter(data)?, selectors: iter(selectors)? })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        while let Some(item) = advance(&self.data)?
            && let Some(selector) = advance(&self.selectors)?
        {
            if truth(&selector)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), (&self.data, &self.selectors)]
    }
}

#[derive(Trace)]
pub struct FilterFalse {
    predicate: Value,
    source: Value,
}

#[class("itertools.filterfalse", subclassable)]
impl FilterFalse {
    fn __new__(predicate: Value, iterable: &Value) -> PyResult<Self> {
        Ok(Self { predicate, source: iter(iterable)? })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        next_where(&self.source, &self.predicate, false)
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), (&self.predicate, &self.source)]
    }
}

/// Declares an iterator that behaves one way until its predicate first fails, and another way after.
macro_rules! while_class {
    ($class:ident $name:literal $next:item) => {
        #[derive(Trace)]
        pub struct $class {
            predicate: Value,
            source: Value,
            has_failed: Cell<bool>,
        }

        impl $class {
            fn fails(&self, item: &Value) -> PyResult<bool> {
                self.has_failed.set(!truth(&call1(&self.predicate, item)?)?);
                Ok(self.has_failed.get())
            }
        }

        #[class($name, subclassable)]
        impl $class {
            fn __new__(predicate: Value, iterable: &Value) -> PyResult<Self> {
                Ok(Self { predicate, source: iter(iterable)?, has_failed: false.into() })
            }

            fn __reduce__(&self, this: &Value) -> Value {
                tuple![this.class(), (&self.predicate, &self.source), i64::from(self.has_failed.get())]
            }

            fn __setstate__(&self, has_failed: bool) {
                self.has_failed.set(has_failed);
            }

            $next
        }
    };
}

while_class! {
    DropWhile "itertools.dropwhile"

    fn __next__(&self) -> PyResult<Option<Value>> {
        while let Some(item) = advance(&self.source)? {
            if self.has_failed.get() || self.fails(&item)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

while_class! {
    TakeWhile "itertools.takewhile"

    fn __next__(&self) -> PyResult<Option<Value>> {
        match if self.has_failed.get() { None } else { advance(&self.source)? } {
            Some(item) if !self.fails(&item)? => Ok(Some(item)),
            _ => Ok(None),
        }
    }
}

#[derive(Trace)]
pub struct Slice {
    source: Field<Option<Value>>,
    taken: Cell<usize>,
    wanted: Cell<usize>,
    stop: Option<usize>,
    step: usize,
}

impl Slice {
    fn take(&self, source: &Value) -> PyResult<Option<Value>> {
        while self.taken.get() < self.wanted.get() || self.stop.is_none_or(|stop| self.taken.get() < stop) {
            let Some(item) = advance(source)? else { break };
            if self.taken.replace(self.taken.get() + 1) >= self.wanted.get() {
                self.wanted.update(|wanted| wanted.saturating_add(self.step).min(self.stop.unwrap_or(usize::MAX)));
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

#[class("itertools.islice", subclassable)]
impl Slice {
    fn __new__(iterable: &Value, first: &Value, stop: Option<&Value>, step: Option<&Value>) -> PyResult<Self> {
        let (start, stop) = stop.map_or((Value::none(), first), |stop| (first, stop));
        let bound = |given: &Value, least: usize, complaint: &str| {
            let checked = |given: &Value| {
                given
                    .to::<usize>()
                    .catch::<Exception>()?
                    .filter(|&bound| bound >= least)
                    .ok_or_else(|| value_error!("{complaint}"))
            };
            given.non_none().map(checked).transpose()
        };
        let stop = bound(stop, 0, "Stop argument for islice() must be None or an integer: 0 <= x <= sys.maxsize.")?;
        let start = bound(start, 0, "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.")?;
        let step = bound(step.unwrap_or(Value::none()), 1, "Step for islice() must be a positive integer or None.")?;
        Ok(Self {
            source: Some(iter(iterable)?).into(),
            taken: 0.into(),
            wanted: start.unwrap_or(0).into(),
            stop,
            step: step.unwrap_or(1),
        })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        let item = self.source.get().map_or(Ok(None), |source| self.take(&source));
        if !matches!(item, Ok(Some(_))) {
            self.source.set(None);
        }
        item
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        Ok(match self.source.get() {
            Some(source) => {
                tuple![this.class(), tuple![source, self.wanted.get(), self.stop, self.step], self.taken.get()]
            }
            None => tuple![this.class(), (iter(&List::new().into())?, 0), 0],
        })
    }

    fn __setstate__(&self, taken: usize) {
        self.taken.set(taken);
    }
}

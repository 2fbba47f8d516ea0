//! The iterators that join or transform their sources' items.

use nilpy_runtime::prelude::*;

use super::filtering::Slice;

#[derive(Trace)]
pub struct Accumulate {
    source: Value,
    function: Option<Value>,
    total: Field<Option<Value>>,
    initial: Field<Option<Value>>,
}

#[class("itertools.accumulate", subclassable)]
impl Accumulate {
    fn __new__(
        #[named] iterable: &Value,
        #[none] func: Option<Value>,
        #[keyword]
        #[none]
        initial: Option<Value>,
    ) -> PyResult<Self> {
        Ok(Self { source: iter(iterable)?, function: func, total: Field::default(), initial: initial.into() })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        let total = match self.initial.take() {
            Some(initial) => initial,
            None => match (advance(&self.source)?, self.total.get(), &self.function) {
                (None, ..) => return Ok(None),
                (Some(item), None, _) => item,
                (Some(item), Some(total), None) => binary(BinaryOp::Add, &total, &item)?,
                (Some(item), Some(total), Some(function)) => call(function, &[total, item])?,
            },
        };
        self.total.set(Some(total.clone()));
        Ok(Some(total))
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        let after = |first| Ok(tuple![Chain::__new__(&[tuple![first], self.source.clone()])?, self.function.as_ref()]);
        Ok(match (self.initial.get(), self.total.get()) {
            (Some(initial), _) => tuple![this.class(), after(initial)?, ()],
            // As a state, `None` would mean no total.
            (_, Some(total)) if total.is_none() => {
                tuple![Slice::class(), (call(&this.class().as_value(), &collect(&after(total)?)?)?, 1, ())]
            }
            (_, total) => tuple![this.class(), (&self.source, self.function.as_ref()), total],
        })
    }

    fn __setstate__(&self, total: Value) {
        self.total.set(Some(total));
    }
}

#[derive(Trace)]
pub struct Chain {
    iterables: Field<Option<Value>>,
    current: Field<Option<Value>>,
}

impl Chain {
    fn over(iterables: &Value) -> PyResult<Self> {
        Ok(Self { iterables: Some(iter(iterables)?).into(), current: Field::default() })
    }
}

#[class("itertools.chain", subclassable, generic)]
impl Chain {
    fn __new__(iterables: &[Value]) -> PyResult<Self> {
        Self::over(&Tuple::from_slice(iterables).into())
    }

    #[classmethod]
    fn from_iterable(cls: &Class, iterables: &Value) -> PyResult {
        Ok(cls.wrap(Self::over(iterables)?))
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        loop {
            if let Some(item) = self.current.get().map_or(Ok(None), |current| next(&current))? {
                return Ok(Some(item));
            }
            self.current.set(None);
            let following =
                self.iterables.get().map_or(Ok(None), |iterables| advance(&iterables)?.as_ref().map(iter).transpose());
            let Ok(Some(following)) = following else { return self.iterables.take().map_or(Ok(None), |_| following) };
            self.current.set(Some(following));
        }
    }

    fn __reduce__(&self, this: &Value) -> Value {
        let state: Ref<Tuple> = self.iterables.get().into_iter().chain(self.current.get()).collect();
        if state.is_empty() { tuple![this.class(), state] } else { tuple![this.class(), Tuple::empty(), state] }
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        let state: &Tuple = state.downcast().ok_or_else(|| type_error!("state is not a tuple"))?;
        if !(1..=2).contains(&state.len()) || !state.iter().all(is_iterator) {
            return Err(type_error!("Arguments must be iterators."));
        }
        self.iterables.set(state.first().cloned());
        self.current.set(state.get(1).cloned());
        Ok(())
    }
}

#[derive(Trace)]
pub struct StarMap {
    function: Value,
    source: Value,
}

#[class("itertools.starmap", subclassable)]
impl StarMap {
    fn __new__(function: Value, iterable: &Value) -> PyResult<Self> {
        Ok(Self { function, source: iter(iterable)? })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        advance(&self.source)?.map(|arguments| call(&self.function, &to_tuple(&arguments)?)).transpose()
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), (&self.function, &self.source)]
    }
}

#[derive(Trace)]
pub struct Pairwise {
    source: Field<Option<Value>>,
    previous: Field<Option<Value>>,
}

impl Pairwise {
    fn take(&self) -> PyResult<Option<Value>> {
        let item = self.source.get().map_or(Ok(None), |source| advance(&source));
        if !matches!(item, Ok(Some(_))) {
            self.source.set(None);
        }
        self.previous.set(item.clone().ok().flatten());
        item
    }
}

#[class("itertools.pairwise", subclassable)]
impl Pairwise {
    fn __new__(iterable: &Value) -> PyResult<Self> {
        Ok(Self { source: Some(iter(iterable)?).into(), previous: Field::default() })
    }

    fn __next__(&self) -> PyResult<Option<(Value, Value)>> {
        let first = self.previous.get().map_or_else(|| self.take(), |first| Ok(Some(first)))?;
        Ok(first.zip(self.take()?))
    }
}

#[derive(Trace)]
pub struct ZipLongest {
    sources: Vec<Field<Option<Value>>>,
    active: Cell<usize>,
    filler: Field,
}

#[class("itertools.zip_longest", subclassable)]
impl ZipLongest {
    fn __new__(iterables: &[Value], #[keyword] fillvalue: Option<Value>) -> PyResult<Self> {
        let sources = iterables.iter().map(|iterable| Ok(Some(iter(iterable)?).into())).collect::<PyResult<_>>()?;
        Ok(Self { sources, active: iterables.len().into(), filler: Field::new(fillvalue.into()) })
    }

    fn __next__(&self) -> PyResult<Option<Ref<Tuple>>> {
        let mut items = Vec::with_capacity(self.sources.len());
        for source in self.sources.iter().take_while(|_| self.active.get() != 0) {
            let item =
                source.get().map_or(Ok(None), |source| next(&source)).inspect_err(|Raised| self.active.set(0))?;
            if item.is_none() && source.take().is_some() {
                self.active.update(|active| active.saturating_sub(1));
            }
            items.push(item.unwrap_or_else(|| self.filler.get()));
        }
        Ok((self.active.get() != 0).then(|| Tuple::from_vec(items)))
    }

    fn __reduce__(&self, this: &Value) -> Value {
        let sources: Ref<Tuple> = self.sources.iter().map(|source| source.get().unwrap_or_else(|| tuple![])).collect();
        tuple![this.class(), sources, self.filler.get()]
    }

    fn __setstate__(&self, filler: Value) {
        self.filler.set(filler);
    }
}

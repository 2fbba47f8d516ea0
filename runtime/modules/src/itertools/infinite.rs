//! The iterators that can go on for ever.

use nilpy_runtime::prelude::*;

use super::state_items;

#[derive(Trace)]
pub struct Count {
    current: Field,
    step: Value,
}

impl Count {
    fn arguments(&self) -> Vec<Value> {
        [self.current.get()].into_iter().chain((self.step.as_i64() != Some(1)).then(|| self.step.clone())).collect()
    }
}

#[class("itertools.count", subclassable)]
impl Count {
    fn __new__(
        #[named]
        #[default(0.into())]
        start: Value,
        #[default(1.into())] step: Value,
    ) -> PyResult<Self> {
        let is_number = |value: &Value| {
            [Special::Index, Special::Int, Special::Float].iter().any(|&method| value.class().has_special(method))
                || value.class().lookup(name!("__complex__")).is_some()
        };
        if !is_number(&start) || !is_number(&step) {
            return Err(type_error!("a number is required"));
        }
        let start = start.as_i64().filter(|_| step.as_i64() == Some(1)).map_or(start, Value::int);
        Ok(Self { current: start.into(), step })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        Ok(Some(self.current.replace(binary(BinaryOp::Add, &self.current.get(), &self.step)?)))
    }

    fn __repr__(&self, this: &Value) -> PyResult<StrBuilder> {
        let mut text = StrBuilder::new();
        text.push_reprs(&format!("{}(", this.class().name()), &mut self.arguments().into_iter(), ")").map(|()| text)
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), Tuple::from_vec(self.arguments())]
    }
}

#[derive(Trace)]
pub struct Cycle {
    source: Field<Option<Value>>,
    saved: Field<Ref<List>>,
    /// What the source gives is in `saved` already.
    is_replaying: Cell<bool>,
    position: Cell<usize>,
}

#[class("itertools.cycle", subclassable)]
impl Cycle {
    fn __new__(iterable: &Value) -> PyResult<Self> {
        Ok(Self {
            source: Some(iter(iterable)?).into(),
            saved: List::new().into(),
            is_replaying: false.into(),
            position: 0.into(),
        })
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        let saved = self.saved.get();
        if let Some(item) = self.source.get().map_or(Ok(None), |source| next(&source))? {
            if !self.is_replaying.get() {
                saved.push(item.clone());
            }
            return Ok(Some(item));
        }
        self.source.set(None);
        let at = self.position.get();
        self.position.set(if at + 1 < saved.len() { at + 1 } else { 0 });
        Ok(saved.get(at))
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        let saved = self.saved.get();
        let source = self
            .source
            .get()
            .map_or_else(|| iter(&saved.slice(self.position.get().min(saved.len())..saved.len()).into()), Ok)?;
        Ok(tuple![this.class(), tuple![source], (saved, self.is_replaying.get() || !self.source.is_set())])
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        let [saved, is_replaying] = state_items(state)?;
        self.is_replaying.set(is_replaying.to::<i32>()? != 0);
        self.saved.set(saved.to()?);
        self.position.set(0);
        Ok(())
    }
}

#[derive(Trace)]
pub struct Repeat {
    item: Value,
    remaining: Cell<Option<usize>>,
}

impl Repeat {
    fn arguments(&self) -> impl Iterator<Item = Value> {
        [self.item.clone()].into_iter().chain(self.remaining.get().map(Value::from))
    }
}

#[class("itertools.repeat", subclassable)]
impl Repeat {
    fn __new__(#[named] object: Value, times: Option<isize>) -> Self {
        Self { item: object, remaining: times.map(|times| times.max(0) as usize).into() }
    }

    fn __next__(&self) -> Option<&Value> {
        if let Some(remaining) = self.remaining.get() {
            self.remaining.set(Some(remaining.checked_sub(1)?));
        }
        Some(&self.item)
    }

    fn __length_hint__(&self) -> PyResult<usize> {
        self.remaining.get().ok_or_else(|| type_error!("len() of unsized object"))
    }

    fn __repr__(&self, this: &Value) -> PyResult<StrBuilder> {
        let mut text = StrBuilder::new();
        text.push_reprs(&format!("{}(", this.class().name()), &mut self.arguments(), ")").map(|()| text)
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), self.arguments().collect::<Ref<Tuple>>()]
    }
}

//! `range`.

use dashu_int::IBig;

use super::slice::Slice;
use crate::builtins::builtin;
use crate::prelude::*;

/// Each is an exact `int`.
#[derive(Trace)]
pub struct Range {
    start: Value,
    stop: Value,
    step: Value,
    length: Value,
}

fn big(integer: &Value) -> IBig {
    integer.as_bigint().unwrap_or_default().into_owned()
}

impl Range {
    /// `range(start, stop, step)`.
    pub fn new(start: &Value, stop: &Value, step: &Value) -> PyResult<Self> {
        let (start, stop, step) = (index(start)?, index(stop)?, index(step)?);
        if step.as_i64() == Some(0) {
            return Err(value_error!("range() arg 3 must not be zero"));
        }
        Ok(Self::from_integers(start, stop, step))
    }

    fn from_integers(start: Value, stop: Value, step: Value) -> Self {
        let length = match [&start, &stop, &step].map(Value::as_i64) {
            [Some(start), Some(stop), Some(step)] if stop.cmp(&start) != step.cmp(&0) => 0.into(),
            [Some(start), Some(stop), Some(step)] => stop.abs_diff(start).div_ceil(step.unsigned_abs()).into(),
            _ => ((big(&stop) - big(&start) + big(&step) - big(&step).signum()) / big(&step)).max(IBig::ZERO).into(),
        };
        Self { start, stop, step, length }
    }

    /// Start, stop and step, if stepping from one to the other stays within 64 bits.
    #[inline]
    pub fn as_small(&self) -> Option<(i64, i64, i64)> {
        let (start, stop, step) = (self.start.as_i64()?, self.stop.as_i64()?, self.step.as_i64()?);
        stop.checked_add(step).map(|_| (start, stop, step))
    }

    fn at(&self, index: &Value) -> PyResult {
        binary(BinaryOp::Add, &self.start, &binary(BinaryOp::Multiply, index, &self.step)?)
    }

    fn is_empty(&self) -> bool {
        self.length.as_i64() == Some(0)
    }

    /// What decides equality: a start and a step only matter if an item shows them.
    fn identity(&self) -> [Value; 3] {
        let count = self.length.as_i64().unwrap_or(i64::MAX);
        [self.length.clone(), (count > 0).then_some(&self.start).into(), (count > 1).then_some(&self.step).into()]
    }

    /// For an exact `int` or a `bool`, the index if it is an item; for anything else, the outer none.
    fn locate(&self, item: &Value) -> PyResult<Option<Option<Value>>> {
        if !item.is_int() || item.tag() == Tag::Instance {
            return Ok(None);
        }
        let offset = binary(BinaryOp::Subtract, item, &self.start)?;
        let index = binary(BinaryOp::FloorDivide, &offset, &self.step)?;
        let is_item = !truth(&binary(BinaryOp::Modulo, &offset, &self.step)?)? && self.has_index(&index)?;
        Ok(Some(is_item.then_some(index)))
    }

    fn has_index(&self, index: &Value) -> PyResult<bool> {
        Ok(!less(index, &0.into())? && less(index, &self.length)?)
    }

    fn into_iterator(self) -> Value {
        match (self.as_small(), self.length.as_i64()) {
            (Some((start, _, step)), Some(length)) => RangeIterator { start, step, length, index: 0.into() }.into(),
            _ => LongRangeIterator { range: self, index: Value::int(0).into() }.into(),
        }
    }

    fn duplicate(&self) -> Self {
        Self {
            start: self.start.clone(),
            stop: self.stop.clone(),
            step: self.step.clone(),
            length: self.length.clone(),
        }
    }
}

#[class("range", frozen, sequence)]
impl Range {
    fn __new__(first: &Value, stop: Option<&Value>, step: Option<&Value>) -> PyResult<Self> {
        match stop {
            Some(stop) => Self::new(first, stop, step.unwrap_or(&1.into())),
            None => Self::new(&0.into(), first, &1.into()),
        }
    }

    fn __repr__(&self) -> PyResult<StrBuilder> {
        let (mut text, shown) = (StrBuilder::new(), if self.step.as_i64() == Some(1) { 2 } else { 3 });
        text.push_reprs("range(", &mut [&self.start, &self.stop, &self.step].into_iter().take(shown).cloned(), ")")
            .map(|()| text)
    }

    fn __len__(&self) -> PyResult<isize> {
        self.length.to()
    }

    fn __bool__(&self) -> bool {
        !self.is_empty()
    }

    fn __hash__(&self) -> PyResult<i64> {
        hash_items(&self.identity())
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| truth(&compare_slices(CompareOp::Equal, &self.identity(), &other.identity())?))
    }

    fn __iter__(&self) -> Value {
        self.duplicate().into_iterator()
    }

    fn __reversed__(&self) -> PyResult {
        let last = self.at(&binary(BinaryOp::Subtract, &self.length, &1.into())?)?;
        Ok(Self::from_integers(last, self.at(&(-1).into())?, unary(UnaryOp::Negate, &self.step)?).into_iterator())
    }

    fn __contains__(&self, this: &Value, item: &Value) -> PyResult<bool> {
        self.locate(item)?.map_or_else(|| Ok(search(this, item)?.is_some()), |index| Ok(index.is_some()))
    }

    fn __getitem__(&self, subscript: &Value) -> PyResult {
        if let Some(slice) = subscript.exact::<Slice>() {
            let [start, stop, step] = slice.big_indices(&big(&self.length))?.map(Value::from);
            return Ok(Self::from_integers(
                self.at(&start)?,
                self.at(&stop)?,
                binary(BinaryOp::Multiply, &step, &self.step)?,
            )
            .into());
        }
        if !has_index(subscript) {
            return Err(type_error!("range indices must be integers or slices, not {}", subscript.type_name()));
        }
        let index = index(subscript)?;
        let index = if less(&index, &0.into())? { binary(BinaryOp::Add, &index, &self.length)? } else { index };
        if self.has_index(&index)? { self.at(&index) } else { Err(index_error!("range object index out of range")) }
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), (&self.start, &self.stop, &self.step)]
    }

    fn count(&self, this: &Value, item: &Value) -> PyResult<usize> {
        match self.locate(item)? {
            Some(index) => Ok(index.is_some().into()),
            None => iterate(this)?.map(|candidate| equal(&candidate?, item).map(usize::from)).sum(),
        }
    }

    fn index(&self, this: &Value, item: &Value) -> PyResult {
        match self.locate(item)? {
            Some(Some(index)) => Ok(index),
            Some(None) => Err(value_error!("{} is not in range", repr(item)?)),
            None => {
                search(this, item)?.map(Value::from).ok_or_else(|| value_error!("sequence.index(x): x not in sequence"))
            }
        }
    }

    #[getter]
    fn start(&self) -> &Value {
        &self.start
    }

    #[getter]
    fn stop(&self) -> &Value {
        &self.stop
    }

    #[getter]
    fn step(&self) -> &Value {
        &self.step
    }
}

#[derive(Trace)]
pub struct RangeIterator {
    start: i64,
    step: i64,
    length: i64,
    index: Cell<i64>,
}

impl RangeIterator {
    #[inline]
    fn at(&self, index: i64) -> i64 {
        self.start.wrapping_add(index.wrapping_mul(self.step))
    }
}

#[class("range_iterator")]
impl RangeIterator {
    fn __next__(&self) -> Option<i64> {
        (self.index.get() < self.length).then(|| self.at(self.index.replace(self.index.get() + 1)))
    }

    fn __length_hint__(&self) -> i64 {
        self.length - self.index.get()
    }

    fn __reduce__(&self) -> PyResult {
        let range = Range::from_integers(self.start.into(), self.at(self.length).into(), self.step.into());
        Ok(tuple![builtin("iter")?, tuple![range], self.index.get()])
    }

    fn __setstate__(&self, index: i64) {
        self.index.set(index.clamp(0, self.length));
    }
}

#[derive(Trace)]
pub struct LongRangeIterator {
    range: Range,
    index: Field,
}

#[class("longrange_iterator")]
impl LongRangeIterator {
    fn __next__(&self) -> PyResult<Option<Value>> {
        if !less(&self.index.get(), &self.range.length)? {
            return Ok(None);
        }
        self.range.at(&self.index.replace(binary(BinaryOp::Add, &self.index.get(), &1.into())?)).map(Some)
    }

    fn __length_hint__(&self) -> PyResult {
        binary(BinaryOp::Subtract, &self.range.length, &self.index.get())
    }

    fn __reduce__(&self) -> PyResult {
        Ok(tuple![builtin("iter")?, tuple![self.range.duplicate()], self.index.get()])
    }

    fn __setstate__(&self, index: &Value) -> PyResult<()> {
        to_bigint(index).map(|index| self.index.set(index.clamp(IBig::ZERO, big(&self.range.length)).into()))
    }
}

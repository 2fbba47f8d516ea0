//! `slice`, and what a subscript selects from a sequence.

use dashu_int::IBig;

use crate::exceptions::IndexError;
use crate::prelude::*;

/// Where an index, which may count from the end, falls; if it is in range.
#[inline(always)]
pub fn position(index: i64, length: usize) -> Option<usize> {
    Some(if index < 0 { length.wrapping_add(index as usize) } else { index as usize }).filter(|&at| at < length)
}

/// Where an index falls as one end of a range: always in `0..=length`.
#[inline]
pub fn clamp(index: i64, length: usize) -> usize {
    if index < 0 { length.saturating_add_signed(index as isize) } else { length.min(index as usize) }
}

/// A slice's bound, or the `start` or `end` of a search.
#[inline(always)]
pub fn to_bound(bound: &Value) -> PyResult<Option<i64>> {
    match bound.view() {
        View::Int(bound) => Ok(Some(bound)),
        View::None => Ok(None),
        _ => convert_bound(bound).map(Some),
    }
}

#[inline(never)]
fn convert_bound(bound: &Value) -> PyResult<i64> {
    if has_index(bound) {
        to_clamped(bound)
    } else {
        Err(type_error!("slice indices must be integers or None or have an __index__ method"))
    }
}

/// A slice as integers. Making it can run Python code, so it comes before the sequence's length is read.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}

impl Bounds {
    #[inline(always)]
    pub fn new(start: &Value, stop: &Value, step: &Value) -> PyResult<Self> {
        let step = to_bound(step)?.unwrap_or(1).max(-i64::MAX);
        let (first, last) = match step {
            0 => return Err(value_error!("slice step cannot be zero")),
            1.. => (0, i64::MAX),
            _ => (i64::MAX, i64::MIN),
        };
        Ok(Self { start: to_bound(start)?.unwrap_or(first), stop: to_bound(stop)?.unwrap_or(last), step })
    }

    #[inline(always)]
    pub fn clip(self, length: usize) -> Span {
        let (length, backwards) = (length as i64, i64::from(self.step < 0));
        let clip = |bound: i64| if bound < 0 { bound + length } else { bound }.max(-backwards).min(length - backwards);
        let start = clip(self.start);
        let distance = ((clip(self.stop) - start) * self.step.signum()).max(0) as u64;
        let count = if self.step.abs() == 1 { distance } else { distance.div_ceil(self.step.unsigned_abs()) };
        Span { start: start.max(0) as usize, step: self.step as isize, count: count as usize }
    }
}

/// The positions that a slice selects.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub step: isize,
    pub count: usize,
}

impl Span {
    /// For a step of 1.
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.start + self.count
    }

    #[inline]
    pub fn at(self, index: usize) -> usize {
        self.start.wrapping_add_signed(index as isize * self.step)
    }

    #[inline]
    pub fn positions(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        (0..self.count).map(move |index| self.at(index))
    }

    pub fn includes(self, position: usize) -> bool {
        let offset = position as isize - self.start as isize;
        offset % self.step == 0 && (0..self.count as isize).contains(&(offset / self.step))
    }
}

pub enum Subscript {
    /// Give it to [`position`].
    Index(i64),
    Slice(Bounds),
}

impl Subscript {
    /// None if it is neither an integer nor a slice.
    pub fn new(subscript: &Value) -> PyResult<Option<Self>> {
        match subscript.exact::<Slice>() {
            Some(slice) => Ok(Some(Self::Slice(slice.bounds()?))),
            None if has_index(subscript) => Ok(Some(Self::Index(to_index(subscript, IndexError::class())?))),
            None => Ok(None),
        }
    }

    /// With the error of a `list`, a `tuple` and their like.
    pub fn of(sequence: &str, subscript: &Value) -> PyResult<Self> {
        Self::new(subscript)?
            .ok_or_else(|| type_error!("{sequence} indices must be integers or slices, not {}", subscript.type_name()))
    }
}

#[derive(Trace)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

impl Slice {
    pub fn bounds(&self) -> PyResult<Bounds> {
        Bounds::new(&self.start, &self.stop, &self.step)
    }

    fn parts(&self) -> [Value; 3] {
        [&self.start, &self.stop, &self.step].map(Value::clone)
    }

    /// Start, stop and step for a length of any size.
    pub(super) fn big_indices(&self, length: &IBig) -> PyResult<[IBig; 3]> {
        let integer = |bound: &Value| match bound.non_none() {
            Some(bound) if !has_index(bound) => to_bound(bound).map(|_| None),
            bound => bound.map(to_bigint).transpose(),
        };
        let step = integer(&self.step)?.unwrap_or(IBig::ONE);
        if step.is_zero() {
            return Err(value_error!("slice step cannot be zero"));
        }
        let backwards = step < IBig::ZERO;
        let (lowest, highest) = if backwards { (IBig::NEG_ONE, length - 1) } else { (IBig::ZERO, length.clone()) };
        let clip = |bound: Option<IBig>, default_is_highest| match bound {
            Some(bound) => {
                if bound < IBig::ZERO { bound + length } else { bound }.clamp(lowest.clone(), highest.clone())
            }
            None => if default_is_highest { &highest } else { &lowest }.clone(),
        };
        Ok([clip(integer(&self.start)?, backwards), clip(integer(&self.stop)?, !backwards), step])
    }
}

#[class("slice", frozen)]
impl Slice {
    fn __new__(first: Value, stop: Option<Value>, step: Option<Value>) -> Self {
        match stop {
            Some(stop) => Self { start: first, stop, step: step.unwrap_or_default() },
            None => Self { start: Value::NONE, stop: first, step: Value::NONE },
        }
    }

    fn __repr__(&self) -> PyResult<StrBuilder> {
        let mut text = StrBuilder::new();
        text.push_reprs("slice(", &mut self.parts().into_iter(), ")").map(|()| text)
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        compare_slices(op, &self.parts(), &other.parts())
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), Tuple::new(self.parts())]
    }

    fn indices(&self, length: &Value) -> PyResult<Ref<Tuple>> {
        match to_bigint(length)? {
            length if length < IBig::ZERO => Err(value_error!("length should not be negative")),
            length => Ok(Tuple::new(self.big_indices(&length)?.map(Value::from))),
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

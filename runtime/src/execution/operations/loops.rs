//! Starting and stepping the three values of a [`LoopState`](nilpy_ir::core::LoopState).

use crate::classes::Special;
use crate::execution::Generator;
use crate::prelude::*;
use crate::types::iterators::Reversed;
use crate::types::range::Range;

#[inline]
pub fn start_iteration(iterable: &Value) -> PyResult<[Value; 3]> {
    if matches!(iterable.tag(), Tag::List | Tag::Tuple | Tag::Str | Tag::Bytes) {
        return Ok([iterable.clone(), Value::int(0), Value::int(1)]);
    }
    if let Some(sequence) = behind(iterable, Special::Iter).filter(|base| matches!(base.tag(), Tag::List | Tag::Tuple))
        && iterable.exact().is_some_and(Instance::dies_silently)
    {
        return Ok([sequence.clone(), Value::int(0), Value::int(1)]);
    }
    let counted =
        iterable.exact::<Range>().and_then(Range::as_small).and_then(|(start, stop, step)| count(start, stop, step));
    counted.map_or_else(|| Ok([iter(iterable)?, Value::NONE, Value::NONE]), Ok)
}

pub fn start_reversed(sequence: &Value) -> PyResult<[Value; 3]> {
    if matches!(sequence.tag(), Tag::List | Tag::Tuple | Tag::Str | Tag::Bytes) {
        return Ok([sequence.clone(), Value::int(length(sequence)? as i64 - 1), Value::int(-1)]);
    }
    start_iteration(&call1(&Reversed::class().as_value(), sequence)?)
}

#[inline]
pub fn start_range(start: &Value, stop: &Value, step: &Value) -> PyResult<[Value; 3]> {
    if let (View::Int(start), View::Int(stop), View::Int(step)) = (start.view(), stop.view(), step.view())
        && let Some(state) = count(start, stop, step)
    {
        return Ok(state);
    }
    start_iteration(&call(&Range::class().as_value(), args![start, stop, step])?)
}

#[inline]
fn count(start: i64, stop: i64, step: i64) -> Option<[Value; 3]> {
    (step != 0 && stop.checked_add(step).is_some()).then(|| [stop, start, step].map(Value::int))
}

/// The item at the cursor of a loop that has no iterator.
#[inline(always)]
pub fn item_at(source: &Value, cursor: i64, step: i64) -> Option<Value> {
    let index = cursor as usize;
    match source.view() {
        View::Int(stop) => (if step > 0 { cursor < stop } else { cursor > stop }).then_some(Value::int(cursor)),
        View::List(list) => list.get(index),
        View::Tuple(tuple) => tuple.get(index).cloned(),
        View::Str(text) => (index < text.len()).then(|| Str::from_code_point(text.at(index)).into()),
        View::Bytes(bytes) => bytes.get(index).map(|&byte| Value::int(byte.into())),
        _ => unreachable!("other sources are iterators"),
    }
}

/// The next item of a loop that has an iterator.
#[inline(always)]
pub fn next_item(iterator: &Value) -> PyResult<Option<Value>> {
    match iterator.exact::<Generator>() {
        Some(generator) => generator.next_item(),
        None => next(iterator),
    }
}

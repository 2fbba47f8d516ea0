//! Subscripts, collections and loops.

use std::mem::{ManuallyDrop, MaybeUninit};

use nilpy_abi::primitive::PAIR;
use nilpy_abi::primitive::UNSURE;
use nilpy_ir::core::{Collection, Conversion};

use super::{Lent, MaybeLent, Words, done, provide};
use crate::classes::Special;
use crate::core::ValueSlice;
use crate::execution::operations;
use crate::prelude::*;
use crate::process::out_of_memory;
use crate::types::dict::iterators::DictIterator;
use crate::types::set::SetIterator;
use crate::types::slice::Slice;

provide! {
    Length => length_of,
    Contains => is_member,
    ItemsHave => is_among,
    GetItem => item,
    SetItem => store_item,
    DeleteItem => remove_item,
    GetSlice => slice,
    Build => build,
    BuildHashed => build_hashed,
    Format => format,
    Unpack => unpack,
    IterStart => start_iteration,
    ReversedStart => start_reversed,
    IterNext => step,
    Next => next_item,
    NextPair => next_pair,
    SetSlice => store_slice,
}

extern "C" fn length_of(value: Lent) -> PyResult {
    length(&value).map(Value::from)
}

extern "C" fn is_member(item: Lent, container: Lent) -> PyResult {
    contains(&container, &item).map(Value::bool)
}

extern "C" fn is_among(items: ValueSlice, item: Lent) -> i64 {
    let mut answers = items.get().iter().map(|other| plainly_equal(other, &item));
    answers.find(|&answer| answer != Some(false)).unwrap_or(Some(false)).map_or(UNSURE, i64::from)
}

extern "C" fn item(object: Lent, index: Lent) -> PyResult {
    get_item(&object, &index)
}

extern "C" fn store_item(object: Lent, index: Lent, value: Lent) -> PyResult {
    done(set_item(&object, &index, (*value).clone()))
}

extern "C" fn remove_item(object: Lent, index: Lent) -> PyResult {
    done(delete_item(&object, &index))
}

extern "C" fn slice(object: Lent, [start, stop, step]: &[Value; 3]) -> PyResult {
    get_slice(&object, start, stop, step)
}

extern "C" fn build(collection: Collection, items: *mut ManuallyDrop<Value>, count: usize) -> Value {
    // SAFETY: there are that many, and each is taken once; a string's are only lent.
    let (take, lent) = unsafe {
        (|index| ManuallyDrop::take(&mut *items.add(index)), || std::slice::from_raw_parts(items.cast(), count))
    };
    match collection {
        Collection::Tuple => Tuple::from_fn(count, take).into(),
        Collection::List => List::from_fn(count, take).into(),
        Collection::Slice => Slice { start: take(0), stop: take(1), step: take(2) }.into(),
        _ => operations::build(collection, lent()).unwrap_or_else(|Raised| out_of_memory()),
    }
}

extern "C" fn build_hashed(collection: Collection, items: ValueSlice) -> PyResult {
    operations::build(collection, items.get())
}

extern "C" fn format(conversion: usize, value: Lent, spec: MaybeLent) -> PyResult {
    let conversion = [None, Some(Conversion::Str), Some(Conversion::Repr), Some(Conversion::Ascii)][conversion];
    operations::format_field(&value, conversion, spec.as_ref())
}

extern "C" fn unpack(source: Lent, targets: *mut Value, count: usize, star: i64) -> PyResult {
    // SAFETY: typed code has room for that many.
    let store = |(index, item)| unsafe { targets.add(index).write(item) };
    match behind(&source, Special::Iter).unwrap_or(&source).exact::<Tuple>() {
        Some(items) if items.len() == count && star < 0 => items.iter().cloned().enumerate().for_each(store),
        _ => operations::unpack(&source, count, star.try_into().ok())?.into_iter().enumerate().for_each(store),
    }
    Ok(Value::NONE)
}

extern "C" fn start_iteration(iterable: Lent, state: &mut MaybeUninit<[Value; 3]>) -> PyResult {
    state.write(operations::start_iteration(&iterable)?);
    Ok(Value::NONE)
}

extern "C" fn start_reversed(sequence: Lent, state: &mut MaybeUninit<[Value; 3]>) -> PyResult {
    state.write(operations::start_reversed(&sequence)?);
    Ok(Value::NONE)
}

extern "C" fn step([source, cursor, step]: &mut [Value; 3]) -> Words {
    if cursor.is_none() {
        return operations::next_item(source).into();
    }
    let (position, step) = (cursor.payload() as i64, step.payload() as i64);
    *cursor = Value::int(position.wrapping_add(step));
    Ok(operations::item_at(source, position, step)).into()
}

#[inline(always)]
extern "C" fn next_item(iterator: Lent) -> Words {
    #[inline(never)]
    extern "C" fn of_any(iterator: Lent) -> Words {
        operations::next_item(&iterator).into()
    }
    #[inline(never)]
    extern "C" fn of_dict(iterator: Lent) -> Words {
        iterator
            .exact()
            .and_then(DictIterator::next_single)
            .map_or_else(|| of_any(iterator), |item| PyResult::Ok(item).into())
    }
    #[inline(never)]
    extern "C" fn of_set(iterator: Lent) -> Words {
        iterator
            .exact()
            .and_then(SetIterator::next_key)
            .map_or_else(|| of_any(iterator), |item| PyResult::Ok(item).into())
    }
    match iterator.tag() {
        Tag::Object if iterator.exact::<DictIterator>().is_some() => of_dict(iterator),
        Tag::Object if iterator.exact::<SetIterator>().is_some() => of_set(iterator),
        _ => of_any(iterator),
    }
}

extern "C" fn next_pair(iterator: Lent, pair: &mut MaybeUninit<[Value; 2]>) -> Words {
    if let Some(items) = iterator.exact().and_then(DictIterator::next_pair) {
        pair.write(items);
        return Words(PAIR, 0);
    }
    let key = iterator.exact().and_then(SetIterator::next_key);
    let item = key.map_or_else(|| operations::next_item(&iterator), |key| Ok(Some(key)));
    match item.as_ref().ok().and_then(|item| Some(&item.as_ref()?.exact::<Tuple>()?[..])) {
        Some([first, second]) => {
            pair.write([first.clone(), second.clone()]);
            Words(PAIR, 0)
        }
        _ => item.into(),
    }
}

extern "C" fn store_slice(object: Lent, [start, stop, step, value]: &[Value; 4]) -> PyResult {
    done(set_slice(&object, start, stop, step, value.clone()))
}

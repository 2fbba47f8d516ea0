//! Lists. The quickest cases come first and call nothing, so that they save no registers.

use nilpy_abi::primitive::UNSURE;

use super::{Lent, done, provide};
use crate::prelude::*;
use crate::process::out_of_memory;
use crate::types::slice::{Bounds, clamp};

provide! {
    ListAppend => append,
    ListInsert => insert,
    ListRemove => remove,
    ListHas => has,
    ListMix => mix,
    ListSlice => slice::<1>,
    ListSliceBackwards => slice::<-1>,
    ListSliceStepping => slice_stepping,
    ListSplice => splice,
    ListJoin => join,
}

extern "C" fn append(list: &List, item: Value) {
    list.push(item);
}

extern "C" fn insert(list: &List, index: i64, item: Value) {
    list.insert_at(clamp(index, list.len()), item);
}

extern "C" fn remove(list: &List, position: usize) -> Value {
    list.remove_at(position)
}

extern "C" fn has(list: &List, item: Lent) -> i64 {
    list.has_plainly(&item).map_or(UNSURE, i64::from)
}

extern "C" fn mix(list: &List) {
    list.mix();
}

extern "C" fn slice<const STEP: isize>(list: &List, start: i64, stop: i64) -> Ref<List> {
    let span = Bounds { start, stop, step: STEP as i64 }.clip(list.len());
    list.slice_of_few::<STEP>(span.start, span.count).unwrap_or_else(|| slice_stepping(list, start, stop, STEP as i64))
}

#[inline(never)]
extern "C" fn slice_stepping(list: &List, start: i64, stop: i64, step: i64) -> Ref<List> {
    list.get_slice(Bounds { start, stop, step })
}

extern "C" fn splice(list: &List, start: i64, stop: i64, items: Ref<List>) -> PyResult {
    #[inline(never)]
    extern "C" fn with_care(list: &List, start: i64, stop: i64, items: Ref<List>) -> PyResult {
        done(list.set_slice(Bounds { start, stop, step: 1 }, items.into()))
    }
    let span = Bounds { start, stop, step: 1 }.clip(list.len());
    if list.overwrite_few(span.start, span.count, &items) {
        Ok(Value::NONE)
    } else {
        with_care(list, start, stop, items)
    }
}

extern "C" fn join(left: Ref<List>, right: Ref<List>) -> Ref<List> {
    List::join(left, right).unwrap_or_else(|Raised| out_of_memory())
}

//! Strings.

use rustc_hash::FxHashMap;

use super::provide;
use crate::prelude::*;
use crate::process::out_of_memory;
use crate::types::slice::Bounds;

provide! {
    StrEqual => are_equal,
    StrOrder => order,
    StrAppend => append,
    StrItem => item,
    StrSlice => slice,
}

extern "C" fn are_equal(left: &Str, right: &Str) -> u64 {
    (left == right).into()
}

extern "C" fn order(left: &Str, right: &Str) -> i64 {
    left.cmp(right) as i64
}

extern "C" fn append(text: Ref<Str>, addition: &Str) -> Ref<Str> {
    Str::append(text, addition).unwrap_or_else(|_| out_of_memory())
}

extern "C" fn item(text: &Str, index: usize) -> &'static Str {
    static CHARACTERS: Global<RefCell<FxHashMap<u32, &'static Str>>> =
        Global::new(RefCell::new(FxHashMap::with_hasher(rustc_hash::FxBuildHasher)));
    let code_point = text.at(index);
    CHARACTERS.borrow_mut().entry(code_point).or_insert_with(|| Str::from_code_point(code_point).leak())
}

extern "C" fn slice(text: &Str, start: i64, stop: i64) -> Ref<Str> {
    text.slice(Bounds { start, stop, step: 1 }.clip(text.len()).range())
}

//! Strings.

use rustc_hash::FxHashMap;

use super::provide;
use crate::core::Units;
use crate::prelude::*;
use crate::process::out_of_memory;
use crate::types::slice::Bounds;

provide! {
    StrEqual => are_equal,
    StrStartsWith => has_affix::<false>,
    StrEndsWith => has_affix::<true>,
    StrOrder => order,
    StrAppend => append,
    StrItem => item,
    StrSlice => slice,
}

extern "C" fn are_equal(left: &Str, right: &Str) -> u64 {
    (left == right).into()
}

extern "C" fn has_affix<const IS_SUFFIX: bool>(text: &Str, affix: &Str) -> u64 {
    let Some(rest) = text.len().checked_sub(affix.len()) else { return 0 };
    let start = if IS_SUFFIX { rest } else { 0 };
    u64::from(match (text.units(), affix.units()) {
        // Most differ at once, so a loop is quicker than a call.
        (Units::One(text), Units::One(affix)) => affix.iter().zip(&text[start..]).all(|(wanted, unit)| wanted == unit),
        _ => affix.code_points().zip(start..).all(|(wanted, at)| text.at(at) == wanted),
    })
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

//! Dicts and sets.

use nilpy_abi::primitive::UNSURE;

use super::{Lent, Words, done, provide};
use crate::classes::Special;
use crate::core::ValueSlice;
use crate::exceptions::key_error;
use crate::prelude::*;
use crate::protocols::{HASH_MODULUS, PlainKey};

provide! {
    BuildNamed => build_named,
    DictBehind => dict_behind,
    DictFind => dict_find,
    DictGet => dict_get,
    DictSet => dict_set,
    DictContains => dict_contains,
    SetContains => set_contains,
    SetAdd => set_add,
    FindInt => locate_int::<false>,
    FindStr => locate_str::<false>,
    FindValue => locate_value::<false>,
    FindItems => locate_items::<false>,
    PlaceInt => locate_int::<true>,
    PlaceStr => locate_str::<true>,
    PlaceValue => locate_value::<true>,
    PlaceItems => locate_items::<true>,
    HasInt => has_int::<false>,
    HasStr => has_str::<false>,
    HasValue => has_value::<false>,
    HasItems => has_items::<false>,
    AddInt => has_int::<true>,
    AddStr => has_str::<true>,
    AddValue => has_value::<true>,
    AddItems => has_items::<true>,
}

extern "C" fn build_named(names: &Value, values: ValueSlice) -> Ref<Dict> {
    Dict::of_names(names.exact::<Tuple>().expect("a tuple of names"), values.get())
}

extern "C" fn dict_behind(object: Lent) -> u64 {
    let leaves = |special| behind(&object, special).is_some();
    let dict = behind(&object, Special::GetItem).filter(|_| leaves(Special::SetItem) && leaves(Special::Contains));
    dict.filter(|dict| dict.tag() == Tag::Dict).map_or(0, Value::payload)
}

extern "C" fn dict_find(dict: &Dict, key: Lent) -> Words {
    dict.get(&key).into()
}

extern "C" fn dict_get(dict: &Dict, key: Lent) -> PyResult {
    dict.get(&key)?.ok_or_else(|| key_error(&key))
}

extern "C" fn dict_set(dict: &Dict, key: Lent, value: Lent) -> PyResult {
    done(dict.set(&key, (*value).clone()))
}

extern "C" fn dict_contains(dict: &Dict, key: Lent) -> PyResult {
    dict.contains(&key).map(Value::bool)
}

extern "C" fn set_contains(set: &Set, item: Lent) -> PyResult {
    set.contains_hashed(&item, crate::types::set::lookup_hash(&item)?).map(Value::bool)
}

extern "C" fn set_add(set: &Set, item: Lent) -> PyResult {
    done(set.insert(&item))
}

#[inline(always)]
fn address(found: Option<usize>) -> i64 {
    found.map_or(UNSURE, |address| address as i64)
}

/// Most searches need no more than `locate_same`, which calls nothing and so saves few registers.
#[inline(always)]
fn locate<const ADDS: bool>(dict: &Dict, key: impl PlainKey, same: Option<usize>) -> i64 {
    #[inline(never)]
    extern "C" fn thoroughly<const ADDS: bool>(dict: &Dict, key: impl PlainKey) -> i64 {
        address(dict.locate::<ADDS>(key))
    }
    same.filter(|&found| found != 0 || !ADDS).map_or_else(|| thoroughly::<ADDS>(dict, key), |found| found as i64)
}

#[inline(never)]
extern "C" fn locate_int<const ADDS: bool>(dict: &Dict, key: i64) -> i64 {
    let is_own_hash = (0..HASH_MODULUS as i64).contains(&key);
    locate::<ADDS>(dict, key, is_own_hash.then(|| dict.locate_same(&Value::int(key), key)).flatten())
}

#[inline(always)]
extern "C" fn locate_str<const ADDS: bool>(dict: &Dict, key: &Str) -> i64 {
    /// A large table is seldom searched for the very string that it holds, unless that is a constant.
    #[inline(never)]
    extern "C" fn search<const ADDS: bool, const IS_INDEXED: bool>(dict: &Dict, key: &Str) -> i64 {
        let is_likely = dict.is_indexed() == IS_INDEXED && (!IS_INDEXED || key.is_interned() || dict.len() <= 16);
        let hash = key.known_hash().filter(|_| is_likely);
        locate::<ADDS>(dict, key, hash.and_then(|hash| dict.locate_same(&key.as_value(), hash)))
    }
    match dict.locate_again(key) {
        Some(found) => found as i64,
        None if dict.is_indexed() => search::<ADDS, true>(dict, key),
        None => search::<ADDS, false>(dict, key),
    }
}

extern "C" fn locate_value<const ADDS: bool>(dict: &Dict, key: Lent) -> i64 {
    #[inline(never)]
    extern "C" fn other<const ADDS: bool>(dict: &Dict, key: Lent) -> i64 {
        address(dict.locate::<ADDS>(&*key))
    }
    match key.exact() {
        Some(text) => locate_str::<ADDS>(dict, text),
        None if key.tag() == Tag::Int => locate_int::<ADDS>(dict, key.payload() as i64),
        None => other::<ADDS>(dict, key),
    }
}

extern "C" fn locate_items<const ADDS: bool>(dict: &Dict, items: ValueSlice) -> i64 {
    address(dict.locate::<ADDS>(items.get()))
}

extern "C" fn has_int<const ADDS: bool>(set: &Set, key: i64) -> i64 {
    set.has_integer::<ADDS>(key).map_or(UNSURE, i64::from)
}

extern "C" fn has_str<const ADDS: bool>(set: &Set, key: &Str) -> i64 {
    set.has_plainly::<ADDS>(key).map_or(UNSURE, i64::from)
}

extern "C" fn has_value<const ADDS: bool>(set: &Set, key: Lent) -> i64 {
    match key.view() {
        View::Int(number) => has_int::<ADDS>(set, number),
        _ => set.has_plainly::<ADDS>(&*key).map_or(UNSURE, i64::from),
    }
}

extern "C" fn has_items<const ADDS: bool>(set: &Set, items: ValueSlice) -> i64 {
    set.has_plainly::<ADDS>(items.get()).map_or(UNSURE, i64::from)
}

//! `list.sort`. Numbers are sorted as words; any other keys go through CPython's sequence of comparisons.

use super::timsort::timsort;
use crate::prelude::*;

pub(super) fn sort(list: &List, key: Option<&Value>, reverse: bool) -> PyResult<()> {
    if key.is_none() && list.with_numbers(Tag::Int, |words| words.sort_unstable_by_key(|&word| word as i64)).is_some() {
        if reverse {
            list.reverse();
        }
        return Ok(());
    }
    // Meanwhile the list is empty, and anything put in it shows as capacity.
    let held = List::new();
    list.swap_contents(&held);
    let mut items = held.take_all();
    let mut order = Vec::new();
    let result = match key {
        Some(key) => items
            .iter()
            .map(|item| call1(key, item))
            .collect::<PyResult<Vec<_>>>()
            .and_then(|keys| arrange(&keys, reverse, &mut order)),
        None => arrange(&items, reverse, &mut order),
    };
    order.extend(order.len()..items.len());
    order.into_iter().for_each(|at| held.push(std::mem::take(&mut items[at])));
    list.swap_contents(&held);
    result?;
    if held.capacity() == 0 { Ok(()) } else { Err(value_error!("list modified during sort")) }
}

/// A word that orders as the number does among those of its own type.
fn rank(key: &Value) -> Option<u64> {
    match key.view() {
        View::Int(number) => Some(number as u64 ^ 1 << 63),
        View::Float(number) if !number.is_nan() => {
            // Adding zero makes the two zeros one.
            let bits = (number + 0.0).to_bits();
            Some(if bits >> 63 == 0 { bits | 1 << 63 } else { !bits })
        }
        _ => None,
    }
}

/// Puts the keys' indices in `order`, sorted; or, after an error, in some order.
fn arrange(keys: &[Value], reverse: bool, order: &mut Vec<usize>) -> PyResult<()> {
    let flip = if reverse { u64::MAX } else { 0 };
    let ranked = keys
        .iter()
        .enumerate()
        .map(|(at, key)| Some(u128::from(rank(key).filter(|_| key.tag() == keys[0].tag())? ^ flip) << 64 | at as u128));
    if let Some(mut ranked) = ranked.collect::<Option<Vec<_>>>() {
        ranked.sort_unstable();
        order.extend(ranked.into_iter().map(|entry| entry as usize));
        return Ok(());
    }
    order.extend(0..keys.len());
    let turn = |order: &mut [usize]| {
        if reverse {
            order.reverse()
        }
    };
    let mut result = Ok(());
    turn(order);
    timsort(order, |left, right| {
        result.is_ok()
            && less(&keys[left], &keys[right]).unwrap_or_else(|raised| {
                result = Err(raised);
                false
            })
    });
    turn(order);
    result
}

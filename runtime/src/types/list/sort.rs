//! `list.sort`. Plain keys are sorted as words; any others go through CPython's sequence of comparisons.

use std::slice::from_ref;

use super::timsort::timsort;
use crate::prelude::*;

/// So few tuples are compared as they are.
const MOST_UNRANKED: usize = 6;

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

/// A word that orders keys of one type as far as it can: a number, the start of a string, or a tuple's first item.
#[inline]
fn rank(key: &Value) -> u64 {
    match key.view() {
        View::Int(number) => number as u64 ^ 1 << 63,
        View::Float(number) => {
            // Adding zero makes the two zeros one.
            let bits = (number + 0.0).to_bits();
            if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
        }
        View::Str(text) => {
            // The rank stops at a character that does not fit a byte, as it cannot tell those apart.
            let mut bytes = [0; 8];
            let fitting = bytes
                .iter_mut()
                .zip(text.code_points())
                .map_while(|(byte, code)| u8::try_from(code).ok().map(|code| *byte = code))
                .count();
            if fitting < text.len() {
                bytes[fitting..].fill(u8::MAX);
            }
            u64::from_be_bytes(bytes)
        }
        View::Tuple(tuple) => tuple.first().map_or(0, rank),
        _ => 0,
    }
}

/// Whether a key is made, as the model is, of nothing but numbers and strings. Such keys have one sorted order, and
/// nothing shows how it was reached.
#[inline]
fn is_like(key: &Value, model: &Value) -> bool {
    let is_scalar_like = |key: &Value, model: &Value| {
        key.tag() == model.tag()
            && (matches!(key.tag(), Tag::Int | Tag::Str)
                || matches!(key.view(), View::Float(number) if !number.is_nan()))
    };
    match (key.view(), model.view()) {
        (View::Tuple(key), View::Tuple(model)) => {
            key.len() == model.len() && key.iter().zip(model.iter()).all(|(key, model)| is_scalar_like(key, model))
        }
        _ => is_scalar_like(key, model),
    }
}

/// Puts the keys' indices in `order`, sorted; or, after an error, in some order.
fn arrange(keys: &[Value], reverse: bool, order: &mut Vec<usize>) -> PyResult<()> {
    if !keys.iter().all(|key| is_like(key, &keys[0])) {
        order.extend(0..keys.len());
        return arrange_by_comparing(keys, reverse, order);
    }
    let by_key = |&left: &usize, &right: &usize| {
        let order = plain_order_of_items(from_ref(&keys[left]), from_ref(&keys[right]), 0).expect("the keys are alike");
        if reverse { order.reverse() } else { order }
    };
    if keys.len() <= MOST_UNRANKED && keys.first().is_none_or(|key| key.tag() == Tag::Tuple) {
        order.extend(0..keys.len());
        order.sort_by(by_key);
        return Ok(());
    }
    let flip = if reverse { u64::MAX } else { 0 };
    let mut ranked: Vec<_> =
        keys.iter().enumerate().map(|(at, key)| u128::from(rank(key) ^ flip) << 64 | at as u128).collect();
    ranked.sort_unstable();
    order.extend(ranked.iter().map(|&entry| entry as usize));
    if keys[0].tag().is_counted() {
        let mut rest = &mut order[..];
        for ties in ranked.chunk_by(|left, right| left >> 64 == right >> 64) {
            rest.split_off_mut(..ties.len()).into_iter().for_each(|ties| ties.sort_by(by_key));
        }
    }
    Ok(())
}

fn arrange_by_comparing(keys: &[Value], reverse: bool, order: &mut [usize]) -> PyResult<()> {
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

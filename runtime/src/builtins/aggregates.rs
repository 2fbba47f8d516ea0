//! The built-in functions that consume an iterable.

use super::Builtins;
use crate::prelude::*;

/// Whether some item's truth is `wanted`.
fn any_is(iterable: &Value, wanted: bool) -> PyResult<bool> {
    for item in iterate(iterable)? {
        if truth(&item?)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For a list of nothing but small numbers of one type, which `fold` is given as words.
#[inline]
fn fold_numbers<R>(list: &Value, tag: Tag, fold: impl FnOnce(&[u64]) -> R) -> Option<R> {
    list.exact::<List>()?.with_numbers(tag, |words| fold(words))
}

fn extreme_integer(op: CompareOp, words: &[u64]) -> Option<i64> {
    let numbers = words.iter().map(|&word| word as i64);
    if op == CompareOp::Less { numbers.min() } else { numbers.max() }
}

fn sum_of_numbers(list: &Value, start: i64) -> Option<Value> {
    let integers =
        |words: &[u64]| words.iter().fold(i128::from(start), |total, &word| total + i128::from(word as i64)).into();
    let floats = |words: &[u64]| words.iter().fold(start as f64, |total, &word| total + f64::from_bits(word)).into();
    fold_numbers(list, Tag::Int, integers).or_else(|| fold_numbers(list, Tag::Float, floats))
}

/// `min` or `max`: the first item that no later one beats by `op`.
#[inline]
fn extreme(name: &str, op: CompareOp, arguments: &[Value], key: Option<&Value>, default: Option<&Value>) -> PyResult {
    match (arguments, key, default) {
        ([first, second], None, None) => Ok(if test(op, second, first)? { second } else { first }.clone()),
        ([list], None, _) if let Some(best) = fold_numbers(list, Tag::Int, |words| extreme_integer(op, words)) => {
            Ok(best.into())
        }
        ([set], None, _) if let Some((least, greatest)) = set.exact().and_then(Set::low_extremes) => {
            Ok(if op == CompareOp::Less { least } else { greatest }.into())
        }
        ([], ..) => Err(type_error!("{name} expected at least 1 argument, got 0")),
        ([iterable], ..) => best(op, iterate(iterable)?, key)?
            .or_else(|| default.cloned())
            .ok_or_else(|| value_error!("{name}() arg is an empty sequence")),
        (.., Some(_)) => Err(type_error!("Cannot specify a default for {name}() with multiple positional arguments")),
        _ => Ok(best(op, arguments.iter().cloned().map(Ok), key)?.into()),
    }
}

fn best(op: CompareOp, items: impl Iterator<Item = PyResult>, key: Option<&Value>) -> PyResult<Option<Value>> {
    let mut best: Option<(Value, Value)> = None;
    for item in items {
        let item = item?;
        let score = key.map_or_else(|| Ok(item.clone()), |key| call1(key, &item))?;
        let beats = |(_, best): &(Value, Value)| match (score.view(), best.view()) {
            (View::Int(score), View::Int(best)) => Ok(op.holds(score.cmp(&best))),
            _ => test(op, &score, best),
        };
        if best.as_ref().map_or(Ok(true), beats)? {
            best = Some((item, score));
        }
    }
    Ok(best.map(|(item, _)| item))
}

#[functions(FUNCTIONS)]
impl Builtins {
    fn all(iterable: &Value) -> PyResult<bool> {
        Ok(!any_is(iterable, false)?)
    }

    fn any(iterable: &Value) -> PyResult<bool> {
        any_is(iterable, true)
    }

    fn min(
        arguments: &[Value],
        #[keyword]
        #[none]
        key: Option<&Value>,
        default: Option<&Value>,
    ) -> PyResult {
        extreme("min", CompareOp::Less, arguments, key, default)
    }

    fn max(
        arguments: &[Value],
        #[keyword]
        #[none]
        key: Option<&Value>,
        default: Option<&Value>,
    ) -> PyResult {
        extreme("max", CompareOp::Greater, arguments, key, default)
    }

    fn sum(
        iterable: &Value,
        #[named]
        #[default(0.into())]
        start: Value,
    ) -> PyResult {
        if let View::Int(start) = start.view()
            && let Some(total) = sum_of_numbers(iterable, start)
        {
            return Ok(total);
        }
        let mut items = iterate(iterable)?;
        match start.base().tag() {
            Tag::Str => Err(type_error!("sum() can't sum strings [use ''.join(seq) instead]")),
            Tag::Bytes => Err(type_error!("sum() can't sum bytes [use b''.join(seq) instead]")),
            Tag::ByteArray => Err(type_error!("sum() can't sum bytearray [use b''.join(seq) instead]")),
            _ => items.try_fold(start, |total, item| binary(BinaryOp::Add, &total, &item?)),
        }
    }

    fn sorted(args: Args) -> PyResult<Ref<List>> {
        let [iterable] = args.positional() else {
            return Err(type_error!("sorted expected 1 argument, got {}", args.positional().len()));
        };
        let list = to_list(iterable)?;
        match args.names {
            None => list.sort(None, 0)?,
            Some(_) => drop(call_on(&List::class().lookup(name!("sort")).into(), &list.as_value(), args.skip(1))?),
        }
        Ok(list)
    }
}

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

/// `min` or `max`: the first item that no later one beats by `op`.
#[inline]
fn extreme(name: &str, op: CompareOp, arguments: &[Value], key: Option<&Value>, default: Option<&Value>) -> PyResult {
    match (arguments, key, default) {
        ([first, second], None, None) => Ok(if test(op, second, first)? { second } else { first }.clone()),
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
        if best.as_ref().map_or(Ok(true), |(_, best_score)| test(op, &score, best_score))? {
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

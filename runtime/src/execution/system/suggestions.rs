//! The "Did you mean" of an uncaught `NameError` or `AttributeError`, by CPython's measure.

use crate::exceptions::{AttributeError, Exception, NameError};
use crate::execution::Traceback;
use crate::prelude::*;

const MOST_CANDIDATES: usize = 750;
const EDIT_COST: usize = 2;
const CASE_COST: usize = 1;

pub(super) fn closest_name(exception: &Value) -> Option<String> {
    let find = || {
        let lists = candidate_lists(exception)?;
        let wrong =
            get_optional_attr(exception, name!("name"))?.and_then(|name| name.downcast::<Str>().map(Str::to_string));
        Ok(wrong.and_then(|wrong| lists.iter().find_map(|names| closest(&wrong, names))))
    };
    find().map_err(|Raised| exceptions::take_exception()).ok()?
}

fn candidate_lists(exception: &Value) -> PyResult<Vec<Vec<Value>>> {
    if exception.class().is(AttributeError::class()) {
        let names = call1(&crate::builtins::builtin("dir")?, &get_attr(exception, name!("obj"))?)?;
        return Ok(vec![collect(&names)?]);
    }
    let last = Traceback::entries(Exception::traceback(exception).downcast_ref()).last();
    let Some(entry) = last.filter(|_| exception.class().is(NameError::class())) else { return Ok(Vec::new()) };
    let (locals, routine) = (get_attr(&entry.frame.code.as_value(), name!("co_varnames"))?, &entry.frame.routine);
    Ok(vec![collect(&locals)?, routine.globals.keys().collect(), routine.builtins.keys().collect()])
}

fn closest(wrong: &str, names: &[Value]) -> Option<String> {
    let names = names.iter().filter(|_| names.len() < MOST_CANDIDATES).filter_map(Value::downcast).map(Str::to_string);
    let scored = names.filter(|name| name != wrong).map(|name| (distance(wrong.as_bytes(), name.as_bytes()), name));
    let near = scored.filter(|(distance, name)| *distance <= (wrong.len() + name.len() + 3) * EDIT_COST / 6);
    near.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

/// Levenshtein's, where a change of case costs less than another.
fn distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<_> = (0..=to.len()).map(|length| length * EDIT_COST).collect();
    for old in from {
        let mut diagonal = row[0];
        row[0] += EDIT_COST;
        for (index, new) in to.iter().enumerate() {
            let change = if old.eq_ignore_ascii_case(new) { usize::from(old != new) * CASE_COST } else { EDIT_COST };
            let best = (diagonal + change).min(row[index].min(row[index + 1]) + EDIT_COST);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row[to.len()]
}

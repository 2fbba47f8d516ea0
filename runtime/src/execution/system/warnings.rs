//! Warnings from native code. The library's `warnings` module does the filtering, once the program has imported it.

use std::collections::BTreeSet;

use super::report::{source_of, write_error};
use crate::exceptions::{DeprecationWarning, ImportWarning, PendingDeprecationWarning, ResourceWarning, UserWarning};
use crate::execution::FrameObject;
use crate::execution::import::modules;
use crate::prelude::*;

/// `warnings.warn`, from the running Python frame.
pub fn warn(category: &Class, message: &str) -> PyResult<()> {
    let library = modules().get_str(name!("warnings")).map(|module| get_optional_attr(&module, name!("warn")));
    match library.transpose()?.flatten() {
        Some(warn) => call(&warn, &[message.into(), category.into()]).map(drop),
        None => {
            show_unless_ignored(category, message);
            Ok(())
        }
    }
}

/// Follows the default filters.
fn show_unless_ignored(category: &Class, message: &str) {
    static SHOWN: Global<RefCell<BTreeSet<String>>> = Global::new(RefCell::new(BTreeSet::new()));
    let frame = FrameObject::at_depth(0);
    let in_main = frame.as_ref().is_some_and(|frame| frame.routine.code.unit.module == Some(0));
    let ignored = [PendingDeprecationWarning::class(), ImportWarning::class(), ResourceWarning::class()];
    if ignored.into_iter().chain((!in_main).then(DeprecationWarning::class)).any(|class| category.is_subclass(class)) {
        return;
    }
    let (path, number) = frame.map_or(("sys".into(), 1), |frame| (frame.code.filename.to_string(), frame.f_lineno()));
    let heading = format!("{path}:{number}: {}: {message}\n", category.name());
    if SHOWN.borrow_mut().insert(heading.clone()) {
        let line = source_of(&path).lines().nth(number as usize - 1).map(|line| format!("  {}\n", line.trim()));
        write_error(&(heading + &line.unwrap_or_default()));
    }
}

/// Only what `importlib` needs. Finding no filters here, `warnings` uses its own code.
struct Warnings;

#[module("_warnings")]
impl Warnings {
    fn warn(#[named] message: &Value, #[none] category: Option<&Class>, _stacklevel: Option<i64>) -> PyResult<()> {
        warn(category.unwrap_or(UserWarning::class()), &to_str(message)?.to_str())
    }
}

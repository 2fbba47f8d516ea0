//! Exceptions that pass through typed code, or that it catches, with no frame rebuilt.

use nilpy_ir::core::Intrinsic;

use super::primitives::{Lent, MaybeLent, provide};
use super::{data, exits};
use crate::core::state::THREAD;
use crate::execution::operations;
use crate::prelude::*;

provide! {
    Raise => raise,
    RaiseMissing => raise_missing,
    Reraise => reraise,
    Catch => catch,
    EnterHandler => enter_handler,
    LeaveHandler => leave_handler,
    ExceptionMatches => exception_matches,
}

extern "C" fn raise(exception: Lent, cause: MaybeLent) {
    let Raised = operations::raise(&exception, cause.as_ref());
}

extern "C" fn raise_missing(key: Lent) {
    let Raised = exceptions::key_error(&key);
}

extern "C" fn reraise(exception: MaybeLent) -> u64 {
    (*exception).clone().or_else(|| THREAD.current_exception()).map(exceptions::restore_exception).is_some().into()
}

extern "C" fn catch(site: u32, outermost: usize, end: usize) -> Value {
    exits::record(data::get().expect("typed code has a plan"), site).add_to_traceback(outermost..end);
    exceptions::take_exception()
}

extern "C" fn enter_handler(exception: Lent) -> PyResult {
    operations::apply(Intrinsic::EnterHandler, [&*exception; 4])
}

extern "C" fn leave_handler(previous: Lent) -> PyResult {
    operations::apply(Intrinsic::LeaveHandler, [&*previous; 4])
}

extern "C" fn exception_matches(exception: Lent, classes: Lent) -> PyResult {
    exceptions::clause_matches(&exception, &classes).map(Value::from)
}

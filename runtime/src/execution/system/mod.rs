//! The process around a program: its start and end, its stack, threads and signals, and `sys`.

mod lifecycle;
mod missing;
mod report;
pub mod signals;
pub mod stack;
mod suggestions;
mod sys;
mod sys_constants;
pub mod threads;
mod warnings;

pub use lifecycle::{flush_output, main};
pub use missing::halt_if_needed;
pub use report::{print_exception, report_unraisable, report_unraisable_as};
pub use sys::sys_attribute;
pub use threads::without_lock;
pub use warnings::warn;

use crate::core::state::Request;
use crate::prelude::*;

/// Serves a signal or a thread switch, at a safe point.
pub fn serve(request: Request) -> PyResult<()> {
    match request {
        Request::Signal => signals::run_handlers(),
        Request::ThreadSwitch | Request::Collection | Request::Release => {
            without_lock(|| ());
            signals::run_handlers()
        }
    }
}

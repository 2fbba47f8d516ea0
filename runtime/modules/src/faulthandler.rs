//! `faulthandler`, which reports crashes of C extensions. There are none here, so only its switch is kept.

use nilpy_runtime::prelude::*;

static IS_ENABLED: Global<Cell<bool>> = Global::new(Cell::new(false));

pub struct FaultHandler;

#[module("faulthandler")]
impl FaultHandler {
    fn enable(#[named] _file: Option<&Value>, _all_threads: Option<bool>) {
        IS_ENABLED.set(true);
    }

    fn disable() -> bool {
        IS_ENABLED.replace(false)
    }

    fn is_enabled() -> bool {
        IS_ENABLED.get()
    }

    #[alias("dump_traceback_later")]
    #[alias("register")]
    fn dump_traceback(_args: Args) {
        halt("dumping the tracebacks of threads")
    }
}

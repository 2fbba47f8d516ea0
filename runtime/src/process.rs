//! The ways a program stops that no `except` can catch.

use std::fmt::Display;

/// `EX_SOFTWARE`
const HALTED: i32 = 70;

/// Stops at a feature of Python that nilpy lacks.
#[cold]
pub fn halt(feature: impl Display) -> ! {
    stop(&format!("nilpy: not supported: {feature}"), HALTED)
}

/// For an allocation so small that nothing useful could be done after it failed.
#[cold]
pub fn out_of_memory() -> ! {
    stop("MemoryError", 1)
}

fn stop(message: &str, status: i32) -> ! {
    crate::execution::flush_output();
    eprintln!("{message}");
    std::process::exit(status)
}

//! The `nilpy` command.

mod command;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::process::ExitCode;
use std::{panic, thread};

use clap::Parser;
use nilpy::Diagnostic;

/// The passes recurse over syntax that may be deeply nested.
const STACK_BYTES: usize = 1 << 30;

fn main() -> ExitCode {
    let command = command::Command::parse();
    panic::set_hook(Box::new(report_bug));
    let compiler = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| command.run());
    match compiler.expect("the system can start a thread").join() {
        Ok(Ok(status)) => status,
        Ok(Err(diagnostic)) => {
            diagnostic.report();
            ExitCode::FAILURE
        }
        Err(_) => ExitCode::from(101),
    }
}

fn report_bug(panic: &panic::PanicHookInfo<'_>) {
    Diagnostic::new(format!("internal compiler error: {panic}"))
        .help(concat!("this is a bug in nilpy ", env!("CARGO_PKG_VERSION"), ", not in your program"))
        .help("please report it, with this message, the command and the program")
        .report();
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        eprintln!("{backtrace}");
    }
}

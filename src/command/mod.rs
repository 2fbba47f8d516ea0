//! The command line. Each subcommand has its own file.

mod build;
mod cached;
mod diff;
mod explain;
mod run;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser};
use nilpy::{Diagnostic, Mode, Options, Target};

type Outcome = Result<ExitCode, Diagnostic>;

#[derive(Parser)]
#[command(name = "nilpy", version, about)]
pub enum Command {
    /// Compile a program to one static executable
    Build(build::Build),
    /// Compile a program and run it
    Run(run::Run),
    /// Show how each class attribute, function and call is compiled, and what in the source made it slower
    Explain(explain::Explain),
    /// Run a program compiled and under CPython, and show the first difference
    Diff(diff::Diff),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Build(build) => build.run(),
            Self::Run(run) => run.run(),
            Self::Explain(explain) => explain.run(),
            Self::Diff(diff) => diff.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "nilpy", &mut script);
                print(script)
            }
        }
    }
}

/// How to compile.
#[derive(Args)]
struct Settings {
    /// The architecture to compile for: x86_64 or aarch64
    #[arg(long, value_parser = parse_target, default_value = Target::HOST.name())]
    target: Target,
    /// -O0 turns the optimiser off
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// The CPython 3.11 whose library and packages to use [default: the one that `python3` runs]
    #[arg(long, value_name = "PATH")]
    python: Option<std::path::PathBuf>,
    /// Also carry a module, or a package's modules, that the program imports by a computed name
    #[arg(long, value_name = "MODULE")]
    include: Vec<String>,
    /// Keep the names of the runtime's own functions, for gdb and perf
    #[arg(short = 'g')]
    runtime_symbols: bool,
    /// Look for bugs in nilpy: verify each pass, fail guards on purpose, and audit the heap at exit
    #[arg(long)]
    check: bool,
    /// Use the reference interpreter, and generate no code
    #[arg(long, hide = true)]
    interpret: bool,
}

impl Settings {
    fn options(&self) -> Options {
        let mode = match (self.interpret, self.level) {
            (true, _) => Mode::Interpreted,
            (false, 0) => Mode::Generic,
            (false, _) => Mode::Optimised,
        };
        Options {
            python: self.python.clone(),
            include: self.include.clone(),
            check: self.check,
            runtime_symbols: self.runtime_symbols,
            ..Options::new(self.target, mode)
        }
    }
}

fn parse_target(name: &str) -> Result<Target, &'static str> {
    match name {
        "x86_64" | "x86-64" | "x64" | "amd64" => Ok(Target::X64),
        "aarch64" | "arm64" => Ok(Target::Aarch64),
        _ => Err("the targets are x86_64 and aarch64"),
    }
}

/// Writes to standard output. A reader that stops early is no error.
fn print(text: impl AsRef<[u8]>) -> Outcome {
    match anstream::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot print: {error}")))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

//! `nilpy diff`

use std::io::{self, IsTerminal, Seek};
use std::process::{Command, ExitCode, Output};

use clap::Args;
use nilpy::Diagnostic;

use super::run::{Run, cannot_start};
use super::{Outcome, print};

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    run: Run,
}

impl Diff {
    pub fn run(self) -> Outcome {
        let mut compiled = self.run.compile()?;
        let mut python = Command::new(cpython()?);
        python.args(&self.run.program);
        let input = saved_input().map_err(|error| Diagnostic::new(format!("cannot save standard input: {error}")))?;
        let output = |command: &mut Command| {
            let input = input.try_clone().and_then(|mut input| input.rewind().map(|()| input));
            input.and_then(|input| command.stdin(input).output()).map_err(|error| cannot_start(command, &error))
        };
        match difference(&output(&mut python)?, &output(&mut compiled)?) {
            None => print("same as CPython\n"),
            Some((what, expected, actual)) => {
                print(format!("{what} differs\n  CPython: {expected}\n  nilpy:   {actual}\n"))
                    .map(|_| ExitCode::FAILURE)
            }
        }
    }
}

fn cpython() -> Result<&'static str, Diagnostic> {
    let version = |name: &str| Command::new(name).arg("--version").output();
    let is_right = |name: &&str| version(name).is_ok_and(|output| output.stdout.starts_with(b"Python 3.11."));
    ["python3", "python3.11"].into_iter().find(is_right).ok_or_else(|| {
        Diagnostic::new("cannot find CPython 3.11 to compare with")
            .help("install it, as python3 or python3.11 on the PATH")
    })
}

/// Both runs get the same input: what was piped in, or else nothing.
fn saved_input() -> io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    if !io::stdin().is_terminal() {
        io::copy(&mut io::stdin(), &mut file)?;
    }
    Ok(file)
}

/// What differs first, with CPython's side of it and ours.
fn difference(expected: &Output, actual: &Output) -> Option<(String, String, String)> {
    let lines = |bytes: &'_ [u8]| bytes.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let show =
        |line: Option<&Vec<u8>>| line.map_or("(nothing)".into(), |line| format!("{:?}", String::from_utf8_lossy(line)));

    let (left, right) = (lines(&expected.stdout), lines(&actual.stdout));
    if let Some(line) = (0..left.len().max(right.len())).find(|&line| left.get(line) != right.get(line)) {
        return Some((format!("line {} of the output", line + 1), show(left.get(line)), show(right.get(line))));
    }
    if expected.status != actual.status {
        return Some(("the exit status".into(), expected.status.to_string(), actual.status.to_string()));
    }
    // Tracebacks may differ in their paths, but not in how they end.
    let (left, right) = (lines(&expected.stderr), lines(&actual.stderr));
    (left.last() != right.last())
        .then(|| ("the last line of standard error".into(), show(left.last()), show(right.last())))
}

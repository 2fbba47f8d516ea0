//! Runs each `tests/programs/TOPIC/NAME.py` under CPython; then interpreted, at `-O0`, in the checking mode and
//! optimised; then optimised for each other target. Output and exit status must agree, and after a failure so must the last line of standard error.
//!
//! The examples are run too. A file that starts with `_`, or lies deeper, is a module for the programs to import.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};
use nilpy::{Target, target};

const MODES: [&str; 4] = ["--interpret", "-O0", "--check", "-O1"];
const SECONDS: &str = "120";

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for program in programs() {
        for target in targets() {
            let name = program.strip_prefix("tests/programs").unwrap_or(&program).with_extension("");
            let program = program.clone();
            trials.push(Trial::test(format!("{}::{}", target.name(), name.display()), move || check(&program, target)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// When all targets were asked for, one that is missing must fail and not be skipped.
fn targets() -> Vec<Target> {
    if option_env!("NILPY_TARGETS") == Some("all") { Target::ALL.into() } else { target::available().collect() }
}

fn programs() -> impl Iterator<Item = PathBuf> {
    let matches = |pattern| glob::glob(pattern).expect("the pattern is valid");
    ["tests/programs/*/[!_]*.py", "examples/*.py"]
        .into_iter()
        .flat_map(matches)
        .map(|path| path.expect("the folder is readable"))
}

fn check(program: &Path, target: Target) -> Result<(), Failed> {
    let expected = observe(Command::new(cpython()).arg("-B").arg(program))?;
    let directory = tempfile::tempdir()?;
    let executable = directory.path().join("program");
    // Emulation and the examples are slow, and the default build has generic bodies and interpreted code too.
    let is_quick = target == Target::HOST && !program.starts_with("examples");
    for &mode in if is_quick { &MODES[..] } else { &MODES[3..] } {
        let mut build = Command::new(env!("CARGO_BIN_EXE_nilpy"));
        build.args(["build", "--python", cpython()]).env("NILPY_CACHE", env!("CARGO_TARGET_TMPDIR"));
        let built = build.args([mode, "--target", target.name(), "-o"]).arg(&executable).arg(program).output()?;
        if !built.status.success() {
            return Err(format!("{mode} did not build:\n{}", String::from_utf8_lossy(&built.stderr)).into());
        }
        let actual = observe(&target::command(target, &executable, program.as_os_str()))?;
        if actual != expected {
            let difference = similar::TextDiff::from_lines(&expected, &actual);
            return Err(difference.unified_diff().context_radius(1).header("CPython", mode).to_string().into());
        }
    }
    Ok(())
}

/// The system's CPython, if there is one: a version manager's wrapper takes longer to start than most tests do to run.
fn cpython() -> &'static str {
    ["/usr/bin/python3.11"].into_iter().find(|path| Path::new(path).exists()).unwrap_or("python3.11")
}

fn observe(command: &Command) -> Result<String, Failed> {
    let mut limited = Command::new("timeout");
    let output =
        limited.arg(SECONDS).arg(command.get_program()).args(command.get_args()).stdin(Stdio::null()).output()?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if output.status.code() == Some(127) {
        return Err(format!("{stderr}scripts/setup installs what the tests need").into());
    }
    let complaint = stderr.lines().last().filter(|_| !output.status.success()).unwrap_or_default();
    Ok(format!("{stdout}\n[{}]\n{complaint}\n", output.status))
}

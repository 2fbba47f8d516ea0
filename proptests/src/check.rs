//! Builds and runs programs in each configuration, and compares what they print.
//!
//! Many programs go into one executable, each as a module, since linking and starting cost more than a program does.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::available_parallelism;

use nilpy::{Mode, Options, Target, target};
use nilpy_optimiser::explain::Explanation;
use nilpy_optimiser::{Costs, Faults};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tempfile::TempDir;

use crate::program::Program;

const SEPARATOR: &str = "-- next program --";
/// What a program prints after this comes from its cyclic garbage.
const COLLECTING: &str = "-- collecting --";
const SECONDS: &str = "60";

/// One way to run a program.
#[derive(Clone, Copy, Debug)]
pub enum Configuration {
    CPython,
    Interpreter,
    Generic(Target),
    /// As users build, and perhaps in the checking mode.
    Default {
        target: Target,
        check: bool,
    },
    /// The lowerings named in `forced` are picked wherever they are sound.
    Optimised {
        target: Target,
        forced: &'static [&'static str],
        faults: Faults,
    },
}

/// The optimiser's own choices, then each other lowering. The concerns are independent, so they are forced together.
pub const FORCINGS: [&[&str]; 5] = [
    &[],
    &["fall-through", "widened", "direct", "through-record"],
    &["copy", "inline"],
    &["shared", "helper"],
    &["dynamic-record"],
];

/// The number in an environment variable, if it is set.
pub fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// The system's CPython, if there is one: a version manager's wrapper takes longer to start than most tests do to run.
pub fn cpython() -> &'static str {
    ["/usr/bin/python3.11"].into_iter().find(|path| Path::new(path).exists()).unwrap_or("python3.11")
}

/// Always the same cases, unless `NILPY_SEED` is set.
pub fn runner(cases: u32) -> TestRunner {
    runner_for_part(cases, 0)
}

fn runner_for_part(cases: u32, part: usize) -> TestRunner {
    let rng_seed = RngSeed::Fixed(setting("NILPY_SEED").unwrap_or(1).rotate_left(32) ^ part as u64);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

/// Programs in a folder, with a main module that imports each.
pub struct Batch {
    folder: TempDir,
    size: usize,
}

impl Batch {
    pub fn new(programs: &[Program]) -> Self {
        let (folder, mut main) = (TempDir::new().expect("a temporary folder"), String::new());
        let has_finalisers = programs.iter().any(|Program(text)| text.contains("__del__"));
        let collect = if has_finalisers {
            format!("import gc\nprint('{COLLECTING}', end='')\ngc.collect(0)\n")
        } else {
            String::new()
        };
        for (index, Program(text)) in programs.iter().enumerate() {
            fs::write(folder.path().join(format!("program{index}.py")), text).expect("a writable folder");
            let on_error = "except Exception as error:\n    print('failed:', type(error).__name__, error)";
            writeln!(main, "try:\n    import program{index}\n{on_error}\n{collect}print('{SEPARATOR}', flush=True)")
                .expect("a string");
        }
        fs::write(folder.path().join("main.py"), main).expect("a writable folder");
        Self { folder, size: programs.len() }
    }

    fn main(&self) -> PathBuf {
        self.folder.path().join("main.py")
    }

    pub fn explain(&self) -> Explanation {
        nilpy::explain(&self.main(), &options(Configuration::optimised(Target::HOST, &[])))
            .expect("generated programs are valid")
    }

    /// What each program prints. One that crashes ends the list with how.
    pub fn outputs(&self, configuration: Configuration) -> Vec<String> {
        let command = match configuration {
            Configuration::CPython => {
                let mut command = Command::new(cpython());
                let start = "import gc, sys; gc.disable(); sys.path[0] = sys.argv[1]; import main";
                command.args(["-B", "-W", "ignore", "-c", start]).arg(self.folder.path());
                command
            }
            _ => match self.build(configuration) {
                Some(command) => command,
                None => return vec!["the compiler panicked".into(); usize::from(self.size == 1)],
            },
        };
        let mut limited = Command::new("sh");
        limited
            .args(["-c", "ulimit -v 8000000; exec timeout \"$@\"", "sh", SECONDS])
            .arg(command.get_program())
            .args(command.get_args());
        let ran = limited.output().expect("a shell");
        let mut outputs: Vec<String> =
            String::from_utf8_lossy(&ran.stdout).split(SEPARATOR).map(without_addresses).collect();
        let has_finished = outputs.len() > self.size;
        let last = outputs.last_mut().expect("splitting gives a piece");
        if has_finished {
            // The order of finalisers at exit is our own.
            last.clear();
        }
        write!(last, "{}\n{}", ran.status, String::from_utf8_lossy(&ran.stderr)).expect("a string");
        outputs
    }

    fn build(&self, configuration: Configuration) -> Option<Command> {
        let (options, executable) = (options(configuration), self.folder.path().join("main"));
        let compiled = std::panic::catch_unwind(|| nilpy::compile(&self.main(), &options)).ok()?;
        install(&executable, &compiled.unwrap_or_else(|error| panic!("{error}")));
        Some(target::command(options.target, &executable, "main".as_ref()))
    }
}

/// When cycles are collected is left open, so nothing is asked of a program whose cycles have finalisers.
fn agrees(expected: &str, actual: Option<&String>) -> bool {
    let is_timed_by_collector = expected.split_once(COLLECTING).is_some_and(|(_, late)| !late.is_empty());
    actual.is_some_and(|actual| actual == expected || is_timed_by_collector)
}

/// The address in a `repr` differs from run to run.
fn without_addresses(output: &str) -> String {
    let mut pieces = output.split(" at 0x");
    let first = pieces.next().into_iter();
    first.chain(pieces.map(|piece| piece.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()))).collect()
}

/// Another thread's child could inherit a handle that is open for writing, and so keep the file from running.
fn install(executable: &Path, bytes: &[u8]) {
    let staged = executable.with_extension("staged");
    fs::write(&staged, bytes)
        .and_then(|()| fs::set_permissions(&staged, PermissionsExt::from_mode(0o755)))
        .expect("a writable folder");
    assert!(Command::new("cp").arg(&staged).arg(executable).status().is_ok_and(|status| status.success()));
}

impl Configuration {
    pub fn optimised(target: Target, forced: &'static [&'static str]) -> Self {
        Self::Optimised { target, forced, faults: Faults::default() }
    }
}

fn options(configuration: Configuration) -> Options {
    let options = match configuration {
        Configuration::CPython | Configuration::Interpreter => Options::new(Target::HOST, Mode::Interpreted),
        Configuration::Generic(target) => Options::new(target, Mode::Generic),
        Configuration::Default { target, check } => Options { check, ..Options::new(target, Mode::Optimised) },
        Configuration::Optimised { target, forced, faults } => {
            let costs = Costs { free: forced.iter().map(ToString::to_string).collect() };
            Options {
                optimiser: nilpy_optimiser::Options { costs, faults, type_everything: true, fail_guards: false },
                ..Options::new(target, Mode::Optimised)
            }
        }
    };
    Options { python: Some(cpython().into()), ..options }
}

/// A program on which two configurations disagree.
pub struct Disagreement {
    pub program: Program,
    pub reference: Configuration,
    pub configuration: Configuration,
    pub expected: String,
    pub actual: String,
}

impl std::fmt::Debug for Disagreement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { program, reference, configuration, expected, actual } = self;
        write!(
            f,
            "{configuration:?} disagrees on{program:?}\n{reference:?} prints\n{expected}\nand this prints\n{actual}"
        )
    }
}

fn disagreement(program: Program, reference: Configuration, configuration: Configuration) -> Option<Disagreement> {
    let batch = Batch::new(std::slice::from_ref(&program));
    let [expected, actual] = [reference, configuration].map(|configuration| batch.outputs(configuration));
    first_difference(&expected, &actual)?;
    Some(Disagreement { program, reference, configuration, expected: expected.concat(), actual: actual.concat() })
}

fn first_difference(expected: &[String], actual: &[String]) -> Option<usize> {
    (0..expected.len()).find(|&index| !agrees(&expected[index], actual.get(index)))
}

/// The first disagreement among the programs, shrunk in at most `steps`.
pub fn find_disagreement(
    mut cases: Vec<impl ValueTree<Value = Program>>,
    reference: Configuration,
    configurations: &[Configuration],
    steps: usize,
) -> Option<Disagreement> {
    let programs: Vec<Program> = cases.iter().map(ValueTree::current).collect();
    let batch = Batch::new(&programs);
    let expected = batch.outputs(reference);
    if let Some(program) = programs.get(expected.len() - 1).cloned() {
        let (expected, actual) = ("an end".into(), expected.last().cloned().unwrap_or_default());
        return Some(Disagreement { program, reference, configuration: reference, expected, actual });
    }
    configurations.iter().find_map(|&configuration| {
        let actual = batch.outputs(configuration);
        let first = first_difference(&expected, &actual)?;
        // A crash may come later than its cause, and a panic says nothing about which program it was for.
        let mut suspects = (first..programs.len()).chain(0..first);
        let alone =
            suspects.find_map(|index| Some((index, disagreement(programs[index].clone(), reference, configuration)?)));
        Some(match alone {
            Some((index, found)) => shrink(&mut cases[index], found, steps),
            None => Disagreement {
                program: Program(programs.iter().map(|program| format!("{}# {SEPARATOR}\n", program.0)).collect()),
                reference,
                configuration,
                expected: expected[first].clone(),
                actual: actual.get(first).cloned().unwrap_or_default(),
            },
        })
    })
}

fn shrink(case: &mut impl ValueTree<Value = Program>, mut smallest: Disagreement, steps: usize) -> Disagreement {
    let mut has_candidate = case.simplify();
    for _ in 0..steps {
        if !has_candidate {
            break;
        }
        let found = disagreement(case.current(), smallest.reference, smallest.configuration);
        has_candidate = if found.is_some() { case.simplify() } else { case.complicate() };
        smallest = found.unwrap_or(smallest);
    }
    smallest
}

/// The batch with that number. It is always the same, unless `NILPY_SEED` is set.
pub fn batch<S: Strategy>(strategy: S, number: usize, size: usize) -> Vec<S::Tree> {
    let mut runner = runner_for_part(0, number);
    (0..size).map(|_| strategy.new_tree(&mut runner).expect("nothing is filtered out")).collect()
}

/// Checks so many batches, by their numbers, on every core. Panics at the first disagreement.
pub fn assert_batches_agree(count: usize, check: impl Fn(usize) -> Option<Disagreement> + Sync) {
    let (next, found) = (AtomicUsize::new(0), OnceLock::new());
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for number in numbers.take_while(|&number| number < count && found.get().is_none()) {
            check(number).into_iter().for_each(|disagreement| _ = found.set((number, disagreement)));
            if (number + 1).is_multiple_of(100) {
                eprintln!("batch {} of {count}", number + 1);
            }
        }
    };
    std::thread::scope(|scope| (0..available_parallelism().map_or(1, usize::from)).for_each(|_| _ = scope.spawn(work)));
    if let Some((number, disagreement)) = found.get() {
        panic!("in batch {number}, {disagreement:?}");
    }
}

/// The targets other than the host. When all were asked for, one that is missing must fail and not be skipped.
pub fn other_targets() -> impl Iterator<Item = Target> {
    let is_wanted =
        |own: Target| option_env!("NILPY_TARGETS") == Some("all") || target::available().any(|it| it == own);
    Target::ALL.into_iter().filter(move |&target| target != Target::HOST && is_wanted(target))
}

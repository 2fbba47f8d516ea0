//! The `nilpy` command, as a user meets it.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

struct Project(TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(directory.path().join(name), text).unwrap();
        }
        Self(directory)
    }

    /// Runs a shell command in which `nilpy` is the one under test.
    fn shell(&self, line: &str) -> Outcome {
        let script = format!("nilpy() {{ \"$NILPY\" \"$@\"; }}; {line}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).current_dir(&self.0).env("NILPY", env!("CARGO_BIN_EXE_nilpy"));
        let output = shell.env("NILPY_CACHE", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn output(&self, line: &str) -> String {
        let outcome = self.shell(line);
        assert_eq!(outcome.status, Some(0), "{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    fn error(&self, line: &str) -> String {
        let outcome = self.shell(line);
        assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
        outcome.stderr
    }
}

fn hello() -> Project {
    Project::with(&[("hello.py", "def greet():\n    print('hello')\n\ngreet()\n")])
}

#[test]
fn an_executable_is_named_after_its_program_and_stands_alone() {
    assert_eq!(hello().output("nilpy build hello.py && rm hello.py && env -i ./hello"), "hello\n");
}

#[test]
fn builds_are_reproducible() {
    assert_eq!(hello().output("nilpy build hello.py -o a && nilpy build hello.py -o b && cmp a b && ./a"), "hello\n");
}

#[test]
fn symbols_name_python_functions_and_can_be_stripped() {
    let output = hello().output("nilpy build hello.py && nm hello | grep -q greet && strip hello && ./hello");
    assert_eq!(output, "hello\n");
}

#[test]
fn an_error_shows_its_place_and_keeps_the_earlier_output() {
    let project = Project::with(&[("bad.py", "x = 1\ny = 2 +* 3\n"), ("bad", "earlier")]);
    let error = project.error("nilpy build bad.py");
    assert!(error.contains("bad.py:2:8") && error.contains("y = 2 +* 3"), "{error}");
    assert_eq!(project.output("cat bad"), "earlier");
}

#[test]
fn a_missing_file_is_named() {
    assert!(hello().error("nilpy build absent.py").contains("absent.py:1:1"));
}

#[test]
fn the_source_is_never_overwritten() {
    let project = Project::with(&[("tool", "print(1)\n")]);
    assert!(project.error("nilpy build tool").contains("overwrite"));
    assert!(project.error("ln -s tool alias && nilpy build tool -o ./alias").contains("overwrite"));
    assert_eq!(project.output("cat tool"), "print(1)\n");
}

#[test]
fn run_passes_on_arguments_input_and_status() {
    let project = Project::with(&[("echo.py", "import sys\nprint(sys.argv, input())\nsys.exit(7)\n")]);
    let outcome = project.shell("echo typed | nilpy run echo.py --help -O0");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(7), "['echo.py', '--help', '-O0'] typed\n"));
}

#[test]
fn a_target_has_several_spellings() {
    let spelling = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    assert_eq!(hello().output(&format!("nilpy run --target {spelling} hello.py")), "hello\n");
    assert!(hello().shell("nilpy build --target mips hello.py").stderr.contains("x86_64 and aarch64"));
}

#[test]
fn emit_prints_an_ir_and_writes_nothing() {
    let output = hello().output("nilpy build hello.py --emit machine && test ! -e hello");
    assert!(output.contains("greet") && output.contains("return"), "{output}");
}

#[test]
fn diff_shows_the_first_difference() {
    assert_eq!(hello().output("nilpy diff hello.py"), "same as CPython\n");
    let project = Project::with(&[("who.py", "import sys\nprint(1)\nprint(sys.implementation.name)\n")]);
    let outcome = project.shell("nilpy diff who.py");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.contains("line 2") && outcome.stdout.contains("cpython"), "{}", outcome.stdout);
}

#[test]
fn ordinary_code_stays_in_its_typed_body() {
    let source = "\
class Point:
    def __init__(self, x): self.x = x
    def double(self): return 2 * self.x
def main():
    points = [Point(x) for x in range(5000)]
    print(sum(point.double() for point in points), max(len(str(x)) for x in range(5000)))
main()
";
    let project = Project::with(&[("hot.py", source)]);
    assert_eq!(project.output("nilpy build hot.py && NILPY_TRACE_EXITS=1 ./hot 2>&1"), "24995000 4\n");
}

#[test]
fn a_module_that_is_not_found_is_an_error_at_its_import() {
    let error = Project::with(&[("a.py", "x = 1\nimport no_such_module\n")]).error("nilpy build a.py");
    assert!(error.contains("a.py:2:1") && error.contains("no module named `no_such_module`"), "{error}");
}

#[test]
fn a_c_extension_is_an_error_that_names_the_chain_of_imports_unless_it_is_guarded() {
    let guarded = "try:\n    import wrapper\nexcept ImportError:\n    print('fallback')\n";
    let project = Project::with(&[("a.py", "import wrapper\n"), ("b.py", guarded)]);
    project.output("mkdir lib && touch lib/fast.abi3.so && echo 'import fast' > lib/wrapper.py");
    let error = project.error("PYTHONPATH=lib nilpy build a.py");
    assert!(error.contains("a.py:1:1") && error.contains("wrapper -> fast"), "{error}");
    assert_eq!(project.output("PYTHONPATH=lib nilpy run b.py"), "fallback\n");
}

#[test]
fn include_carries_a_module_that_is_imported_by_a_computed_name() {
    let project = Project::with(&[("a.py", "__import__('plug' + str(1))\n"), ("plug1.py", "print('plugged')\n")]);
    assert_eq!(project.output("nilpy build a.py --include plug1 && rm plug1.py && ./a"), "plugged\n");
}

#[test]
fn only_the_library_needs_a_python() {
    let project = Project::with(&[("a.py", "import math\nprint(math.isqrt(9))\n"), ("b.py", "import json\n")]);
    assert_eq!(project.output("nilpy run --python ./absent a.py"), "3\n");
    assert!(project.error("nilpy build --python ./absent b.py").contains("is not CPython 3.11"));
}

#[test]
fn a_missing_feature_halts_whatever_the_program_catches() {
    let program = "import sys\ntry:\n    sys.settrace(print)\nexcept BaseException:\n    print('caught')\n";
    let outcome = Project::with(&[("a.py", program)]).shell("nilpy run a.py");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(70), ""));
    assert!(outcome.stderr.contains("tracing"), "{}", outcome.stderr);
}

#[test]
fn run_rebuilds_only_after_a_change() {
    let project = Project::with(&[("main.py", "import part\n"), ("part.py", "print(1)\n")]);
    let script = "cache=$(mktemp -d); export NILPY_CACHE=$cache; touch -d 2000-01-01 . *.py
        nilpy run main.py; built=$(ls -i $cache/run); nilpy run main.py; test \"$built\" = \"$(ls -i $cache/run)\" && echo kept
        echo 'print(2)' > part.py; nilpy run main.py; rm -r $cache";
    assert_eq!(project.output(script), "1\n1\nkept\n2\n");
}

#[test]
fn a_script_can_name_nilpy_as_its_interpreter() {
    let project = Project::with(&[("tool", "#!/usr/bin/env -S nilpy run\nimport sys\nprint(sys.argv[1:])\n")]);
    assert_eq!(project.output("chmod +x tool && PATH=$(dirname $NILPY):$PATH ./tool --flag"), "['--flag']\n");
}

#[test]
fn the_line_table_names_each_line_of_a_typed_body() {
    let source =
        "def total(n):\n    t = 0\n    for i in range(n):\n        t += i * i\n    return t\nprint(total(9))\n";
    let script = "nilpy build sums.py
        start=0x$(nm sums | grep ' __main__:total$' | cut -d' ' -f1)
        for offset in $(seq 0 400); do printf '%x\\n' $((start + offset)); done | addr2line -sf -e sums | paste - - | sort -u";
    let places = Project::with(&[("sums.py", source)]).output(script);
    assert!(
        places.contains("__main__:total\tsums.py:3\n") && places.contains("__main__:total\tsums.py:4\n"),
        "{places}"
    );
}

#[test]
fn only_g_keeps_the_names_of_the_runtime() {
    let script = "nilpy build hello.py -o plain && nilpy build -g hello.py -o named && ./named && nm plain named";
    let output = hello().output(script);
    let (plain, named) = output.split_once("named:").unwrap();
    assert!(!plain.contains("nilpy_runtime") && named.contains("nilpy_runtime"));
}

#[test]
fn an_executable_carries_only_the_part_of_the_runtime_that_it_can_reach() {
    let project = Project::with(&[("a.py", "import sys\n"), ("b.py", "import zlib\n"), ("c.py", "eval('1')\n")]);
    let sizes = project.output("for name in a b c; do nilpy build $name.py && ./$name && wc -c < $name; done");
    let sizes: Vec<usize> = sizes.lines().map(|size| size.parse().unwrap()).collect();
    assert!(sizes[0] + 500_000 < sizes[1] && sizes[1] + 500_000 < sizes[2], "{sizes:?}");
}

#[test]
fn the_checking_mode_fails_guards_and_collects() {
    let source = "\
import gc
rounds = []
gc.callbacks.append(lambda phase, details: rounds.append(phase))
def total(items):
    return sum(len([item]) for item in items)
print(total(list(range(200000))), len(rounds) > 20)
";
    let project = Project::with(&[("a.py", source)]);
    assert_eq!(project.output("nilpy run a.py && nilpy run --check a.py"), "200000 False\n200000 True\n");
}

/// Only a debug runtime has these hooks.
#[cfg(debug_assertions)]
mod debug_runtime {
    use super::Project;

    #[test]
    fn the_checking_mode_reports_a_wrong_count() {
        for (change, fault) in [(1, "a list was leaked"), (-1, "a list was released twice")] {
            let source = format!("import sys\nfirst = second = []\nsys._miscount(first, {change})\n");
            let outcome = Project::with(&[("a.py", &source)]).shell("nilpy run --check a.py");
            assert!(outcome.status == Some(70) && outcome.stderr.contains(fault), "{}", outcome.stderr);
        }
    }

    #[test]
    fn a_call_through_a_value_allocates_nothing() {
        let source = "\
import sys
def plain(a, b): return a + b
def defaults(a, b, c=3, *, d=4): return a + b + c + d
def adder(k): return lambda a, b: a + b + k
class Counter:
    def add(self, a, b): return a + b
def allocations(function, calls):
    before = sys._allocations()
    for i in range(calls):
        function(i, 1)
    return sys._allocations() - before
for name, function in [('plain', plain), ('defaults', defaults), ('closure', adder(1)), ('method', Counter().add), ('control', slice)]:
    hidden = vars().get('func' + 'tion')
    allocations(hidden, 100)
    print(name, allocations(hidden, 1000) - allocations(hidden, 100))
";
        let project = Project::with(&[("a.py", source)]);
        let expected = "plain 0\ndefaults 0\nclosure 0\nmethod 0\ncontrol 900\n";
        assert_eq!(project.output("nilpy run a.py"), expected);
        assert_eq!(project.output("nilpy run -O0 a.py"), expected);
        // What typed code allocates in place is not counted, but shows in its IR.
        let typed = project.output("nilpy build a.py --emit typed | awk '/^typed/ { keep = /allocations:$/ } keep'");
        assert!(typed.contains("Call(") && !typed.contains("allocate "), "{typed}");
    }
}

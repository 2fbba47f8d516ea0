//! What variants cost, in the code that the compiler emits for the kernels of `boxing.py`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use nilpy::{Mode, Options, Target};

/// A name, and the lowerings that are forced for it.
type Kernel = (&'static str, &'static [&'static str]);

const GROUPS: [(&str, &[Kernel]); 6] = [
    ("arithmetic", &[("raw", &[]), ("variant", &[])]),
    ("field", &[("raw", &[]), ("variant", &[])]),
    ("element", &[("raw", &[]), ("variant", &[])]),
    ("attribute", &[("field", &[]), ("copy", &[]), ("global", &[]), ("shared", &[]), ("fall_through", &[])]),
    (
        "call",
        &[
            ("inline", &[]),
            ("direct", &["direct"]),
            ("record", &["helper"]),
            ("defaults", &["helper"]),
            ("closure", &["helper"]),
        ],
    ),
    ("construct", &[("direct", &[]), ("classref", &["through-record"])]),
];

fn boxing(criterion: &mut Criterion) {
    for (name, kernels) in GROUPS {
        let mut group = criterion.benchmark_group(name);
        group.sample_size(20).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
        for (kernel, forced) in kernels {
            let mut options = Options::new(Target::HOST, Mode::Optimised);
            options.optimiser.costs.free = forced.iter().map(ToString::to_string).collect();
            let executable = nilpy_benches::build(Path::new("boxing.py"), &options);
            group.bench_function(*kernel, |bencher| {
                bencher.iter_custom(|count| time(&executable, &format!("{name}_{kernel}"), count))
            });
        }
    }
}

/// The program times itself, which leaves out its start.
fn time(executable: &Path, kernel: &str, count: u64) -> Duration {
    let ran = Command::new(executable).args([kernel, &count.to_string()]).output().expect("the program starts");
    let nanoseconds = String::from_utf8_lossy(&ran.stdout).trim().parse();
    Duration::from_nanos(nanoseconds.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&ran.stderr))))
}

criterion_group!(benches, boxing);
criterion_main!(benches);

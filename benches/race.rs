//! Times each of `programs/` compiled, and under whichever other Pythons are installed.
//!
//! Arguments pick programs by a part of their name. `NILPY_PEERS` names more interpreters, separated by spaces.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use nilpy::{Mode, Options, Target};
use wait4::Wait4;

const RUNS: usize = 3;
const USUAL_PEERS: &str = "/usr/bin/python3.11 pypy3";

/// The CPU time of a whole process, and what it printed.
fn run(command: &mut Command) -> Option<(Duration, Vec<u8>)> {
    let (mut child, mut output) = (command.stdout(Stdio::piped()).spawn().ok()?, Vec::new());
    child.stdout.take()?.read_to_end(&mut output).ok()?;
    let ended = child.wait4().ok()?;
    ended.status.success().then_some((ended.rusage.utime + ended.rusage.stime, output))
}

/// How many times faster than each peer the compiled program is. The runs alternate, and the best of each counts.
fn race(program: &Path, peers: &[&str]) -> (Duration, Vec<f64>) {
    let executable = nilpy_benches::build(program, &Options::new(Target::HOST, Mode::Optimised));
    let (mut ours, mut theirs) = (Duration::MAX, vec![Duration::MAX; peers.len()]);
    for _ in 0..RUNS {
        let (time, output) = run(&mut Command::new(&executable)).expect("the compiled program runs");
        ours = ours.min(time);
        for (peer, best) in peers.iter().zip(&mut theirs) {
            let (time, expected) = run(Command::new(peer).arg("-B").arg(program)).expect("the peer runs the program");
            assert!(output == expected, "{peer} prints something else for {}", program.display());
            *best = time.min(*best);
        }
    }
    (ours, theirs.iter().map(|time| time.div_duration_f64(ours)).collect())
}

fn main() {
    let named = format!("{USUAL_PEERS} {}", std::env::var("NILPY_PEERS").unwrap_or_default());
    let peers: Vec<&str> =
        named.split_whitespace().filter(|peer| run(Command::new(peer).arg("-V")).is_some()).collect();
    let filters: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let row = |name: &str, seconds: &str, ratios: &[f64]| {
        println!("{name:20}{seconds:>8}{}", ratios.iter().map(|ratio| format!("{ratio:15.2}x")).collect::<String>());
    };
    let names = peers.iter().map(|peer| format!("{:>16}", peer.rsplit('/').next().unwrap_or(peer)));
    println!("{:20}{:>8}{}", "", "seconds", names.collect::<String>());

    let (mut products, mut count) = (vec![1.0; peers.len()], 0.0);
    for program in glob::glob("programs/*.py").expect("the pattern is valid").flatten() {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let (time, ratios) = race(&program, &peers);
            row(&name, &format!("{:.3}", time.as_secs_f64()), &ratios);
            products.iter_mut().zip(ratios).for_each(|(product, ratio)| *product *= ratio);
            count += 1.0;
        }
    }
    row("geometric mean", "", &products.iter().map(|product: &f64| product.powf(1.0 / count)).collect::<Vec<_>>());
}

//! Mutates the project's Python programs at random. The front end may refuse the result, but must not panic, and what
//! it accepts must pass the verifier. `NILPY_MUTATIONS` sets how many to try.

use std::panic::catch_unwind;

use nilpy_frontend::{Mode, Options, STACK_BYTES, compile, decode, parse};

const SCRAPS: &str = "( ) [ ] { } , : * ** = := . ' \" \\ \n \t # f' ''' é \u{301} \0 0 _ @ ; | ! \n\x20 \
    lambda yield await async for in if else not and or return break continue del global nonlocal match case as try \
    except finally with class def import super() sum(x range(9) zip(a,b) __class__ __debug__ None";

fn mutate(program: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    // A few statements at the top level, so that most mutants stay small and nearly valid.
    let paragraphs: Vec<_> = program.split("\n\n\n").collect();
    let mut words: Vec<_> =
        paragraphs[random.usize(..paragraphs.len())].split_inclusive([' ', '(', '[', '\n']).collect();
    let scraps: Vec<_> = SCRAPS.split(' ').collect();
    for _ in 0..random.usize(1..3).min(words.len()) {
        let (here, there, scrap) =
            (random.usize(..words.len()), random.usize(..words.len()), scraps[random.usize(..scraps.len())]);
        match random.u8(..5) {
            0 => words[here] = "",
            1 => words[here] = words[there],
            2 => words.insert(here, scrap),
            3 => drop(words.splice(here..=here, [scrap, " "])),
            _ => words.swap(here, there),
        }
    }
    let mut bytes = words.concat().into_bytes();
    if random.u8(..16) == 0 {
        bytes.truncate(random.usize(..=bytes.len()));
    }
    bytes
}

/// Gives whether it was accepted.
fn check(bytes: &[u8], fuse: bool) -> bool {
    let Ok(source) = decode(bytes) else { return false };
    let module =
        compile(&source, "mutant", "mutant.py", Options { fuse, future_annotations: fuse, ..Options::default() });
    if let Ok(module) = &module {
        assert_eq!(module.verify(), Ok(()));
        assert!(parse(&source, Mode::Exec).is_ok());
    }
    module.is_ok()
}

fn run() {
    let paths = glob::glob("../../tests/programs/*/*.py").expect("the pattern is valid").flatten();
    let programs: Vec<_> = paths.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    let count = std::env::var("NILPY_MUTATIONS").map_or(3000, |count| count.parse().expect("a number"));
    let mut accepted = 0;
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let mutant = mutate(&programs[random.usize(..programs.len())], &mut random);
        let outcome = catch_unwind(|| check(&mutant, seed % 2 == 0));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(&mutant))));
    }
    assert!(accepted > count / 50 && accepted < count, "{accepted} of {count} mutants were accepted");
}

#[test]
fn mutants_are_compiled_or_refused() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).expect("a thread can start");
    assert!(thread.join().is_ok());
}

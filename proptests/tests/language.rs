//! Small programs from all of the language print what CPython does.
//!
//! `NILPY_PROGRAMS` sets how many there are, and `NILPY_SEED` which.

use nilpy::Target;
use nilpy_proptests::check::{Configuration, assert_batches_agree, batch, find_disagreement, other_targets, setting};
use nilpy_proptests::language::program;

const BATCH: usize = 100;
const SHRINKING_STEPS: usize = 400;

/// The default build runs every batch. The other ways of running are slower to compare, and take turns.
fn configurations(batch: usize) -> Vec<Configuration> {
    let mut all = vec![Configuration::Default { target: Target::HOST, check: batch.is_multiple_of(4) }];
    if batch.is_multiple_of(16) {
        all.extend([Configuration::Interpreter, Configuration::Generic(Target::HOST)]);
    }
    for target in other_targets().filter(|_| batch.is_multiple_of(64)) {
        all.extend([Configuration::Generic(target), Configuration::Default { target, check: true }]);
    }
    all
}

fn assert_agreement(has_finalisers: bool, quarters: usize) {
    let programs = setting("NILPY_PROGRAMS").unwrap_or(400) as usize * quarters / 4;
    assert_batches_agree(programs.div_ceil(BATCH), |number| {
        let cases = batch(program(has_finalisers), number, BATCH);
        find_disagreement(cases, Configuration::CPython, &configurations(number), SHRINKING_STEPS)
    });
}

#[test]
fn programs_agree_with_cpython() {
    assert_agreement(false, 3);
}

#[test]
fn programs_with_finalisers_agree_with_cpython() {
    assert_agreement(true, 1);
}

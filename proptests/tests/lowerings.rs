//! Generated programs give the same result under every sound lowering, and not under an unsound one.
//!
//! `NILPY_PROGRAMS` sets how many programs there are, and `NILPY_SEED` which.

use std::collections::BTreeSet;

use nilpy::Target;
use nilpy_optimiser::Faults;
use nilpy_proptests::check::{self, Batch, Configuration, FORCINGS, find_disagreement, setting};
use nilpy_proptests::program::{Program, program};
use proptest::strategy::ValueTree;

const BATCH: usize = 25;
const SHRINKING_STEPS: usize = 1500;

fn batches(programs: usize) -> impl Iterator<Item = Vec<impl ValueTree<Value = Program>>> {
    (0..programs / BATCH).map(|number| check::batch(program(), number, BATCH))
}

fn programs() -> usize {
    setting("NILPY_PROGRAMS").unwrap_or(50) as usize
}

fn assert_agreement(programs: usize, configurations: &[Configuration]) {
    check::assert_batches_agree(programs.div_ceil(BATCH), |number| {
        let cases = check::batch(program(), number, BATCH);
        find_disagreement(cases, Configuration::Interpreter, configurations, SHRINKING_STEPS)
    });
}

fn every_lowering(target: Target) -> Vec<Configuration> {
    FORCINGS.iter().map(|forced| Configuration::optimised(target, forced)).collect()
}

#[test]
fn every_lowering_agrees_with_the_interpreter() {
    assert_agreement(programs(), &every_lowering(Target::HOST));
}

#[test]
fn other_targets_agree_with_the_interpreter() {
    for target in check::other_targets() {
        assert_agreement(programs().div_ceil(2), &every_lowering(target));
    }
}

#[test]
fn the_interpreter_agrees_with_cpython() {
    assert_agreement(programs(), &[Configuration::CPython]);
}

#[test]
fn the_generators_reach_every_lowering() {
    let mut reached = BTreeSet::new();
    for batch in batches(100) {
        let explanation = Batch::new(&batch.iter().map(ValueTree::current).collect::<Vec<_>>()).explain();
        reached
            .extend(explanation.class_attributes.iter().map(|it| if it.constant { "constant" } else { it.lowering }));
        reached.extend(explanation.classes.iter().map(|class| class.classref));
        reached.extend(explanation.functions.iter().flat_map(|function| &function.parameters).map(|it| it.lowering));
        reached.extend(explanation.calls.iter().map(|call| call.lowering));
    }
    let all = "constant copy shared fall-through specialised widened inline direct helper static-record dynamic-record in-place through-record";
    assert_eq!(reached, all.split(' ').collect());
}

fn assert_caught(faults: Faults) {
    let unsound = [Configuration::Optimised { target: Target::HOST, forced: &["copy"], faults }];
    assert!(batches(500).any(|batch| find_disagreement(batch, Configuration::Interpreter, &unsound, 0).is_some()));
}

#[test]
fn a_copy_under_a_later_class_write_is_caught() {
    assert_caught(Faults { copy_without_proof: true, ..Faults::default() });
}

#[test]
fn a_call_that_drops_defaults_is_caught() {
    assert_caught(Faults { drop_defaults: true, ..Faults::default() });
}

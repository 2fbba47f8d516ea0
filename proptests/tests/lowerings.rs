//! Generated programs give the same result under every sound lowering, and not under an unsound one.
//!
//! `NILPY_PROGRAMS` sets how many programs there are, and `NILPY_SEED` which.

use std::collections::BTreeSet;

use nilpy::{Target, target};
use nilpy_optimiser::Faults;
use nilpy_proptests::check::{Batch, Configuration, FORCINGS, find_disagreement, runner, setting};
use nilpy_proptests::program::{Program, program};
use proptest::strategy::{Strategy, ValueTree};

const BATCH: usize = 25;
const SHRINKING_STEPS: usize = 1500;

fn batches(programs: usize) -> impl Iterator<Item = Vec<impl ValueTree<Value = Program>>> {
    let (mut runner, strategy) = (runner(0), program());
    (0..programs.div_ceil(BATCH)).map(move |_| (0..BATCH).map(|_| strategy.new_tree(&mut runner).unwrap()).collect())
}

fn programs() -> usize {
    setting("NILPY_PROGRAMS").unwrap_or(50) as usize
}

fn assert_agreement(programs: usize, configurations: &[Configuration]) {
    for (index, batch) in batches(programs).enumerate() {
        if let Some(found) = find_disagreement(batch, configurations, SHRINKING_STEPS) {
            panic!("after {} programs, {found:?}", index * BATCH);
        }
    }
}

fn every_lowering(target: Target) -> Vec<Configuration> {
    FORCINGS
        .iter()
        .map(|forced| Configuration::optimised(target, forced))
        .chain([Configuration::Generic(target)])
        .collect()
}

#[test]
fn every_lowering_agrees_with_the_interpreter() {
    assert_agreement(programs(), &every_lowering(Target::HOST));
}

#[test]
fn other_targets_agree_with_the_interpreter() {
    let targets = if option_env!("NILPY_TARGETS") == Some("all") {
        Target::ALL.into()
    } else {
        target::available().collect::<Vec<_>>()
    };
    for target in targets.into_iter().filter(|&target| target != Target::HOST) {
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
    assert!(batches(500).any(|batch| find_disagreement(batch, &unsound, 0).is_some()));
}

#[test]
fn a_copy_under_a_later_class_write_is_caught() {
    assert_caught(Faults { copy_without_proof: true, ..Faults::default() });
}

#[test]
fn a_call_that_drops_defaults_is_caught() {
    assert_caught(Faults { drop_defaults: true, ..Faults::default() });
}

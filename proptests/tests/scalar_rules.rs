//! Each rewrite on integers keeps the value of its term, and the range analysis never excludes it.

use std::cell::Cell;

use dashu_int::IBig;
use dashu_int::ops::DivRemEuclid;
use egg::{EGraph, ENodeOrVar, Id, Language, RecExpr, Runner};
use nilpy_optimiser::scalar::{Ranges, rules};
use nilpy_proptests::check::runner;
use nilpy_terms::integers::{Input, Range, Term};
use proptest::prelude::*;

fn edge_value() -> impl Strategy<Value = i128> {
    prop_oneof![
        -3i128..12,
        (0u32..65, -1i128..2, any::<bool>())
            .prop_map(|(bits, offset, negative)| ((1 << bits) + offset) * if negative { -1 } else { 1 }),
        (0u32..65).prop_map(|bits| 1 << bits),
        (0u32..65).prop_map(|bits| (1 << bits) - 1),
        any::<i64>().prop_map(i128::from),
    ]
}

/// A constant or an input, with its value.
fn leaf(index: u32) -> impl Strategy<Value = (Term, i128)> {
    let input = move |(value, one, other): (i128, i128, i128), kind: u8| {
        let tight = Range { low: value.min(one), high: value.max(other) };
        let small = Range { low: 0, high: value };
        let range = [Range::SIGNED, Range::NATURAL, Range::UNSIGNED, small, small, tight][usize::from(kind)];
        (Term::Input(Input { index, range: if range.contains(value) { range } else { tight } }), value)
    };
    prop_oneof![
        edge_value().prop_map(|value| (Term::Constant(value), value)),
        ((edge_value(), edge_value(), edge_value()), 0u8..6).prop_map(move |(values, kind)| input(values, kind)),
    ]
}

/// Python's meaning; `None` where it would raise, or where a shift is too long to try.
fn evaluate(term: &Term, operand: impl Fn(Id) -> Option<IBig>, inputs: &[i128]) -> Option<IBig> {
    let (a, b) = match *term {
        Term::Constant(value) => return Some(value.into()),
        Term::Input(input) => return Some(inputs[input.index as usize].into()),
        _ => (operand(term.children()[0])?, operand(term.children()[1])?),
    };
    let floor = || {
        (b != IBig::ZERO).then(|| if b > IBig::ZERO { (&a).div_rem_euclid(&b).0 } else { (-&a).div_rem_euclid(-&b).0 })
    };
    let count = || usize::try_from(&b).ok().filter(|&count| count < 1000);
    Some(match term {
        Term::Add(_) => a + b,
        Term::Subtract(_) => a - b,
        Term::Multiply(_) => a * b,
        Term::FloorDivide(_) => floor()?,
        Term::Modulo(_) => &a - floor()? * &b,
        Term::ShiftLeft(_) => &a << count()?,
        Term::ShiftRight(_) => &a >> count()?,
        Term::And(_) => a & b,
        Term::Or(_) => a | b,
        Term::Xor(_) => a ^ b,
        Term::MultiplyHigh(_) => {
            IBig::from((u128::from(u64::try_from(a).ok()?) * u128::from(u64::try_from(b).ok()?)) >> 64)
        }
        Term::Constant(_) | Term::Input(_) => unreachable!(),
    })
}

fn value_of(term: &RecExpr<Term>, id: Id, inputs: &[i128]) -> Option<IBig> {
    evaluate(&term[id], |child| value_of(term, child, inputs), inputs)
}

/// Every node of a class must have the class's value, within the class's range.
fn check_classes(egraph: &EGraph<Term, Ranges>, inputs: &[i128]) -> Result<(), TestCaseError> {
    let mut values = std::collections::HashMap::<Id, IBig>::new();
    for _ in 0..egraph.number_of_classes() {
        for class in egraph.classes() {
            for node in &class.nodes {
                if node.all(|child| values.contains_key(&child)) {
                    let value = evaluate(node, |child| values.get(&child).cloned(), inputs);
                    let value = value.ok_or_else(|| TestCaseError::fail(format!("{node:?} has no value")))?;
                    prop_assert_eq!(&*values.entry(class.id).or_insert(value.clone()), &value, "{:?}", node);
                    let Range { low, high } = class.data;
                    prop_assert!(
                        (low == i128::MIN || value >= low.into()) && (high == i128::MAX || value <= high.into())
                    );
                }
            }
        }
    }
    Ok(())
}

fn check_rule(name: &str) {
    let rule = rules().into_iter().find(|rule| rule.name.as_str() == name).unwrap();
    let pattern = rule.searcher.get_pattern_ast().unwrap();
    let variables = rule.searcher.vars();
    let fired = Cell::new(0);
    let outcome = runner(4000).run(&[leaf(0), leaf(1), leaf(2)], |leaves| {
        let inputs = leaves.clone().map(|(_, value)| value);
        let nodes = pattern.iter().map(|node| match node {
            ENodeOrVar::ENode(node) => node.clone(),
            ENodeOrVar::Var(name) => leaves[variables.iter().position(|known| known == name).unwrap()].0.clone(),
        });
        let term: RecExpr<Term> = nodes.collect();
        if value_of(&term, term.root(), &inputs).is_none() {
            return Ok(());
        }
        let run = Runner::<Term, Ranges>::default().with_expr(&term).with_iter_limit(1).run([&rule]);
        fired.set(fired.get() + run.iterations[0].applied.len());
        check_classes(&run.egraph, &inputs)
    });
    outcome.unwrap();
    assert!(fired.get() >= 10, "{name} applied only {} times", fired.get());
}

macro_rules! properties {
    ($($rule:ident)*) => {
        $(#[test]
        fn $rule() {
            check_rule(&stringify!($rule).replace('_', "-"));
        })*

        #[test]
        fn every_rule_has_a_property() {
            let names: Vec<String> = rules().iter().map(|rule| rule.name.as_str().replace('-', "_")).collect();
            assert_eq!(names, [$(stringify!($rule)),*]);
        }
    };
}

properties! {
    commute_add commute_multiply commute_and add_zero subtract_zero multiply_by_one shift_by_zero gather_constants
    multiply_by_shift shift_by_multiply divide_by_shift modulo_by_mask modulo_in_range mask_in_range
    divide_by_reciprocal divide_signed_by_reciprocal modulo_by_quotient high_half
}

#[test]
fn ranges_hold_for_every_operator() {
    let operators = ["+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^"];
    let shape = (prop::sample::select(operators.to_vec()), prop::sample::select(operators.to_vec()), any::<bool>());
    let outcome = runner(20000).run(&([leaf(0), leaf(1), leaf(2)], shape), |(leaves, (inner, outer, nests_left))| {
        let (inputs, [a, b, c]) = (leaves.clone().map(|(_, value)| value), leaves.map(|(term, _)| term));
        let text = if nests_left {
            format!("({outer} ({inner} {a} {b}) {c})")
        } else {
            format!("({outer} {a} ({inner} {b} {c}))")
        };
        let term: RecExpr<Term> = text.parse().unwrap();
        if value_of(&term, term.root(), &inputs).is_none() {
            return Ok(());
        }
        check_classes(&Runner::<Term, Ranges>::default().with_expr(&term).with_iter_limit(0).run(&[]).egraph, &inputs)
    });
    outcome.unwrap();
}

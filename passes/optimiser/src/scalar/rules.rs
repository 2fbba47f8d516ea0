//! The rewrites on integers. Each holds of mathematical integers, with Python's rounding.

use egg::{Applier, EGraph, Id, Pattern, PatternAst, Rewrite, Subst, Symbol, Var, rewrite};
use nilpy_terms::integers::{Range, Term};

use super::Ranges;

pub type Rule = Rewrite<Term, Ranges>;
type Graph = EGraph<Term, Ranges>;

pub fn rules() -> Vec<Rule> {
    vec![
        // Constants go to the right, where the other rules look for them.
        rewrite!("commute-add"; "(+ ?c ?a)" => "(+ ?a ?c)" if is_constant("?c")),
        rewrite!("commute-multiply"; "(* ?c ?a)" => "(* ?a ?c)" if is_constant("?c")),
        rewrite!("commute-and"; "(& ?c ?a)" => "(& ?a ?c)" if is_constant("?c")),
        rewrite!("add-zero"; "(+ ?a 0)" => "?a"),
        rewrite!("subtract-zero"; "(- ?a 0)" => "?a"),
        rewrite!("multiply-by-one"; "(* ?a 1)" => "?a"),
        rewrite!("shift-by-zero"; "(>> ?a 0)" => "?a"),
        rewrite!("gather-constants"; "(+ (+ ?a ?b) ?c)" => "(+ ?a (+ ?b ?c))" if is_constant("?b") if is_constant("?c")),
        rewrite!("multiply-by-shift"; "(* ?a ?c)" => { derived("(<< ?a ?x)", |_, c| Some([exponent(c)?, 0])) }),
        rewrite!("shift-by-multiply"; "(<< ?a ?c)" => { derived("(* ?a ?x)", |_, c| (0..63).contains(&c).then(|| [1 << c, 0])) }),
        // Python rounds down, as a shift and a mask do, so negatives are fine.
        rewrite!("divide-by-shift"; "(// ?a ?c)" => { derived("(>> ?a ?x)", |_, c| Some([exponent(c)?, 0])) }),
        rewrite!("modulo-by-mask"; "(% ?a ?c)" => { derived("(& ?a ?x)", |_, c| exponent(c).map(|_| [c - 1, 0])) }),
        rewrite!("modulo-in-range"; "(% ?a ?c)" => { derived("?a", |a, c| (a.low >= 0 && a.high < c).then_some([0, 0])) }),
        rewrite!("mask-in-range"; "(& ?a ?c)" => {
            derived("?a", |a, c| (a.low >= 0 && a.high <= c && exponent(c + 1).is_some()).then_some([0, 0]))
        }),
        rewrite!("divide-by-reciprocal"; "(// ?a ?c)" => {
            derived("(>> (high* ?a ?x) ?y)", |a, c| reciprocal(c).filter(|_| a.within(Range::NATURAL)))
        }),
        // For a negative `a`, `a // c` is `~(~a // c)`.
        rewrite!("divide-signed-by-reciprocal"; "(// ?a ?c)" => {
            let pattern = "(^ (>> (high* (^ ?a (>> ?a 63)) ?x) ?y) (>> ?a 63))";
            derived(pattern, |a, c| reciprocal(c).filter(|_| a.within(Range::SIGNED) && a.low < 0))
        }),
        // Worth it only when the division turns into a multiplication.
        rewrite!("modulo-by-quotient"; "(% ?a ?c)" => {
            derived("(- ?a (* (// ?a ?c) ?c))", |a, c| reciprocal(c).filter(|_| a.within(Range::SIGNED)))
        }),
        rewrite!("high-half"; "(>> (* ?a ?b) 64)" => "(high* ?a ?b)" if is_unsigned("?a") if is_unsigned("?b")),
    ]
}

fn variable(name: &str) -> Var {
    name.parse().expect("a pattern variable")
}

fn is_constant(name: &str) -> impl Fn(&mut Graph, Id, &Subst) -> bool + use<> {
    let name = variable(name);
    move |egraph, _, bindings| egraph[bindings[name]].data.constant().is_some()
}

fn is_unsigned(name: &str) -> impl Fn(&mut Graph, Id, &Subst) -> bool + use<> {
    let name = variable(name);
    move |egraph, _, bindings| egraph[bindings[name]].data.within(Range::UNSIGNED)
}

fn exponent(value: i128) -> Option<i128> {
    (value > 0 && value.count_ones() == 1).then(|| value.trailing_zeros().into())
}

/// A multiplier and a shift that divide any value below `2**63` (Granlund and Montgomery, 1994, theorem 4.2).
fn reciprocal(divisor: i128) -> Option<[i128; 2]> {
    let applies = (3..=Range::NATURAL.high).contains(&divisor) && exponent(divisor).is_none();
    let shift = applies.then(|| divisor.ilog2())?;
    Some([(1i128 << (64 + shift)) / divisor + 1, shift.into()])
}

/// Applies `pattern` if `?c` is a constant and `derive` gives the constants `?x` and `?y` for it and the range of `?a`.
fn derived(pattern: &str, derive: fn(Range, i128) -> Option<[i128; 2]>) -> Derived {
    Derived { pattern: pattern.parse().expect("a pattern"), names: ["?a", "?c", "?x", "?y"].map(variable), derive }
}

struct Derived {
    pattern: Pattern<Term>,
    names: [Var; 4],
    derive: fn(Range, i128) -> Option<[i128; 2]>,
}

impl Applier<Term, Ranges> for Derived {
    fn apply_one(
        &self,
        egraph: &mut Graph,
        id: Id,
        bindings: &Subst,
        ast: Option<&PatternAst<Term>>,
        rule: Symbol,
    ) -> Vec<Id> {
        let [a, c, x, y] = self.names;
        let constant = egraph[bindings[c]].data.constant();
        let Some(values) = constant.and_then(|c| (self.derive)(egraph[bindings[a]].data, c)) else { return Vec::new() };
        let mut bindings = bindings.clone();
        for (name, value) in [x, y].into_iter().zip(values) {
            bindings.insert(name, egraph.add(Term::Constant(value)));
        }
        self.pattern.apply_one(egraph, id, &bindings, ast, rule)
    }
}

//! Rewrites pure integer arithmetic in an e-graph, to find the form that is cheapest on a 64-bit machine.
//!
//! Sums, products and bitwise operations have the same low 64 bits however wide their operands are. So a term whose
//! range fits a word needs no overflow check and no big integer, whatever happens inside it, and the rules try to
//! bring terms to such a form: `(seed * 6364136223846793005 + 1) % 2**64` becomes a multiply and an add.

mod ranges;
mod rules;

use egg::{CostFunction, EGraph, Extractor, Id, Language, RecExpr, Runner, SimpleScheduler};
use nilpy_terms::integers::{Range, Term};
use rustc_hash::FxHashMap;

pub use self::ranges::{Ranges, range_of, range_of_operation};
pub use self::rules::{Rule, rules};

const MOST_ROUNDS: usize = 4;
const MOST_NODES: usize = 300;

/// The nodes of a term, operands first, each with its range.
pub type Ranged = Vec<(Term, Range)>;

/// Remembers its answers, as the same few shapes of term come up again and again.
pub struct Rewriter {
    rules: Vec<Rule>,
    answers: FxHashMap<RecExpr<Term>, Ranged>,
}

impl Default for Rewriter {
    fn default() -> Self {
        Self { rules: rules(), answers: FxHashMap::default() }
    }
}

impl Rewriter {
    pub fn cheapest(&mut self, term: RecExpr<Term>) -> Ranged {
        // Every rule involves a constant.
        if !term.iter().any(|node| matches!(node, Term::Constant(_))) {
            return term.iter().fold(Vec::new(), |mut nodes: Ranged, node| {
                nodes.push((node.clone(), range_of(node, |id| nodes[usize::from(id)].1)));
                nodes
            });
        }
        let rules = &self.rules;
        let answer = self.answers.entry(term).or_insert_with_key(|term| {
            let runner = Runner::<Term, Ranges>::default()
                .with_expr(term)
                .with_scheduler(SimpleScheduler)
                .with_iter_limit(MOST_ROUNDS)
                .with_node_limit(MOST_NODES)
                .with_time_limit(std::time::Duration::MAX)
                .run(rules);
            let egraph = &runner.egraph;
            let (_, best) = Extractor::new(egraph, Cycles(egraph)).find_best(runner.roots[0]);
            let classes = egraph.lookup_expr_ids(&best).expect("it was extracted from there");
            best.into_iter().zip(classes).map(|(node, class)| (node, egraph[class].data)).collect()
        });
        answer.clone()
    }
}

/// Roughly the latency of a term.
struct Cycles<'a>(&'a EGraph<Term, Ranges>);

impl CostFunction<Term> for Cycles<'_> {
    type Cost = u64;

    fn cost<C: FnMut(Id) -> u64>(&mut self, term: &Term, mut cost_of: C) -> u64 {
        let fits = range_of(term, |id| self.0[id].data).fits_word();
        // An operand that must be exact, and may not fit, costs overflow checks at best.
        let needs_exact = |operand: Id| if self.0[operand].data.fits_word() { 0 } else { 20 };
        let own = match *term {
            Term::Constant(_) | Term::Input(_) => 0,
            Term::FloorDivide([left, right]) | Term::Modulo([left, right]) => {
                30 + needs_exact(left) + needs_exact(right)
            }
            Term::ShiftRight([left, _]) => 1 + needs_exact(left),
            Term::Multiply(_) | Term::MultiplyHigh(_) => 3,
            // The processor reports the overflow of a multiplication, but not of a shift.
            Term::ShiftLeft(_) if !fits => 4,
            _ => 1,
        };
        term.fold(own + 1, |sum, child| sum + cost_of(child))
    }
}

//! The e-graph driver that the three concerns share.

use std::fmt::Debug;

use egg::{Analysis, CostFunction, DidMerge, EGraph, Extractor, Id, Rewrite, Runner, SimpleScheduler, Subst, Var};
use nilpy_terms::{Concern, Subject};

/// Changes to the cost model, by the name of a lowering.
#[derive(Clone, Debug, Default)]
pub struct Costs {
    /// These cost nothing, and so are picked wherever they are sound.
    pub free: Vec<String>,
}

/// What is proved of each subject. As an analysis, it tells an e-class which subject it is about.
pub struct Proofs<P>(Vec<Vec<P>>);

impl<L: Concern, P> Analysis<L> for Proofs<P> {
    type Data = Subject;

    fn make(egraph: &mut EGraph<L, Self>, term: &L, _: Id) -> Subject {
        term.subject().unwrap_or_else(|| egraph[term.children()[0]].data)
    }

    fn merge(&mut self, kept: &mut Subject, merged: Subject) -> DidMerge {
        assert_eq!(*kept, merged, "a rewrite changed its subject");
        DidMerge(false, false)
    }
}

pub type Rule<L, P> = Rewrite<L, Proofs<P>>;

/// The condition that `proof` holds of the subject `?s`.
pub fn proved<L: Concern, P: PartialEq>(proof: P) -> impl Fn(&mut EGraph<L, Proofs<P>>, Id, &Subst) -> bool {
    let subject: Var = "?s".parse().expect("a pattern variable");
    move |egraph, _, bindings| egraph.analysis.0[egraph[bindings[subject]].data].contains(&proof)
}

/// One thing to decide: an abstract operator, and what is proved of its subject.
pub struct Question<L, P> {
    pub operator: fn(Id) -> L,
    pub proofs: Vec<P>,
}

/// Gives the cheapest sound lowering for each question. `price` is `None` for an abstract operator.
pub fn choose<L: Concern, P: Debug + 'static>(
    questions: Vec<Question<L, P>>,
    rules: &[Rule<L, P>],
    costs: &Costs,
    price: impl Fn(&L, Subject) -> Option<u64>,
) -> Vec<L> {
    let (operators, proofs): (Vec<_>, Vec<_>) = questions.into_iter().map(|q| (q.operator, q.proofs)).unzip();
    let mut egraph = EGraph::new(Proofs(proofs));
    let mut roots = Vec::new();
    for (subject, operator) in operators.into_iter().enumerate() {
        let leaf = egraph.add(L::leaf(subject));
        roots.push(egraph.add(operator(leaf)));
    }
    // No lowering is rewritten further, so one round saturates.
    let runner = Runner::<L, Proofs<P>>::new(Proofs(Vec::new()))
        .with_egraph(egraph)
        .with_scheduler(SimpleScheduler)
        .with_iter_limit(1)
        .with_node_limit(usize::MAX)
        .with_time_limit(std::time::Duration::MAX)
        .run(rules);
    let extractor = Extractor::new(&runner.egraph, Model { egraph: &runner.egraph, costs, price });
    roots.into_iter().map(|root| extractor.find_best_node(root).clone()).collect()
}

struct Model<'a, L: Concern, P, F> {
    egraph: &'a EGraph<L, Proofs<P>>,
    costs: &'a Costs,
    price: F,
}

impl<L: Concern, P, F: Fn(&L, Subject) -> Option<u64>> CostFunction<L> for Model<'_, L, P, F> {
    type Cost = u64;

    fn cost<C: FnMut(Id) -> u64>(&mut self, term: &L, _: C) -> u64 {
        let Some(&child) = term.children().first() else { return 0 };
        if !self.costs.free.is_empty() && self.costs.free.contains(&term.to_string()) {
            return 1;
        }
        (self.price)(term, self.egraph[child].data).map_or(u64::MAX, |price| price + 2)
    }
}

//! Classes as values: which have a record that compiled code knows, and how each call of a class builds its instance.
//!
//! A class is boxed in one place, `Static::tag`, like any other value that compiled code knows, so assignments,
//! containers and arguments have no cases for it.

use egg::rewrite;
use indexmap::{IndexMap, IndexSet};
use nilpy_terms::classrefs::Term;
use rustc_hash::FxBuildHasher;

use super::choose::{Costs, Question, Rule, choose, proved};
use crate::heat::Heat;
use crate::inference::Guesses;
use crate::program::{ClassId, Site};

/// With more possible classes than this, testing for each costs more than going through the record.
const MOST_CLASSES: usize = 4;

/// Special methods that change how an instance is made or how its fields are reached.
const INTERCEPTORS: [&str; 5] = ["__getattribute__", "__setattr__", "__get__", "__set__", "__delete__"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Proof {
    /// The `class` statement, and those of its ancestors, run once.
    MadeOnce,
    /// Each class that the site may call has a static record, and neither `__new__` nor `__del__`.
    PlainClasses,
}

fn rules() -> Vec<Rule<Term, Proof>> {
    vec![
        rewrite!("dynamic-record"; "(classref ?s)" => "(dynamic-record ?s)"),
        rewrite!("static-record"; "(classref ?s)" => "(static-record ?s)" if proved(Proof::MadeOnce)),
        rewrite!("through-record"; "(construct ?s)" => "(through-record ?s)"),
        rewrite!("in-place"; "(construct ?s)" => "(in-place ?s)" if proved(Proof::PlainClasses)),
    ]
}

pub struct Classrefs {
    pub static_records: IndexSet<ClassId, FxBuildHasher>,
    /// Whether each site that calls a class builds the instance in place.
    pub in_place: IndexMap<Site, bool, FxBuildHasher>,
}

pub fn run(guesses: &Guesses, heat: &Heat, costs: &Costs) -> Classrefs {
    let program = guesses.program;
    let price = |term: &Term, _| match term {
        Term::StaticRecord(_) | Term::InPlace(_) => Some(1),
        Term::DynamicRecord(_) | Term::ThroughRecord(_) => Some(10),
        _ => None,
    };
    let questions = guesses.classes.values().map(|class| Question {
        operator: Term::Classref,
        proofs: Vec::from_iter(class.mro.iter().all(|&c| program.is_made_once(c)).then_some(Proof::MadeOnce)),
    });
    let picks = guesses.classes.keys().zip(choose(questions.collect(), &rules(), costs, price));
    let static_records = picks.filter(|(_, pick)| matches!(pick, Term::StaticRecord(_))).map(|(&id, _)| id).collect();
    let mut classrefs = Classrefs { static_records, in_place: IndexMap::default() };

    let mut sites = Vec::new();
    let mut questions = Vec::new();
    for function in program.function_ids().filter(|&id| heat.is_typeable(id)) {
        for (&point, classes) in &guesses.functions[function.index()].constructed {
            let are_plain = classes.len() <= MOST_CLASSES && classes.iter().all(|&c| classrefs.is_plain(guesses, c));
            sites.push(Site { function, point });
            questions.push(Question {
                operator: Term::Construct,
                proofs: Vec::from_iter(are_plain.then_some(Proof::PlainClasses)),
            });
        }
    }
    let picks = choose(questions, &rules(), costs, price).into_iter().map(|pick| matches!(pick, Term::InPlace(_)));
    classrefs.in_place = sites.into_iter().zip(picks).collect();
    classrefs
}

impl Classrefs {
    /// Whether compiled code may lay out the instances' fields, and reach them directly.
    pub fn has_shape(&self, guesses: &Guesses, class: ClassId) -> bool {
        self.static_records.contains(&class)
            && !guesses.classes[&class].has_foreign_base
            && !defines_any(guesses, class, &INTERCEPTORS)
    }

    pub fn is_plain(&self, guesses: &Guesses, class: ClassId) -> bool {
        self.has_shape(guesses, class) && !defines_any(guesses, class, &["__new__", "__del__"])
    }
}

fn defines_any(guesses: &Guesses, class: ClassId, names: &[&str]) -> bool {
    names.iter().any(|&name| guesses.definer(&guesses.classes[&class].mro, name.into()).is_some())
}

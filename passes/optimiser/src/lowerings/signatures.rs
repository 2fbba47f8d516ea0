//! Callable signatures: which parameters are specialised, and how each call reaches its callee.
//!
//! A call site never guesses a signature. It binds at compile time only against the [`Signature`] of a callee that a
//! guard has identified; any other call goes to the runtime's helper, which reads the one that the callee carries.

use egg::rewrite;
use indexmap::{IndexMap, IndexSet};
use nilpy_ir::core::{CodeKind, Constant, Operand, Parameters};
use nilpy_terms::signatures::Term;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;

use super::choose::{Costs, Question, Rule, choose, proved};
use crate::heat::Heat;
use crate::inference::{Guesses, Place};
use crate::program::{FunctionId, Program, Site};
use crate::representation::Representation;

/// With more possible callees than this, testing for each costs more than the helper.
pub const MOST_CALLEES: usize = 24;
const LARGEST_INLINED: usize = 150;

/// All that binding arguments depends on. Functions that agree in it share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Parameters,
    pub names: Vec<SmolStr>,
    pub defaults: Vec<Option<DefaultValue>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DefaultValue {
    Constant(Constant),
    /// Evaluated when the `def` ran, and kept in the function's record at this index.
    Kept(u32),
    /// Likewise, but keyword-only, so only the helper finds it.
    KeptByName,
}

/// Where a parameter's value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding<'s> {
    Argument(usize),
    Constant(&'s Constant),
    Kept(u32),
    /// A tuple of these arguments.
    Collected(std::ops::Range<usize>),
    /// A dict of these keywords, each with its argument.
    Keywords(Vec<(SmolStr, usize)>),
}

impl Signature {
    fn of(program: &Program, id: FunctionId) -> Self {
        let (function, parameters) = (&program[id], program[id].code.parameters);
        let named = (parameters.positional + parameters.keyword_only) as usize;
        let names = function.code.locals[..named].iter().map(|local| local.name.clone()).collect();
        let mut defaults = vec![None; named];
        if let Some(definition) = &function.definition {
            let constants = &program[definition.site.function].code.constants;
            let default = |operand, otherwise| match operand {
                Operand::Constant(id) if is_scalar(&constants[id]) => DefaultValue::Constant(constants[id].clone()),
                _ => otherwise,
            };
            let first = parameters.positional as usize - definition.defaults.len();
            for (index, &operand) in definition.defaults.iter().enumerate() {
                defaults[first + index] = Some(default(operand, DefaultValue::Kept(index as u32)));
            }
            for (name, operand) in definition.keyword_defaults {
                let index = function.parameter_named(name).expect("a default belongs to a parameter");
                defaults[index as usize] = Some(default(*operand, DefaultValue::KeptByName));
            }
        }
        Self { parameters, names, defaults }
    }

    /// Binds `count` arguments, the last of them named by `keywords`. `None` leaves the call to the helper, which
    /// also makes the errors.
    pub fn bind(&self, count: usize, keywords: &[SmolStr]) -> Option<Vec<Binding<'_>>> {
        let (given, positional) = (count - keywords.len(), self.parameters.positional as usize);
        if given > positional && !self.parameters.star {
            return None;
        }
        let mut arguments: Vec<Option<usize>> =
            (0..self.names.len()).map(|i| (i < given.min(positional)).then_some(i)).collect();
        let mut others = Vec::new();
        for (keyword, argument) in keywords.iter().zip(given..) {
            match (self.parameters.positional_only as usize..self.names.len()).find(|&i| self.names[i] == *keyword) {
                Some(index) if arguments[index].replace(argument).is_none() => {}
                None if self.parameters.double_star => others.push((keyword.clone(), argument)),
                _ => return None,
            }
        }
        let named = arguments.into_iter().zip(&self.defaults).map(|pair| match pair {
            (Some(argument), _) => Some(Binding::Argument(argument)),
            (None, Some(DefaultValue::Constant(constant))) => Some(Binding::Constant(constant)),
            (None, Some(DefaultValue::Kept(index))) => Some(Binding::Kept(*index)),
            (None, Some(DefaultValue::KeptByName) | None) => None,
        });
        let star = self.parameters.star.then(|| Binding::Collected(positional.min(given)..given));
        let double_star = self.parameters.double_star.then_some(Binding::Keywords(others));
        named.chain(star.into_iter().chain(double_star).map(Some)).collect()
    }
}

fn is_scalar(constant: &Constant) -> bool {
    matches!(constant, Constant::None | Constant::Bool(_) | Constant::Int(_) | Constant::Float(_))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CallLowering {
    Helper,
    Direct,
    Inline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Proof {
    /// Every call that we see passes the same kind of value.
    CallersAgree,
    /// The site has few enough possible callees to test for each.
    CalleesKnown,
    /// Some callee is small, and needs no frame of its own.
    CalleeIsFrameless,
}

fn rules() -> Vec<Rule<Term, Proof>> {
    use Proof::*;
    vec![
        rewrite!("widen"; "(parameter ?s)" => "(widened ?s)"),
        // A caller that we did not see comes through the function's entry, which checks the tags.
        rewrite!("specialise"; "(parameter ?s)" => "(specialised ?s)" if proved(CallersAgree)),
        rewrite!("helper"; "(call ?s)" => "(helper ?s)"),
        rewrite!("direct"; "(call ?s)" => "(direct ?s)" if proved(CalleesKnown)),
        rewrite!("inline"; "(call ?s)" => "(inline ?s)" if proved(CalleesKnown) if proved(CalleeIsFrameless)),
    ]
}

pub struct Signatures {
    interned: IndexSet<Signature, FxBuildHasher>,
    of_function: FxHashMap<FunctionId, usize>,
    /// How each function would take its parameters, in a typed body.
    pub parameters: IndexMap<FunctionId, Vec<Representation>, FxBuildHasher>,
    /// The best that each site may do. It does less for a callee that its arguments do not bind to.
    pub calls: IndexMap<Site, CallLowering, FxBuildHasher>,
}

impl Signatures {
    pub fn of(&self, function: FunctionId) -> &Signature {
        &self.interned[self.of_function[&function]]
    }
}

pub fn run(guesses: &Guesses, heat: &Heat, costs: &Costs) -> Signatures {
    let program = guesses.program;
    let mut interned = IndexSet::default();
    let of_function =
        program.function_ids().map(|id| (id, interned.insert_full(Signature::of(program, id)).0)).collect();
    let (parameters, calls) = (pick_parameters(guesses, heat, costs), pick_calls(guesses, heat, costs));
    Signatures { interned, of_function, parameters, calls }
}

fn pick_parameters(
    guesses: &Guesses,
    heat: &Heat,
    costs: &Costs,
) -> IndexMap<FunctionId, Vec<Representation>, FxBuildHasher> {
    let program = guesses.program;
    let typed =
        program.function_ids().filter(|&id| heat.is_typeable(id) && program[id].code.kind == CodeKind::Function);
    let agreed = |id, index| Representation::of(guesses, guesses.of(Place::Parameter(id, index)));
    let mut all: IndexMap<_, Vec<_>, _> = typed
        .map(|id| (id, (0..program[id].code.parameters.count()).map(|index| agreed(id, index)).collect()))
        .collect();
    let question = |agreed: &Representation| Question {
        operator: Term::Parameter,
        proofs: Vec::from_iter((*agreed != Representation::Variant).then_some(Proof::CallersAgree)),
    };
    let price = |term: &Term, _| match term {
        Term::Specialised(_) => Some(1),
        Term::Widened(_) => Some(3),
        _ => None,
    };
    let picks = choose(all.values().flatten().map(question).collect(), &rules(), costs, price);
    for (representation, pick) in all.values_mut().flatten().zip(picks) {
        if matches!(pick, Term::Widened(_)) {
            *representation = Representation::Variant;
        }
    }
    all
}

/// What inlining adds to the caller, if the function can be inlined. A loop hides the cost of a call anyway.
pub fn inlined_size(program: &Program, heat: &Heat, callee: FunctionId) -> Option<usize> {
    let function = &program[callee];
    let size = function.flow.point_count() * if function.flow.has_loop() { 3 } else { 1 };
    (heat.is_typeable(callee) && function.code.kind == CodeKind::Function && size <= LARGEST_INLINED).then_some(size)
}

fn pick_calls(guesses: &Guesses, heat: &Heat, costs: &Costs) -> IndexMap<Site, CallLowering, FxBuildHasher> {
    let program = guesses.program;
    let mut sites = Vec::new();
    let mut questions = Vec::new();
    for function in program.function_ids().filter(|&id| heat.is_typeable(id)) {
        for (&point, callees) in &guesses.functions[function.index()].callees {
            let sizes = callees.iter().filter(|&&id| id != function).filter_map(|&id| inlined_size(program, heat, id));
            // Each callee runs some of the time, and the caller's budget decides among them.
            let sizes: Vec<usize> = sizes.collect();
            let size = sizes.iter().sum::<usize>().div_ceil(sizes.len().max(1));
            let known = (callees.len() <= MOST_CALLEES).then_some(Proof::CalleesKnown);
            let proofs = known.into_iter().chain((size > 0).then_some(Proof::CalleeIsFrameless)).collect();
            questions.push(Question { operator: Term::Call, proofs });
            sites.push((Site { function, point }, size as u64));
        }
    }
    // Time is paid each time that the site runs, and size once.
    let price = |term: &Term, subject: usize| {
        let (site, size) = sites[subject];
        let weight = heat.weight(program, site).min(16);
        match term {
            Term::Helper(_) => Some(30 * weight),
            Term::Direct(_) => Some(10 * weight),
            Term::Inline(_) => Some(size),
            _ => None,
        }
    };
    let lowering = |term| match term {
        Term::Inline(_) => CallLowering::Inline,
        Term::Direct(_) => CallLowering::Direct,
        _ => CallLowering::Helper,
    };
    let picks = choose(questions, &rules(), costs, price);
    sites.iter().map(|&(site, _)| site).zip(picks.into_iter().map(lowering)).collect()
}

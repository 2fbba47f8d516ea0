//! Turns the user's modules into typed bodies: the fast path beside each hot function's generic body.
//!
//! Analysis picks a lowering and never a meaning. Apart from the few [`facts`], all that it finds is checked at run
//! time, so a wrong guess costs speed and nothing else.

pub mod explain;
mod facts;
mod flow;
mod heat;
mod inference;
mod lower;
mod lowerings;
mod operators;
mod program;
mod representation;
pub mod scalar;
mod shapes;
mod simplify;
mod specialise;

use indexmap::IndexMap;
use nilpy_abi::plan::Plan;
use nilpy_ir::core::{CodeKind, Reg};
use nilpy_ir::{machine, typed};
use rustc_hash::FxBuildHasher;

use self::facts::Facts;
use self::heat::Heat;
use self::inference::Guesses;
pub use self::lower::{Addresses, lower};
pub use self::lowerings::Costs;
use self::lowerings::attributes::{self, Attributes};
use self::lowerings::classrefs::{self, Classrefs};
use self::lowerings::signatures::{self, Signatures};
pub use self::program::UserModule;
use self::program::{FunctionId, Program};
use self::shapes::Shapes;
use self::specialise::{Data, Unit};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub costs: Costs,
    /// Give a typed body to every function, not only to those that look hot.
    pub type_everything: bool,
    pub faults: Faults,
}

/// Deliberate miscompilations, with which the property tests show that they would catch one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub copy_without_proof: bool,
    pub drop_defaults: bool,
}

pub struct Optimised {
    /// Machine function `i` of the executable is made from `functions[i]`.
    pub functions: Vec<typed::Function>,
    pub plan: Plan,
    /// Encoded, in the order of their numbers.
    pub exits: Vec<Vec<u8>>,
    /// The zeroed, writable memory that the plan's offsets are in.
    pub data_bytes: u32,
}

/// All that is decided about the whole program before any function is specialised.
struct Analyses {
    options: Options,
    facts: Facts,
    heat: Heat,
    attributes: Attributes,
    signatures: Signatures,
    classrefs: Classrefs,
    shapes: Shapes,
    bodies: IndexMap<FunctionId, machine::FunctionId, FxBuildHasher>,
}

impl Analyses {
    fn new(guesses: &Guesses, options: &Options) -> Self {
        let facts = facts::run(guesses.program);
        let heat = heat::run(guesses, &facts, options.type_everything);
        let attributes = attributes::run(guesses, &facts, &heat, options);
        let signatures = signatures::run(guesses, &heat, &options.costs);
        let classrefs = classrefs::run(guesses, &heat, &options.costs);
        let shapes = shapes::run(guesses, &attributes, &classrefs);
        let typed = guesses.program.function_ids().filter(|&id| heat.has_typed_body(id));
        let bodies = typed.zip((0..).map(machine::FunctionId)).collect();
        Self { options: options.clone(), facts, heat, attributes, signatures, classrefs, shapes, bodies }
    }

    /// A typed body borrows a parameter, unless that would keep a value alive for longer than CPython does.
    fn owns_parameter(&self, program: &Program, function: FunctionId, index: u32) -> bool {
        self.facts.has_finalisers || program[function].flow.writes(Reg(index))
    }
}

pub fn optimise(modules: &[UserModule], options: &Options) -> Optimised {
    let program = Program::new(modules);
    let mut guesses = inference::run(&program);
    let analyses = Analyses::new(&guesses, options);

    let (mut data, mut rewriter) = (Data::default(), scalar::Rewriter::default());
    let mut unit = Unit { guesses: &mut guesses, analyses: &analyses, data: &mut data, rewriter: &mut rewriter };
    let (mut functions, mut exits) = (Vec::new(), Vec::new());
    for &id in analyses.bodies.keys() {
        let body = specialise::run(&mut unit, id, exits.len() as u32);
        functions.push(body.function);
        exits.extend(body.exits.iter().map(nilpy_abi::plan::encode));
    }
    let mut entries = IndexMap::default();
    for &id in analyses.bodies.keys().filter(|&&id| program[id].code.kind == CodeKind::Function) {
        entries.insert(id, functions.len() as u32);
        functions.push(specialise::checked_entry(&mut unit, id));
    }
    let plan = data.plan(&guesses, &analyses, &entries);
    Optimised { functions, plan, exits, data_bytes: data.size() }
}

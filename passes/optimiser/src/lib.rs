//! Turns the user's modules into typed bodies: the fast path beside each hot function's generic body.
//!
//! Analysis picks a lowering and never a meaning. Apart from the few [`facts`], all that it finds is checked at run
//! time, so a wrong guess costs speed and nothing else.

pub mod explain;
mod facts;
mod flow;
mod heat;
mod inference;
mod library;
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
use nilpy_abi::plan::encode;
use nilpy_ir::core::Module;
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
    /// Make guards fail now and then, for the checking mode.
    pub fail_guards: bool,
    pub faults: Faults,
}

/// Deliberate miscompilations, with which the property tests show that they would catch one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub copy_without_proof: bool,
    pub drop_defaults: bool,
}

#[derive(Default)]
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
    /// The typed bodies are numbered from `first_body`.
    fn new(guesses: &Guesses, facts: Facts, options: &Options, first_body: u32) -> Self {
        let heat = heat::run(guesses, &facts, options.type_everything);
        let attributes = attributes::run(guesses, &facts, &heat, options);
        let signatures = signatures::run(guesses, &heat, &options.costs);
        let classrefs = classrefs::run(guesses, &heat, &options.costs);
        let shapes = shapes::run(guesses, &attributes, &classrefs);
        let typed = guesses.program.function_ids().filter(|&id| heat.has_typed_body(id));
        let bodies = typed.zip((first_body..).map(machine::FunctionId)).collect();
        Self { options: options.clone(), facts, heat, attributes, signatures, classrefs, shapes, bodies }
    }

    /// A typed body borrows a parameter, unless that would keep a value alive for longer than CPython does.
    fn owns_parameter(&self, program: &Program, function: FunctionId, index: u32) -> bool {
        self.facts.has_finalisers || program[function].flow.writes(Reg(index))
    }
}

/// `library` names the modules of the library that are compiled, and `load` gives the core IR of one, with its place.
pub fn optimise(
    modules: &[UserModule],
    library: &[&str],
    load: impl Fn(&str) -> Option<(u32, Module)>,
    options: &Options,
) -> Optimised {
    let (program, mut optimised) = (Program::new(modules), Optimised::default());
    let (facts, used) = (facts::run(&program), program.used_names());
    let mut rewriter = scalar::Rewriter::default();
    optimised.add(&program, facts, options, &mut rewriter);

    // Other code writes the library's classes, so they get no shapes.
    let costs = Costs { free: vec!["dynamic-record".into()] };
    let options = Options { costs, fail_guards: options.fail_guards, ..Options::default() };
    let has_hot_code = !optimised.functions.is_empty();
    for name in library.iter().filter(|_| has_hot_code) {
        let hot = library::hot_functions(name, &used);
        if let Some((index, core)) = (!hot.is_empty()).then(|| load(name)).flatten() {
            let program = Program::of_library(UserModule { index, core: &core, is_package: false }, &hot);
            optimised.add(&program, Facts { runs_text: None, ..facts }, &options, &mut rewriter);
        }
    }
    optimised.plan.functions.sort_by_key(|function| function.code);
    optimised
}

impl Optimised {
    /// The list of passes, for some modules that are analysed together.
    fn add(&mut self, program: &Program, facts: Facts, options: &Options, rewriter: &mut scalar::Rewriter) {
        let mut guesses = inference::run(program);
        let analyses = Analyses::new(&guesses, facts, options, self.functions.len() as u32);
        let mut data = Data::after(&self.plan, self.data_bytes, options.fail_guards);
        let mut unit = Unit { guesses: &mut guesses, analyses: &analyses, data: &mut data, rewriter };
        for &id in analyses.bodies.keys() {
            let body = specialise::run(&mut unit, id, self.exits.len() as u32);
            self.functions.push(body.function);
            self.exits.extend(body.exits.iter().map(encode));
        }
        let mut entries = IndexMap::default();
        for &id in analyses.bodies.keys().filter(|&&id| program[id].code.kind == CodeKind::Function) {
            entries.insert(id, self.functions.len() as u32);
            self.functions.push(specialise::checked_entry(&mut unit, id));
        }
        data.add_to(&mut self.plan, &guesses, &analyses, &entries);
        self.data_bytes = data.size();
    }
}

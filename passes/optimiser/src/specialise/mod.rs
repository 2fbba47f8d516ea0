//! Turns a function's core IR into its typed body.
//!
//! The specialiser runs the code on abstract values, and emits what is left to do at run time. It knows something of a
//! value only by proof: a constant, the result of an operation on known values, or a guard that it has emitted.
//! Guesses only choose which guards to emit.
//!
//! A guard that fails leaves through an exit: the runtime rebuilds the frames and goes on in the
//! generic bodies. So the typed body has no rare cases, and an operation that it does not know is just
//! an exit too.
//!
//! | Part | Job |
//! |---|---|
//! | `state` | abstract values, their counts, and how paths fork, merge and exit |
//! | `body`, `grouping`, `entries` | the walk over blocks, which of its paths merge, and the ways in |
//! | `headers`, `invariants` | loop headers, and what they need not check |
//! | `exceptions` | `raise`, and the branches to hot handlers |
//! | `operations` | each operation of the core IR |
//! | `data` | the program's static data and the plan that describes it |

mod body;
mod data;
mod emit;
mod entries;
mod exceptions;
mod grouping;
mod headers;
mod invariants;
mod operations;
mod state;

use la_arena::Arena;
use nilpy_abi::plan::{self, Then};
use nilpy_ir::core::{Code, Point};
use nilpy_ir::graph::{BlockId, Graph};
use nilpy_ir::machine::{Condition, Operand, Value};
use nilpy_ir::typed;
use rustc_hash::FxHashMap;

pub use self::data::Data;
pub use self::emit::decide;
pub use self::entries::checked_entry;
use self::headers::{Contexts, Header};
use self::operations::Lazy;
use self::state::{Path, Slot};
use crate::Analyses;
use crate::inference::Guesses;
use crate::program::{FunctionId, Program, Site};
use crate::scalar::Rewriter;

/// `None` where the current path does not go on: it has exited, or its instruction has ended on each of its branches.
type Flow<T> = Option<T>;

/// What lasts from one function to the next.
pub struct Unit<'u, 'p> {
    pub guesses: &'u mut Guesses<'p>,
    pub analyses: &'u Analyses,
    pub data: &'u mut Data,
    pub rewriter: &'u mut Rewriter,
}

pub struct TypedBody {
    pub function: typed::Function,
    /// The exits, numbered from the `first_exit` given.
    pub exits: Vec<plan::Exit>,
}

/// A function that is running: the typed body's own, or one inlined in it.
#[derive(Clone, Copy)]
struct Frame {
    function: FunctionId,
    /// Where its registers start among the slots. Scratch values come after them.
    base: usize,
    point: Point,
    /// What its instruction does with the result of the frame above.
    then: Then<Slot>,
    /// Its instruction has ended on some path that it forked.
    has_usual_case: bool,
}

impl Frame {
    fn new(function: FunctionId, base: usize) -> Self {
        Self { function, base, point: Point(0), then: Then::Nothing, has_usual_case: false }
    }
}

struct Specialiser<'s, 'p> {
    program: &'p Program<'p>,
    guesses: &'s mut Guesses<'p>,
    analyses: &'s Analyses,
    data: &'s mut Data,
    rewriter: &'s mut Rewriter,
    contexts: &'s mut Contexts,

    out: typed::Function,
    first_exit: u32,
    exits: Vec<plan::Exit>,

    path: Path,
    /// The paths on which the current instruction has ended.
    finished: Vec<Path>,
    /// The paths that are on their way to a handler, each with the depth of its frame.
    caught: Vec<(usize, BlockId, Path)>,
    /// The last instruction was a `super` that has given the method after it too.
    has_inherited: bool,
    frames: Vec<Frame>,
    /// The frame that the body was entered with, which is 0 after a call.
    entered_with: Operand,
    /// The loop headers of the body's own function, and the blocks that start from its frame.
    headers: Vec<Header>,
    frame_entries: Vec<(Point, BlockId)>,
    lazies: Arena<Lazy>,
    /// What each 1-or-0 value tests, and the word that each double was made from.
    conditions: FxHashMap<Value, Condition>,
    double_bits: FxHashMap<Value, Operand>,
    /// Where a source line was last marked.
    marked: Option<(BlockId, Site)>,
    virtuals_made: u32,
    inlined_points: usize,
    deepest_frame: u32,
    calls_out: bool,
    /// A back edge brought something that its header did not expect, so this attempt is void.
    is_stale: bool,
}

pub fn run(unit: &mut Unit, function: FunctionId, first_exit: u32) -> TypedBody {
    // Each attempt that fails widens a context, and they can only widen a few times.
    let mut contexts = Contexts::default();
    loop {
        let mut specialiser = Specialiser::new(unit, &mut contexts, function, first_exit);
        specialiser.whole_body();
        if !specialiser.is_stale {
            let Specialiser { out, exits, .. } = specialiser;
            return TypedBody { function: out, exits };
        }
    }
}

impl<'s, 'p> Specialiser<'s, 'p> {
    fn new(unit: &'s mut Unit<'_, 'p>, contexts: &'s mut Contexts, function: FunctionId, first_exit: u32) -> Self {
        let program = unit.guesses.program;
        let name =
            format!("{}:{}", program.module(program[function].module).name, program[function].code.qualified_name);
        let (graph, layout) = (Graph::default(), Vec::new());
        let mut specialiser = Self {
            program,
            guesses: unit.guesses,
            analyses: unit.analyses,
            data: unit.data,
            rewriter: unit.rewriter,
            contexts,
            out: typed::Function { name, graph, layout, values: Arena::new(), stack_bytes: 0, exits: Arena::new() },
            first_exit,
            exits: Vec::new(),
            path: Path::empty(BlockId::ENTRY),
            finished: Vec::new(),
            caught: Vec::new(),
            has_inherited: false,
            frames: vec![Frame::new(function, 0)],
            entered_with: Operand::Constant(0),
            headers: Vec::new(),
            frame_entries: Vec::new(),
            lazies: Arena::new(),
            conditions: FxHashMap::default(),
            double_bits: FxHashMap::default(),
            marked: None,
            virtuals_made: 0,
            inlined_points: 0,
            deepest_frame: 1,
            calls_out: false,
            is_stale: false,
        };
        let entry = specialiser.new_block(false);
        specialiser.switch_to(Path::empty(entry));
        specialiser
    }

    fn frame(&self) -> Frame {
        self.frames[self.frames.len() - 1]
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the body's own frame stays")
    }

    fn code(&self) -> &'p Code {
        self.program[self.frame().function].code
    }

    fn site(&self) -> Site {
        Site { function: self.frame().function, point: self.frame().point }
    }

    fn has_finalisers(&self) -> bool {
        self.analyses.facts.has_finalisers
    }
}

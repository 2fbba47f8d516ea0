//! Estimates how often code runs, as the depth of the loops around it, through calls.

use nilpy_ir::core::CodeKind;
use nilpy_ir::graph::BlockId;

use crate::facts::{Facts, reads_own_frame};
use crate::inference::Guesses;
use crate::program::{FunctionId, Program, Site};

/// Deeper than this, everything is equally hot.
const HOTTEST: u32 = 3;
/// How many times we suppose that a loop runs.
const TRIPS: u64 = 8;
/// A larger function keeps only its generic body, which compiles in linear time.
const LARGEST_TYPED: usize = 6000;

pub struct Heat {
    depths: Vec<u32>,
    typed: Vec<bool>,
    typeable: Vec<bool>,
    expects_exceptions: bool,
}

pub fn run(guesses: &Guesses, facts: &Facts, type_everything: bool) -> Heat {
    let program = guesses.program;
    let count = guesses.functions.len();
    let mut heat = Heat {
        depths: vec![0; count],
        typed: vec![false; count],
        typeable: vec![false; count],
        expects_exceptions: false,
    };
    for id in program.function_ids() {
        let is_repeated = match program.roots() {
            Some(roots) => roots.contains(&id),
            None => type_everything || guesses.functions[id.index()].escapes || is_recursive(guesses, id),
        };
        heat.depths[id.index()] = u32::from(is_repeated && program[id].code.kind != CodeKind::Module);
    }
    let mut pending: Vec<FunctionId> = program.roots().map_or_else(|| program.function_ids().collect(), Vec::from);
    while let Some(function) = pending.pop() {
        for (&point, callees) in &guesses.functions[function.index()].callees {
            let depth = heat.depth(program, Site { function, point });
            for &callee in callees {
                // What a built-in calls back, such as a sort key, it calls in a loop.
                let depth = depth.max(u32::from(program[callee].code.name.starts_with('<')));
                if depth > heat.depths[callee.index()] {
                    heat.depths[callee.index()] = depth;
                    pending.push(callee);
                }
            }
        }
    }
    for id in program.function_ids().filter(|id| guesses.functions[id.index()].reached && !facts.inspects_frames) {
        let function = &program[id];
        let is_small = function.flow.point_count() <= LARGEST_TYPED;
        heat.typeable[id.index()] = match function.code.kind {
            CodeKind::Module => function.flow.has_loop(),
            CodeKind::Function | CodeKind::Generator | CodeKind::Coroutine => is_small && !reads_own_frame(function),
            CodeKind::Class | CodeKind::AsyncGenerator => false,
        };
        let is_hot = heat.depths[id.index()] > 0 || function.flow.has_loop() && program.roots().is_none();
        heat.typed[id.index()] = heat.typeable[id.index()] && is_hot;
        let mut handlers = function.code.graph.iter().filter_map(|(_, block)| block.head.handler);
        let catches = heat.typed[id.index()] && handlers.any(|handler| heat.is_hot_block(program, id, handler.block));
        heat.expects_exceptions |= catches && !facts.has_finalisers;
    }
    heat
}

impl Heat {
    fn depth(&self, program: &Program, site: Site) -> u32 {
        let flow = &program[site.function].flow;
        (self.depths[site.function.index()] + flow.depth(flow.locate(site.point).0)).min(HOTTEST)
    }

    /// How many times we suppose that the site runs.
    pub fn weight(&self, program: &Program, site: Site) -> u64 {
        TRIPS.pow(self.depth(program, site))
    }

    pub fn is_hot_block(&self, program: &Program, function: FunctionId, block: BlockId) -> bool {
        self.depth(program, Site { function, point: program[function].flow.start(block) }) > 0
    }

    /// Whether typed code raises and catches by itself: some handler is hot, and tracebacks need no variables.
    pub fn expects_exceptions(&self) -> bool {
        self.expects_exceptions
    }

    pub fn has_typed_body(&self, function: FunctionId) -> bool {
        self.typed[function.index()]
    }

    /// Whether it can do without a real frame, in a body of its own or inlined.
    pub fn is_typeable(&self, function: FunctionId) -> bool {
        self.typeable[function.index()]
    }
}

/// Looks for short cycles only, to stay linear; a longer one nearly always has a loop in it too.
fn is_recursive(guesses: &Guesses, start: FunctionId) -> bool {
    const MOST_VISITS: usize = 64;
    let callees = |id: FunctionId| guesses.functions[id.index()].callees.values().flatten().copied().take(MOST_VISITS);
    let mut reached: Vec<FunctionId> = callees(start).collect();
    let mut next = 0;
    while next < reached.len().min(MOST_VISITS) && !reached.contains(&start) {
        for callee in callees(reached[next]) {
            if !reached.contains(&callee) {
                reached.push(callee);
            }
        }
        next += 1;
    }
    reached.contains(&start)
}

//! Lowers a code of the core IR to its generic body: `extern "C" fn(frame, sites, entry) -> Flow`.
//!
//! The body keeps every register in the frame and does the control flow. For most operations it calls the handler of
//! the point's site, which leaves the body unless it gives `Flow::Next`:
//! ```text
//! r2 = r0.x   becomes   site = sites + 7 * SIZE; flow = call [site](frame, site); if flow != Next, return flow
//! ```
//! [`inline`] puts a fast path before some of those calls. What is rare has no code at all: the body hands `raise`,
//! `except` clauses and the fallbacks of fused loops to the interpreter.
//!
//! A body holds no address in the runtime, unless it enters a typed body, so it can be cached across runtimes.

mod inline;

use nilpy_abi::{Flow, layout};
use nilpy_ir::core::{self, Code, CodeKind, Op, Point, Temporaries};
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{
    Address, Builder, Callee, Class, Condition, Edge, Function, Operand, Relation, Terminator, Value, Width,
};
use nilpy_ir::machine::{Inst, SourceLine};

/// How a generic body reaches the code's typed body, at each loop header.
#[derive(Clone, Copy)]
pub struct TypedEntry {
    /// The address of the runtime's `enter_typed`.
    pub enter: u64,
}

/// A module or class body that has no loop runs each operation once, and is smaller as it is.
pub fn is_worth_compiling(code: &Code) -> bool {
    !matches!(code.kind, CodeKind::Module | CodeKind::Class)
        || code.graph.iter().any(|(_, block)| block.head.is_loop_header)
}

/// With a `file`, the body says which of its lines each operation is from.
pub fn lower(code: &Code, name: String, file: Option<u32>, typed: Option<TypedEntry>) -> Function {
    let mut out = Builder::new(name);
    let [frame, sites, entry] = [(); 3].map(|()| out.parameter(BlockId::ENTRY, Class::Word));
    let leave = out.cold_block();
    let flow = out.parameter(leave, Class::Word);
    out.function.graph[leave].end = Terminator::Return(vec![flow.into()]);

    let mut body = Body { file, ..Body::new(code, out, [frame, sites], leave, typed) };
    let temporaries = code.temporaries_at_blocks().expect("the code has been verified");
    for (id, temporaries) in code.graph.ids().zip(temporaries) {
        if let Some(temporaries) = temporaries.filter(|_| body.is_compiled[id.index()]) {
            body.block(id, temporaries);
        }
    }
    body.finish(entry)
}

struct Body<'c> {
    code: &'c Code,
    out: Builder,
    frame: Value,
    sites: Value,
    /// Returns its parameter.
    leave: BlockId,
    typed: Option<TypedEntry>,
    file: Option<u32>,
    block_points: Vec<Point>,
    is_compiled: Vec<bool>,
    /// Whether each block is in a loop, where a fast path is worth its size.
    is_hot: Vec<bool>,
    /// Where each compiled block starts.
    starts: Vec<Option<BlockId>>,
    /// In the order of `Code::entry_points`.
    entries: Vec<BlockId>,
    /// The ends that lead to blocks of the core IR, which may not have been lowered yet.
    pending: Vec<(BlockId, Option<Condition>, [BlockId; 2])>,
}

impl<'c> Body<'c> {
    fn new(
        code: &'c Code,
        out: Builder,
        [frame, sites]: [Value; 2],
        leave: BlockId,
        typed: Option<TypedEntry>,
    ) -> Self {
        let (block_points, is_compiled, is_hot) = (code.block_points(), compiled_blocks(code), hot_blocks(code));
        let (starts, entries, pending) = (vec![None; code.graph.len()], Vec::new(), Vec::new());
        Self {
            code,
            out,
            frame,
            sites,
            leave,
            typed,
            file: None,
            block_points,
            is_compiled,
            is_hot,
            starts,
            entries,
            pending,
        }
    }

    fn mark_line(&mut self, location: core::Location) {
        if let Some(file) = self.file {
            self.out.push(Inst::Line(SourceLine { file, line: location.line }));
        }
    }

    fn start_block(&mut self) -> BlockId {
        self.out.current = self.out.block();
        self.out.current
    }

    fn block(&mut self, id: BlockId, mut temporaries: Temporaries) {
        let (block, first) = (&self.code.graph[id], self.block_points[id.index()]);
        let start = self.start_block();
        self.starts[id.index()] = Some(start);
        if id == BlockId::ENTRY || block.head.is_loop_header {
            self.entries.push(start);
        }
        if block.head.is_loop_header {
            self.safe_point(first);
            self.try_typed(first);
        }
        for (index, inst) in block.insts.iter().enumerate() {
            let point = Point(first.0 + index as u32);
            self.mark_line(inst.location);
            if self.decide_inline(id, point, &block.insts[index..]) {
                return;
            }
            self.instruction(inst, point, &temporaries, self.is_hot[id.index()]);
            inst.for_each_access(|register, access| temporaries.apply(register, access));
            if inst.op.suspends() {
                let (before, resume) = (self.out.current, self.start_block());
                self.out.function.graph[before].end = Terminator::Jump(resume.into());
                self.entries.push(resume);
            }
        }
        self.mark_line(block.end.location);
        self.terminator(&block.end.kind, Point(first.0 + block.insts.len() as u32));
    }

    fn terminator(&mut self, terminator: &core::Terminator, point: Point) {
        match *terminator {
            core::Terminator::Jump(target) => self.pending.push((self.out.current, None, [target; 2])),
            core::Terminator::Branch { condition, then, otherwise } => {
                self.branch_on_bool(condition, [then, otherwise])
            }
            core::Terminator::BranchSet { register, then, otherwise } => {
                self.branch(self.is_set(register), [then, otherwise])
            }
            core::Terminator::Return(_) | core::Terminator::Raise { .. } | core::Terminator::Reraise(_) => {
                let flow = self.call_handler(point);
                self.out.end(Terminator::Return(vec![flow.into()]));
            }
        }
    }

    /// The targets are blocks of the core IR.
    fn branch(&mut self, condition: Condition, targets: [BlockId; 2]) {
        self.pending.push((self.out.current, Some(condition), targets));
    }

    fn site(&self, point: Point) -> Address {
        Address::at(self.sites, point.0 as i32 * layout::site::SIZE)
    }

    /// Calls the handler of the site at `of`, and passes it the site at `point`.
    fn call_handler_of(&mut self, of: Point, point: Point) -> Value {
        let handler = self.out.load(Width::U64, self.site(of).plus(layout::site::HANDLER));
        let site = self.out.address_of(self.site(point));
        let [flow] = self.out.call(Callee::Indirect(handler), [self.frame.into(), site.into()]);
        flow
    }

    fn call_handler(&mut self, point: Point) -> Value {
        self.call_handler_of(point, point)
    }

    fn go_on_or_leave(&mut self, flow: Value, next: BlockId) {
        let goes_on = Condition::Word(Relation::Equal, flow.into(), (Flow::Next as i64).into());
        self.out.branch(goes_on, next, Edge { target: self.leave, arguments: vec![flow.into()] });
        self.out.switch_to(next);
    }

    fn run_handler(&mut self, point: Point) {
        let (flow, next) = (self.call_handler(point), self.out.block());
        self.go_on_or_leave(flow, next);
    }

    /// Uses the extra site after the code's last.
    fn safe_point(&mut self, point: Point) {
        let extra = self.block_points[self.code.graph.len()];
        let limit = self.out.load(Width::U64, self.site(extra).plus(layout::site::DEPTH_LIMIT_ADDRESS));
        let (poll, next) = (self.out.cold_block(), self.out.block());
        self.out.branch(Condition::Memory(Relation::NotEqual, Width::U64, Address::at(limit, 0), 0.into()), next, poll);
        self.out.switch_to(poll);
        let flow = self.call_handler_of(extra, point);
        self.go_on_or_leave(flow, next);
    }

    fn try_typed(&mut self, point: Point) {
        let Some(TypedEntry { enter }) = self.typed else { return };
        let site = self.out.address_of(self.site(point));
        let arguments: [Operand; 2] = [self.frame.into(), site.into()];
        let ([flow], next) = (self.out.call(Callee::Absolute(enter), arguments), self.out.block());
        self.go_on_or_leave(flow, next);
    }

    /// Where a block starts. For one that is not compiled, that hands the frame to the interpreter.
    fn start_of(&mut self, id: BlockId) -> BlockId {
        self.starts[id.index()].unwrap_or_else(|| {
            self.out.current = self.out.cold_block();
            let site = self.out.address_of(self.site(self.block_points[id.index()]));
            self.out.store(Width::U64, Address::at(self.frame, layout::frame::SITE), site);
            self.out.end(Terminator::Return(vec![(Flow::Next as i64).into()]));
            *self.starts[id.index()].insert(self.out.current)
        })
    }

    fn finish(mut self, entry: Value) -> Function {
        for (from, condition, targets) in std::mem::take(&mut self.pending) {
            let [then, otherwise] = targets.map(|target| self.start_of(target).into());
            self.out.function.graph[from].end = match condition {
                Some(condition) => Terminator::Branch { condition, then, otherwise },
                None => Terminator::Jump(then),
            };
        }
        self.out.function.graph[BlockId::ENTRY].end = match self.entries[..] {
            [only] => Terminator::Jump(only.into()),
            _ => Terminator::Switch { index: entry, cases: self.entries.into_iter().map(Edge::from).collect() },
        };
        self.out.finish()
    }
}

/// The blocks with an entry, and those that they lead to on the usual paths.
fn compiled_blocks(code: &Code) -> Vec<bool> {
    let has_entry = |id: BlockId| {
        id == BlockId::ENTRY
            || code.graph[id].head.is_loop_header
            || code.graph[id].insts.iter().any(|inst| inst.op.suspends())
    };
    let mut is_compiled = vec![false; code.graph.len()];
    let mut reached: Vec<_> = code.graph.ids().filter(|&id| has_entry(id)).collect();
    while let Some(id) = reached.pop() {
        let block = &code.graph[id];
        let raises = matches!(block.end.kind, core::Terminator::Raise { .. } | core::Terminator::Reraise(_));
        if raises && !has_entry(id) || std::mem::replace(&mut is_compiled[id.index()], true) {
            continue;
        }
        let is_guard = block.insts.last().is_some_and(|inst| matches!(inst.op, Op::IsBuiltin(..)));
        let successors = <core::Core as nilpy_ir::graph::Vocabulary>::successors(&block.end);
        reached.extend(successors.into_iter().take(if is_guard { 1 } else { 2 }));
    }
    is_compiled
}

/// Blocks are in source order, so a loop runs from its header to the last jump back.
fn hot_blocks(code: &Code) -> Vec<bool> {
    let mut lowest_target = usize::MAX;
    let backwards = code.graph.ids().rev().map(|id| {
        let headers = code.graph.successors(id).into_iter().filter(|&target| code.graph[target].head.is_loop_header);
        lowest_target = headers.map(BlockId::index).fold(lowest_target, usize::min);
        lowest_target <= id.index()
    });
    backwards.collect::<Vec<_>>().into_iter().rev().collect()
}

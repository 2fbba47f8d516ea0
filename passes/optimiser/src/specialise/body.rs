//! The walk over a code's blocks, for the typed body's own function and for each one inlined in it.

use nilpy_abi::Tag;
use nilpy_abi::layout::frame;
use nilpy_abi::plan::{Cause, Then};
use nilpy_abi::primitive::{CONTINUE, YIELDED};
use nilpy_ir::core::{CodeKind, Inst, Op, Terminator};
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{self, Condition};
use nilpy_ir::typed;

use super::emit::equal;
use super::headers::Header;
use super::state::{Path, Progress, Slot, Val};
use super::{Flow, Frame, Specialiser};
use crate::inference::Type;
use crate::program::FunctionId;
use crate::representation::Tags;

/// More paths than this merge before a test, rather than each having its own copy of it.
const MOST_THREADED: usize = 4;

/// Where the walk of one frame has got to.
struct Walk {
    arriving: Vec<Vec<Path>>,
    is_done: Vec<bool>,
    headers: Vec<Header>,
    /// Each has its result in the slot where the frame began.
    returns: Vec<Path>,
}

impl Specialiser<'_, '_> {
    /// Runs the current frame's code from the paths at its start, and gives the paths that return to an outer frame.
    pub(super) fn walk(&mut self, start: Vec<Path>) -> Vec<Path> {
        let (code, flow) = (self.code(), &self.program[self.frame().function].flow);
        let count = code.graph.len();
        let mut walk = Walk {
            arriving: vec![Vec::new(); count],
            is_done: vec![false; count],
            headers: Vec::new(),
            returns: Vec::new(),
        };
        walk.arriving[0] = start;
        for &block in flow.order() {
            self.frame_mut().point = flow.start(block);
            walk.is_done[block.index()] = true;
            let mut paths = std::mem::take(&mut walk.arriving[block.index()]);
            if code.graph[block].head.is_loop_header {
                paths = Vec::from_iter(self.start_loop(block, paths, &mut walk.headers).map(|()| self.take_path()));
            } else if paths.len() > 1 {
                paths.iter_mut().for_each(|path| self.on(path, Self::drop_dead));
            }
            self.block(block, paths, &mut walk);
            let depth = self.frames.len() - 1;
            for (_, handler, path) in self.caught.extract_if(.., |(own, ..)| *own == depth).collect::<Vec<_>>() {
                self.switch_to(path);
                self.go_to(handler, &mut walk);
            }
        }
        if self.frames.len() == 1 {
            self.headers = walk.headers;
        }
        walk.returns
    }

    fn start_loop(&mut self, block: BlockId, mut paths: Vec<Path>, headers: &mut Vec<Header>) -> Flow<()> {
        let is_only_entered_from_frame = paths.is_empty();
        if is_only_entered_from_frame {
            // In a void attempt a path may be missing, and this would widen the contexts for nothing.
            let is_missed = self.is_stale && self.code().kind != CodeKind::Module;
            (self.frames.len() == 1 && !is_missed && self.guesses.reaches(self.site())).then_some(())?;
            self.enter_from_frame(false);
        } else {
            paths.iter_mut().for_each(|path| self.on(path, Self::drop_dead));
            self.merge(paths)?;
        }
        headers.push(Header { has_frame_entry: is_only_entered_from_frame, ..self.open_loop(block)? });
        let exit = self.exit(Cause::Planned);
        self.push(typed::Inst::Poll { exit });
        Some(())
    }

    fn block(&mut self, id: BlockId, mut paths: Vec<Path>, walk: &mut Walk) {
        let block = &self.code().graph[id];
        for (index, inst) in block.insts.iter().enumerate() {
            let follows_super = std::mem::take(&mut self.has_inherited);
            let is_final_test =
                index > 0 && index + 1 == block.insts.len() && matches!(inst.op, Op::Truth { .. } | Op::Is { .. });
            let is_threaded = is_final_test
                && (paths.len() <= MOST_THREADED || matches!(block.insts[index - 1].op, Op::Compare { .. }));
            if !follows_super && !is_threaded {
                paths = self.regroup(paths);
            }
            let is_reached = !paths.is_empty();
            for path in paths {
                self.switch_to(path);
                self.instruction(inst, follows_super);
            }
            paths = std::mem::take(&mut self.finished);
            self.frame_mut().point.0 += 1;
            if matches!(inst.op, Op::Yield(_) | Op::Delegate(_)) && is_reached {
                self.enter_from_frame(false);
                paths.push(self.take_path());
            }
        }
        if matches!(block.end.kind, Terminator::Return(_)) && paths.len() > MOST_THREADED {
            paths = self.regroup(paths);
        }
        let point = self.frame().point;
        for path in paths {
            self.switch_to(path);
            self.frame_mut().point = point;
            self.terminator(&block.end.kind, walk);
        }
    }

    fn instruction(&mut self, inst: &Inst, follows_super: bool) {
        self.frame_mut().has_usual_case = false;
        if let Some(result) = self.operation(&inst.op, follows_super) {
            self.finish(result);
        }
    }

    /// Ends the instruction on the current path.
    pub(super) fn finish(&mut self, result: Slot) {
        let inst = self.program.instruction(self.site()).expect("only instructions have results");
        self.path.progress = Progress::Finished;
        let mut value = self.pass(result);
        if value.guess == Type::NEVER {
            value.guess = self.guesses.result(self.site());
        }
        let (base, result) = (self.scratch_base(), self.scratch(value));
        let others = (base..self.path.slots.len() - 1).map(Slot::Stack);
        for slot in self.taken().into_iter().chain(others) {
            self.release(slot);
        }
        self.write_results(inst, result);
        self.release_from(base);
        self.path.progress = Progress::Unstarted;
        let path = self.take_path();
        self.finished.push(path);
        self.frame_mut().has_usual_case = true;
    }

    /// Exchanges the result with the destination. An operation that writes several registers gives them as a tuple.
    fn write_results(&mut self, inst: &Inst, result: Slot) {
        let several = match &inst.op {
            Op::LoadMethod { receiver, .. } => inst.dst.into_iter().chain([*receiver]).collect(),
            Op::Unpack { targets, .. } => targets.clone(),
            Op::IterStart { state, .. } | Op::ReversedStart { state, .. } | Op::RangeStart { state, .. } => {
                state.registers().to_vec()
            }
            _ => return inst.dst.into_iter().for_each(|dst| self.exchange(self.register(dst), result)),
        };
        let (tuple, _) = self.as_virtual(result).expect("several results");
        for (index, register) in several.into_iter().enumerate() {
            self.exchange(self.register(register), Slot::Field(tuple, index));
        }
    }

    pub(super) fn exchange(&mut self, register: Slot, other: Slot) {
        let old = self.take(register);
        self.path[register] = std::mem::replace(&mut self.path[other], old);
    }

    fn terminator(&mut self, terminator: &Terminator, walk: &mut Walk) -> Flow<()> {
        match *terminator {
            Terminator::Jump(target) => self.go_to(target, walk),
            Terminator::Branch { condition, then, otherwise } => {
                let flag = self.operand(condition);
                let payload = self.payload(flag);
                self.refine(flag, Tag::Bool.into());
                if !matches!(condition, nilpy_ir::core::Operand::Use(_)) {
                    self.take(flag);
                }
                self.path.slots.truncate(self.scratch_base());
                self.branch(self.is_nonzero(payload), [then, otherwise], walk)
            }
            Terminator::BranchSet { register, then, otherwise } => {
                let is_set = self.has_tags(self.register(register), Tags::ANY);
                self.branch(is_set, [then, otherwise], walk)
            }
            Terminator::Return(value) => {
                let value = self.operand(value);
                self.return_value(value, walk)
            }
            _ if !self.analyses.heat.expects_exceptions() => self.leave(Cause::Planned),
            Terminator::Raise { exception: Some(exception), cause } => {
                let (exception, cause) = (self.operand(exception), cause.map(|cause| self.operand(cause)));
                self.raise(exception, cause)
            }
            Terminator::Raise { exception: None, .. } => self.reraise(None),
            Terminator::Reraise(exception) => {
                let exception = self.operand(exception);
                self.reraise(Some(exception))
            }
        }
    }

    fn branch(&mut self, condition: Condition, [then, otherwise]: [BlockId; 2], walk: &mut Walk) -> Flow<()> {
        if let Some(holds) = self.outcome(condition) {
            return self.go_to(if holds { then } else { otherwise }, walk);
        }
        // A branch that can only raise is a guard.
        let code = self.code();
        let raises = |id: BlockId| matches!(code.graph[id].end.kind, Terminator::Raise { .. });
        let other = self.fork(condition);
        self.out.graph[self.path.block].head.cold |= raises(then);
        self.out.graph[other.block].head.cold |= raises(otherwise);
        self.go_to(then, walk);
        self.switch_to(other);
        self.go_to(otherwise, walk)
    }

    fn go_to(&mut self, target: BlockId, walk: &mut Walk) -> Flow<()> {
        let function = &self.program[self.frame().function];
        self.frame_mut().point = function.flow.start(target);
        let runs_once = function.code.kind == CodeKind::Module && function.flow.depth(target) == 0;
        let only_raises = matches!(function.code.graph[target].end.kind, Terminator::Raise { .. })
            && !self.analyses.heat.expects_exceptions();
        if let Some(header) = walk.headers.iter().find(|header| header.core_block == target) {
            self.close_loop(header)
        } else if runs_once || only_raises || walk.is_done[target.index()] {
            self.leave(Cause::Planned)
        } else {
            walk.arriving[target.index()].push(self.take_path());
            None
        }
    }

    fn return_value(&mut self, value: Slot, walk: &mut Walk) -> Flow<()> {
        let base = self.frame().base;
        let is_outermost = self.frames.len() == 1;
        if is_outermost {
            self.evaluate(value)?;
        }
        self.path.progress = Progress::Finished;
        let value = self.take(value);
        let result = self.scratch(value);
        if is_outermost {
            self.own(result);
        }
        (base..self.path.slots.len() - 1).for_each(|index| self.release(Slot::Stack(index)));
        if is_outermost {
            let words = self.words(&[result]);
            if self.code().kind == CodeKind::Function {
                self.push(typed::Inst::CountFrames { frames: -1, when: Some(equal(self.entered_with, 0)) });
            }
            self.end(machine::Terminator::Return(words));
        } else {
            self.path.slots.drain(base..self.path.slots.len() - 1);
            walk.returns.push(self.take_path());
        }
        None
    }

    /// Puts the registers in the real frame, and hands that back: having yielded the value, or for the generic body to
    /// run the current instruction.
    pub(super) fn hand_back(&mut self, yielded: Option<Slot>) -> Flow<Slot> {
        if let Some(value) = yielded {
            let (parts, result) = (self.give_away(value), self.at(self.entered_with, frame::RESULT));
            self.store_parts(result, parts);
            self.taken().into_iter().for_each(|slot| self.release(slot));
        }
        self.release_from(self.scratch_base());
        self.drop_dead();
        (0..self.code().register_count as usize).for_each(|index| self.put_in_frame(Slot::Stack(index)));
        let outcome = if yielded.is_some() { YIELDED } else { CONTINUE };
        self.end(machine::Terminator::Return(vec![outcome.into(), i64::from(self.frame().point.0).into()]));
        None
    }

    /// Runs a callee's code in place. `closure` is its function object; its parameters are the last slots.
    pub(super) fn inline(&mut self, function: FunctionId, closure: Val, then: Then<Slot>) -> Flow<Slot> {
        let code = self.program[function].code;
        let base = self.path.slots.len() - code.parameters.count() as usize;
        self.frame_mut().then = then;
        self.frames.push(Frame::new(function, base));
        self.deepest_frame = self.deepest_frame.max(self.frames.len() as u32);
        self.inlined_points += self.program[function].flow.point_count();
        self.path.progress = Progress::Unstarted;
        self.fill_frame(closure);

        let (start, outer) = (self.take_path(), std::mem::take(&mut self.finished));
        let mut returns = self.walk(vec![start]);
        self.finished = outer;
        self.frames.pop();
        if returns.len() > MOST_THREADED {
            returns = Vec::from_iter(self.merge(returns).map(|()| self.take_path()));
        }
        for path in returns {
            self.switch_to(path);
            if let Some(result) = self.conclude(Slot::Stack(base), then) {
                self.finish(result);
            }
        }
        None
    }
}

//! Raising and catching. Where a handler is hot, an exception is a branch to it; anywhere else, an exit.

use nilpy_abi::Tag;
use nilpy_abi::plan::{Cause, Then};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::Handler;
use nilpy_ir::machine::{Class, Operand};

use super::emit::equal;
use super::state::{Content, Hold, Progress, Slot, Val};
use super::{Flow, Frame, Specialiser};
use crate::inference::Type;
use crate::program::Site;

impl Specialiser<'_, '_> {
    fn handler_of(&self, frame: Frame) -> Option<Handler> {
        let function = &self.program[frame.function];
        function.code.graph[function.flow.locate(frame.point).0].head.handler
    }

    /// A comprehension has a traceback entry of its own, which takes a real frame.
    fn is_in_inlined_scope(&self, frame: Frame) -> bool {
        self.program.location(Site { function: frame.function, point: frame.point }).scope.is_some()
    }

    /// Whether an exception would leave every frame, and nothing could miss them.
    pub(super) fn can_unwind(&self) -> bool {
        let passes = |&frame: &Frame| self.handler_of(frame).is_none() && !self.is_in_inlined_scope(frame);
        !self.has_finalisers() && self.frames.iter().all(passes)
    }

    /// The depth of the frame that would catch an exception, and its handler, if this body is to run that.
    fn catcher(&self) -> Option<(usize, Handler)> {
        let frames = self.frames.iter().enumerate().rev().filter(|_| self.analyses.heat.expects_exceptions());
        let mut frames = frames.take_while(|&(_, &frame)| !self.is_in_inlined_scope(frame));
        let (depth, handler) = frames.find_map(|(depth, &frame)| Some((depth, self.handler_of(frame)?)))?;
        self.analyses
            .heat
            .is_hot_block(self.program, self.frames[depth].function, handler.block)
            .then_some((depth, handler))
    }

    /// Ends the path with a primitive that is sure to raise.
    pub(super) fn raise_by<T>(&mut self, which: Primitive, arguments: &[Operand]) -> Flow<T> {
        self.out.graph[self.path.block].head.cold = true;
        self.primitive::<0>(which, arguments, Class::Word);
        self.raised()
    }

    pub(super) fn catches_here(&self) -> bool {
        self.catcher().is_some()
    }

    /// Goes on only if the call that gave this tag did not raise, where a handler here would catch that.
    pub(super) fn branch_if_raised(&mut self, tag: Operand) -> Flow<()> {
        if !self.catches_here() {
            return Some(());
        }
        self.when(equal(tag, Tag::Unset as i64), Self::raised)
    }

    /// Ends the path: the current instruction has made an exception pending.
    pub(super) fn raised<T>(&mut self) -> Flow<T> {
        if self.catches_here() {
            return self.go_to_handler(self.frames.len());
        }
        let nothing = self.scratch(Val::UNSET);
        self.path.progress = Progress::Result(nothing, Then::Nothing);
        self.leave(Cause::Guard)
    }

    pub(super) fn raise(&mut self, exception: Slot, cause: Option<Slot>) -> Flow<()> {
        let cause = cause.unwrap_or_else(|| self.scratch(Val::UNSET));
        [exception, cause].into_iter().try_for_each(|slot| self.evaluate(slot))?;
        let words = self.words(&[exception, cause]);
        self.raise_by(Primitive::Raise, &words)
    }

    /// Without an exception, it is the one being handled.
    pub(super) fn reraise(&mut self, exception: Option<Slot>) -> Flow<()> {
        let exception = exception.unwrap_or_else(|| self.scratch(Val::UNSET));
        let words = self.words(&[exception]);
        let [is_pending] = self.primitive(Primitive::Reraise, &words, Class::Word);
        self.when(equal(is_pending, 0), |s| s.leave(Cause::Planned))?;
        if self.catches_here() { self.go_to_handler(self.frames.len() - 1) } else { self.leave(Cause::Reraise) }
    }

    /// Leaves the path for the walk of the catching frame. The frames below `noted` get a traceback entry.
    fn go_to_handler<T>(&mut self, noted: usize) -> Flow<T> {
        let (depth, handler) = self.catcher().expect("something catches");
        self.out.graph[self.path.block].head.cold = true;
        self.path.progress = Progress::Finished;
        let (site, frame) = (self.call_site(), self.frames[depth]);
        let first = frame.base + handler.exception.index();
        (first..self.path.slots.len()).rev().for_each(|index| self.release(Slot::Stack(index)));
        self.path.slots.truncate(frame.base + self.program[frame.function].code.register_count as usize);
        let arguments = [site.into(), depth as i64, noted as i64].map(Operand::Constant);
        let [_, exception] = self.primitive(Primitive::Catch, &arguments, Class::Word);
        let exception = Val::held(Content::tagged(Tag::Instance, exception), Hold::Owned);
        self.path.slots[first] = exception.guessed(Type::UNKNOWN);
        self.path.progress = Progress::Unstarted;
        let path = self.take_path();
        self.caught.push((depth, handler.block, path));
        None
    }
}

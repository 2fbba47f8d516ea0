//! Loop headers.
//!
//! A header's context says in what form each slot crosses it. It starts as what the entering path has. If a back edge
//! then brings something else, the context is widened and the whole function is specialised again.

use nilpy_abi::Tag;
use nilpy_ir::core::{CodeKind, LocalKind, Point, Reg};
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{Edge, Operand, Terminator};
use nilpy_terms::integers::Range;
use rustc_hash::FxHashMap;

use super::emit::equal;
use super::invariants::Invariants;
use super::state::{Content, Form, Hold, Known, Slot, Val};
use super::{Flow, Specialiser};
use crate::inference::{Atom, Type};
use crate::program::FunctionId;
use crate::representation::Tags;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    form: Form,
    hold: Hold,
    /// The loop may give the slot another value.
    changes: bool,
}

/// The frames at a header, and the number of slots.
type Key = (Vec<(FunctionId, Point)>, usize);

#[derive(Default)]
pub struct Contexts {
    crossings: FxHashMap<Key, Vec<Crossing>>,
    invariants: FxHashMap<Key, Invariants>,
}

pub struct Header {
    pub core_block: BlockId,
    pub has_frame_entry: bool,
    pub block: BlockId,
    pub context: Vec<Crossing>,
    pub invariants: Invariants,
}

impl Crossing {
    /// Whether the slot holds one value throughout the loop, and that has the tag.
    pub fn keeps(self, tag: Tag) -> bool {
        !self.changes && self.form == Form::Variant(tag.into())
    }
}

/// The few ranges that a guard can check for, so that contexts soon stop widening.
fn coarse(form: Form, changes: bool) -> Form {
    match form {
        Form::Int(range) if changes || range.constant().is_none() => {
            let ranges = [Range::NATURAL, Range::SIGNED, Range::UNSIGNED];
            Form::Int(ranges.into_iter().find(|&wide| range.within(wide)).expect("it fits a word"))
        }
        Form::Flag(_) if changes => Form::Variant(Tag::Bool.into()),
        _ => form,
    }
}

impl Specialiser<'_, '_> {
    fn key(&self) -> Key {
        (self.frames.iter().map(|frame| (frame.function, frame.point)).collect(), self.path.slots.len())
    }

    fn register_at(&self, index: usize) -> Option<Reg> {
        let register = index.checked_sub(self.frame().base)? as u32;
        (register < self.code().register_count).then_some(Reg(register))
    }

    /// Whether the slot is a parameter of the header. In the body's own loops all registers are, as they can also be
    /// entered from a frame.
    fn is_carried(&self, index: usize, crossing: Crossing) -> bool {
        crossing.changes || (self.frames.len() == 1 && self.register_at(index).is_some())
    }

    /// Whether the register has one value from the call on, which the caller, or the real frame, keeps.
    fn is_pinned(&self, register: Reg) -> bool {
        let (function, code) = (self.frame().function, self.code());
        let is_captured = code.locals.get(register.index()).is_some_and(|local| local.kind == LocalKind::Captured);
        let is_lent =
            register.0 < code.parameters.count() && !self.analyses.owns_parameter(self.program, function, register.0);
        code.kind == CodeKind::Function && (is_captured || is_lent)
    }

    /// Leaves only values that can cross an edge, each as narrow as its guess allows.
    fn prepare(&mut self, block: BlockId) -> Flow<()> {
        self.drop_dead();
        for index in 0..self.path.slots.len() {
            let slot = Slot::Stack(index);
            let Some(register) = self.register_at(index) else {
                self.raw_parts_if_unallocated(slot);
                continue;
            };
            self.evaluate(slot)?;
            self.raw_parts_if_unallocated(slot);
            let is_written = self.program[self.frame().function].flow.loop_writes(block, register);
            let is_temporary = register.index() >= self.code().locals.len();
            let guess = self.guesses.register(self.site(), register);
            if is_written || is_temporary || self.path[slot].guess == Type::NEVER {
                self.path[slot].guess = guess;
            }
            if self.is_dead(index) {
                let unset = self.guesses.types.of(Atom::Unset);
                self.path[slot].guess = self.guesses.types.join(self.path[slot].guess, unset);
            }
            if is_written || !self.is_dead(index) {
                self.expect(slot)?;
            }
            match (&self.guesses.atoms(guess)[..], self.content(slot)) {
                ([Atom::Word], Content::Int { .. }) if is_written => self.narrow_to_unsigned(slot)?,
                (&[Atom::Literal(step)], Content::Int { .. }) if is_temporary && !is_written => {
                    self.narrow_range(slot, Range::exactly(step))?;
                }
                (&[Atom::Flag(flag)], old @ Content::Variant { .. }) if !is_written => {
                    self.conform(slot, Form::Flag(flag))?;
                    self.replace_content(old, Val::bool(i64::from(flag).into()).content);
                }
                _ if is_written && self.may_drop_early(index) => self.release(slot),
                _ => {}
            }
        }
        Some(())
    }

    pub(super) fn raw_parts_if_unallocated(&mut self, slot: Slot) {
        if matches!(self.content(slot), Content::Virtual(_) | Content::Lazy(_)) {
            self.raw_parts(slot);
        }
    }

    fn widened(&self, crossing: Crossing, value: Val) -> Crossing {
        let form = coarse(self.wider(crossing.form, self.form_of(value.content)), crossing.changes);
        let hold = match (crossing.hold, Val::held(value.content, value.hold).hold) {
            (Hold::InFrame, _) => Hold::InFrame,
            (_, Hold::InFrame) if value.content.counted_payload().is_none() => crossing.hold,
            (Hold::Owned, _) | (_, Hold::Owned | Hold::InFrame) => Hold::Owned,
            (Hold::Borrowed, _) | (_, Hold::Borrowed) => Hold::Borrowed,
            _ => Hold::Stable,
        };
        Crossing { form, hold, ..crossing }
    }

    fn first_crossing(&mut self, block: BlockId, index: usize) -> Crossing {
        let (slot, register) = (Slot::Stack(index), self.register_at(index));
        let changes =
            register.is_some_and(|register| self.program[self.frame().function].flow.loop_writes(block, register));
        let is_own = self.frames.len() == 1 && register.is_some();
        // A generator would otherwise store at each `yield` what the loop never changes.
        let stays_in_frame =
            is_own && !changes && self.code().kind != CodeKind::Function && !self.path[slot].is_unset();
        if stays_in_frame && matches!(self.content(slot), Content::Static(_)) {
            self.make_variant(slot);
        }
        let value = self.path[slot];
        // What nothing reads may have been dropped on the way from another entry.
        let form = match self.form_of(value.content) {
            _ if stays_in_frame && self.is_dead(index) => Form::Variant(Tags::ANY.with(Tag::Unset)),
            form if is_own && self.is_dead(index) => Form::Variant(self.tags_of_form(form).with(Tag::Unset)),
            form => form,
        };
        let hold = match value.hold {
            _ if stays_in_frame => Hold::InFrame,
            Hold::InFrame => Val::held(value.content, Hold::Owned).hold,
            hold => hold,
        };
        Crossing { form: if is_own || changes { coarse(form, changes) } else { form }, hold, changes }
    }

    /// Makes the header, and goes on in it.
    pub(super) fn open_loop(&mut self, core_block: BlockId) -> Flow<Header> {
        self.prepare(core_block)?;
        let invariants = self.contexts.invariants.get(&self.key()).cloned().unwrap_or_default();
        self.check_invariants(&invariants)?;
        let earlier = self.contexts.crossings.remove(&self.key());
        let mut context = Vec::new();
        for index in 0..self.path.slots.len() {
            let mut crossing = self.first_crossing(core_block, index);
            if let Some(earlier) = earlier.as_ref().map(|context| context[index]) {
                let form =
                    if earlier.changes { coarse(self.wider(earlier.form, crossing.form), true) } else { crossing.form };
                let hold = [Hold::InFrame, Hold::Owned, Hold::Borrowed]
                    .into_iter()
                    .find(|hold| [earlier.hold, crossing.hold].contains(hold));
                crossing = Crossing { form, hold: hold.unwrap_or(Hold::Stable), changes: earlier.changes };
            }
            // What a frame brings in is not stable unless that frame goes on keeping it.
            let is_pinned = self.register_at(index).is_none_or(|register| self.is_pinned(register));
            if self.frames.len() == 1 && crossing.hold == Hold::Stable && !is_pinned {
                crossing.hold = Hold::Borrowed;
            }
            context.push(crossing);
        }
        self.contexts.crossings.insert(self.key(), context.clone());

        let header = Header { core_block, has_frame_entry: false, block: self.new_block(false), context, invariants };
        self.jump_to(&header);
        self.continue_in(header.block);
        for (index, &crossing) in header.context.iter().enumerate() {
            if self.is_carried(index, crossing) {
                let content = self.content_in(crossing.form, |s, class| s.parameter(header.block, class).into());
                self.path.slots[index] = Val::held(content, crossing.hold).guessed(self.path.slots[index].guess);
            }
        }
        self.path.known = Known::default();
        self.learn_invariants(&header);
        Some(header)
    }

    fn jump_to(&mut self, header: &Header) {
        let mut arguments = Vec::new();
        for (index, &crossing) in header.context.iter().enumerate() {
            if self.is_carried(index, crossing) {
                arguments.extend(self.cross(Slot::Stack(index), crossing.form, crossing.hold));
            } else if crossing.hold == Hold::Owned && self.path.slots[index].hold == Hold::Borrowed {
                self.own(Slot::Stack(index));
            }
        }
        self.end(Terminator::Jump(Edge { target: header.block, arguments }));
    }

    /// Ends the path with a back edge.
    pub(super) fn close_loop(&mut self, header: &Header) -> Flow<()> {
        self.prepare(header.core_block)?;
        if !self.contexts.invariants.contains_key(&self.key())
            && let Some(found) = self.find_invariants(header)
        {
            self.contexts.invariants.insert(self.key(), found);
            self.is_stale = true;
        }
        self.check_invariants(&header.invariants)?;
        let mut widened = Vec::new();
        for (index, &crossing) in header.context.iter().enumerate() {
            let slot = Slot::Stack(index);
            let was_dropped = self.path[slot].is_unset()
                && crossing.form != Form::Variant(Tag::Unset.into())
                && crossing.hold != Hold::InFrame;
            let changes = crossing.changes || was_dropped;
            // After a `yield`, the path knows less of a value that is still the same.
            if !changes && self.is_carried(index, crossing) && self.path[slot].hold == Hold::InFrame {
                self.conform(slot, crossing.form)?;
            }
            let wider = self.widened(Crossing { changes, ..crossing }, self.path[slot]);
            widened.push(if changes { wider } else { Crossing { hold: wider.hold, ..crossing } });
        }
        if widened == header.context {
            self.jump_to(header);
            return None;
        }
        self.is_stale = true;
        let mut known = self.contexts.crossings.remove(&self.key()).expect("the header has a context");
        for ((known, wider), old) in known.iter_mut().zip(widened).zip(&header.context) {
            if wider != *old {
                let hold = if known.hold == Hold::Owned { Hold::Owned } else { wider.hold };
                *known = Crossing {
                    form: self.wider(known.form, wider.form),
                    hold,
                    changes: known.changes || wider.changes,
                };
            }
        }
        self.contexts.crossings.insert(self.key(), known);
        None
    }

    /// Exits unless the value has the form.
    fn conform(&mut self, slot: Slot, form: Form) -> Flow<()> {
        match form {
            Form::Int(range) if range.within(Range::SIGNED) => {
                self.narrow(slot, Tag::Int).and_then(|()| self.narrow_range(slot, range))
            }
            Form::Int(range) => self.narrow_to_unsigned(slot).and_then(|()| self.narrow_range(slot, range)),
            Form::Float => self.narrow(slot, Tag::Float),
            Form::Variant(tags) => self.narrow(slot, tags),
            Form::Flag(flag) => {
                self.narrow(slot, Tag::Bool)?;
                let payload = self.payload(slot);
                self.guard(equal(payload, i64::from(flag)))
            }
            Form::Static(value) => {
                let known = self.scratch(Val::known(value));
                let is_same = self.is_identical(slot, known);
                self.path.slots.pop();
                self.guard(is_same)?;
                self.release(slot);
                self.path[slot] = Val::known(value);
                Some(())
            }
        }
    }

    /// Enters a loop of the body's own function from its generic body.
    pub(super) fn enter_loop_from_frame(&mut self, header: &Header) -> Flow<()> {
        self.enter_from_frame(true);
        let registers = self.code().register_count as usize;
        for (index, crossing) in header.context[..registers].iter().enumerate() {
            let slot = Slot::Stack(index);
            // The generic body keeps dead values that we have dropped.
            if self.is_dead(index) && crossing.hold != Hold::InFrame {
                let kept = if self.has_finalisers() {
                    self.tags_of_form(crossing.form).and(Tags::COUNTED)
                } else {
                    Tags::NONE
                };
                if kept == Tags::NONE {
                    let is_silent = Tags::ANY.with(Tag::Unset).without(if self.has_finalisers() {
                        Tags::COUNTED.without(Tags::LEAVES)
                    } else {
                        Tags::NONE
                    });
                    self.narrow(slot, is_silent)?;
                    self.release(slot);
                }
            }
            self.conform(slot, crossing.form)?;
        }
        self.check_invariants(&header.invariants)?;
        for (index, crossing) in header.context[..registers].iter().enumerate() {
            let slot = Slot::Stack(index);
            match crossing.hold {
                Hold::Borrowed => self.borrow_from_elsewhere(slot)?,
                Hold::Stable if self.content(slot).counted_payload().is_some() => self.path[slot].hold = Hold::Stable,
                _ => {}
            }
        }
        self.jump_to(header);
        None
    }

    /// Gives up the frame's count of a value; or exits if that is the only one.
    fn borrow_from_elsewhere(&mut self, slot: Slot) -> Flow<()> {
        use nilpy_ir::machine::{Condition, Inst, Relation, Width};
        let Some(payload) = self.content(slot).counted_payload() else { return Some(()) };
        let (count, is_counted) =
            (self.at(payload, nilpy_abi::layout::header::COUNT), self.has_tags(slot, Tags::COUNTED));
        self.either(
            is_counted,
            false,
            |s| {
                s.guard_in_place(Condition::Memory(Relation::Above, Width::U32, count, Operand::Constant(1)));
                s.push(nilpy_ir::typed::Inst::Machine(Inst::AddToMemory {
                    width: Width::U32,
                    address: count,
                    amount: -1,
                    when: None,
                }));
            },
            |_| {},
        );
        self.leave_frame(slot);
        self.path[slot].hold = Hold::Borrowed;
        Some(())
    }
}

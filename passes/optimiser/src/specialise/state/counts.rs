//! Reference counts.
//!
//! A value that is loaded or copied starts out borrowed, and gets a count of its own only if it is still needed when
//! something could free it: at a release, or at a call that may run Python. Many never do.

use nilpy_abi::Tag;
use nilpy_abi::layout::{frame, variant};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine::{Address, Class, Operand, Value, Width};
use nilpy_ir::typed::Inst;

use super::{Content, Hold, Progress, Slot, Val};
use crate::representation::Tags;
use crate::specialise::Specialiser;

impl Specialiser<'_, '_> {
    fn count(&mut self, content: Content, make: impl FnOnce(Value, Option<Value>) -> Inst) {
        if let Content::Variant { tag, payload, tags } = content
            && tags.meets(Tags::COUNTED)
        {
            let tag = (!tags.within(Tags::COUNTED)).then(|| self.value(tag, Class::Word));
            let payload = self.value(payload, Class::Word);
            self.push(make(payload, tag));
        }
    }

    pub(in crate::specialise) fn retain(&mut self, content: Content) {
        self.count(content, |payload, tag| Inst::Retain { payload, tag });
    }

    pub(in crate::specialise) fn emit_release(&mut self, content: Content) {
        let Content::Variant { tags, .. } = content else { return };
        let at_zero = match tags.and(Tags::COUNTED).only() {
            Some(Tag::Str) => Primitive::FreeStr,
            Some(Tag::Tuple) => Primitive::FreeTuple,
            Some(Tag::List) => Primitive::FreeList,
            Some(Tag::Instance) => Primitive::FreeInstance,
            _ => Primitive::Free,
        };
        self.count(content, |payload, tag| Inst::Release { payload, tag, at_zero });
    }

    /// Goes back to borrowing a value. If nothing else holds it after all, it dies late, so no finaliser may exist.
    pub(in crate::specialise) fn give_back(&mut self, slot: Slot) {
        self.count(self.content(slot), |payload, tag| Inst::Release { payload, tag, at_zero: Primitive::Park });
        self.path[slot].hold = Hold::Borrowed;
    }

    /// Makes the slot own its value.
    pub(in crate::specialise) fn own(&mut self, slot: Slot) {
        if matches!(self.content(slot), Content::Static(_) | Content::Lazy(_) | Content::Virtual(_)) {
            self.make_variant(slot);
        }
        let value = self.path[slot];
        match value.hold {
            Hold::Owned => {}
            Hold::InFrame => self.leave_frame(slot),
            Hold::Stable | Hold::Borrowed => {
                self.retain(value.content);
                self.path[slot] = Val::held(value.content, Hold::Owned).guessed(value.guess);
            }
        }
    }

    pub(in crate::specialise) fn frame_register(&mut self, index: usize) -> Address {
        self.at(self.entered_with, frame::REGISTERS + index as i32 * variant::SIZE)
    }

    /// Takes over a value that the real frame holds.
    pub(in crate::specialise) fn leave_frame(&mut self, slot: Slot) {
        let value = self.path[slot];
        if let (Slot::Stack(index), Hold::InFrame) = (slot, value.hold) {
            if !value.is_unset() {
                let register = self.frame_register(index);
                self.store(Width::U64, register.plus(variant::TAG), Tag::Unset as i64);
            }
            self.path[slot] = Val::held(value.content, Hold::Owned).guessed(value.guess);
        }
    }

    /// Moves a register's value to the real frame, keeping what is known of it.
    pub(in crate::specialise) fn put_in_frame(&mut self, slot: Slot) {
        let Slot::Stack(index) = slot else { unreachable!("only registers are in the frame") };
        if self.path[slot].hold != Hold::InFrame && !self.path[slot].is_unset() {
            self.own(slot);
            let (register, parts) = (self.frame_register(index), self.raw_parts(slot));
            self.store_parts(register, parts);
        }
        self.path[slot].hold = Hold::InFrame;
    }

    /// Gives the value as a variant with a count that is the receiver's to keep; a float's payload stays a double.
    /// The slot keeps a borrowed copy if the count was its own and the instruction is done with it.
    pub(in crate::specialise) fn hand_over(&mut self, slot: Slot) -> (Operand, Operand) {
        let (tag, payload) = self.raw_parts(slot);
        if self.path[slot].hold == Hold::Owned && self.is_spare(slot) {
            self.path[slot].hold = Hold::Borrowed;
        } else {
            self.retain(Content::Variant { tag, payload, tags: self.tags(slot) });
        }
        (tag, payload)
    }

    /// The same, for a receiver that may free it before the instruction ends.
    pub(in crate::specialise) fn give_away(&mut self, slot: Slot) -> (Operand, Operand) {
        let parts = self.hand_over(slot);
        self.forget_if_spare(slot);
        parts
    }

    pub(in crate::specialise) fn forget_if_spare(&mut self, slot: Slot) {
        if self.is_spare(slot) && self.path[slot].hold == Hold::Borrowed {
            self.path[slot] = Val::UNSET;
        }
    }

    /// Whether the slot is emptied when the instruction ends.
    pub(in crate::specialise) fn is_spare(&self, slot: Slot) -> bool {
        matches!(slot, Slot::Stack(index) if index >= self.scratch_base() || self.taken().contains(&slot))
    }

    /// The value for another slot: moved if this one is spare, and otherwise borrowed.
    pub(in crate::specialise) fn pass(&mut self, slot: Slot) -> Val {
        if !self.is_spare(slot) {
            return self.path[slot].alias();
        }
        self.take(slot)
    }

    pub(in crate::specialise) fn take(&mut self, slot: Slot) -> Val {
        self.leave_frame(slot);
        std::mem::replace(&mut self.path[slot], Val::UNSET)
    }

    /// Empties the slot.
    pub(in crate::specialise) fn release(&mut self, slot: Slot) {
        let value = self.take(slot);
        if let Content::Virtual(id) = value.content {
            return self.release_virtual(id);
        }
        let (Hold::Owned, Content::Variant { tags, .. }) = (value.hold, value.content) else { return };
        self.drop_dead_borrows();
        if let Some(heir) =
            self.path.values_mut().find(|other| other.hold == Hold::Borrowed && other.content == value.content)
        {
            heir.hold = Hold::Owned;
            return;
        }
        let is_kept = self.path.values().any(|other| other.hold != Hold::Borrowed && other.content == value.content);
        let is_leaf = tags.and(Tags::COUNTED).within(Tags::LEAVES);
        if !is_kept {
            self.secure(if is_leaf { tags } else { Tags::COUNTED });
        }
        self.emit_release(value.content);
        if self.has_finalisers() && !is_leaf && !is_kept {
            self.path.known.forget_heap();
            self.calls_out = true;
        }
    }

    /// Releases what a store has replaced. The instruction is done with its operands, so they need no counts for this.
    pub(in crate::specialise) fn release_replaced(&mut self, old: Slot) {
        self.path.progress = Progress::Finished;
        let scratch = (self.scratch_base()..self.path.slots.len()).map(Slot::Stack);
        self.taken().into_iter().chain(scratch).for_each(|slot| self.forget_if_spare(slot));
        self.release(old);
    }

    /// Empties and removes the scratch slots from `base` up.
    pub(in crate::specialise) fn release_from(&mut self, base: usize) {
        for index in base..self.path.slots.len() {
            self.release(Slot::Stack(index));
        }
        self.path.slots.truncate(base);
    }

    /// Gives a count to each borrowed value that may have one of the tags, and that no other slot keeps alive.
    pub(in crate::specialise) fn secure(&mut self, endangered: Tags) {
        for slot in self.path.all_slots() {
            let value = self.path[slot];
            let is_kept = |other: &Val| other.hold != Hold::Borrowed && other.content == value.content;
            if value.hold == Hold::Borrowed && self.tags(slot).meets(endangered) && !self.path.values().any(is_kept) {
                self.own(slot);
            }
        }
    }

    /// Forgets the variables that nothing will read, where that takes no code and no finaliser could tell.
    pub(in crate::specialise) fn drop_dead_borrows(&mut self) {
        for index in 0..self.path.slots.len() {
            let value = self.path.slots[index];
            let is_free =
                matches!(value.hold, Hold::Stable | Hold::Borrowed) && !matches!(value.content, Content::Virtual(_));
            if is_free && !value.is_unset() && self.may_drop_early(index) {
                self.path.slots[index] = Val::UNSET;
            }
        }
    }

    /// Also releases those of the current frame that have a count.
    pub(in crate::specialise) fn drop_dead(&mut self) {
        self.drop_dead_borrows();
        for index in self.frame().base..self.scratch_base() {
            if !self.path.slots[index].is_unset()
                && self.path.slots[index].hold != Hold::InFrame
                && self.may_drop_early(index)
            {
                self.release(Slot::Stack(index));
            }
        }
    }

    pub(in crate::specialise) fn may_drop_early(&self, index: usize) -> bool {
        let is_silent =
            || !self.has_finalisers() || self.tags(Slot::Stack(index)).and(Tags::COUNTED).within(Tags::LEAVES);
        self.is_dead(index) && is_silent()
    }

    /// Prepares for a call that may run any code. Gives the site by which a stack walk finds the frames.
    pub(in crate::specialise) fn before_python(&mut self) -> u32 {
        self.drop_dead_borrows();
        self.secure(Tags::COUNTED);
        self.path.known.forget_heap();
        self.path.calls += 1;
        self.calls_out = true;
        self.call_site()
    }
}

//! Loads and stores of variants.

use nilpy_abi::Tag;
use nilpy_abi::layout::{slot, variant};
use nilpy_ir::machine::{Address, Class, Condition, Operand, Relation, Width, WordOp};
use nilpy_terms::integers::Range;

use super::{Content, Hold, Slot, Val};
use crate::inference::Type;
use crate::representation::{Expected, Tags};
use crate::specialise::emit::{compare, equal};
use crate::specialise::{Flow, Specialiser};

/// A place in memory that holds one variant, whose tag is its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// Always set, and never changed.
    TupleItem,
    /// A closure's variable.
    Variable,
    /// An instance's field. `is_copy` if it may hold a value and yet not be the instance's own.
    Field { is_copy: bool },
    /// A dict's value, which is always set. It may be a global too, so its content is not remembered.
    Entry,
    /// A global or a class attribute.
    Namespace,
}

impl Specialiser<'_, '_> {
    pub(in crate::specialise) fn store_parts(&mut self, address: Address, (tag, payload): (Operand, Operand)) {
        self.store(Width::U64, address.plus(variant::TAG), tag);
        self.store(Width::U64, address.plus(variant::PAYLOAD), payload);
    }

    /// Puts variants in scratch memory, and gives its address. They are borrowed unless `consumed`.
    pub(in crate::specialise) fn in_memory(&mut self, slots: &[Slot], consumed: bool) -> Operand {
        let parts: Vec<_> =
            slots.iter().map(|&slot| if consumed { self.hand_over(slot) } else { self.raw_parts(slot) }).collect();
        let start = self.stack(slots.len().max(1));
        for ((parts, index), &slot) in parts.into_iter().zip(0..).zip(slots) {
            self.store_parts(start.plus(index * variant::SIZE), parts);
            if consumed {
                self.forget_if_spare(slot);
            }
        }
        self.address_of(start)
    }

    /// Whatever is there, with no guard.
    pub(in crate::specialise) fn load_any(&mut self, address: Address, tags: Tags, hold: Hold) -> Val {
        let tag = self.load(Class::Word, Width::U8, address.plus(variant::TAG));
        let payload = self.load(Class::Word, Width::U64, address.plus(variant::PAYLOAD));
        Val::variant(tag, payload, tags, hold)
    }

    /// A payload whose tag is known.
    pub(in crate::specialise) fn load_payload(&mut self, address: Address, tag: Tag) -> Content {
        match tag {
            Tag::Float => Content::Float(self.load(Class::Double, Width::U64, address)),
            Tag::Int => Content::Int { bits: self.load(Class::Word, Width::U64, address), range: Range::SIGNED },
            _ => {
                let payload = self.load(Class::Word, Width::U64, address);
                self.unboxed(tag, payload)
            }
        }
    }

    /// Borrows what the cell holds, and guards its guess. Exits if it is unset.
    pub(in crate::specialise) fn load_cell(&mut self, address: Address, cell: Cell, guess: Type) -> Flow<Slot> {
        let is_item = matches!(cell, Cell::TupleItem | Cell::Entry);
        if let Some(content) = self.path.known.content_at(address).filter(|_| !is_item) {
            return Some(self.scratch(Val::held(content, Hold::Borrowed).guessed(guess)));
        }
        let expected = self.expected_of(guess);
        let value = if let (Some(tag), false) = (expected.tags.only(), expected.is_open) {
            self.guard(Condition::Memory(Relation::Equal, Width::U8, address, (tag as i64).into()))?;
            Val::held(self.load_payload(address.plus(variant::PAYLOAD), tag), Hold::Borrowed)
        } else {
            let tags = if is_item { Tags::ANY } else { Tags::ANY.with(Tag::Unset) };
            self.load_any(address, tags, Hold::Borrowed)
        };
        let loaded = self.scratch(value.guessed(guess));
        self.expect(loaded)?;
        self.narrow(loaded, Tags::ANY)?;
        if !is_item {
            self.path.known.loaded(address, self.path[loaded].content);
        }
        Some(loaded)
    }

    /// Stores a value, and releases the one that was there, which `old_guess` describes. `first_store` emits what must
    /// happen when there was none.
    pub(in crate::specialise) fn store_cell(
        &mut self,
        address: Address,
        cell: Cell,
        value: Slot,
        old_guess: Type,
        first_store: impl FnOnce(&mut Self),
    ) -> Flow<()> {
        self.evaluate(value)?;
        let (tag, _) = self.raw_parts(value);
        let Expected { tags: old_tags, is_open } = self.expected_of(old_guess);
        let cached = self.path.known.content_at(address);
        let old_is_scalar = !is_open && !old_tags.meets(Tags::COUNTED);
        // In a namespace the next byte is read too, so that a watched slot looks like no tag at all.
        let width = if cell == Cell::Namespace { Width::U16 } else { Width::U8 };
        let is_plain = !matches!(cell, Cell::Namespace | Cell::Entry | Cell::Field { is_copy: true });
        let is_initialising = self.code().name == "__init__";

        let old = if let Some(content) = cached.filter(|_| is_plain) {
            let old = self.scratch(Val::held(content, Hold::Owned));
            if self.tags(old).only().is_none() || self.tags(old) != self.tags(value) {
                self.store(Width::U8, address, tag);
            }
            old
        } else if old_is_scalar
            && cell != (Cell::Field { is_copy: true })
            && old_tags.only().is_some()
            && !is_initialising
        {
            let has_same_tag = Condition::Memory(Relation::Equal, width, address, tag);
            self.unless(has_same_tag, [], true, |s| {
                let old_tag = s.load(Class::Word, width, address);
                s.replace_tag(address, cell, (old_tag, tag), Tag::FIRST_COUNTED as i64, first_store);
                []
            });
            self.scratch(Val::UNSET)
        } else {
            let old_tag = self.load(Class::Word, width, address);
            let payload = self.load(Class::Word, Width::U64, address.plus(variant::PAYLOAD));
            let limit = if old_is_scalar { Tag::FIRST_COUNTED as i64 } else { 256 };
            self.replace_tag(address, cell, (old_tag, tag), limit, first_store);
            let tags = if old_is_scalar { Tags::ANY.without(Tags::COUNTED) } else { Tags::ANY };
            self.scratch(Val::variant(old_tag, payload, tags.with(Tag::Unset), Hold::Owned))
        };
        let (_, payload) = self.hand_over(value);
        self.store(Width::U64, address.plus(variant::PAYLOAD), payload);
        self.path.known.stored(address, self.path[value].content);
        self.release_replaced(old);
        Some(())
    }

    /// Exits unless the old tag is below `limit`.
    fn replace_tag(
        &mut self,
        address: Address,
        cell: Cell,
        (old, new): (Operand, Operand),
        limit: i64,
        first_store: impl FnOnce(&mut Self),
    ) {
        if cell == Cell::Namespace {
            // Binding a name for the first time adds it to the dict, which is the generic body's job.
            let below = self.word(WordOp::Subtract, old, 1);
            self.guard_in_place(compare(Relation::Below, below, limit - 1));
        } else if limit < 256 {
            self.guard_in_place(compare(Relation::Below, old, limit));
        }
        if let Cell::Field { is_copy } = cell {
            let is_new = if is_copy {
                Condition::Memory(Relation::Equal, Width::U32, address.plus(slot::STAMP), 0.into())
            } else {
                equal(old, Tag::Unset as i64)
            };
            self.unless(is_new.negated(), [], self.code().name != "__init__", |s| {
                first_store(s);
                []
            });
        }
        self.store(Width::U8, address, new);
    }
}

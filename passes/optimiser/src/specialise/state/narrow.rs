//! Learning a value's tag by a guard or a branch, and turning values back into variants.

use nilpy_abi::Tag;
use nilpy_abi::layout::variant;
use nilpy_ir::machine::{Class, Condition, Operand, Relation, UnaryOp, Width, WordOp};
use nilpy_terms::integers::Range;

use super::{Content, Hold, Slot, Val};
use crate::inference::Type;
use crate::representation::{Expected, Tags};
use crate::specialise::emit::{always, compare, equal, in_data};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    /// The tags that the value is proved to be among.
    pub(in crate::specialise) fn tags(&self, slot: Slot) -> Tags {
        match self.content(slot) {
            Content::Variant { tags, .. } => tags,
            Content::Int { range, .. } if range.within(Range::SIGNED) => Tag::Int.into(),
            Content::Int { .. } => Tags::WORD,
            Content::Float(_) => Tag::Float.into(),
            Content::Static(value) => value.tag(self.program).map_or(Tags::ANY, Tags::from),
            Content::Lazy(_) => Tags::WORD.with(Tag::BigInt),
            Content::Virtual(id) => self.path.virtuals[&id].tag().into(),
        }
    }

    pub(in crate::specialise) fn is(&self, slot: Slot, tag: Tag) -> bool {
        self.tags(slot) == tag.into()
    }

    pub(in crate::specialise) fn expected_of(&self, guess: Type) -> Expected {
        Expected::of(self.guesses, guess)
    }

    /// What the guess expects, as far as proof allows it.
    pub(in crate::specialise) fn expected(&self, slot: Slot) -> Expected {
        let (proved, guessed) = (self.tags(slot), self.expected_of(self.path[slot].guess));
        let tags = guessed.tags.and(proved);
        let is_vague = proved.bits().count_ones() > 4;
        if is_vague {
            Expected { tags, is_open: guessed.is_open || tags == Tags::NONE }
        } else if guessed.is_open || tags == Tags::NONE {
            Expected { tags: proved, is_open: false }
        } else {
            Expected { tags, is_open: false }
        }
    }

    /// Guards the value's guess, if that leaves it cheaper to work with.
    pub(in crate::specialise) fn expect(&mut self, slot: Slot) -> Flow<()> {
        if !matches!(self.content(slot), Content::Variant { .. }) {
            return Some(());
        }
        match self.expected(slot) {
            Expected { is_open: true, .. } => Some(()),
            Expected { tags: Tags::WORD, .. } => self.narrow_to_unsigned(slot),
            Expected { tags, .. } if tags.only().is_some() || !tags.meets(Tags::COUNTED) => self.narrow(slot, tags),
            _ => Some(()),
        }
    }

    /// Exits unless the value has one of the tags.
    pub(in crate::specialise) fn narrow(&mut self, slot: Slot, tags: impl Into<Tags>) -> Flow<()> {
        let tags = tags.into();
        if matches!(self.content(slot), Content::Lazy(_)) {
            self.evaluate(slot)?;
        }
        let condition = self.has_tags(slot, tags);
        self.guard(condition)?;
        self.refine(slot, tags);
        Some(())
    }

    /// Exits unless the value is an integer in `0..2**64`.
    pub(in crate::specialise) fn narrow_to_unsigned(&mut self, slot: Slot) -> Flow<()> {
        self.evaluate(slot)?;
        if let Content::Int { range, .. } = self.content(slot) {
            return self.narrow_range(slot, range.intersection(Range::UNSIGNED));
        }
        if !self.tags(slot).meets(Tags::WORD) {
            return self.guard(always(false));
        }
        let (old, (tag, bits)) = (self.content(slot), self.parts(slot));
        let needed = self.tag_of_unsigned(bits);
        self.guard(equal(tag, needed))?;
        self.replace_content(old, Content::Int { bits, range: Range::UNSIGNED });
        Some(())
    }

    /// Exits unless an unboxed integer is in the range, which differs from its own only by the sign bit, or is a constant.
    pub(in crate::specialise) fn narrow_range(&mut self, slot: Slot, wanted: Range) -> Flow<()> {
        let old @ Content::Int { bits, range } = self.content(slot) else { unreachable!("narrowing a boxed integer") };
        let both = range.intersection(wanted);
        if range.within(wanted) {
            return Some(());
        }
        self.guard(match both.constant() {
            _ if both.low > both.high => always(false),
            Some(value) => equal(bits, value as i64),
            None => compare(Relation::GreaterEqual, bits, 0),
        })?;
        self.replace_content(old, Val::int(bits, both).content);
        Some(())
    }

    /// The condition that the value has one of the tags.
    pub(in crate::specialise) fn has_tags(&mut self, slot: Slot, wanted: Tags) -> Condition {
        let tags = self.tags(slot);
        let (inside, outside) = (tags.and(wanted), tags.without(wanted));
        if outside == Tags::NONE || inside == Tags::NONE {
            return always(outside == Tags::NONE);
        }
        let tag = self.parts(slot).0;
        self.tag_is_among(tag, inside, outside)
    }

    /// The tag is known to be in one of the two sets.
    pub(in crate::specialise) fn tag_is_among(&mut self, tag: Operand, inside: Tags, outside: Tags) -> Condition {
        let bounds = |tags: Tags| (i64::from(tags.bits().trailing_zeros()), i64::from(tags.bits().ilog2()));
        let ((low, high), (others_low, others_high)) = (bounds(inside), bounds(outside));
        if low == high {
            equal(tag, low)
        } else if others_low == others_high {
            equal(tag, others_low).negated()
        } else if high < others_low {
            compare(Relation::BelowEqual, tag, high)
        } else if low > others_high {
            compare(Relation::AboveEqual, tag, low)
        } else if !outside.iter().any(|other| (low..high).contains(&(other as i64))) {
            compare(Relation::BelowEqual, self.word(WordOp::Subtract, tag, low), high - low)
        } else if inside.iter().count() == 2 && (high - low).count_ones() == 1 {
            Condition::Bits { value: self.word(WordOp::Subtract, tag, low), mask: (!(high - low)).into(), zero: true }
        } else {
            let value = self.word(WordOp::ShiftRightUnsigned, i64::from(inside.bits()), tag);
            Condition::Bits { value, mask: 1.into(), zero: false }
        }
    }

    /// Notes that the value has one of the tags, in every slot that holds it.
    pub(in crate::specialise) fn refine(&mut self, slot: Slot, wanted: Tags) {
        let old = self.content(slot);
        let new = match old {
            Content::Variant { tags, .. } if tags.within(wanted) || !tags.meets(wanted) => return,
            Content::Variant { tag, payload, tags } => match tags.and(wanted).only() {
                Some(only) => self.unboxed(only, payload),
                None => Content::Variant { tag, payload, tags: tags.and(wanted) },
            },
            Content::Int { bits, range } if !wanted.has(Tag::HighInt) && range.low <= Range::SIGNED.high => {
                Content::Int { bits, range: range.intersection(Range::SIGNED) }
            }
            Content::Static(_) if self.tags(slot) == Tags::ANY && wanted.only().is_some() => {
                let payload = self.parts(slot).1;
                self.path[slot].content = self.unboxed(wanted.only().expect("one tag"), payload);
                return;
            }
            _ => return,
        };
        self.replace_content(old, new);
    }

    pub(in crate::specialise) fn unboxed(&mut self, tag: Tag, payload: Operand) -> Content {
        match tag {
            Tag::Int => Content::Int { bits: payload, range: Range::SIGNED },
            Tag::Float => Content::Float(self.convert(UnaryOp::DoubleFromBits, payload)),
            Tag::Unset | Tag::None | Tag::NotImplemented | Tag::Ellipsis => Val::singleton(tag).content,
            _ => Content::tagged(tag, payload),
        }
    }

    /// `new` says more about the same value than `old`.
    pub(in crate::specialise) fn replace_content(&mut self, old: Content, new: Content) {
        for value in self.path.values_mut().filter(|value| value.content == old) {
            *value = Val::held(new, value.hold).guessed(value.guess);
        }
        self.path.known.contents_mut().filter(|content| **content == old).for_each(|content| *content = new);
    }

    pub(in crate::specialise) fn tag_of_unsigned(&mut self, bits: Operand) -> Operand {
        let is_high = self.word(WordOp::ShiftRightUnsigned, bits, 63);
        self.word(WordOp::Add, is_high, Tag::Int as i64)
    }

    /// The value as a variant's two words, with no change to its count. It allocates what was not.
    pub(in crate::specialise) fn parts(&mut self, slot: Slot) -> (Operand, Operand) {
        match self.raw_parts(slot) {
            (tag, payload) if matches!(self.content(slot), Content::Float(_)) => {
                (tag, self.convert(UnaryOp::DoubleToBits, payload))
            }
            parts => parts,
        }
    }

    /// The same, but a float's payload stays a double.
    pub(in crate::specialise) fn raw_parts(&mut self, slot: Slot) -> (Operand, Operand) {
        let constant = |tag: Tag| Operand::Constant(tag as i64);
        match self.content(slot) {
            Content::Variant { tag, payload, .. } => (tag, payload),
            Content::Int { bits, range } if range.within(Range::SIGNED) => (constant(Tag::Int), bits),
            Content::Int { bits, .. } => (self.tag_of_unsigned(bits), bits),
            Content::Float(value) => (constant(Tag::Float), value),
            Content::Static(value) => {
                let address = in_data(self.data.static_at(value));
                let tag = value.tag(self.program).map(constant);
                let tag = tag.unwrap_or_else(|| self.load(Class::Word, Width::U64, address.plus(variant::TAG)));
                (tag, self.load(Class::Word, Width::U64, address.plus(variant::PAYLOAD)))
            }
            Content::Lazy(_) => {
                self.evaluate_in_runtime(slot);
                self.raw_parts(slot)
            }
            Content::Virtual(id) => {
                self.materialise(id);
                self.raw_parts(slot)
            }
        }
    }

    pub(in crate::specialise) fn payload(&mut self, slot: Slot) -> Operand {
        self.parts(slot).1
    }

    /// The variants of several slots, as the arguments of a call.
    pub(in crate::specialise) fn words(&mut self, slots: &[Slot]) -> Vec<Operand> {
        slots.iter().flat_map(|&slot| <[Operand; 2]>::from(self.parts(slot))).collect()
    }

    /// Turns what the slot holds into a plain variant, in that slot alone.
    pub(in crate::specialise) fn make_variant(&mut self, slot: Slot) {
        let (tag, payload) = self.parts(slot);
        let (tags, old) = (self.tags(slot), self.path[slot]);
        let hold =
            if old.hold == Hold::InFrame || old.content.counted_payload().is_some() { old.hold } else { Hold::Stable };
        self.path[slot] = Val::variant(tag, payload, tags, hold).guessed(old.guess);
    }
}

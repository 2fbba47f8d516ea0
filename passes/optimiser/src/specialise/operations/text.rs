//! Strings.

use nilpy_abi::Tag;
use nilpy_abi::layout::str;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{self, CompareOp, Constant, Conversion, Op};
use nilpy_ir::machine::{Class, Condition, Operand, Relation, Width, WordOp};

use super::comparisons::relation;
use crate::specialise::emit::{compare, equal, in_data};
use crate::specialise::state::{Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    /// The index is within the string.
    pub(super) fn character_at(&mut self, text: Slot, index: Operand) -> Slot {
        let text = self.payload(text);
        let (width, data) = (self.at(text, str::WIDTH), self.at(text, str::DATA));
        // A wider string has at least as many bytes, so this load is safe either way.
        let byte = self.element(data, index, 0);
        let byte = self.load(Class::Word, Width::U8, byte);
        let usual = self.latin_character(byte);
        let is_narrow = Condition::Memory(Relation::Equal, Width::U8, width, 1.into());
        let [character] = self.unless(is_narrow, [(usual, Class::Word)], true, |s| {
            s.primitive(Primitive::StrItem, &[text, index], Class::Word)
        });
        self.scratch(Val::stable(Content::tagged(Tag::Str, character)))
    }

    /// The string for a code point below 256.
    pub(super) fn latin_character(&mut self, code: Operand) -> Operand {
        let table = in_data(self.data.characters());
        let entry = self.element(table, code, 3);
        self.load(Class::Word, Width::U64, entry)
    }

    /// The code point of a string that is one character below 256; for any other, something larger.
    pub(super) fn character_code(&mut self, text: Slot) -> Operand {
        let (length, text) = (self.size(text, Tag::Str), self.payload(text));
        let [width, first] = [str::WIDTH, str::DATA].map(|offset| {
            let address = self.at(text, offset);
            self.load_fixed(Width::U8, address)
        });
        let (length, width) = (self.word(WordOp::Xor, length, 1), self.word(WordOp::Xor, width, 1));
        let is_other = self.word(WordOp::Or, length, width);
        let excess = self.word(WordOp::ShiftLeft, is_other, 8);
        self.word(WordOp::Or, excess, first)
    }

    /// Where the string is one ASCII character, gives whether it is in `set`, which has a bit for each.
    pub(super) fn when_ascii(&mut self, text: Slot, set: u128, negated: bool) -> Flow<()> {
        let code = self.character_code(text);
        self.when(compare(Relation::Below, code, 128), |s| {
            let half = s.select(
                Class::Word,
                compare(Relation::Below, code, 64),
                (set as i64).into(),
                ((set >> 64) as i64).into(),
            );
            let place = s.word(WordOp::And, code, 63);
            let value = s.word(WordOp::ShiftRightUnsigned, half, place);
            s.flag(Condition::Bits { value, mask: 1.into(), zero: false }, negated)
        })
    }

    pub(super) fn compare_text(&mut self, op: CompareOp, left: Slot, right: Slot) -> Flow<Slot> {
        let is_equality = matches!(op, CompareOp::Equal | CompareOp::NotEqual);
        for (text, other, swapped) in [(left, right, false), (right, left, true)] {
            let Some(Constant::Str(constant)) = self.constant_in(other) else { continue };
            let &[byte] = constant.as_bytes() else { continue };
            let (code, relation) = (self.character_code(text), relation(op, true));
            let condition = compare(if swapped { relation.swapped() } else { relation }, code, i64::from(byte));
            if is_equality {
                return self.flag(condition, false);
            }
            self.when(compare(Relation::Below, code, 256), |s| s.flag(condition, false))?;
        }
        let texts = [self.payload(left), self.payload(right)];
        if !is_equality {
            let [order] = self.primitive(Primitive::StrOrder, &texts, Class::Word);
            return self.flag(compare(relation(op, false), order, 0), false);
        }
        let [is_equal] = self.unless(equal(texts[0], texts[1]), [(1.into(), Class::Word)], false, |s| {
            // Most strings that differ do so in their length or their first byte.
            let [a, b] = [left, right].map(|text| {
                let (length, payload) = (s.size(text, Tag::Str), s.payload(text));
                let first = s.at(payload, str::DATA);
                let (first, length) = (s.load_fixed(Width::U8, first), s.word(WordOp::ShiftLeft, length, 8));
                (s.word(WordOp::Or, length, first), length)
            });
            let is_empty = equal(s.word(WordOp::Or, a.1, b.1), 0);
            let key = s.select(Class::Word, is_empty, b.0, a.0);
            s.unless(equal(key, b.0).negated(), [(0.into(), Class::Word)], true, |s| {
                s.primitive(Primitive::StrEqual, &texts, Class::Word)
            })
        });
        self.flag(self.is_nonzero(is_equal), op == CompareOp::NotEqual)
    }

    /// `left + right`, in place if the left is about to be dropped.
    pub(super) fn concatenate(&mut self, left: Slot, right: Slot) -> Flow<Slot> {
        let inst = self.program.instruction(self.site()).expect("an operator");
        let is_overwritten =
            matches!(inst.op, Op::Binary { left: core::Operand::Use(register), .. } if inst.dst == Some(register));
        let addition = self.payload(right);
        let text = if is_overwritten && left != right { self.take_parts(left).1 } else { self.give_away(left).1 };
        self.secure(Tag::Str.into());
        let [joined] = self.primitive(Primitive::StrAppend, &[text, addition], Class::Word);
        // The old string may have been changed or freed, and the new one may have its address.
        self.path.known.forget_heap();
        Some(self.scratch(Val::held(Content::tagged(Tag::Str, joined), Hold::Owned)))
    }

    pub(super) fn format(&mut self, value: Slot, conversion: Option<Conversion>, spec: Option<Slot>) -> Flow<Slot> {
        self.expect(value)?;
        if self.is(value, Tag::Str) && spec.is_none() && matches!(conversion, None | Some(Conversion::Str)) {
            return Some(value);
        }
        let spec = spec.unwrap_or_else(|| self.scratch(Val::UNSET));
        self.generic(
            Primitive::Format,
            &[conversion.map_or(0, |conversion| conversion as i64 + 1).into()],
            &[value, spec],
        )
    }
}

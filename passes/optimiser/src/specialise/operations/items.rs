//! Subscripts.

use nilpy_abi::Tag;
use nilpy_abi::layout::{bytearray, bytes, tuple, variant};
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine::{Address, Class, Operand, Relation, Width, WordOp};
use nilpy_terms::integers::Range;

use crate::inference::{Atom, Type};
use crate::representation::Tags;
use crate::specialise::emit::compare;
use crate::specialise::state::{Cell, Slot, Val};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    pub(super) fn get_item(&mut self, object: Slot, index: Slot) -> Flow<Slot> {
        use Tag::*;
        let generic = |s: &mut Self| s.generic(Primitive::GetItem, &[], &[object, index]);
        self.get_array_item(object, index)?;
        self.through_mapping(object, |s, dict| s.existing_dict_item(dict, index).and_then(|()| generic(s)))?;
        self.by_tag(object, &[List, Tuple, Dict, Str, Bytes, ByteArray, Instance], |s, tag| match tag {
            Dict => s.dict_item(object, index),
            Instance => s.special_method(object, "__getitem__", &[index], Then::Nothing).and_then(|()| generic(s)),
            _ => {
                s.when_index(index, |s| {
                    let length = s.size(object, tag);
                    if s.catches_here() {
                        let (bits, doubled) = (s.signed(index)?.0, s.word(WordOp::Add, length, length));
                        let shifted = s.word(WordOp::Add, bits, length);
                        s.when(compare(Relation::AboveEqual, shifted, doubled), |s| {
                            let words = s.words(&[object, index]);
                            s.raise_by(Primitive::GetItem, &words)
                        })?;
                    }
                    let position = s.position(index, length)?;
                    s.sequence_item(object, tag, position, s.result_guess())
                })?;
                generic(s)
            }
        })?;
        generic(self)
    }

    /// Runs `body` where the value is an integer. Goes on if anything else is expected.
    fn when_index(&mut self, index: Slot, mut body: impl FnMut(&mut Self) -> Flow<Slot>) -> Flow<()> {
        self.evaluate(index)?;
        self.hint(index, Atom::Int);
        self.expect(index)?;
        // An index of which nothing is known is so seldom a slice that an exit will do.
        let is_other =
            |atom: &Atom| !atom.is_integer() && !matches!(atom, Atom::Unknown | Atom::None | Atom::Unset | Atom::Float);
        if self.expected(index).is_open
            && !self.guesses.atoms(self.path[index].guess).iter().any(is_other)
            && !self.analyses.facts.makes_odd_indices
        {
            self.narrow(index, Tags::of(&[Tag::Bool, Tag::Int]))?;
        }
        if self.as_integer(index).is_some() {
            return self.always(body);
        }
        self.by_tag(index, &[Tag::Int], |s, _| body(s))
    }

    /// The item at a position that is within the sequence.
    pub(super) fn sequence_item(&mut self, sequence: Slot, tag: Tag, position: Operand, guess: Type) -> Flow<Slot> {
        match (tag, self.as_virtual(sequence), position) {
            (Tag::List, ..) => self.list_item(sequence, position, guess),
            (Tag::Str, ..) => Some(self.character_at(sequence, position)),
            (Tag::Tuple, Some((id, _)), Operand::Constant(index)) => {
                let item = self.path[Slot::Field(id, index as usize)].alias();
                Some(self.scratch(item))
            }
            (Tag::Tuple, ..) => {
                let (payload, doubled) = (self.payload(sequence), self.word(WordOp::Add, position, position));
                const _: () = assert!(variant::SIZE == 2 << 3);
                let items = self.at(payload, tuple::ITEMS);
                let address = self.element(items, doubled, 3);
                self.load_cell(address, Cell::TupleItem, guess)
            }
            _ => {
                let address = self.byte_address(sequence, tag, position);
                let byte = self.load(Class::Word, Width::U8, address);
                Some(self.scratch(Val::int(byte, Range { low: 0, high: 255 })))
            }
        }
    }

    fn byte_address(&mut self, sequence: Slot, tag: Tag, position: Operand) -> Address {
        let payload = self.payload(sequence);
        let mut start = self.at(payload, if tag == Tag::Bytes { bytes::DATA } else { bytearray::DATA });
        if tag == Tag::ByteArray {
            let data = self.load(Class::Word, Width::U64, start);
            start = self.at(data, 0);
        }
        self.element(start, position, 0)
    }

    pub(super) fn set_item(&mut self, object: Slot, index: Slot, value: Slot) -> Flow<Slot> {
        let generic = |s: &mut Self| s.generic(Primitive::SetItem, &[], &[object, index, value]);
        self.set_array_item(object, index, value)?;
        self.through_mapping(object, |s, dict| s.store_in_dict(dict, index, value))?;
        self.by_tag(object, &[Tag::List, Tag::Dict, Tag::ByteArray, Tag::Instance], |s, tag| {
            match tag {
                Tag::Dict => return s.store_in_dict(object, index, value),
                Tag::List => s.when_index(index, |s| s.store_in_list(object, index, value))?,
                Tag::ByteArray => s.when_index(index, |s| {
                    let ((byte, _), length) = (s.signed(value)?, s.size(object, tag));
                    s.guard(compare(Relation::Below, byte, 256))?;
                    let position = s.position(index, length)?;
                    let address = s.byte_address(object, tag, position);
                    s.store(Width::U8, address, byte);
                    s.none()
                })?,
                _ => s.special_method(object, "__setitem__", &[index, value], Then::Nothing)?,
            }
            generic(s)
        })?;
        generic(self)
    }
}

//! Items of an `array.array`, in place.

use nilpy_abi::Tag;
use nilpy_abi::layout::{array, bytearray};
use nilpy_ir::machine::{Address, Class, Condition, Relation, Width, WordOp};
use nilpy_terms::integers::Range;

use crate::inference::{Atom, Place};
use crate::representation::Tags;
use crate::specialise::emit::{compare, equal, in_data};
use crate::specialise::state::{Slot, Val};
use crate::specialise::{Flow, Specialiser};

#[derive(Clone, Copy, PartialEq)]
struct Item {
    code: u8,
    /// The log of its size.
    shift: u8,
}

impl Item {
    fn of(code: &str) -> Option<Self> {
        let shift = match code {
            "b" | "B" => 0,
            "h" | "H" => 1,
            "i" | "I" => 2,
            "l" | "q" | "d" => 3,
            _ => return None,
        };
        Some(Self { code: code.as_bytes()[0], shift })
    }

    fn width(self) -> Width {
        [Width::U8, Width::U16, Width::U32, Width::U64][usize::from(self.shift)]
    }

    fn range(self) -> Range {
        let count = 1 << (8 << self.shift);
        let low = if self.code.is_ascii_lowercase() { -count / 2 } else { 0 };
        Range { low, high: low + count - 1 }
    }
}

impl Specialiser<'_, '_> {
    pub(super) fn get_array_item(&mut self, array: Slot, index: Slot) -> Flow<()> {
        self.at_array_item(array, index, |s, item, address| {
            if item.code == b'd' {
                let double = s.load(Class::Double, Width::U64, address);
                return Some(s.scratch(Val::float(double)));
            }
            let (mut bits, unused) = (s.load(Class::Word, item.width(), address), 64 - (8_i64 << item.shift));
            if item.range().low < 0 && unused > 0 {
                bits = s.word(WordOp::ShiftLeft, bits, unused);
                bits = s.word(WordOp::ShiftRightSigned, bits, unused);
            }
            Some(s.scratch(Val::int(bits, item.range())))
        })
    }

    pub(super) fn set_array_item(&mut self, array: Slot, index: Slot, value: Slot) -> Flow<()> {
        self.at_array_item(array, index, |s, item, address| {
            s.evaluate(value)?;
            s.expect(value)?;
            let stored = if item.code == b'd' {
                s.narrow(value, Tags::of(&[Tag::Int, Tag::Float]))?;
                let double = s.double_of(value);
                s.value(double, Class::Double).into()
            } else {
                let ((bits, _), range) = (s.signed(value)?, item.range());
                if range != Range::SIGNED {
                    let above_least = s.word(WordOp::Subtract, bits, range.low as i64);
                    s.guard(compare(Relation::BelowEqual, above_least, (range.high - range.low) as i64))?;
                }
                bits
            };
            s.store(item.width(), address, stored);
            s.none()
        })
    }

    /// The one kind of item that the arrays expected here have.
    fn expected_item(&self, slot: Slot) -> Option<Item> {
        let mut items = Vec::new();
        for &atom in self.guesses.atoms(self.path[slot].guess).iter() {
            if let Atom::Array(origin) = atom {
                let [Atom::Text(code)] = self.guesses.atoms(self.guesses.of(Place::TypeCode(origin)))[..] else {
                    return None;
                };
                items.push(Item::of(code.as_str())?);
            }
        }
        items.first().copied().filter(|first| items.iter().all(|item| item == first))
    }

    /// Runs `body` where the value is an array of the expected kind, and the index an integer.
    fn at_array_item(
        &mut self,
        slot: Slot,
        index: Slot,
        body: impl Fn(&mut Self, Item, Address) -> Flow<Slot>,
    ) -> Flow<()> {
        let Some(item) = self.expected_item(slot).filter(|_| self.expected(index).tags == Tag::Int.into()) else {
            return Some(());
        };
        let is_all =
            self.guesses.atoms(self.path[slot].guess).iter().all(|atom| matches!(atom, Atom::Array(_) | Atom::None));
        if is_all {
            self.narrow(slot, Tag::Object)?;
        }
        let (is_object, payload) = (self.has_tags(slot, Tag::Object.into()), self.payload(slot));
        let [class] = self.unless(is_object.negated(), [(1.into(), Class::Word)], false, |s| {
            let address = s.at(payload, array::CLASS);
            [s.load_fixed(Width::U64, address)]
        });
        let wanted = in_data(self.data.array_class());
        let wanted = self.load_changing(Width::U64, wanted);
        self.case(equal(class, wanted), is_all, |s| {
            s.refine(slot, Tag::Object.into());
            let [code, bytes] = [array::TYPE_CODE, array::BYTES].map(|offset| s.at(payload, offset));
            s.guard(Condition::Memory(Relation::Equal, Width::U8, code, i64::from(item.code).into()))?;
            let bytes = s.load_fixed(Width::U64, bytes);
            let [size, data] = [bytearray::LENGTH, bytearray::DATA].map(|offset| {
                let address = s.at(bytes, offset);
                s.load(Class::Word, Width::U64, address)
            });
            let length = s.word(WordOp::ShiftRightSigned, size, i64::from(item.shift));
            let (position, start) = (s.position(index, length)?, s.at(data, 0));
            let address = s.element(start, position, item.shift);
            body(s, item, address)
        })
    }
}

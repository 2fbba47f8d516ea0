//! Comparisons, membership and truth.

use nilpy_abi::Tag;
use nilpy_abi::layout::tuple;
use nilpy_abi::layout::{list, table};
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_abi::primitive::UNSURE;
use nilpy_ir::core::{CompareOp, Constant};
use nilpy_ir::machine::{Class, Condition, Operand, Relation, Width, WordOp};
use nilpy_terms::integers::Range;

use super::numbers::Numbers;
use crate::inference::{Atom, Place};
use crate::operators::compare_method;
use crate::representation::Tags;
use crate::shapes::Member;
use crate::specialise::emit::{always, compare, compare_doubles, double_constant, equal};
use crate::specialise::state::{Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// A longer constant tuple or set is searched by the runtime.
const LONGEST_UNROLLED: usize = 8;

pub fn relation(op: CompareOp, is_unsigned: bool) -> Relation {
    match (op, is_unsigned) {
        (CompareOp::Equal, _) => Relation::Equal,
        (CompareOp::NotEqual, _) => Relation::NotEqual,
        (CompareOp::Less, false) => Relation::Less,
        (CompareOp::LessEqual, false) => Relation::LessEqual,
        (CompareOp::Greater, false) => Relation::Greater,
        (CompareOp::GreaterEqual, false) => Relation::GreaterEqual,
        (CompareOp::Less, true) => Relation::Below,
        (CompareOp::LessEqual, true) => Relation::BelowEqual,
        (CompareOp::Greater, true) => Relation::Above,
        (CompareOp::GreaterEqual, true) => Relation::AboveEqual,
    }
}

impl Specialiser<'_, '_> {
    pub(super) fn comparison(&mut self, op: CompareOp, left: Slot, right: Slot) -> Flow<Slot> {
        [left, right].into_iter().try_for_each(|slot| self.evaluate(slot))?;
        let is_equality = matches!(op, CompareOp::Equal | CompareOp::NotEqual);
        let generic = |s: &mut Self| s.generic(Primitive::Compare, &[(op as i64).into()], &[left, right]);
        self.compare_with_member(op, left, right)?;
        for (one, other) in [(left, right), (right, left)] {
            // `None` is an ordinary operand here, not an error.
            if is_equality && self.expected(one).tags.has(Tag::None) {
                self.when_tagged(one, Tag::None, |s| {
                    s.expect(other)?;
                    if s.tags(other).meets(Tags::of(&[Tag::Instance, Tag::Object])) {
                        return generic(s);
                    }
                    let is_none = s.has_tags(other, Tag::None.into());
                    s.flag(is_none, op == CompareOp::NotEqual)
                })?;
            }
        }
        self.by_numbers(left, right, |s, numbers| {
            let condition = s.compare_numbers(op, numbers, left, right)?;
            s.flag(condition, false)
        })?;
        let may_be = |s: &Self, slot, tag| s.expected(slot).tags.has(tag);
        if (may_be(self, left, Tag::Str) || self.expected(left).is_open) && may_be(self, right, Tag::Str) {
            self.when_tagged(left, Tag::Str, |s| {
                s.when_tagged(right, Tag::Str, |s| s.compare_text(op, left, right))?;
                generic(s)
            })?;
        }
        if is_equality
            && let Some(length) = self.integer_record(left).filter(|&length| self.integer_record(right) == Some(length))
        {
            return self.compare_records([left, right], length, op == CompareOp::NotEqual);
        }
        if may_be(self, left, Tag::Instance) {
            self.compare_instances(op, left, right)?;
        }
        generic(self)
    }

    pub(super) fn compare_numbers(
        &mut self,
        op: CompareOp,
        numbers: Numbers,
        left: Slot,
        right: Slot,
    ) -> Flow<Condition> {
        if numbers == Numbers::Integers {
            let ranges = [left, right].map(|slot| self.as_integer(slot).expect("an integer").1);
            let is_unsigned = !ranges[0].union(ranges[1]).within(Range::SIGNED);
            for (slot, range) in [left, right].into_iter().zip(ranges) {
                if is_unsigned && range.low < 0 {
                    self.narrow_to_unsigned(slot)?;
                }
            }
            return Some(compare(relation(op, is_unsigned), self.as_integer(left)?.0, self.as_integer(right)?.0));
        }
        let (a, b) = (self.double_of(left), self.double_of(right));
        // Rounding keeps order, so it only matters when it makes a large integer equal to the float.
        for slot in [left, right] {
            let is_float = self.has_tags(slot, Tag::Float.into());
            self.unless(is_float, [], false, |s| {
                let integer = s.as_integer(slot).unwrap_or_else(|| (s.payload(slot), Range::SIGNED));
                let is_exact = s.are_exact_as_doubles(&[integer]);
                s.unless(is_exact, [], true, |s| {
                    s.guard_in_place(compare_doubles(Relation::NotEqual, a, b));
                    []
                })
            });
        }
        Some(compare_doubles(relation(op, false), a, b))
    }

    /// The length of the short tuples of integers that are all that is expected, such as coordinates.
    fn integer_record(&self, slot: Slot) -> Option<u32> {
        let length = |atom: &Atom| {
            let Atom::Record(origin, length @ 1..=4) = *atom else { return None };
            let items = self.expected_of(self.guesses.of(Place::Items(origin)));
            (items.tags == Tag::Int.into() && !items.is_open).then_some(length)
        };
        let atoms = self.guesses.atoms(self.path[slot].guess);
        let mut lengths = atoms.iter().filter(|&&atom| atom != Atom::Unset).map(length);
        lengths.next()?.filter(|&first| lengths.all(|other| other == Some(first)))
    }

    fn compare_records(&mut self, records: [Slot; 2], length: u32, negated: bool) -> Flow<Slot> {
        for record in records {
            self.narrow(record, Tag::Tuple)?;
            let size = self.size(record, Tag::Tuple);
            self.guard(equal(size, i64::from(length)))?;
        }
        let (integer, mut differences) = (self.guesses.types.of(Atom::Int), Operand::Constant(0));
        for index in 0..i64::from(length) {
            let mut word = |record| {
                self.sequence_item(record, Tag::Tuple, index.into(), integer).and_then(|item| self.signed(item))
            };
            let (left, right) = (word(records[0])?.0, word(records[1])?.0);
            let difference = self.word(WordOp::Xor, left, right);
            differences = self.word(WordOp::Or, differences, difference);
        }
        self.flag(equal(differences, 0), negated)
    }

    fn compare_instances(&mut self, op: CompareOp, left: Slot, right: Slot) -> Flow<()> {
        let (name, equals) = (compare_method(op).into(), "__eq__".into());
        let is_equality = matches!(op, CompareOp::Equal | CompareOp::NotEqual);
        let classes = [self.classes_in(left), self.classes_in(right)].concat();
        let is_default = |&class: &_| self.is_plain_without(class, &[name, equals]);
        let is_object = |slot| {
            !self.expected(slot).is_open && self.expected(slot).tags.within(Tags::of(&[Tag::None, Tag::Instance]))
        };
        if is_equality && classes.iter().all(is_default) && is_object(left) && is_object(right) {
            for slot in [left, right] {
                self.guard_default_behaviour(slot, &[name, equals])?;
            }
            let is_same = self.is_identical(left, right);
            return self.always(|s| s.flag(is_same, op == CompareOp::NotEqual));
        }
        self.method_before_reflection(left, right, name, None, Then::Compare { op: op as u8, left, right })
    }

    pub(super) fn contains(&mut self, item: Slot, container: Slot, negated: bool) -> Flow<Slot> {
        self.evaluate(item)?;
        self.expect(item)?;
        match self.constant_in(container).cloned() {
            Some(Constant::Tuple(items) | Constant::FrozenSet(items)) if items.len() <= LONGEST_UNROLLED => {
                self.among_constants(item, &items, negated)?;
            }
            Some(Constant::Str(text)) if text.is_ascii() && self.is(item, Tag::Str) => {
                self.when_ascii(item, text.bytes().fold(0, |set, byte| set | 1 << byte), negated)?;
            }
            _ => {}
        }
        let then = Then::Bool { negated };
        let generic = |s: &mut Self| s.generic_then(Primitive::Contains, &[], &[item, container], then);
        self.through_mapping(container, |s, dict| s.has_key(dict, Tag::Dict, item, negated).and_then(|()| generic(s)))?;
        self.by_tag(
            container,
            &[Tag::Dict, Tag::Set, Tag::FrozenSet, Tag::List, Tag::Tuple, Tag::Instance],
            |s, tag| {
                if matches!(tag, Tag::List | Tag::Tuple) {
                    return s.search_sequence(container, tag, item, negated).and_then(|()| generic(s));
                }
                if tag == Tag::Instance {
                    return s
                        .special_method(container, "__contains__", &[item], Then::Truth { negated })
                        .and_then(|()| generic(s));
                }
                s.has_key(container, tag, item, negated)?;
                let table = s.payload(container);
                s.generic_then(
                    if tag == Tag::Dict { Primitive::DictContains } else { Primitive::SetContains },
                    &[table],
                    &[item],
                    then,
                )
            },
        )?;
        generic(self)
    }

    /// For a list or a tuple. Goes on where only Python code could tell.
    fn search_sequence(&mut self, sequence: Slot, tag: Tag, item: Slot, negated: bool) -> Flow<()> {
        let wanted = self.words(&[item]);
        let (which, searched) = match self.virtual_items(sequence) {
            Some(items) => (Primitive::ItemsHave, vec![self.in_memory(&items, false), (items.len() as i64).into()]),
            None if tag == Tag::List => (Primitive::ListHas, vec![self.payload(sequence)]),
            None => {
                let payload = self.payload(sequence);
                (
                    Primitive::ItemsHave,
                    vec![self.word(WordOp::Add, payload, i64::from(tuple::ITEMS)), self.size(sequence, tag)],
                )
            }
        };
        let [found] = self.primitive(which, &[searched, wanted].concat(), Class::Word);
        self.when(equal(found, UNSURE).negated(), |s| s.flag(compare(Relation::NotEqual, found, 0), negated))?;
        self.out.graph[self.path.block].head.cold = true;
        Some(())
    }

    fn among_constants(&mut self, item: Slot, items: &[Constant], negated: bool) -> Flow<()> {
        let character = |text: &str| (text.len() == 1).then(|| i64::from(text.as_bytes()[0]));
        let integers: Option<Vec<i64>> =
            items.iter().map(|c| if let Constant::Int(value) = c { Some(*value) } else { None }).collect();
        let characters: Option<Vec<i64>> =
            items.iter().map(|c| if let Constant::Str(text) = c { character(text) } else { None }).collect();
        let (tested, candidates) = match (integers, characters) {
            (Some(integers), _) if self.is(item, Tag::Int) => (self.payload(item), integers),
            (_, Some(characters)) if self.is(item, Tag::Str) => (self.character_code(item), characters),
            _ => return Some(()),
        };
        let mut found = Operand::Constant(0);
        for candidate in candidates {
            let matches = self.test(equal(tested, candidate));
            found = self.word(WordOp::Or, found, matches);
        }
        self.always(|s| s.flag(s.is_nonzero(found), negated))
    }

    pub(super) fn truth(&mut self, value: Slot, negated: bool) -> Flow<Slot> {
        use Tag::*;
        self.evaluate(value)?;
        self.hint(value, Atom::Bool);
        self.expect(value)?;
        if self.is(value, Bool) && !negated {
            return Some(value);
        }
        if let Some((bits, _)) = self.as_integer(value) {
            return self.flag(self.is_nonzero(bits), negated);
        }
        let generic = |s: &mut Self| s.generic_then(Primitive::Truth, &[], &[value], Then::Bool { negated });
        let handled = [None, Bool, Int, Float, Str, Bytes, Tuple, List, Dict, Set, FrozenSet, Def, Closure, Instance];
        if self.expected(value).tags.and(Tags::of(&handled)).iter().count() <= 4 {
            self.by_tag(value, &handled, |s, tag| {
                let is_true = match tag {
                    None | Def | Closure => always(tag != None),
                    Float => compare_doubles(Relation::NotEqual, s.double_of(value), double_constant(0.0)),
                    Instance => return s.instance_truth(value, negated).and_then(|()| generic(s)),
                    Bool | Int => {
                        let word = s.payload(value);
                        s.is_nonzero(word)
                    }
                    _ => compare(Relation::NotEqual, s.size(value, tag), 0),
                };
                s.flag(is_true, negated)
            })?;
        }
        generic(self)
    }

    fn instance_truth(&mut self, value: Slot, negated: bool) -> Flow<()> {
        let (as_bool, length) = ("__bool__".into(), "__len__".into());
        let predict = |s: &Self, class| match (s.special(class, as_bool), s.special(class, length)) {
            (Member::Method(function), _) => Some(Some((function, Then::Bool { negated }))),
            (Member::Absent, Member::Method(function)) => {
                Some(Some((function, Then::Length { is_zero: Some(negated) })))
            }
            (Member::Absent, Member::Absent) => Some(None),
            _ => None,
        };
        self.by_class(value, &[as_bool, length], predict, |s, method| match method {
            Some((function, then)) => s.invoke_static(function, &[value], then),
            None => s.flag(always(true), negated),
        })
    }

    /// The length of a built-in container with that tag.
    pub(super) fn size(&mut self, slot: Slot, tag: Tag) -> Operand {
        const _: () = assert!(list::LENGTH == table::LENGTH && list::LENGTH == nilpy_abi::layout::str::LENGTH);
        match (self.as_virtual(slot), self.constant_in(slot)) {
            (Some((_, tuple)), _) => return (tuple.fields.len() as i64).into(),
            (_, Some(Constant::Tuple(items))) => return (items.len() as i64).into(),
            (_, Some(Constant::Str(text))) => return (text.chars().count() as i64).into(),
            _ => {}
        }
        let payload = self.payload(slot);
        let address = self.at(payload, list::LENGTH);
        match tag {
            Tag::Str | Tag::Bytes | Tag::Tuple | Tag::FrozenSet => self.load_fixed(Width::U64, address),
            Tag::List => self.load_changing(Width::U64, address),
            _ => self.load(Class::Word, Width::U64, address),
        }
    }

    pub(super) fn length(&mut self, value: Slot) -> Flow<Slot> {
        use Tag::*;
        let generic =
            |s: &mut Self| s.generic_then(Primitive::Length, &[], &[value], Then::Length { is_zero: Option::None });
        self.by_tag(value, &[List, Str, Tuple, Dict, Set, FrozenSet, Bytes, ByteArray, Instance], |s, tag| {
            if tag == Instance {
                return s
                    .special_method(value, "__len__", &[], Then::Length { is_zero: Option::None })
                    .and_then(|()| generic(s));
            }
            let size = s.size(value, tag);
            let range =
                if let Operand::Constant(size) = size { Range::exactly(size.into()) } else { super::lists::INDEX };
            Some(s.scratch(Val::int(size, range)))
        })?;
        generic(self)
    }
}

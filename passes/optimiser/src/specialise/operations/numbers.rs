//! Unary and binary operators: the dispatch on both operands, and floats.

use nilpy_abi::Tag;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{BinaryOp, UnaryOp};
use nilpy_ir::machine::{self, Class, Condition, DoubleOp, Operand, Relation, WordOp};
use nilpy_terms::integers::Range;

use crate::inference::Atom;
use crate::operators::{binary_method, unary_method};
use crate::representation::Tags;
use crate::specialise::emit::always;
use crate::specialise::emit::{compare, compare_doubles, double_constant, equal};
use crate::specialise::state::{Content, Slot, Val};
use crate::specialise::{Flow, Specialiser};

const NUMBERS: Tags = Tags::of(&[Tag::Bool, Tag::Int, Tag::Float]);
/// The integers that a double holds exactly.
const EXACT: Range = Range { low: -(1 << 53), high: 1 << 53 };

/// What a pair of operands has been found to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Integers,
    /// At least one is a float, and the other converts to one.
    Floats,
}

impl Specialiser<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Slot) -> Flow<Slot> {
        self.expect(operand)?;
        let on_integer = |s: &mut Self| {
            let (op, left) = match op {
                UnaryOp::Negate => (BinaryOp::Subtract, 0),
                UnaryOp::Plus => (BinaryOp::Add, 0),
                UnaryOp::Invert => (BinaryOp::Subtract, -1),
            };
            let left = s.scratch(Val::constant_int(left));
            s.integer_binary(op, left, operand, s.result_guess())
        };
        if self.is_integer(operand) {
            return on_integer(self);
        }
        let handled: &[Tag] =
            if op == UnaryOp::Negate { &[Tag::Float, Tag::Int, Tag::Instance] } else { &[Tag::Int, Tag::Instance] };
        let generic = |s: &mut Self| s.generic(Primitive::Unary, &[(op as i64).into()], &[operand]);
        self.by_tag(operand, handled, |s, tag| match tag {
            Tag::Int => on_integer(s),
            Tag::Float => {
                let value = s.double_of(operand);
                let negated = s.convert(machine::UnaryOp::DoubleNegate, value);
                Some(s.scratch(Val::float(negated)))
            }
            _ => s.special_method(operand, unary_method(op), &[], Then::Nothing).and_then(|()| generic(s)),
        })?;
        generic(self)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, in_place: bool, left: Slot, right: Slot) -> Flow<Slot> {
        let generic = |s: &mut Self| {
            s.generic(
                if in_place { Primitive::InPlace } else { Primitive::Binary },
                &[(op as i64).into()],
                &[left, right],
            )
        };
        self.fold_text(&[left, right], |texts| match op {
            BinaryOp::Add => Some(texts.concat()),
            BinaryOp::Modulo => {
                texts[0].strip_suffix("%s").filter(|head| !head.contains('%')).map(|head| [head, texts[1]].concat())
            }
            _ => None,
        })?;
        self.complex_binary(op, [left, right], generic)?;
        // An operand that may be big is best left to the runtime wherever the result may overflow.
        let may_be_big =
            [left, right].iter().any(|&slot| !self.is_integer(slot) && self.expected(slot).tags.has(Tag::BigInt));
        if !(may_be_big && matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::ShiftLeft))
        {
            self.by_numbers(left, right, |s, numbers| {
                s.arithmetic(op, numbers, left, right).unwrap_or_else(|| generic(s))
            })?;
        }
        if op == BinaryOp::Add && self.is(left, Tag::Str) && self.is(right, Tag::Str) {
            return self.concatenate(left, right);
        }
        if op == BinaryOp::Add && !in_place && self.is(left, Tag::List) && self.is(right, Tag::List) {
            return self.join_lists(left, right);
        }
        let method = binary_method(op);
        if self.expected(left).tags.has(Tag::Instance) {
            self.operator_method(op, in_place, left, right)?;
        } else if self.tags(left).within(NUMBERS) && self.expected(right).tags.has(Tag::Instance) {
            let then = Then::Reflected { op: op as u8, in_place, left, right };
            self.special_method(right, &format!("__r{method}__"), &[left], then)?;
        }
        generic(self)
    }

    /// Runs `body` for each way in which both operands are expected to be numbers. Goes on if more is expected.
    pub(super) fn by_numbers(
        &mut self,
        left: Slot,
        right: Slot,
        mut body: impl FnMut(&mut Self, Numbers) -> Flow<Slot>,
    ) -> Flow<()> {
        for (slot, other) in [(left, right), (right, left)] {
            self.expect(slot)?;
            let other = self.expected(other).tags;
            if other == Tags::NONE || other.meets(NUMBERS) {
                self.hint(slot, if other.has(Tag::Float) { Atom::Float } else { Atom::Int });
            }
        }
        let is_number = |s: &Self, slot| s.is_integer(slot) || s.tags(slot).within(NUMBERS);
        if self.is_integer(left) && self.is_integer(right) {
            return self.always(|s| body(s, Numbers::Integers));
        }
        [left, right].into_iter().try_for_each(|slot| self.evaluate(slot))?;
        if is_number(self, left) && is_number(self, right) && (self.is(left, Tag::Float) || self.is(right, Tag::Float))
        {
            return self.always(|s| body(s, Numbers::Floats));
        }
        let [left_expected, right_expected] = [left, right].map(|slot| self.expected(slot));
        // Where both kinds of number are expected, a `bool` is too seldom an operand to be worth five more cases.
        let is_varied = [left_expected, right_expected].iter().any(|expected| NUMBERS.within(expected.tags));
        let handled = if is_varied { NUMBERS.without(Tag::Bool) } else { NUMBERS };
        let is_closed =
            [left_expected, right_expected].iter().all(|e| !e.is_open && e.tags.within(handled.with(Tag::None)));
        let of = |s: &Self, slot, tags: Tags| {
            if s.is_integer(slot) {
                vec![None]
            } else {
                [Tag::Float, Tag::Int, Tag::Bool]
                    .into_iter()
                    .filter(|&tag| tags.and(handled).has(tag))
                    .map(Some)
                    .collect()
            }
        };
        let (lefts, rights) = (of(self, left, left_expected.tags), of(self, right, right_expected.tags));
        let mut cases: Vec<[Option<Tag>; 2]> =
            lefts.iter().flat_map(|&l| rights.iter().map(move |&r| [l, r])).collect();
        let is_mixed = |case: &[Option<Tag>; 2]| (case[0] == Some(Tag::Float)) != (case[1] == Some(Tag::Float));
        cases.sort_by_key(is_mixed);
        let are_proved = is_number(self, left) && is_number(self, right);
        for (index, case) in cases.iter().enumerate() {
            if is_mixed(case) && are_proved && !self.tags(left).with(self.tags(right)).has(Tag::Bool) {
                // Both being integers has been ruled out.
                let both = self.both_tagged([left, right], [Some(Tag::Int); 2]);
                return self.case(both.negated(), true, |s| body(s, Numbers::Floats));
            }
            let condition = self.both_tagged([left, right], *case);
            self.case(condition, is_closed && index + 1 == cases.len(), |s| {
                [left, right]
                    .into_iter()
                    .zip(case)
                    .for_each(|(slot, tag)| tag.iter().for_each(|&tag| s.refine(slot, tag.into())));
                body(s, if case.contains(&Some(Tag::Float)) { Numbers::Floats } else { Numbers::Integers })
            })?;
        }
        self.out.graph[self.path.block].head.cold |= is_varied && are_proved;
        Some(())
    }

    /// One condition on the tags of two values. `None` asks nothing.
    fn both_tagged(&mut self, slots: [Slot; 2], tags: [Option<Tag>; 2]) -> Condition {
        let open: Vec<(Slot, Tag)> = slots
            .into_iter()
            .zip(tags)
            .filter_map(|(slot, tag)| Some((slot, tag?)))
            .filter(|&(slot, tag)| !self.is(slot, tag))
            .collect();
        match open[..] {
            [] => always(true),
            [(slot, tag)] => self.has_tags(slot, tag.into()),
            [(first, first_tag), (second, second_tag), ..] => {
                let (first, second) = (self.parts(first).0, self.parts(second).0);
                let shifted = self.word(WordOp::ShiftLeft, first, 8);
                equal(self.word(WordOp::Or, shifted, second), (first_tag as i64) << 8 | second_tag as i64)
            }
        }
    }

    /// `None` if the runtime had better do it.
    fn arithmetic(&mut self, op: BinaryOp, numbers: Numbers, left: Slot, right: Slot) -> Option<Flow<Slot>> {
        use BinaryOp::*;
        let guess = self.result_guess();
        let exponent = self.as_integer(right).and_then(|(_, range)| range.constant());
        let is_boxed_later = |s: &mut Self, slot| s.evaluate(slot).is_none() || s.as_integer(slot).is_none();
        Some(match (op, numbers) {
            (MatrixMultiply, _) | (ShiftLeft | ShiftRight | And | Or | Xor, Numbers::Floats) => return None,
            (And | Or | Xor, _) if self.tags(left).has(Tag::Bool) && self.tags(right).has(Tag::Bool) => {
                (self.is(left, Tag::Bool) && self.is(right, Tag::Bool)).then_some(())?;
                let (left, right) = (self.payload(left), self.payload(right));
                let word = self.word(
                    if op == And {
                        WordOp::And
                    } else if op == Or {
                        WordOp::Or
                    } else {
                        WordOp::Xor
                    },
                    left,
                    right,
                );
                Some(self.scratch(Val::bool(word)))
            }
            (Power, Numbers::Integers) if exponent == Some(2) => self.integer_binary(Multiply, left, left, guess),
            (Power, Numbers::Integers) if exponent == Some(3) && !self.guess_has(guess, Atom::Big) => self
                .integer_binary(Multiply, left, left, guess)
                .and_then(|square| self.integer_binary(Multiply, square, left, guess)),
            (Power, Numbers::Integers) => return None,
            (Divide, Numbers::Integers) => {
                let divisor = self.constant_power_of_two(right);
                for slot in [left].into_iter().chain(divisor.is_none().then_some(right)) {
                    if self.evaluate(slot).is_none() {
                        return Some(None);
                    }
                    (!is_boxed_later(self, slot)).then_some(())?;
                }
                self.divide_integers(left, right, divisor)?
            }
            (_, Numbers::Integers) => self.integer_binary(op, left, right, guess),
            (_, Numbers::Floats) => self.float_binary(op, left, right),
        })
    }

    fn constant_power_of_two(&self, slot: Slot) -> Option<f64> {
        let value = match self.content(slot) {
            Content::Lazy(id) => {
                if let super::Lazy::Constant(value) = self.lazies[id] {
                    value
                } else {
                    return None;
                }
            }
            _ => self.as_integer(slot)?.1.constant()?,
        };
        (value > 0 && value.count_ones() == 1).then_some(value as f64)
    }

    fn divide_integers(&mut self, left: Slot, right: Slot, power_of_two: Option<f64>) -> Option<Flow<Slot>> {
        if let Some(divisor) = power_of_two {
            let dividend = self.double_of(left);
            let quotient = self.double(DoubleOp::Multiply, dividend, double_constant(1.0 / divisor));
            return Some(Some(self.scratch(Val::float(quotient))));
        }
        let (dividend, divisor) = (self.as_integer(left)?, self.as_integer(right)?);
        (dividend.1.within(Range::SIGNED) && divisor.1.within(Range::SIGNED)).then_some(())?;
        if divisor.1.contains(0) && self.guard(equal(divisor.0, 0).negated()).is_none() {
            return Some(None);
        }
        let (a, b) = (self.double_of(left), self.double_of(right));
        let usual = self.double(DoubleOp::Divide, a, b);
        let are_exact = self.are_exact_as_doubles(&[dividend, divisor]);
        let [quotient] = self.unless(are_exact, [(usual, Class::Double)], true, |s| {
            s.primitive(Primitive::DivideIntegers, &[dividend.0, divisor.0], Class::Double)
        });
        Some(Some(self.scratch(Val::float(quotient))))
    }

    pub(super) fn are_exact_as_doubles(&mut self, integers: &[(Operand, Range)]) -> Condition {
        let mut biased = Operand::Constant(0);
        for &(bits, range) in integers.iter().filter(|(_, range)| !range.within(EXACT)) {
            let shifted = self.word(WordOp::Add, bits, if range.low < 0 { 1 << 52 } else { 0 });
            biased = self.word(WordOp::Or, biased, shifted);
        }
        equal(self.word(WordOp::ShiftRightUnsigned, biased, 53), 0)
    }

    /// The value is proved to be a float, a `bool` or an integer that fits a word.
    pub(super) fn double_of(&mut self, slot: Slot) -> Operand {
        match (self.content(slot), self.as_integer(slot)) {
            (Content::Float(value), _) => value,
            (_, Some((bits, range))) => {
                let usual = self.convert(machine::UnaryOp::WordToDouble, bits);
                let is_signed =
                    if range.within(Range::SIGNED) { always(true) } else { compare(Relation::GreaterEqual, bits, 0) };
                self.unless(is_signed, [(usual, Class::Double)], false, |s| {
                    s.primitive(Primitive::UnsignedToDouble, &[bits], Class::Double)
                })[0]
            }
            _ => {
                let (is_float, payload) = (self.has_tags(slot, Tag::Float.into()), self.payload(slot));
                let usual = self.convert(machine::UnaryOp::DoubleFromBits, payload);
                self.unless(is_float, [(usual, Class::Double)], false, |s| {
                    [s.convert(machine::UnaryOp::WordToDouble, payload)]
                })[0]
            }
        }
    }

    fn float_binary(&mut self, op: BinaryOp, left: Slot, right: Slot) -> Flow<Slot> {
        let (left, right) = (self.double_of(left), self.double_of(right));
        let result = match op {
            BinaryOp::Add => self.double(DoubleOp::Add, left, right),
            BinaryOp::Subtract => self.double(DoubleOp::Subtract, left, right),
            BinaryOp::Multiply => self.double(DoubleOp::Multiply, left, right),
            BinaryOp::Divide => {
                self.guard(compare_doubles(Relation::NotEqual, right, double_constant(0.0)))?;
                self.double(DoubleOp::Divide, left, right)
            }
            BinaryOp::Modulo => self.float_function(Primitive::FloatModulo, &[left, right])?,
            BinaryOp::FloorDivide => self.float_function(Primitive::FloatFloorDivide, &[left, right])?,
            _ => self.float_function(Primitive::Power, &[left, right])?,
        };
        Some(self.scratch(Val::float(result)))
    }

    /// Exits unless the result is finite, so that the generic body raises what needs raising.
    pub(super) fn float_function(&mut self, which: Primitive, arguments: &[Operand]) -> Flow<Operand> {
        let arguments: Vec<Operand> =
            arguments.iter().map(|&double| self.value(double, Class::Double).into()).collect();
        let [result] = self.primitive(which, &arguments, Class::Double);
        self.guard_finite(result).map(|()| result)
    }

    pub(super) fn guard_finite(&mut self, double: Operand) -> Flow<()> {
        let zero_if_finite = self.double(DoubleOp::Subtract, double, double);
        self.guard(compare_doubles(Relation::Equal, zero_if_finite, zero_if_finite))
    }
}

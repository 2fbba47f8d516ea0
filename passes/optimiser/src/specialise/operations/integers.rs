//! Integer arithmetic.
//!
//! An operation whose result may not fit a word is put off while more arithmetic follows, as a mask or a modulus may
//! yet make overflow harmless. When its value is needed, the whole term goes through the e-graph.

use egg::{Id, RecExpr};
use la_arena::Idx;
use nilpy_abi::Tag;
use nilpy_abi::plan::Cause;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{self, BinaryOp, Op};
use nilpy_ir::machine::{self, CheckedOp, Class, Operand, Relation, WordOp};
use nilpy_terms::integers::{Input, Range, Term};

use crate::inference::{Atom, Type};
use crate::program::Site;
use crate::representation::Tags;
use crate::scalar::{Ranged, range_of_operation};
use crate::specialise::data::Static;
use crate::specialise::emit::{always, compare, equal};
use crate::specialise::state::Computation;
use crate::specialise::state::{Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// Each exit describes the terms that are pending, so they are kept small.
const LARGEST_TERM: u32 = 24;
/// Products of residues below this fit a word.
const SMALL_MODULUS: Range = Range { low: 1, high: 3_000_000_000 };

#[derive(Clone, Copy, Debug)]
pub enum Lazy {
    Input(Operand, Range),
    Constant(i128),
    /// `is_big` if it is expected to overflow, rather than just able to.
    Operation {
        op: BinaryOp,
        operands: [Idx<Lazy>; 2],
        range: Range,
        size: u32,
        is_big: bool,
    },
}

impl Lazy {
    fn range(self) -> Range {
        match self {
            Self::Input(_, range) | Self::Operation { range, .. } => range,
            Self::Constant(value) => Range::exactly(value),
        }
    }

    fn size(self) -> u32 {
        if let Self::Operation { size, .. } = self { size } else { 1 }
    }

    fn is_big(self) -> bool {
        !self.range().fits_word() && matches!(self, Self::Constant(_) | Self::Operation { is_big: true, .. })
    }
}

/// A rewritten term, and the registers of its inputs.
struct Chosen {
    nodes: Ranged,
    inputs: Vec<Operand>,
}

impl Chosen {
    fn node(&self, id: Id) -> &(Term, Range) {
        &self.nodes[usize::from(id)]
    }

    /// `a * b + c`, with each a signed word.
    fn as_product(&self, id: Id) -> Option<[Option<Id>; 3]> {
        let (product, addend) = match self.node(id).0 {
            Term::Add([product, addend]) => (product, Some(addend)),
            _ => (id, None),
        };
        let Term::Multiply([a, b]) = self.node(product).0 else { return None };
        let parts = [Some(a), Some(b), addend];
        parts.iter().flatten().all(|&part| self.node(part).1.within(Range::SIGNED)).then_some(parts)
    }

    /// Whether some division or shift needs all of an operand that may not fit a word.
    fn needs_wide_operand(&self) -> bool {
        let is_wide = |id: Id| !self.node(id).1.fits_word();
        self.nodes.iter().any(|(node, _)| match *node {
            Term::Modulo([left, right])
                if self.node(right).1.within(Range::SIGNED) && self.as_product(left).is_some() =>
            {
                false
            }
            Term::FloorDivide([left, right]) | Term::Modulo([left, right]) | Term::ShiftRight([left, right]) => {
                is_wide(left) || is_wide(right)
            }
            _ => false,
        })
    }
}

impl Specialiser<'_, '_> {
    pub(super) fn integer_constant(&mut self, value: i128) -> Val {
        if Range::exactly(value).fits_word() {
            Val::int((value as i64).into(), Range::exactly(value))
        } else {
            Val::stable(Content::Lazy(self.lazies.alloc(Lazy::Constant(value))))
        }
    }

    /// The bits and range of an integer or `bool` that is in a register.
    pub(super) fn as_integer(&self, slot: Slot) -> Option<(Operand, Range)> {
        match self.content(slot) {
            Content::Int { bits, range } => Some((bits, range)),
            Content::Variant { payload: Operand::Constant(flag), tags, .. } if tags == Tag::Bool.into() => {
                Some((flag.into(), Range::exactly(flag.into())))
            }
            Content::Variant { payload, tags, .. } if tags == Tag::Bool.into() => {
                Some((payload, Range { low: 0, high: 1 }))
            }
            Content::Variant { payload, tags, .. } if tags == Tags::of(&[Tag::Bool, Tag::Int]) => {
                Some((payload, Range::SIGNED))
            }
            _ => None,
        }
    }

    pub(super) fn is_integer(&self, slot: Slot) -> bool {
        self.as_integer(slot).is_some() || matches!(self.content(slot), Content::Lazy(_))
    }

    /// Exits unless the value is an integer that fits a signed word.
    pub(super) fn signed(&mut self, slot: Slot) -> Flow<(Operand, Range)> {
        self.evaluate(slot)?;
        if self.as_integer(slot).is_none_or(|(_, range)| !range.within(Range::SIGNED)) {
            self.narrow(slot, Tag::Int)?;
        }
        self.as_integer(slot)
    }

    fn as_lazy(&mut self, slot: Slot) -> Idx<Lazy> {
        match (self.content(slot), self.as_integer(slot)) {
            (Content::Lazy(id), _) => id,
            (_, Some((bits, range))) => {
                self.lazies.alloc(range.constant().map_or(Lazy::Input(bits, range), Lazy::Constant))
            }
            _ => unreachable!("not an unboxed integer"),
        }
    }

    pub(super) fn guess_has(&self, guess: Type, atom: Atom) -> bool {
        self.guesses.types.atoms(guess).iter().any(|known| known.general() == atom)
    }

    /// Both operands are unboxed integers, and `op` gives an integer. `guess` is for the result.
    pub(super) fn integer_binary(&mut self, op: BinaryOp, left: Slot, right: Slot, guess: Type) -> Flow<Slot> {
        if matches!(op, BinaryOp::Or | BinaryOp::Xor | BinaryOp::Subtract)
            && self.guess_has(guess, Atom::Word)
            && !self.is_masked_later()
        {
            for slot in [left, right] {
                if matches!(self.content(slot), Content::Int { .. }) {
                    self.narrow_to_unsigned(slot)?;
                }
            }
        }
        let divisor = self.checked_right_operand(op, left, right, guess)?;
        let (dividend, by) = (self.as_lazy(left), self.lazies[divisor].range());
        // Once it is checked, the dividend fits a word, and the division can become a multiplication.
        let is_plain_division = matches!(op, BinaryOp::FloorDivide | BinaryOp::Modulo)
            && by.within(SMALL_MODULUS)
            && by.constant().is_some_and(|by| by.count_ones() > 1);
        if is_plain_division && !self.lazies[dividend].is_big() && !self.has_large_factor(dividend) {
            self.evaluate(left)?;
        }
        let operands = [self.as_lazy(left), divisor];
        let [a, b] = operands.map(|id| self.lazies[id]);
        let range = range_of_operation(op, a.range(), b.range());
        let (size, is_big) = (
            a.size() + b.size() + 1,
            self.guess_has(guess, Atom::Big) || (self.guess_has(guess, Atom::Word) && op != BinaryOp::Subtract),
        );
        let value = match range.constant() {
            Some(value) => self.integer_constant(value),
            None => {
                Val::stable(Content::Lazy(self.lazies.alloc(Lazy::Operation { op, operands, range, size, is_big })))
            }
        };
        let result = self.scratch(value.guessed(guess));
        if range.fits_word() || size > LARGEST_TERM || !(is_big || self.feeds_arithmetic()) {
            self.evaluate(result)?;
        }
        Some(result)
    }

    fn has_large_factor(&self, id: Idx<Lazy>) -> bool {
        match self.lazies[id] {
            Lazy::Operation { operands, .. } => operands.into_iter().any(|operand| self.has_large_factor(operand)),
            lazy => lazy.range().constant().is_some_and(|factor| factor.abs() > SMALL_MODULUS.high),
        }
    }

    /// Exits where a divisor or a shift count would raise.
    fn checked_right_operand(&mut self, op: BinaryOp, left: Slot, right: Slot, guess: Type) -> Flow<Idx<Lazy>> {
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let operand = self.as_lazy(right);
        let range = self.lazies[operand].range();
        if is_shift && !range.within(Range { low: 0, high: 1 << 16 }) {
            let (bits, range) = self.signed(right)?;
            // A longer shift to the left gives zero or a big integer, and is left to the generic body.
            let is_short = op == BinaryOp::ShiftLeft && (!self.guess_has(guess, Atom::Big) || !self.is_integer(left));
            let high = if is_short {
                63
            } else if op == BinaryOp::ShiftLeft {
                1 << 16
            } else {
                i64::MAX
            };
            self.guard(compare(Relation::BelowEqual, bits, high))?;
            let range = Range { low: range.low.clamp(0, high.into()), high: range.high.clamp(0, high.into()) };
            return Some(self.lazies.alloc(Lazy::Input(bits, range)));
        }
        if matches!(op, BinaryOp::FloorDivide | BinaryOp::Modulo)
            && range.low <= 0
            && range.constant().is_none_or(|value| value == 0)
        {
            self.evaluate(right)?;
            let Some((bits, range)) = self.as_integer(right) else { return self.leave(Cause::Guard) };
            // Negative divisors are rare enough to leave to the generic body too.
            self.guard(compare(if range.low < 0 { Relation::Greater } else { Relation::NotEqual }, bits, 0))?;
            return Some(self.lazies.alloc(Lazy::Input(bits, Range { low: 1, high: range.high.max(1) })));
        }
        Some(operand)
    }

    /// The instruction that next reads this one's result, within the block, if it also uses it up.
    fn consumer(&self, mut site: Site) -> Option<(Site, BinaryOp)> {
        let dst = self.program.instruction(site)?.dst?;
        loop {
            site.point.0 += 1;
            let inst = self.program.instruction(site)?;
            let mut reads = false;
            inst.for_each_access(|register, _| reads |= register == dst);
            match inst.op {
                Op::Binary { op, left, right, .. } if reads => {
                    let uses_up = inst.dst == Some(dst) || [left, right].contains(&core::Operand::Take(dst));
                    return uses_up.then_some((site, op));
                }
                _ if reads => return None,
                _ => {}
            }
        }
    }

    fn feeds_arithmetic(&self) -> bool {
        self.consumer(self.site()).is_some_and(|(_, op)| !matches!(op, BinaryOp::Divide | BinaryOp::Power))
    }

    fn feeds_unsigned(&self) -> bool {
        self.consumer(self.site()).is_some_and(|(site, _)| self.guess_has(self.guesses.result(site), Atom::Word))
    }

    fn is_masked_later(&self) -> bool {
        let mut consumers = std::iter::successors(self.consumer(self.site()), |&(site, _)| self.consumer(site));
        consumers.any(|(_, op)| matches!(op, BinaryOp::And | BinaryOp::Modulo))
    }

    /// Computes an integer that was put off. Exits if it overflows against expectation.
    pub(in crate::specialise) fn evaluate(&mut self, slot: Slot) -> Flow<()> {
        let Content::Lazy(id) = self.content(slot) else { return Some(()) };
        let lazy = self.lazies[id];
        let mut chosen = Chosen { nodes: Vec::new(), inputs: Vec::new() };
        let mut term = RecExpr::default();
        let has_big_part = self.add_to_term(id, &mut term, &mut chosen.inputs);
        chosen.nodes = self.rewriter.cheapest(term);
        if lazy.is_big() || (has_big_part && chosen.needs_wide_operand()) {
            self.evaluate_in_runtime(slot);
            return self.expect(slot);
        }
        let root = Id::from(chosen.nodes.len() - 1);
        let range = chosen.node(root).1;
        let is_unsigned = self.guess_has(self.path[slot].guess, Atom::Word)
            || self.guess_has(self.path[slot].guess, Atom::Big)
            || self.feeds_unsigned();
        let value = match chosen.node(root).0 {
            _ if range.within(Range::SIGNED) || (range.within(Range::UNSIGNED) && is_unsigned) => {
                Val::int(self.low_bits(&chosen, root), range)
            }
            Term::Subtract([a, b])
                if is_unsigned && [a, b].iter().all(|&id| chosen.node(id).1.within(Range::UNSIGNED)) =>
            {
                let (a, b) = (self.low_bits(&chosen, a), self.low_bits(&chosen, b));
                self.guard(compare(Relation::AboveEqual, a, b))?;
                Val::int(self.word(WordOp::Subtract, a, b), Range::UNSIGNED)
            }
            _ if range.low > Range::SIGNED.high || range.high < Range::SIGNED.low => return self.leave(Cause::Guard),
            _ => Val::int(self.checked(&chosen, root), range.intersection(Range::SIGNED)),
        };
        self.replace_content(Content::Lazy(id), value.content);
        Some(())
    }

    /// Says whether any part is expected to be big.
    fn add_to_term(&self, id: Idx<Lazy>, term: &mut RecExpr<Term>, inputs: &mut Vec<Operand>) -> bool {
        let mut has_big_part = self.lazies[id].is_big();
        let node = match self.lazies[id] {
            Lazy::Constant(value) => Term::Constant(value),
            Lazy::Input(bits, range) => {
                inputs.push(bits);
                Term::Input(Input { index: inputs.len() as u32 - 1, range })
            }
            Lazy::Operation { op, operands, .. } => {
                let operands = operands.map(|operand| {
                    has_big_part |= self.add_to_term(operand, term, inputs);
                    term.root()
                });
                match op {
                    BinaryOp::Add => Term::Add(operands),
                    BinaryOp::Subtract => Term::Subtract(operands),
                    BinaryOp::Multiply => Term::Multiply(operands),
                    BinaryOp::FloorDivide => Term::FloorDivide(operands),
                    BinaryOp::Modulo => Term::Modulo(operands),
                    BinaryOp::ShiftLeft => Term::ShiftLeft(operands),
                    BinaryOp::ShiftRight => Term::ShiftRight(operands),
                    BinaryOp::And => Term::And(operands),
                    BinaryOp::Or => Term::Or(operands),
                    BinaryOp::Xor => Term::Xor(operands),
                    BinaryOp::Divide | BinaryOp::Power | BinaryOp::MatrixMultiply => unreachable!("{op:?} on integers"),
                }
            }
        };
        term.add(node);
        has_big_part
    }

    /// Computes an integer that was put off, whatever its size, with no exit.
    pub(in crate::specialise) fn evaluate_in_runtime(&mut self, slot: Slot) {
        let Content::Lazy(id) = self.content(slot) else { return };
        let value = match self.lazies[id] {
            Lazy::Input(bits, range) => Val::int(bits, range),
            Lazy::Constant(value) if Range::exactly(value).fits_word() => self.integer_constant(value),
            Lazy::Constant(value) => Val::known(Static::Integer(value)),
            Lazy::Operation { op, operands, .. } => {
                let base = self.path.slots.len();
                let operands = operands.map(|id| self.scratch(Val::stable(Content::Lazy(id))));
                let arguments = [vec![(op as i64).into()], self.words(&operands)].concat();
                let [tag, payload] = self.primitive(Primitive::IntegerBinary, &arguments, Class::Word);
                self.release_from(base);
                Val::variant(tag, payload, Tags::WORD.with(Tag::BigInt), Hold::Owned)
            }
        };
        self.path[slot] = value.guessed(self.path[slot].guess);
    }

    /// The low 64 bits of a term.
    fn low_bits(&mut self, chosen: &Chosen, id: Id) -> Operand {
        let (op, [left, right]) = match chosen.node(id).0 {
            Term::Constant(value) => return (value as i64).into(),
            Term::Input(input) => return chosen.inputs[input.index as usize],
            Term::ShiftLeft([left, count]) => {
                let value = self.low_bits(chosen, left);
                return self.shift(chosen, WordOp::ShiftLeft, value, count);
            }
            Term::ShiftRight([left, count]) => {
                let (value, range) = self.exact(chosen, left);
                return self.shift(
                    chosen,
                    if range.low < 0 { WordOp::ShiftRightSigned } else { WordOp::ShiftRightUnsigned },
                    value,
                    count,
                );
            }
            Term::FloorDivide(operands) => return self.divide(chosen, operands, false),
            Term::Modulo(operands) => return self.divide(chosen, operands, true),
            Term::Add(operands) => (WordOp::Add, operands),
            Term::Subtract(operands) => (WordOp::Subtract, operands),
            Term::Multiply(operands) => (WordOp::Multiply, operands),
            Term::MultiplyHigh(operands) => (WordOp::MultiplyHighUnsigned, operands),
            Term::And(operands) => (WordOp::And, operands),
            Term::Or(operands) => (WordOp::Or, operands),
            Term::Xor(operands) => (WordOp::Xor, operands),
        };
        let (left, right) = (self.low_bits(chosen, left), self.low_bits(chosen, right));
        self.word(op, left, right)
    }

    /// The whole value of a term, in a word.
    fn exact(&mut self, chosen: &Chosen, id: Id) -> (Operand, Range) {
        match chosen.node(id).1 {
            range if range.fits_word() => (self.low_bits(chosen, id), range),
            range => (self.checked(chosen, id), range.intersection(Range::SIGNED)),
        }
    }

    /// The value of a term as a signed word. Exits if any part of it does not fit.
    fn checked(&mut self, chosen: &Chosen, id: Id) -> Operand {
        let (node, range) = chosen.node(id);
        if range.fits_word() {
            let bits = self.low_bits(chosen, id);
            self.guard_in_place(if range.within(Range::SIGNED) {
                always(true)
            } else {
                compare(Relation::GreaterEqual, bits, 0)
            });
            return bits;
        }
        let (op, operands) = match *node {
            Term::Add(operands) => (CheckedOp::Add, operands),
            Term::Subtract(operands) => (CheckedOp::Subtract, operands),
            Term::Multiply(operands) => (CheckedOp::Multiply, operands),
            Term::ShiftLeft([left, count]) => {
                let (value, (bits, _)) = (self.checked(chosen, left), self.exact(chosen, count));
                self.guard_in_place(compare(Relation::Below, bits, 64));
                let bits = self.word(WordOp::And, bits, 63);
                let shifted = self.word(WordOp::ShiftLeft, value, bits);
                let back = self.word(WordOp::ShiftRightSigned, shifted, bits);
                self.guard_in_place(equal(back, value));
                return shifted;
            }
            Term::And([left, right]) | Term::Or([left, right]) | Term::Xor([left, right]) => {
                let op = match node {
                    Term::And(_) => WordOp::And,
                    Term::Or(_) => WordOp::Or,
                    _ => WordOp::Xor,
                };
                let (left, right) = (self.checked(chosen, left), self.checked(chosen, right));
                return self.word(op, left, right);
            }
            // These are no larger than their operands, which are checked.
            Term::ShiftRight([left, right]) | Term::FloorDivide([left, right]) | Term::Modulo([left, right]) => {
                self.checked(chosen, left);
                self.checked(chosen, right);
                return self.low_bits(chosen, id);
            }
            Term::Constant(_) | Term::Input(_) | Term::MultiplyHigh(_) => {
                self.guard_in_place(always(false));
                return 0.into();
            }
        };
        let [left, right] = operands.map(|operand| self.checked(chosen, operand));
        self.checked_word(op, left, right)
    }

    pub(super) fn checked_word(&mut self, op: CheckedOp, left: Operand, right: Operand) -> Operand {
        let computation = Computation::Checked(op, left, right);
        self.path.known.result_of(computation).unwrap_or_else(|| {
            let exit = self.exit(Cause::Guard);
            let result = self.define(Class::Word, |dst| machine::Inst::Checked { op, dst, left, right, exit }).into();
            self.path.known.remember(computation, result);
            result
        })
    }

    fn shift(&mut self, chosen: &Chosen, op: WordOp, value: Operand, count: Id) -> Operand {
        let (bits, range) = self.exact(chosen, count);
        if range.high < 64 {
            return self.word(op, value, bits);
        }
        let is_short = compare(Relation::Below, bits, 64);
        let bits = self.select(Class::Word, is_short, bits, 63.into());
        let shifted = self.word(op, value, bits);
        if op == WordOp::ShiftRightSigned { shifted } else { self.select(Class::Word, is_short, shifted, 0.into()) }
    }

    /// Python's quotient or remainder. The divisor is positive, or a negative constant.
    fn divide(&mut self, chosen: &Chosen, [left, right]: [Id; 2], wants_remainder: bool) -> Operand {
        let (divisor, divisor_range) = self.exact(chosen, right);
        let may_overflow = !chosen.node(left).1.fits_word() && !divisor_range.within(SMALL_MODULUS);
        let is_large_factor =
            |id: &Id| chosen.node(*id).1.constant().is_some_and(|factor| factor.abs() > SMALL_MODULUS.high);
        if let Some(parts) = chosen.as_product(left).filter(|_| wants_remainder && divisor_range.within(Range::SIGNED))
            && (may_overflow || parts.iter().flatten().any(is_large_factor))
        {
            let [a, b, c] = parts.map(|part| part.map_or(0.into(), |id| self.low_bits(chosen, id)));
            let [remainder] = self.primitive(Primitive::MultiplyModulo, &[a, b, c, divisor], Class::Word);
            return remainder;
        }
        let (dividend, range) = self.exact(chosen, left);
        if range.low >= 0 && divisor_range.low > 0 {
            return self.word(
                if wants_remainder { WordOp::RemainderUnsigned } else { WordOp::DivideUnsigned },
                dividend,
                divisor,
            );
        }
        for (bits, range) in [(dividend, range), (divisor, divisor_range)] {
            self.guard_in_place(if range.within(Range::SIGNED) {
                always(true)
            } else {
                compare(Relation::GreaterEqual, bits, 0)
            });
        }
        if divisor_range.contains(-1) {
            self.guard_in_place(equal(dividend, i64::MIN).negated());
        }
        // The processor rounds towards zero, which is one too high where the remainder has the wrong sign.
        let quotient = self.word(WordOp::DivideSigned, dividend, divisor);
        let product = self.word(WordOp::Multiply, quotient, divisor);
        let remainder = self.word(WordOp::Subtract, dividend, product);
        let signed = if divisor_range.low > 0 { remainder } else { self.word(WordOp::Subtract, 0, remainder) };
        let is_wrong = self.word(WordOp::ShiftRightSigned, signed, 63);
        if wants_remainder {
            let correction = self.word(WordOp::And, is_wrong, divisor);
            self.word(WordOp::Add, remainder, correction)
        } else {
            self.word(WordOp::Add, quotient, is_wrong)
        }
    }
}

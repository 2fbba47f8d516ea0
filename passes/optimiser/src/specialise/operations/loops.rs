//! The state of a `for` loop, which for ranges and built-in sequences is three plain values.

use nilpy_abi::Tag;
use nilpy_abi::layout::variant;
use nilpy_abi::plan::Cause;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::{ABSENT, PAIR, Primitive};
use nilpy_ir::core::{self, Inst, Op, Terminator};
use nilpy_ir::machine::{Address, CheckedOp, Class, Operand, Relation, WordOp};
use nilpy_terms::integers::Range;

use super::lists::INDEX;
use crate::inference::Origin;
use crate::inference::{Atom, Place, Type};
use crate::representation::Tags;
use crate::specialise::emit::always;
use crate::specialise::emit::decide;
use crate::specialise::emit::{compare, equal};
use crate::specialise::state::{Hold, Progress, Slot, Val};
use crate::specialise::{Flow, Specialiser};

const SEQUENCES: [Tag; 4] = [Tag::List, Tag::Tuple, Tag::Str, Tag::Bytes];
const SCALARS: Tags = Tags::of(&[Tag::None, Tag::Int]);

impl Specialiser<'_, '_> {
    /// `step` is 1, or -1 for `reversed`.
    pub(super) fn start_iterating(&mut self, iterable: Slot, step: i64) -> Flow<Slot> {
        let handled = [&SEQUENCES[..], if step == 1 { &[Tag::Generator] } else { &[] }].concat();
        self.by_tag(iterable, &handled, |s, tag| {
            let (cursor, step) = match (tag, step) {
                (Tag::Generator, _) => (Val::NONE, Val::NONE),
                (_, 1) => (Val::constant_int(0), Val::constant_int(1)),
                _ => {
                    let length = s.size(iterable, tag);
                    (Val::int(s.word(WordOp::Subtract, length, 1), Range { low: -1, ..INDEX }), Val::constant_int(-1))
                }
            };
            let state = [iterable, s.scratch(cursor), s.scratch(step)];
            s.several(&state)
        })?;
        let (mut arguments, memory) = (self.words(&[iterable]), self.stack(3));
        arguments.push(self.address_of(memory));
        self.start_in_runtime(
            if step == 1 { Primitive::IterStart } else { Primitive::ReversedStart },
            &arguments,
            memory,
        )
    }

    fn start_in_runtime(&mut self, which: Primitive, arguments: &[Operand], memory: Address) -> Flow<Slot> {
        let [outcome, _] = self.primitive(which, arguments, Class::Word);
        self.check_for_exception(outcome)?;
        let state = [(0, Tags::ANY), (1, SCALARS), (2, SCALARS)].map(|(index, tags)| {
            let value = self.load_any(memory.plus(index * variant::SIZE), tags, Hold::Owned);
            self.scratch(value)
        });
        self.several(&state)
    }

    pub(super) fn start_range(&mut self, bounds: [Slot; 3]) -> Flow<Slot> {
        let [start, stop, step] = [self.signed(bounds[0])?, self.signed(bounds[1])?, self.signed(bounds[2])?];
        if step.1.contains(0) {
            self.guard(equal(step.0, 0).negated())?;
        }
        if !step.1.within(Range { low: -1, high: 1 }) {
            self.checked_word(CheckedOp::Add, stop.0, step.0);
        }
        let state = [stop, start, step].map(|(bits, range)| self.scratch(Val::int(bits, range)));
        self.several(&state)
    }

    /// Gives the next item, or an unset value.
    pub(super) fn step(&mut self, [source, cursor, step]: [Slot; 3]) -> Flow<Slot> {
        let has_only_iterators = self.tags(cursor) == Tag::None.into();
        if !has_only_iterators {
            if self.expected(source).is_open {
                self.hint(source, Atom::Int);
                let list = self.guesses.types.of(Atom::List(Origin::NOWHERE));
                self.path[source].guess = self.guesses.types.join(self.path[source].guess, list);
            }
            self.by_tag(source, &[&[Tag::Int], &SEQUENCES[..]].concat(), |s, tag| {
                // The kind of source decides the kind of the other two.
                [cursor, step].into_iter().for_each(|slot| s.refine(slot, Tag::Int.into()));
                if tag == Tag::Int {
                    s.step_range(source, cursor, step)
                } else {
                    s.step_sequence(source, tag, cursor, step)
                }
            })?;
        }
        if let [Atom::Record(origin, 2)] = self.guesses.atoms(self.result_guess())[..]
            && self.is(cursor, Tag::None)
            && self.unpacks_pair_at_once()
        {
            return self.step_to_pair(source, [0, 1].map(|index| self.guesses.of(Place::Element(origin, index))));
        }
        let result = if self.tags(cursor) == Tag::None.into() {
            let iterator = self.words(&[source]);
            self.primitive(Primitive::Next, &iterator, Class::Word)
        } else {
            let memory = self.in_memory(&[source, cursor, step], false);
            let result = self.primitive(Primitive::IterNext, &[memory], Class::Word);
            let advanced = self.stack(3).plus(variant::SIZE);
            let advanced = self.load_any(advanced, SCALARS, Hold::Stable);
            self.set_cursor(cursor, advanced);
            result
        };
        self.when(equal(result[0], ABSENT), |s| Some(s.scratch(Val::UNSET)))?;
        self.receive(result, Then::Nothing)
    }

    /// Whether the item that this instruction gives is only ever taken apart, so that a copy of it would do.
    fn unpacks_pair_at_once(&self) -> bool {
        let (code, (block, index)) = (self.code(), self.program[self.frame().function].flow.locate(self.frame().point));
        let Terminator::BranchSet { register, then, .. } = code.graph[block].end.kind else { return false };
        index + 1 == code.graph[block].insts.len()
            && code.graph[block].insts[index].dst == Some(register)
            && matches!(
                code.graph[then].insts.first(),
                Some(Inst { op: Op::Unpack { source, targets, star: None }, .. })
                    if *source == core::Operand::Take(register) && targets.len() == 2
            )
    }

    fn step_to_pair(&mut self, iterator: Slot, guesses: [Type; 2]) -> Flow<Slot> {
        let (mut arguments, memory) = (self.words(&[iterator]), self.stack(2));
        arguments.push(self.address_of(memory));
        let [tag, payload] = self.primitive(Primitive::NextPair, &arguments, Class::Word);
        self.when(equal(tag, PAIR), |s| {
            let items = [0, 1].map(|index| {
                let item = s.load_any(memory.plus(index * variant::SIZE), Tags::ANY, Hold::Owned);
                s.scratch(item.guessed(guesses[index as usize]))
            });
            s.several(&items)
        })?;
        self.when(equal(tag, ABSENT), |s| Some(s.scratch(Val::UNSET)))?;
        self.branch_if_raised(tag)?;
        let other = self.scratch(Val::variant(tag, payload, Tags::ANY.with(Tag::Unset), Hold::Owned));
        self.path.progress = Progress::Result(other, Then::Nothing);
        self.leave(Cause::Guard)
    }

    fn set_cursor(&mut self, cursor: Slot, value: Val) {
        let guess = self.take(cursor).guess;
        self.path[cursor] = value.guessed(guess);
    }

    fn step_range(&mut self, stop: Slot, cursor: Slot, step: Slot) -> Flow<Slot> {
        let ((stop, stop_range), (item, range), (step, step_range)) =
            (self.as_integer(stop)?, self.as_integer(cursor)?, self.as_integer(step)?);
        let ascends = if step_range.low >= 0 || step_range.high <= 0 {
            always(step_range.low >= 0)
        } else {
            compare(Relation::Greater, step, 0)
        };
        let (low, high) =
            (self.select(Class::Word, ascends, item, stop), self.select(Class::Word, ascends, stop, item));
        self.when(compare(Relation::Less, low, high), |s| {
            // The item is short of `stop`, and `stop + step` fits.
            let (item_range, next_range) = match decide(ascends) {
                Some(true) => (
                    Range { high: (stop_range.high - 1).max(range.low), ..range },
                    Range { high: Range::SIGNED.high, ..range },
                ),
                Some(false) => (Range { low: (stop_range.low + 1).min(range.high), ..range }, Range::SIGNED),
                None => (range, Range::SIGNED),
            };
            let next = s.word(WordOp::Add, item, step);
            s.set_cursor(cursor, Val::int(next, next_range));
            Some(s.scratch(Val::int(item, item_range)))
        })?;
        Some(self.scratch(Val::UNSET))
    }

    fn step_sequence(&mut self, sequence: Slot, tag: Tag, cursor: Slot, step: Slot) -> Flow<Slot> {
        let ((position, _), (step, step_range)) = (self.as_integer(cursor)?, self.as_integer(step)?);
        let length = self.size(sequence, tag);
        self.when(compare(Relation::Below, position, length), |s| {
            let item = s.sequence_item(sequence, tag, position, s.result_guess())?;
            let next = s.word(WordOp::Add, position, step);
            s.set_cursor(cursor, Val::int(next, Range { low: if step_range.low > 0 { 0 } else { -1 }, ..INDEX }));
            Some(item)
        })?;
        Some(self.scratch(Val::UNSET))
    }
}

//! Building collections, and taking them apart.

use std::cmp::Ordering;

use nilpy_abi::Tag;
use nilpy_abi::layout::variant;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{Collection, Constant, Point, Reg};
use nilpy_ir::machine::{Address, Class, Operand};
use nilpy_ir::machine::{Relation, WordOp};

use crate::program::Site;
use crate::representation::Tags;
use crate::specialise::emit::compare;
use crate::specialise::emit::equal;
use crate::specialise::emit::in_data;
use crate::specialise::state::{Content, Hold, Slot, Val, Virtual};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    pub(super) fn build(&mut self, collection: Collection, items: &[Slot]) -> Flow<Slot> {
        items.iter().try_for_each(|&slot| self.evaluate(slot))?;
        if collection == Collection::Tuple && (1..=Virtual::LONGEST_TUPLE).contains(&items.len()) {
            return self.several(items);
        }
        if collection == Collection::Dict
            && let Some(names) = self.distinct_names(items)
        {
            let values: Vec<Slot> = items.iter().copied().skip(1).step_by(2).collect();
            return self.named_dict(names, &values);
        }
        if collection == Collection::String {
            self.fold_text(items, |pieces| Some(pieces.concat()))?;
        }
        if collection == Collection::List
            && let Some(list) = self.short_list(items)
        {
            return Some(list);
        }
        let tag = match collection {
            Collection::Tuple => Tag::Tuple,
            Collection::List => Tag::List,
            Collection::Slice => Tag::Object,
            Collection::String => Tag::Str,
            Collection::Set => Tag::Set,
            Collection::Dict => Tag::Dict,
        };
        // Pieces of a string are only read, and hashing may fail with the items still needed.
        let consumes = matches!(collection, Collection::Tuple | Collection::List | Collection::Slice);
        let arguments = [(collection as i64).into(), self.in_memory(items, consumes), (items.len() as i64).into()];
        if matches!(tag, Tag::Set | Tag::Dict) && !items.is_empty() {
            return self.call_primitive(Primitive::BuildHashed, &arguments, Then::Nothing);
        }
        let [_, payload] = self.primitive(Primitive::Build, &arguments, Class::Word);
        Some(self.scratch(Val::held(Content::tagged(tag, payload), Hold::Owned)))
    }

    /// A dict whose keys are known, and all different.
    pub(super) fn named_dict(&mut self, names: Vec<String>, values: &[Slot]) -> Flow<Slot> {
        values.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let names = in_data(self.data.keyword_names(names));
        let words = [self.address_of(names), self.in_memory(values, false), (values.len() as i64).into()];
        let [dict] = self.primitive(Primitive::BuildNamed, &words, Class::Word);
        Some(self.scratch(Val::held(Content::tagged(Tag::Dict, dict), Hold::Owned)))
    }

    fn distinct_names(&self, entries: &[Slot]) -> Option<Vec<String>> {
        let mut names = Vec::new();
        for &key in entries.iter().step_by(2) {
            names.push(
                Some(self.text_in(key)?.to_string())
                    .filter(|name| Constant::is_interned(name) && !names.contains(name))?,
            );
        }
        Some(names)
    }

    pub(super) fn append(&mut self, collection: Collection, target: Slot, items: &[Slot]) -> Flow<Slot> {
        let tag = match collection {
            Collection::List => Tag::List,
            Collection::Set => Tag::Set,
            _ => Tag::Dict,
        };
        self.refine(target, tag.into());
        match tag {
            Tag::List => self.append_to_list(target, items[0]),
            Tag::Set => self.add_to_set(target, items[0]),
            _ => self.store_in_dict(target, items[0], items[1]),
        }
    }

    /// Also gives where the items will be.
    fn arguments_to_unpack(&mut self, source: Slot, count: usize, star: Option<u32>) -> (Vec<Operand>, Address) {
        let (mut arguments, memory) = (self.words(&[source]), self.stack(count.max(1)));
        arguments.extend([self.address_of(memory), (count as i64).into(), star.map_or(-1, i64::from).into()]);
        (arguments, memory)
    }

    pub(super) fn unpack(&mut self, source: Slot, targets: &[Reg], star: Option<u32>) -> Flow<Slot> {
        let after = Site { point: Point(self.frame().point.0 + 1), ..self.site() };
        let guesses: Vec<_> = targets.iter().map(|&target| self.guesses.register(after, target)).collect();
        self.by_tag(source, if star.is_none() { &[Tag::Tuple, Tag::List] } else { &[Tag::List] }, |s, tag| {
            let (length, count) = (s.size(source, tag), targets.len() as i64);
            let fits =
                if star.is_none() { equal(length, count) } else { compare(Relation::AboveEqual, length, count - 1) };
            if s.catches_here() {
                s.when(fits.negated(), |s| {
                    let (arguments, _) = s.arguments_to_unpack(source, targets.len(), star);
                    s.raise_by(Primitive::Unpack, &arguments)
                })?;
            }
            s.guard(fits)?;
            let item = |(&guess, index): (_, i64)| match star.map_or(Ordering::Less, |star| index.cmp(&star.into())) {
                Ordering::Less => s.sequence_item(source, tag, index.into(), guess),
                Ordering::Equal => {
                    let words = [s.payload(source), index.into(), s.word(WordOp::Subtract, length, count - 1 - index)];
                    let [rest] = s.primitive(Primitive::ListSlice, &words, Class::Word);
                    Some(s.scratch(Val::held(Content::tagged(Tag::List, rest), Hold::Owned).guessed(guess)))
                }
                Ordering::Greater => {
                    let position = s.word(WordOp::Subtract, length, count - index);
                    s.sequence_item(source, tag, position, guess)
                }
            };
            let items: Vec<Slot> = guesses.iter().zip(0..).map(item).collect::<Flow<_>>()?;
            s.several(&items)
        })?;
        self.evaluate(source)?;
        let (arguments, memory) = self.arguments_to_unpack(source, targets.len(), star);
        let [outcome, _] = self.primitive(Primitive::Unpack, &arguments, Class::Word);
        self.check_for_exception(outcome)?;
        let items: Vec<Slot> = (guesses.into_iter().zip(0..))
            .map(|(guess, index)| {
                let item = self.load_any(memory.plus(index * variant::SIZE), Tags::ANY, Hold::Owned);
                self.scratch(item.guessed(guess))
            })
            .collect();
        self.several(&items)
    }
}

//! Dicts and sets whose keys are plain: hashing and comparing them runs no Python code, so nothing that is known is lost.

use nilpy_abi::Tag;
use nilpy_abi::layout::entry;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::{Primitive, UNSURE};
use nilpy_ir::machine::{Class, Condition, Operand, Relation, Width};

use crate::inference::{Atom, Place, Type};
use crate::representation::Tags;
use crate::specialise::emit::{compare, equal};
use crate::specialise::state::{Cell, Computation, Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// One primitive for each form of key: a word, a string, a variant, and a tuple's items.
type Search = [Primitive; 4];
const FIND: Search = [Primitive::FindInt, Primitive::FindStr, Primitive::FindValue, Primitive::FindItems];
const PLACE: Search = [Primitive::PlaceInt, Primitive::PlaceStr, Primitive::PlaceValue, Primitive::PlaceItems];
const HAS: Search = [Primitive::HasInt, Primitive::HasStr, Primitive::HasValue, Primitive::HasItems];
const ADD: Search = [Primitive::AddInt, Primitive::AddStr, Primitive::AddValue, Primitive::AddItems];

const DEEPEST_KEY: u32 = 3;

impl Specialiser<'_, '_> {
    fn is_plain_guess(&self, guess: Type, depth: u32) -> bool {
        let is_plain = |atom: &Atom| match *atom {
            Atom::Record(origin, _) | Atom::Tuple(origin) => {
                depth < DEEPEST_KEY && self.is_plain_guess(self.guesses.of(Place::Items(origin)), depth + 1)
            }
            Atom::Instance(class) => self.is_plain_without(class, &["__hash__".into(), "__eq__".into()]),
            // These have no hash, so they never get as far as a search.
            Atom::List(_) | Atom::Dict(_) | Atom::Set(_) => true,
            Atom::Unknown => !self.analyses.facts.makes_odd_keys,
            _ => {
                atom.is_number()
                    || atom.is_text()
                    || matches!(atom, Atom::None | Atom::Bytes | Atom::Unset | Atom::Function(_))
            }
        };
        guess != Type::NEVER && self.guesses.atoms(guess).iter().all(is_plain)
    }

    pub(super) fn is_plain_key(&mut self, key: Slot) -> Flow<bool> {
        self.evaluate(key)?;
        self.expect(key)?;
        Some(self.is(key, Tag::Int) || self.is(key, Tag::Str) || self.is_plain_guess(self.path[key].guess, 0))
    }

    /// A tuple that outlives the instruction is to be the key that is stored, not a copy of it.
    fn allocate_if_kept(&mut self, key: Slot) {
        if self.path.values().filter(|value| value.content == self.content(key)).count() > 1 || !self.is_spare(key) {
            self.raw_parts(key);
        }
    }

    /// Exits if the key turns out not to be plain.
    fn search(&mut self, [int, str, value, items]: Search, table: Operand, key: Slot) -> Operand {
        let (which, words) = match self.virtual_items(key) {
            Some(parts) => (items, vec![self.in_memory(&parts, false), (parts.len() as i64).into()]),
            None if self.is(key, Tag::Int) => (int, vec![self.payload(key)]),
            None if self.is(key, Tag::Str) => (str, vec![self.payload(key)]),
            None => (value, self.words(&[key])),
        };
        let [found] = self.primitive(which, &[&[table], &words[..]].concat(), Class::Word);
        self.guard_in_place(equal(found, UNSURE).negated());
        found
    }

    /// What tells this lookup from any other. It allocates the objects inside the key.
    fn lookup(&mut self, dict: Operand, key: Slot) -> (Operand, Option<usize>, Vec<Content>) {
        let parts = self.virtual_items(key);
        let slots = parts.clone().unwrap_or(vec![key]);
        slots.iter().for_each(|&slot| self.raw_parts_if_unallocated(slot));
        (dict, parts.map(|parts| parts.len()), slots.into_iter().map(|slot| self.content(slot)).collect())
    }

    /// The address of the key's value, or null.
    fn entry(&mut self, dict: Slot, key: Slot) -> Operand {
        let dict = self.payload(dict);
        let lookup = self.lookup(dict, key);
        self.path.known.entry(&lookup).unwrap_or_else(|| {
            let entry = self.search(FIND, dict, key);
            self.path.known.found_entry(lookup, entry);
            entry
        })
    }

    fn load_entry(&mut self, entry: Operand) -> Flow<Slot> {
        let address = self.at(entry, 0);
        self.load_cell(address, Cell::Entry, self.result_guess())
    }

    pub(super) fn dict_item(&mut self, dict: Slot, key: Slot) -> Flow<Slot> {
        if !self.is_plain_key(key)? {
            let dict = self.payload(dict);
            return self.generic(Primitive::DictGet, &[dict], &[key]);
        }
        let entry = self.entry(dict, key);
        if self.catches_here() {
            self.when(equal(entry, 0), |s| {
                let words = s.words(&[key]);
                s.raise_by(Primitive::RaiseMissing, &words)
            })?;
        }
        self.guard(equal(entry, 0).negated())?;
        self.load_entry(entry)
    }

    /// Runs `body` with the dict inside a `defaultdict`, a `Counter` or the like. Goes on for anything else.
    pub(super) fn through_mapping(
        &mut self,
        object: Slot,
        body: impl FnOnce(&mut Self, Slot) -> Flow<Slot>,
    ) -> Flow<()> {
        let guess = self.path[object].guess;
        let is_expected = self.guesses.atoms(guess).iter().any(|atom| matches!(atom, Atom::Mapping(_)));
        if !is_expected || !matches!(self.content(object), Content::Variant { tags, .. } if tags.has(Tag::Instance)) {
            return Some(());
        }
        let (tag, payload) = self.parts(object);
        let dict = self.path.known.result_of(Computation::DictBehind(tag, payload)).unwrap_or_else(|| {
            let [dict] = self.primitive(Primitive::DictBehind, &[tag, payload], Class::Word);
            self.path.known.remember(Computation::DictBehind(tag, payload), dict);
            dict
        });
        self.when(equal(dict, 0).negated(), |s| {
            // The object keeps it for as long as the instruction lasts.
            let dict = s.scratch(Val::held(Content::tagged(Tag::Dict, dict), Hold::Stable).guessed(guess));
            body(s, dict)
        })
    }

    /// `dict.get(key, default)`
    pub(super) fn dict_item_or(&mut self, dict: Slot, key: Slot, default: Option<Slot>) -> Flow<Slot> {
        let absent = |s: &mut Self| default.or_else(|| s.none());
        if self.is_plain_key(key)? {
            self.existing_dict_item(dict, key)?;
            return absent(self);
        }
        let words = [vec![self.payload(dict)], self.words(&[key])].concat();
        let found = self.primitive(Primitive::DictFind, &words, Class::Word);
        self.when(equal(found[0], nilpy_abi::primitive::ABSENT), absent)?;
        self.receive(found, Then::Nothing)
    }

    /// Goes on where the key is absent, or is not plain.
    pub(super) fn existing_dict_item(&mut self, dict: Slot, key: Slot) -> Flow<()> {
        if !self.is_plain_key(key)? {
            return Some(());
        }
        let entry = self.entry(dict, key);
        self.when(equal(entry, 0).negated(), |s| s.load_entry(entry))
    }

    pub(super) fn store_in_dict(&mut self, dict: Slot, key: Slot, value: Slot) -> Flow<Slot> {
        let (old, table) = (self.contents_guess(dict), self.payload(dict));
        if !self.is_plain_key(key)? {
            return self.generic(Primitive::DictSet, &[table], &[key, value]);
        }
        // From the search on there is no exit but to store the same value again.
        self.evaluate(value)?;
        self.raw_parts(value);
        let lookup = self.lookup(table, key);
        let earlier = self.path.known.entry(&lookup).unwrap_or(0.into());
        let is_there = equal(earlier, 0).negated();
        let mut entry = earlier;
        if self.outcome(is_there) != Some(true) {
            self.allocate_if_kept(key);
            [entry] = self.unless(is_there, [(earlier, Class::Word)], false, |s| [s.search(PLACE, table, key)]);
            self.path.known.forget_entries();
        }
        let address = self.at(entry, 0);
        if self.tags(key).meets(Tags::of(&[Tag::Str, Tag::Instance])) {
            // A global may be assumed, or be in a register.
            let is_own = Condition::Memory(Relation::Above, Width::U8, address.plus(entry::KEY_TAG), 1.into());
            self.guard(is_own)?;
        }
        self.store_cell(address, Cell::Entry, value, old, |_| {})?;
        self.none()
    }

    /// `key in table`, for a dict or a set. Goes on if the key is not plain.
    pub(super) fn has_key(&mut self, table: Slot, tag: Tag, key: Slot, negated: bool) -> Flow<()> {
        if !self.is_plain_key(key)? {
            return Some(());
        }
        let payload = self.payload(table);
        let found = if tag == Tag::Dict { self.entry(table, key) } else { self.search(HAS, payload, key) };
        let answer = self.flag(compare(Relation::NotEqual, found, 0), negated)?;
        self.finish(answer);
        None
    }

    pub(super) fn add_to_set(&mut self, set: Slot, item: Slot) -> Flow<Slot> {
        let set = self.payload(set);
        if !self.is_plain_key(item)? {
            return self.generic(Primitive::SetAdd, &[set], &[item]);
        }
        self.allocate_if_kept(item);
        self.search(ADD, set, item);
        self.none()
    }
}

//! What a path has already computed, loaded or checked, and need not again.

use std::rc::Rc;

use nilpy_abi::Tag;
use nilpy_abi::plan::Offset;
use nilpy_ir::machine::{Address, Base, CheckedOp, Condition, Operand, UnaryOp, WordOp};

use super::Content;

/// Older results would mostly cost registers, and each fork copies them.
const MOST_REMEMBERED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Computation {
    Word(WordOp, Operand, Operand),
    Unary(UnaryOp, Operand),
    Checked(CheckedOp, Operand, Operand),
    /// Where an index is in a sequence of that length.
    Position(Operand, Operand),
    /// That the item of a list at a position has the tag.
    Tagged(Operand, Operand, Tag),
    /// The shape of a variant, or 0 if it is no instance.
    Shape(Operand, Operand),
    /// The dict inside an object, or null.
    DictBehind(Operand, Operand),
    /// A load of something that never changes.
    Fixed(Address),
    Changing(Address),
}

/// A dict, and a key: a tuple of so many items, or else one value.
pub type Lookup = (Operand, Option<usize>, Vec<Content>);

#[derive(Clone, Default)]
pub struct Known {
    results: Vec<(Computation, Operand)>,
    /// What fields, cells and globals hold.
    contents: Vec<(Address, Content)>,
    /// Conditions on values that a guard has checked.
    guarded: Vec<Condition>,
    /// The range in which each instance's shape is.
    shapes: Vec<(Operand, (u16, u16))>,
    /// What searches of dicts have found.
    entries: Vec<(Rc<Lookup>, Operand)>,
    /// The validity words that are set.
    valid: Vec<Offset>,
    /// The loop header since which no Python code has run.
    pub unbroken_since: Option<nilpy_ir::graph::BlockId>,
}

fn add<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MOST_REMEMBERED {
        list.remove(0);
    }
    list.push(item);
}

fn find<K: PartialEq, V: Copy>(list: &[(K, V)], key: K) -> Option<V> {
    list.iter().rfind(|(known, _)| *known == key).map(|&(_, value)| value)
}

/// Fields of different objects may be the same memory; the data is reached in only one way.
fn may_overlap(one: Address, other: Address) -> bool {
    one.offset == other.offset && (one.base == Base::Absolute) == (other.base == Base::Absolute)
}

impl Known {
    pub fn result_of(&self, computation: Computation) -> Option<Operand> {
        find(&self.results, computation)
    }

    pub fn remember(&mut self, computation: Computation, result: Operand) {
        add(&mut self.results, (computation, result));
    }

    /// Forgets the changing words that a store to `address` may hit.
    pub fn overwrite(&mut self, address: Address) {
        self.results.retain(|(known, _)| !matches!(*known, Computation::Changing(old) if may_overlap(old, address)));
    }

    pub fn forget_item_tags(&mut self) {
        self.results.retain(|(known, _)| !matches!(known, Computation::Tagged(..)));
    }

    pub fn entry(&self, lookup: &Lookup) -> Option<Operand> {
        self.entries.iter().find(|(known, _)| **known == *lookup).map(|&(_, entry)| entry)
    }

    pub fn found_entry(&mut self, lookup: Lookup, entry: Operand) {
        add(&mut self.entries, (lookup.into(), entry));
    }

    /// Some dict may have grown, and so have moved its entries.
    pub fn forget_entries(&mut self) {
        self.entries.clear();
    }

    pub fn content_at(&self, address: Address) -> Option<Content> {
        find(&self.contents, address)
    }

    pub fn loaded(&mut self, address: Address, content: Content) {
        add(&mut self.contents, (address, content));
    }

    pub fn stored(&mut self, address: Address, content: Content) {
        self.contents.retain(|&(old, _)| !may_overlap(old, address));
        self.loaded(address, content);
    }

    pub fn contents_mut(&mut self) -> impl Iterator<Item = &mut Content> {
        self.contents.iter_mut().map(|(_, content)| content)
    }

    /// Notes that the condition holds, and says whether that is news.
    pub fn learn(&mut self, condition: Condition) -> bool {
        let is_news = !self.holds(condition);
        if is_news && !matches!(condition, Condition::Memory(..)) {
            add(&mut self.guarded, condition);
        }
        is_news
    }

    pub fn holds(&self, condition: Condition) -> bool {
        self.guarded.contains(&condition)
    }

    pub fn shapes_of(&self, instance: Operand) -> Option<(u16, u16)> {
        find(&self.shapes, instance)
    }

    pub fn has_shapes(&mut self, instance: Operand, shapes: (u16, u16)) {
        self.shapes.retain(|&(known, _)| known != instance);
        add(&mut self.shapes, (instance, shapes));
    }

    pub fn valid_words(&self) -> &[Offset] {
        &self.valid
    }

    pub fn is_valid(&self, word: Offset) -> bool {
        self.valid.contains(&word)
    }

    /// Notes that a validity word is set, and says whether that is news.
    pub fn validate(&mut self, word: Offset) -> bool {
        let is_news = !self.is_valid(word);
        if is_news {
            add(&mut self.valid, word);
        }
        is_news
    }

    /// Forgets whatever Python code could change. What is cheap to compute again goes too, as it would be spilled.
    pub fn forget_heap(&mut self) {
        let guarded = std::mem::take(&mut self.guarded);
        *self = Self { guarded, ..Self::default() };
    }

    /// Keeps what is also known on another path.
    pub fn intersect(&mut self, other: &Self) {
        self.results.retain(|item| other.results.contains(item));
        self.contents.retain(|item| other.contents.contains(item));
        self.guarded.retain(|item| other.guarded.contains(item));
        self.entries.retain(|item| other.entries.contains(item));
        self.unbroken_since = self.unbroken_since.filter(|_| self.unbroken_since == other.unbroken_since);
        self.valid.retain(|item| other.valid.contains(item));
        self.shapes.retain(|item| other.shapes.contains(item));
    }
}

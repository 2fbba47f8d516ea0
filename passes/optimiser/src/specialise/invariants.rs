//! Checks that a loop makes on every round, moved to the edges that lead to its header.
//!
//! Only Python code can clear a validity word or change a shape. So a back edge that ran none has nothing to check.

use nilpy_abi::Tag;
use nilpy_abi::plan::Offset;

use super::headers::Header;
use super::operations::Shapes;
use super::state::Slot;
use super::{Flow, Specialiser};

#[derive(Clone, Default)]
pub struct Invariants {
    words: Vec<Offset>,
    /// The slots that hold instances, with their shapes.
    shapes: Vec<(usize, Shapes)>,
}

impl Specialiser<'_, '_> {
    /// What this back edge knows that the next round could use, if it has run no Python code since the header.
    pub(super) fn find_invariants(&self, header: &Header) -> Option<Invariants> {
        (self.path.known.unbroken_since == Some(header.block) && !self.is_cold()).then_some(())?;
        let kept = (0..header.context.len()).filter(|&index| header.context[index].keeps(Tag::Instance));
        let shapes =
            |index| Some((index, self.path.known.shapes_of(self.content(Slot::Stack(index)).counted_payload()?)?));
        let found =
            Invariants { words: self.path.known.valid_words().to_vec(), shapes: kept.filter_map(shapes).collect() };
        (!found.words.is_empty() || !found.shapes.is_empty()).then_some(found)
    }

    /// Exits unless they hold.
    pub(super) fn check_invariants(&mut self, invariants: &Invariants) -> Flow<()> {
        for &word in &invariants.words {
            match self.data.class_of_header(word) {
                Some(class) => self.guard_class(class)?,
                None => self.check_assumption(word),
            }
        }
        for &(index, shapes) in &invariants.shapes {
            // A variable that nothing reads any more has been dropped, and then the header keeps no instance.
            if self.path.slots[index].is_unset() && self.is_dead(index) {
                continue;
            }
            self.narrow(Slot::Stack(index), Tag::Instance)?;
            let has_shape = self.has_shape(Slot::Stack(index), shapes);
            self.guard(has_shape)?;
        }
        Some(())
    }

    /// At the header, where every edge has checked them.
    pub(super) fn learn_invariants(&mut self, header: &Header) {
        self.path.known.unbroken_since = Some(header.block);
        header.invariants.words.iter().for_each(|&word| _ = self.path.known.validate(word));
        for &(index, shapes) in
            header.invariants.shapes.iter().filter(|(index, _)| header.context[*index].keeps(Tag::Instance))
        {
            self.learn_shapes(Slot::Stack(index), shapes);
        }
    }
}

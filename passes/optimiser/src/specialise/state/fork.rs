//! Where paths fork. The branches of an instruction do not meet again until it has ended on each.

use nilpy_abi::Tag;
use nilpy_ir::machine::{Condition, Operand, Relation, Terminator};

use super::{Content, Path, Slot};
use crate::inference::Atom;
use crate::inference::Type;
use crate::representation::{Expected, Tags};
use crate::specialise::emit::decide;
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    /// Goes on where the condition holds, and gives the path where it does not.
    pub(in crate::specialise) fn fork(&mut self, condition: Condition) -> Path {
        let (then, otherwise) = (self.new_block(self.is_cold()), self.new_block(self.is_cold()));
        self.end(Terminator::Branch { condition, then: then.into(), otherwise: otherwise.into() });
        let mut other = Path { block: otherwise, is_placed: false, ..self.path.clone() };
        self.continue_in(then);
        self.learn(condition);
        // This may append to the other block, which can be placed later all the same.
        std::mem::swap(&mut self.path, &mut other);
        self.learn(condition.negated());
        std::mem::swap(&mut self.path, &mut other);
        other
    }

    fn learn(&mut self, condition: Condition) {
        self.path.known.learn(condition);
        let Condition::Word(relation, tested, Operand::Constant(number)) = condition else { return };
        let has_that_tag = |&slot: &Slot| matches!(self.content(slot), Content::Variant { tag, .. } if tag == tested);
        let Some(slot) = self.path.all_slots().into_iter().find(has_that_tag) else { return };
        let Some(&tag) = Tag::ALL.get(number as usize) else { return };
        match relation {
            Relation::Equal => self.refine(slot, tag.into()),
            Relation::NotEqual => self.refine(slot, self.tags(slot).without(tag)),
            _ => {}
        }
    }

    /// What the condition comes to on this path, if that is known.
    pub(in crate::specialise) fn outcome(&self, condition: Condition) -> Option<bool> {
        let holds = |condition| self.path.known.holds(condition);
        decide(condition).or(holds(condition).then_some(true)).or(holds(condition.negated()).then_some(false))
    }

    /// Where the condition holds, `body` gives the instruction's result. Goes on where it does not.
    pub(in crate::specialise) fn when(
        &mut self,
        condition: Condition,
        body: impl FnOnce(&mut Self) -> Flow<Slot>,
    ) -> Flow<()> {
        let other = match self.outcome(condition) {
            Some(false) => return Some(()),
            Some(true) => None,
            None => Some(self.fork(condition)),
        };
        if let Some(result) = body(self) {
            self.finish(result);
        }
        self.switch_to(other?);
        Some(())
    }

    /// The same, but if `is_last`, exits where the condition does not hold.
    pub(in crate::specialise) fn case(
        &mut self,
        condition: Condition,
        is_last: bool,
        body: impl FnOnce(&mut Self) -> Flow<Slot>,
    ) -> Flow<()> {
        if !is_last {
            return self.when(condition, body);
        }
        self.guard(condition)?;
        self.always(body)
    }

    /// `body` gives the instruction's result, and nothing goes on.
    pub(in crate::specialise) fn always(&mut self, body: impl FnOnce(&mut Self) -> Flow<Slot>) -> Flow<()> {
        let result = body(self)?;
        self.finish(result);
        None
    }

    pub(in crate::specialise) fn when_tagged(
        &mut self,
        slot: Slot,
        tags: impl Into<Tags>,
        body: impl FnOnce(&mut Self) -> Flow<Slot>,
    ) -> Flow<()> {
        let tags = tags.into();
        let condition = self.has_tags(slot, tags);
        self.when(condition, |s| {
            s.refine(slot, tags);
            body(s)
        })
    }

    /// Runs `body` for each expected tag that is `handled`. Goes on with the rest, if any are expected.
    pub(in crate::specialise) fn by_tag(
        &mut self,
        slot: Slot,
        handled: &[Tag],
        mut body: impl FnMut(&mut Self, Tag) -> Flow<Slot>,
    ) -> Flow<()> {
        self.evaluate(slot)?;
        self.expect(slot)?;
        let Expected { tags, is_open } = self.expected(slot);
        // An operation that does not handle `None` raises on it, which an exit can do.
        let has_others = is_open || !tags.within(Tags::of(handled).with(Tag::None));
        let cases: Vec<Tag> = handled.iter().copied().filter(|&tag| tags.has(tag)).collect();
        for (index, &tag) in cases.iter().enumerate() {
            let condition = self.has_tags(slot, tag.into());
            self.case(condition, index + 1 == cases.len() && !has_others, |s| {
                s.refine(slot, tag.into());
                body(s, tag)
            })?;
        }
        Some(())
    }

    /// Where nothing is known of a value, supposes that it has the type which its use suggests.
    pub(in crate::specialise) fn hint(&mut self, slot: Slot, atom: Atom) {
        if self.expected(slot) == (Expected { tags: Tags::NONE, is_open: true }) {
            let hinted = self.guesses.types.of(atom);
            self.path[slot].guess = self.guesses.types.join(Type::UNKNOWN, hinted);
        }
    }
}

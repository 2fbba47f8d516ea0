//! Slices of lists and strings, whose bounds stay in registers.

use nilpy_abi::Tag;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine::{Class, Operand};

use crate::inference::Atom;
use crate::specialise::state::{Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    /// The start, stop and step as words, if each is an integer or is left out, and the step is a constant.
    fn plain_bounds(&mut self, bounds: &[Slot]) -> Flow<Option<(Operand, Operand, i64)>> {
        for &bound in bounds {
            self.evaluate(bound)?;
            self.hint(bound, Atom::Int);
            self.expect(bound)?;
        }
        let step = match self.content(bounds[2]) {
            _ if self.is(bounds[2], Tag::None) => 1,
            Content::Int { bits: Operand::Constant(step), .. } if self.is(bounds[2], Tag::Int) => step,
            _ => 0,
        };
        let mut word = |bound: Slot, missing: i64| match self.tags(bound).only() {
            Some(Tag::None) => Some(missing.into()),
            Some(Tag::Int) => Some(self.payload(bound)),
            _ => None,
        };
        let (first, last) = if step > 0 { (0, i64::MAX) } else { (i64::MAX, i64::MIN) };
        let ends = word(bounds[0], first).zip(word(bounds[1], last));
        Some(ends.filter(|_| step != 0 && step != i64::MIN).map(|(start, stop)| (start, stop, step)))
    }

    pub(super) fn get_slice(&mut self, object: Slot, bounds: &[Slot]) -> Flow<Slot> {
        if let Some((start, stop, step)) = self.plain_bounds(bounds)? {
            self.by_tag(object, if step == 1 { &[Tag::List, Tag::Str] } else { &[Tag::List] }, |s, tag| {
                let words = [s.payload(object), start, stop, step.into()];
                let [part] = match tag {
                    Tag::List if step == 1 => s.primitive(Primitive::ListSlice, &words[..3], Class::Word),
                    Tag::List if step == -1 => s.primitive(Primitive::ListSliceBackwards, &words[..3], Class::Word),
                    Tag::List => s.primitive(Primitive::ListSliceStepping, &words, Class::Word),
                    _ => s.primitive(Primitive::StrSlice, &words[..3], Class::Word),
                };
                Some(s.scratch(Val::held(Content::tagged(tag, part), Hold::Owned)))
            })?;
        }
        self.generic_on_memory(Primitive::GetSlice, object, bounds)
    }

    /// `parts` are the bounds, then the value.
    pub(super) fn set_slice(&mut self, object: Slot, parts: &[Slot]) -> Flow<Slot> {
        [object, parts[3]].into_iter().try_for_each(|slot| self.expect(slot))?;
        if let Some((start, stop, 1)) = self.plain_bounds(&parts[..3])?
            && self.is(object, Tag::List)
            && self.is(parts[3], Tag::List)
        {
            let words = [self.payload(object), start, stop, self.give_away(parts[3]).1];
            return self.call_primitive(Primitive::ListSplice, &words, Then::Nothing);
        }
        self.generic_on_memory(Primitive::SetSlice, object, parts)
    }
}

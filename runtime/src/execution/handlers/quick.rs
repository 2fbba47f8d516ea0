//! The usual cases of the commonest operations. None calls anything or frees anything, so none has to save registers.
//!
//! Each either does the whole operation, or changes nothing and gives `None`; then the full handler runs.

use crate::execution::site::{Data, Operand, Site};
use crate::execution::{Frame, operations};
use crate::prelude::*;

#[inline(always)]
pub fn move_value(frame: &Frame, site: &Site) -> Option<()> {
    let dst = frame.uncounted(site.dst?)?;
    dst.fill(frame.take(site.operands[0]));
    Some(())
}

#[inline(always)]
pub fn load_global(frame: &Frame, site: &Site) -> Option<()> {
    let Data::Global { slot, builtin, .. } = &site.data else { return None };
    let dst = frame.uncounted(site.dst?)?;
    dst.fill(slot.get().or_else(|| builtin.get()?.get())?);
    Some(())
}

#[inline(always)]
pub fn load_cell(frame: &Frame, site: &Site) -> Option<()> {
    let Data::Register(cell) = site.data else { return None };
    let dst = frame.uncounted(site.dst?)?;
    dst.fill(frame.get(Operand::borrowing(cell)).exact::<crate::core::VariableCell>()?.content.get()?);
    Some(())
}

#[inline(always)]
pub fn binary_operator(frame: &Frame, site: &Site, op: BinaryOp) -> Option<()> {
    frame.derive(site, |left, right| plain_arithmetic(op, left, right))
}

#[inline(always)]
pub fn comparison(frame: &Frame, site: &Site, op: CompareOp) -> Option<()> {
    frame.derive(site, |left, right| match (left.view(), right.view()) {
        (View::Int(left), View::Int(right)) => Some(op.holds(left.cmp(&right)).into()),
        (View::Float(left), View::Float(right)) => Some(op.holds(left.partial_cmp(&right)?).into()),
        (View::Str(left), View::Str(right))
            if matches!(op, CompareOp::Equal | CompareOp::NotEqual) && left.is_interned() && right.is_interned() =>
        {
            Some((left.is(right) == (op == CompareOp::Equal)).into())
        }
        _ => None,
    })
}

#[inline(always)]
pub fn identity(frame: &Frame, site: &Site) -> Option<()> {
    let Data::Flag(negated) = site.data else { return None };
    frame.derive(site, |left, right| Some((left.is(right) != negated).into()))
}

#[inline(always)]
pub fn truth_value(frame: &Frame, site: &Site) -> Option<()> {
    let Data::Flag(negated) = site.data else { return None };
    frame.derive(site, |value, _| {
        let is_true = match value.view() {
            View::None | View::Bool(_) | View::Int(_) => value.payload() != 0,
            View::Str(text) => !text.is_empty(),
            View::List(list) => !list.is_empty(),
            View::Tuple(tuple) => !tuple.is_empty(),
            View::Dict(dict) => !dict.is_empty(),
            _ => return None,
        };
        Some((is_true != negated).into())
    })
}

#[inline(always)]
pub fn get_attribute(frame: &Frame, site: &Site) -> Option<()> {
    let Data::Attribute { cache, .. } = &site.data else { return None };
    frame.derive(site, |object, _| cache.field(object))
}

#[inline(always)]
pub fn get_element(frame: &Frame, site: &Site) -> Option<()> {
    frame.derive(site, |object, index| match (object.view(), index.view()) {
        (View::List(list), View::Int(index)) => list.get(index as usize),
        (View::Tuple(tuple), View::Int(index)) => tuple.get(index as usize).cloned(),
        _ => None,
    })
}

#[inline(always)]
pub fn iter_next(frame: &Frame, site: &Site) -> Option<()> {
    let Data::Register(first) = site.data else { return None };
    let part = |index| frame.get(Operand::borrowing(first.plus(index)));
    let (dst, cursor_register) = (frame.uncounted(site.dst?)?, frame.uncounted(first.plus(1))?);
    if !matches!(part(0).tag(), Tag::Int | Tag::List | Tag::Tuple) {
        return None;
    }
    let (cursor, step) = (part(1).payload() as i64, part(2).payload() as i64);
    dst.fill(operations::item_at(part(0), cursor, step)?);
    cursor_register.fill(Value::int(cursor.wrapping_add(step)));
    Some(())
}

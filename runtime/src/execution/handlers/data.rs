//! The handlers for operators, attributes, items and displays.

use nilpy_ir::core::Collection;

use crate::execution::site::{Operand, Site, data};
use crate::execution::{Frame, operations};
use crate::prelude::*;

#[inline(always)]
pub fn unary_operator(frame: &Frame, site: &Site, op: UnaryOp) -> PyResult<()> {
    frame.finish::<1>(site, unary(op, frame.operand(site, 0))?);
    Ok(())
}

#[inline(always)]
pub fn binary_operator(frame: &Frame, site: &Site, op: BinaryOp) -> PyResult<()> {
    data!(site, Flag(is_in_place));
    let (left, right) = (frame.operand(site, 0), frame.operand(site, 1));
    if op == BinaryOp::Add && left.tag() == Tag::Str && right.tag() == Tag::Str {
        return concatenate(frame, site);
    }
    frame.finish::<2>(site, if *is_in_place { in_place(op, left, right) } else { binary(op, left, right) }?);
    Ok(())
}

/// A string that is about to be released can grow where it is, which keeps `text += piece` linear.
#[inline(never)]
fn concatenate(frame: &Frame, site: &Site) -> PyResult<()> {
    let [left, right, _] = site.operands;
    let suffix = frame.take(right);
    let text = match left.register() {
        Some(register) if Some(register) == site.dst => frame.at(register).take().unwrap_or_default(),
        _ => frame.take(left),
    };
    frame.put(site, operations::concatenate(text, &suffix)?);
    Ok(())
}

#[inline(always)]
pub fn comparison(frame: &Frame, site: &Site, op: CompareOp) -> PyResult<()> {
    frame.finish::<2>(site, compare(op, frame.operand(site, 0), frame.operand(site, 1))?);
    Ok(())
}

#[inline(always)]
pub fn identity(frame: &Frame, site: &Site) {
    data!(site, Flag(negated));
    frame.finish::<2>(site, frame.operand(site, 0).is(frame.operand(site, 1)) != *negated);
}

#[inline(always)]
pub fn membership(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Flag(negated));
    frame.finish::<2>(site, contains(frame.operand(site, 1), frame.operand(site, 0))? != *negated);
    Ok(())
}

#[inline(always)]
pub fn truth_value(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Flag(negated));
    frame.finish::<1>(site, truth(frame.operand(site, 0))? != *negated);
    Ok(())
}

#[inline(always)]
pub fn get_attribute(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Attribute { name, cache, .. });
    frame.finish::<1>(site, get_attr_cached(frame.operand(site, 0), name, cache)?);
    Ok(())
}

#[inline(always)]
pub fn set_attribute(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Attribute { name, cache, .. });
    set_attr_cached(frame.operand(site, 0), name, frame.take(site.operands[1]), cache)?;
    frame.release(site.operands[0]);
    Ok(())
}

#[inline(always)]
pub fn delete_attribute(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Name(name));
    delete_attr(frame.operand(site, 0), name).map(|()| frame.release(site.operands[0]))
}

#[inline(always)]
pub fn get_element(frame: &Frame, site: &Site) -> PyResult<()> {
    frame.finish::<2>(site, get_item(frame.operand(site, 0), frame.operand(site, 1))?);
    Ok(())
}

#[inline(always)]
pub fn set_element(frame: &Frame, site: &Site) -> PyResult<()> {
    set_item(frame.operand(site, 0), frame.operand(site, 1), frame.take(site.operands[2]))?;
    frame.release_all(&site.operands[..2]);
    Ok(())
}

#[inline(always)]
pub fn delete_element(frame: &Frame, site: &Site) -> PyResult<()> {
    delete_item(frame.operand(site, 0), frame.operand(site, 1)).map(|()| frame.release_all(&site.operands[..2]))
}

#[inline(always)]
pub fn slice(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Operands(bounds));
    let part = get_slice(frame.operand(site, 0), frame.get(bounds[0]), frame.get(bounds[1]), frame.get(bounds[2]))?;
    frame.release_all(bounds);
    frame.finish::<1>(site, part);
    Ok(())
}

#[inline(always)]
pub fn store_slice(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Operands(parts));
    let [start, stop, step] = [0, 1, 2].map(|index| frame.get(parts[index]));
    set_slice(frame.operand(site, 0), start, stop, step, frame.take(parts[3]))?;
    frame.release_all(&parts[..3]);
    frame.release(site.operands[0]);
    Ok(())
}

#[inline(always)]
pub fn build(frame: &Frame, site: &Site, collection: Collection) -> PyResult<()> {
    data!(site, Operands(items));
    let built = match collection {
        Collection::Tuple => Tuple::from_fn(items.len(), |index| frame.take(items[index])).into(),
        _ => {
            let built = frame.with_values(None, items, |values| operations::build(collection, values))?;
            frame.release_all(items);
            built
        }
    };
    frame.put(site, built);
    Ok(())
}

#[inline(always)]
pub fn append(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Register(collection));
    let first = frame.take(site.operands[0]);
    match frame.get(Operand::borrowing(*collection)).view() {
        View::List(list) => list.push(first),
        View::Set(set) => set.insert(&first)?,
        View::Dict(dict) => dict.set(&first, frame.take(site.operands[1]))?,
        _ => unreachable!("only these are built item by item"),
    }
    Ok(())
}

#[inline(always)]
pub fn format_field(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Format { conversion, has_spec });
    let spec = has_spec.then(|| frame.operand(site, 1));
    frame.finish::<2>(site, operations::format_field(frame.operand(site, 0), *conversion, spec)?);
    Ok(())
}

#[inline(always)]
pub fn unpack(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Unpack { targets, star });
    let source = frame.operand(site, 0);
    let fill = |(target, item): (&_, Value)| frame.at(*target).set(Some(item));
    match source.view() {
        View::Tuple(items) if star.is_none() && items.len() == targets.len() => {
            targets.iter().zip(items.iter().cloned()).for_each(fill);
        }
        View::List(items) if star.is_none() && items.len() == targets.len() => {
            targets.iter().zip(items.iter()).for_each(fill)
        }
        _ => targets.iter().zip(operations::unpack(source, targets.len(), *star)?).for_each(fill),
    }
    frame.release(site.operands[0]);
    Ok(())
}

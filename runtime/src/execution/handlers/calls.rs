//! The handlers that call, define or import something.

use nilpy_ir::core::Intrinsic;

use crate::core::BorrowedArray;
use crate::execution::signature::call_releasing;
use crate::execution::site::{Operand, Register, Site, data};
use crate::execution::staging::Staging;
use crate::execution::{Frame, Function, FunctionParts, import as imports, make_function, operations};
use crate::native::BuiltinKind;
use crate::prelude::*;

#[inline(always)]
pub fn method(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Attribute { name, receiver: Some(receiver), cache });
    let object = frame.take(site.operands[0]);
    let (callee, is_unbound) = load_method(&object, name, cache)?;
    frame.at(*receiver).set(is_unbound.then_some(object));
    frame.put(site, callee);
    Ok(())
}

/// For `N - 1` positional arguments, after any receiver.
#[inline(always)]
pub fn short_call<const N: usize>(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Call { receiver, arguments, .. });
    let Some(builtin) = frame.operand(site, 0).as_builtin().filter(|builtin| builtin.kind < BuiltinKind::Getter) else {
        return call_with_operands(frame, site, *receiver, &arguments[..N - 1], None);
    };
    let receiver = receiver.filter(|&receiver| frame.at(receiver).is_set()).map(Operand::taking);
    let operands: [Operand; N] =
        std::array::from_fn(|at| if at == 0 { receiver.unwrap_or(site.operands[0]) } else { arguments[at - 1] });
    let values = BorrowedArray::<N>::new(std::array::from_fn(|at| frame.get(operands[at])));
    let result = builtin.call(values[usize::from(receiver.is_none())..].into())?;
    frame.release_all(&operands);
    frame.finish::<1>(site, result);
    Ok(())
}

#[inline(always)]
pub fn any_call(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Call { receiver, arguments, keywords });
    call_with_operands(frame, site, *receiver, arguments, keywords.as_deref())
}

#[inline(always)]
fn call_with_operands(
    frame: &Frame,
    site: &Site,
    receiver: Option<Register>,
    arguments: &[Operand],
    keywords: Option<&Tuple>,
) -> PyResult<()> {
    let (callee, receiver) = (frame.operand(site, 0), receiver.filter(|&receiver| frame.at(receiver).is_set()));
    let given = arguments.len() + usize::from(receiver.is_some());
    let result = match callee.exact::<Function>() {
        Some(function) if keywords.is_none() && function.takes_exactly(given) => {
            Staging::with_room(given, |parameters| {
                if let Some(receiver) = receiver {
                    parameters.push(frame.take(Operand::taking(receiver)));
                }
                for &argument in arguments {
                    parameters.push(frame.take(argument));
                }
                function.enter(callee, parameters)
            })
        }
        _ => call_with_borrowed(frame, callee, receiver, arguments, keywords),
    };
    frame.finish::<1>(site, result?);
    Ok(())
}

#[inline(never)]
fn call_with_borrowed(
    frame: &Frame,
    callee: &Value,
    receiver: Option<Register>,
    arguments: &[Operand],
    names: Option<&Tuple>,
) -> PyResult {
    let release = || {
        receiver.into_iter().for_each(|receiver| frame.at(receiver).set(None));
        frame.release_all(arguments);
    };
    frame.with_values(receiver.map(|receiver| frame.get(Operand::borrowing(receiver))), arguments, |values| {
        call_releasing(callee, Args::new(values, names), release)
    })
}

#[inline(always)]
pub fn spread_call(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Flag(has_keywords));
    let keywords = has_keywords.then(|| frame.operand(site, 2));
    frame.finish::<3>(site, operations::call_spread(frame.operand(site, 0), frame.operand(site, 1), keywords)?);
    Ok(())
}

#[inline(always)]
pub fn builtin_test(frame: &Frame, site: &Site) {
    data!(site, Name(name));
    frame.finish::<1>(site, operations::is_builtin(frame.operand(site, 0), name));
}

/// For those that are not so rare in a program that catches exceptions.
#[inline(always)]
pub fn known_intrinsic(frame: &Frame, site: &Site, which: Intrinsic) -> PyResult<()> {
    let operands = [frame.operand(site, 0), frame.operand(site, 1), Value::none(), Value::none()];
    frame.finish::<2>(site, operations::apply(which, operands)?);
    Ok(())
}

#[inline(always)]
pub fn rare(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Intrinsic(which, operands));
    let result = frame.with_values(None, operands, |values| operations::intrinsic(*which, values))?;
    frame.release_all(operands);
    frame.put(site, result);
    Ok(())
}

#[inline(always)]
pub fn function(frame: &Frame, site: &Site) {
    data!(site, Function(parts));
    let tuple =
        |items: &[Operand]| (!items.is_empty()).then(|| Tuple::from_fn(items.len(), |at| frame.take(items[at])));
    let keyword_defaults = (!parts.keyword_defaults.is_empty()).then(|| {
        let defaults = Dict::new();
        parts.keyword_defaults.iter().for_each(|(name, value)| defaults.set_str(name, frame.take(*value)));
        defaults
    });
    let given = FunctionParts {
        defaults: tuple(&parts.defaults),
        keyword_defaults,
        annotations: parts.annotations.map(|annotations| frame.take(annotations)),
        closure: tuple(&parts.captures),
    };
    let routine = parts.routine.get_or_insert_with(|| frame.routine.nested(parts.code));
    frame.put(site, make_function(routine, given, parts.once));
}

#[inline(always)]
pub fn class(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Class { name, has_keywords, once });
    let bases = frame.operand(site, 1).exact().expect("the bases are a tuple");
    let keywords = frame.operand(site, 2).exact().filter(|_| *has_keywords);
    frame.finish::<3>(site, crate::classes::build_class(frame.operand(site, 0), name, bases, keywords, *once)?);
    Ok(())
}

#[inline(always)]
pub fn import(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Import { module, names, level });
    frame.put(site, imports::import_statement(&frame.routine, module, names, *level)?);
    Ok(())
}

#[inline(always)]
pub fn import_name(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Name(name));
    frame.finish::<1>(site, imports::import_from(frame.operand(site, 0), name)?);
    Ok(())
}

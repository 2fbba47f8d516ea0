//! The rare operations, and the guard of fused loops.

use nilpy_ir::core::Intrinsic;

use super::{displays, patterns, statements};
use crate::core::state::THREAD;
use crate::core::{ClassFlags, HeapType, VariableCell};
use crate::exceptions::{AssertionError, Exception, StopAsyncIteration};
use crate::execution::{Generator, generators, sys_attribute};
use crate::prelude::*;

/// Whether the value is what the built-in of that name was when the program started.
#[inline]
pub fn is_builtin(value: &Value, name: &Str) -> bool {
    let is_named = |own: &str| own.as_bytes() == name.raw_bytes();
    match value.view() {
        View::Class(class) => class.spec().is_some_and(|spec| is_named(spec.name)),
        View::Builtin(builtin) => is_named(builtin.name) && builtin.module() == Some("builtins"),
        _ => false,
    }
}

/// Borrows the operands.
pub fn intrinsic(which: Intrinsic, operands: &[Value]) -> PyResult {
    let operand = |index| operands.get(index).unwrap_or(Value::none());
    apply(which, [operand(0), operand(1), operand(2), operand(3)])
}

#[inline(always)]
pub(crate) fn apply(which: Intrinsic, [first, second, third, fourth]: [&Value; 4]) -> PyResult {
    let has_flag = |flag| Ok(first.class().has_flag(flag).into());
    match which {
        Intrinsic::ListExtend => displays::extend_list(known(first), second).map(Value::from),
        Intrinsic::ListToTuple => Ok(known::<List>(first).to_tuple().into()),
        Intrinsic::SetUpdate => known::<Set>(first).update(second).map(Value::from),
        Intrinsic::DictUpdate => displays::update_dict(known(first), second).map(Value::from),
        Intrinsic::MergeKeywords => displays::merge_keywords(known(first), second, third).map(Value::from),
        Intrinsic::Index => index(first),
        Intrinsic::Super => zero_argument_super(first, known(second), third),
        Intrinsic::CheckNotKept if first.reference_count() > Some(1) && !known::<Generator>(first).is_finished() => {
            halt("a replacement for a built-in such as `sum` kept its generator argument; build with -O0")
        }
        Intrinsic::CheckNotKept => Ok(Value::NONE),
        Intrinsic::Display => {
            call1(&sys_attribute(name!("displayhook")).ok_or_else(|| runtime_error!("lost sys.displayhook"))?, first)
        }

        Intrinsic::AssertionError => Ok(AssertionError::class().into()),
        Intrinsic::EnterHandler => Ok(THREAD.handled.replace(Some(first.clone())).into()),
        Intrinsic::LeaveHandler => {
            THREAD.handled.set(first.non_none().cloned());
            Ok(Value::NONE)
        }
        Intrinsic::ExceptionMatches => exceptions::clause_matches(first, second).map(Value::from),
        Intrinsic::SplitGroup => {
            let (matched, rest) = exceptions::split_group(first, second)?;
            matched.non_none().into_iter().for_each(|matched| THREAD.handled.set(Some(matched.clone())));
            Ok((matched, rest).into())
        }
        Intrinsic::MergeGroup => exceptions::merge_group(first, &known::<List>(second).to_vec()),

        Intrinsic::EnterMethod => statements::manager_method(first, name!("__enter__"), false, false),
        Intrinsic::ExitMethod => statements::manager_method(first, name!("__exit__"), false, true),
        Intrinsic::AsyncEnterMethod => statements::manager_method(first, name!("__aenter__"), true, false),
        Intrinsic::AsyncExitMethod => statements::manager_method(first, name!("__aexit__"), true, true),
        Intrinsic::CallExit => call(first, args![&second.class().as_value(), second, &Exception::traceback(second)]),

        Intrinsic::IsSequence => has_flag(ClassFlags::SEQUENCE),
        Intrinsic::IsMapping => has_flag(ClassFlags::MAPPING),
        Intrinsic::Length => length(first).map(Value::from),
        Intrinsic::MatchKeys => patterns::match_keys(first, known(second)),
        Intrinsic::MatchClass => patterns::match_class(first, second, third.payload() as usize, known(fourth)),

        Intrinsic::YieldFromIterator => generators::yield_from_iterator(first),
        Intrinsic::Awaitable => generators::awaited_iterator(first, second.exact()),
        Intrinsic::AsyncIterator => generators::async_iterator(first),
        Intrinsic::AsyncNext => generators::async_next(first),
        Intrinsic::IsStopAsyncIteration => Ok(first.is_instance_of(StopAsyncIteration::class()).into()),
    }
}

#[inline(always)]
fn known<T: HeapType>(operand: &Value) -> &T {
    operand.exact().expect("the front end made the operand")
}

pub fn zero_argument_super(callee: &Value, class_cell: &VariableCell, receiver: &Value) -> PyResult {
    if !is_builtin(callee, name!("super")) {
        return call(callee, &[]);
    }
    crate::classes::new_super(&super_class(class_cell)?, receiver)
}

pub(in crate::execution) fn super_class(cell: &VariableCell) -> PyResult {
    match cell.content.get() {
        Some(class) if class.exact::<Class>().is_some() => Ok(class),
        Some(other) => Err(runtime_error!("super(): __class__ is not a type ({})", other.type_name())),
        None => Err(runtime_error!("super(): empty __class__ cell")),
    }
}

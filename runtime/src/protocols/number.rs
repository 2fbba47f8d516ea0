//! Arithmetic operators, and the conversions to `int` and `float` that other operations make.

use crate::core::ClassFlags;
use crate::exceptions::{DeprecationWarning, OverflowError};
use crate::execution::warn;
use crate::format::percent;
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::{float, int};

#[inline(always)]
pub(crate) fn plain_arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    Some(match (left.view(), right.view()) {
        (View::Int(left), View::Int(right)) => Value::int(match op {
            BinaryOp::Add => left.checked_add(right)?,
            BinaryOp::Subtract => left.checked_sub(right)?,
            BinaryOp::Multiply => left.checked_mul(right)?,
            BinaryOp::FloorDivide if right > 0 => left.div_euclid(right),
            BinaryOp::Modulo if right > 0 => left.rem_euclid(right),
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            BinaryOp::ShiftRight if right >= 0 => left >> right.min(63),
            BinaryOp::ShiftLeft if (0..63).contains(&right) => left.checked_mul(1 << right)?,
            _ => return None,
        }),
        (View::Float(left), View::Float(right)) => Value::float(match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            _ => return None,
        }),
        _ if left.tag() == Tag::Object || right.tag() == Tag::Object => return complex_arithmetic(op, left, right),
        _ => return None,
    })
}

#[inline(never)]
fn complex_arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    let operand = |value: &Value| match value.view() {
        View::Float(real) => Some(Complex::from(real)),
        View::Int(real) => Some(Complex::from(real as f64)),
        _ => value.exact().copied(),
    };
    let (left, right) = (operand(left)?, operand(right)?);
    Some(Value::from(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left.divide(right)?,
        _ => return None,
    }))
}

#[inline]
pub fn binary(op: BinaryOp, left: &Value, right: &Value) -> PyResult {
    plain_arithmetic(op, left, right).map_or_else(|| dispatch(op, false, left, right), Ok)
}

/// `left op= right`, less the store.
pub fn in_place(op: BinaryOp, left: &Value, right: &Value) -> PyResult {
    plain_arithmetic(op, left, right).map_or_else(|| dispatch(op, true, left, right), Ok)
}

#[inline(never)]
fn dispatch(op: BinaryOp, is_in_place: bool, left: &Value, right: &Value) -> PyResult {
    let result = match (left.view(), right.view()) {
        (View::Str(left), View::Str(right)) if op == BinaryOp::Add => left.joined(right)?.into(),
        // Only an instance could have an `__rmod__` that goes first.
        (View::Str(template), _) if op == BinaryOp::Modulo && right.tag() != Tag::Instance => {
            percent::format(template.units(), false, right)?.into()
        }
        (View::Int(base), View::Int(exponent @ 0..64))
            if op == BinaryOp::Power
                && let Some(power) = base.checked_pow(exponent as u32) =>
        {
            power.into()
        }
        (View::Int(_), View::Bool(flag)) => int::arithmetic(op, left, &i64::from(flag).into())?,
        (View::Float(left), View::Float(right)) => float::arithmetic(op, left, right)?,
        (View::Float(left), View::Int(right)) => float::arithmetic(op, left, right as f64)?,
        (View::Int(left), View::Float(right)) => float::arithmetic(op, left as f64, right)?,
        (View::Int(_) | View::HighInt(_) | View::BigInt(_), View::Int(_) | View::HighInt(_) | View::BigInt(_)) => {
            int::arithmetic(op, left, right)?
        }
        (View::Set(left), View::Set(right)) if !is_in_place && let Some(result) = left.combine(op, right) => {
            result?.into()
        }
        (View::List(left), View::List(right)) if op == BinaryOp::Add && !is_in_place => left.joined(right)?.into(),
        (View::List(list), View::List(more)) if op == BinaryOp::Add => {
            list.extend_from(more, 0..more.len()).map(|()| left.clone())?
        }
        (View::List(list), View::Int(count)) if op == BinaryOp::Multiply && !is_in_place => {
            list.repeated(count.max(0) as usize)?.into()
        }
        (View::Tuple(left), View::Tuple(right)) if op == BinaryOp::Add => left.joined(right).into(),
        (View::Str(text), View::Int(count @ 0..256)) if op == BinaryOp::Multiply => text.repeat(count as usize)?.into(),
        _ => Value::NOT_IMPLEMENTED,
    };
    if !result.is_not_implemented() {
        return Ok(result);
    }
    let [forward, reflected, updating] = Special::of_binary(op);
    if is_in_place && let Some(result) = attempt(arithmetic_method(left, updating), left, right)? {
        return Ok(result);
    }
    let result = try_both_sides(forward, reflected, left, right)?;
    result.map_or_else(|| binary_as_last_resort(op, is_in_place, left, right), Ok)
}

/// The rest of an operator, after the in-place method has declined.
pub(crate) fn binary_after_updating(op: BinaryOp, left: &Value, right: &Value) -> PyResult {
    let [forward, reflected, _] = Special::of_binary(op);
    try_both_sides(forward, reflected, left, right)?.map_or_else(|| binary_as_last_resort(op, true, left, right), Ok)
}

/// The rest of an operator, after the left operand's method, which went first, has declined.
pub(crate) fn binary_after_forward(op: BinaryOp, is_in_place: bool, left: &Value, right: &Value) -> PyResult {
    let method = arithmetic_method(right, Special::of_binary(op)[1]).filter(|_| !left.class().is(right.class()));
    attempt(method, right, left)?.map_or_else(|| binary_as_last_resort(op, is_in_place, left, right), Ok)
}

/// Concatenates or repeats a sequence, or raises.
pub(crate) fn binary_as_last_resort(op: BinaryOp, is_in_place: bool, left: &Value, right: &Value) -> PyResult {
    let [forward, reflected, updating] = Special::of_binary(op);
    if matches!(op, BinaryOp::Add | BinaryOp::Multiply) {
        let method = |operand: &Value, special| operand.class().special(special).filter(is_concatenation);
        let on_left = method(left, updating).filter(|_| is_in_place).or_else(|| method(left, forward));
        let found =
            on_left.map(|method| (method, left, right)).or_else(|| Some((method(right, reflected)?, right, left)));
        if let Some((method, sequence, other)) = found {
            if op == BinaryOp::Multiply && !has_index(other) {
                return Err(type_error!("can't multiply sequence by non-int of type '{}'", other.type_name()));
            }
            return invoke(&method, args![sequence, other]);
        }
    }
    Err(match (op, is_in_place) {
        (_, true) => unsupported_operands(&format!("{}=", op.symbol()), left, right),
        (BinaryOp::Power, _) => unsupported_operands("** or pow()", left, right),
        (BinaryOp::ShiftRight, _) if left.as_builtin().is_some_and(|builtin| builtin.name == "print") => type_error!(
            "unsupported operand type(s) for >>: '{}' and '{}'. \
             Did you mean \"print(<message>, file=<output_stream>)\"?",
            left.type_name(),
            right.type_name()
        ),
        _ => unsupported_operands(op.symbol(), left, right),
    })
}

#[cold]
fn unsupported_operands(symbol: &str, left: &Value, right: &Value) -> Raised {
    type_error!("unsupported operand type(s) for {symbol}: '{}' and '{}'", left.type_name(), right.type_name())
}

#[inline]
fn is_concatenation(method: &Value) -> bool {
    method
        .as_builtin()
        .and_then(|method| method.owner_class()?.spec())
        .is_some_and(|spec| spec.flags.contains(ClassFlags::CONCAT))
}

#[inline(always)]
fn arithmetic_method(operand: &Value, special: Special) -> Option<Value> {
    use Special::{Add, IAdd, IMul, Mul, RMul};
    let may_concatenate = matches!(special, Add | IAdd | Mul | RMul | IMul) && operand.tag() > Tag::BigInt;
    operand.class().special(special).filter(|method| !(may_concatenate && is_concatenation(method)))
}

#[inline(always)]
fn attempt(method: Option<Value>, first: &Value, second: &Value) -> PyResult<Option<Value>> {
    let Some(method) = method else { return Ok(None) };
    Ok(Some(invoke(&method, args![first, second])?).filter(|result| !result.is_not_implemented()))
}

#[inline]
fn try_both_sides(forward: Special, reflected: Special, left: &Value, right: &Value) -> PyResult<Option<Value>> {
    if left.class().is(right.class()) {
        return attempt(arithmetic_method(left, forward), left, right);
    }
    let mut on_right = arithmetic_method(right, reflected);
    let overrides = |method: &mut Value| {
        right.tag() > Tag::Float
            && right.is_instance_of(left.class())
            && !left.class().special(reflected).is_some_and(|inherited| inherited.is(method))
    };
    if let Some(result) = attempt(on_right.take_if(overrides), right, left)? {
        return Ok(Some(result));
    }
    attempt(arithmetic_method(left, forward), left, right)?
        .map_or_else(|| attempt(on_right, right, left), |result| Ok(Some(result)))
}

pub fn divmod(left: &Value, right: &Value) -> PyResult {
    try_both_sides(Special::DivMod, Special::RDivMod, left, right)?
        .ok_or_else(|| unsupported_operands("divmod()", left, right))
}

/// `pow` with a modulus, for which only a native class's method is tried reflected.
pub fn modular_power(base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    let reflected = exponent.class().special(Special::RPow).filter(|method| method.as_builtin().is_some());
    for (method, first, second) in [(base.class().special(Special::Pow), base, exponent), (reflected, exponent, base)] {
        if let Some(method) = method {
            let result = invoke(&method, args![first, second, modulus])?;
            if !result.is_not_implemented() {
                return Ok(result);
            }
        }
    }
    if modulus.as_float().is_some() && base.is_int() && exponent.is_int() {
        return Err(type_error!("pow() 3rd argument not allowed unless all arguments are integers"));
    }
    let [base, exponent, modulus] = [base, exponent, modulus].map(Value::type_name);
    Err(type_error!("unsupported operand type(s) for ** or pow(): '{base}', '{exponent}', '{modulus}'"))
}

pub fn unary(op: UnaryOp, operand: &Value) -> PyResult {
    let (special, symbol) = match (op, operand.view()) {
        (UnaryOp::Negate, View::Int(number)) if number != i64::MIN => return Ok(Value::int(-number)),
        (UnaryOp::Negate, _) => (Special::Neg, '-'),
        (UnaryOp::Plus, _) => (Special::Pos, '+'),
        (UnaryOp::Invert, _) => (Special::Invert, '~'),
    };
    call_special(special, args![operand])?
        .ok_or_else(|| type_error!("bad operand type for unary {symbol}: '{}'", operand.type_name()))
}

pub fn absolute(operand: &Value) -> PyResult {
    match operand.view() {
        View::Int(number) => Ok(number.unsigned_abs().into()),
        View::Float(number) => Ok(number.abs().into()),
        _ if let Some(number) = operand.exact::<Complex>() => number.size().map(Value::from),
        _ => call_special(Special::Abs, args![operand])?
            .ok_or_else(|| type_error!("bad operand type for abs(): '{}'", operand.type_name())),
    }
}

#[inline]
pub fn has_index(value: &Value) -> bool {
    value.is_int() || value.class().has_special(Special::Index)
}

/// `operator.index`: an exact `int`.
pub fn index(value: &Value) -> PyResult {
    let exact = |integer: &Value| integer.as_i64().map_or_else(|| integer.base().clone(), Value::int);
    if value.is_int() {
        return Ok(exact(value));
    }
    let result = call_special(Special::Index, args![value])?;
    let result =
        result.ok_or_else(|| type_error!("'{}' object cannot be interpreted as an integer", value.type_name()))?;
    if !result.is_int() {
        return Err(type_error!("__index__ returned non-int (type {})", result.type_name()));
    }
    if matches!(result.tag(), Tag::Bool | Tag::Instance) {
        warn_of_subclass_result("__index__", "int", &result)?;
    }
    Ok(exact(&result))
}

/// For a conversion method that gave an instance of a subclass of what it should.
pub fn warn_of_subclass_result(method: &str, expected: &str, result: &Value) -> PyResult<()> {
    let message = format!(
        "{method} returned non-{expected} (type {}).  The ability to return an instance of a strict subclass of \
         {expected} is deprecated, and may be removed in a future version of Python.",
        result.type_name()
    );
    warn(DeprecationWarning::class(), &message)
}

#[inline(always)]
fn index_or_else(value: &Value, too_large: impl FnOnce(&Value) -> PyResult<i64>) -> PyResult<i64> {
    if let View::Int(number) = value.view() {
        return Ok(number);
    }
    let integer = index(value)?;
    integer.as_i64().map_or_else(|| too_large(&integer), Ok)
}

/// Through `__index__`. `c_type` names what CPython would have put it in.
#[inline]
pub fn to_i64(value: &Value, c_type: &'static str) -> PyResult<i64> {
    if let View::Int(number) = value.view() { Ok(number) } else { convert_to_i64(value, c_type) }
}

#[inline(never)]
fn convert_to_i64(value: &Value, c_type: &str) -> PyResult<i64> {
    index_or_else(value, |_| Err(overflow_error!("Python int too large to convert to C {c_type}")))
}

/// Through `__index__`, raising `error` if it does not fit.
pub fn to_index(value: &Value, error: &Class) -> PyResult<i64> {
    index_or_else(value, |_| {
        Err(exceptions::raise_message(
            error,
            format_args!("cannot fit '{}' into an index-sized integer", value.type_name()),
        ))
    })
}

/// Through `__index__`, with the nearest `i64` for what does not fit.
pub fn to_clamped(value: &Value) -> PyResult<i64> {
    index_or_else(value, |integer| Ok(if less(integer, &Value::int(0))? { i64::MIN } else { i64::MAX }))
}

/// How many times `sequence * value` repeats.
pub fn to_repeat_count(value: &Value) -> PyResult<usize> {
    Ok(to_index(value, OverflowError::class())?.max(0) as usize)
}

/// Through `__float__` or `__index__`.
#[inline]
pub fn to_float(value: &Value) -> PyResult<f64> {
    match value.view() {
        View::Float(number) => Ok(number),
        View::Int(number) => Ok(number as f64),
        _ => value.as_float().map_or_else(|| call_float_method(value), Ok),
    }
}

/// The same, but `__float__` is called even on an instance of a subclass of `float`.
pub fn call_float_method(value: &Value) -> PyResult<f64> {
    let Some(result) = call_special(Special::Float, args![value])? else {
        return match has_index(value) {
            true => to_float(&index(value)?),
            false => Err(type_error!("must be real number, not {}", value.type_name())),
        };
    };
    let method = || format!("{}.__float__", value.type_name());
    let number = result
        .as_float()
        .ok_or_else(|| type_error!("{} returned non-float (type {})", method(), result.type_name()))?;
    if result.tag() != Tag::Float {
        warn_of_subclass_result(&method(), "float", &result)?;
    }
    Ok(number)
}

/// Through `__index__`.
pub fn to_bigint(value: &Value) -> PyResult<dashu_int::IBig> {
    Ok(index(value)?.as_bigint().unwrap_or_default().into_owned())
}

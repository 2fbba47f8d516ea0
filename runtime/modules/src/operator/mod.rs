//! `_operator`.

mod getters;

use nilpy_runtime::prelude::*;

fn concatenate(left: &Value, right: &Value, add: fn(BinaryOp, &Value, &Value) -> PyResult) -> PyResult {
    let can_add =
        is_sequence(left) && [Special::Add, Special::IAdd].iter().any(|&method| left.class().has_special(method));
    if can_add {
        add(BinaryOp::Add, left, right)
    } else {
        Err(type_error!("'{}' object can't be concatenated", left.type_name()))
    }
}

/// The bytes of an ASCII string or of a bytes-like object.
fn digest_bytes(value: &Value) -> PyResult<Vec<u8>> {
    match value.base().view() {
        View::Str(text) if !text.is_ascii() => {
            Err(type_error!("comparing strings with non-ASCII characters is not supported"))
        }
        View::Str(text) => Ok(text.raw_bytes().to_vec()),
        View::Bytes(bytes) => Ok(bytes.to_vec()),
        _ => {
            let view = call1(&nilpy_runtime::builtins::builtin("memoryview")?, value)?;
            Ok(call_method(&view, name!("tobytes"), &[])?.to::<&Bytes>()?.to_vec())
        }
    }
}

pub struct Operator;

macro_rules! operators {
    ([$($plain:ident $updating:ident $op:ident;)+] [$($comparison:ident $relation:ident;)+]) => {
        #[functions(OPERATORS)]
        impl Operator {
            $(
                fn $plain(left: &Value, right: &Value) -> PyResult {
                    binary(BinaryOp::$op, left, right)
                }

                fn $updating(left: &Value, right: &Value) -> PyResult {
                    in_place(BinaryOp::$op, left, right)
                }
            )+
            $(
                fn $comparison(left: &Value, right: &Value) -> PyResult {
                    compare(CompareOp::$relation, left, right)
                }
            )+
        }
    };
}

operators! {
    [
        add iadd Add; sub isub Subtract; mul imul Multiply; matmul imatmul MatrixMultiply; truediv itruediv Divide;
        floordiv ifloordiv FloorDivide; r#mod imod Modulo; pow ipow Power; lshift ilshift ShiftLeft;
        rshift irshift ShiftRight; and_ iand And; or_ ior Or; xor ixor Xor;
    ]
    [lt Less; le LessEqual; eq Equal; ne NotEqual; gt Greater; ge GreaterEqual;]
}

#[module("_operator", include(OPERATORS), classes(getters::ItemGetter, getters::AttrGetter, getters::MethodCaller))]
impl Operator {
    fn truth(value: bool) -> bool {
        value
    }

    fn not_(value: bool) -> bool {
        !value
    }

    fn is_(left: &Value, right: &Value) -> bool {
        left.is(right)
    }

    fn is_not(left: &Value, right: &Value) -> bool {
        !left.is(right)
    }

    fn neg(value: &Value) -> PyResult {
        unary(UnaryOp::Negate, value)
    }

    fn pos(value: &Value) -> PyResult {
        unary(UnaryOp::Plus, value)
    }

    #[alias("inv")]
    fn invert(value: &Value) -> PyResult {
        unary(UnaryOp::Invert, value)
    }

    fn abs(value: &Value) -> PyResult {
        absolute(value)
    }

    fn index(value: &Value) -> PyResult {
        index(value)
    }

    fn concat(left: &Value, right: &Value) -> PyResult {
        concatenate(left, right, binary)
    }

    fn iconcat(left: &Value, right: &Value) -> PyResult {
        concatenate(left, right, in_place)
    }

    fn contains(container: &Value, item: &Value) -> PyResult<bool> {
        contains(container, item)
    }

    fn countOf(iterable: &Value, item: &Value) -> PyResult<usize> {
        iterate(iterable)?.map(|candidate| equal(&candidate?, item).map(usize::from)).sum()
    }

    fn indexOf(iterable: &Value, item: &Value) -> PyResult<usize> {
        search(iterable, item)?.ok_or_else(|| value_error!("sequence.index(x): x not in sequence"))
    }

    fn getitem(object: &Value, key: &Value) -> PyResult {
        get_item(object, key)
    }

    fn setitem(object: &Value, key: &Value, value: Value) -> PyResult<()> {
        set_item(object, key, value)
    }

    fn delitem(object: &Value, key: &Value) -> PyResult<()> {
        delete_item(object, key)
    }

    fn length_hint(object: &Value, #[default(0)] default: isize) -> PyResult<isize> {
        Ok(length_hint(object)?.map_or(default, |hint| hint as isize))
    }

    fn call(function: &Value, args: Args) -> PyResult {
        call_with(function, args)
    }

    fn _compare_digest(left: &Value, right: &Value) -> PyResult<bool> {
        if left.is_a::<Str>() != right.is_a::<Str>() {
            return Err(type_error!("a bytes-like object is required, not 'str'"));
        }
        Ok(constant_time_eq::constant_time_eq(&digest_bytes(left)?, &digest_bytes(right)?))
    }
}

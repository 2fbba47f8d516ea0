//! `weakref.proxy`: every operation is passed on to the target.

use super::WeakRef;
use crate::prelude::*;
use crate::types::int::Int;

pub struct Proxy;
pub struct CallableProxy;

pub fn create(target: &Value, callback: Option<Value>) -> PyResult {
    let class = if is_callable(target) { CallableProxy::class() } else { Proxy::class() };
    WeakRef::create(class, class, target, callback)
}

/// An operand, or its target if it is a proxy.
struct Operand(Value);

impl FromArg<'_> for Operand {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        let proxy = value.exact::<WeakRef>().filter(|_| !value.class().is(WeakRef::class()));
        let target = proxy.map_or_else(|| Some(value.clone()), WeakRef::target);
        target
            .map(|target| Some(Self(target)))
            .ok_or_else(|| error!(ReferenceError, "weakly-referenced object no longer exists"))
    }
}

macro_rules! proxy_class {
    ($class:ident $name:literal $($methods:item)*) => {
        proxy_class! {
            @operators $class $name [$($methods)*]
            __add__ __iadd__ Add; __sub__ __isub__ Subtract; __mul__ __imul__ Multiply;
            __matmul__ __imatmul__ MatrixMultiply; __truediv__ __itruediv__ Divide;
            __floordiv__ __ifloordiv__ FloorDivide; __mod__ __imod__ Modulo; __pow__ __ipow__ Power;
            __lshift__ __ilshift__ ShiftLeft; __rshift__ __irshift__ ShiftRight;
            __and__ __iand__ And; __or__ __ior__ Or; __xor__ __ixor__ Xor;
        }
    };
    (@operators $class:ident $name:literal [$($methods:item)*] $($plain:ident $updating:ident $op:ident;)+) => {
        #[class($name, shares = WeakRef)]
        impl $class {
            $($methods)*

            $(
                #[reflected]
                fn $plain(left: Operand, right: Operand) -> PyResult {
                    binary(BinaryOp::$op, &left.0, &right.0)
                }

                fn $updating(left: Operand, right: Operand) -> PyResult {
                    in_place(BinaryOp::$op, &left.0, &right.0)
                }
            )+

            #[reflected]
            fn __divmod__(left: Operand, right: Operand) -> PyResult { divmod(&left.0, &right.0) }
            fn __compare__(left: Operand, right: Operand, op: CompareOp) -> PyResult { compare(op, &left.0, &right.0) }
            fn __neg__(this: Operand) -> PyResult { unary(UnaryOp::Negate, &this.0) }
            fn __pos__(this: Operand) -> PyResult { unary(UnaryOp::Plus, &this.0) }
            fn __invert__(this: Operand) -> PyResult { unary(UnaryOp::Invert, &this.0) }
            fn __abs__(this: Operand) -> PyResult { absolute(&this.0) }
            fn __bool__(this: Operand) -> PyResult<bool> { truth(&this.0) }
            fn __int__(this: Operand) -> PyResult { call1(&Int::class().as_value(), &this.0) }
            fn __float__(this: Operand) -> PyResult<f64> { to_float(&this.0) }
            fn __index__(this: Operand) -> PyResult { index(&this.0) }
            fn __str__(this: Operand) -> PyResult { str_value(&this.0) }
            fn __bytes__(this: Operand) -> PyResult { call_method(&this.0, name!("__bytes__"), &[]) }
            fn __reversed__(this: Operand) -> PyResult { call_method(&this.0, name!("__reversed__"), &[]) }
            fn __len__(this: Operand) -> PyResult<usize> { length(&this.0) }
            fn __iter__(this: Operand) -> PyResult { iter(&this.0) }
            fn __contains__(this: Operand, item: &Value) -> PyResult<bool> { contains(&this.0, item) }
            fn __getitem__(this: Operand, key: Operand) -> PyResult { get_item(&this.0, &key.0) }
            fn __setitem__(this: Operand, key: &Value, value: Value) -> PyResult<()> { set_item(&this.0, key, value) }
            fn __delitem__(this: Operand, key: &Value) -> PyResult<()> { delete_item(&this.0, key) }
            fn __getattribute__(this: Operand, name: &Str) -> PyResult { get_attr(&this.0, name) }
            fn __setattr__(this: Operand, name: &Str, value: Value) -> PyResult<()> { set_attr(&this.0, name, value) }
            fn __delattr__(this: Operand, name: &Str) -> PyResult<()> { delete_attr(&this.0, name) }

            fn __next__(this: Operand) -> PyResult<Option<Value>> {
                if !is_iterator(&this.0) {
                    return Err(type_error!("Weakref proxy referenced a non-iterator '{}' object", this.0.type_name()));
                }
                advance(&this.0)
            }

            fn __repr__(proxy: &WeakRef, this: &Value) -> String {
                let target = Value::from(proxy.target());
                format!("<weakproxy at {:#x} to {} at {:#x}>", this.id(), target.type_name(), target.id())
            }
        }
    };
}

proxy_class!(Proxy "weakref.ProxyType");

proxy_class! {
    CallableProxy "weakref.CallableProxyType"

    fn __call__(this: Operand, args: Args) -> PyResult {
        call_with(&this.0, args)
    }
}

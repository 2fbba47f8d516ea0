//! Between values and the Rust types of native functions' parameters and results.

use crate::core::HeapType;
use crate::prelude::*;

/// A type that a native function can take.
pub trait FromArg<'a>: Sized {
    /// None if the value is of the wrong type.
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>>;

    /// Completes "must be".
    fn expected() -> String {
        "object".into()
    }
}

impl Value {
    /// Converts as for a parameter of a native function.
    #[inline]
    pub fn to<'a, T: FromArg<'a>>(&'a self) -> PyResult<T> {
        T::from_arg(self)?.ok_or_else(|| type_error!("expected {}, not {}", T::expected(), self.type_name()))
    }
}

impl<'a> FromArg<'a> for &'a Value {
    #[inline(always)]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        Ok(Some(value))
    }
}

impl FromArg<'_> for Value {
    #[inline(always)]
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        Ok(Some(value.clone()))
    }
}

impl<'a, T: HeapType> FromArg<'a> for &'a T {
    #[inline(always)]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        Ok(value.downcast())
    }

    fn expected() -> String {
        T::expected().full_name()
    }
}

impl<T: HeapType> FromArg<'_> for Ref<T> {
    #[inline]
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        Ok(value.downcast_ref())
    }

    fn expected() -> String {
        T::expected().full_name()
    }
}

macro_rules! conversions {
    ($($type:ty: $value:ident => $conversion:expr;)+) => {$(
        impl FromArg<'_> for $type {
            #[inline]
            fn from_arg($value: &Value) -> PyResult<Option<Self>> {
                $conversion.map(Some)
            }
        }
    )+};
}

conversions! {
    bool: value => truth(value);
    f64: value => to_float(value);
    i64: value => to_i64(value, "long");
    isize: value => to_i64(value, "ssize_t").map(|size| size as isize);
    i32: value => to_i64(value, "int")?.try_into()
        .map_err(|_| overflow_error!("Python int too large to convert to C int"));
    usize: value => to_i64(value, "ssize_t")?.try_into().map_err(|_| value_error!("value must be positive"));
}

/// What a native function can return.
pub trait IntoResult {
    fn into_result(self) -> PyResult;
}

impl<T: Into<Value>> IntoResult for T {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        Ok(self.into())
    }
}

impl<T: Into<Value>> IntoResult for PyResult<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        self.map(Into::into)
    }
}

/// What a native `__next__` can return.
pub trait IntoStep {
    fn into_step(self) -> PyResult<Option<Value>>;
}

impl<T: Into<Value>> IntoStep for Option<T> {
    #[inline(always)]
    fn into_step(self) -> PyResult<Option<Value>> {
        Ok(self.map(Into::into))
    }
}

impl<T: Into<Value>> IntoStep for PyResult<Option<T>> {
    #[inline(always)]
    fn into_step(self) -> PyResult<Option<Value>> {
        self?.into_step()
    }
}

macro_rules! into_value {
    ($($type:ty: $item:pat => $value:expr;)+) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from($item: $type) -> Self {
                $value
            }
        }
    )+};
}

into_value! {
    (): () => Self::NONE;
    &Value: value => value.clone();
    bool: value => Self::bool(value);
    f64: value => Self::float(value);
    i64: value => Self::int(value);
    i32: value => Self::int(value.into());
    u32: value => Self::int(value.into());
    u16: value => Self::int(value.into());
    u8: value => Self::int(value.into());
    isize: value => Self::int(value as i64);
    usize: value => (value as u64).into();
    &[u8]: bytes => Bytes::new(bytes).into();
    Vec<u8>: bytes => Bytes::new(&bytes).into();
    Vec<Value>: items => List::from_vec(items).into();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NONE, Into::into)
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    #[inline]
    fn from((first, second): (A, B)) -> Self {
        Tuple::new([first.into(), second.into()]).into()
    }
}

impl<A: Into<Value>, B: Into<Value>, C: Into<Value>> From<(A, B, C)> for Value {
    fn from((first, second, third): (A, B, C)) -> Self {
        Tuple::new([first.into(), second.into(), third.into()]).into()
    }
}

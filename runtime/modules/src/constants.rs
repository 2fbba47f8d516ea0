//! The C library's constants, under their own names.

/// A `&[(&str, i64)]`.
macro_rules! c_constants {
    ($($name:ident)+) => {
        &[$((stringify!($name), libc::$name as i64)),+]
    };
}
pub(crate) use c_constants;

pub fn define_all(dict: &nilpy_runtime::core::Dict, constants: &[(&str, i64)]) {
    constants.iter().for_each(|&(name, value)| dict.define(name, value));
}

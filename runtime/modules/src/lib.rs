//! The native modules, beyond `sys` and `builtins`. Each is declared as `nilpy_runtime::native` describes.

#![deny(unsafe_code)]

mod abc;
mod array;
mod binascii;
mod bisect;
mod c_library;
mod codecs;
mod collections;
mod constants;
mod contextvars;
mod csv;
mod datetime;
mod decimal;
mod errno;
mod functools;
mod gc;
mod hashes;
mod heapq;
mod itertools;
mod json;
mod locale;
mod math;
mod operator;
mod pickle;
mod posix;
mod random;
mod select;
mod socket;
mod sre;
mod string;
mod structs;
mod time;
mod typing;
mod unicodedata;
mod weakref;
mod zlib;

use nilpy_runtime::native::ModuleDefinition;

pub static MODULES: &[ModuleDefinition] = &[
    abc::Abc::DEFINITION,
    array::ArrayModule::DEFINITION,
    binascii::Binascii::DEFINITION,
    bisect::Bisect::DEFINITION,
    codecs::Codecs::DEFINITION,
    collections::Collections::DEFINITION,
    contextvars::ContextVars::DEFINITION,
    csv::Csv::DEFINITION,
    datetime::DatetimeModule::DEFINITION,
    errno::ErrnoModule::DEFINITION,
    decimal::DecimalModule::DEFINITION,
    functools::Functools::DEFINITION,
    gc::Gc::DEFINITION,
    hashes::Blake2::DEFINITION,
    hashes::Md5::DEFINITION,
    hashes::Sha1::DEFINITION,
    hashes::Sha256::DEFINITION,
    hashes::Sha3::DEFINITION,
    hashes::Sha512::DEFINITION,
    heapq::Heapq::DEFINITION,
    itertools::Itertools::DEFINITION,
    json::Json::DEFINITION,
    locale::Locale::DEFINITION,
    math::ComplexMath::DEFINITION,
    math::Math::DEFINITION,
    operator::Operator::DEFINITION,
    posix::FileControl::DEFINITION,
    posix::Groups::DEFINITION,
    posix::Posix::DEFINITION,
    posix::Resource::DEFINITION,
    posix::Subprocess::DEFINITION,
    posix::Users::DEFINITION,
    pickle::Pickle::DEFINITION,
    random::RandomModule::DEFINITION,
    select::Select::DEFINITION,
    socket::Sockets::DEFINITION,
    sre::Sre::DEFINITION,
    string::StringModule::DEFINITION,
    structs::Structs::DEFINITION,
    time::Time::DEFINITION,
    typing::Typing::DEFINITION,
    unicodedata::UnicodeData::DEFINITION,
    weakref::WeakrefModule::DEFINITION,
    zlib::Zlib::DEFINITION,
];

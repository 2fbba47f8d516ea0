//! The first word of a variant.

/// Says what a variant's payload is. A tag for a built-in type means exactly that type, never a subclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[repr(u8)]
pub enum Tag {
    /// No value: an empty register, field or cell. As a result, an exception is pending.
    Unset = 0,
    /// The payload is 0, as it is for the other singletons.
    None = 1,
    Bool = 2,
    Int = 3,
    /// An integer in `2**63..2**64`, so that 64-bit hashes need no heap.
    HighInt = 4,
    Float = 5,
    NotImplemented = 6,
    Ellipsis = 7,
    /// A native function or method: points to its static record.
    Builtin = 8,
    /// A built-in type, or a class whose statement runs once: points to a record that is never freed.
    Class = 9,
    /// A `def` that runs once: points to a record that is never freed.
    Def = 10,

    /// Any other function, laid out like a `Def`. From here on, the payload points to a counted object.
    Closure = 11,
    /// Any other class, laid out like a `Class`.
    LocalClass = 12,
    /// A function bound to a receiver.
    Method = 13,
    /// An integer that fits neither `Int` nor `HighInt`.
    BigInt = 14,
    Str = 15,
    Bytes = 16,
    ByteArray = 17,
    Tuple = 18,
    List = 19,
    Dict = 20,
    Set = 21,
    FrozenSet = 22,
    Cell = 23,
    Generator = 24,
    /// An instance of a class written in Python.
    Instance = 25,
    /// An instance of any other native type.
    Object = 26,
}

impl Tag {
    pub const FIRST_COUNTED: Self = Self::Closure;

    #[rustfmt::skip]
    pub const ALL: [Self; 27] = [
        Self::Unset, Self::None, Self::Bool, Self::Int, Self::HighInt, Self::Float, Self::NotImplemented,
        Self::Ellipsis, Self::Builtin, Self::Class, Self::Def, Self::Closure, Self::LocalClass, Self::Method,
        Self::BigInt, Self::Str, Self::Bytes, Self::ByteArray, Self::Tuple, Self::List, Self::Dict, Self::Set,
        Self::FrozenSet, Self::Cell, Self::Generator, Self::Instance, Self::Object,
    ];

    pub const fn is_counted(self) -> bool {
        self as u8 >= Self::FIRST_COUNTED as u8
    }
}

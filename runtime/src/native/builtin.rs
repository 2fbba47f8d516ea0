//! The static record of a native function or method.

use crate::core::ValueSlice;
use crate::prelude::*;

/// Borrows the arguments, a method's receiver first, and the names of the last ones.
#[expect(improper_ctypes_definitions, reason = "a result is laid out as a variant")]
pub type Entry = for<'a> extern "C" fn(ValueSlice<'a>, Option<&'a Tuple>) -> PyResult;

#[repr(C)]
pub struct Builtin {
    pub entry: Entry,
    pub name: &'static str,
    pub owner: Owner,
    pub kind: BuiltinKind,
    pub parameters: Parameters,
}

#[derive(Clone, Copy)]
pub enum Owner {
    Class(fn() -> &'static Class),
    Module(fn() -> &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuiltinKind {
    Function,
    StaticMethod,
    Constant,
    /// From here on, the first argument is a class.
    New,
    ClassMethod,
    /// From here on, the first argument is an instance.
    Method,
    /// A special method that CPython makes from a type's slot.
    SlotWrapper,
    Getter,
    Setter,
}

/// Leaves out the receiver.
#[derive(Clone, Copy)]
pub struct Parameters {
    /// Separated by spaces.
    pub names: &'static str,
    /// A bit for each one that must be given.
    pub required: u16,
    pub positional_only: u8,
    /// Includes the positional-only ones.
    pub positional: u8,
    pub rest: Rest,
    pub counted_errors: bool,
}

/// What it takes besides its named parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Nothing,
    Positional,
    Everything,
}

impl Builtin {
    #[inline(always)]
    pub fn call(&self, args: Args) -> PyResult {
        (self.entry)(ValueSlice::new(args.values), args.names)
    }

    #[inline]
    pub fn owner_class(&self) -> Option<&'static Class> {
        if let Owner::Class(class) = self.owner { Some(class()) } else { None }
    }

    pub fn module(&self) -> Option<&'static str> {
        if let Owner::Module(name) = self.owner { Some(name()) } else { None }
    }

    #[inline]
    pub fn is_owned_by(&self, class: &Class) -> bool {
        self.owner_class().is_some_and(|owner| owner.is(class))
    }

    /// Whether reading it from an instance binds it to that instance.
    #[inline(always)]
    pub fn is_method(&self) -> bool {
        matches!(self.kind, BuiltinKind::Method | BuiltinKind::SlotWrapper)
    }

    pub fn qualified_name(&self) -> String {
        self.owner_class().map_or_else(|| self.name.into(), |class| format!("{}.{}", class.name(), self.name))
    }

    /// The other half of a getter.
    pub fn setter(&self) -> Option<&'static Self> {
        self.owner_class()?
            .spec()?
            .builtins()
            .find(|other| other.kind == BuiltinKind::Setter && other.name == self.name)
    }
}

//! The types that inference guesses: small sets of atoms, interned so that they compare and join cheaply.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::program::{ClassId, FunctionId, ModuleId, Name};

/// More atoms than this tell us nothing that is worth the time to track.
const MOST_ATOMS: usize = 48;
/// Enough for `"left" if test else "right"` as an attribute name.
const MOST_TEXTS: usize = 4;

/// The instruction that makes a container. All that it makes share one item type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub function: FunctionId,
    pub point: u32,
    /// Tells apart the containers of one instruction.
    pub part: u32,
}

impl Origin {
    /// For a container that is only supposed to exist.
    pub const NOWHERE: Self = Self { function: FunctionId(u32::MAX), point: 0, part: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// Anything. The other atoms of its set are still the likeliest.
    Unknown,
    /// An empty register.
    Unset,
    None,
    NotImplemented,
    Bool,
    /// Whether a loop is fused, where that is sure.
    Flag(bool),
    Literal(i128),
    /// An integer that is expected to fit 64 signed bits.
    Int,
    /// An integer in `0..2**64`.
    Word,
    /// An integer of any size.
    Big,
    Float,
    Complex,
    Text(Name),
    Str,
    Bytes,
    ByteArray,
    Range,
    Slice,
    List(Origin),
    /// A tuple whose length is known, with a type per position.
    Record(Origin, u32),
    Tuple(Origin),
    Dict(Origin),
    Set(Origin),
    FrozenSet(Origin),
    /// An iterator, view or deque: a library object known only by its items.
    Sequence(Origin),
    /// An `array.array`, which converts what is stored in it.
    Array(Origin),
    /// A library's subclass of `dict`.
    Mapping(Origin),
    Generator(FunctionId),
    Instance(ClassId),
    Class(ClassId),
    Function(FunctionId),
    /// A function bound to a receiver, which has already flowed to its first parameter.
    Method(FunctionId),
    Property(FunctionId),
    ClassMethod(FunctionId),
    StaticMethod(FunctionId),
    /// A library's wrapper that passes its arguments on, such as a cache.
    Wrapper(FunctionId),
    /// A built-in method, bound to the receiver that is recorded for the instruction that looked it up.
    NativeMethod(Origin, Name),
    /// What `super()` gives in a method.
    Super(FunctionId),
    Module(ModuleId),
    /// Something outside the user's code, by its dotted name.
    Library(Name),
}

impl Atom {
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Bool | Self::Literal(_) | Self::Int | Self::Word | Self::Big)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self == Self::Float
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text(_) | Self::Str)
    }

    /// The same atom without a known value.
    pub fn general(self) -> Self {
        match self {
            Self::Literal(value) if i64::try_from(value).is_ok() => Self::Int,
            Self::Literal(value) if u64::try_from(value).is_ok() => Self::Word,
            Self::Literal(_) => Self::Big,
            Self::Text(_) => Self::Str,
            Self::Flag(_) => Self::Bool,
            other => other,
        }
    }

    pub fn origin(self) -> Option<Origin> {
        match self {
            Self::List(origin)
            | Self::Record(origin, _)
            | Self::Tuple(origin)
            | Self::Dict(origin)
            | Self::Set(origin)
            | Self::FrozenSet(origin)
            | Self::Sequence(origin)
            | Self::Array(origin)
            | Self::Mapping(origin) => Some(origin),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

impl Type {
    /// No value has been seen to get here.
    pub const NEVER: Self = Self(0);
    pub const UNKNOWN: Self = Self(1);
}

pub struct Types {
    sets: IndexSet<Rc<[Atom]>, FxBuildHasher>,
    joins: FxHashMap<(Type, Type), Type>,
    /// What a join had no room for.
    pub lost: Vec<Type>,
}

impl Default for Types {
    fn default() -> Self {
        Self {
            sets: IndexSet::from_iter([Rc::from([]), Rc::from([Atom::Unknown])]),
            joins: FxHashMap::default(),
            lost: Vec::new(),
        }
    }
}

impl Types {
    pub fn atoms(&self, ty: Type) -> &Rc<[Atom]> {
        &self.sets[ty.0 as usize]
    }

    pub fn of(&mut self, atom: Atom) -> Type {
        self.intern(&[atom])
    }

    pub fn filter(&mut self, ty: Type, keep: impl Fn(Atom) -> bool) -> Type {
        let kept: Vec<Atom> = self.atoms(ty).iter().copied().filter(|&atom| keep(atom)).collect();
        self.intern(&kept)
    }

    pub fn join(&mut self, left: Type, right: Type) -> Type {
        if left == right || right == Type::NEVER {
            return left;
        }
        if left == Type::NEVER {
            return right;
        }
        if let Some(&known) = self.joins.get(&(left, right)) {
            return known;
        }
        let mut atoms = normalised([&self.atoms(left)[..], &self.atoms(right)[..]].concat());
        if atoms.len() > MOST_ATOMS {
            self.lost.push(right);
            atoms = normalised([&self.atoms(left)[..], &[Atom::Unknown]].concat());
        }
        let joined = self.intern(&atoms);
        self.joins.insert((left, right), joined);
        joined
    }

    fn intern(&mut self, atoms: &[Atom]) -> Type {
        let index = self.sets.get_index_of(atoms).unwrap_or_else(|| self.sets.insert_full(atoms.into()).0);
        Type(index as u32)
    }
}

/// Sorts the atoms, keeps one for all the integers, and forgets texts when there are many.
fn normalised(mut atoms: Vec<Atom>) -> Vec<Atom> {
    atoms.sort_unstable();
    atoms.dedup();
    let is_int = |atom: &Atom| atom.is_integer() && *atom != Atom::Bool;
    if atoms.iter().filter(|atom| is_int(atom)).count() > 1 {
        let widest = atoms.iter().filter(|atom| is_int(atom)).map(|atom| atom.general()).max();
        atoms.retain(|atom| !is_int(atom));
        atoms.extend(widest);
    }
    if atoms.contains(&Atom::Str) || atoms.iter().filter(|atom| atom.is_text()).count() > MOST_TEXTS {
        atoms.retain(|atom| !atom.is_text());
        atoms.push(Atom::Str);
    }
    atoms.sort_unstable();
    atoms
}

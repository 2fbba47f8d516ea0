//! From guessed types to tags and registers.

use nilpy_abi::Tag;

use crate::inference::{Atom, Guesses, Type};

/// A set of tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tags(u32);

impl Tags {
    pub const NONE: Self = Self(0);
    /// Every tag but `Unset`.
    pub const ANY: Self = Self((1 << Tag::ALL.len()) - 2);
    pub const COUNTED: Self = Self(Self::ANY.0 & !((1 << Tag::FIRST_COUNTED as u32) - 1));
    pub const WORD: Self = Self::of(&[Tag::Int, Tag::HighInt]);
    pub const FUNCTION: Self = Self::of(&[Tag::Def, Tag::Closure]);
    /// Objects that hold no others.
    pub const LEAVES: Self = Self::of(&[Tag::BigInt, Tag::Str, Tag::Bytes]);

    pub const fn of(tags: &[Tag]) -> Self {
        match tags {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn has(self, tag: Tag) -> bool {
        self.meets(tag.into())
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn with(self, other: impl Into<Self>) -> Self {
        Self(self.0 | other.into().0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: impl Into<Self>) -> Self {
        Self(self.0 & !other.into().0)
    }

    pub fn iter(self) -> impl Iterator<Item = Tag> {
        Tag::ALL.into_iter().filter(move |&tag| self.has(tag))
    }

    pub fn only(self) -> Option<Tag> {
        (self.0.count_ones() == 1).then(|| Tag::ALL[self.0.trailing_zeros() as usize])
    }

    /// One bit for each tag, at the place of its number.
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl From<Tag> for Tags {
    fn from(tag: Tag) -> Self {
        Self::of(&[tag])
    }
}

/// The tags that a guess expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expected {
    pub tags: Tags,
    /// Any other tag would be no surprise either.
    pub is_open: bool,
}

impl Expected {
    pub fn of(guesses: &Guesses, ty: Type) -> Self {
        let atoms = guesses.types.atoms(ty);
        let mut expected = Self { tags: Tags::NONE, is_open: atoms.is_empty() };
        for atom in atoms.iter() {
            match tags_of(guesses, atom.general()) {
                Some(tags) => expected.tags = expected.tags.with(tags),
                None => expected.is_open = true,
            }
        }
        expected
    }
}

pub fn tags_of(guesses: &Guesses, atom: Atom) -> Option<Tags> {
    let program = guesses.program;
    let tag = match atom {
        Atom::Unset => Tag::Unset,
        Atom::None => Tag::None,
        Atom::NotImplemented => Tag::NotImplemented,
        Atom::Bool => Tag::Bool,
        Atom::Int => Tag::Int,
        Atom::Word => return Some(Tags::WORD),
        Atom::Big => return Some(Tags::WORD.with(Tag::BigInt)),
        Atom::Float => Tag::Float,
        Atom::Str => Tag::Str,
        Atom::Bytes => Tag::Bytes,
        Atom::ByteArray => Tag::ByteArray,
        Atom::List(_) => Tag::List,
        Atom::Record(..) | Atom::Tuple(_) => Tag::Tuple,
        Atom::Dict(_) => Tag::Dict,
        Atom::Set(_) => Tag::Set,
        Atom::FrozenSet(_) => Tag::FrozenSet,
        Atom::Generator(_) => Tag::Generator,
        Atom::Complex | Atom::Range | Atom::Slice | Atom::Array(_) => Tag::Object,
        Atom::Instance(_) => Tag::Instance,
        Atom::Class(class) if program.is_made_once(class) => Tag::Class,
        Atom::Function(function) if program[function].is_defined_once() => Tag::Def,
        Atom::Function(_) => Tag::Closure,
        // A method that is looked up for a call stays a function.
        Atom::Method(_) => return Some(Tags::FUNCTION.with(Tag::Method)),
        _ => return None,
    };
    Some(tag.into())
}

/// How a value is held in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Representation {
    /// Its payload alone; a float's is a double.
    Raw(Tag),
    /// An integer in `0..2**64`.
    Unsigned,
    Variant,
}

impl Representation {
    pub fn of(guesses: &Guesses, ty: Type) -> Self {
        match Expected::of(guesses, ty) {
            Expected { is_open: true, .. } => Self::Variant,
            Expected { tags: Tags::WORD, .. } => Self::Unsigned,
            Expected { tags, .. } => tags.only().map_or(Self::Variant, Self::Raw),
        }
    }
}

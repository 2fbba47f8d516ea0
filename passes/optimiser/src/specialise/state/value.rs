//! Abstract values.

use la_arena::Idx;
use nilpy_abi::Tag;
use nilpy_ir::machine::Operand;
use nilpy_terms::integers::Range;

use crate::inference::Type;
use crate::representation::Tags;
use crate::specialise::data::Static;
use crate::specialise::operations::Lazy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// `tags` is proved. When it has one member, `tag` is that constant.
    Variant {
        tag: Operand,
        payload: Operand,
        tags: Tags,
    },
    /// The range fits a word, and says whether the bits are signed.
    Int {
        bits: Operand,
        range: Range,
    },
    Float(Operand),
    Static(Static),
    /// Integer arithmetic that has been put off, in the hope that only its low bits will be needed.
    Lazy(Idx<Lazy>),
    /// An object that has not been allocated.
    Virtual(u32),
}

impl Content {
    pub fn tagged(tag: Tag, payload: Operand) -> Self {
        Self::Variant { tag: Operand::Constant(tag as i64), payload, tags: tag.into() }
    }

    /// The payload, if there may be a count to keep.
    pub fn counted_payload(self) -> Option<Operand> {
        match self {
            Self::Variant { payload, tags, .. } if tags.meets(Tags::COUNTED) => Some(payload),
            _ => None,
        }
    }
}

/// Who keeps a value alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// It has no count, or something keeps it for as long as the typed body runs.
    Stable,
    /// Something else does, until the next release or call.
    Borrowed,
    /// The slot does.
    Owned,
    /// The register of the real frame does. While a slot is not so, that register is unset.
    InFrame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Val {
    pub content: Content,
    pub hold: Hold,
    pub guess: Type,
}

impl Val {
    pub const UNSET: Self = Self::singleton(Tag::Unset);
    pub const NONE: Self = Self::singleton(Tag::None);

    pub const fn stable(content: Content) -> Self {
        Self { content, hold: Hold::Stable, guess: Type::NEVER }
    }

    pub const fn singleton(tag: Tag) -> Self {
        Self::stable(Content::Variant {
            tag: Operand::Constant(tag as i64),
            payload: Operand::Constant(0),
            tags: Tags::of(&[tag]),
        })
    }

    pub fn held(content: Content, hold: Hold) -> Self {
        let needs_holding = content.counted_payload().is_some() || hold == Hold::InFrame;
        Self { content, hold: if needs_holding { hold } else { Hold::Stable }, guess: Type::NEVER }
    }

    pub fn variant(tag: Operand, payload: Operand, tags: Tags, hold: Hold) -> Self {
        Self::held(Content::Variant { tag, payload, tags }, hold)
    }

    pub fn int(bits: Operand, range: Range) -> Self {
        Self::stable(Content::Int { bits: range.constant().map_or(bits, |value| (value as i64).into()), range })
    }

    pub fn constant_int(value: i64) -> Self {
        Self::int(value.into(), Range::exactly(value.into()))
    }

    pub fn float(value: Operand) -> Self {
        Self::stable(Content::Float(value))
    }

    /// From 1 or 0.
    pub fn bool(word: Operand) -> Self {
        Self::stable(Content::tagged(Tag::Bool, word))
    }

    pub fn known(value: Static) -> Self {
        Self::stable(Content::Static(value))
    }

    pub fn guessed(self, guess: Type) -> Self {
        Self { guess, ..self }
    }

    /// The same value for another slot.
    pub fn alias(self) -> Self {
        let hold = if self.hold == Hold::Stable { Hold::Stable } else { Hold::Borrowed };
        Self::held(self.content, hold).guessed(self.guess)
    }

    pub fn is_unset(self) -> bool {
        matches!(self.content, Content::Variant { tags, .. } if tags == Tag::Unset.into())
    }
}

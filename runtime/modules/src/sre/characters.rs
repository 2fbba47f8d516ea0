//! The operations of `re`'s code, and what those that match one character mean. The locale is always C.

use nilpy_runtime::unicode::{self, Case, Property};

macro_rules! opcodes {
    ($($name:ident)+) => {
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        pub enum Opcode { $($name),+ }

        const OPCODES: &[Opcode] = &[$(Opcode::$name),+];
    };
}

opcodes! {
    Failure Success Any AnyAll Assert AssertNot At Branch Category Charset BigCharset GroupRef GroupRefExists In Info
    Jump Literal Mark MaxUntil MinUntil NotLiteral Negate Range Repeat RepeatOne Subpattern MinRepeatOne AtomicGroup
    PossessiveRepeat PossessiveRepeatOne
    GroupRefIgnore InIgnore LiteralIgnore NotLiteralIgnore
    GroupRefLocaleIgnore InLocaleIgnore LiteralLocaleIgnore NotLiteralLocaleIgnore
    GroupRefUnicodeIgnore InUnicodeIgnore LiteralUnicodeIgnore NotLiteralUnicodeIgnore RangeUnicodeIgnore
}

impl Opcode {
    /// Splits off how an operation treats case.
    pub fn decode(word: u32) -> (Self, Folding) {
        const FOLDABLE: [Opcode; 4] = [Opcode::GroupRef, Opcode::In, Opcode::Literal, Opcode::NotLiteral];
        match (word as usize).checked_sub(Self::GroupRefIgnore as usize).filter(|&offset| offset < 12) {
            Some(offset) => (FOLDABLE[offset % 4], [Folding::Ascii, Folding::Locale, Folding::Unicode][offset / 4]),
            None => (OPCODES.get(word as usize).copied().unwrap_or(Self::Failure), Folding::Exact),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Folding {
    Exact,
    Ascii,
    /// The pattern is not folded beforehand, so both cases are tried.
    Locale,
    Unicode,
}

impl Folding {
    fn convert(self, character: u32, case: Case) -> u32 {
        match self {
            Self::Unicode => unicode::in_case(character, case).next().unwrap_or(character),
            Self::Ascii | Self::Locale if character < 0x80 => Self::Unicode.convert(character, case),
            _ => character,
        }
    }

    pub fn lower(self, character: u32) -> u32 {
        self.convert(character, Case::Lower)
    }

    pub fn upper(self, character: u32) -> u32 {
        self.convert(character, Case::Upper)
    }
}

#[inline]
pub fn is_word(character: u32, is_unicode: bool) -> bool {
    (is_unicode || character < 0x80) && (unicode::is_alphanumeric(character) || character == '_'.into())
}

/// Categories come in pairs, of which the second is the negation.
fn in_category(category: u32, character: u32) -> bool {
    let holds = match category / 2 {
        0 => (0x30..0x3a).contains(&character),
        1 => matches!(character, 0x09..=0x0d | 0x20),
        2 | 4 => is_word(character, false),
        3 => character == 0x0a,
        5 => unicode::has(character, Property::Decimal),
        6 => unicode::has(character, Property::Space),
        7 => is_word(character, true),
        _ => matches!(character, 0x0a..=0x0d | 0x1c..=0x1e | 0x85 | 0x2028 | 0x2029),
    };
    holds != (category % 2 == 1)
}

fn in_set(mut set: &[u32], character: u32) -> bool {
    let has_bit = |bits: &[u32], index: u32| bits[index as usize / 32] >> (index % 32) & 1 != 0;
    let mut verdict = true;
    loop {
        let within = |character| (set[1]..=set[2]).contains(&character);
        let (matches, length) = match Opcode::decode(set[0]).0 {
            Opcode::Literal => (set[1] == character, 2),
            Opcode::Category => (in_category(set[1], character), 2),
            Opcode::Range => (within(character), 3),
            Opcode::RangeUnicodeIgnore => (within(character) || within(Folding::Unicode.upper(character)), 3),
            Opcode::Charset => (character < 256 && has_bit(&set[1..], character), 9),
            // A byte for each 256 characters chooses one of the bitmaps that follow.
            Opcode::BigCharset => {
                let bitmap =
                    || usize::from(set[2 + character as usize / 1024].to_le_bytes()[character as usize / 256 % 4]);
                (character < 0x1_0000 && has_bit(&set[66 + 8 * bitmap()..], character % 256), 66 + 8 * set[1] as usize)
            }
            Opcode::Negate => {
                verdict = !verdict;
                (false, 1)
            }
            _ => return !verdict,
        };
        if matches {
            return verdict;
        }
        set = &set[length..];
    }
}

/// Whether the operation at the start of `code` accepts the character.
pub fn accepts(code: &[u32], character: u32) -> bool {
    let (opcode, folding) = Opcode::decode(code[0]);
    let either_case = |test: &dyn Fn(u32) -> bool| {
        test(folding.lower(character)) || folding == Folding::Locale && test(folding.upper(character))
    };
    match opcode {
        Opcode::Any => character != 0x0a,
        Opcode::AnyAll => true,
        Opcode::Category => in_category(code[1], character),
        Opcode::In => either_case(&|character| in_set(&code[2..], character)),
        Opcode::Literal => either_case(&|character| character == code[1]),
        Opcode::NotLiteral => !either_case(&|character| character == code[1]),
        _ => false,
    }
}

//! Properties of code points, as of Unicode 14.0. `scripts/unicode_tables.py` writes the table.

/// A record of `SIZE` bytes for each code point, with equal records and equal blocks stored once.
pub struct Table<const SIZE: usize> {
    blocks: &'static [[u8; 2]],
    indices: &'static [[u8; 2]],
    records: &'static [[u8; SIZE]],
}

const BLOCK: usize = 128;

impl<const SIZE: usize> Table<SIZE> {
    pub const fn new(bytes: &'static [u8]) -> Self {
        let (count, rest) = bytes.split_first_chunk().expect("a table starts with a count");
        let (blocks, rest) = rest.split_at(2 * 0x11_0000 / BLOCK);
        let (indices, records) = rest.split_at(2 * BLOCK * u32::from_le_bytes(*count) as usize);
        Self { blocks: blocks.as_chunks().0, indices: indices.as_chunks().0, records: records.as_chunks().0 }
    }

    #[inline]
    pub const fn get(&self, code_point: u32) -> &'static [u8; SIZE] {
        let block = u16::from_le_bytes(self.blocks[code_point as usize / BLOCK]) as usize;
        &self.records[u16::from_le_bytes(self.indices[block * BLOCK + code_point as usize % BLOCK]) as usize]
    }
}

/// Two bytes of properties, two for a digit's value, and eight for each [`Case`].
static CHARACTERS: Table<36> = Table::new(include_bytes!("characters.bin"));

#[derive(Clone, Copy)]
pub enum Property {
    Alphabetic,
    Decimal,
    Digit,
    Numeric,
    Lower,
    Upper,
    Title,
    Cased,
    CaseIgnorable,
    Space,
    Printable,
    IdentifierStart,
    IdentifierContinue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Upper,
    Lower,
    Title,
    Folded,
}

#[inline]
const fn properties(code_point: u32) -> u16 {
    let record = CHARACTERS.get(code_point);
    u16::from_le_bytes([record[0], record[1]])
}

static LATIN1: [u16; 256] = {
    let (mut table, mut code_point) = ([0; 256], 0);
    while code_point < 256 {
        table[code_point] = properties(code_point as u32);
        code_point += 1;
    }
    table
};

#[inline(always)]
pub fn has(code_point: u32, property: Property) -> bool {
    LATIN1.get(code_point as usize).map_or_else(|| properties(code_point), |&known| known) >> property as u8 & 1 != 0
}

#[inline]
pub fn is_alphanumeric(code_point: u32) -> bool {
    has(code_point, Property::Alphabetic) || has(code_point, Property::Numeric)
}

#[inline]
pub fn decimal(code_point: u32) -> Option<u8> {
    has(code_point, Property::Decimal).then(|| CHARACTERS.get(code_point)[2])
}

pub fn digit(code_point: u32) -> Option<u8> {
    has(code_point, Property::Digit).then(|| CHARACTERS.get(code_point)[2])
}

/// One to three code points.
pub fn in_case(code_point: u32, case: Case) -> impl Iterator<Item = u32> {
    let [a, b, c, d, e, f, g, h] = CHARACTERS.get(code_point)[4..].as_chunks().0[case as usize];
    let rest = [[e, f], [g, h]].map(|bytes| u16::from_le_bytes(bytes).into()).into_iter().filter(|&more| more != 0);
    std::iter::once(code_point.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]))).chain(rest)
}

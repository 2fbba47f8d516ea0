//! A code buffer whose jumps take their shortest form. dynasm's own labels fix the size of a jump when it is written.

use dynasmrt::SimpleAssembler;
use rustc_hash::FxHashMap;

use crate::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// Bytes that depend on the distance from their start to a label. They have a short form and a long one.
pub trait Reference: Copy {
    fn size(self, long: bool) -> u32;

    fn reaches_short(self, distance: i64) -> bool;

    fn encode(self, long: bool, distance: i64, code: &mut SimpleAssembler);

    /// Writes instructions that do nothing.
    fn pad(bytes: u32, code: &mut SimpleAssembler);
}

enum Piece<R> {
    Reference { reference: R, target: Label, long: bool },
    Alignment,
}

pub struct Assembly<R> {
    /// Everything of a known size.
    pub code: SimpleAssembler,
    /// What is still to be inserted, and where in `code`.
    pieces: Vec<(u32, Piece<R>)>,
    /// For each label, its offset in `code` and the number of pieces before it.
    labels: Vec<(u32, u32)>,
    constants: FxHashMap<u128, Label>,
}

impl<R> Default for Assembly<R> {
    fn default() -> Self {
        Self { code: SimpleAssembler::new(), pieces: Vec::new(), labels: Vec::new(), constants: FxHashMap::default() }
    }
}

impl<R: Reference> Assembly<R> {
    pub fn label(&mut self) -> Label {
        self.labels.push((u32::MAX, u32::MAX));
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = (self.code.ops.len() as u32, self.pieces.len() as u32);
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn refer(&mut self, reference: R, target: Label) {
        self.pieces.push((self.code.ops.len() as u32, Piece::Reference { reference, target, long: false }));
    }

    /// The label of an aligned constant after the code.
    pub fn constant(&mut self, bits: u128) -> Label {
        let known = self.constants.get(&bits).copied();
        let label = known.unwrap_or_else(|| self.label());
        self.constants.insert(bits, label);
        label
    }

    pub(crate) fn align(&mut self) {
        self.pieces.push((self.code.ops.len() as u32, Piece::Alignment));
    }

    /// Gives the final code, and a function from labels to their offsets in it.
    pub(crate) fn finish(mut self) -> (Vec<u8>, impl Fn(Label) -> u32) {
        self.write_constants();
        let growth = self.relax();
        let offset = move |label: Label| {
            let (at, pieces) = self.labels[label.0 as usize];
            at + growth[pieces as usize]
        };
        let mut code = SimpleAssembler::new();
        let mut copied = 0;
        for (at, piece) in self.pieces {
            code.ops.extend_from_slice(&self.code.ops[copied..at as usize]);
            copied = at as usize;
            let start = code.ops.len() as u32;
            match piece {
                Piece::Reference { reference, target, long } => {
                    reference.encode(long, i64::from(offset(target)) - i64::from(start), &mut code);
                }
                Piece::Alignment => R::pad(padding(start), &mut code),
            }
        }
        code.ops.extend_from_slice(&self.code.ops[copied..]);
        (code.ops, offset)
    }

    fn write_constants(&mut self) {
        let mut constants: Vec<_> = self.constants.drain().collect();
        constants.sort_by_key(|&(bits, _)| bits);
        if !constants.is_empty() {
            self.align();
        }
        for (bits, label) in constants {
            self.bind(label);
            self.code.ops.extend(bits.to_le_bytes());
        }
    }

    /// Lengthens references until all reach. Gives the bytes inserted before each piece, and before the end.
    fn relax(&mut self) -> Vec<u32> {
        /// Each round could push just one more jump out of reach, which would take quadratic time.
        const PATIENCE: u32 = 16;
        let mut round = 0;
        loop {
            let mut growth = vec![0];
            let mut total = 0;
            for (at, piece) in &self.pieces {
                total += match piece {
                    Piece::Reference { reference, long, .. } => reference.size(*long),
                    Piece::Alignment => padding(at + total),
                };
                growth.push(total);
            }
            let mut settled = true;
            for ((at, piece), before) in self.pieces.iter_mut().zip(&growth) {
                if let Piece::Reference { reference, target, long: long @ false } = piece {
                    let (target, pieces) = self.labels[target.0 as usize];
                    let distance = i64::from(target + growth[pieces as usize]) - i64::from(*at + before);
                    *long = round == PATIENCE || !reference.reaches_short(distance);
                    settled &= !*long;
                }
            }
            if settled {
                return growth;
            }
            round += 1;
        }
    }
}

fn padding(offset: u32) -> u32 {
    offset.wrapping_neg() % Object::ALIGNMENT as u32
}

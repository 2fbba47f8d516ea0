//! The machine code of one function, before it has an address.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub name: String,
    /// Instructions, then their constants. Expects an address that is a multiple of [`Self::ALIGNMENT`].
    pub code: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// In order of offset.
    pub call_sites: Vec<CallSite>,
    /// The offsets at which the source line changes, in order.
    pub lines: Vec<(u32, nilpy_ir::machine::SourceLine)>,
}

impl Object {
    pub const ALIGNMENT: usize = 16;
}

/// A direct call whose displacement the linker fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub return_offset: u32,
    pub symbol: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symbol {
    Absolute(u64),
    /// The number of a `FunctionId`.
    Function(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallSite {
    pub return_offset: u32,
    pub site: u32,
}

//! The machine IR: SSA over words and doubles, with loads, stores and calls. Python is gone.
//!
//! Every function follows the platform's C convention, keeps the frame-pointer chain, and returns up to two words.
//! Blocks are laid out in order, cold ones last. Loops may have several entries.

mod builder;
mod print;
mod verify;
mod visit;

use la_arena::{Arena, Idx};

pub use self::builder::Builder;
pub use self::visit::{Use, Uses};
use crate::graph::{BlockId, Graph, Vocabulary};

pub type Value = Idx<Class>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Word,
    Double,
}

/// A function's place in the list that is compiled and linked together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

pub struct Function {
    /// For debuggers and profilers.
    pub name: String,
    /// The entry block's parameters are the function's, in any number. No edge leads to it.
    pub graph: Graph<Machine>,
    pub values: Arena<Class>,
    /// Bytes of scratch memory at [`Base::Stack`], aligned to 16.
    pub stack_bytes: u32,
    pub exits: Arena<Exit>,
    /// The address of `extern "C" fn(number: u32, values: *const u64) -> [u64; 2]`.
    pub exit_handler: u64,
}

impl Function {
    /// Only code that speculates is worth size, or time to compile.
    pub fn is_hot(&self) -> bool {
        !self.exits.is_empty()
    }
}

pub type ExitId = Idx<Exit>;

/// A rare way out: calls the exit handler with the bits of `values`, and returns its result from the function.
/// The values may be anywhere, so they should not compete for registers.
#[derive(Clone, Debug)]
pub struct Exit {
    pub number: u32,
    pub values: Vec<Value>,
}

pub struct Machine;

impl Vocabulary for Machine {
    type Head = Head;
    type Inst = Inst;
    type End = Terminator;

    fn successors(end: &Terminator) -> Vec<BlockId> {
        end.edges().into_iter().map(|edge| edge.target).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Head {
    pub parameters: Vec<Value>,
    pub cold: bool,
}

/// A constant of any size is allowed wherever an operand is. Where a double is expected, it gives the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    Constant(i64),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<i64> for Operand {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

/// `base + (index << shift) + offset`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    pub index: Option<(Value, u8)>,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Value, offset: i32) -> Self {
        Self { base: Base::Value(base), index: None, offset }
    }

    pub fn stack(offset: i32) -> Self {
        Self { base: Base::Stack, index: None, offset }
    }

    pub fn absolute(address: u64) -> Self {
        Self { base: Base::Absolute, index: None, offset: i32::try_from(address).expect("linked below 2 GiB") }
    }

    pub fn indexed(self, index: Value, shift: u8) -> Self {
        Self { index: Some((index, shift)), ..self }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Value(Value),
    Stack,
    /// The offset is the address: executables are linked below 2 GiB.
    Absolute,
}

/// Narrow loads extend with zeros. `U64` moves a word or a double.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    U8,
    U16,
    U32,
    U64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Below,
    BelowEqual,
    Above,
    AboveEqual,
}

impl Relation {
    /// Holds of two words exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterEqual,
            Self::LessEqual => Self::Greater,
            Self::Greater => Self::LessEqual,
            Self::GreaterEqual => Self::Less,
            Self::Below => Self::AboveEqual,
            Self::BelowEqual => Self::Above,
            Self::Above => Self::BelowEqual,
            Self::AboveEqual => Self::Below,
        }
    }

    /// Says the same with the operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessEqual => Self::GreaterEqual,
            Self::Greater => Self::Less,
            Self::GreaterEqual => Self::LessEqual,
            Self::Below => Self::Above,
            Self::BelowEqual => Self::AboveEqual,
            Self::Above => Self::Below,
            Self::AboveEqual => Self::BelowEqual,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Word(Relation, Operand, Operand),
    /// Compares memory with a word. Narrow widths take an operand that fits them, and no signed relation.
    Memory(Relation, Width, Address, Operand),
    /// One of the six signed relations, as IEEE 754 defines it; then `negated`, which matters for NaN.
    Double {
        relation: Relation,
        left: Operand,
        right: Operand,
        negated: bool,
    },
    /// Whether `value & mask` is zero, or is not.
    Bits {
        value: Operand,
        mask: Operand,
        zero: bool,
    },
}

impl Condition {
    pub fn negated(self) -> Self {
        match self {
            Self::Word(relation, left, right) => Self::Word(relation.negated(), left, right),
            Self::Memory(relation, width, address, right) => Self::Memory(relation.negated(), width, address, right),
            Self::Double { relation, left, right, negated } => {
                Self::Double { relation, left, right, negated: !negated }
            }
            Self::Bits { value, mask, zero } => Self::Bits { value, mask, zero: !zero },
        }
    }
}

/// Wrapping arithmetic. A shift count is below 64. A divisor is not zero, and the quotient fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordOp {
    Add,
    Subtract,
    Multiply,
    MultiplyHighSigned,
    MultiplyHighUnsigned,
    DivideSigned,
    DivideUnsigned,
    RemainderSigned,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightSigned,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckedOp {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DoubleOp {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    DoubleNegate,
    DoubleAbsolute,
    DoubleSquareRoot,
    /// From a signed word, rounding to nearest.
    WordToDouble,
    /// Rounds towards zero. The result is unspecified if it does not fit.
    DoubleToWord,
    DoubleFromBits,
    DoubleToBits,
}

impl UnaryOp {
    /// The classes of the operand and of the result.
    pub fn classes(self) -> (Class, Class) {
        match self {
            Self::DoubleNegate | Self::DoubleAbsolute | Self::DoubleSquareRoot => (Class::Double, Class::Double),
            Self::WordToDouble | Self::DoubleFromBits => (Class::Word, Class::Double),
            Self::DoubleToWord | Self::DoubleToBits => (Class::Double, Class::Word),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Absolute(u64),
    Function(FunctionId),
    Indirect(Value),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// A constant is passed as a word.
    pub arguments: Vec<Operand>,
    /// Up to two words, or one double.
    pub results: Vec<Value>,
    /// Reported with the return address, so that a stack walk can tell where the function is.
    pub site: Option<u32>,
    /// Seldom runs, so it saves the live registers itself and costs the code around it nothing.
    pub rare: bool,
}

#[derive(Clone, Debug)]
pub enum Inst {
    Copy {
        dst: Value,
        source: Operand,
    },
    Word {
        op: WordOp,
        dst: Value,
        left: Operand,
        right: Operand,
    },
    /// Signed arithmetic that exits on overflow. The exit may name the operands.
    Checked {
        op: CheckedOp,
        dst: Value,
        left: Operand,
        right: Operand,
        exit: ExitId,
    },
    Double {
        op: DoubleOp,
        dst: Value,
        left: Operand,
        right: Operand,
    },
    Unary {
        op: UnaryOp,
        dst: Value,
        source: Operand,
    },
    /// Gives 1 or 0.
    Test {
        dst: Value,
        condition: Condition,
    },
    /// Chooses between words or between doubles.
    Select {
        dst: Value,
        condition: Condition,
        then: Operand,
        otherwise: Operand,
    },
    Load {
        width: Width,
        dst: Value,
        address: Address,
    },
    Store {
        width: Width,
        address: Address,
        source: Operand,
    },
    AddressOf {
        dst: Value,
        address: Address,
    },
    /// Adds to a `U32` or `U64` in memory, if `when` holds.
    AddToMemory {
        width: Width,
        address: Address,
        amount: i32,
        when: Option<Condition>,
    },
    /// If `when` holds, takes one from the `U32` at `counter`; at zero, makes the rare call `on_zero(counter)`.
    CountDown {
        counter: Value,
        when: Option<Condition>,
        on_zero: u64,
    },
    Call(Call),
    /// Does nothing, but says where the code after it comes from.
    Line(SourceLine),
    /// Exits unless the condition holds.
    Guard {
        condition: Condition,
        exit: ExitId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct SourceLine {
    /// A place in the list of sources that the linker is given.
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub arguments: Vec<Operand>,
}

impl From<BlockId> for Edge {
    fn from(target: BlockId) -> Self {
        Self { target, arguments: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(Edge),
    Branch {
        condition: Condition,
        then: Edge,
        otherwise: Edge,
    },
    /// A jump table. The index is within it.
    Switch {
        index: Value,
        cases: Vec<Edge>,
    },
    Return(Vec<Operand>),
    Exit(ExitId),
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> Vec<&Edge> {
        match self {
            Self::Jump(edge) => vec![edge],
            Self::Branch { then, otherwise, .. } => vec![then, otherwise],
            Self::Switch { cases, .. } => cases.iter().collect(),
            Self::Return(_) | Self::Exit(_) | Self::Unreachable => Vec::new(),
        }
    }

    pub fn edges_mut(&mut self) -> Vec<&mut Edge> {
        match self {
            Self::Jump(edge) => vec![edge],
            Self::Branch { then, otherwise, .. } => vec![then, otherwise],
            Self::Switch { cases, .. } => cases.iter_mut().collect(),
            Self::Return(_) | Self::Exit(_) | Self::Unreachable => Vec::new(),
        }
    }
}

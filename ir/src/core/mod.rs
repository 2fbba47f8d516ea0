//! The core IR: all of Python in a few dozen generic operations on the registers of a frame.
//! Syntax, scopes and `finally` are gone.
//!
//! A register is unset or owns one value. Named locals come first, parameters leading; temporaries follow, and are
//! used like a stack. Every way of running a function shares this frame, so one can take over from another at any
//! [`Point`].

mod access;
mod intrinsic;
mod op;
mod print;
mod verify;

pub use access::Access;
pub use intrinsic::{FrameIntrinsic, Intrinsic};
use la_arena::{Arena, Idx};
pub use op::*;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
pub use verify::{Content, Temporaries};

use crate::graph::{BlockId, Graph, Vocabulary};

pub type CodeId = Idx<Code>;
pub type ConstantId = Idx<Constant>;

/// One source file.
pub struct Module {
    pub name: SmolStr,
    pub path: String,
    pub codes: Arena<Code>,
    pub body: CodeId,
    /// Text that it passes to `exec` inherits this.
    pub future_annotations: bool,
}

/// The body of a module, class, `def`, `lambda` or comprehension.
pub struct Code {
    pub name: SmolStr,
    pub qualified_name: SmolStr,
    pub kind: CodeKind,
    pub first_line: u32,
    pub doc: Option<ConstantId>,
    pub parameters: Parameters,
    /// The named registers: parameters, other locals, cells, then captured variables.
    pub locals: Vec<Local>,
    pub register_count: u32,
    pub constants: Arena<Constant>,
    pub inlined_scopes: Arena<InlinedScope>,
    pub graph: Graph<Core>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CodeKind {
    Module,
    Class,
    Function,
    Generator,
    Coroutine,
    AsyncGenerator,
}

/// Parameters fill the first registers: positional, keyword-only, `*args`, `**kwargs`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameters {
    pub positional_only: u32,
    /// Includes the positional-only ones.
    pub positional: u32,
    pub keyword_only: u32,
    pub star: bool,
    pub double_star: bool,
}

impl Parameters {
    pub fn count(&self) -> u32 {
        self.positional + self.keyword_only + u32::from(self.star) + u32::from(self.double_star)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    pub name: SmolStr,
    pub kind: LocalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LocalKind {
    Plain,
    /// Holds a cell, from [`Op::MakeCell`] on.
    Cell,
    /// Holds a cell of the function's closure from the start, in closure order.
    Captured,
    /// A variable of an inlined comprehension, hidden from `locals()`. Holds a cell if a `lambda` there captures it.
    Inlined,
}

/// A comprehension or generator expression that runs in its parent's frame, but has its own traceback entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InlinedScope {
    pub name: SmolStr,
    /// Where the parent would have called it.
    pub caller: Location,
    /// A `StopIteration` that leaves it becomes a `RuntimeError`.
    pub is_generator: bool,
}

/// Lines and columns count from 1, columns in bytes. The end is exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    /// How many lines further down it ends.
    pub more_lines: u32,
    pub end_column: u32,
    #[serde(with = "crate::embedded::optional_index")]
    pub scope: Option<Idx<InlinedScope>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// An integer outside `i64`, in two's complement, least significant byte first.
    BigInt(Vec<u8>),
    /// The bits of a double.
    Float(u64),
    Complex(u64, u64),
    Str(SmolStr),
    /// The code points of a string with a lone surrogate.
    SurrogateStr(Vec<u32>),
    Bytes(Vec<u8>),
    Tuple(Vec<Constant>),
    FrozenSet(Vec<Constant>),
}

impl Constant {
    /// As in CPython, every string constant that looks like a name is one object.
    pub fn is_interned(text: &str) -> bool {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reg(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbers the instructions and terminators of a code, in block order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point(pub u32);

pub struct Core;

impl Vocabulary for Core {
    type Head = Head;
    type Inst = Inst;
    type End = End;

    fn successors(end: &End) -> Vec<BlockId> {
        match end.kind {
            Terminator::Jump(target) => vec![target],
            Terminator::Branch { then, otherwise, .. } | Terminator::BranchSet { then, otherwise, .. } => {
                vec![then, otherwise]
            }
            Terminator::Return(_) | Terminator::Raise { .. } | Terminator::Reraise(_) => Vec::new(),
        }
    }

    fn side_successor(head: &Head) -> Option<BlockId> {
        head.handler.map(|handler| handler.block)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    pub handler: Option<Handler>,
    /// Every cycle passes through a loop header. Signals, threads and the collector get their turn there.
    pub is_loop_header: bool,
}

/// On an exception: clears the registers from `exception` up, puts the exception there, and goes to `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    pub block: BlockId,
    pub exception: Reg,
}

/// Runs `op`, releases what it took, then stores its result in `dst` and releases what that held.
/// Without a `dst`, a result is released.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inst {
    pub dst: Option<Reg>,
    pub op: Op,
    #[serde(skip)]
    pub location: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub kind: Terminator,
    #[serde(skip)]
    pub location: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Terminator {
    Jump(BlockId),
    /// The condition is exactly a `bool`.
    Branch {
        condition: Operand,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Goes to `then` if the register holds a value, which stays there.
    BranchSet {
        register: Reg,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Releases the registers in order, after reading the result.
    Return(Operand),
    /// The `raise` statement; bare without an `exception`.
    Raise {
        exception: Option<Operand>,
        cause: Option<Operand>,
    },
    /// Goes on unwinding, with no new traceback entry or context.
    Reraise(Operand),
}

impl CodeKind {
    pub fn can_suspend(self) -> bool {
        matches!(self, Self::Generator | Self::Coroutine | Self::AsyncGenerator)
    }
}

impl Code {
    /// The location of each point, and then where each inlined scope would have been called.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        let blocks = self
            .graph
            .iter()
            .flat_map(|(_, block)| block.insts.iter().map(|inst| inst.location).chain([block.end.location]));
        blocks.chain(self.inlined_scopes.values().map(|scope| scope.caller))
    }

    /// Where a generic body can be entered, in order: the start, each loop header, and after each suspension.
    pub fn entry_points(&self) -> Vec<Point> {
        let mut entries = vec![Point(0)];
        for ((_, block), start) in self.graph.iter().zip(self.block_points()) {
            entries.extend(block.head.is_loop_header.then_some(start));
            let suspensions = block.insts.iter().zip(start.0..).filter(|(inst, _)| inst.op.suspends());
            entries.extend(suspensions.map(|(_, point)| Point(point + 1)));
        }
        entries
    }

    /// The point of each block's first instruction, then the number of points.
    pub fn block_points(&self) -> Vec<Point> {
        let mut points = vec![Point(0)];
        for (id, block) in self.graph.iter() {
            points.push(Point(points[id.index()].0 + block.insts.len() as u32 + 1));
        }
        points
    }
}

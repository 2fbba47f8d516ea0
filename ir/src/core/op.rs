//! The operations of the core IR.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{CodeId, ConstantId, FrameIntrinsic, Intrinsic, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    /// Borrows a register, which is set.
    Use(Reg),
    /// Empties a temporary, which is set. It ends up unset even if the operation raises.
    Take(Reg),
    Constant(#[serde(with = "crate::embedded::index")] ConstantId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    Move(Operand),
    /// Releases the register's value, if it has one.
    Clear(Reg),
    /// Raises `UnboundLocalError` if the local is unset. Left out where it is set on every path.
    CheckBound(Reg),

    /// Module code uses the global operations too, unless it was compiled for `exec` or `eval`.
    LoadGlobal(SmolStr),
    StoreGlobal(SmolStr, Operand),
    DeleteGlobal(SmolStr),
    /// The name operations work on the namespace of a class body or of `exec`.
    LoadName(SmolStr),
    StoreName(SmolStr, Operand),
    DeleteName(SmolStr),
    /// Replaces the register's content, set or not, by a new cell that holds it.
    MakeCell(Reg),
    LoadCell(Reg),
    StoreCell(Reg, Operand),
    DeleteCell(Reg),

    Unary(UnaryOp, Operand),
    Binary {
        op: BinaryOp,
        in_place: bool,
        left: Operand,
        right: Operand,
    },
    Compare {
        op: CompareOp,
        left: Operand,
        right: Operand,
    },
    Is {
        negated: bool,
        left: Operand,
        right: Operand,
    },
    Contains {
        negated: bool,
        item: Operand,
        container: Operand,
    },
    /// `bool(x)`, or `not x`.
    Truth {
        negated: bool,
        value: Operand,
    },

    GetAttr {
        object: Operand,
        name: SmolStr,
    },
    SetAttr {
        object: Operand,
        name: SmolStr,
        value: Operand,
    },
    DeleteAttr {
        object: Operand,
        name: SmolStr,
    },
    GetItem {
        object: Operand,
        index: Operand,
    },
    SetItem {
        object: Operand,
        index: Operand,
        value: Operand,
    },
    DeleteItem {
        object: Operand,
        index: Operand,
    },
    /// `object[start:stop:step]`, with `None` for what is left out.
    GetSlice {
        object: Operand,
        bounds: [Operand; 3],
    },

    SetSlice {
        object: Operand,
        bounds: [Operand; 3],
        value: Operand,
    },
    /// `GetAttr` for a call. For a plain method it gives the unbound function and puts the object in `receiver`;
    /// otherwise `receiver` stays unset.
    LoadMethod {
        object: Operand,
        name: SmolStr,
        receiver: Reg,
    },
    /// Takes `receiver`, and passes it first if it is set. `keywords` names the last arguments.
    Call {
        callee: Operand,
        receiver: Option<Reg>,
        arguments: Vec<Operand>,
        keywords: Vec<SmolStr>,
    },
    /// `callee(*arguments, **keywords)`, from any iterable and any mapping.
    CallSpread {
        callee: Operand,
        arguments: Operand,
        keywords: Option<Operand>,
    },
    /// Whether the value is the original built-in of that name. Guards a fused loop.
    IsBuiltin(Operand, SmolStr),

    Build(Collection, Vec<Operand>),
    /// Adds an item, or a key and a value, to the list, set or dict being built in the register.
    Append(Collection, Reg, Vec<Operand>),
    /// One replacement field of an f-string.
    Format {
        value: Operand,
        conversion: Option<Conversion>,
        spec: Option<Operand>,
    },
    /// Fills the temporaries `targets`; the one at index `star` gets a list.
    Unpack {
        source: Operand,
        targets: Vec<Reg>,
        star: Option<u32>,
    },

    /// Begins a loop over an iterable.
    IterStart {
        iterable: Operand,
        state: LoopState,
    },
    /// Begins a loop over `reversed(sequence)`.
    ReversedStart {
        sequence: Operand,
        state: LoopState,
    },
    /// Begins a loop over `range(start, stop, step)`.
    RangeStart {
        bounds: [Operand; 3],
        state: LoopState,
    },
    /// Gives the next item, or leaves `dst`, a temporary, unset. Only a `BranchSet` on it follows.
    IterNext(LoopState),

    /// `defaults` are the last positional parameters', and `annotations` is a tuple of names and values in turn.
    /// `once` marks a statement that runs once per run of its module.
    MakeFunction {
        #[serde(with = "crate::embedded::index")]
        code: CodeId,
        defaults: Vec<Operand>,
        keyword_defaults: Vec<(SmolStr, Operand)>,
        annotations: Option<Operand>,
        captures: Vec<Reg>,
        once: bool,
    },
    /// The `class` statement, from its body's function, a tuple of bases and a dict.
    MakeClass {
        body: Operand,
        name: SmolStr,
        bases: Operand,
        keywords: Option<Operand>,
        once: bool,
    },

    /// `__import__(module, globals(), None, names, level)`.
    Import {
        module: SmolStr,
        names: Option<Vec<SmolStr>>,
        level: u32,
    },
    ImportFrom {
        module: Operand,
        name: SmolStr,
    },

    /// Suspends the frame, and gives what is sent.
    Yield(Operand),
    /// `yield from` and `await`: drives the iterator, a borrowed temporary, to its end, and gives its result.
    Delegate(Operand),

    /// A rare operation that depends on its operands and the thread, never on the frame.
    Intrinsic(Intrinsic, Vec<Operand>),
    /// A rare operation that looks at the frame.
    FrameIntrinsic(FrameIntrinsic, Vec<Operand>),
}

/// Three consecutive temporaries that hold a loop's progress, so that common loops need no iterator object.
///
/// | Loop over | `source` | `cursor` | `step` |
/// |---|---|---|---|
/// | an exact list, tuple, str or bytes | the sequence | the next index | 1, or -1 when reversed |
/// | a range for which `stop + step` fits 64 bits | `stop` | the next item | `step` |
/// | anything else | its iterator | `None` | `None` |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopState(pub Reg);

impl LoopState {
    pub fn source(self) -> Reg {
        self.0
    }

    pub fn cursor(self) -> Reg {
        Reg(self.0.0 + 1)
    }

    pub fn step(self) -> Reg {
        Reg(self.0.0 + 2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum UnaryOp {
    Negate,
    Plus,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    MatrixMultiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum CompareOp {
    Less,
    LessEqual,
    Equal,
    NotEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Collection {
    Tuple,
    List,
    Set,
    /// From keys and values in turn.
    Dict,
    /// From start, stop and step.
    Slice,
    /// From the pieces of an f-string.
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Conversion {
    Str,
    Repr,
    Ascii,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::MatrixMultiply => "@",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Modulo => "%",
            Self::Power => "**",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
        }
    }
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::LessEqual => "<=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Greater => ">",
            Self::GreaterEqual => ">=",
        }
    }
}

impl BinaryOp {
    /// In the order of their numbers.
    #[rustfmt::skip]
    pub const ALL: [Self; 13] = [
        Self::Add, Self::Subtract, Self::Multiply, Self::MatrixMultiply, Self::Divide, Self::FloorDivide, Self::Modulo,
        Self::Power, Self::ShiftLeft, Self::ShiftRight, Self::And, Self::Or, Self::Xor,
    ];
}

impl CompareOp {
    /// In the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Less, Self::LessEqual, Self::Equal, Self::NotEqual, Self::Greater, Self::GreaterEqual];
}

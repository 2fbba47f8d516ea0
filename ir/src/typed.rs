//! The typed IR: unboxed SSA with guards. Generic operations and frames are gone.
//!
//! It is the machine IR's vocabulary, and the few operations that depend on the runtime. An absolute address here is an
//! offset into the program's data, which has no place yet.

use std::fmt::{self, Display};

use la_arena::Arena;
use nilpy_abi::primitive::Primitive;

use crate::graph::{BlockId, Graph, Vocabulary};
use crate::machine::{self, Class, Condition, Exit, ExitId, Head, Operand, Terminator, Value};

pub struct Function {
    pub name: String,
    pub graph: Graph<Typed>,
    /// The blocks in the order of their code. One that is not listed is unreachable.
    pub layout: Vec<BlockId>,
    pub values: Arena<Class>,
    pub stack_bytes: u32,
    pub exits: Arena<Exit>,
}

pub struct Typed;

impl Vocabulary for Typed {
    type Head = Head;
    type Inst = Inst;
    type End = Terminator;

    fn successors(end: &Terminator) -> Vec<BlockId> {
        machine::Machine::successors(end)
    }
}

#[derive(Clone, Debug)]
pub enum Inst {
    Machine(machine::Inst),
    /// Adds one to an object's count. With a `tag`, only if that is a counted one.
    Retain {
        payload: Value,
        tag: Option<Value>,
    },
    /// Takes one from it. At zero, gives the object to the primitive.
    Release {
        payload: Value,
        tag: Option<Value>,
        at_zero: Primitive,
    },
    /// An uninitialised block that the cycle collector knows of.
    Allocate {
        dst: Value,
        bytes: u32,
    },
    Primitive {
        which: Primitive,
        arguments: Vec<Operand>,
        results: Vec<Value>,
        site: Option<u32>,
        rare: bool,
    },
    /// Exits unless this many more frames are within the recursion limit, and nothing waits for a turn.
    CheckDepth {
        frames: u32,
        exit: ExitId,
    },
    /// Adds to the recursion depth, if `when` holds.
    CountFrames {
        frames: i32,
        when: Option<Condition>,
    },
    /// Exits if a signal, a thread or the collector waits for a turn.
    Poll {
        exit: ExitId,
    },
}

impl Function {
    /// Checks that the layout has the entry first, and each reachable block once. SSA is checked after lowering.
    pub fn verify(&self) -> Result<(), String> {
        self.graph.verify_edges()?;
        let mut placed = vec![0; self.graph.len()];
        self.layout.iter().for_each(|id| placed[id.index()] += 1);
        match self.graph.reverse_postorder().into_iter().find(|id| placed[id.index()] != 1) {
            Some(id) => Err(format!("{}: {id} is placed {} times", self.name, placed[id.index()])),
            None if self.layout[0] != BlockId::ENTRY => Err(format!("{}: the entry is not first", self.name)),
            None => Ok(()),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "typed {}:", self.name)?;
        self.layout.iter().try_for_each(|&id| self.graph.write_block(f, id))
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let if_counted =
            |tag: &Option<Value>| tag.map_or(String::new(), |tag| format!(" if {} is counted", Operand::from(tag)));
        let list = |operands: &mut dyn Iterator<Item = Operand>| {
            operands.map(|o| o.to_string()).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Machine(inst) => inst.fmt(f),
            Self::Retain { payload, tag } => write!(f, "retain {}{}", Operand::from(*payload), if_counted(tag)),
            Self::Release { payload, tag, at_zero } => {
                let verb = if *at_zero == Primitive::Park { "give_back" } else { "release" };
                write!(f, "{verb} {}{}", Operand::from(*payload), if_counted(tag))
            }
            Self::Allocate { dst, bytes } => write!(f, "{} = allocate {bytes}", Operand::from(*dst)),
            Self::Primitive { which, arguments, results, .. } => {
                if !results.is_empty() {
                    write!(f, "{} = ", list(&mut results.iter().copied().map(Operand::from)))?;
                }
                write!(f, "{which:?}({})", list(&mut arguments.iter().copied()))
            }
            Self::CheckDepth { frames, exit } => write!(f, "check_depth {frames} else e{}", exit.into_raw()),
            Self::CountFrames { frames, when: None } => write!(f, "count_frames {frames}"),
            Self::CountFrames { frames, when: Some(when) } => write!(f, "count_frames {frames} if {when}"),
            Self::Poll { exit } => write!(f, "poll else e{}", exit.into_raw()),
        }
    }
}

//! Writes a machine function one instruction at a time.

use la_arena::Arena;

use super::{
    Address, Call, Callee, CheckedOp, Class, Condition, DoubleOp, Edge, Exit, ExitId, Function, Head, Inst, Operand,
    Terminator, UnaryOp, Value, Width, WordOp,
};
use crate::graph::{Block, BlockId, Graph};

/// Appends to its current block. A block ends in `Unreachable` until it is given a terminator.
pub struct Builder {
    pub function: Function,
    pub current: BlockId,
}

impl Builder {
    /// Starts in an entry block with no parameters.
    pub fn new(name: impl Into<String>) -> Self {
        let function = Function {
            name: name.into(),
            graph: Graph::default(),
            values: Arena::new(),
            stack_bytes: 0,
            exits: Arena::new(),
            exit_handler: 0,
        };
        let mut builder = Self { function, current: BlockId::ENTRY };
        builder.block();
        builder
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn value(&mut self, class: Class) -> Value {
        self.function.values.alloc(class)
    }

    pub fn block(&mut self) -> BlockId {
        self.function.graph.add(Block { head: Head::default(), insts: Vec::new(), end: Terminator::Unreachable })
    }

    pub fn cold_block(&mut self) -> BlockId {
        let block = self.block();
        self.function.graph[block].head.cold = true;
        block
    }

    pub fn parameter(&mut self, block: BlockId, class: Class) -> Value {
        let value = self.value(class);
        self.function.graph[block].head.parameters.push(value);
        value
    }

    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    pub fn push(&mut self, inst: Inst) {
        self.function.graph[self.current].insts.push(inst);
    }

    /// Appends the instruction that `make` builds around a new value.
    pub fn define(&mut self, class: Class, make: impl FnOnce(Value) -> Inst) -> Value {
        let dst = self.value(class);
        self.push(make(dst));
        dst
    }

    pub fn copy(&mut self, class: Class, source: impl Into<Operand>) -> Value {
        self.define(class, |dst| Inst::Copy { dst, source: source.into() })
    }

    pub fn word(&mut self, op: WordOp, left: impl Into<Operand>, right: impl Into<Operand>) -> Value {
        self.define(Class::Word, |dst| Inst::Word { op, dst, left: left.into(), right: right.into() })
    }

    pub fn checked(
        &mut self,
        op: CheckedOp,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
        exit: ExitId,
    ) -> Value {
        self.define(Class::Word, |dst| Inst::Checked { op, dst, left: left.into(), right: right.into(), exit })
    }

    pub fn double(&mut self, op: DoubleOp, left: impl Into<Operand>, right: impl Into<Operand>) -> Value {
        self.define(Class::Double, |dst| Inst::Double { op, dst, left: left.into(), right: right.into() })
    }

    pub fn unary(&mut self, op: UnaryOp, source: impl Into<Operand>) -> Value {
        self.define(op.classes().1, |dst| Inst::Unary { op, dst, source: source.into() })
    }

    pub fn test(&mut self, condition: Condition) -> Value {
        self.define(Class::Word, |dst| Inst::Test { dst, condition })
    }

    pub fn select(
        &mut self,
        class: Class,
        condition: Condition,
        then: impl Into<Operand>,
        otherwise: impl Into<Operand>,
    ) -> Value {
        self.define(class, |dst| Inst::Select { dst, condition, then: then.into(), otherwise: otherwise.into() })
    }

    pub fn load(&mut self, width: Width, address: Address) -> Value {
        self.define(Class::Word, |dst| Inst::Load { width, dst, address })
    }

    pub fn load_double(&mut self, address: Address) -> Value {
        self.define(Class::Double, |dst| Inst::Load { width: Width::U64, dst, address })
    }

    pub fn store(&mut self, width: Width, address: Address, source: impl Into<Operand>) {
        self.push(Inst::Store { width, address, source: source.into() });
    }

    pub fn address_of(&mut self, address: Address) -> Value {
        self.define(Class::Word, |dst| Inst::AddressOf { dst, address })
    }

    /// An ordinary call with `N` words as its results.
    pub fn call<const N: usize>(&mut self, callee: Callee, arguments: impl Into<Vec<Operand>>) -> [Value; N] {
        let results = std::array::from_fn(|_| self.value(Class::Word));
        let call = Call { callee, arguments: arguments.into(), results: results.to_vec(), site: None, rare: false };
        self.push(Inst::Call(call));
        results
    }

    pub fn exit(&mut self, number: u32, values: Vec<Value>) -> ExitId {
        self.function.exits.alloc(Exit { number, values })
    }

    pub fn end(&mut self, end: Terminator) {
        self.function.graph[self.current].end = end;
    }

    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.end(Terminator::Jump(edge.into()));
    }

    pub fn branch(&mut self, condition: Condition, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.end(Terminator::Branch { condition, then: then.into(), otherwise: otherwise.into() });
    }
}

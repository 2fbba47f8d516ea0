//! Appends instructions to a graph, and follows which temporaries are set.
//!
//! That makes cleaning up automatic: a label knows the temporaries that it expects, and a jump clears the others.

use la_arena::Arena;
use nilpy_ir::core::{
    Access, Constant, ConstantId, Content, Core, End, Handler, Head, Inst, Location, Op, Operand, Reg, Temporaries,
    Terminator,
};
use nilpy_ir::graph::{Block, BlockId, Graph};
use rustc_hash::FxHashMap;

use crate::tidy;

/// Where a result should go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Anywhere,
    Register(Reg),
    Nowhere,
}

#[derive(Default)]
struct Label {
    expects: Option<Temporaries>,
    is_reached: bool,
}

pub struct Builder {
    graph: Graph<Core>,
    labels: Vec<Label>,
    order: Vec<BlockId>,
    /// `None` in dead code, whose instructions are dropped.
    current: Option<BlockId>,
    handler: Option<Handler>,
    temporaries: Temporaries,
    /// New temporaries start here, even if lower ones are unset.
    floor: Reg,
    register_count: u32,
    constants: Arena<Constant>,
    constant_ids: FxHashMap<Constant, ConstantId>,
    pub location: Location,
}

impl Builder {
    pub fn new(local_count: u32, location: Location) -> Self {
        let mut builder = Self {
            graph: Graph::default(),
            labels: Vec::new(),
            order: vec![BlockId::ENTRY],
            current: Some(BlockId::ENTRY),
            handler: None,
            temporaries: Temporaries::empty(Reg(local_count)),
            floor: Reg(local_count),
            register_count: local_count,
            constants: Arena::new(),
            constant_ids: FxHashMap::default(),
            location,
        };
        builder.join_label();
        builder
    }

    /// Gives the graph, the constants and the number of registers.
    pub fn finish(self) -> (Graph<Core>, Arena<Constant>, u32) {
        (tidy::arrange(self.graph, &self.order), self.constants, self.register_count)
    }

    pub fn constant_id(&mut self, constant: Constant) -> ConstantId {
        *self.constant_ids.entry(constant).or_insert_with_key(|constant| self.constants.alloc(constant.clone()))
    }

    pub fn constant(&mut self, constant: Constant) -> Operand {
        Operand::Constant(self.constant_id(constant))
    }

    pub fn none(&mut self) -> Operand {
        self.constant(Constant::None)
    }

    pub fn int(&mut self, value: i64) -> Operand {
        self.constant(Constant::Int(value))
    }

    pub fn text(&mut self, text: &str) -> Operand {
        self.constant(Constant::Str(text.into()))
    }

    /// The first of the free temporaries.
    pub fn top(&self) -> Reg {
        self.temporaries.top().max(self.floor)
    }

    /// Keeps `count` temporaries from other uses, until `release` is given the result. They start at the old `top`.
    pub fn reserve(&mut self, count: u32) -> Reg {
        let floor = Reg(self.top().0 + count);
        std::mem::replace(&mut self.floor, floor)
    }

    pub fn release(&mut self, floor: Reg) {
        self.floor = floor;
    }

    /// What `top` will be once the operands have been taken.
    pub fn top_after(&self, operands: &[Operand]) -> Reg {
        let mut after = self.temporaries.clone();
        for operand in operands {
            if let Operand::Take(register) = *operand {
                after.apply(register, Access::Take);
            }
        }
        after.top().max(self.floor)
    }

    pub fn effect(&mut self, op: Op) {
        self.emit(None, op);
    }

    pub fn assign(&mut self, dst: Reg, op: Op) {
        self.emit(Some(dst), op);
    }

    /// Puts the result in a new temporary.
    pub fn temporary(&mut self, op: Op) -> Reg {
        let mut operands = op.operands();
        if let Op::Call { receiver: Some(receiver), .. } = op {
            operands.push(Operand::Take(receiver));
        }
        let dst = self.top_after(&operands);
        self.assign(dst, op);
        dst
    }

    pub fn value(&mut self, op: Op) -> Operand {
        Operand::Take(self.temporary(op))
    }

    pub fn produce(&mut self, op: Op, destination: Destination) -> Operand {
        match destination {
            Destination::Anywhere => return self.value(op),
            Destination::Register(dst) => self.assign(dst, op),
            Destination::Nowhere => self.effect(op),
        }
        self.delivered(destination)
    }

    /// Moves a value that is already computed.
    pub fn deliver(&mut self, value: Operand, destination: Destination) -> Operand {
        match destination {
            Destination::Anywhere => return value,
            Destination::Register(dst) if value.register() == Some(dst) => {}
            Destination::Register(dst) => self.assign(dst, Op::Move(value)),
            Destination::Nowhere => self.discard(value),
        }
        self.delivered(destination)
    }

    /// The caller named the destination, so it does not look at the operand.
    fn delivered(&mut self, destination: Destination) -> Operand {
        Operand::Use(if let Destination::Register(dst) = destination { dst } else { Reg(0) })
    }

    /// A temporary that holds the value, which later stores to a local cannot change.
    pub fn own(&mut self, value: Operand) -> Reg {
        match value {
            Operand::Take(register) => register,
            _ => self.temporary(Op::Move(value)),
        }
    }

    pub fn discard(&mut self, value: Operand) {
        if let Operand::Take(register) = value {
            self.clear(register);
        }
    }

    pub fn clear(&mut self, register: Reg) {
        self.effect(Op::Clear(register));
    }

    /// Clears the temporaries that are set and that `wanted` accepts, the newest first.
    pub fn clear_where(&mut self, wanted: impl Fn(Reg) -> bool) {
        for register in (self.temporaries.first().0..self.temporaries.top().0).rev().map(Reg) {
            if self.temporaries.get(register) == Content::Set && wanted(register) {
                self.clear(register);
            }
        }
    }

    fn emit(&mut self, dst: Option<Reg>, op: Op) {
        let inst = Inst { dst, op, location: self.location };
        inst.for_each_access(|register, access| {
            self.temporaries.apply(register, access);
            self.register_count = self.register_count.max(register.0 + 1);
        });
        if let Some(block) = self.current {
            self.graph[block].insts.push(inst);
        }
    }

    /// A label that expects what the first jump to it brings.
    pub fn join_label(&mut self) -> BlockId {
        self.labels.push(Label::default());
        let end = End { kind: Terminator::Raise { exception: None, cause: None }, location: self.location };
        self.graph.add(Block { head: Head::default(), insts: Vec::new(), end })
    }

    /// A label that expects the temporaries that are set now.
    pub fn label(&mut self) -> BlockId {
        self.label_without([])
    }

    pub fn label_without(&mut self, registers: impl IntoIterator<Item = Reg>) -> BlockId {
        let (label, mut expects) = (self.join_label(), self.temporaries.clone());
        registers.into_iter().for_each(|register| expects.apply(register, Access::Clear));
        self.labels[label.index()].expects = Some(expects);
        label
    }

    /// Goes on at the label, falling into it if the code before can.
    pub fn place(&mut self, label: BlockId) {
        self.jump(label);
        let Label { expects, is_reached } = &self.labels[label.index()];
        self.temporaries = expects.as_ref().unwrap_or(&self.temporaries).clone();
        self.current = is_reached.then_some(label);
        self.order.push(label);
        self.graph[label].head.handler = self.handler;
    }

    pub fn loop_header(&mut self) -> BlockId {
        let header = self.label();
        self.graph[header].head.is_loop_header = true;
        self.place(header);
        header
    }

    pub fn handler(&self) -> Option<Handler> {
        self.handler
    }

    pub fn set_handler(&mut self, handler: Option<Handler>) {
        if self.handler != handler {
            self.handler = handler;
            let next = self.join_label();
            self.place(next);
        }
    }

    /// Covers the code that follows with a new handler, whose block is still to be placed.
    pub fn push_handler(&mut self) -> Handler {
        self.push_handler_from(self.top())
    }

    /// The covered code may use up the temporaries from `exception` on.
    pub fn push_handler_from(&mut self, exception: Reg) -> Handler {
        let handler = Handler { block: self.join_label(), exception };
        let expects = Some(self.temporaries.unwound(handler.exception));
        self.labels[handler.block.index()] = Label { expects, is_reached: self.current.is_some() };
        self.register_count = self.register_count.max(handler.exception.0 + 1);
        self.set_handler(Some(handler));
        handler
    }

    pub fn end(&mut self, kind: Terminator) {
        kind.for_each_access(|register, access| self.temporaries.apply(register, access));
        if let Some(block) = self.current.take() {
            self.graph[block].end = End { kind, location: self.location };
        }
    }

    pub fn jump(&mut self, target: BlockId) {
        if self.current.is_some() {
            let label = &mut self.labels[target.index()];
            label.is_reached = true;
            let expects = label.expects.get_or_insert_with(|| self.temporaries.clone()).clone();
            self.clear_where(|register| expects.get(register) == Content::Unset);
            self.end(Terminator::Jump(target));
        }
    }

    /// The condition is exactly a `bool`.
    pub fn branch(&mut self, condition: Operand, then: BlockId, otherwise: BlockId) {
        self.fork([then, otherwise], None, |[then, otherwise]| Terminator::Branch { condition, then, otherwise });
    }

    /// Goes on if the condition holds.
    pub fn require(&mut self, condition: Operand, otherwise: BlockId) {
        let next = self.join_label();
        self.branch(condition, next, otherwise);
        self.place(next);
    }

    /// Goes on if the register is set.
    pub fn require_set(&mut self, register: Reg, otherwise: BlockId) {
        let next = self.join_label();
        self.fork([next, otherwise], Some(register), |[then, otherwise]| Terminator::BranchSet {
            register,
            then,
            otherwise,
        });
        self.temporaries.apply(register, Access::Write);
        self.place(next);
    }

    /// Gives each edge a block for its clearing. Those that stay empty are dropped later.
    fn fork(
        &mut self,
        targets: [BlockId; 2],
        tested: Option<Reg>,
        terminator: impl FnOnce([BlockId; 2]) -> Terminator,
    ) {
        let is_reached = self.current.is_some();
        let edges = [self.join_label(), self.join_label()];
        self.end(terminator(edges));
        let mut expects = self.temporaries.clone();
        for (index, access) in [(1, Access::Clear), (0, Access::Write)] {
            tested.into_iter().for_each(|register| expects.apply(register, access));
            self.labels[edges[index].index()] = Label { expects: Some(expects.clone()), is_reached };
            self.place(edges[index]);
            self.jump(targets[index]);
        }
    }
}

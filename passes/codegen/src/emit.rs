//! Walks an allocated function in its final sequence, and drives the encoder: control flow, calls and exits.

use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::SourceLine;
use nilpy_ir::machine::{
    Call, Callee, CheckedOp, Class, Condition, Edge, ExitId, Function, Inst, Operand, Relation, Terminator, Value,
};

use crate::encoder::assign;
use crate::exits::{Exits, Undo};
use crate::frame::stack_bytes;
use crate::layout::Placed;
use crate::liveness::Liveness;
use crate::{CallSite, Encoder, Frame, Label, Need, Object, Place, Register, Registers, Relocation, Symbol, moves};

/// A switch with no more cases than this compares its way to them.
const COMPARED_CASES: usize = 4;

pub fn run<E: Encoder>(function: &Function, frame: &Frame, sequence: &[Placed]) -> Object {
    let mut encoder = E::enter(frame);
    let labels = function.graph.ids().map(|_| encoder.assembly().label()).collect();
    let mut emitter = Emitter {
        function,
        frame,
        encoder,
        labels,
        exits: Exits::default(),
        detours: Vec::new(),
        callees: Vec::new(),
        sites: Vec::new(),
        lines: Vec::new(),
    };
    emitter.receive_parameters();
    let liveness = Liveness::new(function, frame);
    for (position, &Placed { id, aligned }) in sequence.iter().enumerate() {
        if aligned {
            emitter.encoder.assembly().align();
        }
        emitter.encoder.assembly().bind(emitter.labels[id.index()]);
        let block = &function.graph[id];
        for (inst, live) in block.insts.iter().zip(liveness.across(id)) {
            emitter.inst(inst, live.intersection(E::CONVENTION.caller_saved), block.head.cold);
        }
        emitter.end(&block.end, sequence.get(position + 1).map(|next| next.id));
    }
    emitter.finish()
}

/// A rare call that is written after the blocks.
struct Detour {
    start: Label,
    call: Call,
    live: Registers,
    back: Label,
}

struct Emitter<'a, E> {
    function: &'a Function,
    frame: &'a Frame,
    encoder: E,
    labels: Vec<Label>,
    exits: Exits,
    detours: Vec<Detour>,
    /// These two are keyed by return address.
    callees: Vec<(Label, Symbol)>,
    sites: Vec<(Label, u32)>,
    lines: Vec<(Label, SourceLine)>,
}

impl<E: Encoder> Emitter<'_, E> {
    fn finish(mut self) -> Object {
        for Detour { start, call, live, back } in std::mem::take(&mut self.detours) {
            self.encoder.assembly().bind(start);
            self.call(&call, live);
            self.encoder.jump(None, back);
        }
        self.exits.emit(&mut self.encoder, self.function, self.frame, |encoder, handler| {
            encoder.call(None);
            self.callees.push((encoder.assembly().here(), Symbol::Absolute(handler)));
        });
        let (code, offset) = std::mem::take(self.encoder.assembly()).finish();
        Object {
            name: self.function.name.clone(),
            code,
            relocations: self
                .callees
                .iter()
                .map(|&(at, symbol)| Relocation { return_offset: offset(at), symbol })
                .collect(),
            lines: self.lines.iter().map(|&(at, line)| (offset(at), line)).collect(),
            call_sites: self.sites.iter().map(|&(at, site)| CallSite { return_offset: offset(at), site }).collect(),
        }
    }

    /// Pairs the place of each operand with the register that the convention gives it, if there is one.
    fn assigned(
        &self,
        registers: [&'static [u8]; 2],
        operands: &[impl Copy + Into<Operand>],
    ) -> Vec<(Place, Option<Place>)> {
        let classes = operands.iter().map(|&operand| match operand.into() {
            Operand::Value(value) => self.function.values[value],
            Operand::Constant(_) => Class::Word,
        });
        let places = operands.iter().map(|&operand| self.frame.place(operand));
        places.zip(assign(registers, classes).map(|register| register.map(Place::Register))).collect()
    }

    fn receive(&mut self, registers: [&'static [u8]; 2], values: &[Value]) {
        let mut on_stack = (Frame::ARGUMENTS..).step_by(8).map(Place::Frame);
        let assigned = self.assigned(registers, values).into_iter();
        let moves = assigned.filter_map(|(place, register)| Some((place, register.or_else(|| on_stack.next())?)));
        moves::in_parallel(&mut self.encoder, moves.collect());
    }

    fn receive_parameters(&mut self) {
        self.receive(E::CONVENTION.arguments, &self.function.graph[BlockId::ENTRY].head.parameters);
    }

    /// `live` holds the caller-saved registers that must survive.
    fn call(&mut self, call: &Call, live: Registers) {
        let saved: Vec<_> = live.iter().collect();
        self.encoder.push(&saved.iter().copied().map(Place::Register).collect::<Vec<_>>());

        let (mut moves, mut on_stack) = (Vec::new(), Vec::new());
        for (place, register) in self.assigned(E::CONVENTION.arguments, &call.arguments) {
            match register {
                Some(register) => moves.push((register, place)),
                None => on_stack.push(place),
            }
        }
        self.encoder.push(&on_stack);
        let symbol = match call.callee {
            Callee::Absolute(address) => Some(Symbol::Absolute(address)),
            Callee::Function(function) => Some(Symbol::Function(function.0)),
            Callee::Indirect(target) => {
                moves.push((Place::Register(Register::word(E::CONVENTION.call_target)), self.frame.place(target)));
                None
            }
        };
        moves::in_parallel(&mut self.encoder, moves);

        self.encoder.call(symbol.is_none().then_some(E::CONVENTION.call_target));
        let return_address = self.encoder.assembly().here();
        self.callees.extend(symbol.map(|symbol| (return_address, symbol)));
        self.sites.extend(call.site.map(|site| (return_address, site)));

        self.encoder.move_stack(stack_bytes(on_stack.len()));
        self.receive(E::CONVENTION.results, &call.results);
        self.encoder.pop(&saved);
    }

    fn stub(&mut self, exit: ExitId, undo: Option<Undo>) -> Label {
        self.exits.stub(&mut self.encoder, self.frame, &self.function.exits[exit], undo)
    }

    fn jump_if(&mut self, condition: &Condition, target: Label) {
        let flags = self.encoder.compare(self.frame, condition);
        self.encoder.jump(Some(flags), target);
    }

    /// Gives `body` the label of what follows it.
    fn provided(&mut self, when: &Option<Condition>, body: impl FnOnce(&mut Self, Label)) {
        let after = self.encoder.assembly().label();
        if let Some(condition) = when {
            self.jump_if(&condition.negated(), after);
        }
        body(self, after);
        self.encoder.assembly().bind(after);
    }

    fn inst(&mut self, inst: &Inst, live: Registers, cold: bool) {
        let frame = self.frame;
        match *inst {
            Inst::Copy { dst, source } => self.encoder.copy(frame.place(dst), frame.place(source)),
            Inst::Line(line) if self.lines.last().is_some_and(|&(_, last)| last == line) => {}
            Inst::Line(line) => self.lines.push((self.encoder.assembly().here(), line)),
            Inst::Call(ref call) => self.call(call, live),
            Inst::Guard { condition, exit } => {
                let stub = self.stub(exit, None);
                self.jump_if(&condition.negated(), stub);
            }
            Inst::Checked { op, dst, left, right, exit } => {
                let (dst, right) = (frame.register(dst), frame.place(right));
                let inverse = if op == CheckedOp::Add { CheckedOp::Subtract } else { CheckedOp::Add };
                let stub = self.stub(exit, (E::demands(inst).result == Need::InPlace).then_some((inverse, dst, right)));
                let overflow = self.encoder.checked(op, dst, frame.register(left), right);
                self.encoder.jump(Some(overflow), stub);
            }
            Inst::AddToMemory { ref when, .. } => self.provided(when, |this, _| this.encoder.compute(frame, inst)),
            Inst::CountDown { counter, ref when, on_zero } => self.provided(when, |this, back| {
                let zero = this.encoder.count_down(frame.register(counter));
                let callee = Callee::Absolute(on_zero);
                let call =
                    Call { callee, arguments: vec![counter.into()], results: Vec::new(), site: None, rare: true };
                // In line, the call takes half the bytes, and a taken branch.
                if cold || !this.function.is_hot() {
                    this.encoder.jump(Some(!zero), back);
                    this.call(&call, live);
                } else {
                    let start = this.encoder.assembly().label();
                    this.encoder.jump(Some(zero), start);
                    this.detours.push(Detour { start, call, live, back });
                }
            }),
            _ => self.encoder.compute(frame, inst),
        }
    }

    fn label(&self, edge: &Edge) -> Label {
        self.labels[edge.target.index()]
    }

    fn go_to(&mut self, edge: &Edge, next: Option<BlockId>) {
        if Some(edge.target) != next {
            self.encoder.jump(None, self.label(edge));
        }
    }

    fn end(&mut self, end: &Terminator, next: Option<BlockId>) {
        match end {
            Terminator::Jump(edge) => self.go_to(edge, next),
            Terminator::Branch { condition, then, otherwise } => {
                let is_cold = |edge: &Edge| self.function.graph[edge.target].head.cold;
                let negate = Some(then.target) == next || is_cold(otherwise) && Some(otherwise.target) != next;
                let (taken, other) = if negate { (otherwise, then) } else { (then, otherwise) };
                self.jump_if(&if negate { condition.negated() } else { *condition }, self.label(taken));
                self.go_to(other, next);
            }
            Terminator::Switch { index, cases } => self.switch(*index, cases, next),
            Terminator::Return(results) => {
                let assigned = self.assigned(E::CONVENTION.results, results).into_iter();
                let moves = assigned.filter_map(|(place, register)| Some((register?, place)));
                moves::in_parallel(&mut self.encoder, moves.collect());
                self.encoder.leave(self.frame);
            }
            Terminator::Exit(exit) => {
                let stub = self.stub(*exit, None);
                self.encoder.jump(None, stub);
            }
            Terminator::Unreachable => self.encoder.trap(),
        }
    }

    /// The first case is taken to be the likeliest.
    fn switch(&mut self, index: Value, cases: &[Edge], next: Option<BlockId>) {
        let is = |case: usize| Condition::Word(Relation::Equal, index.into(), Operand::Constant(case as i64));
        let Some(first) = cases.first() else { return self.encoder.trap() };
        if cases.len() <= COMPARED_CASES {
            for (case, edge) in cases.iter().enumerate().skip(1) {
                self.jump_if(&is(case), self.label(edge));
            }
            self.go_to(first, next);
        } else {
            self.jump_if(&is(0), self.label(first));
            let targets: Vec<_> = cases.iter().map(|edge| self.label(edge)).collect();
            self.encoder.jump_table(self.frame.register(index), &targets);
        }
    }
}

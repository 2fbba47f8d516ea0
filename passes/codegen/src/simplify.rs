//! Tidies a function, so that the passes before can be careless and the encoders can be simple.
//!
//! Leaves: no copies of values, no unused pure instructions, and constants in the operands that use them; but the
//! first operand of arithmetic or of a comparison is a value, and so is the argument of an edge, which is a jump.

use std::mem;

use la_arena::{Arena, ArenaMap};
use nilpy_ir::graph::{Block, BlockId};
use nilpy_ir::machine::{
    CheckedOp, Class, Condition, DoubleOp, Edge, ExitId, Function, Head, Inst, Operand, Terminator, Use, Uses, Value,
    WordOp,
};

use crate::index;

/// The values that are constant. An exit that names one does not keep its definition.
pub type Constants = ArenaMap<Value, i64>;

pub fn run(function: &mut Function) -> Constants {
    let blocks = function.graph.reverse_postorder();
    let constants = propagate_copies(function, &blocks);
    remove_unused(function, &blocks, &constants);
    split_edges(function, &blocks);
    for id in function.graph.ids() {
        place_constants(function, id);
    }
    constants
}

fn propagate_copies(function: &mut Function, blocks: &[BlockId]) -> Constants {
    let mut constants = Constants::default();
    let mut originals: Vec<Value> = function.values.iter().map(|(value, _)| value).collect();
    let substitute = |place: Use<'_>, originals: &[Value], constants: &Constants| match place {
        Use::Value(value) => *value = originals[index(*value)],
        Use::Operand(operand) => {
            if let Operand::Value(value) = *operand {
                let value = originals[index(value)];
                *operand = constants.get(value).map_or(value.into(), |&constant| constant.into());
            }
        }
    };
    for &id in blocks {
        let block = &mut function.graph[id];
        for inst in &mut block.insts {
            match inst {
                // A constant would be passed as a word.
                Inst::Call(call) if call.arguments.iter().any(|it| is_double(it, &function.values)) => {
                    call.rename_uses(|value| originals[index(value)]);
                }
                _ => inst.each_use_mut(&mut |place| substitute(place, &originals, &constants)),
            }
            match *inst {
                Inst::Copy { dst, source: Operand::Value(source) } => originals[index(dst)] = source,
                Inst::Copy { dst, source: Operand::Constant(constant) } => drop(constants.insert(dst, constant)),
                _ => {}
            }
        }
        match &mut block.end {
            Terminator::Return(results) if results.iter().any(|it| is_double(it, &function.values)) => {
                results.rename_uses(|value| originals[index(value)]);
            }
            end => end.each_use_mut(&mut |place| substitute(place, &originals, &constants)),
        }
    }
    for exit in function.exits.values_mut() {
        exit.values.rename_uses(|value| originals[index(value)]);
    }
    constants
}

fn is_double(operand: &Operand, values: &Arena<Class>) -> bool {
    matches!(operand, Operand::Value(value) if values[*value] == Class::Double)
}

/// Definitions dominate their uses, so a backward sweep meets every use first.
fn remove_unused(function: &mut Function, blocks: &[BlockId], constants: &Constants) {
    let mut used = vec![false; function.values.len()];
    let exits = &function.exits;
    let mark_exit = |exit: Option<ExitId>, used: &mut [bool]| {
        for &value in exit.iter().flat_map(|&exit| &exits[exit].values) {
            used[index(value)] |= !constants.contains_idx(value);
        }
    };
    for &id in blocks.iter().rev() {
        let block = &mut function.graph[id];
        block.end.each_use(&mut |value| used[index(value)] = true);
        mark_exit(block.end.exit(), &mut used);
        block.insts.reverse();
        block.insts.retain(|inst| {
            let needed = inst.has_effect() || inst.definitions().iter().any(|&value| used[index(value)]);
            if needed {
                inst.each_use(&mut |value| used[index(value)] = true);
                mark_exit(inst.exit(), &mut used);
            }
            needed
        });
        block.insts.reverse();
    }
}

/// Gives a block of its own to each edge of a branch that the allocator may have to put moves on.
fn split_edges(function: &mut Function, blocks: &[BlockId]) {
    let graph = &mut function.graph;
    let mut entrances = vec![0u32; graph.len()];
    for edge in blocks.iter().flat_map(|&id| graph[id].end.edges()) {
        entrances[edge.target.index()] += 1;
    }
    for &id in blocks {
        let mut end = mem::replace(&mut graph[id].end, Terminator::Unreachable);
        if !matches!(end, Terminator::Jump(_)) {
            for edge in end.edges_mut() {
                if entrances[edge.target.index()] > 1 || !edge.arguments.is_empty() {
                    let cold = graph[id].head.cold || graph[edge.target].head.cold;
                    let head = Head { parameters: Vec::new(), cold };
                    *edge = graph.add(Block { head, insts: Vec::new(), end: Terminator::Jump(edge.clone()) }).into();
                }
            }
        }
        graph[id].end = end;
    }
}

fn place_constants(function: &mut Function, id: BlockId) {
    let old = mem::take(&mut function.graph[id].insts);
    let mut end = mem::replace(&mut function.graph[id].end, Terminator::Unreachable);
    let mut placer = Placer { values: &mut function.values, insts: Vec::with_capacity(old.len()) };
    for mut inst in old {
        placer.inst(&mut inst);
        placer.insts.push(inst);
    }
    match &mut end {
        Terminator::Branch { condition, .. } => placer.condition(condition),
        Terminator::Jump(Edge { target, arguments }) => {
            for (argument, &parameter) in arguments.iter_mut().zip(&function.graph[*target].head.parameters) {
                placer.materialise(placer.values[parameter], argument);
            }
        }
        _ => {}
    }
    let block = &mut function.graph[id];
    (block.insts, block.end) = (placer.insts, end);
}

struct Placer<'a> {
    values: &'a mut Arena<Class>,
    insts: Vec<Inst>,
}

impl Placer<'_> {
    fn materialise(&mut self, class: Class, operand: &mut Operand) {
        if let Operand::Constant(_) = operand {
            let dst = self.values.alloc(class);
            self.insts.push(Inst::Copy { dst, source: mem::replace(operand, dst.into()) });
        }
    }

    /// Returns whether the operands were exchanged.
    fn pair(&mut self, class: Class, commutes: bool, left: &mut Operand, right: &mut Operand) -> bool {
        let exchange = commutes && matches!(left, Operand::Constant(_));
        if exchange {
            mem::swap(left, right);
        }
        self.materialise(class, left);
        exchange
    }

    fn condition(&mut self, condition: &mut Condition) {
        let (class, relation, left, right) = match condition {
            Condition::Word(relation, left, right) => (Class::Word, Some(relation), left, right),
            Condition::Double { relation, left, right, .. } => (Class::Double, Some(relation), left, right),
            Condition::Bits { value, mask, .. } => (Class::Word, None, value, mask),
            Condition::Memory(..) => return,
        };
        if self.pair(class, true, left, right)
            && let Some(relation) = relation
        {
            *relation = relation.swapped();
        }
    }

    fn inst(&mut self, inst: &mut Inst) {
        match inst {
            Inst::Word { op: op @ WordOp::Subtract, left, right: Operand::Constant(constant), .. } => {
                (*op, *constant) = (WordOp::Add, constant.wrapping_neg());
                self.materialise(Class::Word, left);
            }
            Inst::Word { op, left, right, .. } => {
                use WordOp::{Add, And, Multiply, Or, Xor};
                self.pair(Class::Word, matches!(op, Add | Multiply | And | Or | Xor), left, right);
            }
            Inst::Checked { op, left, right, .. } => {
                // An overflowing `x + x` could not be undone.
                if *op == CheckedOp::Add && left == right {
                    (*op, *right) = (CheckedOp::Multiply, Operand::Constant(2));
                }
                self.pair(Class::Word, *op != CheckedOp::Subtract, left, right);
            }
            Inst::Double { op, left, right, .. } => {
                self.pair(Class::Double, matches!(op, DoubleOp::Add | DoubleOp::Multiply), left, right);
            }
            Inst::Unary { op, source, .. } => self.materialise(op.classes().0, source),
            Inst::Test { condition, .. }
            | Inst::Select { condition, .. }
            | Inst::Guard { condition, .. }
            | Inst::AddToMemory { when: Some(condition), .. }
            | Inst::CountDown { when: Some(condition), .. } => self.condition(condition),
            _ => {}
        }
    }
}

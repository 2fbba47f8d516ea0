//! Describes a function to regalloc2. Instruction 0 defines the parameters.
//!
//! Two choices keep hot values in their registers. Arguments and parameters may be anywhere, since a fixed register
//! would split their live ranges; the emitter moves them. And an exit lists only the values that nothing later keeps
//! alive, since each use adds to a value's claim on a register; the allocator's debug output locates them all.

use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{Call, ExitId, Function, Inst, Operand, Terminator, Use, Uses, Value};
use regalloc2::{Block, InstRange, OperandConstraint, OperandKind, OperandPos, PRegSet, RegClass, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{physical, register_class};
use crate::encoder::assign;
use crate::simplify::Constants;
use crate::{Demands, Encoder, Need, Place, Registers, index};

pub struct Problem<'a> {
    function: &'a Function,
    blocks: Vec<BlockFacts>,
    insts: Vec<InstFacts>,
    operands: Vec<regalloc2::Operand>,
    located: Vec<(VReg, regalloc2::Inst, regalloc2::Inst, u32)>,
}

#[derive(Clone, Default)]
struct BlockFacts {
    first: usize,
    end: usize,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    parameters: Vec<VReg>,
    arguments: Vec<VReg>,
}

#[derive(Clone, Copy, Default)]
struct InstFacts {
    operands_end: u32,
    clobbers: Registers,
    branches: bool,
    returns: bool,
}

/// The operand that a checked operation overwrites, and that the stub of its exit must recover.
pub fn overwritten<E: Encoder>(inst: &Inst) -> Option<Value> {
    match *inst {
        Inst::Checked { left: Operand::Value(left), .. } if E::demands(inst).result == Need::InPlace => Some(left),
        _ => None,
    }
}

impl<'a> Problem<'a> {
    pub fn new<E: Encoder>(function: &'a Function, constants: &Constants) -> Self {
        let blocks = vec![BlockFacts::default(); function.graph.len()];
        let mut problem = Self { function, blocks, insts: Vec::new(), operands: Vec::new(), located: Vec::new() };
        let last_uses = last_uses::<E>(function, constants);
        let kept = |id, position| last_uses.get(&(id, position)).map_or(&[][..], Vec::as_slice);

        for &parameter in &function.graph[BlockId::ENTRY].head.parameters {
            problem.operand(parameter, OperandKind::Def, Need::Anywhere);
        }
        problem.finish_inst(InstFacts::default());
        for (id, block) in function.graph.iter() {
            if id != BlockId::ENTRY {
                problem.blocks[id.index()].first = problem.insts.len();
                problem.blocks[id.index()].parameters =
                    block.head.parameters.iter().map(|&it| problem.vreg(it)).collect();
            }
            for (position, inst) in block.insts.iter().enumerate().filter(|(_, inst)| !inst.is_line()) {
                problem.inst::<E>(inst, if inst.exit().is_some() { kept(id, position) } else { &[] });
            }
            problem.end(id, &block.end, kept(id, block.insts.len()));
        }

        let mut named: Vec<_> = function.exits.values().flat_map(|exit| &exit.values).copied().collect();
        named.sort_unstable();
        named.dedup();
        let (start, end) = (regalloc2::Inst::new(0), regalloc2::Inst::new(problem.insts.len()));
        problem.located = named.into_iter().map(|it| (problem.vreg(it), start, end, index(it) as u32)).collect();
        problem
    }

    fn vreg(&self, value: Value) -> VReg {
        VReg::new(index(value), register_class(self.function.values[value]))
    }

    fn operand(&mut self, value: Value, kind: OperandKind, need: Need) {
        let constraint = match need {
            Need::Register => OperandConstraint::Reg,
            Need::Anywhere | Need::Apart => OperandConstraint::Any,
            Need::Fixed(register) => OperandConstraint::FixedReg(physical(register)),
            Need::InPlace => OperandConstraint::Reuse(0),
        };
        let position =
            if kind == OperandKind::Def || need == Need::Apart { OperandPos::Late } else { OperandPos::Early };
        self.operands.push(regalloc2::Operand::new(self.vreg(value), constraint, kind, position));
    }

    fn reads(&mut self, reader: &impl Uses, need: Need) {
        reader.each_use(&mut |value| self.operand(value, OperandKind::Use, need));
    }

    fn finish_inst(&mut self, facts: InstFacts) {
        self.insts.push(InstFacts { operands_end: self.operands.len() as u32, ..facts });
    }

    fn inst<E: Encoder>(&mut self, inst: &Inst, kept: &[Value]) {
        let demands = match inst {
            Inst::Call(call) => return self.call::<E>(call),
            Inst::Copy { .. } => Demands { result: Need::Anywhere, ..Demands::default() },
            _ => E::demands(inst),
        };
        let mut needs = demands.operands.into_iter();
        inst.clone().each_use_mut(&mut |place| {
            let need = needs.next().unwrap_or_default();
            if let Use::Value(value) | Use::Operand(Operand::Value(value)) = place {
                self.operand(*value, OperandKind::Use, need);
            }
        });
        for &value in inst.definitions() {
            self.operand(value, OperandKind::Def, demands.result);
        }
        for &value in kept {
            self.operand(
                value,
                OperandKind::Use,
                if inst.definitions().is_empty() { Need::Anywhere } else { Need::Apart },
            );
        }
        self.finish_inst(InstFacts { clobbers: demands.clobbers, ..InstFacts::default() });
    }

    fn call<E: Encoder>(&mut self, call: &Call) {
        self.reads(call, Need::Anywhere);
        let mut clobbers = if call.rare { Registers::default() } else { E::CONVENTION.caller_saved };
        let values = &self.function.values;
        let registers = assign(E::CONVENTION.results, call.results.iter().map(|&result| values[result]));
        for (&result, register) in call.results.iter().zip(registers.flatten()) {
            clobbers.remove(Place::Register(register));
            self.operand(result, OperandKind::Def, if call.rare { Need::Anywhere } else { Need::Fixed(register) });
        }
        self.finish_inst(InstFacts { clobbers, ..InstFacts::default() });
    }

    fn end(&mut self, id: BlockId, end: &Terminator, kept: &[Value]) {
        match end {
            Terminator::Jump(edge) => {
                let mut arguments = Vec::new();
                edge.each_use(&mut |argument| arguments.push(self.vreg(argument)));
                self.blocks[id.index()].arguments = arguments;
            }
            Terminator::Return(results) => self.reads(results, Need::Anywhere),
            _ => self.reads(end, Need::Register),
        }
        for value in kept {
            self.reads(value, Need::Anywhere);
        }
        let edges = end.edges();
        for edge in &edges {
            self.blocks[id.index()].successors.push(Block(edge.target.0));
            self.blocks[edge.target.index()].predecessors.push(Block(id.0));
        }
        self.finish_inst(InstFacts { branches: !edges.is_empty(), returns: edges.is_empty(), ..InstFacts::default() });
        self.blocks[id.index()].end = self.insts.len();
    }
}

/// For each position that exits, the values of its exit that no later instruction reads. Back edges do not count,
/// or else a value that only an exit in a loop names would seem to keep itself alive.
fn last_uses<E: Encoder>(function: &Function, constants: &Constants) -> FxHashMap<(BlockId, usize), Vec<Value>> {
    let mut last_uses = FxHashMap::default();
    if function.exits.is_empty() {
        return last_uses;
    }
    let mut live_in = vec![Vec::new(); function.graph.len()];
    let mut live = FxHashSet::default();
    for (id, block) in function.graph.iter().rev() {
        let mut keep = |position, exit: Option<ExitId>, restored, live: &mut FxHashSet<Value>| {
            if let Some(exit) = exit {
                let values = function.exits[exit].values.iter().copied();
                let last = values.filter(|&it| Some(it) != restored && !constants.contains_idx(it) && live.insert(it));
                last_uses.insert((id, position), last.collect());
            }
        };
        for edge in block.end.edges() {
            live.extend(&live_in[edge.target.index()]);
        }
        block.end.each_use(&mut |value| _ = live.insert(value));
        keep(block.insts.len(), block.end.exit(), None, &mut live);
        for (position, inst) in block.insts.iter().enumerate().rev() {
            keep(position, inst.exit(), overwritten::<E>(inst), &mut live);
            inst.definitions().iter().for_each(|value| _ = live.remove(value));
            inst.each_use(&mut |value| _ = live.insert(value));
        }
        block.head.parameters.iter().for_each(|value| _ = live.remove(value));
        live_in[id.index()] = live.drain().collect();
    }
    last_uses
}

impl regalloc2::Function for Problem<'_> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.function.values.len()
    }

    fn entry_block(&self) -> Block {
        Block(BlockId::ENTRY.0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let block = &self.blocks[block.index()];
        InstRange::new(regalloc2::Inst::new(block.first), regalloc2::Inst::new(block.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.function.graph[BlockId(block.0)].head.cold
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].returns
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].branches
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[regalloc2::Operand] {
        let start = inst.index().checked_sub(1).map_or(0, |previous| self.insts[previous].operands_end);
        &self.operands[start as usize..self.insts[inst.index()].operands_end as usize]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers.iter().map(physical).collect()
    }

    fn debug_value_labels(&self) -> &[(VReg, regalloc2::Inst, regalloc2::Inst, u32)] {
        &self.located
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}

//! Which registers hold something that is still needed, so that a rare call saves no others.

use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{ExitId, Function, Inst, Uses};

use crate::{Frame, Registers};

pub struct Liveness<'a> {
    function: &'a Function,
    frame: &'a Frame,
    on_entry: Vec<Registers>,
}

impl<'a> Liveness<'a> {
    pub fn new(function: &'a Function, frame: &'a Frame) -> Self {
        let mut liveness = Self { function, frame, on_entry: vec![Registers::default(); function.graph.len()] };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in function.graph.ids().rev() {
                let live = liveness.walk(id, |_| {});
                changed |= live != liveness.on_entry[id.index()];
                liveness.on_entry[id.index()] = live;
            }
        }
        liveness
    }

    /// For each instruction of the block, the registers whose contents must outlast it.
    pub fn across(&self, id: BlockId) -> Vec<Registers> {
        let mut across = self.after(id);
        for (live, inst) in across.iter_mut().zip(&self.function.graph[id].insts) {
            inst.definitions().iter().for_each(|&value| live.remove(self.frame.place(value)));
        }
        across
    }

    /// The same, with those that it writes and that are read later.
    pub fn after(&self, id: BlockId) -> Vec<Registers> {
        let mut after = Vec::with_capacity(self.function.graph[id].insts.len());
        self.walk(id, |live| after.push(live));
        after.reverse();
        after
    }

    /// Goes backwards through a block, and gives what is live on entry.
    fn walk(&self, id: BlockId, mut visit: impl FnMut(Registers)) -> Registers {
        let block = &self.function.graph[id];
        let successors = block.end.edges().into_iter().map(|edge| self.on_entry[edge.target.index()]);
        let mut live = successors.fold(Registers::default(), Registers::union);
        self.read_exit(block.end.exit(), &mut live);
        self.read(&block.end, &mut live);
        for inst in block.insts.iter().rev() {
            self.read_exit(Inst::exit(inst), &mut live);
            visit(live);
            inst.definitions().iter().for_each(|&value| live.remove(self.frame.place(value)));
            self.read(inst, &mut live);
        }
        live
    }

    fn read(&self, reader: &impl Uses, live: &mut Registers) {
        reader.each_use(&mut |value| live.insert(self.frame.place(value)));
    }

    fn read_exit(&self, exit: Option<ExitId>, live: &mut Registers) {
        if let Some(exit) = exit {
            self.read(&self.function.exits[exit].values, live);
        }
    }
}

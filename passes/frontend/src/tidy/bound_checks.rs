//! Removes the `CheckBound` of each local that is set on every path to it.

use fixedbitset::FixedBitSet;
use nilpy_ir::core::{Access, Code, Core, Inst, Op, Reg};
use nilpy_ir::graph::{BlockId, Vocabulary};

pub fn remove_bound_checks(code: &mut Code) {
    for (block, set) in set_at_blocks(code).into_iter().enumerate() {
        let Some(mut set) = set else { continue };
        code.graph[BlockId(block as u32)].insts.retain(|inst| {
            let is_needless = matches!(inst.op, Op::CheckBound(local) if set[local.index()]);
            step(inst, &mut set, |_| {});
            !is_needless
        });
    }
}

/// The locals that are certainly set at the start of each block.
fn set_at_blocks(code: &Code) -> Vec<Option<FixedBitSet>> {
    let mut states = vec![None; code.graph.len()];
    let entry = states[0].insert(FixedBitSet::with_capacity(code.locals.len()));
    entry.insert_range(..code.parameters.count() as usize);
    let order = code.graph.reverse_postorder();
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for &id in &order {
            let (block, Some(mut set)) = (&code.graph[id], states[id.index()].clone()) else { continue };
            let mut throughout = set.clone();
            block.insts.iter().for_each(|inst| step(inst, &mut set, |local| throughout.remove(local.index())));
            let onward = Core::successors(&block.end).into_iter().map(|target| (target, &set));
            for (target, set) in onward.chain(block.head.handler.map(|handler| (handler.block, &throughout))) {
                let known = states[target.index()].get_or_insert_with(|| set.clone());
                has_shrunk |= !known.is_subset(set) && code.graph[target].head.is_loop_header;
                known.intersect_with(set);
            }
        }
    }
    states
}

fn step(inst: &Inst, set: &mut FixedBitSet, mut on_clear: impl FnMut(Reg)) {
    if let Op::CheckBound(local) = inst.op {
        set.insert(local.index());
    }
    inst.for_each_access(|register, access| match access {
        _ if register.index() >= set.len() => {}
        Access::Write => set.insert(register.index()),
        Access::Clear => {
            set.remove(register.index());
            on_clear(register);
        }
        _ => {}
    });
}

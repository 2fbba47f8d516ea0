//! Renumbers the reachable blocks in reverse postorder, with each loop in one piece. The allocator estimates how hot
//! a block is from this order, and the layout follows it.
//!
//! Also makes rare the calls of a loop's cold blocks, which would otherwise drive its values out of registers.

use std::mem;

use nilpy_ir::graph::{BlockId, Graph};
use nilpy_ir::machine::{Function, Inst, Machine};

pub fn run(function: &mut Function) {
    let reachable = function.graph.reverse_postorder();
    let headers = enclosing_headers(&function.graph, &reachable);
    let mut members = vec![Vec::new(); function.graph.len()];
    for &id in reachable[1..].iter().rev() {
        members[headers[id.index()].index()].push(id);
    }

    let mut order = Vec::with_capacity(reachable.len());
    let mut numbers = vec![BlockId::ENTRY; function.graph.len()];
    let mut pending = vec![BlockId::ENTRY];
    while let Some(id) = pending.pop() {
        numbers[id.index()] = BlockId(order.len() as u32);
        order.push(id);
        pending.append(&mut members[id.index()]);
    }

    let mut blocks: Vec<_> = mem::take(&mut function.graph).into_blocks().map(Some).collect();
    for id in order {
        let mut block = blocks[id.index()].take().expect("each block is in one loop");
        for edge in block.end.edges_mut() {
            edge.target = numbers[edge.target.index()];
        }
        if block.head.cold && headers[id.index()] != BlockId::ENTRY {
            for inst in &mut block.insts {
                if let Inst::Call(call) = inst {
                    call.rare = true;
                }
            }
        }
        function.graph.add(block);
    }
}

/// For each block, the header of the nearest loop that holds it and that it does not head; or else the entry.
/// A loop with several entries is headed by the earliest.
fn enclosing_headers(graph: &Graph<Machine>, reachable: &[BlockId]) -> Vec<BlockId> {
    let mut ranks = vec![None; graph.len()];
    for (rank, id) in reachable.iter().enumerate() {
        ranks[id.index()] = Some(rank);
    }
    let predecessors = graph.predecessors();
    let mut headers = vec![BlockId::ENTRY; graph.len()];
    // A union-find forest, in which an inner loop stands as one block for the loops around it.
    let mut merged: Vec<BlockId> = graph.ids().collect();
    let mut pending = Vec::new();
    for &header in reachable.iter().rev() {
        let inside = |id: &&BlockId| ranks[id.index()] >= ranks[header.index()];
        pending.extend(predecessors[header.index()].iter().filter(inside));
        while let Some(mut id) = pending.pop() {
            while merged[BlockId::index(id)] != id {
                merged[id.index()] = merged[merged[id.index()].index()];
                id = merged[id.index()];
            }
            if id != header {
                (headers[id.index()], merged[id.index()]) = (header, header);
                pending.extend(predecessors[id.index()].iter().filter(inside));
            }
        }
    }
    headers
}

//! Chooses the sequence of blocks, after allocation has shown which edges need no moves.
//!
//! Jumps skip empty blocks, a loop repeats its test at the bottom, and cold blocks go last.

use nilpy_ir::graph::{BlockId, Graph};
use nilpy_ir::machine::{Function, Inst, Machine, Terminator};

/// The most instructions that are copied to save a loop one jump.
const REPEATED_TEST: usize = 4;

pub struct Placed {
    pub id: BlockId,
    pub aligned: bool,
}

pub fn run(function: &mut Function) -> Vec<Placed> {
    let tuned = function.is_hot();
    let graph = &mut function.graph;
    thread_jumps(graph);
    if tuned {
        rotate_loops(graph);
    }
    let is_cold = |id: BlockId| {
        let block = &graph[id];
        id != BlockId::ENTRY && (block.head.cold || matches!(block.end, Terminator::Exit(_) | Terminator::Unreachable))
    };
    let mut sequence = graph.reverse_postorder();
    sequence.sort_unstable_by_key(|&id| (is_cold(id), id));

    let mut aligned = vec![false; graph.len()];
    for &id in sequence.iter().filter(|&&id| tuned && !is_cold(id)) {
        for edge in graph[id].end.edges() {
            aligned[edge.target.index()] |= edge.target <= id && !is_cold(edge.target);
        }
    }
    sequence.into_iter().map(|id| Placed { id, aligned: aligned[id.index()] }).collect()
}

fn thread_jumps(graph: &mut Graph<Machine>) {
    let mut destinations: Vec<BlockId> = graph.ids().collect();
    // The second sweep follows the back edges, whose targets the first reaches too late.
    for _ in 0..2 {
        for (id, block) in graph.iter().rev() {
            if let (Terminator::Jump(edge), true) = (&block.end, block.insts.iter().all(Inst::is_line)) {
                destinations[id.index()] = destinations[edge.target.index()];
            }
        }
    }
    for edge in graph.blocks_mut().flat_map(|block| block.end.edges_mut()) {
        edge.target = destinations[edge.target.index()];
    }
}

fn rotate_loops(graph: &mut Graph<Machine>) {
    for id in graph.ids().rev() {
        let Terminator::Jump(edge) = &graph[id].end else { continue };
        let header = &graph[edge.target];
        let is_short_test = matches!(header.end, Terminator::Branch { .. })
            && header.insts.iter().filter(|inst| !inst.is_line()).count() <= REPEATED_TEST
            && !header.insts.iter().any(|inst| matches!(inst, Inst::Call(_)));
        if edge.target < id && is_short_test && !graph[id].head.cold {
            let (insts, end) = (header.insts.clone(), header.end.clone());
            graph[id].insts.extend(insts);
            graph[id].end = end;
        }
    }
}

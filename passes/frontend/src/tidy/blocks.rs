//! Drops the blocks that only jump or cannot be reached, and numbers the others in order.

use nilpy_ir::core::{Core, Terminator};
use nilpy_ir::graph::{Block, BlockId, Graph};

/// `order` lists every block that can be reached, the entry first.
pub fn arrange(mut graph: Graph<Core>, order: &[BlockId]) -> Graph<Core> {
    let destinations: Vec<_> = graph.ids().map(|id| destination(&graph, id)).collect();
    for block in graph.blocks_mut() {
        if block.insts.is_empty() && matches!(block.end.kind, Terminator::Jump(_)) && !block.head.is_loop_header {
            block.head.handler = None;
        }
        retarget(block, &destinations);
    }

    let mut is_reached = vec![false; graph.len()];
    graph.reverse_postorder().into_iter().for_each(|id| is_reached[id.index()] = true);
    let kept: Vec<_> = order.iter().filter(|id| is_reached[id.index()]).collect();
    let mut numbers = vec![BlockId::ENTRY; graph.len()];
    kept.iter().zip(0..).for_each(|(id, number)| numbers[id.index()] = BlockId(number));

    let mut blocks: Vec<_> = graph.into_blocks().map(Some).collect();
    let mut arranged = Graph::default();
    for mut block in kept.into_iter().filter_map(|id| blocks[id.index()].take()) {
        retarget(&mut block, &numbers);
        arranged.add(block);
    }
    arranged
}

/// Follows empty blocks. Each cycle has a loop header, which ends the search.
fn destination(graph: &Graph<Core>, mut id: BlockId) -> BlockId {
    while let Terminator::Jump(target) = graph[id].end.kind
        && graph[id].insts.is_empty()
        && !graph[id].head.is_loop_header
    {
        id = target;
    }
    id
}

fn retarget(block: &mut Block<Core>, to: &[BlockId]) {
    let targets = match &mut block.end.kind {
        Terminator::Jump(target) => vec![target],
        Terminator::Branch { then, otherwise, .. } | Terminator::BranchSet { then, otherwise, .. } => {
            vec![then, otherwise]
        }
        Terminator::Return(_) | Terminator::Raise { .. } | Terminator::Reraise(_) => Vec::new(),
    };
    for target in targets.into_iter().chain(block.head.handler.as_mut().map(|handler| &mut handler.block)) {
        *target = to[target.index()];
    }
}

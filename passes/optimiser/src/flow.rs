//! The shape of one code's control flow: an order for its blocks, its loops, and which registers are live.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use nilpy_ir::core::{Access, Code, Core, Op, Point, Reg, Temporaries};
use nilpy_ir::graph::{BlockId, Graph};
use rustc_hash::FxHashMap;

pub struct Flow {
    starts: Vec<Point>,
    order: Vec<BlockId>,
    depths: Vec<u32>,
    /// For each loop header, the registers that its loop changes.
    loop_writes: FxHashMap<BlockId, FixedBitSet>,
    writes: FixedBitSet,
    live: OnceCell<Vec<FixedBitSet>>,
    temporaries: OnceCell<Vec<Option<Temporaries>>>,
}

impl Flow {
    pub fn new(code: &Code) -> Self {
        let graph = &code.graph;
        let mut flow = Self {
            starts: code.block_points(),
            order: graph.reverse_postorder(),
            depths: vec![0; graph.len()],
            loop_writes: FxHashMap::default(),
            writes: written_in(code, graph.ids()),
            live: OnceCell::new(),
            temporaries: OnceCell::new(),
        };
        let headers: Vec<BlockId> = flow.order.iter().copied().filter(|&id| graph[id].head.is_loop_header).collect();
        if headers.is_empty() {
            return flow;
        }
        let predecessors = graph.predecessors();
        let mut ranks = vec![0; graph.len()];
        for (rank, id) in flow.order.iter().enumerate() {
            ranks[id.index()] = rank;
        }
        for header in headers {
            let members = loop_members(header, &predecessors, &ranks);
            members.iter().for_each(|id| flow.depths[id.index()] += 1);
            flow.loop_writes.insert(header, written_in(code, members.into_iter()));
        }
        flow.order = order_keeping_loops_whole(graph, &flow.depths);
        flow
    }

    pub fn point_count(&self) -> usize {
        self.starts[self.starts.len() - 1].0 as usize
    }

    pub fn start(&self, block: BlockId) -> Point {
        self.starts[block.index()]
    }

    /// The block of a point, and its index there.
    pub fn locate(&self, point: Point) -> (BlockId, usize) {
        let block = self.starts.partition_point(|&start| start <= point) - 1;
        (BlockId(block as u32), (point.0 - self.starts[block].0) as usize)
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.depths[block.index()]
    }

    pub fn has_loop(&self) -> bool {
        !self.loop_writes.is_empty()
    }

    pub fn loop_writes(&self, header: BlockId, register: Reg) -> bool {
        self.loop_writes[&header].contains(register.index())
    }

    pub fn writes(&self, register: Reg) -> bool {
        self.writes.contains(register.index())
    }

    /// Whether what the register holds just before `point` may still be looked at.
    pub fn is_live(&self, code: &Code, point: Point, register: Reg) -> bool {
        self.live.get_or_init(|| self.liveness(code))[point.0 as usize].contains(register.index())
    }

    /// Which temporaries are set just before a reachable point.
    pub fn temporaries(&self, code: &Code, point: Point) -> Temporaries {
        let at_blocks =
            self.temporaries.get_or_init(|| code.temporaries_at_blocks().expect("the core IR is well formed"));
        let (block, index) = self.locate(point);
        let mut temporaries = at_blocks[block.index()].clone().expect("the point is reachable");
        for inst in &code.graph[block].insts[..index] {
            inst.for_each_access(|register, access| temporaries.apply(register, access));
        }
        temporaries
    }

    fn liveness(&self, code: &Code) -> Vec<FixedBitSet> {
        let empty = FixedBitSet::with_capacity(code.register_count as usize);
        let mut live = vec![empty.clone(); self.point_count()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in self.order.iter().rev() {
                let (block, start) = (&code.graph[id], self.start(id).0 as usize);
                let at_start = |block: BlockId| &live[self.start(block).0 as usize];
                let in_handler = block.head.handler.map_or(&empty, |handler| at_start(handler.block)).clone();
                let mut current = empty.clone();
                code.graph.successors(id).into_iter().for_each(|next| current.union_with(at_start(next)));
                block.end.kind.for_each_access(|register, _| current.insert(register.index()));
                let before = at_start(id).clone();
                live[start + block.insts.len()].clone_from(&current);
                for (index, inst) in block.insts.iter().enumerate().rev() {
                    inst.for_each_access(|register, access| {
                        current.set(register.index(), reads(access) && current[register.index()])
                    });
                    let only_clears = matches!(inst.op, Op::Clear(_));
                    inst.for_each_access(|register, access| {
                        if reads(access) && !only_clears {
                            current.insert(register.index());
                        }
                    });
                    current.union_with(&in_handler);
                    live[start + index].clone_from(&current);
                }
                changed |= current != before;
            }
        }
        live
    }
}

fn reads(access: Access) -> bool {
    matches!(access, Access::Read | Access::Inspect | Access::Take)
}

fn written_in(code: &Code, blocks: impl Iterator<Item = BlockId>) -> FixedBitSet {
    let mut written = FixedBitSet::with_capacity(code.register_count as usize);
    let mut note = |register: Reg, access| {
        if !matches!(access, Access::Read | Access::Inspect) {
            written.insert(register.index());
        }
    };
    for block in blocks.map(|id| &code.graph[id]) {
        block.insts.iter().for_each(|inst| inst.for_each_access(&mut note));
        block.end.kind.for_each_access(&mut note);
    }
    written
}

/// The header, and the blocks that reach one of its back edges without passing through it.
fn loop_members(header: BlockId, predecessors: &[Vec<BlockId>], ranks: &[usize]) -> Vec<BlockId> {
    let mut members = indexmap::IndexSet::<BlockId, rustc_hash::FxBuildHasher>::from_iter([header]);
    let mut next = 0;
    while let Some(&member) = members.get_index(next) {
        members.extend(predecessors[member.index()].iter().filter(|id| ranks[id.index()] >= ranks[header.index()]));
        next += 1;
    }
    members.into_iter().collect()
}

/// A reverse postorder in which what follows a loop comes after all of it.
fn order_keeping_loops_whole(graph: &Graph<Core>, depths: &[u32]) -> Vec<BlockId> {
    graph.reverse_postorder_by(|id| {
        let mut successors = graph.successors(id);
        successors.sort_by_key(|next| std::cmp::Reverse(depths[next.index()].min(depths[id.index()])));
        successors
    })
}

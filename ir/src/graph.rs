//! The control-flow container that every IR shares, generic over its vocabulary of operations.

use std::fmt;
use std::ops::{Index, IndexMut};

use la_arena::{Arena, Idx, RawIdx};
use serde::{Deserialize, Serialize};

/// What the blocks of one IR are made of.
pub trait Vocabulary {
    /// What a block declares before its first instruction.
    type Head;
    type Inst;
    type End;

    fn successors(end: &Self::End) -> Vec<BlockId>;

    /// A block that control can reach from the middle of this one.
    fn side_successor(_head: &Self::Head) -> Option<BlockId> {
        None
    }
}

/// Names a block. It has no vocabulary of its own, so a lowering can keep the numbering of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Block<V: Vocabulary> {
    pub head: V::Head,
    pub insts: Vec<V::Inst>,
    pub end: V::End,
}

pub struct Graph<V: Vocabulary> {
    blocks: Arena<Block<V>>,
}

impl<V: Vocabulary> Default for Graph<V> {
    fn default() -> Self {
        Self { blocks: Arena::new() }
    }
}

impl<V: Vocabulary> Graph<V> {
    pub fn add(&mut self, block: Block<V>) -> BlockId {
        BlockId(self.blocks.alloc(block).into_raw().into_u32())
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<V> {
        (0..self.len() as u32).map(BlockId)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (BlockId, &Block<V>)> {
        self.ids().map(|id| (id, &self[id]))
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block<V>> {
        self.blocks.values_mut()
    }

    pub fn into_blocks(self) -> impl Iterator<Item = Block<V>> {
        self.blocks.into_iter().map(|(_, block)| block)
    }

    /// Every block that can run next, the side successor last.
    pub fn successors(&self, id: BlockId) -> Vec<BlockId> {
        let mut successors = V::successors(&self[id].end);
        successors.extend(V::side_successor(&self[id].head));
        successors
    }

    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.len()];
        for id in self.ids() {
            for successor in self.successors(id) {
                predecessors[successor.index()].push(id);
            }
        }
        predecessors
    }

    /// The reachable blocks, each before its successors except along back edges. A first successor comes first.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        self.reverse_postorder_by(|id| self.successors(id))
    }

    /// The same, with the successors of each block in the order that `successors` gives.
    pub fn reverse_postorder_by(&self, successors: impl Fn(BlockId) -> Vec<BlockId>) -> Vec<BlockId> {
        let mut seen = vec![false; self.len()];
        let mut order = Vec::with_capacity(self.len());
        let mut stack = vec![(BlockId::ENTRY, successors(BlockId::ENTRY))];
        seen[0] = true;
        while let Some((id, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if seen[next.index()] => {}
                Some(next) => {
                    seen[next.index()] = true;
                    stack.push((next, successors(next)));
                }
                None => {
                    order.push(*id);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Checks what holds in every IR: there is an entry, and each edge leads to a block.
    pub fn verify_edges(&self) -> Result<(), String> {
        if self.is_empty() {
            return Err("no entry block".into());
        }
        for id in self.ids() {
            if let Some(target) = self.successors(id).into_iter().find(|target| target.index() >= self.len()) {
                return Err(format!("{id} leads to {target}, which does not exist"));
            }
        }
        Ok(())
    }
}

impl<V: Vocabulary> Index<BlockId> for Graph<V> {
    type Output = Block<V>;

    fn index(&self, id: BlockId) -> &Block<V> {
        &self.blocks[Idx::from_raw(RawIdx::from_u32(id.0))]
    }
}

impl<V: Vocabulary> IndexMut<BlockId> for Graph<V> {
    fn index_mut(&mut self, id: BlockId) -> &mut Block<V> {
        &mut self.blocks[Idx::from_raw(RawIdx::from_u32(id.0))]
    }
}

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl<V: Vocabulary<Head: fmt::Display, Inst: fmt::Display, End: fmt::Display>> Graph<V> {
    pub fn write_block(&self, f: &mut fmt::Formatter<'_>, id: BlockId) -> fmt::Result {
        writeln!(f, "  {id}{}:", self[id].head)?;
        for inst in &self[id].insts {
            writeln!(f, "    {inst}")?;
        }
        writeln!(f, "    {}", self[id].end)
    }
}

impl<V: Vocabulary<Head: fmt::Display, Inst: fmt::Display, End: fmt::Display>> fmt::Display for Graph<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ids().try_for_each(|id| self.write_block(f, id))
    }
}

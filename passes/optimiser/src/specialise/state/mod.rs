//! What the specialiser knows on one path through the code.

mod counts;
mod exits;
mod fork;
mod known;
mod memory;
mod merge;
mod narrow;
mod value;
mod virtuals;

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use nilpy_abi::plan::Then;
use nilpy_ir::core::Reg;
use nilpy_ir::graph::BlockId;

pub use self::known::{Computation, Known};
pub use self::memory::Cell;
pub use self::merge::Form;
pub use self::value::{Content, Hold, Val};
pub use self::virtuals::{Kind, Virtual, new_header};
use super::Specialiser;
use crate::program::Site;

/// Where a value is kept. Every value is in a slot for as long as it is needed, so that exits, merges and changes of
/// ownership find them all; operations pass slots around, not values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A register of some frame, or scratch above it.
    Stack(usize),
    /// A field of an object that is not allocated.
    Field(u32, usize),
}

/// How far the current instruction has got, and so what an exit must tell the generic body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Nothing has happened that running it again would repeat.
    Unstarted,
    /// It has this result, but for the last steps.
    Result(Slot, Then<Slot>),
    /// It has no exits left.
    Finished,
}

#[derive(Clone)]
pub struct Path {
    pub block: BlockId,
    pub is_placed: bool,
    pub slots: Vec<Val>,
    pub virtuals: BTreeMap<u32, Virtual>,
    pub known: Known,
    pub progress: Progress,
    /// How many calls that may run Python it has made.
    pub calls: u32,
}

impl Path {
    pub fn empty(block: BlockId) -> Self {
        let (slots, virtuals, known) = Default::default();
        Self { block, is_placed: false, slots, virtuals, known, progress: Progress::Unstarted, calls: 0 }
    }

    pub fn all_slots(&self) -> Vec<Slot> {
        let fields =
            self.virtuals.iter().flat_map(|(&id, object)| (0..object.fields.len()).map(move |i| Slot::Field(id, i)));
        (0..self.slots.len()).map(Slot::Stack).chain(fields).collect()
    }

    pub fn values(&self) -> impl Iterator<Item = &Val> {
        self.slots.iter().chain(self.virtuals.values().flat_map(|object| &object.fields))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        self.slots.iter_mut().chain(self.virtuals.values_mut().flat_map(|object| &mut object.fields))
    }
}

impl Index<Slot> for Path {
    type Output = Val;

    fn index(&self, slot: Slot) -> &Val {
        match slot {
            Slot::Stack(index) => &self.slots[index],
            Slot::Field(object, index) => &self.virtuals[&object].fields[index],
        }
    }
}

impl IndexMut<Slot> for Path {
    fn index_mut(&mut self, slot: Slot) -> &mut Val {
        match slot {
            Slot::Stack(index) => &mut self.slots[index],
            Slot::Field(object, index) => &mut self.virtuals.get_mut(&object).expect("a live object").fields[index],
        }
    }
}

impl Specialiser<'_, '_> {
    pub(super) fn register(&self, register: Reg) -> Slot {
        Slot::Stack(self.frame().base + register.index())
    }

    /// Where the current frame's scratch slots start.
    pub(super) fn scratch_base(&self) -> usize {
        self.frame().base + self.code().register_count as usize
    }

    /// Puts a value in a new scratch slot, which lasts until the instruction ends.
    pub(super) fn scratch(&mut self, value: Val) -> Slot {
        self.path.slots.push(value);
        Slot::Stack(self.path.slots.len() - 1)
    }

    pub(super) fn content(&self, slot: Slot) -> Content {
        self.path[slot].content
    }

    /// Leaves a path that has ended in the place of the current one.
    pub(super) fn take_path(&mut self) -> Path {
        let block = self.path.block;
        std::mem::replace(&mut self.path, Path { is_placed: true, ..Path::empty(block) })
    }

    /// Whether a named register of some frame holds a value that nothing will look at.
    pub(super) fn is_dead(&self, index: usize) -> bool {
        let frame = self.frames.iter().rfind(|frame| frame.base <= index).expect("the first frame starts at 0");
        let (function, register) = (&self.program[frame.function], Reg((index - frame.base) as u32));
        let is_live = |point| function.flow.is_live(function.code, point, register);
        // The instruction under way may have written it already.
        let site = Site { function: frame.function, point: frame.point };
        let is_target = self.path.progress == Progress::Finished
            && self.program.instruction(site).is_some_and(|inst| inst.dst == Some(register));
        register.index() < function.code.locals.len() && !is_live(frame.point) && !is_target
    }
}

//! The code behind exits. A stub points at a table and jumps to the function's one tail, which saves the registers,
//! gathers the values that the table locates, calls the exit handler and returns.
//!
//! A table has an `i32` for each value: its offset from the frame pointer, or [`CONSTANT_ENTRY`] and eight bytes.
//! It ends with [`LAST_ENTRY`] and the exit's number.

use nilpy_ir::machine::{CheckedOp, Exit, Function};
use rustc_hash::FxHashMap;

use crate::frame::stack_bytes;
use crate::{Encoder, Frame, Label, Place, Registers};

pub const CONSTANT_ENTRY: i32 = 0;
pub const LAST_ENTRY: i32 = 1;

/// The operation that recovers the operand of an overflow, its register, and its other operand.
pub type Undo = (CheckedOp, u8, Place);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Stub {
    number: u32,
    places: Vec<Place>,
    undo: Option<Undo>,
}

#[derive(Default)]
pub struct Exits {
    labels: FxHashMap<Stub, Label>,
    stubs: Vec<(Label, Stub)>,
}

impl Exits {
    /// The label to jump to. Exits that find the same values in the same places share it.
    pub fn stub(&mut self, encoder: &mut impl Encoder, frame: &Frame, exit: &Exit, undo: Option<Undo>) -> Label {
        let stub = Stub { number: exit.number, places: exit.values.iter().map(|&it| frame.place(it)).collect(), undo };
        *self.labels.entry(stub).or_insert_with_key(|stub| {
            let label = encoder.assembly().label();
            self.stubs.push((label, stub.clone()));
            label
        })
    }

    /// Writes the stubs, the tail and the tables. `call` makes a direct call.
    pub fn emit<E: Encoder>(self, encoder: &mut E, function: &Function, frame: &Frame, call: impl FnOnce(&mut E, u64)) {
        let Some(most) = self.stubs.iter().map(|(_, stub)| stub.places.len()).max() else { return };
        let tail = encoder.assembly().label();
        let mut named = Registers::default();
        let mut tables = Vec::new();
        for (label, stub) in &self.stubs {
            encoder.assembly().bind(*label);
            if let Some((op, register, right)) = stub.undo {
                encoder.checked(op, register, register, right);
            }
            let table = encoder.assembly().label();
            encoder.point_at(table);
            encoder.jump(None, tail);
            tables.push(table);
            stub.places.iter().for_each(|&place| named.insert(place));
        }

        encoder.assembly().bind(tail);
        let saved: Vec<_> = named.iter().map(Place::Register).collect();
        let lowest = -frame.bytes - stack_bytes(saved.len());
        encoder.push(&saved);
        encoder.move_stack(-stack_bytes(most));
        encoder.gather_exit();
        call(encoder, function.exit_handler);
        encoder.leave(frame);

        for (table, (_, stub)) in tables.into_iter().zip(self.stubs) {
            encoder.assembly().bind(table);
            let bytes = &mut encoder.assembly().code.ops;
            for place in stub.places {
                match place {
                    Place::Frame(offset) => bytes.extend(offset.to_le_bytes()),
                    Place::Register(_) => {
                        let below = saved.iter().take_while(|&&other| other != place).count();
                        bytes.extend((lowest + 8 * below as i32).to_le_bytes());
                    }
                    Place::Constant(constant) => {
                        bytes.extend(CONSTANT_ENTRY.to_le_bytes());
                        bytes.extend(constant.to_le_bytes());
                    }
                }
            }
            bytes.extend(LAST_ENTRY.to_le_bytes());
            bytes.extend(stub.number.to_le_bytes());
        }
    }
}

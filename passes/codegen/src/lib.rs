//! Turns a machine function into an [`Object`]. Everything but the encoding of instructions is decided here, so a
//! back end is one implementation of [`Encoder`].

mod allocate;
mod assembly;
mod copies;
mod emit;
mod encoder;
mod exits;
mod frame;
mod layout;
mod liveness;
mod moves;
mod object;
mod order;
mod simplify;

use nilpy_ir::machine::{Function, Value};

pub use crate::assembly::{Assembly, Label, Reference};
pub use crate::encoder::{Convention, Demands, Encoder, Need};
pub use crate::exits::{CONSTANT_ENTRY, LAST_ENTRY};
pub use crate::frame::{Frame, Place, Register, Registers};
pub use crate::object::{CallSite, Object, Relocation, Symbol};

pub fn compile<E: Encoder>(mut function: Function) -> Object {
    let constants = simplify::run(&mut function);
    order::run(&mut function);
    let frame = allocate::run::<E>(&mut function, &constants);
    if function.is_hot() {
        copies::run::<E>(&mut function, &frame);
    }
    let sequence = layout::run(&mut function);
    emit::run::<E>(&function, &frame, &sequence)
}

fn index(value: Value) -> usize {
    value.into_raw().into_u32() as usize
}

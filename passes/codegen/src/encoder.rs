//! What a back end provides.

use std::ops::Not;

use nilpy_ir::machine::{CheckedOp, Class, Condition, Inst};

use crate::{Assembly, Frame, Label, Place, Reference, Register, Registers};

/// The platform's C convention. Each array is indexed by [`Class`].
pub struct Convention {
    pub arguments: [&'static [u8]; 2],
    pub results: [&'static [u8]; 2],
    /// The registers to allocate that a call may overwrite.
    pub caller_saved: Registers,
    pub callee_saved: Registers,
    /// Never allocated, and free for use within one instruction.
    pub scratch: [u8; 2],
    /// A caller-saved register that carries no argument, for the target of an indirect call.
    pub call_target: u8,
}

impl Convention {
    pub(crate) fn scratch(&self, class: Class) -> Register {
        Register { class, number: self.scratch[class as usize] }
    }
}

/// Gives each argument or result the next register of its class, while there is one.
pub(crate) fn assign(
    registers: [&'static [u8]; 2],
    classes: impl IntoIterator<Item = Class>,
) -> impl Iterator<Item = Option<Register>> {
    let mut free = registers.map(<[u8]>::iter);
    classes.into_iter().map(move |class| free[class as usize].next().map(|&number| Register { class, number }))
}

/// Where an instruction can have an operand or its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    #[default]
    Register,
    /// In a register or in the frame.
    Anywhere,
    /// Anywhere but in the result's register, which is written first.
    Apart,
    Fixed(Register),
    /// The result overwrites the first operand.
    InPlace,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Demands {
    /// For the first two operands. Any others need registers.
    pub operands: [Need; 2],
    pub result: Need,
    pub clobbers: Registers,
}

/// Encodes instructions whose values stand for [`Place`]s.
///
/// The first operand of arithmetic and of a comparison is never a constant.
pub trait Encoder: Sized {
    type Reference: Reference;
    /// A test of the processor's flags.
    type Flags: Copy + Not<Output = Self::Flags>;

    const CONVENTION: Convention;

    /// Not asked about copies and calls.
    fn demands(inst: &Inst) -> Demands;

    /// Starts a function with its prologue.
    fn enter(frame: &Frame) -> Self;

    /// Returns, wherever the stack pointer is.
    fn leave(&mut self, frame: &Frame);

    fn assembly(&mut self) -> &mut Assembly<Self::Reference>;

    /// May change the flags.
    fn copy(&mut self, dst: Place, source: Place);

    /// Encodes an instruction that neither calls nor exits. It ignores the `when` of `AddToMemory`.
    fn compute(&mut self, frame: &Frame, inst: &Inst);

    fn compare(&mut self, frame: &Frame, condition: &Condition) -> Self::Flags;

    /// Gives the test for overflow.
    fn checked(&mut self, op: CheckedOp, dst: u8, left: u8, right: Place) -> Self::Flags;

    /// Takes one from the `u32` that the register points to, and gives the test for zero.
    fn count_down(&mut self, counter: u8) -> Self::Flags;

    fn jump(&mut self, when: Option<Self::Flags>, target: Label);

    fn jump_table(&mut self, index: u8, targets: &[Label]);

    fn trap(&mut self);

    /// Lowers the stack pointer by a multiple of 16 and stores the words, the first at the lowest address.
    /// Storing registers leaves the scratch registers alone.
    fn push(&mut self, words: &[Place]);

    /// Undoes a [`Self::push`] of these registers.
    fn pop(&mut self, registers: &[Register]);

    fn move_stack(&mut self, bytes: i32);

    /// Calls through a register, or else with a displacement that is left to the linker.
    fn call(&mut self, register: Option<u8>);

    /// Puts the address of a label in the scratch register.
    fn point_at(&mut self, label: Label);

    /// Copies to the top of the stack the values of the exit table that the scratch register points to, and sets the
    /// two arguments of the exit handler.
    fn gather_exit(&mut self);
}

//! Where values live once registers are allocated.
//!
//! ```text
//! arguments on the stack
//! return address, caller's frame pointer   <- frame pointer
//! callee-saved registers
//! spilled values
//! the function's scratch memory            <- stack pointer
//! ```

use la_arena::ArenaMap;
use nilpy_ir::machine::{Class, Operand, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub class: Class,
    /// As the processor numbers it.
    pub number: u8,
}

impl Register {
    pub const fn word(number: u8) -> Self {
        Self { class: Class::Word, number }
    }

    pub const fn double(number: u8) -> Self {
        Self { class: Class::Double, number }
    }

    pub(crate) const COUNT: usize = 64;

    pub(crate) const fn index(self) -> usize {
        self.class as usize * 32 + self.number as usize
    }

    const fn bit(self) -> u64 {
        1 << self.index()
    }
}

/// A set with one bit for each word register, then from bit 32 one for each double register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers(pub u64);

impl Registers {
    pub const fn of(class: Class, mut numbers: &[u8]) -> Self {
        let mut bits = 0;
        while let [number, rest @ ..] = numbers {
            bits |= Register { class, number: *number }.bit();
            numbers = rest;
        }
        Self(bits)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn has(self, register: Register) -> bool {
        self.0 & register.bit() != 0
    }

    /// Adds the place, if it is a register.
    pub fn insert(&mut self, place: Place) {
        if let Place::Register(register) = place {
            self.0 |= register.bit();
        }
    }

    pub fn remove(&mut self, place: Place) {
        if let Place::Register(register) = place {
            self.0 &= !register.bit();
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let bit = bits.trailing_zeros() as u8;
            bits &= bits.checked_sub(1)?;
            Some(if bit < 32 { Register::word(bit) } else { Register::double(bit - 32) })
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Register),
    /// At this offset from the frame pointer.
    Frame(i32),
    Constant(i64),
}

pub struct Frame {
    /// The callee-saved registers in use.
    pub saved: Vec<Register>,
    /// From the frame pointer down to the stack pointer: a multiple of 16.
    pub bytes: i32,
    pub(crate) places: ArenaMap<Value, Place>,
}

impl Frame {
    /// The offset of the first argument that came on the stack.
    pub(crate) const ARGUMENTS: i32 = 16;

    pub fn place(&self, operand: impl Into<Operand>) -> Place {
        match operand.into() {
            Operand::Value(value) => self.places[value],
            Operand::Constant(constant) => Place::Constant(constant),
        }
    }

    /// The number of the register that was demanded for an operand.
    pub fn register(&self, operand: impl Into<Operand>) -> u8 {
        self.classed_register(operand).number
    }

    pub fn classed_register(&self, operand: impl Into<Operand>) -> Register {
        match self.place(operand) {
            Place::Register(register) => register,
            other => unreachable!("{other:?} should be a register"),
        }
    }
}

/// The stack stays aligned to 16.
pub(crate) fn stack_bytes(words: usize) -> i32 {
    8 * words.next_multiple_of(2) as i32
}

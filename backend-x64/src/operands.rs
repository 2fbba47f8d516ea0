//! Dense encodings of the operand that may be a register or memory.
//!
//! dynasm must know the shape of an address when it is compiled, and spends the longest form on registers that are
//! chosen at run time. So [`with!`] has dynasm encode `[rax]`, and then puts the real operand in its stead.
//! It shortens the immediate as well.

use dynasmrt::DynasmApi;
use nilpy_codegen::{Frame, Label, Place};
use nilpy_ir::machine::{Address, Base};

use crate::X64;
use crate::jumps::Jump;
use crate::registers::{RBP, RSP, SCRATCH};

macro_rules! asm {
    ($this:ident; $($code:tt)*) => {
        dynasmrt::dynasm!($this.assembly.code; .arch x64; $($code)*)
    };
}

/// Encodes one instruction, in which `[rax]` stands for `$operand`.
macro_rules! with {
    ($this:ident, $operand:expr; $($code:tt)*) => {{
        let operand = $operand;
        let start = $this.assembly.code.ops.len();
        asm!($this; $($code)*);
        $this.substitute(start, operand);
    }};
}

#[derive(Clone, Copy)]
pub enum Rm {
    Register(u8),
    Memory {
        base: Option<u8>,
        index: Option<(u8, u8)>,
        offset: i32,
    },
    /// Only for an instruction with no immediate.
    Label(Label),
}

impl Rm {
    pub fn at(base: u8, offset: i32) -> Self {
        Self::Memory { base: Some(base), index: None, offset }
    }

    pub fn address(frame: &Frame, address: &Address) -> Self {
        let base = match address.base {
            Base::Value(base) => Some(frame.register(base)),
            Base::Stack => Some(RSP),
            Base::Absolute => None,
        };
        let index = address.index.map(|(index, shift)| (frame.register(index), shift));
        Self::Memory { base, index, offset: address.offset }
    }
}

/// The constant, if an instruction can hold it.
pub fn immediate(place: Place) -> Option<i32> {
    match place {
        Place::Constant(constant) => constant.try_into().ok(),
        _ => None,
    }
}

const REX: u8 = 0x40;
const LARGEST_SHIFT: u8 = 3;
/// In ModRM, announces a SIB byte; in SIB, means no index.
const ESCAPE: u8 = 0b100;
/// With no displacement, means `rip` in ModRM, and no base in SIB.
const NO_BASE: u8 = 0b101;

impl X64 {
    /// A constant goes through the scratch register.
    pub(crate) fn word(&mut self, place: Place) -> Rm {
        match place {
            Place::Register(register) => Rm::Register(register.number),
            Place::Frame(offset) => Rm::at(RBP, offset),
            Place::Constant(constant) => {
                self.load_constant(SCRATCH, constant);
                Rm::Register(SCRATCH)
            }
        }
    }

    pub(crate) fn double(&mut self, place: Place) -> Rm {
        match place {
            Place::Constant(bits) => Rm::Label(self.assembly.constant((bits as u64).into())),
            _ => self.word(place),
        }
    }

    /// An index that is scaled by more than the processor allows takes the scratch register.
    pub(crate) fn memory(&mut self, frame: &Frame, address: &Address) -> Rm {
        match Rm::address(frame, address) {
            Rm::Memory { base, index: Some((index, shift)), offset } if shift > LARGEST_SHIFT => {
                if shift == LARGEST_SHIFT + 1 {
                    with!(self, Rm::Memory { base: Some(index), index: Some((index, 0)), offset: 0 }; lea r11, [rax]);
                } else {
                    asm!(self; imul r11, Rq(index), 1 << (shift - LARGEST_SHIFT));
                }
                Rm::Memory { base, index: Some((SCRATCH, LARGEST_SHIFT)), offset }
            }
            plain => plain,
        }
    }

    /// Drops the empty REX prefix that dynasm gives an instruction for a register chosen at run time.
    pub(crate) fn dense(&mut self, encode: impl FnOnce(&mut Self)) {
        let start = self.assembly.code.ops.len();
        encode(self);
        if self.assembly.code.ops[start] == REX {
            self.assembly.code.ops.remove(start);
        }
    }

    /// Rewrites the instruction that begins at `start`.
    pub(crate) fn substitute(&mut self, start: usize, operand: Rm) {
        let code = &mut self.assembly.code.ops;
        let mut buffer = [0; 15];
        let template = &mut buffer[..code.len() - start];
        template.copy_from_slice(&code[start..]);
        let (prefix, rest) = template.split_at(usize::from(matches!(template[0], 0x66 | 0xf2 | 0xf3)));
        let (mut rex, rest) = if rest[0] & 0xf0 == REX { (rest[0], &rest[1..]) } else { (REX, rest) };
        let (opcode, rest) = rest.split_at(if rest[0] == 0x0f { 2 } else { 1 });
        let (register, immediate) = (rest[0], &rest[1..]);
        let fits_byte =
            immediate.split_first().is_some_and(|(&low, high)| high.iter().all(|&it| it as i8 == low as i8 >> 7));
        let (opcode, immediate) = match opcode {
            [0x81] if fits_byte => (&[0x83][..], &immediate[..1]),
            [0x69] if fits_byte => (&[0x6b][..], &immediate[..1]),
            _ => (opcode, immediate),
        };

        rex |= match operand {
            Rm::Register(number) => number >> 3,
            Rm::Memory { base, index, .. } => base.unwrap_or(0) >> 3 | index.map_or(0, |(index, _)| index >> 3 << 1),
            Rm::Label(_) => 0,
        };
        // Without REX, the bytes of registers 4 to 7 would be `ah` to `bh`.
        let names_low_byte = match (opcode, operand) {
            ([0x38 | 0x88], _) => register >> 3 >= 4,
            ([0x0f, 0xb6] | [0xf6], Rm::Register(number)) => number >= 4,
            _ => false,
        };
        code.truncate(start + prefix.len());
        if rex != REX || names_low_byte {
            code.push(rex);
        }
        code.extend(opcode);
        match operand {
            Rm::Register(number) => code.push(0b11 << 6 | register | number & 7),
            Rm::Memory { base, index, offset } => encode_memory(code, register, base, index, offset),
            Rm::Label(label) => {
                code.push(register | NO_BASE);
                return self.assembly.refer(Jump::Displacement, label);
            }
        }
        code.extend(immediate);
    }
}

fn encode_memory(code: &mut Vec<u8>, register: u8, base: Option<u8>, index: Option<(u8, u8)>, offset: i32) {
    let low_base = base.map_or(NO_BASE, |base| base & 7);
    let (mode, offset_bytes) = match base {
        None => (0b00, 4),
        Some(_) if offset == 0 && low_base != NO_BASE => (0b00, 0),
        Some(_) if i8::try_from(offset).is_ok() => (0b01, 1),
        Some(_) => (0b10, 4),
    };
    if index.is_some() || base.is_none() || low_base == ESCAPE {
        let (index, shift) = index.unwrap_or((ESCAPE, 0));
        code.extend([mode << 6 | register | ESCAPE, shift << 6 | (index & 7) << 3 | low_base]);
    } else {
        code.push(mode << 6 | register | low_base);
    }
    code.extend(&offset.to_le_bytes()[..offset_bytes]);
}

/// Encodes `$op $left, $right` for a word register and any place.
macro_rules! binary {
    ($this:ident, $op:ident, $left:expr, $right:expr) => {
        match $crate::operands::immediate($right) {
            Some(right) => with!($this, Rm::Register($left); $op QWORD [rax], right),
            None => with!($this, $this.word($right); $op Rq($left), [rax]),
        }
    };
}

//! Immediates and addressing modes. What does not fit an instruction goes through a scratch register.

use dynasmrt::DynasmApi;
use nilpy_codegen::{Frame, Place};
use nilpy_ir::machine::{Address, Base, Width};

use crate::Aarch64;
use crate::registers::{SPARE, STACK_POINTER};

macro_rules! asm {
    ($this:ident; $($code:tt)*) => {
        dynasmrt::dynasm!($this.assembly.code; .arch aarch64; $($code)*)
    };
}

#[derive(Clone, Copy)]
pub enum Memory {
    /// The offset is a multiple of the width.
    Scaled(u8, u32),
    Near(u8, i32),
    Indexed(u8, u8),
    /// The index is multiplied by the width.
    ScaledIndex(u8, u8),
}

/// What addition and subtraction can hold: a sign, twelve bits, and a shift of 0 or 12.
#[derive(Clone, Copy)]
pub struct Immediate {
    pub negative: bool,
    pub bits: u32,
    pub shift: u32,
}

impl Immediate {
    pub fn of(place: Place) -> Option<Self> {
        let Place::Constant(constant) = place else { return None };
        let size = constant.unsigned_abs();
        let shift = [0, 12].into_iter().find(|shift| size & !(0xfff << shift) == 0)?;
        Some(Self { negative: constant < 0, bits: (size >> shift) as u32, shift })
    }
}

impl Aarch64 {
    pub(crate) fn memory(&mut self, frame: &Frame, width: Width, address: &Address) -> Memory {
        let Some((index, shift)) = address.index else {
            return match Self::base(frame, address) {
                Some(base) => self.displaced(width, base, address.offset),
                None => {
                    let low = address.offset & 0xfff & (-1 << width as u8);
                    self.load_constant(SPARE, (address.offset - low).into());
                    Memory::Scaled(SPARE, low as u32)
                }
            };
        };
        if shift != 0 && shift != width as u8 {
            self.address_of(frame, SPARE, address);
            return Memory::Scaled(SPARE, 0);
        }
        let base = self.unindexed(frame, address);
        (if shift == 0 { Memory::Indexed } else { Memory::ScaledIndex })(base, frame.register(index))
    }

    pub(crate) fn displaced(&mut self, width: Width, base: u8, offset: i32) -> Memory {
        if offset & !(0xfff << width as u8) == 0 {
            Memory::Scaled(base, offset as u32)
        } else if (-256..256).contains(&offset) {
            Memory::Near(base, offset)
        } else {
            self.load_constant(SPARE, offset.into());
            Memory::Indexed(base, SPARE)
        }
    }

    pub(crate) fn address_of(&mut self, frame: &Frame, dst: u8, address: &Address) {
        match (Self::base(frame, address), address.index) {
            (None, None) => self.load_constant(dst, address.offset.into()),
            (Some(base), None) => self.add_constant(dst, base, address.offset.into()),
            (_, Some((index, shift))) => {
                let mut base = self.unindexed(frame, address);
                if base == STACK_POINTER {
                    asm!(self; mov x17, sp);
                    base = SPARE;
                }
                asm!(self; add X(dst), X(base), X(frame.register(index)), lsl u32::from(shift));
            }
        }
    }

    fn base(frame: &Frame, address: &Address) -> Option<u8> {
        match address.base {
            Base::Value(base) => Some(frame.register(base)),
            Base::Stack => Some(STACK_POINTER),
            Base::Absolute => None,
        }
    }

    /// A register that holds the address without its index.
    fn unindexed(&mut self, frame: &Frame, address: &Address) -> u8 {
        Self::base(frame, address).filter(|_| address.offset == 0).unwrap_or_else(|| {
            self.address_of(frame, SPARE, &Address { index: None, ..*address });
            SPARE
        })
    }

    /// Either register may be the stack pointer.
    pub(crate) fn add_constant(&mut self, dst: u8, source: u8, constant: i64) {
        match Immediate::of(Place::Constant(constant)) {
            Some(Immediate { bits: 0, .. }) if dst == source => {}
            Some(Immediate { negative: false, bits, shift }) => asm!(self; add XSP(dst), XSP(source), bits, lsl shift),
            Some(Immediate { negative: true, bits, shift }) => asm!(self; sub XSP(dst), XSP(source), bits, lsl shift),
            None => {
                self.load_constant(SPARE, constant);
                asm!(self; add XSP(dst), XSP(source), x17, uxtx);
            }
        }
    }
}

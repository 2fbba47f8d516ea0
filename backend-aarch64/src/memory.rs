//! Copies, loads and stores. None of them changes the flags.

use dynasmrt::DynasmApi;
use dynasmrt::aarch64::{encode_floating_point_immediate, encode_logical_immediate_64bit};
use nilpy_codegen::{Place, Register};
use nilpy_ir::machine::{Class, Width};

use crate::Aarch64;
use crate::operands::{Immediate, Memory};
use crate::registers::{FRAME_POINTER, SCRATCH, SPARE, ZERO};

/// Encodes a load or a store in whichever addressing mode `$memory` has.
macro_rules! access {
    ($this:ident, $memory:expr; $op:ident or $near:ident $kind:ident($register:expr), lsl $shift:tt) => {
        match $memory {
            Memory::Scaled(base, offset) => asm!($this; $op $kind($register), [XSP(base), offset]),
            Memory::Near(base, offset) => asm!($this; $near $kind($register), [XSP(base), offset]),
            Memory::Indexed(base, index) => asm!($this; $op $kind($register), [XSP(base), X(index)]),
            Memory::ScaledIndex(base, index) => asm!($this; $op $kind($register), [XSP(base), X(index), lsl $shift]),
        }
    };
}

impl Aarch64 {
    pub(crate) fn load_constant(&mut self, dst: u8, constant: i64) {
        let bits = constant as u64;
        let parts = [0, 16, 32, 48].map(|shift: u32| ((bits >> shift) as u32 & 0xffff, shift));
        let count = |filler| parts.iter().filter(|&&(part, _)| part == filler).count();
        let filler = if count(0xffff) > count(0) { 0xffff } else { 0 };
        if count(filler) < 3 && encode_logical_immediate_64bit(bits).is_some() {
            return asm!(self; orr XSP(dst), xzr, bits);
        }
        let mut needed = parts.into_iter().filter(|&(part, _)| part != filler);
        match needed.next().unwrap_or((filler, 0)) {
            (part, shift) if filler == 0 => asm!(self; movz X(dst), part, lsl shift),
            (part, shift) => asm!(self; movn X(dst), part ^ filler, lsl shift),
        }
        for (part, shift) in needed {
            asm!(self; movk X(dst), part, lsl shift);
        }
    }

    /// The register that holds a word, which is `scratch` if it must be.
    pub(crate) fn word(&mut self, place: Place, scratch: u8) -> u8 {
        if place == Place::Constant(0) { ZERO } else { self.in_register(place, Register::word(scratch)).number }
    }

    pub(crate) fn double(&mut self, place: Place, scratch: u8) -> u8 {
        self.in_register(place, Register::double(scratch)).number
    }

    /// The register to store from, which is a word register unless the value is in another.
    pub(crate) fn stored(&mut self, place: Place, scratch: u8) -> Register {
        match place {
            Place::Register(register) => register,
            _ => Register::word(self.word(place, scratch)),
        }
    }

    fn in_register(&mut self, place: Place, scratch: Register) -> Register {
        if let Place::Register(register) = place {
            return register;
        }
        self.copy_to_register(scratch, place);
        scratch
    }

    pub(crate) fn copy_to_register(&mut self, dst: Register, source: Place) {
        match (dst.class, source) {
            (_, Place::Register(source)) if source == dst => {}
            (Class::Word, Place::Register(source)) => asm!(self; mov X(dst.number), X(source.number)),
            (Class::Double, Place::Register(source)) => asm!(self; fmov D(dst.number), D(source.number)),
            (Class::Word, Place::Constant(constant)) => self.load_constant(dst.number, constant),
            (Class::Double, Place::Constant(bits)) => {
                let single = f64::from_bits(bits as u64) as f32;
                if f64::from(single).to_bits() == bits as u64 && encode_floating_point_immediate(single).is_some() {
                    asm!(self; fmov D(dst.number), single);
                } else {
                    let bits = self.word(source, SPARE);
                    asm!(self; fmov D(dst.number), X(bits));
                }
            }
            (_, Place::Frame(offset)) => {
                let slot = self.displaced(Width::U64, FRAME_POINTER, offset);
                self.load(Width::U64, dst, slot);
            }
        }
    }

    pub(crate) fn copy_to_frame(&mut self, offset: i32, source: Place) {
        let source = self.stored(source, SCRATCH);
        let slot = self.displaced(Width::U64, FRAME_POINTER, offset);
        self.store(Width::U64, source, slot);
    }

    pub(crate) fn load(&mut self, width: Width, Register { class, number }: Register, memory: Memory) {
        match (width, class) {
            (Width::U8, _) => access!(self, memory; ldrb or ldurb W(number), lsl 0),
            (Width::U16, _) => access!(self, memory; ldrh or ldurh W(number), lsl 1),
            (Width::U32, _) => access!(self, memory; ldr or ldur W(number), lsl 2),
            (Width::U64, Class::Word) => access!(self, memory; ldr or ldur X(number), lsl 3),
            (Width::U64, Class::Double) => access!(self, memory; ldr or ldur D(number), lsl 3),
        }
    }

    pub(crate) fn store(&mut self, width: Width, Register { class, number }: Register, memory: Memory) {
        match (width, class) {
            (Width::U8, _) => access!(self, memory; strb or sturb W(number), lsl 0),
            (Width::U16, _) => access!(self, memory; strh or sturh W(number), lsl 1),
            (Width::U32, _) => access!(self, memory; str or stur W(number), lsl 2),
            (Width::U64, Class::Word) => access!(self, memory; str or stur X(number), lsl 3),
            (Width::U64, Class::Double) => access!(self, memory; str or stur D(number), lsl 3),
        }
    }

    /// Leaves the sum in the scratch register.
    pub(crate) fn add_to_memory(&mut self, width: Width, memory: Memory, amount: i32) {
        self.load(width, Register::word(SCRATCH), memory);
        // The address may hold the spare register, so the amount is added in steps that need none.
        let mut rest = i64::from(amount);
        while rest != 0 {
            let whole = Immediate::of(Place::Constant(rest)).is_some();
            let step = if whole { rest } else { (rest / 0x1000).clamp(-0xfff, 0xfff) * 0x1000 };
            self.add_constant(SCRATCH, SCRATCH, step);
            rest -= step;
        }
        self.store(width, Register::word(SCRATCH), memory);
    }

    /// Saves or restores registers at consecutive words, in pairs where it can.
    pub(crate) fn transfer(&mut self, restore: bool, base: u8, mut offset: i32, mut registers: &[Register]) {
        while let [first, rest @ ..] = registers {
            let second = rest.first().filter(|second| second.class == first.class && (-512..512).contains(&offset));
            match (second.map(|second| (first.number, second.number)), first.class, restore) {
                (Some((a, b)), Class::Word, true) => asm!(self; ldp X(a), X(b), [XSP(base), offset]),
                (Some((a, b)), Class::Word, false) => asm!(self; stp X(a), X(b), [XSP(base), offset]),
                (Some((a, b)), Class::Double, true) => asm!(self; ldp D(a), D(b), [XSP(base), offset]),
                (Some((a, b)), Class::Double, false) => asm!(self; stp D(a), D(b), [XSP(base), offset]),
                (None, ..) => {
                    let slot = self.displaced(Width::U64, base, offset);
                    (if restore { Self::load } else { Self::store })(self, Width::U64, *first, slot);
                }
            }
            let count = 1 + usize::from(second.is_some());
            (offset, registers) = (offset + 8 * count as i32, &registers[count..]);
        }
    }
}

//! Copies, loads and stores.

use dynasmrt::DynasmApi;
use nilpy_codegen::{Frame, Place, Register};
use nilpy_ir::machine::{Address, Class, Width};

use crate::X64;
use crate::operands::{Rm, immediate};
use crate::registers::{CONVENTION, RAX, RBP, RCX, SCRATCH};

impl X64 {
    /// Leaves the flags alone.
    pub(crate) fn load_constant(&mut self, dst: u8, constant: i64) {
        if let Ok(unsigned) = u32::try_from(constant) {
            self.dense(|this| asm!(this; mov Rd(dst), unsigned as i32));
        } else if let Ok(signed) = i32::try_from(constant) {
            asm!(self; mov Rq(dst), signed);
        } else {
            asm!(self; mov Rq(dst), QWORD constant);
        }
    }

    /// Uses a scratch register if it must, and leaves the flags alone.
    pub(crate) fn in_register(&mut self, class: Class, place: Place) -> u8 {
        let scratch = Register { class, number: CONVENTION.scratch[class as usize] };
        match (place, class) {
            (Place::Register(register), _) => return register.number,
            (Place::Constant(constant), Class::Word) => self.load_constant(SCRATCH, constant),
            _ => self.copy_to_register(scratch, place),
        }
        scratch.number
    }

    pub(crate) fn copy_to_register(&mut self, Register { class, number: dst }: Register, source: Place) {
        match (class, source) {
            (_, Place::Register(source)) if source.number == dst => {}
            (Class::Word, Place::Constant(0)) => with!(self, Rm::Register(dst); xor Rd(dst), [rax]),
            (Class::Word, Place::Constant(constant)) => self.load_constant(dst, constant),
            (Class::Word, _) => with!(self, self.word(source); mov Rq(dst), [rax]),
            (Class::Double, Place::Constant(0)) => with!(self, Rm::Register(dst); xorps Rx(dst), [rax]),
            (Class::Double, Place::Register(_)) => with!(self, self.double(source); movaps Rx(dst), [rax]),
            (Class::Double, _) => with!(self, self.double(source); movsd Rx(dst), [rax]),
        }
    }

    pub(crate) fn copy_to_frame(&mut self, offset: i32, source: Place) {
        let slot = Rm::at(RBP, offset);
        match (source, immediate(source)) {
            (_, Some(constant)) => with!(self, slot; mov QWORD [rax], constant),
            (Place::Register(Register { class: Class::Double, number }), _) => {
                with!(self, slot; movsd [rax], Rx(number))
            }
            _ => {
                let source = self.in_register(Class::Word, source);
                with!(self, slot; mov [rax], Rq(source));
            }
        }
    }

    pub(crate) fn load(&mut self, width: Width, Register { class, number: dst }: Register, memory: Rm) {
        match (width, class) {
            (Width::U8, _) => with!(self, memory; movzx Rd(dst), BYTE [rax]),
            (Width::U16, _) => with!(self, memory; movzx Rd(dst), WORD [rax]),
            (Width::U32, _) => with!(self, memory; mov Rd(dst), [rax]),
            (Width::U64, Class::Word) => with!(self, memory; mov Rq(dst), [rax]),
            (Width::U64, Class::Double) => with!(self, memory; movsd Rx(dst), [rax]),
        }
    }

    pub(crate) fn store(&mut self, frame: &Frame, width: Width, address: &Address, source: Place) {
        if let Place::Register(Register { class: Class::Double, number }) = source {
            return with!(self, self.memory(frame, address); movsd [rax], Rx(number));
        }
        self.access(frame, width, address, source, |this, memory, source| match (width, source) {
            (Width::U8, Err(source)) => with!(this, memory; mov BYTE [rax], source as i8),
            (Width::U16, Err(source)) => with!(this, memory; mov WORD [rax], source as i16),
            (Width::U32, Err(source)) => with!(this, memory; mov DWORD [rax], source),
            (Width::U64, Err(source)) => with!(this, memory; mov QWORD [rax], source),
            (Width::U8, Ok(source)) => with!(this, memory; mov [rax], Rb(source)),
            (Width::U16, Ok(source)) => with!(this, memory; mov [rax], Rw(source)),
            (Width::U32, Ok(source)) => with!(this, memory; mov [rax], Rd(source)),
            (Width::U64, Ok(source)) => with!(this, memory; mov [rax], Rq(source)),
        });
    }

    pub(crate) fn add_to_memory(&mut self, width: Width, memory: Rm, amount: i32) {
        match (width, amount) {
            (Width::U64, _) => with!(self, memory; add QWORD [rax], amount),
            (_, 1) => with!(self, memory; inc DWORD [rax]),
            (_, -1) => with!(self, memory; dec DWORD [rax]),
            _ => with!(self, memory; add DWORD [rax], amount),
        }
    }

    /// Calls `encode` with the address, and with the word in a register or else as an immediate.
    pub(crate) fn access(
        &mut self,
        frame: &Frame,
        width: Width,
        address: &Address,
        word: Place,
        encode: impl FnOnce(&mut Self, Rm, Result<u8, i32>),
    ) {
        let memory = self.memory(frame, address);
        match (word, memory) {
            (Place::Constant(constant), _) if width != Width::U64 || immediate(word).is_some() => {
                encode(self, memory, Err(constant as i32));
            }
            // The scratch register is taken, so another is borrowed.
            (Place::Constant(constant), Rm::Memory { base, index: Some((SCRATCH, _)), .. }) => {
                let borrowed = if base == Some(RAX) { RCX } else { RAX };
                asm!(self; movq xmm15, Rq(borrowed));
                self.load_constant(borrowed, constant);
                encode(self, memory, Ok(borrowed));
                asm!(self; movq Rq(borrowed), xmm15);
            }
            _ => {
                let register = self.in_register(Class::Word, word);
                encode(self, memory, Ok(register));
            }
        }
    }
}

//! The encoder's entry points: frames, jumps, calls and exits are written here, and the rest is handed on.

use dynasmrt::DynasmApi;
use nilpy_codegen::{
    Assembly, CONSTANT_ENTRY, Convention, Demands, Encoder, Frame, LAST_ENTRY, Label, Place, Register,
};
use nilpy_ir::machine::{CheckedOp, Condition, Inst, Relation, Width};

use crate::Aarch64;
use crate::conditions::Flags;
use crate::jumps::Jump;
use crate::operands::Memory;
use crate::registers::{self, FRAME_POINTER, SCRATCH, STACK_POINTER};

impl Encoder for Aarch64 {
    type Reference = Jump;
    type Flags = Flags;

    const CONVENTION: Convention = registers::CONVENTION;

    fn demands(_: &Inst) -> Demands {
        Demands::default()
    }

    fn enter(frame: &Frame) -> Self {
        let mut this = Self::default();
        asm!(this; stp x29, x30, [sp, -16]!; mov x29, sp);
        this.move_stack(-frame.bytes);
        this.transfer(false, FRAME_POINTER, -8 * frame.saved.len() as i32, &frame.saved);
        this
    }

    fn leave(&mut self, frame: &Frame) {
        self.transfer(true, FRAME_POINTER, -8 * frame.saved.len() as i32, &frame.saved);
        asm!(self; mov sp, x29; ldp x29, x30, [sp], 16; ret);
    }

    fn assembly(&mut self) -> &mut Assembly<Jump> {
        &mut self.assembly
    }

    fn copy(&mut self, dst: Place, source: Place) {
        match dst {
            Place::Register(dst) => self.copy_to_register(dst, source),
            Place::Frame(offset) => self.copy_to_frame(offset, source),
            Place::Constant(_) => unreachable!("a constant is not a destination"),
        }
    }

    fn compute(&mut self, frame: &Frame, inst: &Inst) {
        match *inst {
            Inst::Word { op, dst, left, right } => {
                self.word_op(op, frame.register(dst), frame.register(left), frame.place(right))
            }
            Inst::Double { op, dst, left, right } => {
                self.double_op(op, frame.register(dst), frame.register(left), frame.place(right))
            }
            Inst::Unary { op, dst, source } => self.unary_op(op, frame.register(dst), frame.register(source)),
            Inst::Test { dst, condition } => {
                let flags = self.condition(frame, &condition);
                self.test(frame.register(dst), flags);
            }
            Inst::Select { dst, condition, then, otherwise } => {
                let flags = self.condition(frame, &condition);
                self.select(frame.classed_register(dst), flags, frame.place(then), frame.place(otherwise));
            }
            Inst::Load { width, dst, address } => {
                let memory = self.memory(frame, width, &address);
                self.load(width, frame.classed_register(dst), memory);
            }
            Inst::Store { width, address, source } => {
                let source = self.stored(frame.place(source), SCRATCH);
                let memory = self.memory(frame, width, &address);
                self.store(width, source, memory);
            }
            Inst::AddressOf { dst, address } => self.address_of(frame, frame.register(dst), &address),
            Inst::AddToMemory { width, address, amount, .. } => {
                let memory = self.memory(frame, width, &address);
                self.add_to_memory(width, memory, amount);
            }
            Inst::Copy { .. }
            | Inst::Checked { .. }
            | Inst::CountDown { .. }
            | Inst::Call(_)
            | Inst::Guard { .. }
            | Inst::Line(_) => {
                unreachable!("`{inst}` is emitted in parts")
            }
        }
    }

    fn compare(&mut self, frame: &Frame, condition: &Condition) -> Flags {
        self.condition(frame, condition)
    }

    fn checked(&mut self, op: CheckedOp, dst: u8, left: u8, right: Place) -> Flags {
        self.checked_op(op, dst, left, right)
    }

    fn count_down(&mut self, counter: u8) -> Flags {
        self.add_to_memory(Width::U32, Memory::Scaled(counter, 0), -1);
        Flags::Zero { register: SCRATCH, holds: true }
    }

    fn jump(&mut self, when: Option<Flags>, target: Label) {
        self.assembly.refer(when.map_or(Jump::Always, Jump::When), target);
    }

    fn jump_table(&mut self, index: u8, targets: &[Label]) {
        let table = self.assembly.label();
        self.point_at(table);
        asm!(self; add x16, x16, X(index), lsl 2; br x16);
        self.assembly.bind(table);
        targets.iter().for_each(|&target| self.jump(None, target));
    }

    fn trap(&mut self) {
        asm!(self; brk 0);
    }

    fn push(&mut self, words: &[Place]) {
        self.move_stack(-8 * words.len().next_multiple_of(2) as i32);
        for (pair, offset) in words.chunks(2).zip((0..).step_by(16)) {
            if let [Place::Register(first), Place::Register(second)] = *pair {
                self.transfer(false, STACK_POINTER, offset, &[first, second]);
                continue;
            }
            for (&word, offset) in pair.iter().zip([offset, offset + 8]) {
                let register = self.stored(word, SCRATCH);
                self.transfer(false, STACK_POINTER, offset, &[register]);
            }
        }
    }

    fn pop(&mut self, registers: &[Register]) {
        self.transfer(true, STACK_POINTER, 0, registers);
        self.move_stack(8 * registers.len().next_multiple_of(2) as i32);
    }

    fn move_stack(&mut self, bytes: i32) {
        self.add_constant(STACK_POINTER, STACK_POINTER, bytes.into());
    }

    fn call(&mut self, register: Option<u8>) {
        match register {
            Some(register) => asm!(self; blr X(register)),
            None => asm!(self; bl 0),
        }
    }

    fn point_at(&mut self, label: Label) {
        self.assembly.refer(Jump::Address, label);
    }

    fn gather_exit(&mut self) {
        let [entry, store, done] = [(); 3].map(|()| self.assembly.label());
        asm!(self; mov x0, sp);
        self.assembly.bind(entry);
        asm!(self; ldrsw x2, [x16], 4; cmp x2, LAST_ENTRY as u32);
        self.jump(Some(Flags::of(Relation::Equal)), done);
        asm!(self; ldr x3, [x29, x2]; cmp x2, CONSTANT_ENTRY as u32);
        self.jump(Some(Flags::of(Relation::NotEqual)), store);
        asm!(self; ldr x3, [x16], 8);
        self.assembly.bind(store);
        asm!(self; str x3, [x0], 8);
        self.jump(None, entry);
        self.assembly.bind(done);
        asm!(self; ldr w0, [x16]; mov x1, sp);
    }
}

//! The encoder's entry points: frames, jumps, calls and exits are written here, and the rest is handed on.

use dynasmrt::DynasmApi;
use nilpy_codegen::{
    Assembly, CONSTANT_ENTRY, Convention, Demands, Encoder, Frame, LAST_ENTRY, Label, Place, Register,
};
use nilpy_ir::machine::{CheckedOp, Class, Condition, Inst, Width};

use crate::X64;
use crate::conditions::Flags;
use crate::jumps::Jump;
use crate::operands::Rm;
use crate::registers::{self, RAX, RBP, RSP, SCRATCH};

impl Encoder for X64 {
    type Reference = Jump;
    type Flags = Flags;

    const CONVENTION: Convention = registers::CONVENTION;

    fn demands(inst: &Inst) -> Demands {
        registers::demands(inst)
    }

    fn enter(frame: &Frame) -> Self {
        let mut this = Self::default();
        asm!(this; push rbp; mov rbp, rsp);
        frame.saved.iter().for_each(|register| this.push_register(register.number));
        this.move_stack(8 * frame.saved.len() as i32 - frame.bytes);
        this
    }

    fn leave(&mut self, frame: &Frame) {
        if frame.saved.is_empty() {
            return asm!(self; leave; ret);
        }
        with!(self, Rm::at(RBP, -8 * frame.saved.len() as i32); lea rsp, [rax]);
        frame.saved.iter().rev().for_each(|register| self.pop_register(register.number));
        asm!(self; pop rbp; ret);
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
                self.word_op(op, frame.register(dst), frame.place(left), frame.place(right))
            }
            Inst::Double { op, dst, right, .. } => self.double_op(op, frame.register(dst), frame.place(right)),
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
                let memory = self.memory(frame, &address);
                self.load(width, frame.classed_register(dst), memory);
            }
            Inst::Store { width, address, source } => self.store(frame, width, &address, frame.place(source)),
            Inst::AddressOf { dst, address } => {
                with!(self, self.memory(frame, &address); lea Rq(frame.register(dst)), [rax])
            }
            Inst::AddToMemory { width, address, amount, .. } => {
                let memory = self.memory(frame, &address);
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
        self.checked_op(op, dst, Place::Register(Register::word(left)), right);
        Flags::OVERFLOW
    }

    fn count_down(&mut self, counter: u8) -> Flags {
        self.add_to_memory(Width::U32, Rm::at(counter, 0), -1);
        Flags::ZERO
    }

    fn jump(&mut self, when: Option<Flags>, target: Label) {
        self.assembly.refer(when.map_or(Jump::Always, Jump::When), target);
    }

    fn jump_table(&mut self, index: u8, targets: &[Label]) {
        let table = self.assembly.label();
        self.point_at(table);
        asm!(self; add r11, Rq(index); lea r11, [r11 + Rq(index) * 4]; jmp r11);
        self.assembly.bind(table);
        targets.iter().for_each(|&target| self.assembly.refer(Jump::InTable, target));
    }

    fn trap(&mut self) {
        asm!(self; ud2);
    }

    fn push(&mut self, words: &[Place]) {
        if words.len() % 2 == 1 {
            self.push_register(RAX);
        }
        for &word in words.iter().rev() {
            if let Place::Register(Register { class: Class::Double, number }) = word {
                self.push_register(RAX);
                with!(self, Rm::at(RSP, 0); movsd [rax], Rx(number));
            } else {
                let register = self.in_register(Class::Word, word);
                self.push_register(register);
            }
        }
    }

    fn pop(&mut self, registers: &[Register]) {
        let mut skipped = 0;
        for &register in registers {
            if register.class == Class::Word {
                self.move_stack(std::mem::take(&mut skipped));
                self.pop_register(register.number);
            } else {
                self.load(Width::U64, register, Rm::at(RSP, skipped));
                skipped += 8;
            }
        }
        match skipped + 8 * (registers.len() as i32 % 2) {
            8 => self.pop_register(SCRATCH),
            bytes => self.move_stack(bytes),
        }
    }

    fn move_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            with!(self, Rm::Register(RSP); add QWORD [rax], bytes);
        }
    }

    fn call(&mut self, register: Option<u8>) {
        match register {
            Some(register) => with!(self, Rm::Register(register); call QWORD [rax]),
            None => asm!(self; call DWORD 0),
        }
    }

    fn point_at(&mut self, label: Label) {
        with!(self, Rm::Label(label); lea r11, [rax]);
    }

    fn gather_exit(&mut self) {
        let [entry, store, done] = [(); 3].map(|()| self.assembly.label());
        asm!(self; mov rdi, rsp);
        self.assembly.bind(entry);
        asm!(self; movsxd rcx, DWORD [r11]; add r11, BYTE 4; cmp ecx, LAST_ENTRY);
        self.jump(Some(Flags::ZERO), done);
        asm!(self; mov rax, [rbp + rcx]; cmp ecx, CONSTANT_ENTRY);
        self.jump(Some(!Flags::ZERO), store);
        asm!(self; mov rax, [r11]; add r11, BYTE 8);
        self.assembly.bind(store);
        asm!(self; mov [rdi], rax; add rdi, BYTE 8);
        self.jump(None, entry);
        self.assembly.bind(done);
        asm!(self; mov edi, [r11]; mov rsi, rsp);
    }
}

impl X64 {
    fn push_register(&mut self, register: u8) {
        self.dense(|this| asm!(this; push Rq(register)));
    }

    fn pop_register(&mut self, register: u8) {
        self.dense(|this| asm!(this; pop Rq(register)));
    }
}

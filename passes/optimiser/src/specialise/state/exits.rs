//! Guards, and the records from which the runtime rebuilds frames when one fails.

use nilpy_abi::Tag;
use nilpy_abi::plan::{self, Assumption, Cause, Object, Source, Then, Word};
use nilpy_ir::core::Access;
use nilpy_ir::machine::{self, Condition, ExitId, Operand, Relation, Terminator, Value, Width};
use nilpy_ir::typed::Inst;
use nilpy_terms::integers::Range;

use super::{Content, Hold, Kind, Progress, Slot, Val};
use crate::program::Site;
use crate::specialise::data::{Static, code_ref};
use crate::specialise::emit::{decide, in_data};
use crate::specialise::operations::Lazy;
use crate::specialise::{Flow, Frame, Specialiser};

/// An exit being described.
#[derive(Default)]
struct Record {
    values: Vec<Value>,
    objects: Vec<Object>,
    /// The virtual object behind each of `objects`.
    described: Vec<u32>,
}

impl Record {
    fn word(&mut self, operand: Operand) -> Word {
        match operand {
            Operand::Constant(constant) => Word::Constant(constant),
            Operand::Value(value) => {
                Word::Value(self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
                    self.values.push(value);
                    self.values.len() - 1
                }) as u32)
            }
        }
    }

    fn scalar(&mut self, tag: Tag, payload: Operand) -> Source {
        Source::Variant { tag: Word::Constant(tag as i64), payload: self.word(payload), owned: false }
    }

    fn integer(&mut self, bits: Operand, range: Range) -> Source {
        if range.within(Range::SIGNED) { self.scalar(Tag::Int, bits) } else { Source::Unsigned(self.word(bits)) }
    }
}

impl Specialiser<'_, '_> {
    /// Exits unless the condition holds.
    pub(in crate::specialise) fn guard(&mut self, condition: Condition) -> Flow<()> {
        if decide(condition) == Some(false) {
            return self.leave(Cause::Guard);
        }
        self.guard_in_place(condition);
        Some(())
    }

    /// The same, where the path must go on even if the guard always fails.
    pub(in crate::specialise) fn guard_in_place(&mut self, condition: Condition) {
        if self.outcome(condition) != Some(true) {
            self.fail_on_purpose();
            self.guard_strictly(condition, Cause::Guard);
        }
    }

    /// The same, for an exit that would be wrong while the condition holds.
    pub(in crate::specialise) fn guard_strictly(&mut self, condition: Condition, cause: Cause) {
        if self.path.known.learn(condition) {
            let exit = self.exit(cause);
            self.push(Inst::Machine(machine::Inst::Guard { condition, exit }));
        }
    }

    /// In the checking mode, exits here now and then.
    fn fail_on_purpose(&mut self) {
        if let Some(countdown) = self.data.countdown().map(in_data) {
            self.push(Inst::Machine(machine::Inst::AddToMemory {
                width: Width::U64,
                address: countdown,
                amount: -1,
                when: None,
            }));
            self.guard_strictly(Condition::Memory(Relation::NotEqual, Width::U64, countdown, 0.into()), Cause::Guard);
        }
    }

    /// Exits unless the assumption's validity word is set.
    pub(in crate::specialise) fn assume(&mut self, assumption: Assumption) {
        let word = self.data.assumption(assumption);
        self.check_assumption(word);
    }

    pub(in crate::specialise) fn check_assumption(&mut self, word: plan::Offset) {
        if self.path.known.validate(word) {
            let index = self.data.assumption_index(word);
            self.fail_on_purpose();
            self.guard_strictly(
                Condition::Memory(Relation::NotEqual, Width::U8, in_data(word), 0.into()),
                Cause::Assumption(index),
            );
        }
    }

    /// Ends the path with an exit.
    pub(in crate::specialise) fn leave<T>(&mut self, cause: Cause) -> Flow<T> {
        let exit = self.exit(cause);
        self.end(Terminator::Exit(exit));
        None
    }

    /// The registers that a frame's instruction empties when it ends.
    fn taken_by(&self, frame: Frame) -> Vec<u32> {
        let mut taken = Vec::new();
        if let Some(inst) = self.program.instruction(Site { function: frame.function, point: frame.point }) {
            inst.for_each_access(|register, access| {
                if matches!(access, Access::Take | Access::Clear) {
                    taken.push(register.0);
                }
            });
        }
        taken
    }

    pub(in crate::specialise) fn taken(&self) -> Vec<Slot> {
        self.taken_by(self.frame())
            .into_iter()
            .map(|register| Slot::Stack(self.frame().base + register as usize))
            .collect()
    }

    /// Describes the frames at a call, for stack walks. It is an exit that is never taken, and has no values.
    pub(in crate::specialise) fn call_site(&mut self) -> u32 {
        let frames = self.frames.iter().map(|frame| plan::Frame {
            code: code_ref(self.program, frame.function),
            point: frame.point.0,
            registers: Vec::new(),
            held: Vec::new(),
            then: Then::Nothing,
            takes: Vec::new(),
            destination: None,
        });
        let (frames, objects) = (frames.collect(), Vec::new());
        let entered_with = Word::Constant(0);
        self.exits.push(plan::Exit {
            frames,
            entered_with,
            is_counted: false,
            objects,
            result: None,
            cause: Cause::Planned,
            can_unwind: false,
        });
        self.first_exit + self.exits.len() as u32 - 1
    }

    pub(in crate::specialise) fn exit(&mut self, cause: Cause) -> ExitId {
        let (result, then) = match self.path.progress {
            Progress::Unstarted => (None, Then::Nothing),
            Progress::Result(slot, then) => (Some(slot), then),
            Progress::Finished => unreachable!("an exit after {:?} has finished", self.site()),
        };
        let mut record = Record::default();
        let mut frames = Vec::new();
        for depth in 0..self.frames.len() {
            let above = self.frames.get(depth + 1);
            let (frame, end) = (self.frames[depth], above.map_or(self.path.slots.len(), |above| above.base));
            let then = if above.is_some() { frame.then } else { then };
            frames.push(self.describe_frame(&mut record, Frame { then, ..frame }, end));
        }
        let result = result.map(|slot| self.describe(&mut record, self.path[slot].alias()));
        let entered_with = record.word(self.entered_with);
        let can_unwind = (result.is_some() || cause == Cause::Reraise) && self.can_unwind();
        self.exits.push(plan::Exit {
            frames,
            entered_with,
            is_counted: true,
            objects: record.objects,
            result,
            cause,
            can_unwind,
        });
        let number = self.first_exit + self.exits.len() as u32 - 1;
        self.out.exits.alloc(machine::Exit { number, values: record.values })
    }

    /// The frame's slots end at `end`.
    fn describe_frame(&mut self, record: &mut Record, frame: Frame, end: usize) -> plan::Frame {
        let count = self.program[frame.function].code.register_count as usize;
        let mut registers = Vec::new();
        for index in frame.base..frame.base + count {
            let value = self.path.slots[index];
            let has_count = value.hold == Hold::Owned || matches!(value.content, Content::Virtual(_));
            if !value.is_unset() && value.hold != Hold::InFrame && (has_count || !self.may_drop_early(index)) {
                registers.push(((index - frame.base) as u32, self.describe(record, value)));
            }
        }
        let mut held = Vec::new();
        for index in frame.base + count..end {
            let value = self.path.slots[index];
            if value.hold == Hold::Owned || matches!(value.content, Content::Virtual(_)) {
                held.push(self.describe(record, value));
            }
        }
        let inst = self.program.instruction(Site { function: frame.function, point: frame.point });
        plan::Frame {
            code: code_ref(self.program, frame.function),

            point: frame.point.0,
            registers,
            held,
            then: frame.then.map(|slot| self.describe(record, self.path[slot].alias())),
            takes: self.taken_by(frame),
            destination: inst.and_then(|inst| inst.dst).map(|dst| dst.0),
        }
    }

    fn describe(&mut self, record: &mut Record, value: Val) -> Source {
        match value.content {
            Content::Variant { tag, payload, .. } => Source::Variant {
                tag: record.word(tag),
                payload: record.word(payload),
                owned: value.hold == Hold::Owned,
            },
            Content::Int { bits, range } => record.integer(bits, range),
            Content::Float(double) => record.scalar(Tag::Float, double),
            Content::Static(known) => Source::Static(self.data.static_at(known)),
            Content::Lazy(id) => match self.lazies[id] {
                Lazy::Input(bits, range) => record.integer(bits, range),
                Lazy::Constant(value) => Source::Integer(value),
                Lazy::Operation { op, operands, .. } => {
                    let operands = operands.map(|id| self.describe(record, Val::stable(Content::Lazy(id))));
                    Source::Operation(op as u8, Box::new(operands))
                }
            },
            Content::Virtual(id) => Source::Object(self.describe_object(record, id)),
        }
    }

    fn describe_object(&mut self, record: &mut Record, id: u32) -> u32 {
        if let Some(index) = record.described.iter().position(|&known| known == id) {
            return index as u32;
        }
        let object = self.path.virtuals[&id].clone();
        let described = match object.kind {
            Kind::Complex => Object::Complex([0, 1].map(|index| self.describe(record, object.fields[index]))),
            Kind::Method => Object::Method([0, 1].map(|index| self.describe(record, object.fields[index]))),
            Kind::Tuple => Object::Tuple(object.fields.iter().map(|&item| self.describe(record, item)).collect()),
            Kind::Instance(class) => Object::Instance {
                class: self.data.static_at(Static::Class(class)),
                fields: object.order.iter().map(|&i| (i, self.describe(record, object.fields[i as usize]))).collect(),
            },
        };
        record.objects.push(described);
        record.described.push(id);
        record.objects.len() as u32 - 1
    }
}

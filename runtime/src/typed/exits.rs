//! Takes over when a typed body exits: rebuilds its frames, and runs them in their generic bodies.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use nilpy_abi::plan::{self, Cause, Exit, Object, Source, Then, Word};
use nilpy_abi::primitive::CONTINUE;
use nilpy_ir::core::{Point, Reg};

use super::data::{self, Data};
use super::primitives::{Words, provide};
use crate::core::state::STATE;
use crate::execution::Method;
use crate::execution::{Frame, Routine, SharedEntry};
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::int;

provide! { Exit => take_exit, }

/// Exits that come faster than this cost more than the typed body gains between them.
const EXITS_PER_SAMPLE: u32 = 256;
const WORTHWHILE_SAMPLE: Duration = Duration::from_micros(60);
const ENTRIES_RESTED: u32 = 50_000;
const EXITS_BEFORE_CHECKING_ALL: u32 = 16;

pub(super) struct Record {
    exit: Exit,
    taken: Cell<u32>,
    sample_start: Cell<Instant>,
    traceback: OnceCell<Box<[SharedEntry]>>,
}

/// The description of an exit or a call site, decoded when it is first needed.
pub(super) fn record(data: &'static Data, number: u32) -> &'static Record {
    type Decoded = OnceCell<Box<Record>>;
    static RECORDS: Global<OnceCell<Box<[Decoded]>>> = Global::new(OnceCell::new());
    let records = RECORDS.get_or_init(|| data.exits.iter().map(|_| OnceCell::new()).collect());
    records[number as usize].get_or_init(|| {
        let exit = plan::decode(data.exits[number as usize]);
        Box::new(Record {
            exit,
            taken: Cell::new(0),
            sample_start: Cell::new(Instant::now()),
            traceback: OnceCell::new(),
        })
    })
}

pub(super) fn frames_at(data: &'static Data, call_site: u32) -> &'static [plan::Frame] {
    &record(data, call_site).exit.frames
}

/// Reads an exit's sources.
struct Values {
    data: &'static Data,
    words: *const u64,
    objects: Vec<Value>,
}

/// One frame's share of them.
struct Restored {
    plan: &'static plan::Frame,
    registers: Vec<(Reg, Option<Value>)>,
    held: Vec<Option<Value>>,
    then: Then<Value>,
}

impl Values {
    fn word(&self, word: Word) -> u64 {
        match word {
            Word::Constant(constant) => constant as u64,
            // SAFETY: the exit passes that many words.
            Word::Value(index) => unsafe { self.words.add(index as usize).read() },
        }
    }

    fn get(&self, source: &Source) -> Option<Value> {
        Some(match source {
            &Source::Variant { tag, payload, owned } => {
                let tag = Some(Tag::ALL[self.word(tag) as usize]).filter(|&tag| tag != Tag::Unset)?;
                // SAFETY: typed code holds a live variant there, and an owned one is described only once.
                let value = std::mem::ManuallyDrop::new(unsafe { Value::from_raw(tag, self.word(payload)) });
                if owned { std::mem::ManuallyDrop::into_inner(value) } else { (*value).clone() }
            }
            &Source::Unsigned(word) => self.word(word).into(),
            &Source::Integer(integer) => integer.into(),
            &Source::Static(offset) => self.data.value(offset).get()?,
            Source::Operation(op, operands) => {
                let result = int::arithmetic(
                    BinaryOp::ALL[usize::from(*op)],
                    &self.get(&operands[0])?,
                    &self.get(&operands[1])?,
                );
                result.unwrap_or_else(|Raised| crate::process::out_of_memory())
            }
            &Source::Object(index) => self.objects[index as usize].clone(),
        })
    }

    fn value(&self, source: &Source) -> Value {
        self.get(source).expect("the value is set")
    }

    fn make(&self, object: &Object) -> Value {
        match object {
            Object::Tuple(items) => Tuple::from_fn(items.len(), |index| self.value(&items[index])).into(),
            Object::Complex(parts) => {
                let [real, imag] = parts.each_ref().map(|part| self.value(part).as_float().expect("a part is a float"));
                Complex::new(real, imag).into()
            }
            Object::Method([function, receiver]) => {
                Method { function: self.value(function), receiver: self.value(receiver) }.into()
            }
            Object::Instance { class, fields } => {
                let class = self.data.value(*class).get().expect("the class has been made");
                let instance = Instance::new(class.exact().expect("a class"));
                fields.iter().for_each(|(index, value)| instance.set_field(*index as usize, self.value(value)));
                instance.into()
            }
        }
    }

    fn has_raised(&self, exit: &Exit) -> bool {
        exit.cause == Cause::Reraise || matches!(exit.result, Some(Source::Variant { tag, .. }) if self.word(tag) == 0)
    }

    /// Gives up every count that the exit was passed.
    fn release_all(&self, exit: &Exit) {
        let release = |source: &Source| {
            if let Source::Variant { owned: true, .. } = source {
                self.get(source);
            }
        };
        for frame in &exit.frames {
            frame.registers.iter().map(|(_, source)| source).chain(&frame.held).for_each(release);
        }
        for object in &exit.objects {
            match object {
                Object::Tuple(items) => items.iter().for_each(release),
                Object::Method(parts) | Object::Complex(parts) => parts.iter().for_each(release),
                Object::Instance { fields, .. } => fields.iter().map(|(_, source)| source).for_each(release),
            }
        }
    }

    fn restore(&self, plan: &'static plan::Frame) -> Restored {
        Restored {
            plan,
            registers: plan.registers.iter().map(|(register, source)| (Reg(*register), self.get(source))).collect(),
            held: plan.held.iter().map(|source| self.get(source)).collect(),
            then: plan.then.clone().map(|source| self.value(&source)),
        }
    }
}

/// Nothing is released until every borrowed value has a count of its own.
extern "C" fn take_exit(number: u32, words: *const u64) -> Words {
    let data = data::get().expect("typed code has a plan");
    let record = record(data, number);
    let exit = &record.exit;
    let mut values = Values { data, words, objects: Vec::new() };
    if exit.can_unwind && values.word(exit.entered_with) == 0 && values.has_raised(exit) {
        values.release_all(exit);
        STATE.depth.update(|depth| depth - i64::from(exit.is_counted));
        record.add_to_traceback(0..exit.frames.len() - usize::from(exit.cause == Cause::Reraise));
        return Words(0, 0);
    }
    if exit.cause == Cause::Reraise {
        exceptions::take_exception();
    }
    for object in &exit.objects {
        let made = values.make(object);
        values.objects.push(made);
    }
    let mut frames: Vec<Restored> = exit.frames.iter().rev().map(|frame| values.restore(frame)).collect();
    let result = exit.result.as_ref().map(|source| values.get(source).ok_or(Raised));
    // SAFETY: a body that was entered with a frame passes it on, and that frame is still running.
    let entered_with = unsafe { (values.word(exit.entered_with) as *const Frame).as_ref() };
    drop(values);

    if let Cause::Assumption(index) = exit.cause {
        super::assumptions::revalidate(data, index);
    }
    let outermost = frames.pop().expect("an exit has a frame");
    match data.plan.countdown {
        Some(countdown) => restart_countdown(data.word(countdown)),
        None => record.count(&outermost, result.as_ref().is_some_and(Result::is_err)),
    }
    let Some(frame) = entered_with else {
        STATE.depth.update(|depth| depth - i64::from(exit.is_counted));
        let outcome = run_in_new_frame(outermost, frames, result);
        return outcome.into();
    };
    frame.leave_typed_body();
    let outcome = catch_up(frame, outermost, frames, result);
    Words(if outcome.is_ok() { CONTINUE } else { 0 }, frame.point().0.into())
}

/// In the checking mode, picks how many guards are to hold before the next one fails. That grows with the number that
/// have, so that a long run stays affordable.
fn restart_countdown(countdown: &Cell<u64>) {
    static FAILURES: Global<Cell<u64>> = Global::new(Cell::new(0));
    if countdown.get() == 0 {
        FAILURES.update(|failures| failures + 1);
        let scrambled = FAILURES.get().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        countdown.set(1 + scrambled % (64 + FAILURES.get() / 256));
        crate::core::audit::collect_soon();
    }
}

impl Record {
    /// Notes that the pending exception has passed some of the frames.
    pub(super) fn add_to_traceback(&self, frames: std::ops::Range<usize>) {
        let entry = |frame: &plan::Frame| SharedEntry::new(&routine_of(frame), Point(frame.point));
        let entries = self.traceback.get_or_init(|| self.exit.frames.iter().map(entry).collect());
        entries[frames].iter().rev().for_each(SharedEntry::add);
    }

    fn count(&self, outermost: &Restored, has_raised: bool) {
        self.taken.update(|taken| taken.wrapping_add(1));
        super::trace::note(&self.exit, self.taken.get(), has_raised);
        // A loop's entry compares with values that only an assumption fills in, which typed code may never reach.
        if self.taken.get() == EXITS_BEFORE_CHECKING_ALL && !has_raised && self.exit.cause == Cause::Guard {
            super::assumptions::revalidate_all();
        }
        if self.taken.get().is_multiple_of(EXITS_PER_SAMPLE) && !has_raised && self.exit.cause != Cause::Planned {
            let elapsed = self.sample_start.replace(Instant::now()).elapsed();
            if elapsed < WORTHWHILE_SAMPLE {
                routine_of(outermost.plan).typed.rest.set(ENTRIES_RESTED);
            }
        }
    }
}

pub(super) fn routine_of(frame: &plan::Frame) -> Ref<Routine> {
    Routine::embedded(frame.code.module, frame.code.code)
}

/// `inner` has the frames that are running inside this one, innermost first.
fn run_in_new_frame(restored: Restored, inner: Vec<Restored>, result: Option<PyResult>) -> PyResult {
    // The check at a typed body's entry stands for the generic one, which comes before the frame exists.
    let has_started = restored.plan.point != 0 || result.is_some() || !inner.is_empty();
    if !has_started {
        crate::execution::check_depth()?;
    }
    Frame::with_new(routine_of(restored.plan), |frame| match catch_up(frame, restored, inner, result) {
        Ok(()) => frame.run(),
        Err(Raised) => frame.run_raising(),
    })
}

/// Fills the frame, and finishes the instruction that is under way, if one is.
fn catch_up(frame: &Frame, restored: Restored, mut inner: Vec<Restored>, result: Option<PyResult>) -> PyResult<()> {
    let Restored { plan, registers, held, then } = restored;
    frame.set_point(Point(plan.point));
    registers.into_iter().for_each(|(register, value)| frame.registers()[register.index()].set(value));
    let result = match inner.pop() {
        Some(callee) => run_in_new_frame(callee, inner, result),
        None => match result {
            Some(result) => result,
            None => return Ok(()),
        },
    };
    let result = conclude(result?, then)?;
    plan.takes.iter().for_each(|&register| frame.registers()[register as usize].set(None));
    drop(held);
    plan.destination.into_iter().zip([result]).for_each(|(register, result)| frame.set(Reg(register), result));
    frame.set_point(Point(plan.point + 1));
    Ok(())
}

fn conclude(result: Value, then: Then<Value>) -> PyResult {
    let (binary, declined) = (|op: u8| BinaryOp::ALL[usize::from(op)], result.is_not_implemented());
    match then {
        Then::Construct(instance) => crate::classes::check_initialised(&result).map(|()| instance),
        Then::Binary { op, in_place, left, right } if declined => {
            binary_after_forward(binary(op), in_place, &left, &right)
        }
        Then::InPlace { op, left, right } if declined => binary_after_updating(binary(op), &left, &right),
        Then::Reflected { op, in_place, left, right } if declined => {
            binary_as_last_resort(binary(op), in_place, &left, &right)
        }
        Then::Compare { op, left, right } if declined => {
            compare_after_forward(CompareOp::ALL[usize::from(op)], &left, &right)
        }
        Then::Truth { negated } => Ok((truth(&result)? != negated).into()),
        Then::Bool { negated } => Ok((checked_bool(&result)? != negated).into()),
        Then::Length { is_zero } => {
            let length = checked_length(&result)?;
            Ok(is_zero.map_or(length.into(), |is_zero| ((length == 0) == is_zero).into()))
        }
        _ => Ok(result),
    }
}

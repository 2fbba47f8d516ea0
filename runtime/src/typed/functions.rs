//! The ways into typed bodies from the rest of the runtime.

use nilpy_abi::Flow;
use nilpy_abi::linked::Linked;
use nilpy_abi::plan::{self, CodeRef};
use nilpy_abi::primitive::{CONTINUE, YIELDED};
use nilpy_ir::core::Point;

use super::data;
use super::primitives::Words;
use crate::execution::{Entry, Frame, Function, Routine};
use crate::prelude::*;

type Body = unsafe extern "C" fn(frame: &Frame, point: u64) -> Words;

/// What the optimiser made of a routine.
#[derive(Default)]
pub struct Typed {
    code: Option<CodeRef>,
    plan: Option<&'static plan::Function>,
    entry: Option<Entry>,
    body: Option<Body>,
    /// How many more times to stay in the generic body, as the typed one has been exiting too often to be worth it.
    pub(super) rest: Cell<u32>,
}

impl Typed {
    /// For a code with the globals of its module's first run.
    pub fn of(code: CodeRef) -> Self {
        let plan = data::get().and_then(|data| data.function(code));
        let address = |number: Option<u32>| Some(Linked::get()?.functions()[number? as usize] as usize);
        // SAFETY: the plan numbers the machine functions that have these signatures.
        let (entry, body) = unsafe {
            let entry =
                address(plan.and_then(|plan| plan.entry)).map(|address| std::mem::transmute::<usize, Entry>(address));
            (entry, address(plan.and_then(|plan| plan.body)).map(|address| std::mem::transmute::<usize, Body>(address)))
        };
        Self { code: Some(code), plan, entry, body, rest: Cell::new(0) }
    }
}

/// The code of a function from an embedded module's first run.
pub fn planned_code(function: &Function) -> Option<CodeRef> {
    function.routine.get().typed.code
}

#[inline]
pub fn on_function_created(function: &Ref<Function>) {
    let routine = function.routine.get();
    let Some(plan) = routine.typed.plan else { return };
    function.typed_id.set(plan.id);
    routine.typed.entry.into_iter().for_each(|entry| function.entry.set(entry));
    if let Some((data, record)) = data::get().zip(plan.record) {
        data.value(record).get_or_insert_with(|| function.clone().into());
    }
}

/// Runs the frame's typed body from its point. `Next` leaves the frame where its generic body is to go on.
#[inline(always)]
pub fn enter(frame: &Frame) -> Flow {
    let Routine { typed, .. } = &*frame.routine;
    let Some(body) = typed.body.filter(|_| typed.rest.get() == 0) else {
        typed.rest.update(|rest| rest.saturating_sub(1));
        return Flow::Next;
    };
    // SAFETY: the body was compiled from the frame's code, and checks the point and the registers.
    let Words(tag, payload) = unsafe { body(frame.enter_typed_body(), frame.point().0.into()) };
    frame.leave_typed_body();
    let flow = match tag {
        YIELDED => Flow::Yielded,
        CONTINUE => Flow::Next,
        0 => Flow::Raised,
        _ => {
            // SAFETY: any other result is a variant that the body gives up.
            frame.result.set(Some(unsafe { Value::from_raw(Tag::ALL[tag as usize], payload) }));
            return Flow::Returned;
        }
    };
    frame.set_point(Point(payload as u32));
    flow
}

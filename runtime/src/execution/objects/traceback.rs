//! Traceback objects, and how an exception gathers them.

use nilpy_ir::core::Location;
use nilpy_ir::core::Point;

use super::FrameObject;
use crate::exceptions::{Exception, StopIteration};
use crate::execution::Frame;
use crate::execution::Routine;
use crate::prelude::*;

#[derive(Trace)]
pub struct Traceback {
    pub next: Field<Option<Ref<Traceback>>>,
    pub frame: Ref<FrameObject>,
    pub line: u32,
    /// Twice the index of its place in `Code::locations`, as if each point were a unit of bytecode; or negative.
    offset: i32,
}

/// Notes that the pending exception has come to the frame's point, through any scopes that are inlined there.
pub(in crate::execution) fn add_traceback_entries(frame: &Frame) {
    let (routine, point) = (&frame.routine, frame.point());
    let (mut location, mut index) = (routine.details(point).location, point.0 as usize);
    for scope in routine.scopes_at(location) {
        Traceback::add(FrameObject::of_inlined(frame, scope, location.line), location.line, Some(index));
        if scope.is_generator && exceptions::pending_matches(StopIteration::class()) {
            let Raised = exceptions::raise_from_pending(|| runtime_error!("generator raised StopIteration"));
        }
        index = routine.code.details().points.len() + location.scope.map_or(0, |id| id.into_raw().into_u32() as usize);
        location = scope.caller;
    }
    Traceback::add(frame.object(), routine.code.shift_line(location.line), Some(index));
}

/// The traceback entries for one point of typed code. They share a frame object that has no variables, so they are
/// only for a program that cannot look at it.
pub struct SharedEntry {
    frame: Ref<FrameObject>,
    line: u32,
    point: Point,
}

impl SharedEntry {
    pub fn new(routine: &Ref<Routine>, point: Point) -> Self {
        Self { frame: FrameObject::of_typed(routine, point, None), line: routine.line(point), point }
    }

    pub fn add(&self) {
        Traceback::add(self.frame.clone(), self.line, Some(self.point.0 as usize));
    }
}

impl Traceback {
    /// Puts an entry at the front of the pending exception's traceback. `index` is among the code's locations.
    pub fn add(frame: Ref<FrameObject>, line: u32, index: Option<usize>) {
        let exception = exceptions::take_exception();
        let next = Field::new(Exception::traceback(&exception).downcast_ref());
        Exception::set_traceback(
            &exception,
            Self { next, frame, line, offset: index.map_or(-1, |it| it as i32 * 2) }.into(),
        );
        let Raised = exceptions::restore_exception(exception);
    }

    /// The one entry of an exception that arose where the frame is.
    pub fn at(frame: &Frame) -> Self {
        Self { next: Field::new(None), frame: frame.object(), line: frame.routine.line(frame.point()), offset: -1 }
    }

    pub fn location(&self) -> Option<Location> {
        self.frame.code.encoded().locations().get(usize::try_from(self.offset).ok()? / 2).copied()
    }

    /// This entry and those after it.
    pub fn entries(first: Option<Ref<Self>>) -> impl Iterator<Item = Ref<Self>> {
        std::iter::successors(first, |entry| entry.next.get())
    }
}

#[class("traceback")]
impl Traceback {
    fn __new__(#[named] tb_next: &Value, tb_frame: Ref<FrameObject>, tb_lasti: i32, tb_lineno: i32) -> PyResult<Self> {
        if !tb_next.is_none() && !tb_next.is_a::<Self>() {
            return Err(type_error!("expected traceback object or None, got '{}'", tb_next.type_name()));
        }
        Ok(Self { next: Field::new(tb_next.downcast_ref()), frame: tb_frame, line: tb_lineno as u32, offset: tb_lasti })
    }

    #[getter]
    fn tb_next(&self) -> Option<Ref<Self>> {
        self.next.get()
    }

    #[setter]
    fn set_tb_next(&self, next: Option<&Value>) -> PyResult<()> {
        let next = next.ok_or_else(|| type_error!("can't delete tb_next attribute"))?;
        if !next.is_none() && !next.is_a::<Self>() {
            return Err(type_error!("expected traceback object, got '{}'", next.type_name()));
        }
        if Self::entries(next.downcast_ref()).any(|entry| std::ptr::eq(&*entry, self)) {
            return Err(value_error!("traceback loop detected"));
        }
        self.next.set(next.downcast_ref());
        Ok(())
    }

    #[getter]
    fn tb_frame(&self) -> Ref<FrameObject> {
        self.frame.clone()
    }

    #[getter]
    fn tb_lineno(&self) -> i32 {
        self.line as i32
    }

    #[getter]
    fn tb_lasti(&self) -> i32 {
        self.offset
    }
}

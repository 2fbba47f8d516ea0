//! Frame objects: views of running frames, and what is left of one that a traceback keeps.

use nilpy_ir::core::{CodeKind, InlinedScope, LocalKind, Point};

use super::Code;
use crate::core::VariableCell;
use crate::execution::frame::Link;
use crate::execution::{Frame, Routine, operations};
use crate::prelude::*;

#[derive(Trace)]
pub struct FrameObject {
    pub routine: Ref<Routine>,
    /// The routine's code, unless this stands for an inlined scope.
    pub code: Ref<Code>,
    live: Link,
    /// The namespace of a class body or of `exec`; or what `locals()` gave last.
    namespace: Field<Option<Value>>,
    /// Once the frame has ended: its locals, its line and its caller.
    locals: RefCell<Vec<Option<Value>>>,
    line: Cell<u32>,
    back: Field<Option<Ref<FrameObject>>>,
    trace_function: Field,
}

impl Frame {
    pub fn object(&self) -> Ref<FrameObject> {
        self.object.get_or_insert_with(|| {
            Ref::new(FrameObject { live: Link::to(self), ..FrameObject::ended(&self.routine, 0) })
        })
    }

    pub(in crate::execution) fn set_namespace(&self, namespace: &Value) {
        self.object().namespace.set(Some(namespace.clone()));
    }

    /// Where the name operations work.
    pub(in crate::execution) fn namespace(&self) -> Value {
        self.object.get().and_then(|object| object.namespace.get()).unwrap_or_else(|| (&self.routine.globals).into())
    }

    /// The frame is ending. If its object lives on, that takes over the locals.
    #[inline(never)]
    pub(in crate::execution) fn detach_object(&self) {
        let Some(object) = self.object.take() else { return };
        object.live.clear();
        if object.as_value().reference_count() > Some(1) {
            object.locals.replace(self.registers()[..self.routine.local_count()].iter().map(Field::take).collect());
            object.line.set(self.routine.line(self.point()));
            object.back.set(self.caller().map(Self::object));
        }
    }
}

impl FrameObject {
    /// For a frame that has ended, or never existed.
    pub fn ended(routine: &Ref<Routine>, line: u32) -> Self {
        Self {
            routine: routine.clone(),
            code: routine.code.clone(),
            live: Link::default(),
            namespace: Field::new(None),
            locals: RefCell::default(),
            line: Cell::new(line),
            back: Field::new(None),
            trace_function: Field::default(),
        }
    }

    /// Stands for the frame that an inlined scope would have had.
    pub(super) fn of_inlined(frame: &Frame, scope: &InlinedScope, line: u32) -> Ref<Self> {
        let mut code = Code::clone(&frame.routine.code);
        code.name = Str::interned(&scope.name);
        Ref::new(Self {
            code: Ref::new(code),
            back: Field::new(Some(frame.object())),
            ..Self::ended(&frame.routine, line)
        })
    }

    /// The frame that many calls up from the running one.
    pub fn at_depth(depth: usize) -> Option<Ref<Self>> {
        let innermost = Frame::with_current(|frame| Frame::innermost_object(Some(frame), None));
        std::iter::successors(innermost.unwrap_or_else(|| Frame::innermost_object(None, None)), |object| {
            object.f_back()
        })
        .nth(depth)
    }

    /// Stands for a function that is running as typed code.
    pub(in crate::execution) fn of_typed(routine: &Ref<Routine>, point: Point, back: Option<Ref<Self>>) -> Ref<Self> {
        Ref::new(Self { back: Field::new(back), ..Self::ended(routine, routine.line(point)) })
    }

    fn point(&self) -> Option<Point> {
        self.live.with(Frame::point)
    }

    /// Copies the variables into the namespace.
    fn update_namespace(&self) -> PyResult {
        let outline = &self.routine.code.outline;
        let namespace = self.namespace.get_or_insert_with(|| match outline.kind {
            CodeKind::Module => (&self.routine.globals).into(),
            _ => Dict::new().into(),
        });
        let live =
            self.live.with(|frame| frame.registers().iter().take(outline.locals.len()).map(Field::get).collect());
        let values: Vec<_> = live.unwrap_or_else(|| self.locals.borrow().clone());
        let is_hidden =
            |kind| kind == LocalKind::Inlined || kind != LocalKind::Plain && outline.kind == CodeKind::Class;
        for (index, local) in outline.locals.iter().enumerate().filter(|(_, local)| !is_hidden(local.kind)) {
            let name = Str::interned(&local.name);
            match values.get(index).cloned().flatten().and_then(|value| content(local.kind, value)) {
                Some(value) => set_item(&namespace, &name.as_value(), value)?,
                None => drop(namespace.downcast::<Dict>().and_then(|dict| dict.remove_str(&name))),
            }
        }
        Ok(namespace)
    }
}

/// A generator that has not started has yet to put its parameters in cells.
fn content(kind: LocalKind, register: Value) -> Option<Value> {
    match register.exact::<VariableCell>() {
        Some(cell) if kind != LocalKind::Plain => cell.content.get(),
        _ => Some(register),
    }
}

#[class("frame")]
impl FrameObject {
    fn __repr__(&self, this: &Value) -> PyResult<String> {
        let file = repr(&self.code.filename.as_value())?;
        Ok(format!("<frame at {:#x}, file {file}, line {}, code {}>", this.id(), self.f_lineno(), self.code.name))
    }

    fn clear(&self) -> PyResult<()> {
        if self.live.with(Frame::is_running) == Some(true) {
            return Err(runtime_error!("cannot clear an executing frame"));
        }
        self.locals.take();
        Ok(())
    }

    #[getter]
    pub fn f_back(&self) -> Option<Ref<Self>> {
        self.live
            .with(|frame| {
                if frame.is_running() {
                    Frame::innermost_object(frame.caller(), Some(frame))
                } else {
                    frame.caller().map(Frame::object)
                }
            })
            .unwrap_or_else(|| self.back.get())
    }

    #[getter]
    fn f_code(&self) -> Ref<Code> {
        self.code.clone()
    }

    #[getter]
    fn f_globals(&self) -> Ref<Dict> {
        self.routine.globals.clone()
    }

    #[getter]
    fn f_builtins(&self) -> Ref<Dict> {
        self.routine.builtins.clone()
    }

    #[getter]
    fn f_locals(&self) -> PyResult {
        self.update_namespace()
    }

    #[getter]
    pub fn f_lineno(&self) -> u32 {
        match self.point() {
            Some(_) if self.live.with(Frame::is_unstarted) == Some(true) => {
                self.code.shift_line(self.code.outline.first_line)
            }
            Some(point) => self.routine.line(point),
            None => self.line.get(),
        }
    }

    /// There is no bytecode to index, and `traceback` knows what to do with a negative offset.
    #[getter]
    fn f_lasti(&self) -> i64 {
        -1
    }

    #[getter]
    fn f_trace(&self) -> Value {
        self.trace_function.get()
    }

    #[setter]
    fn set_f_trace(&self, function: Option<Value>) {
        self.trace_function.set(function.unwrap_or_default());
    }
}

/// The globals of the running Python frame.
pub fn current_globals() -> Option<Ref<Dict>> {
    Frame::with_current(|frame| frame.routine.globals.clone())
}

/// The locals of the running Python frame, as `locals()` gives them.
pub fn current_locals() -> PyResult {
    FrameObject::at_depth(0).ok_or_else(|| error!(SystemError, "frame does not exist"))?.update_namespace()
}

/// The `__class__` and first argument of the running Python frame, for a `super()` that was not spelled so.
pub fn implicit_super_arguments() -> PyResult<(Value, Value)> {
    let arguments = Frame::with_current(|frame| {
        let (outline, registers) = (&frame.routine.code.outline, frame.registers());
        if outline.parameters.positional == 0 {
            return Err(runtime_error!("super(): no arguments"));
        }
        let receiver = registers[0].get().and_then(|first| content(outline.locals[0].kind, first));
        let receiver = receiver.ok_or_else(|| runtime_error!("super(): arg[0] deleted"))?;
        let index =
            outline.locals.iter().position(|local| local.kind == LocalKind::Captured && local.name == "__class__");
        let cell = index.and_then(|index| registers[index].get()?.downcast_ref());
        let cell = cell.ok_or_else(|| runtime_error!("super(): __class__ cell not found"))?;
        Ok((operations::super_class(&cell)?, receiver))
    });
    arguments.unwrap_or_else(|| Err(runtime_error!("super(): no current frame")))
}

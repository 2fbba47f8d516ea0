//! Functions. The record of a `def` that runs once is never freed, and its values are not counted.

use std::cell::OnceCell;

use super::{Code, Method};
use crate::core::VariableCell;
use crate::execution::entry::{Entry, generic_entry};
use crate::execution::{Routine, Signature, constant_value, run_in_namespace};
use crate::prelude::*;

/// In `arity`: the parameters are not all positional.
const NEEDS_BINDING: u32 = u32::MAX;

#[derive(Trace)]
#[repr(C)]
pub struct Function {
    pub entry: Cell<Entry>,
    pub(in crate::execution) arity: Cell<u32>,
    pub typed_id: Cell<u32>,
    pub closure: Field<Option<Ref<Tuple>>>,
    pub defaults: Field<Option<Ref<Tuple>>>,
    pub keyword_defaults: Field<Option<Ref<Dict>>>,
    pub routine: Field<Ref<Routine>>,
    dict: Field<Option<Ref<Dict>>>,
    description: OnceCell<Box<Description>>,
}

/// What most functions leave as their code has it.
#[derive(Trace)]
struct Description {
    name: Field<Ref<Str>>,
    qualified_name: Field<Ref<Str>>,
    module: Field,
    doc: Field,
    /// A dict; or names and values in turn, until it is asked for.
    annotations: Field<Option<Value>>,
}

/// What a `def` evaluates.
#[derive(Default)]
pub struct FunctionParts {
    pub defaults: Option<Ref<Tuple>>,
    pub keyword_defaults: Option<Ref<Dict>>,
    /// A tuple of names and values in turn.
    pub annotations: Option<Value>,
    pub closure: Option<Ref<Tuple>>,
}

pub fn make_function(routine: Ref<Routine>, parts: FunctionParts, once: bool) -> Value {
    let function = Function::new(routine, parts);
    let function = if once { crate::core::audit::held_outside(Ref::new_def(function)) } else { Ref::new(function) };
    crate::typed::on_function_created(&function);
    function.into()
}

/// The attribute names that a function stores on its first parameter, in order.
pub fn stored_attributes(function: &Function) -> Vec<Ref<Str>> {
    function.code().outline.stored_attributes.iter().map(|name| Str::interned(name)).collect()
}

/// Runs a class body's function on a namespace, and gives its result.
pub fn run_class_body(body: &Value, namespace: &Value) -> PyResult {
    let body = body.exact::<Function>().ok_or_else(|| type_error!("__build_class__: func must be a function"))?;
    run_in_namespace(body.routine.get(), Some(namespace), body.closure.get())
}

fn arity(code: &Code) -> u32 {
    let parameters = code.outline.parameters;
    if parameters.positional == parameters.count() { parameters.positional } else { NEEDS_BINDING }
}

impl Function {
    #[inline]
    pub fn new(routine: Ref<Routine>, parts: FunctionParts) -> Self {
        let function = Self {
            entry: Cell::new(generic_entry(&routine.code.outline)),
            arity: Cell::new(arity(&routine.code)),
            typed_id: Cell::new(0),
            closure: Field::new(parts.closure),
            defaults: Field::new(parts.defaults),
            keyword_defaults: Field::new(parts.keyword_defaults),
            routine: Field::new(routine),
            dict: Field::new(None),
            description: OnceCell::new(),
        };
        if parts.annotations.is_some() {
            function.description().annotations.set(parts.annotations);
        }
        function
    }

    pub fn code(&self) -> Ref<Code> {
        self.routine.get().code.clone()
    }

    #[inline]
    pub fn signature(&self) -> &'static Signature {
        self.routine.get().code.signature()
    }

    /// Whether that many positional arguments are its parameters, with no binding.
    #[inline(always)]
    pub fn takes_exactly(&self, count: usize) -> bool {
        self.arity.get() as usize == count
    }

    pub fn qualified_name(&self) -> Ref<Str> {
        self.description.get().map_or_else(|| self.code().qualified_name.clone(), |own| own.qualified_name.get())
    }

    /// Its name and qualified name, where they may not be its code's.
    #[inline]
    pub(in crate::execution) fn own_names(&self) -> Option<[Ref<Str>; 2]> {
        self.description.get().map(|own| [own.name.get(), own.qualified_name.get()])
    }

    fn description(&self) -> &Description {
        self.description.get_or_init(|| {
            let routine = self.routine.get();
            Box::new(Description {
                name: routine.code.name.clone().into(),
                qualified_name: routine.code.qualified_name.clone().into(),
                module: routine.module_name.clone().into(),
                doc: routine.code.encoded().doc().as_ref().map(constant_value).unwrap_or_default().into(),
                annotations: Field::new(None),
            })
        })
    }

    /// Its code or its defaults have changed, so no typed body is right for it any more.
    fn become_generic(&self) {
        self.entry.set(generic_entry(&self.code().outline));
        self.arity.set(arity(&self.code()));
        if self.typed_id.replace(0) != 0 {
            crate::typed::reset_assumptions();
        }
    }
}

/// The value to store in an attribute that holds a `T` or `None`.
fn optional<T: crate::core::HeapType>(value: Option<&Value>, attribute: &str) -> PyResult<Option<Ref<T>>> {
    value
        .and_then(Value::non_none)
        .map(|value| required(Some(value), attribute, &T::expected().full_name()))
        .transpose()
}

pub(in crate::execution) fn required<T: crate::core::HeapType>(
    value: Option<&Value>,
    attribute: &str,
    kind: &str,
) -> PyResult<Ref<T>> {
    value.and_then(Value::downcast_ref).ok_or_else(|| type_error!("{attribute} must be set to a {kind} object"))
}

#[class("function", tag = Closure, weakref, dict = dict)]
impl Function {
    fn __new__(
        #[named] code: Ref<Code>,
        globals: &Dict,
        #[none] name: Option<&Value>,
        #[none] argdefs: Option<&Value>,
        #[none] closure: Option<&Value>,
    ) -> PyResult<Self> {
        let defaults =
            argdefs.map(|it| it.downcast_ref().ok_or_else(|| type_error!("arg 4 (defaults) must be None or tuple")));
        let closure = closure
            .map(|it| it.downcast_ref::<Tuple>().ok_or_else(|| type_error!("arg 5 (closure) must be None or tuple")));
        let (defaults, closure, needed) = (defaults.transpose()?, closure.transpose()?, code.capture_count());
        let cells = closure.as_deref().map_or(&[][..], |cells| cells);
        if closure.is_none() && needed > 0 {
            return Err(type_error!("arg 5 (closure) must be tuple"));
        }
        if cells.len() != needed {
            return Err(value_error!("{} requires closure of length {needed}, not {}", code.name, cells.len()));
        }
        if let Some(other) = cells.iter().find(|cell| !cell.is_a::<VariableCell>()) {
            return Err(type_error!("arg 5 (closure) expected cell, found {}", other.type_name()));
        }
        let function =
            Self::new(Routine::new(code, globals), FunctionParts { defaults, closure, ..FunctionParts::default() });
        if let Some(name) = name {
            function
                .description()
                .name
                .set(name.downcast_ref().ok_or_else(|| type_error!("arg 3 (name) must be None or string"))?);
        }
        Ok(function)
    }

    fn __repr__(&self, this: &Value) -> String {
        format!("<function {} at {:#x}>", self.qualified_name(), this.id())
    }

    fn __call__(this: &Value, args: Args) -> PyResult {
        call_with(this, args)
    }

    fn __get__(this: Value, instance: Value, _owner: Option<&Value>) -> Value {
        if instance.is_none() { this } else { Method { function: this, receiver: instance }.into() }
    }

    #[getter]
    fn __code__(&self) -> Ref<Code> {
        self.code()
    }

    #[setter]
    fn set___code__(&self, code: Option<&Value>) -> PyResult<()> {
        let code: Ref<Code> = required(code, "__code__", "code")?;
        let (held, needed) = (self.closure.get().map_or(0, |cells| cells.len()), code.capture_count());
        let name = self.description().name.get();
        if held != needed {
            return Err(value_error!("{name}() requires a code object with {held} free vars, not {needed}"));
        }
        let _old = self.routine.replace(Routine::new(code, &self.__globals__()));
        self.become_generic();
        Ok(())
    }

    #[getter]
    fn __defaults__(&self) -> Option<Ref<Tuple>> {
        self.defaults.get()
    }

    #[setter]
    fn set___defaults__(&self, defaults: Option<&Value>) -> PyResult<()> {
        let _old = self.defaults.replace(optional(defaults, "__defaults__")?);
        self.become_generic();
        Ok(())
    }

    /// Whoever has the dict can change it.
    #[getter]
    fn __kwdefaults__(&self) -> Option<Ref<Dict>> {
        self.keyword_defaults.get().inspect(|_| self.become_generic())
    }

    #[setter]
    fn set___kwdefaults__(&self, defaults: Option<&Value>) -> PyResult<()> {
        let _old = self.keyword_defaults.replace(optional(defaults, "__kwdefaults__")?);
        self.become_generic();
        Ok(())
    }

    #[getter]
    fn __dict__(&self) -> Ref<Dict> {
        self.dict.get_or_insert_with(Dict::new)
    }

    #[setter]
    fn set___dict__(&self, dict: Option<&Value>) -> PyResult<()> {
        let dict = dict.ok_or_else(|| type_error!("cannot delete __dict__"))?;
        let wrong = || type_error!("__dict__ must be set to a dictionary, not a '{}'", dict.type_name());
        self.dict.set(Some(dict.downcast_ref().ok_or_else(wrong)?));
        Ok(())
    }

    #[getter]
    fn __closure__(&self) -> Option<Ref<Tuple>> {
        self.closure.get()
    }

    #[getter]
    fn __globals__(&self) -> Ref<Dict> {
        self.routine.get().globals.clone()
    }

    #[getter]
    fn __builtins__(&self) -> Ref<Dict> {
        self.routine.get().builtins.clone()
    }

    #[getter]
    fn __name__(&self) -> Ref<Str> {
        self.description().name.get()
    }

    #[setter]
    fn set___name__(&self, name: Option<&Value>) -> PyResult<()> {
        required(name, "__name__", "string").map(|name| self.description().name.set(name))
    }

    #[getter]
    fn __qualname__(&self) -> Ref<Str> {
        self.qualified_name()
    }

    #[setter]
    fn set___qualname__(&self, name: Option<&Value>) -> PyResult<()> {
        required(name, "__qualname__", "string").map(|name| self.description().qualified_name.set(name))
    }

    #[getter]
    fn __module__(&self) -> Value {
        self.description().module.get()
    }

    #[setter]
    fn set___module__(&self, module: Option<Value>) {
        self.description().module.set(module.unwrap_or_default());
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.description().doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<Value>) {
        self.description().doc.set(doc.unwrap_or_default());
    }

    #[getter]
    fn __annotations__(&self) -> PyResult {
        let field = &self.description().annotations;
        let annotations = field.get_or_insert_with(|| Dict::new().into());
        let Some(pairs) = annotations.exact::<Tuple>() else { return Ok(annotations) };
        crate::execution::operations::build(nilpy_ir::core::Collection::Dict, pairs)
            .inspect(|dict| field.set(Some(dict.clone())))
    }

    #[setter]
    fn set___annotations__(&self, annotations: Option<&Value>) -> PyResult<()> {
        optional::<Dict>(annotations, "__annotations__")?;
        self.description().annotations.set(annotations.and_then(Value::non_none).cloned());
        Ok(())
    }
}

//! Code objects. They have no bytecode.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use nilpy_ir::core::{self, CodeKind, LocalKind, Op};
use nilpy_ir::embedded::{self, Outline};

use crate::execution::routine::{Details, Prepared};
use crate::execution::{Signature, Unit, constant_value, program};
use crate::prelude::*;

const NO_BYTECODE: &str = "bytecode";

#[derive(Clone, Trace)]
pub struct Code {
    pub unit: Rc<Unit>,
    /// Its place in the unit.
    pub index: u32,
    pub outline: Rc<Outline>,
    pub name: Ref<Str>,
    pub qualified_name: Ref<Str>,
    pub filename: Ref<Str>,
    first_line: u32,
    /// `types.coroutine` has made its generators awaitable.
    pub is_iterable_coroutine: bool,
    signature: OnceCell<&'static Signature>,
    details: OnceCell<Rc<Details>>,
    /// Sites that do not depend on the globals, so that `eval` can run the code again at little cost.
    pub(in crate::execution) shared_sites: OnceCell<Prepared>,
}

/// The bits of `co_flags`.
mod flags {
    pub const FUNCTION: i64 = 0x3;
    pub const STAR: i64 = 0x4;
    pub const DOUBLE_STAR: i64 = 0x8;
    pub const NESTED: i64 = 0x10;
    pub const GENERATOR: i64 = 0x20;
    pub const COROUTINE: i64 = 0x80;
    pub const ITERABLE_COROUTINE: i64 = 0x100;
    pub const ASYNC_GENERATOR: i64 = 0x200;
}

impl Code {
    /// The bit of `co_flags`, and of the flags of `compile`.
    pub const FUTURE_ANNOTATIONS: i64 = 0x100_0000;

    pub fn new(unit: Rc<Unit>, index: u32) -> Ref<Self> {
        let outline = unit.codes.all[index as usize].outline();
        Ref::new(Self {
            name: Str::interned(&outline.name),
            qualified_name: Str::new(&outline.qualified_name),
            filename: unit.path.clone(),
            first_line: outline.first_line,
            is_iterable_coroutine: false,
            signature: OnceCell::new(),
            details: OnceCell::new(),
            shared_sites: OnceCell::new(),
            outline: Rc::new(outline),
            unit,
            index,
        })
    }

    pub(in crate::execution) fn encoded(&self) -> &embedded::Code<'static> {
        &self.unit.codes.all[self.index as usize]
    }

    pub fn decode(&self) -> core::Code {
        self.encoded().decode()
    }

    /// Its generic body's place among the executable's functions.
    pub fn function_number(&self) -> Option<u32> {
        Some(program().modules[self.unit.module? as usize].first_function + self.encoded().function?)
    }

    #[inline]
    pub fn signature(&self) -> &'static Signature {
        self.signature.get_or_init(|| {
            let parameters = self.outline.parameters;
            let named = &self.outline.locals[..(parameters.positional + parameters.keyword_only) as usize];
            Signature::intern(parameters, named.iter().map(|local| Str::interned(&local.name)).collect())
        })
    }

    #[inline]
    pub(in crate::execution) fn details(&self) -> &Details {
        self.details.get_or_init(|| Rc::new(Details::of(self)))
    }

    /// Follows a replaced `co_firstlineno`.
    pub fn shift_line(&self, line: u32) -> u32 {
        line.wrapping_add(self.first_line).wrapping_sub(self.outline.first_line)
    }

    pub fn capture_count(&self) -> usize {
        self.outline.locals.iter().filter(|local| local.kind == LocalKind::Captured).count()
    }

    fn local_names(&self, wanted: impl Fn(usize, LocalKind) -> bool) -> Ref<Tuple> {
        let locals = self.outline.locals.iter().enumerate().filter(|(index, local)| wanted(*index, local.kind));
        locals.map(|(_, local)| Str::interned(&local.name)).collect()
    }

    fn replace_one(&mut self, key: &Str, value: &Value) -> PyResult<()> {
        match &*key.to_str() {
            "co_name" => self.name = value.to()?,
            "co_qualname" => self.qualified_name = value.to()?,
            "co_filename" => self.filename = value.to()?,
            "co_firstlineno" => self.first_line = value.to::<i32>()? as u32,
            "co_flags" if (value.to::<i64>()? ^ self.co_flags()) & !flags::ITERABLE_COROUTINE == 0 => {
                self.is_iterable_coroutine = value.to::<i64>()? & flags::ITERABLE_COROUTINE != 0;
            }
            other if other.starts_with("co_") => halt(format_args!("replacing the {other} of a code object")),
            other => return Err(type_error!("'{other}' is an invalid keyword argument for replace()")),
        }
        Ok(())
    }
}

#[class("code", weakref)]
impl Code {
    fn __new__(_args: Args) -> Value {
        halt(NO_BYTECODE)
    }

    fn __repr__(&self, this: &Value) -> String {
        format!("<code object {} at {:#x}, file \"{}\", line {}>", self.name, this.id(), self.filename, self.first_line)
    }

    fn __eq__(&self, other: &Self) -> bool {
        *self.name == *other.name && self.first_line == other.first_line && self.encoded().is_like(other.encoded())
    }

    fn __hash__(&self) -> i64 {
        self.name.hash()
    }

    fn replace(&self, args: Args) -> PyResult<Self> {
        if !args.positional().is_empty() {
            return Err(type_error!("replace() takes no positional arguments"));
        }
        let mut copy = self.clone();
        args.keywords().try_for_each(|(key, value)| copy.replace_one(key, value))?;
        Ok(copy)
    }

    #[getter]
    fn co_name(&self) -> Ref<Str> {
        self.name.clone()
    }

    #[getter]
    fn co_qualname(&self) -> Ref<Str> {
        self.qualified_name.clone()
    }

    #[getter]
    fn co_filename(&self) -> Ref<Str> {
        self.filename.clone()
    }

    #[getter]
    fn co_firstlineno(&self) -> u32 {
        self.first_line
    }

    #[getter]
    fn co_argcount(&self) -> u32 {
        self.outline.parameters.positional
    }

    #[getter]
    fn co_posonlyargcount(&self) -> u32 {
        self.outline.parameters.positional_only
    }

    #[getter]
    fn co_kwonlyargcount(&self) -> u32 {
        self.outline.parameters.keyword_only
    }

    #[getter]
    fn co_nlocals(&self) -> usize {
        self.co_varnames().len()
    }

    #[getter]
    fn co_varnames(&self) -> Ref<Tuple> {
        self.local_names(|index, kind| kind == LocalKind::Plain || index < self.outline.parameters.count() as usize)
    }

    #[getter]
    fn co_cellvars(&self) -> Ref<Tuple> {
        self.local_names(|_, kind| kind == LocalKind::Cell)
    }

    #[getter]
    fn co_freevars(&self) -> Ref<Tuple> {
        self.local_names(|_, kind| kind == LocalKind::Captured)
    }

    #[getter]
    fn co_flags(&self) -> i64 {
        let Outline { kind, parameters, qualified_name, .. } = &*self.outline;
        let future = if self.unit.codes.future_annotations { Self::FUTURE_ANNOTATIONS } else { 0 };
        let of_kind = match kind {
            CodeKind::Module | CodeKind::Class => return future,
            CodeKind::Function => 0,
            CodeKind::Generator => flags::GENERATOR,
            CodeKind::Coroutine => flags::COROUTINE,
            CodeKind::AsyncGenerator => flags::ASYNC_GENERATOR,
        };
        let optional = [
            (parameters.star, flags::STAR),
            (parameters.double_star, flags::DOUBLE_STAR),
            (qualified_name.contains("<locals>"), flags::NESTED),
            (self.is_iterable_coroutine, flags::ITERABLE_COROUTINE),
        ];
        optional
            .into_iter()
            .filter(|&(is_on, _)| is_on)
            .fold(flags::FUNCTION | future | of_kind, |all, (_, flag)| all | flag)
    }

    /// A function's docstring, or `None`, comes first.
    #[getter]
    fn co_consts(&self) -> Ref<Tuple> {
        let code = self.decode();
        let doc = self.encoded().doc().unwrap_or(core::Constant::None);
        let doc = Some(&doc).filter(|_| !matches!(code.kind, CodeKind::Module | CodeKind::Class));
        let constants = doc.into_iter().chain(code.constants.values().filter(|&constant| Some(constant) != doc));
        let nested = operations(&code).filter_map(|op| match op {
            Op::MakeFunction { code, .. } => Some(Self::new(self.unit.clone(), code.into_raw().into_u32()).into()),
            _ => None,
        });
        constants.map(constant_value).chain(nested).collect()
    }

    #[getter]
    fn co_names(&self) -> Ref<Tuple> {
        let (code, mut seen) = (self.decode(), BTreeSet::new());
        let names = operations(&code).filter_map(|op| match op {
            Op::LoadGlobal(name) | Op::StoreGlobal(name, _) | Op::DeleteGlobal(name) => Some(name),
            Op::LoadName(name) | Op::StoreName(name, _) | Op::DeleteName(name) => Some(name),
            Op::GetAttr { name, .. } | Op::SetAttr { name, .. } | Op::DeleteAttr { name, .. } => Some(name),
            Op::LoadMethod { name, .. } | Op::Import { module: name, .. } | Op::ImportFrom { name, .. } => Some(name),
            _ => None,
        });
        names.filter(|&name| seen.insert(name)).map(|name| Str::interned(name)).collect()
    }

    #[getter]
    #[alias("co_linetable")]
    #[alias("co_lnotab")]
    #[alias("co_exceptiontable")]
    #[alias("co_stacksize")]
    fn co_code(&self) -> Value {
        halt(NO_BYTECODE)
    }

    /// One for each point of the core IR, which is what `tb_lasti` counts.
    fn co_positions(&self) -> PyResult {
        let position = |at: core::Location| {
            let line = self.shift_line(at.line);
            tuple![line, line + at.more_lines, at.column - 1, at.end_column - 1]
        };
        iter(&self.encoded().locations().into_iter().map(position).collect::<Ref<List>>().as_value())
    }

    fn co_lines(&self) -> Value {
        halt(NO_BYTECODE)
    }
}

fn operations(code: &core::Code) -> impl Iterator<Item = &Op> {
    code.graph.iter().flat_map(|(_, block)| &block.insts).map(|inst| &inst.op)
}

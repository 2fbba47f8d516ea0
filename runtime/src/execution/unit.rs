//! The codes of one compiled source, and the table of those that the executable carries.

use std::cell::OnceCell;
use std::rc::Rc;

use nilpy_abi::linked::Linked;
use nilpy_abi::plan::CodeRef;
use nilpy_ir::core::Constant;
use nilpy_ir::embedded::{self, Codes, Program};

use super::record_methods::RecordMethod;
use super::{Code, Routine};
use crate::prelude::*;
use crate::typed::Typed;

pub struct Unit {
    pub(super) codes: Codes<'static>,
    pub(super) path: Ref<Str>,
    /// Its place in the program's table.
    pub module: Option<u32>,
    first_run: OnceCell<FirstRun>,
    /// What its innermost function does, if `dataclasses` wrote it.
    pub(super) record_method: OnceCell<RecordMethod>,
}

/// The globals of an embedded module's first run, and the routines that go with them.
type FirstRun = (Ref<Dict>, Box<[OnceCell<Ref<Routine>>]>);

struct Embedded {
    program: Program<'static>,
    units: Box<[OnceCell<Rc<Unit>>]>,
}

fn embedded() -> &'static Embedded {
    static EMBEDDED: Global<OnceCell<Embedded>> = Global::new(OnceCell::new());
    EMBEDDED.get_or_init(|| {
        let program: Program = Linked::get().map(|linked| embedded::decode(linked.program())).unwrap_or_default();
        Embedded { units: program.modules.iter().map(|_| OnceCell::new()).collect(), program }
    })
}

pub fn program() -> &'static Program<'static> {
    &embedded().program
}

/// The text of an embedded module.
pub fn source_text(module: &embedded::Module) -> String {
    let bytes = miniz_oxide::inflate::decompress_to_vec(module.source).unwrap_or_default();
    String::from_utf8(bytes).unwrap_or_default()
}

impl Unit {
    pub fn new(codes: Codes<'static>, path: Ref<Str>) -> Rc<Self> {
        Rc::new(Self { codes, path, module: None, first_run: OnceCell::new(), record_method: OnceCell::new() })
    }

    /// The unit of a module that was compiled ahead of time.
    pub fn embedded(index: u32) -> &'static Rc<Self> {
        embedded().units[index as usize].get_or_init(|| {
            let module = &program().modules[index as usize];
            let codes = embedded::decode(module.codes);
            Rc::new(Self {
                codes,
                path: Str::new(module.path),
                module: Some(index),
                first_run: OnceCell::new(),
                record_method: OnceCell::new(),
            })
        })
    }

    pub fn body(self: &Rc<Self>) -> Ref<Code> {
        Code::new(self.clone(), self.codes.body)
    }

    /// Gives whether this is the module's first run.
    pub(super) fn start_run(&self, globals: &Dict) -> bool {
        self.first_run.set((globals.to_ref(), self.codes.all.iter().map(|_| OnceCell::new()).collect())).is_ok()
    }

    pub(super) fn routine(self: &Rc<Self>, index: u32, globals: &Dict) -> Ref<Routine> {
        let new = |typed| Routine::with_typed(Code::new(self.clone(), index), globals, typed);
        // What is not compiled mostly runs once, and then its sites can go.
        let is_compiled = self.codes.all[index as usize].function.is_some();
        match (self.first_run.get(), self.module) {
            (Some((first, routines)), Some(module)) if first.is(globals) => {
                let planned = || new(Typed::of(CodeRef { module, code: index }));
                if is_compiled { routines[index as usize].get_or_init(planned).clone() } else { planned() }
            }
            _ => new(Typed::default()),
        }
    }

    pub fn first_globals(&self) -> Option<&Dict> {
        self.first_run.get().map(|(globals, _)| &**globals)
    }
}

impl Routine {
    /// A code of an embedded module that has started to run, with the globals of its first run.
    pub fn embedded(module: u32, code: u32) -> Ref<Self> {
        let unit = Unit::embedded(module);
        unit.routine(code, &unit.first_run.get().expect("the module has started").0)
    }
}

pub fn constant_value(constant: &Constant) -> Value {
    match constant {
        Constant::None => Value::NONE,
        Constant::Ellipsis => Value::ELLIPSIS,
        Constant::Bool(value) => Value::bool(*value),
        Constant::Int(value) => Value::int(*value),
        Constant::BigInt(bytes) => dashu_int::IBig::from_le_bytes(bytes).into(),
        Constant::Float(bits) => Value::float(f64::from_bits(*bits)),
        Constant::Complex(real, imag) => {
            crate::types::complex::Complex { real: f64::from_bits(*real), imag: f64::from_bits(*imag) }.into()
        }
        Constant::Str(text) if Constant::is_interned(text) => Str::interned(text).into(),
        Constant::Str(text) => text.as_str().into(),
        Constant::SurrogateStr(points) => points.iter().copied().collect::<StrBuilder>().into(),
        Constant::Bytes(bytes) => Bytes::new(bytes).into(),
        Constant::Tuple(items) => Tuple::from_fn(items.len(), |index| constant_value(&items[index])).into(),
        // CPython's compiler makes the set twice, the second time in the order of the first.
        Constant::FrozenSet(items) => frozen_set(frozen_set(items.iter().map(constant_value)).iter()).into(),
    }
}

fn frozen_set(items: impl Iterator<Item = Value>) -> Ref<Set> {
    let set = Set::with_frozenness(true);
    items.for_each(|item| set.insert(&item).expect("constants are hashable"));
    set
}

//! A routine: a code together with its globals, which is what caches can be kept for.

#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::rc::Rc;

use nilpy_abi::Flow;
use nilpy_abi::linked::Linked;
use nilpy_ir::core::{Handler, InlinedScope, Location, Point};

use super::site::{Data, Site};
use super::{Code, Frame, Module, handlers, interpreter};
use crate::core::Visitor;
use crate::prelude::*;
use crate::typed::Typed;

/// Runs a frame from the entry of that number, until it has something to hand back.
pub(super) type Body = unsafe extern "C" fn(frame: &Frame, sites: *const Site, entry: u64) -> Flow;

pub struct Routine {
    pub(super) body: Body,
    prepared: OnceCell<Prepared>,
    parameter_count: u32,
    local_count: u32,
    register_count: u32,
    pub typed: Typed,
    pub code: Ref<Code>,
    pub globals: Ref<Dict>,
    pub builtins: Ref<Dict>,
    /// Where `__builtins__` is no plain dict, it is here, and `builtins` is empty.
    pub(super) builtins_mapping: Option<Value>,
    /// The `__module__` of its functions.
    pub(crate) module_name: Value,
}

/// What is decoded at the first call.
#[derive(Clone)]
pub(super) struct Prepared {
    pub sites: Rc<[Site]>,
    pub has_handlers: bool,
    /// The sites point to these.
    pub _constants: Rc<[Value]>,
}

/// What is decoded at the first exception.
pub(super) struct Details {
    pub points: Box<[PointDetails]>,
    inlined_scopes: Box<[InlinedScope]>,
}

impl Details {
    #[cold]
    pub fn of(code: &Code) -> Self {
        let (whole, locations) = (code.decode(), code.encoded().locations());
        let block_points = whole.block_points();
        let handlers = whole.graph.iter().flat_map(|(_, block)| {
            let handler = block.head.handler.map(|handler| (handler, block_points[handler.block.index()]));
            std::iter::repeat_n(handler, block.insts.len() + 1)
        });
        let points = handlers.zip(locations).map(|(handler, location)| PointDetails { location, handler }).collect();
        Self { points, inlined_scopes: whole.inlined_scopes.values().cloned().collect() }
    }
}

pub(super) struct PointDetails {
    pub location: Location,
    /// With the point of its block.
    pub handler: Option<(Handler, Point)>,
}

#[class("routine")]
impl Routine {}

impl Routine {
    pub fn new(code: Ref<Code>, globals: &Dict) -> Ref<Self> {
        Self::with_typed(code, globals, Typed::default())
    }

    pub(super) fn with_typed(code: Ref<Code>, globals: &Dict, typed: Typed) -> Ref<Self> {
        let address = code.function_number().and_then(|number| Linked::get()?.functions().get(number as usize));
        // SAFETY: the compiler gave that number to the code's generic body.
        let native = address.map(|&address| unsafe { std::mem::transmute::<usize, Body>(address as usize) });
        let given = globals.get_str(name!("__builtins__"));
        let given =
            given.map(|given| given.downcast::<Module>().map_or_else(|| given.clone(), |module| module.dict().into()));
        let builtins = given.as_ref().map(|given| Ref::from_exact(given).unwrap_or_else(Dict::new));
        Ref::new(Self {
            body: native.unwrap_or(interpreter::interpret_body),
            prepared: OnceCell::new(),
            parameter_count: code.outline.parameters.count(),
            local_count: code.outline.locals.len() as u32,
            register_count: code.outline.register_count,
            typed,
            code,
            globals: globals.to_ref(),
            builtins: builtins.unwrap_or_else(current_builtins),
            builtins_mapping: given.filter(|given| given.tag() != Tag::Dict),
            module_name: globals.get_str(name!("__name__")).unwrap_or_default(),
        })
    }

    /// The routine of another code of the same module, with the same globals.
    pub(super) fn nested(&self, index: u32) -> Ref<Self> {
        self.code.unit.routine(index, &self.globals)
    }

    #[inline(always)]
    pub(super) fn prepared(&self) -> &Prepared {
        self.prepared.get_or_init(|| handlers::prepare(self))
    }

    #[inline(always)]
    pub fn parameter_count(&self) -> usize {
        self.parameter_count as usize
    }

    #[inline(always)]
    pub fn local_count(&self) -> usize {
        self.local_count as usize
    }

    #[inline(always)]
    pub fn register_count(&self) -> usize {
        self.register_count as usize
    }

    pub(super) fn details(&self, point: Point) -> &PointDetails {
        &self.code.details().points[point.0 as usize]
    }

    /// The inlined scopes around a location, the innermost first.
    pub(super) fn scopes_at(&self, location: Location) -> impl Iterator<Item = &InlinedScope> {
        let scope = |at: Location| Some(&self.code.details().inlined_scopes[at.scope?.into_raw().into_u32() as usize]);
        std::iter::successors(scope(location), move |inner| scope(inner.caller))
    }

    /// The line of the code itself: in an inlined scope, that of the outermost.
    pub fn line(&self, point: Point) -> u32 {
        let location = self.details(point).location;
        self.code.shift_line(self.scopes_at(location).last().map_or(location.line, |scope| scope.caller.line))
    }
}

impl Trace for Routine {
    fn trace(&self, visitor: &mut Visitor) {
        self.code.trace(visitor);
        self.globals.trace(visitor);
        self.builtins.trace(visitor);
        self.builtins_mapping.trace(visitor);
        for site in self.prepared.get().into_iter().flat_map(|prepared| &*prepared.sites) {
            if let Data::Function(function) = &site.data {
                function.routine.trace(visitor);
            }
        }
    }
}

/// What code inherits when its globals have no `__builtins__`.
pub(super) fn current_builtins() -> Ref<Dict> {
    Frame::with_current(|frame| frame.routine.builtins.clone()).unwrap_or_else(|| crate::builtins::namespace().to_ref())
}

//! Decodes a code into sites, each with the handler that does its operation on a frame.
//!
//! A handler is a thin wrapper around a function on values. It releases what it took only on success: when it raises,
//! unwinding clears those temporaries anyway.

mod calls;
mod control;
mod data;
mod quick;
mod variables;

use std::rc::Rc;

use nilpy_abi::Flow;
use nilpy_ir::core::{self, Collection, FrameIntrinsic, Intrinsic, Op, Point, Reg, Terminator};
use nilpy_ir::graph::BlockId;

use super::routine::Prepared;
use super::site::{Data, FunctionSite, Handler, Operand, Register, Site};
use super::{Frame, Routine, constant_value};
use crate::prelude::*;

trait IntoFlow {
    fn into_flow(self) -> Flow;
}

impl IntoFlow for () {
    #[inline(always)]
    fn into_flow(self) -> Flow {
        Flow::Next
    }
}

impl IntoFlow for Flow {
    #[inline(always)]
    fn into_flow(self) -> Flow {
        self
    }
}

impl<T: IntoFlow> IntoFlow for PyResult<T> {
    #[inline(always)]
    fn into_flow(self) -> Flow {
        self.map_or(Flow::Raised, T::into_flow)
    }
}

/// Makes a [`Handler`] of a function that takes the frame, the site, and any constant arguments. With `quick`, it first
/// tries the function of the same name in [`quick`].
macro_rules! handler {
    (quick $module:ident::$function:ident $(, $constant:expr)*) => {{
        extern "C" fn quickly(frame: &Frame, site: &Site) -> Flow {
            match quick::$function(frame, site $(, $constant)*) {
                Some(()) => Flow::Next,
                None => handler!($module::$function $(, $constant)*)(frame, site),
            }
        }
        quickly as Handler
    }};
    ($function:path $(, $constant:expr)*) => {{
        #[inline(never)]
        extern "C" fn handler(frame: &Frame, site: &Site) -> Flow {
            frame.set_site(site);
            $function(frame, site $(, $constant)*).into_flow()
        }
        handler as Handler
    }};
}

/// One handler for each of the variants, so that the operator is a constant in each.
macro_rules! specialised {
    (quick $module:ident::$function:ident, $value:expr, $type:ident: $($variant:ident)+) => {
        match $value { $($type::$variant => handler!(quick $module::$function, $type::$variant),)+ }
    };
    ($function:path, $value:expr, $type:ident: $($variant:ident)+) => {
        match $value { $($type::$variant => handler!($function, $type::$variant),)+ }
    };
}

impl Frame {
    /// Releases the site's first `N` operands, and stores its result.
    #[inline(always)]
    fn finish<const N: usize>(&self, site: &Site, result: impl Into<Value>) {
        let result = result.into();
        site.operands[..N].iter().for_each(|&operand| self.release(operand));
        self.put(site, result);
    }

    #[inline(always)]
    pub(super) fn put(&self, site: &Site, result: Value) {
        if let Some(dst) = site.dst {
            self.at(dst).set(Some(result));
        }
    }

    #[inline(always)]
    fn operand(&self, site: &Site, index: usize) -> &Value {
        self.get(site.operands[index])
    }

    #[inline(always)]
    fn release_all(&self, operands: &[Operand]) {
        operands.iter().for_each(|&operand| self.release(operand));
    }
}

#[cold]
pub(super) fn prepare(routine: &Routine) -> Prepared {
    if let Some(shared) = routine.code.shared_sites.get() {
        return shared.clone();
    }
    let code = routine.code.decode();
    let constants: Rc<[_]> = code.constants.values().map(constant_value).collect();
    let decoder = Decoder { routine, constants: &constants, block_points: code.block_points() };
    let mut decoded = code.graph.iter().flat_map(|(id, block)| {
        let decoder = &decoder;
        let instructions = block.insts.iter().map(|inst| decoder.instruction(inst));
        instructions.chain(std::iter::once_with(move || decoder.terminator(id, &block.end.kind)))
    });
    let mut entries = code.entry_points().into_iter().zip(0..).peekable();
    let sites = (0..decoder.block_points[code.graph.len()].0 + 1).map(|point| {
        let site = decoded.next().unwrap_or_else(|| Site::safe_point(handler!(control::safe_point)));
        Site { entry: entries.next_if(|(at, _)| at.0 == point).map_or(0, |(_, entry)| entry), ..site }
    });
    let has_handlers = code.graph.iter().any(|(_, block)| block.head.handler.is_some());
    let prepared = Prepared { sites: sites.collect(), has_handlers, _constants: constants.clone() };
    let needs_globals = |site: &Site| matches!(site.data, Data::Global { .. } | Data::Function(_));
    if code.kind == core::CodeKind::Module && !prepared.sites.iter().any(needs_globals) {
        routine.code.shared_sites.get_or_init(|| prepared.clone());
    }
    prepared
}

struct Decoder<'a> {
    routine: &'a Routine,
    constants: &'a [Value],
    block_points: Vec<Point>,
}

impl Decoder<'_> {
    fn operand(&self, operand: core::Operand) -> Operand {
        match operand {
            core::Operand::Use(register) => Operand::borrowing(Register::new(register)),
            core::Operand::Take(register) => Operand::taking(Register::new(register)),
            core::Operand::Constant(id) => Operand::constant(&self.constants[id.into_raw().into_u32() as usize]),
        }
    }

    fn operands(&self, operands: &[core::Operand]) -> Box<[Operand]> {
        operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    fn instruction(&self, inst: &core::Inst) -> Site {
        let (mut operands, mut count) = ([Operand::constant(Value::none()); 3], 0);
        inst.op.for_each_operand(|operand| {
            operands.get_mut(count).into_iter().for_each(|place| *place = self.operand(operand));
            count += 1;
        });
        let (handler, data) = self.operation(&inst.op);
        Site { handler, dst: inst.dst.map(Register::new), entry: 0, operands, data }
    }

    fn global(&self, name: &str) -> Data {
        let name = Str::interned(name);
        Data::Global { slot: self.routine.globals.slot(&name), name, builtin: Cell::new(None) }
    }

    fn operation(&self, op: &Op) -> (Handler, Data) {
        let register = |register: &Reg| Data::Register(Register::new(*register));
        let named = |name: &str| Data::Name(Str::interned(name));
        let attribute = |name: &str, receiver: Option<Reg>| Data::Attribute {
            name: Str::interned(name),
            receiver: receiver.map(Register::new),
            cache: AttributeCache::new(),
        };
        match op {
            Op::Move(_) => (handler!(quick variables::move_value), Data::Nothing),
            Op::Clear(local) => (handler!(variables::clear), register(local)),
            Op::CheckBound(local) => (handler!(variables::check_bound), register(local)),
            Op::LoadGlobal(name) => (handler!(quick variables::load_global), self.global(name)),
            Op::StoreGlobal(name, _) => (handler!(variables::store_global), self.global(name)),
            Op::DeleteGlobal(name) => (handler!(variables::delete_global), named(name)),
            Op::LoadName(name) => (handler!(variables::load_name), named(name)),
            Op::StoreName(name, _) => (handler!(variables::store_name), named(name)),
            Op::DeleteName(name) => (handler!(variables::delete_name), named(name)),
            Op::MakeCell(cell) => (handler!(variables::make_cell), register(cell)),
            Op::LoadCell(cell) => (handler!(quick variables::load_cell), register(cell)),
            Op::StoreCell(cell, _) => (handler!(variables::store_cell), register(cell)),
            Op::DeleteCell(cell) => (handler!(variables::delete_cell), register(cell)),
            Op::FrameIntrinsic(FrameIntrinsic::ImportStar, _) => (handler!(variables::import_star), Data::Nothing),
            Op::FrameIntrinsic(FrameIntrinsic::SetUpAnnotations, _) => {
                (handler!(variables::set_up_annotations), Data::Nothing)
            }
            Op::FrameIntrinsic(FrameIntrinsic::LoadNameOrCell, _) => {
                (handler!(variables::load_name_or_cell), Data::Nothing)
            }

            Op::Unary(op, _) => (specialised!(data::unary_operator, op, UnaryOp: Negate Plus Invert), Data::Nothing),
            Op::Binary { op, in_place, .. } => {
                let handler = specialised!(quick data::binary_operator, op, BinaryOp:
                    Add Subtract Multiply MatrixMultiply Divide FloorDivide Modulo Power ShiftLeft ShiftRight And Or Xor);
                (handler, Data::Flag(*in_place))
            }
            Op::Compare { op, .. } => (
                specialised!(quick data::comparison, op, CompareOp: Less LessEqual Equal NotEqual Greater GreaterEqual),
                Data::Nothing,
            ),
            Op::Is { negated, .. } => (handler!(quick data::identity), Data::Flag(*negated)),
            Op::Contains { negated, .. } => (handler!(data::membership), Data::Flag(*negated)),
            Op::Truth { negated, .. } => (handler!(quick data::truth_value), Data::Flag(*negated)),
            Op::GetAttr { name, .. } => (handler!(quick data::get_attribute), attribute(name, None)),
            Op::SetAttr { name, .. } => (handler!(data::set_attribute), attribute(name, None)),
            Op::DeleteAttr { name, .. } => (handler!(data::delete_attribute), named(name)),
            Op::GetItem { .. } => (handler!(quick data::get_element), Data::Nothing),
            Op::SetItem { .. } => (handler!(data::set_element), Data::Nothing),
            Op::DeleteItem { .. } => (handler!(data::delete_element), Data::Nothing),
            Op::SetSlice { bounds: [start, stop, step], value, .. } => {
                (handler!(data::store_slice), Data::Operands(self.operands(&[*start, *stop, *step, *value])))
            }
            Op::GetSlice { bounds, .. } => (handler!(data::slice), Data::Operands(self.operands(bounds))),
            Op::Build(collection, items) => (
                specialised!(data::build, collection, Collection: Tuple List Set Dict Slice String),
                Data::Operands(self.operands(items)),
            ),
            Op::Append(_, collection, _) => (handler!(data::append), register(collection)),
            Op::Format { conversion, spec, .. } => {
                (handler!(data::format_field), Data::Format { conversion: *conversion, has_spec: spec.is_some() })
            }
            Op::Unpack { targets, star, .. } => (
                handler!(data::unpack),
                Data::Unpack { targets: targets.iter().copied().map(Register::new).collect(), star: *star },
            ),

            Op::LoadMethod { name, receiver, .. } => (handler!(calls::method), attribute(name, Some(*receiver))),
            Op::Call { receiver, arguments, keywords, .. } => {
                let (receiver, arguments) = (receiver.map(Register::new), self.operands(arguments));
                let keywords =
                    (!keywords.is_empty()).then(|| keywords.iter().map(|name| Str::interned(name)).collect());
                let handler = match arguments.len() {
                    _ if keywords.is_some() => handler!(calls::any_call),
                    0 => handler!(calls::short_call::<1>),
                    1 => handler!(calls::short_call::<2>),
                    2 => handler!(calls::short_call::<3>),
                    3 => handler!(calls::short_call::<4>),
                    _ => handler!(calls::any_call),
                };
                (handler, Data::Call { receiver, arguments, keywords })
            }
            Op::CallSpread { keywords, .. } => (handler!(calls::spread_call), Data::Flag(keywords.is_some())),
            Op::IsBuiltin(_, name) => (handler!(calls::builtin_test), named(name)),
            Op::Intrinsic(Intrinsic::EnterHandler, _) => {
                (handler!(calls::known_intrinsic, Intrinsic::EnterHandler), Data::Nothing)
            }
            Op::Intrinsic(Intrinsic::LeaveHandler, _) => {
                (handler!(calls::known_intrinsic, Intrinsic::LeaveHandler), Data::Nothing)
            }
            Op::Intrinsic(which, operands) => (handler!(calls::rare), Data::Intrinsic(*which, self.operands(operands))),
            Op::MakeFunction { code, defaults, keyword_defaults, annotations, captures, once } => {
                let site = FunctionSite {
                    code: code.into_raw().into_u32(),
                    routine: Field::new(None),
                    defaults: self.operands(defaults),
                    keyword_defaults: keyword_defaults
                        .iter()
                        .map(|(name, value)| (Str::interned(name), self.operand(*value)))
                        .collect(),
                    annotations: annotations.map(|annotations| self.operand(annotations)),
                    captures: captures.iter().map(|&cell| Operand::borrowing(Register::new(cell))).collect(),
                    once: *once,
                };
                (handler!(calls::function), Data::Function(Box::new(site)))
            }
            Op::MakeClass { name, keywords, once, .. } => (
                handler!(calls::class),
                Data::Class { name: Str::interned(name), has_keywords: keywords.is_some(), once: *once },
            ),
            Op::Import { module, names, level } => {
                let names =
                    names.as_ref().map(|names| names.iter().map(|name| Str::interned(name)).collect::<Ref<Tuple>>());
                (
                    handler!(calls::import),
                    Data::Import { module: Str::interned(module), names: names.into(), level: *level },
                )
            }
            Op::ImportFrom { name, .. } => (handler!(calls::import_name), named(name)),

            Op::IterStart { state, .. } => (handler!(control::iter_start), register(&state.0)),
            Op::ReversedStart { state, .. } => (handler!(control::reversed_start), register(&state.0)),
            Op::RangeStart { state, .. } => (handler!(control::range_start), register(&state.0)),
            Op::IterNext(state) => (handler!(quick control::iter_next), register(&state.0)),
            Op::Yield(_) => (handler!(control::yield_value), Data::Yield),
            Op::Delegate(_) => (handler!(control::delegate), Data::Delegate),
        }
    }

    fn terminator(&self, id: BlockId, terminator: &Terminator) -> Site {
        let distance =
            |to: BlockId| self.block_points[to.index()].0 as i32 - (self.block_points[id.index() + 1].0 as i32 - 1);
        let branch = |register: Option<Reg>, [then, otherwise]: [BlockId; 2]| Data::Branch {
            register: register.map(Register::new),
            then: distance(then),
            otherwise: distance(otherwise),
        };
        let (handler, data) = match *terminator {
            Terminator::Jump(target) => (handler!(control::jump), branch(None, [target; 2])),
            Terminator::Branch { then, otherwise, .. } => (handler!(control::branch), branch(None, [then, otherwise])),
            Terminator::BranchSet { register, then, otherwise } => {
                (handler!(control::branch_set), branch(Some(register), [then, otherwise]))
            }
            Terminator::Return(_) => (handler!(control::return_value), Data::Nothing),
            Terminator::Raise { exception: None, .. } => (handler!(control::raise_again), Data::Nothing),
            Terminator::Raise { cause, .. } => (handler!(control::raise), Data::Flag(cause.is_some())),
            Terminator::Reraise(_) => (handler!(control::reraise), Data::Nothing),
        };
        let mut given = terminator.operands().map(|operand| self.operand(operand));
        let operands = std::array::from_fn(|_| given.next().unwrap_or(Operand::constant(Value::none())));
        Site { handler, dst: None, entry: 0, operands, data }
    }
}

//! Lowers the stepping of `for` loops and of comprehension clauses.
//!
//! A loop over `range`, `reversed`, `enumerate` or `zip`, nested in any way, is fused: it steps the innermost iterables
//! itself, and makes none of those objects. If one of the names turns out not to be the built-in, a fallback makes the
//! real calls, and runs the same body.

use std::ops::Range;

use nilpy_ir::core::{BinaryOp, Collection, Constant, Intrinsic, LoopState, Op, Operand, Reg, Terminator};
use nilpy_ir::graph::BlockId;
use rustpython_parser::ast::Expr;

use super::assignments::fixed_targets;
use super::{Destination, Lowering};
use crate::error::Result;

/// The registers of a [`LoopState`].
const STATE_SIZE: u32 = 3;

/// How an iterable is stepped. Registers are given out in the order of the tree, a counter after its iterable.
enum Plan<'t> {
    Any(&'t Expr),
    Range(&'t [Expr]),
    Reversed(&'t Expr),
    /// With a step of 1.
    ReversedRange(&'t [Expr]),
    Enumerate(Box<Plan<'t>>, Option<&'t Expr>),
    Zip(Vec<Plan<'t>>),
}

/// One step's values, not yet put into tuples.
enum Item {
    One(Reg),
    Several(Vec<Item>),
}

enum Stepping<'t> {
    /// One [`LoopState`].
    Single,
    /// The last register says whether the plan holds; if not, only the first state counts.
    Compound(Plan<'t>),
    Async,
}

/// A loop that has been started.
pub struct Iteration<'t> {
    pub registers: Range<Reg>,
    stepping: Stepping<'t>,
}

impl Plan<'_> {
    fn size(&self) -> u32 {
        match self {
            Self::Enumerate(inner, _) => inner.size() + 1,
            Self::Zip(parts) => parts.iter().map(Self::size).sum(),
            _ => STATE_SIZE,
        }
    }

    fn is_compound(&self) -> bool {
        matches!(self, Self::Enumerate(..) | Self::Zip(_))
    }

    fn builtins(&self) -> Vec<&'static str> {
        match self {
            Self::Any(_) => Vec::new(),
            Self::Range(_) => vec!["range"],
            Self::Reversed(_) => vec!["reversed"],
            Self::ReversedRange(_) => vec!["reversed", "range"],
            Self::Enumerate(inner, _) => ["enumerate"].into_iter().chain(inner.builtins()).collect(),
            Self::Zip(parts) => ["zip"].into_iter().chain(parts.iter().flat_map(Self::builtins)).collect(),
        }
    }
}

impl<'t> Iteration<'t> {
    /// For a state that is already in the registers from `first` on.
    pub fn started(first: Reg, is_async: bool) -> Self {
        let (size, stepping) = if is_async { (1, Stepping::Async) } else { (STATE_SIZE, Stepping::Single) };
        Self { registers: first..Reg(first.0 + size), stepping }
    }

    pub fn each_register(&self) -> impl Iterator<Item = Reg> + use<> {
        (self.registers.start.0..self.registers.end.0).map(Reg)
    }
}

impl<'t> Lowering<'t, '_> {
    pub fn start_iteration(&mut self, iterable: &'t Expr, is_async: bool) -> Result<Iteration<'t>> {
        self.start_planned(iterable, self.plan(iterable), is_async)
    }

    /// For a loop that goes on in another frame, whose code is the same for every iterable.
    pub fn start_single_iteration(&mut self, iterable: &'t Expr, is_async: bool) -> Result<Iteration<'t>> {
        let plan = Some(self.plan(iterable)).filter(|plan| !plan.is_compound());
        self.start_planned(iterable, plan.unwrap_or(Plan::Any(iterable)), is_async)
    }

    fn plan(&self, iterable: &'t Expr) -> Plan<'t> {
        let Some(call) = iterable.as_call_expr().filter(|_| self.unit.options.fuse && !self.in_fallback) else {
            return Plan::Any(iterable);
        };
        let is_builtin = |name: &&str| self.unit.scopes.means_builtin(self.scope, name);
        let name = call.func.as_name_expr().map(|name| name.id.as_str()).filter(is_builtin);
        let name = name.filter(|_| !call.args.iter().any(Expr::is_starred_expr));
        match (name, &call.args[..], &call.keywords[..]) {
            (Some("range"), bounds @ ([_] | [_, _] | [_, _, _]), []) => Plan::Range(bounds),
            (Some("reversed"), [sequence], []) => match self.plan(sequence) {
                Plan::Range(bounds @ ([_] | [_, _])) => Plan::ReversedRange(bounds),
                _ => Plan::Reversed(sequence),
            },
            (Some("enumerate"), [inner] | [inner, _], []) => Plan::Enumerate(self.plan(inner).into(), call.args.get(1)),
            (Some("enumerate"), [inner], [start]) if start.arg.as_deref() == Some("start") => {
                Plan::Enumerate(self.plan(inner).into(), Some(&start.value))
            }
            (Some("zip"), parts @ [_, ..], []) => Plan::Zip(parts.iter().map(|part| self.plan(part)).collect()),
            _ => Plan::Any(iterable),
        }
    }

    fn start_planned(&mut self, iterable: &'t Expr, plan: Plan<'t>, is_async: bool) -> Result<Iteration<'t>> {
        let first = self.out.top();
        if is_async {
            let iterable = self.value(iterable)?;
            self.out.assign(first, Op::Intrinsic(Intrinsic::AsyncIterator, vec![iterable]));
            return Ok(Iteration::started(first, true));
        }
        let end = Reg(first.0 + plan.size() + u32::from(plan.is_compound()));
        let floor = self.out.reserve(end.0 - first.0);
        let (fallback, started) = (self.out.label(), self.out.join_label());
        for name in plan.builtins() {
            let callee = self.load(name, Destination::Anywhere);
            self.require_builtin(callee, name, fallback);
        }
        let last = self.start(&plan, first)?;
        self.start_late(last);
        if !matches!(plan, Plan::Any(_)) {
            self.mark_fused(first.0 + plan.size()..end.0, true);
            self.out.jump(started);
            self.out.place(fallback);
            let real = self.as_fallback(|this| this.start(&Plan::Any(iterable), first))?;
            self.start_late(real);
            self.mark_fused(first.0 + STATE_SIZE..end.0, false);
            self.out.place(started);
        }
        self.out.release(floor);
        let stepping = if plan.is_compound() { Stepping::Compound(plan) } else { Stepping::Single };
        Ok(Iteration { registers: first..end, stepping })
    }

    pub fn require_builtin(&mut self, callee: Operand, name: &str, otherwise: BlockId) {
        let is_original = self.out.value(Op::IsBuiltin(callee, name.into()));
        self.out.require(is_original, otherwise);
    }

    fn mark_fused(&mut self, registers: Range<u32>, is_fused: bool) {
        for register in registers {
            let flag = self.out.constant(Constant::Bool(is_fused));
            self.out.assign(Reg(register), Op::Move(flag));
        }
    }

    /// Evaluates the iterable. A plain one is started by the call around it, after that call's other arguments, so its
    /// `IterStart` is given back.
    fn start(&mut self, plan: &Plan<'t>, first: Reg) -> Result<Option<Op>> {
        let state = LoopState(first);
        match *plan {
            Plan::Any(iterable) => return Ok(Some(Op::IterStart { iterable: self.container(iterable)?, state })),
            Plan::Range(arguments) => {
                let bounds = self.range_bounds(arguments)?;
                self.out.effect(Op::RangeStart { bounds, state });
            }
            Plan::Reversed(sequence) => {
                let sequence = self.value(sequence)?;
                self.out.effect(Op::ReversedStart { sequence, state });
            }
            Plan::ReversedRange(arguments) => {
                let [start, stop, one] = self.range_bounds(arguments)?;
                let [before_start, last] = [start, stop].map(|bound| {
                    let left = self.intrinsic(Intrinsic::Index, [bound]);
                    self.out.value(Op::Binary { op: BinaryOp::Subtract, in_place: false, left, right: one })
                });
                let bounds = [last, before_start, self.out.int(-1)];
                self.out.effect(Op::RangeStart { bounds, state });
            }
            Plan::Enumerate(ref inner, start) => {
                let late = self.start(inner, first)?;
                let start = match start {
                    Some(start) => Op::Intrinsic(Intrinsic::Index, vec![self.value(start)?]),
                    None => Op::Move(self.out.int(0)),
                };
                self.out.assign(Reg(first.0 + inner.size()), start);
                self.start_late(late);
            }
            Plan::Zip(ref parts) => {
                let late =
                    placed(parts, first).map(|(part, first)| self.start(part, first)).collect::<Result<Vec<_>>>()?;
                late.into_iter().for_each(|late| self.start_late(late));
            }
        }
        Ok(None)
    }

    fn start_late(&mut self, start: Option<Op>) {
        start.into_iter().for_each(|start| self.out.effect(start));
    }

    fn range_bounds(&mut self, arguments: &'t [Expr]) -> Result<[Operand; 3]> {
        let given = self.values(arguments)?;
        Ok(match given[..] {
            [stop] => [self.out.int(0), stop, self.out.int(1)],
            [start, stop] => [start, stop, self.out.int(1)],
            _ => [given[0], given[1], given[2]],
        })
    }

    /// Lowers the loop, and goes on where it runs out. `body` is given the header.
    pub fn iterate(
        &mut self,
        iteration: Iteration<'t>,
        target: &'t Expr,
        body: impl FnOnce(&mut Self, BlockId) -> Result,
    ) -> Result {
        let (first, location) = (iteration.registers.start, self.out.location);
        let exhausted = self.out.label_without(iteration.each_register());
        let header = self.out.loop_header();
        self.repeatedly(|this| {
            let item = match iteration.stepping {
                Stepping::Async => this.async_next(first, exhausted),
                _ => this.next(first, exhausted),
            };
            if let Stepping::Compound(plan) = &iteration.stepping {
                let (fallback, assigned) = (this.out.label(), this.out.join_label());
                this.out.require(Operand::Use(Reg(first.0 + plan.size())), fallback);
                let items = this.step(plan, first, &mut Some(item), exhausted);
                this.assign_item(target, items)?;
                this.out.jump(assigned);
                this.out.place(fallback);
                this.as_fallback(|this| this.assign(target, Operand::Take(item)))?;
                this.out.place(assigned);
            } else {
                this.assign(target, Operand::Take(item))?;
            }
            body(this, header)
        })?;
        self.out.location = location;
        self.out.jump(header);
        self.out.place(exhausted);
        Ok(())
    }

    fn next(&mut self, state: Reg, exhausted: BlockId) -> Reg {
        let item = self.out.temporary(Op::IterNext(LoopState(state)));
        self.out.require_set(item, exhausted);
        item
    }

    fn async_next(&mut self, iterator: Reg, exhausted: BlockId) -> Reg {
        let (outer, handler, arrived) = (self.out.handler(), self.out.push_handler(), self.out.join_label());
        let item = self.delegate(Intrinsic::AsyncNext, vec![Operand::Use(iterator)]);
        self.out.set_handler(outer);
        self.out.jump(arrived);
        self.out.place(handler.block);
        let (failed, ends) =
            (self.out.label(), self.intrinsic(Intrinsic::IsStopAsyncIteration, [Operand::Use(handler.exception)]));
        self.out.branch(ends, exhausted, failed);
        self.out.place(failed);
        self.out.end(Terminator::Reraise(Operand::Take(handler.exception)));
        self.out.place(arrived);
        self.out.own(item)
    }

    /// `stepped` is the item of the first state, which the fallback shares.
    fn step(&mut self, plan: &Plan, first: Reg, stepped: &mut Option<Reg>, exhausted: BlockId) -> Item {
        match plan {
            Plan::Enumerate(inner, _) => {
                let item = self.step(inner, first, stepped, exhausted);
                let (counter, one) = (Reg(first.0 + inner.size()), self.out.int(1));
                let left = Operand::Use(counter);
                let index = self.out.own(left);
                self.out.assign(counter, Op::Binary { op: BinaryOp::Add, in_place: false, left, right: one });
                Item::Several(vec![Item::One(index), item])
            }
            Plan::Zip(parts) => Item::Several(
                placed(parts, first).map(|(part, first)| self.step(part, first, stepped, exhausted)).collect(),
            ),
            _ => Item::One(stepped.take().unwrap_or_else(|| self.next(first, exhausted))),
        }
    }

    fn assign_item(&mut self, target: &'t Expr, item: Item) -> Result {
        match (fixed_targets(target), item) {
            (Some(targets), Item::Several(items)) if targets.len() == items.len() => {
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign_item(target, item))
            }
            (_, item) => {
                let value = self.build_item(item);
                self.assign(target, value)
            }
        }
    }

    fn build_item(&mut self, item: Item) -> Operand {
        match item {
            Item::One(register) => Operand::Take(register),
            Item::Several(items) => {
                let operands = items.into_iter().map(|item| self.build_item(item)).collect();
                self.out.value(Op::Build(Collection::Tuple, operands))
            }
        }
    }
}

/// Each part with its first register.
fn placed<'p, 't>(parts: &'p [Plan<'t>], first: Reg) -> impl Iterator<Item = (&'p Plan<'t>, Reg)> {
    parts.iter().scan(first.0, |next, part| Some((part, Reg(std::mem::replace(next, *next + part.size())))))
}

//! Lowers comprehensions and generator expressions: as a function that is called at once, or inline.

use nilpy_ir::core::{
    BinaryOp, Collection, CompareOp, Constant, InlinedScope, Intrinsic, Op, Operand, Parameters, Reg,
};
use rustpython_parser::ast::{self, Ranged};

use super::calls::{keyword_names, plain_call};
use super::iteration::Iteration;
use super::variables::BEST;
use super::{Destination, Lowering, Outline, lower_code};
use crate::error::Result;
use crate::scopes::{Consumer, ScopeId};
use crate::syntax::walk::{Comprehension, ComprehensionKind};

/// Does something with the operands of one element: a value, or a key and a value.
type Sink<'s, L> = &'s mut dyn FnMut(&mut L, Vec<Operand>);

impl<'t> Lowering<'t, '_> {
    pub fn comprehension(&mut self, node: Comprehension<'t>) -> Result<Operand> {
        match collection(node.kind) {
            Some(collection) if self.unit.scopes.all[self.scope_of(node)].is_inlined => {
                let result = self.out.temporary(Op::Build(collection, Vec::new()));
                let iteration = self.start_iteration(&node.clauses[0].iter, false)?;
                self.inline(node, iteration, &mut |this, element| {
                    this.out.effect(Op::Append(collection, result, element))
                })?;
                Ok(Operand::Take(result))
            }
            _ => self.call_comprehension(node),
        }
    }

    fn scope_of(&self, node: Comprehension) -> ScopeId {
        self.unit.scopes.at(node.node.range())
    }

    /// The parent starts the first loop, and passes its state.
    fn call_comprehension(&mut self, node: Comprehension<'t>) -> Result<Operand> {
        let (scope, is_async) = (self.scope_of(node), node.clauses[0].is_async);
        let iteration = self.start_single_iteration(&node.clauses[0].iter, is_async)?;
        let state: Vec<_> = iteration.each_register().map(Operand::Take).collect();
        let parameters = Parameters { positional: state.len() as u32, ..Parameters::default() };
        let outline = Outline { parameters, ..Outline::new(scope, node.node.start()) };
        let code = lower_code(self.unit, self.codes, outline, |this| this.comprehension_body(node, parameters))?;
        let function = self.bare_function(code, scope);
        let result = self.out.value(plain_call(function, state));
        let is_awaited = self.unit.scopes.all[scope].is_coroutine && node.kind != ComprehensionKind::Generator;
        Ok(if is_awaited { self.delegate(Intrinsic::Awaitable, vec![result]) } else { result })
    }

    fn comprehension_body(&mut self, node: Comprehension<'t>, parameters: Parameters) -> Result {
        let result = collection(node.kind).map(|kind| (kind, self.out.temporary(Op::Build(kind, Vec::new()))));
        let iteration = Iteration::started(self.out.top(), node.clauses[0].is_async);
        for parameter in 0..parameters.positional {
            self.out.own(Operand::Use(Reg(parameter)));
        }
        self.clauses(node, 0, iteration, &mut |this, element| match result {
            Some((collection, result)) => this.out.effect(Op::Append(collection, result, element)),
            None => this.out.effect(Op::Yield(element[0])),
        })?;
        match result {
            Some((_, result)) => self.return_value(Operand::Take(result)),
            None => self.return_none(),
        }
        Ok(())
    }

    fn clauses(&mut self, node: Comprehension<'t>, index: usize, iteration: Iteration<'t>, sink: Sink<Self>) -> Result {
        let clause = &node.clauses[index];
        self.iterate(iteration, &clause.target, |this, header| {
            clause.ifs.iter().try_for_each(|test| this.require(test, header))?;
            if let Some(next) = node.clauses.get(index + 1) {
                let iteration = this.start_iteration(&next.iter, next.is_async)?;
                return this.clauses(node, index + 1, iteration, sink);
            }
            let element = this.values(node.key.into_iter().chain([node.element]))?;
            sink(this, element);
            Ok(())
        })
    }

    /// Runs the loops in this frame. The sink may leave them early, by a jump to a label made before `iteration`.
    fn inline_loops(&mut self, node: Comprehension<'t>, iteration: Iteration<'t>, sink: Sink<Self>) -> Result {
        let (outer, caller, scope) = (self.scope, self.out.location, self.scope_of(node));
        for variable in self.inlined_variables(scope) {
            // An exception may have left a value from last time.
            if self.out.handler().is_some() {
                self.out.clear(variable.register);
            }
            if variable.is_cell {
                self.out.effect(Op::MakeCell(variable.register));
            }
        }
        let is_generator = node.kind == ComprehensionKind::Generator;
        let inlined =
            self.inlined_scopes.alloc(InlinedScope { name: node.kind.code_name().into(), caller, is_generator });
        (self.scope, self.out.location.scope) = (scope, Some(inlined));
        self.locate(node.node);
        self.clauses(node, 0, iteration, &mut |this, element| {
            // What consumes a generator runs outside it.
            let location = this.out.location;
            this.out.location = if is_generator { caller } else { location };
            sink(this, element);
            this.out.location = location;
        })?;
        (self.scope, self.out.location) = (outer, caller);
        Ok(())
    }

    fn inline(&mut self, node: Comprehension<'t>, iteration: Iteration<'t>, sink: Sink<Self>) -> Result {
        self.inline_loops(node, iteration, sink)?;
        self.clear_inlined_variables(node);
        Ok(())
    }

    fn clear_inlined_variables(&mut self, node: Comprehension) {
        self.inlined_variables(self.scope_of(node)).into_iter().for_each(|variable| self.out.clear(variable.register));
    }

    /// Lowers a call such as `sum(x * x for x in xs)` to a loop, with the real call in case `sum` has been replaced.
    pub fn consume(&mut self, call: &'t ast::ExprCall, node: Comprehension<'t>) -> Result<Operand> {
        let consumer =
            self.unit.scopes.all[self.scope_of(node)].consumer.expect("only a consumed generator is inlined");
        let callee = self.value(&call.func)?;
        let (result, done) = (self.out.own(callee), self.out.join_label());
        let (callee, fallback) = (Operand::Use(result), self.out.label());
        if let Some(name) = consumer.builtin_name() {
            self.require_builtin(callee, name, fallback);
        }
        let fused = self.consume_inline(consumer, callee, call, node)?;
        self.finish(fused, Destination::Register(result));
        if consumer.builtin_name().is_some() {
            self.out.jump(done);
            self.out.place(fallback);
            let generator = self.as_fallback(|this| this.call_comprehension(node))?;
            let real = self.call_consumer(callee, generator.borrowed(), call)?;
            self.out.assign(result, real);
            self.out.effect(Op::Intrinsic(Intrinsic::CheckNotKept, vec![generator]));
            self.out.place(done);
        }
        Ok(Operand::Take(result))
    }

    fn call_consumer(&mut self, callee: Operand, first: Operand, call: &'t ast::ExprCall) -> Result<Op> {
        let others = self.values(call.args[1..].iter().chain(call.keywords.iter().map(|keyword| &keyword.value)))?;
        Ok(Op::Call {
            callee,
            receiver: None,
            arguments: [vec![first], others].concat(),
            keywords: keyword_names(call),
        })
    }

    fn consume_inline(
        &mut self,
        consumer: Consumer,
        callee: Operand,
        call: &'t ast::ExprCall,
        node: Comprehension<'t>,
    ) -> Result<Op> {
        let collection = if consumer == Consumer::Set { Collection::Set } else { Collection::List };
        match consumer {
            Consumer::Sum => return self.inline_sum(call, node),
            Consumer::Any | Consumer::All => return self.inline_search(consumer == Consumer::Any, node),
            Consumer::Min => return self.inline_choice(Some(CompareOp::Less), callee, call, node),
            Consumer::Max => return self.inline_choice(Some(CompareOp::Greater), callee, call, node),
            Consumer::Next => return self.inline_choice(None, callee, call, node),
            Consumer::List | Consumer::Tuple | Consumer::Set | Consumer::Sorted | Consumer::Join => {}
        }
        let items = self.out.temporary(Op::Build(collection, Vec::new()));
        let iteration = self.start_iteration(&node.clauses[0].iter, false)?;
        let on_items = self.call_consumer(callee, Operand::Take(items), call)?;
        self.inline(node, iteration, &mut |this, element| this.out.effect(Op::Append(collection, items, element)))?;
        Ok(match consumer {
            Consumer::List | Consumer::Set => Op::Move(Operand::Take(items)),
            Consumer::Tuple => Op::Intrinsic(Intrinsic::ListToTuple, vec![Operand::Take(items)]),
            _ => on_items,
        })
    }

    fn inline_sum(&mut self, call: &'t ast::ExprCall, node: Comprehension<'t>) -> Result<Op> {
        let start = match call.args.get(1) {
            Some(constant) => self.value(constant)?,
            None => self.out.int(0),
        };
        let total = self.out.own(start);
        let iteration = self.start_iteration(&node.clauses[0].iter, false)?;
        self.inline(node, iteration, &mut |this, element| {
            let (op, left) = (BinaryOp::Add, Operand::Use(total));
            this.out.assign(total, Op::Binary { op, in_place: false, left, right: element[0] });
        })?;
        Ok(Op::Move(Operand::Take(total)))
    }

    /// `any` looks for a true element, and `all` for a false one. The answer is then `wanted`.
    fn inline_search(&mut self, wanted: bool, node: Comprehension<'t>) -> Result<Op> {
        let (answer, found, done) = (self.out.top(), self.out.label(), self.out.join_label());
        let iteration = self.start_iteration(&node.clauses[0].iter, false)?;
        self.inline_loops(node, iteration, &mut |this, element| {
            let goes_on = this.out.value(Op::Truth { negated: wanted, value: element[0] });
            this.out.require(goes_on, found);
        })?;
        for (outcome, next) in [(!wanted, found), (wanted, done)] {
            let outcome = self.out.constant(Constant::Bool(outcome));
            self.out.assign(answer, Op::Move(outcome));
            self.out.jump(done);
            self.out.place(next);
        }
        self.clear_inlined_variables(node);
        Ok(Op::Move(Operand::Take(answer)))
    }

    /// Gives the element that `beats` the others, or else the first. With none, the built-in gives the default or the
    /// error.
    fn inline_choice(
        &mut self,
        beats: Option<CompareOp>,
        callee: Operand,
        call: &'t ast::ExprCall,
        node: Comprehension<'t>,
    ) -> Result<Op> {
        let best = self.variables.get(self.scope_of(node), &BEST.into()).expect("it was laid out").register;
        let result = self.out.top();
        let floor = self.out.reserve(1);
        let iteration = self.start_iteration(&node.clauses[0].iter, false)?;
        let nothing = self.out.constant(Constant::Tuple(Vec::new()));
        let mut on_nothing = self.call_consumer(callee, nothing, call)?;
        self.out.clear(best);
        let chosen = beats.is_none().then(|| self.out.label_without(iteration.each_register()));
        self.inline_loops(node, iteration, &mut |this, element| {
            let Some(op) = beats else {
                this.out.assign(best, Op::Move(element[0]));
                return chosen.into_iter().for_each(|chosen| this.out.jump(chosen));
            };
            let (next, replace) = (this.out.label_without(element[0].register()), this.out.label());
            this.out.require_set(best, replace);
            let is_better = this.truth_of(Op::Compare { op, left: element[0].borrowed(), right: Operand::Use(best) });
            this.out.branch(is_better, replace, next);
            this.out.place(replace);
            this.out.assign(best, Op::Move(element[0]));
            this.out.place(next);
        })?;
        chosen.into_iter().for_each(|chosen| self.out.place(chosen));
        self.clear_inlined_variables(node);
        let (empty, done) = (self.out.label(), self.out.join_label());
        self.out.require_set(best, empty);
        self.out.clear_where(|register| register > result);
        self.out.assign(result, Op::Move(Operand::Use(best)));
        self.out.clear(best);
        self.out.jump(done);
        self.out.place(empty);
        if let (None, Op::Call { arguments, .. }) = (beats, &mut on_nothing) {
            arguments[0] = self.intrinsic(Intrinsic::YieldFromIterator, [nothing]);
        }
        self.out.assign(result, on_nothing);
        self.out.place(done);
        self.out.release(floor);
        Ok(Op::Move(Operand::Take(result)))
    }
}

fn collection(kind: ComprehensionKind) -> Option<Collection> {
    match kind {
        ComprehensionKind::List => Some(Collection::List),
        ComprehensionKind::Set => Some(Collection::Set),
        ComprehensionKind::Dict => Some(Collection::Dict),
        ComprehensionKind::Generator => None,
    }
}

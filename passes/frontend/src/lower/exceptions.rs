//! Lowers `try` and `with`. A `finally` body is copied to each way out.

use nilpy_ir::core::{Collection, Handler, Intrinsic, Op, Operand, Reg, Terminator};
use nilpy_ir::graph::BlockId;
use rustpython_parser::ast::{self, Stmt};

use super::Lowering;
use super::calls::plain_call;
use super::unwinding::Leaving;
use crate::error::Result;
use crate::syntax::walk::Try;

/// The state while an exception is being handled.
#[derive(Clone, Copy)]
struct Handling {
    exception: Reg,
    previous: Reg,
    /// Restores `previous` if handling raises.
    clean_up: Handler,
    outer: Option<Handler>,
}

impl Handling {
    fn leaving<'t>(self) -> Leaving<'t> {
        Leaving::Handling { exception: self.exception, previous: self.previous }
    }
}

impl<'t> Lowering<'t, '_> {
    pub fn try_statement(&mut self, node: Try<'t>) -> Result {
        if node.finally.is_empty() {
            return self.try_except(node);
        }
        let done = self.out.label();
        let handler = self.protected(Leaving::Finally(node.finally), |this| match node.handlers {
            [] => this.statements(node.body),
            _ => this.try_except(node),
        })?;
        self.statements(node.finally)?;
        self.out.jump(done);
        self.handle(handler, |this, handling| {
            this.enclosed_in(handling.outer, handling.leaving(), |this| {
                this.repeatedly(|this| this.statements(node.finally))?;
                this.reraise(Operand::Use(handling.exception));
                Ok(())
            })
        })?;
        self.out.place(done);
        Ok(())
    }

    /// Places the handler, and lowers `body`, which must not fall off its end, with the exception being handled.
    fn handle(&mut self, handler: Handler, body: impl FnOnce(&mut Self, Handling) -> Result) -> Result {
        let (exception, outer) = (handler.exception, self.out.handler());
        self.out.place(handler.block);
        let previous = self.out.temporary(Op::Intrinsic(Intrinsic::EnterHandler, vec![Operand::Use(exception)]));
        let handling = Handling { exception, previous, clean_up: self.out.push_handler(), outer };
        body(self, handling)?;
        self.out.set_handler(outer);
        self.out.place(handling.clean_up.block);
        self.leave(&handling.leaving())?;
        self.reraise(Operand::Take(handling.clean_up.exception));
        Ok(())
    }

    fn reraise(&mut self, exception: Operand) {
        self.out.end(Terminator::Reraise(exception));
    }

    fn try_except(&mut self, node: Try<'t>) -> Result {
        let done = self.out.label();
        let handler = self.protected(Leaving::Try, |this| this.statements(node.body))?;
        self.statements(node.otherwise)?;
        self.out.jump(done);
        let clauses = node.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(clause)| clause);
        self.handle(handler, |this, handling| {
            if node.is_star {
                return this.except_star_clauses(clauses, handling, done);
            }
            clauses.into_iter().try_for_each(|clause| this.except_clause(clause, handling, done))?;
            this.reraise(Operand::Use(handling.exception));
            Ok(())
        })?;
        self.out.place(done);
        Ok(())
    }

    fn except_clause(
        &mut self,
        clause: &'t ast::ExceptHandlerExceptHandler,
        handling: Handling,
        done: BlockId,
    ) -> Result {
        let Handling { exception, previous, clean_up, outer } = handling;
        let (next, name) = (self.out.label(), clause.name.as_deref());
        self.locate(clause);
        if let Some(classes) = &clause.type_ {
            let classes = self.value(classes)?;
            let matches = self.intrinsic(Intrinsic::ExceptionMatches, [Operand::Use(exception), classes]);
            self.out.require(matches, next);
        }
        let unbinding = name.map(|name| {
            self.store(name, Operand::Use(exception));
            (name, self.out.push_handler())
        });
        let leaving = Leaving::Except { exception, previous, name };
        self.enclosed_in(outer, leaving.clone(), |this| this.statements(&clause.body))?;
        self.leave(&leaving)?;
        self.out.jump(done);

        self.out.set_handler(Some(clean_up));
        if let Some((name, handler)) = unbinding {
            self.out.place(handler.block);
            self.unbind(name);
            self.reraise(Operand::Take(handler.exception));
        }
        self.out.place(next);
        Ok(())
    }

    fn except_star_clauses(
        &mut self,
        clauses: impl Iterator<Item = &'t ast::ExceptHandlerExceptHandler>,
        handling: Handling,
        done: BlockId,
    ) -> Result {
        let raised = self.out.temporary(Op::Build(Collection::List, Vec::new()));
        let rest = self.out.own(Operand::Use(handling.exception));
        for clause in clauses {
            self.except_star_clause(clause, raised, rest)?;
        }
        self.out.effect(Op::Append(Collection::List, raised, vec![Operand::Take(rest)]));
        let merged = self.intrinsic(Intrinsic::MergeGroup, [Operand::Use(handling.exception), Operand::Take(raised)]);
        let all_handled = self.out.label();
        self.require_not_none(merged.borrowed(), all_handled);
        self.reraise(merged);
        self.out.place(all_handled);
        self.out.discard(merged);
        self.finish_handling(handling, done)
    }

    fn except_star_clause(&mut self, clause: &'t ast::ExceptHandlerExceptHandler, raised: Reg, rest: Reg) -> Result {
        let (next, name) = (self.out.label(), clause.name.as_deref());
        self.locate(clause);
        let classes = self.optional_value(clause.type_.as_deref())?;
        let split = self.intrinsic(Intrinsic::SplitGroup, [Operand::Use(rest), classes]);
        let parts = self.unpack(split, 2, None);
        self.out.assign(rest, Op::Move(Operand::Take(parts[1])));
        self.require_not_none(Operand::Use(parts[0]), next);
        match name {
            Some(name) => self.store(name, Operand::Take(parts[0])),
            None => self.out.clear(parts[0]),
        }
        let ended = self.out.label();
        let handler = self.protected(Leaving::ExceptStar, |this| this.statements(&clause.body))?;
        self.out.jump(ended);
        self.out.place(handler.block);
        self.out.effect(Op::Append(Collection::List, raised, vec![Operand::Take(handler.exception)]));
        self.out.place(ended);
        name.into_iter().for_each(|name| self.unbind(name));
        self.out.place(next);
        Ok(())
    }

    pub fn require_not_none(&mut self, value: Operand, otherwise: BlockId) {
        let none = self.out.none();
        let is_some = self.out.value(Op::Is { negated: true, left: value, right: none });
        self.out.require(is_some, otherwise);
    }

    fn finish_handling(&mut self, handling: Handling, done: BlockId) -> Result {
        self.out.set_handler(handling.outer);
        self.leave(&handling.leaving())?;
        self.out.jump(done);
        Ok(())
    }

    pub fn with_statement(&mut self, items: &'t [ast::WithItem], body: &'t [Stmt], is_async: bool) -> Result {
        let Some((item, inner)) = items.split_first() else { return self.statements(body) };
        let (done, location) = (self.out.label(), self.out.location);
        let [find_enter, find_exit] = match is_async {
            false => [Intrinsic::EnterMethod, Intrinsic::ExitMethod],
            true => [Intrinsic::AsyncEnterMethod, Intrinsic::AsyncExitMethod],
        };
        // The manager's temporary goes on to hold its `__exit__`.
        let manager = self.value(&item.context_expr)?;
        let exit = self.out.own(manager);
        let enter = self.intrinsic(find_enter, [Operand::Use(exit)]);
        self.out.assign(exit, Op::Intrinsic(find_exit, vec![Operand::Take(exit)]));
        let entered = self.call_manager(plain_call(enter, []), is_async, "__aenter__");

        let leaving = Leaving::With { exit, is_async, location };
        let (outer, handler) = (self.out.handler(), self.out.push_handler_from(Reg(exit.0 + 1)));
        self.enclosed_in(outer, leaving.clone(), |this| {
            match &item.optional_vars {
                Some(target) => this.assign(target, entered)?,
                None => this.out.discard(entered),
            }
            this.with_statement(inner, body, is_async)
        })?;
        self.leave(&leaving)?;
        self.out.jump(done);

        self.handle(handler, |this, handling| {
            let exception = Operand::Use(handling.exception);
            let call = Op::Intrinsic(Intrinsic::CallExit, vec![Operand::Use(exit), exception]);
            let answer = this.call_manager(call, is_async, "__aexit__");
            let propagates = this.out.value(Op::Truth { negated: true, value: answer });
            let suppressed = this.out.join_label();
            this.out.require(propagates, suppressed);
            this.reraise(exception);
            this.out.place(suppressed);
            this.finish_handling(handling, done)
        })?;
        self.out.place(done);
        Ok(())
    }

    pub fn exit_normally(&mut self, exit: Reg, is_async: bool) {
        let none = self.out.none();
        let answer = self.call_manager(plain_call(Operand::Take(exit), [none; 3]), is_async, "__aexit__");
        self.out.discard(answer);
    }

    fn call_manager(&mut self, call: Op, is_async: bool, async_method: &str) -> Operand {
        let result = self.out.value(call);
        if !is_async {
            return result;
        }
        let method = self.out.text(async_method);
        self.delegate(Intrinsic::Awaitable, vec![result, method])
    }
}

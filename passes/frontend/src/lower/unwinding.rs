//! Lowers `return`, `break` and `continue`, which run the clean-up of every statement that they leave.

use std::ops::Range;

use nilpy_ir::core::{Handler, Intrinsic, Location, Op, Operand, Reg, Terminator};
use nilpy_ir::graph::BlockId;
use rustpython_parser::ast::{self, Expr, Stmt};

use super::Lowering;
use crate::error::{Fault, Result, fail};

/// CPython's limit, which also bounds how often a `finally` body is copied.
const MAX_NESTING: usize = 20;

/// What it takes to leave a statement other than by an exception.
#[derive(Clone)]
pub enum Leaving<'t> {
    Loop {
        header: BlockId,
        done: BlockId,
        state: Range<Reg>,
    },
    /// The body of a `try` with `except` clauses.
    Try,
    Finally(&'t [Stmt]),
    /// Code that runs while an exception is being handled.
    Handling {
        exception: Reg,
        previous: Reg,
    },
    /// An `except` clause, which unbinds its name after the exception is done with.
    Except {
        exception: Reg,
        previous: Reg,
        name: Option<&'t str>,
    },
    /// An `except*` clause, which nothing may leave.
    ExceptStar,
    With {
        exit: Reg,
        is_async: bool,
        location: Location,
    },
}

#[derive(Clone)]
pub struct Enclosing<'t> {
    leaving: Leaving<'t>,
    /// The handler around the statement.
    handler: Option<Handler>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Break,
    Continue,
}

impl<'t> Lowering<'t, '_> {
    pub fn enclosed(&mut self, leaving: Leaving<'t>, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.enclosed_in(self.out.handler(), leaving, body)
    }

    /// Lowers the body under a new handler, and gives that to be placed. Falling off the end does no clean-up.
    pub fn protected(&mut self, leaving: Leaving<'t>, body: impl FnOnce(&mut Self) -> Result) -> Result<Handler> {
        let (outer, handler) = (self.out.handler(), self.out.push_handler());
        self.enclosed_in(outer, leaving, body)?;
        Ok(handler)
    }

    /// Leaves `outer` as the handler.
    pub fn enclosed_in(
        &mut self,
        outer: Option<Handler>,
        leaving: Leaving<'t>,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if self.enclosing.len() == MAX_NESTING {
            let offset = self.unit.source.offset(self.out.location.line, self.out.location.column);
            return Err(Fault::at(offset, "too many statically nested blocks"));
        }
        self.enclosing.push(Enclosing { leaving, handler: outer });
        body(self)?;
        self.enclosing.pop();
        self.out.set_handler(outer);
        Ok(())
    }

    pub fn leave(&mut self, leaving: &Leaving<'t>) -> Result {
        match *leaving {
            Leaving::Loop { ref state, .. } => self.out.clear_where(|register| state.contains(&register)),
            Leaving::Try | Leaving::ExceptStar => {}
            Leaving::Finally(body) => self.repeatedly(|this| this.statements(body))?,
            Leaving::Handling { exception, previous } => self.leave_handler(exception, previous),
            Leaving::Except { exception, previous, name } => {
                self.leave_handler(exception, previous);
                name.into_iter().for_each(|name| self.unbind(name));
            }
            Leaving::With { exit, is_async, location } => {
                self.out.location = location;
                self.exit_normally(exit, is_async);
            }
        }
        Ok(())
    }

    fn leave_handler(&mut self, exception: Reg, previous: Reg) {
        self.out.effect(Op::Intrinsic(Intrinsic::LeaveHandler, vec![Operand::Take(previous)]));
        self.out.clear(exception);
    }

    /// Leaves all but the `depth` outermost statements, and ends the block with `end`.
    fn unwind(&mut self, statement: &impl ast::Ranged, depth: usize, end: impl FnOnce(&mut Self)) -> Result {
        let (enclosing, handler) = (self.enclosing.clone(), self.out.handler());
        while self.enclosing.len() > depth
            && let Some(innermost) = self.enclosing.pop()
        {
            if let Leaving::ExceptStar = innermost.leaving {
                return fail(statement, "'break', 'continue' and 'return' cannot appear in an except* block");
            }
            self.out.set_handler(innermost.handler);
            self.leave(&innermost.leaving)?;
        }
        end(self);
        self.enclosing = enclosing;
        self.out.set_handler(handler);
        Ok(())
    }

    pub fn leave_loop(&mut self, statement: &Stmt, exit: Exit) -> Result {
        let innermost = self.enclosing.iter().enumerate().rev().find_map(|(index, it)| match it.leaving {
            Leaving::Loop { header, done, .. } => Some((index, if exit == Exit::Break { done } else { header })),
            _ => None,
        });
        match (innermost, exit) {
            (Some((index, target)), _) => self.unwind(statement, index + 1, |this| this.out.jump(target)),
            (None, _) if self.enclosing.iter().any(|it| matches!(it.leaving, Leaving::ExceptStar)) => {
                self.unwind(statement, 0, |_| ())
            }
            (None, Exit::Break) => fail(statement, "'break' outside loop"),
            (None, Exit::Continue) => fail(statement, "'continue' not properly in loop"),
        }
    }

    pub fn return_statement(&mut self, node: &'t ast::StmtReturn) -> Result {
        let runs_code = |it: &Enclosing| !matches!(it.leaving, Leaving::Loop { .. } | Leaving::Try);
        let value = match node.value.as_deref() {
            _ if !self.scope().is_function_like() => return fail(node, "'return' outside function"),
            Some(_) if self.scope().is_coroutine && self.scope().is_generator => {
                return fail(node, "'return' with value in async generator");
            }
            Some(value) if self.enclosing.iter().any(runs_code) => self.stable_value(value)?,
            value => self.optional_value(value)?,
        };
        self.unwind(node, 0, |this| this.return_value(value))
    }

    pub fn return_expression(&mut self, expr: &'t Expr) -> Result {
        let value = self.value(expr)?;
        self.return_value(value);
        Ok(())
    }

    pub fn return_none(&mut self) {
        let none = self.out.none();
        self.return_value(none);
    }

    pub fn return_value(&mut self, value: Operand) {
        self.out.clear_where(|register| value.register() != Some(register));
        self.out.end(Terminator::Return(value));
    }
}

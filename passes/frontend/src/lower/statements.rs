//! Lowers the simple statements and the loops, and hands the others on.

use nilpy_ir::core::{Constant, FrameIntrinsic, Intrinsic, Op, Operand, Terminator};
use rustpython_parser::ast::{self, Stmt};

use super::calls::plain_call;
use super::unwinding::{Exit, Leaving};
use super::{Destination, Lowering};
use crate::Mode;
use crate::error::Result;
use crate::scopes::ScopeKind;
use crate::syntax::walk::{Compound, For};

impl<'t> Lowering<'t, '_> {
    /// The body of a module or class.
    pub fn namespace_body(&mut self, body: &'t [Stmt]) -> Result {
        if self.scope().has_annotations {
            self.out.effect(Op::FrameIntrinsic(FrameIntrinsic::SetUpAnnotations, Vec::new()));
        }
        if let Some(doc) = self.docstring(body).filter(|_| !self.is_interactive()) {
            let doc = self.out.constant(doc);
            self.store("__doc__", doc);
        }
        self.statements(body)
    }

    pub fn docstring(&self, body: &[Stmt]) -> Option<Constant> {
        self.unit.tree.docstring(body).filter(|_| self.unit.options.optimize < 2).cloned()
    }

    fn is_interactive(&self) -> bool {
        self.unit.options.mode == Mode::Single && self.scope().kind == ScopeKind::Module
    }

    pub fn statements(&mut self, body: &'t [Stmt]) -> Result {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'t Stmt) -> Result {
        self.locate(statement);
        match statement {
            Stmt::Expr(node) if self.is_interactive() => {
                let value = self.value(&node.value)?;
                self.out.effect(Op::Intrinsic(Intrinsic::Display, vec![value]));
                Ok(())
            }
            Stmt::Expr(node) => self.evaluate(&node.value),
            Stmt::Assign(node) => self.assignment(node),
            Stmt::AugAssign(node) => self.augmented_assignment(node),
            Stmt::AnnAssign(node) => self.annotated_assignment(node),
            Stmt::Delete(node) => node.targets.iter().try_for_each(|target| self.delete_target(target)),
            Stmt::ClassDef(node) => self.class(node),
            Stmt::If(node) => self.if_statement(node),
            Stmt::While(node) => self.while_loop(node),
            Stmt::Match(node) => self.match_statement(node),
            Stmt::Return(node) => self.return_statement(node),
            Stmt::Break(_) => self.leave_loop(statement, Exit::Break),
            Stmt::Continue(_) => self.leave_loop(statement, Exit::Continue),
            Stmt::Raise(node) => {
                let operands = self.values(node.exc.as_deref().into_iter().chain(node.cause.as_deref()))?;
                self.out
                    .end(Terminator::Raise { exception: operands.first().copied(), cause: operands.get(1).copied() });
                Ok(())
            }
            Stmt::Assert(node) if self.unit.options.optimize == 0 => self.assertion(node),
            Stmt::Import(node) => {
                node.names.iter().for_each(|alias| self.import(alias));
                Ok(())
            }
            Stmt::ImportFrom(node) => {
                self.import_from(node);
                Ok(())
            }
            _ => match Compound::of(statement) {
                Some(Compound::Definition(node)) => self.definition(&node),
                Some(Compound::For(node)) => self.for_loop(&node),
                Some(Compound::Try(node)) => self.try_statement(node),
                Some(Compound::With { items, body, is_async }) => self.with_statement(items, body, is_async),
                None => Ok(()),
            },
        }
    }

    fn if_statement(&mut self, node: &'t ast::StmtIf) -> Result {
        let (otherwise, done) = (self.out.label(), self.out.label());
        self.require(&node.test, otherwise)?;
        self.statements(&node.body)?;
        self.out.jump(done);
        self.out.place(otherwise);
        self.statements(&node.orelse)?;
        self.out.place(done);
        Ok(())
    }

    fn while_loop(&mut self, node: &'t ast::StmtWhile) -> Result {
        let (otherwise, done, first) = (self.out.label(), self.out.label(), self.out.top());
        let header = self.out.loop_header();
        self.repeatedly(|this| {
            this.require(&node.test, otherwise)?;
            this.enclosed(Leaving::Loop { header, done, state: first..first }, |this| this.statements(&node.body))
        })?;
        self.out.jump(header);
        self.out.place(otherwise);
        self.statements(&node.orelse)?;
        self.out.place(done);
        Ok(())
    }

    fn for_loop(&mut self, node: &For<'t>) -> Result {
        let done = self.out.label();
        let iteration = self.start_iteration(node.iterable, node.is_async)?;
        let state = iteration.registers.clone();
        self.iterate(iteration, node.target, |this, header| {
            this.enclosed(Leaving::Loop { header, done, state }, |this| this.statements(node.body))
        })?;
        self.statements(node.otherwise)?;
        self.out.place(done);
        Ok(())
    }

    fn assertion(&mut self, node: &'t ast::StmtAssert) -> Result {
        let (holds, fails) = (self.out.label(), self.out.label());
        self.branch(&node.test, holds, fails)?;
        self.out.place(fails);
        let mut exception = self.intrinsic(Intrinsic::AssertionError, []);
        if let Some(message) = &node.msg {
            let message = self.value(message)?;
            exception = self.out.value(plain_call(exception, [message]));
        }
        self.out.end(Terminator::Raise { exception: Some(exception), cause: None });
        self.out.place(holds);
        Ok(())
    }

    fn import(&mut self, alias: &ast::Alias) {
        let mut module = self.out.value(Op::Import { module: self.scope().mangle(&alias.name), names: None, level: 0 });
        let mut parts = alias.name.split('.');
        let package = parts.next().unwrap_or_default();
        for part in parts.filter(|_| alias.asname.is_some()) {
            module = self.out.value(Op::ImportFrom { module, name: self.scope().mangle(part) });
        }
        self.store(alias.asname.as_deref().unwrap_or(package), module);
    }

    fn import_from(&mut self, node: &ast::StmtImportFrom) {
        let module = self.out.temporary(Op::Import {
            module: self.scope().mangle(node.module.as_deref().unwrap_or_default()),
            names: Some(node.names.iter().map(|alias| alias.name.as_str().into()).collect()),
            level: node.level.map_or(0, |level| level.to_u32()),
        });
        for alias in &node.names {
            if &alias.name == "*" {
                self.out.effect(Op::FrameIntrinsic(FrameIntrinsic::ImportStar, vec![Operand::Use(module)]));
            } else {
                let import = Op::ImportFrom { module: Operand::Use(module), name: self.scope().mangle(&alias.name) };
                let value = self.out.produce(import, Destination::Anywhere);
                self.store(alias.asname.as_ref().unwrap_or(&alias.name), value);
            }
        }
        self.out.clear(module);
    }
}

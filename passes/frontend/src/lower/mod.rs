//! Lowers the syntax tree to the core IR, one code per scope that has a frame.
//!
//! `x = f(a) + 1` becomes `r2 = global f; r2 = call r2!(r0); r1 = r2! + k0`.

mod assignments;
mod builder;
mod calls;
mod comprehensions;
mod conditions;
mod definitions;
mod displays;
mod exceptions;
mod expressions;
mod iteration;
mod patterns;
mod statements;
mod strings;
mod unwinding;
mod variables;

use builder::{Builder, Destination};
use la_arena::Arena;
use nilpy_ir::core::{Code, CodeId, CodeKind, Constant, InlinedScope, Location, Parameters};
use rustpython_parser::ast::{Ranged, Stmt};
use rustpython_parser::text_size::TextSize;
use unwinding::Enclosing;
use variables::Variables;

use crate::error::Result;
use crate::scopes::{Scope, ScopeId, ScopeKind, Scopes};
use crate::syntax::Tree;
use crate::{Mode, Options, Source, tidy};

/// What stays the same throughout a module.
#[derive(Clone, Copy)]
struct Unit<'t> {
    source: &'t Source,
    tree: &'t Tree<'t>,
    scopes: &'t Scopes,
    options: Options,
}

/// The state of one code.
struct Lowering<'t, 'c> {
    unit: Unit<'t>,
    codes: &'c mut Arena<Code>,
    out: Builder,
    variables: Variables,
    /// The code's own scope, or the inlined one that is being lowered.
    scope: ScopeId,
    inlined_scopes: Arena<InlinedScope>,
    /// The statements that a `return`, `break` or `continue` would leave, the innermost last.
    enclosing: Vec<Enclosing<'t>>,
    /// This place runs at most once per run of the module.
    runs_once: bool,
    /// This is the rarely run copy behind a guard, where fusing loops would only add code.
    in_fallback: bool,
}

/// What is known of a code before its body is lowered.
struct Outline {
    scope: ScopeId,
    start: TextSize,
    parameters: Parameters,
    doc: Option<Constant>,
    runs_once: bool,
}

pub fn lower(source: &Source, tree: &Tree, scopes: &Scopes, options: Options) -> Result<(Arena<Code>, CodeId)> {
    let mut codes = Arena::new();
    let outline = Outline { runs_once: options.mode == Mode::Module, ..Outline::new(scopes.module, TextSize::new(0)) };
    let body = lower_code(Unit { source, tree, scopes, options }, &mut codes, outline, |this| match &tree.body[..] {
        [Stmt::Expr(only)] if options.mode == Mode::Eval => this.return_expression(&only.value),
        body => this.namespace_body(body).map(|()| this.return_none()),
    })?;
    Ok((codes, body))
}

impl Outline {
    fn new(scope: ScopeId, start: TextSize) -> Self {
        Self { scope, start, parameters: Parameters::default(), doc: None, runs_once: false }
    }
}

fn lower_code<'t>(
    unit: Unit<'t>,
    codes: &mut Arena<Code>,
    outline: Outline,
    body: impl FnOnce(&mut Lowering<'t, '_>) -> Result,
) -> Result<CodeId> {
    let scope = &unit.scopes.all[outline.scope];
    let (first_line, column) = unit.source.line_and_byte(outline.start);
    let variables = Variables::lay_out(unit.scopes, outline.scope, outline.parameters);
    let mut lowering = Lowering {
        unit,
        codes,
        out: Builder::new(
            variables.locals.len() as u32,
            Location { line: first_line, column, end_column: column, ..Location::default() },
        ),
        variables,
        scope: outline.scope,
        inlined_scopes: Arena::new(),
        enclosing: Vec::new(),
        runs_once: outline.runs_once,
        in_fallback: false,
    };
    lowering.make_cells();
    body(&mut lowering)?;

    let Lowering { mut out, variables, inlined_scopes, .. } = lowering;
    let doc = outline.doc.map(|doc| out.constant_id(doc));
    let (graph, constants, register_count) = out.finish();
    let mut code = Code {
        name: scope.name.clone(),
        qualified_name: scope.qualified_name.clone(),
        kind: code_kind(scope),
        first_line,
        doc,
        parameters: outline.parameters,
        locals: variables.locals,
        register_count,
        constants,
        inlined_scopes,
        graph,
    };
    tidy::remove_bound_checks(&mut code);
    Ok(codes.alloc(code))
}

fn code_kind(scope: &Scope) -> CodeKind {
    match (scope.kind, scope.is_coroutine, scope.is_generator) {
        (ScopeKind::Module, ..) => CodeKind::Module,
        (ScopeKind::Class, ..) => CodeKind::Class,
        (_, false, false) => CodeKind::Function,
        (_, false, true) => CodeKind::Generator,
        (_, true, false) => CodeKind::Coroutine,
        (_, true, true) => CodeKind::AsyncGenerator,
    }
}

impl<'t> Lowering<'t, '_> {
    fn scope(&self) -> &'t Scope {
        &self.unit.scopes.all[self.scope]
    }

    /// Attributes the following instructions to the node.
    fn locate(&mut self, node: &impl Ranged) {
        let [(line, column), (end_line, end_column)] =
            [node.start(), node.end()].map(|at| self.unit.source.line_and_byte(at));
        self.out.location = Location { line, column, more_lines: end_line - line, end_column, ..self.out.location };
    }

    /// Lowers something that may run many times.
    fn repeatedly<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let runs_once = std::mem::replace(&mut self.runs_once, false);
        let outcome = body(self);
        self.runs_once = runs_once;
        outcome
    }

    fn as_fallback<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let in_fallback = std::mem::replace(&mut self.in_fallback, true);
        let outcome = self.repeatedly(body);
        self.in_fallback = in_fallback;
        outcome
    }
}

//! Walks the tree once, in order of evaluation, to validate it and to note how each scope mentions each name.

use la_arena::Arena;
use rustpython_parser::ast::{self, Expr, Pattern, Ranged, Stmt};
use rustpython_parser::text_size::TextRange;

use super::{CLASS_CELL, Consumer, Declaration, Scope, ScopeId, ScopeKind, Scopes, Symbol};
use crate::error::{Fault, Result, fail};
use crate::syntax::walk::{self, Compound, Comprehension, ComprehensionKind, Definition};
use crate::syntax::{Tree, future_import, validate};
use crate::{ErrorKind, Options};

/// About where CPython gives up, with its default recursion limit.
const MAX_DEPTH: u32 = 3000;

const FRAME_READERS: [&str; 6] = ["locals", "vars", "dir", "eval", "exec", "super"];
/// The library functions that do.
const FRAME_GETTERS: [&str; 2] = ["_getframe", "currentframe"];

pub fn collect(tree: &Tree, options: Options) -> Result<Scopes> {
    let mut all = Arena::new();
    let module = all.alloc(Scope::new(ScopeKind::Module, "<module>", None));
    let scopes = Scopes { all, module, by_range: Default::default() };
    let (mentions_builtins, context) = (tree.text.contains("builtins"), Context::default());
    let mut collector = Collector { tree, mentions_builtins, options, scopes, current: module, depth: 0, context };
    collector.statements(&tree.body)?;
    Ok(collector.scopes)
}

impl Scope {
    fn new(kind: ScopeKind, name: &str, parent: Option<ScopeId>) -> Self {
        Self {
            kind,
            name: name.into(),
            qualified_name: Default::default(),
            parent,
            children: Vec::new(),
            class_name: None,
            symbols: Default::default(),
            captures: Default::default(),
            is_generator: false,
            is_coroutine: false,
            has_annotations: false,
            has_class_cell: false,
            looks_at_frame: false,
            consumer: None,
            is_inlined: false,
        }
    }
}

/// Where an expression stands, as far as that forbids some of them.
#[derive(Clone, Copy, Default)]
struct Context {
    in_iterable: bool,
    in_loop_target: bool,
}

struct Collector<'t> {
    tree: &'t Tree<'t>,
    mentions_builtins: bool,
    options: Options,
    scopes: Scopes,
    current: ScopeId,
    depth: u32,
    context: Context,
}

impl Collector<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scopes.all[self.current]
    }

    fn symbol(&mut self, name: &str) -> &mut Symbol {
        self.symbol_in(self.current, name)
    }

    fn symbol_in(&mut self, scope: ScopeId, name: &str) -> &mut Symbol {
        let name = self.scope().mangle(name);
        self.scopes.all[scope].symbols.entry(name).or_default()
    }

    fn assign(&mut self, node: &impl Ranged, name: &str) -> Result {
        validate::name(node, name, "assign to")?;
        let in_loop_target = self.context.in_loop_target;
        let symbol = self.symbol(name);
        if in_loop_target && symbol.is_walrus_target {
            return fail(node, format!("comprehension inner loop cannot rebind assignment expression target '{name}'"));
        }
        symbol.is_assigned = true;
        symbol.is_loop_variable |= in_loop_target;
        Ok(())
    }

    fn nested(
        &mut self,
        kind: ScopeKind,
        name: &str,
        range: TextRange,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let (parent, context) = (self.current, self.context);
        let class_name = if kind == ScopeKind::Class { Some(name.into()) } else { self.scope().class_name.clone() };
        let id = self.scopes.all.alloc(Scope { class_name, ..Scope::new(kind, name, Some(parent)) });
        self.scope().children.push(id);
        self.scopes.by_range.insert(range, id);
        (self.current, self.context.in_loop_target) = (id, false);
        body(self)?;
        (self.current, self.context) = (parent, context);
        Ok(())
    }

    fn deeper(&mut self, range: TextRange, body: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.depth == MAX_DEPTH {
            let fault = Fault::new(range, "maximum recursion depth exceeded during compilation");
            return Err(fault.of_kind(ErrorKind::RecursionError).grammatical());
        }
        self.depth += 1;
        body(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn statements(&mut self, body: &[Stmt]) -> Result {
        body.iter().try_for_each(|statement| self.deeper(statement.range(), |this| this.statement(statement)))
    }

    fn statement(&mut self, statement: &Stmt) -> Result {
        let is_grammatical = !matches!(statement, Stmt::Match(_) | Stmt::Try(_));
        validate::statement(self.tree, statement).map_err(|fault| Fault { is_grammatical, ..fault })?;
        match statement {
            Stmt::ClassDef(node) => {
                self.expressions(&node.decorator_list)?;
                self.expressions(node.bases.iter().chain(node.keywords.iter().map(|keyword| &keyword.value)))?;
                self.nested(ScopeKind::Class, &node.name, node.range, |this| this.statements(&node.body))?;
                self.assign(node, &node.name)
            }
            Stmt::Return(node) => self.expressions(node.value.as_deref()),
            Stmt::Delete(node) => node.targets.iter().try_for_each(|target| self.target(target)),
            Stmt::Assign(node) => {
                self.expression(&node.value)?;
                node.targets.iter().try_for_each(|target| self.target(target))
            }
            Stmt::AugAssign(node) => self.target(&node.target).and_then(|()| self.expression(&node.value)),
            Stmt::AnnAssign(node) => self.annotated_assignment(node),
            Stmt::While(ast::StmtWhile { test, body, orelse, .. })
            | Stmt::If(ast::StmtIf { test, body, orelse, .. }) => {
                self.expression(test)?;
                self.statements(body)?;
                self.statements(orelse)
            }
            Stmt::Match(node) => {
                self.expression(&node.subject)?;
                node.cases.iter().try_for_each(|case| {
                    self.pattern(&case.pattern)?;
                    self.expressions(case.guard.as_deref())?;
                    self.statements(&case.body)
                })
            }
            Stmt::Raise(node) => self.expressions(node.exc.as_deref().into_iter().chain(node.cause.as_deref())),
            Stmt::Assert(node) => self.expressions([&*node.test].into_iter().chain(node.msg.as_deref())),
            Stmt::Import(ast::StmtImport { names, .. }) | Stmt::ImportFrom(ast::StmtImportFrom { names, .. }) => {
                self.import(statement, names)
            }
            Stmt::Global(node) => {
                node.names.iter().try_for_each(|name| self.declare(Declaration::Global, name, node.range))
            }
            Stmt::Nonlocal(node) if self.scope().kind == ScopeKind::Module => {
                fail(node, "nonlocal declaration not allowed at module level")
            }
            Stmt::Nonlocal(node) => {
                node.names.iter().try_for_each(|name| self.declare(Declaration::Nonlocal, name, node.range))
            }
            Stmt::Expr(node) => self.expression(&node.value),
            _ => Compound::of(statement).map_or(Ok(()), |compound| self.compound(statement, compound)),
        }
    }

    fn compound(&mut self, statement: &Stmt, compound: Compound) -> Result {
        let in_coroutine = self.scope().is_coroutine;
        match compound {
            Compound::Definition(definition) => self.definition(&definition),
            Compound::For(node) if node.is_async && !in_coroutine => {
                fail(statement, "'async for' outside async function")
            }
            Compound::For(node) => {
                self.expression(node.iterable)?;
                self.target(node.target)?;
                self.statements(node.body)?;
                self.statements(node.otherwise)
            }
            Compound::With { is_async: true, .. } if !in_coroutine => {
                fail(statement, "'async with' outside async function")
            }
            Compound::With { items, body, .. } => {
                for item in items {
                    self.expression(&item.context_expr)?;
                    item.optional_vars.iter().try_for_each(|target| self.target(target))?;
                }
                self.statements(body)
            }
            Compound::Try(node) => {
                self.statements(node.body)?;
                self.statements(node.otherwise)?;
                for ast::ExceptHandler::ExceptHandler(handler) in node.handlers {
                    self.expressions(handler.type_.as_deref())?;
                    handler.name.iter().try_for_each(|name| self.assign(handler, name))?;
                    self.statements(&handler.body)?;
                }
                self.statements(node.finally)
            }
        }
    }

    fn import(&mut self, statement: &Stmt, names: &[ast::Alias]) -> Result {
        let is_late =
            || self.tree.after_future_imports().first().is_some_and(|first| first.start() <= statement.start());
        if future_import(statement).is_some() && is_late() {
            return fail(statement, "from __future__ imports must occur at the beginning of the file");
        }
        names.iter().try_for_each(|alias| match alias.asname.as_ref().unwrap_or(&alias.name).as_str() {
            "*" if self.scope().kind != ScopeKind::Module => fail(alias, "import * only allowed at module level"),
            "*" => Ok(()),
            dotted => self.assign(alias, dotted.split('.').next().unwrap_or(dotted)),
        })
    }

    fn declare(&mut self, declaration: Declaration, name: &str, range: TextRange) -> Result {
        let word = if declaration == Declaration::Global { "global" } else { "nonlocal" };
        let in_module = self.scope().kind == ScopeKind::Module;
        let symbol = self.symbol(name);
        let message = match symbol.declaration {
            _ if symbol.is_parameter => format!("name '{name}' is parameter and {word}"),
            _ if symbol.is_used => format!("name '{name}' is used prior to {word} declaration"),
            _ if symbol.is_annotated => format!("annotated name '{name}' can't be {word}"),
            _ if symbol.is_assigned => format!("name '{name}' is assigned to before {word} declaration"),
            Some((earlier, range)) if earlier != declaration => {
                return Err(Fault::new(range, format!("name '{name}' is nonlocal and global")));
            }
            _ => {
                symbol.declaration.get_or_insert((declaration, range));
                if declaration == Declaration::Global && !in_module {
                    self.symbol_in(self.scopes.module, name).declaration = Some((declaration, range));
                }
                return Ok(());
            }
        };
        Err(Fault::new(range, message))
    }

    fn annotated_assignment(&mut self, node: &ast::StmtAnnAssign) -> Result {
        self.scope().has_annotations = true;
        self.expressions(node.value.as_deref())?;
        match &*node.target {
            Expr::Name(name) if self.tree.is_simple(node) => {
                let in_module = self.scope().kind == ScopeKind::Module;
                let symbol = self.symbol(&name.id);
                if symbol.declaration.is_some() && !in_module {
                    let word = if symbol.is_declared(Declaration::Global) { "global" } else { "nonlocal" };
                    return fail(node, format!("annotated name '{}' can't be {word}", name.id));
                }
                symbol.is_annotated = true;
                self.assign(name, &name.id)?;
            }
            Expr::Name(_) if node.value.is_none() => {}
            target => self.target(target)?,
        }
        self.annotation(&node.annotation)
    }

    fn annotation(&mut self, annotation: &Expr) -> Result {
        if !self.options.future_annotations {
            return self.expression(annotation);
        }
        let what = match annotation {
            Expr::Yield(_) | Expr::YieldFrom(_) => "yield expression",
            Expr::Await(_) => "await expression",
            Expr::NamedExpr(_) => "named expression",
            _ => {
                let children = walk::children(self.tree, annotation);
                return self
                    .deeper(annotation.range(), |this| children.into_iter().try_for_each(|it| this.annotation(it)));
            }
        };
        fail(annotation, format!("'{what}' can not be used within an annotation"))
    }

    fn definition(&mut self, node: &Definition) -> Result {
        self.expressions(node.decorators)?;
        self.expressions(walk::positional_defaults(node.parameters))?;
        self.expressions(walk::keyword_defaults(node.parameters).map(|(_, default)| default))?;
        node.annotations().try_for_each(|(_, annotation)| self.annotation(annotation))?;
        self.nested(ScopeKind::Function, node.name, node.range, |this| {
            this.scope().is_coroutine = node.is_async;
            this.parameters(node.parameters)?;
            this.statements(node.body)
        })?;
        if node.name == "__debug__" {
            return Err(Fault::new(node.range, "cannot assign to __debug__"));
        }
        self.symbol(node.name).is_assigned = true;
        Ok(())
    }

    fn parameters(&mut self, list: &ast::Arguments) -> Result {
        walk::parameters(list).enumerate().try_for_each(|(index, parameter)| {
            self.symbol(&parameter.arg).is_positional = index < list.posonlyargs.len() + list.args.len();
            validate::name(parameter, &parameter.arg, "assign to")?;
            if std::mem::replace(&mut self.symbol(&parameter.arg).is_parameter, true) {
                return fail(parameter, format!("duplicate argument '{}' in function definition", parameter.arg));
            }
            Ok(())
        })
    }

    fn target(&mut self, target: &Expr) -> Result {
        match (target, walk::sequence_items(target)) {
            (Expr::Name(name), _) => self.assign(name, &name.id),
            (Expr::Starred(starred), _) => self.target(&starred.value),
            (_, Some(items)) => items.iter().try_for_each(|item| self.target(item)),
            _ => self.expression(target),
        }
    }

    fn pattern(&mut self, pattern: &Pattern) -> Result {
        match pattern {
            Pattern::MatchValue(node) => self.expression(&node.value)?,
            Pattern::MatchMapping(node) => self.expressions(&node.keys)?,
            Pattern::MatchClass(node) => self.expression(&node.cls)?,
            _ => {}
        }
        walk::subpatterns(pattern).into_iter().try_for_each(|inner| self.pattern(inner))?;
        walk::captured_name(pattern).map_or(Ok(()), |name| self.assign(pattern, name))
    }

    fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Result {
        all.into_iter().try_for_each(|expr| self.expression(expr))
    }

    fn expression(&mut self, expr: &Expr) -> Result {
        validate::expression(self.tree, expr).map_err(Fault::grammatical)?;
        let (context, comprehension) = (self.context, Comprehension::of(expr));
        self.context.in_iterable |= comprehension.is_some();
        self.deeper(expr.range(), |this| this.expressions(walk::children(this.tree, expr)))?;
        self.context = context;
        match expr {
            Expr::Name(node) => {
                self.symbol(&node.id).is_used = true;
                let name = node.id.as_str();
                self.scope().looks_at_frame |= FRAME_READERS.contains(&name) || FRAME_GETTERS.contains(&name);
                if &node.id == "super" && self.scope().is_function_like() {
                    self.symbol(CLASS_CELL).is_used = true;
                }
            }
            Expr::Attribute(node) => {
                // `node.eval` is a method, unless the module can get at the built-ins as attributes.
                let name = node.attr.as_str();
                let may_be_builtin = self.mentions_builtins && FRAME_READERS.contains(&name);
                self.scope().looks_at_frame |= may_be_builtin || FRAME_GETTERS.contains(&name);
            }
            Expr::NamedExpr(node) => self.walrus(node)?,
            Expr::Lambda(node) => self.nested(ScopeKind::Function, "<lambda>", node.range, |this| {
                this.parameters(&node.args)?;
                this.deeper(node.range, |this| this.expression(&node.body))
            })?,
            Expr::Call(call) => {
                if let Some(consumer) = Consumer::of(self.tree, call) {
                    let generator = self.scopes.at(call.args[0].range());
                    self.scopes.all[generator].consumer = Some(consumer);
                }
            }
            Expr::Yield(_) | Expr::YieldFrom(_) | Expr::Await(_) => self.suspension(expr)?,
            _ => comprehension.map_or(Ok(()), |it| self.comprehension(it))?,
        }
        Ok(())
    }

    fn suspension(&mut self, expr: &Expr) -> Result {
        let scope = self.scope();
        match (expr, scope.kind) {
            (Expr::Await(_), ScopeKind::Module | ScopeKind::Class) => return fail(expr, "'await' outside function"),
            (Expr::Await(_), ScopeKind::Comprehension(_)) => scope.is_coroutine = true,
            (Expr::Await(_), _) if !scope.is_coroutine => return fail(expr, "'await' outside async function"),
            (Expr::Await(_), _) => {}
            (_, ScopeKind::Module | ScopeKind::Class) => return fail(expr, "'yield' outside function"),
            (_, ScopeKind::Comprehension(kind)) => return fail(expr, format!("'yield' inside {}", kind.description())),
            (Expr::YieldFrom(_), _) if scope.is_coroutine => return fail(expr, "'yield from' inside async function"),
            _ => scope.is_generator = true,
        }
        Ok(())
    }

    fn comprehension(&mut self, node: Comprehension) -> Result {
        let range = node.node.range();
        self.nested(ScopeKind::Comprehension(node.kind), node.kind.code_name(), range, |this| {
            this.scope().is_generator = node.kind == ComprehensionKind::Generator;
            let context = this.context;
            for (index, clause) in node.clauses.iter().enumerate() {
                this.scope().is_coroutine |= clause.is_async;
                this.context = Context { in_iterable: true, ..context };
                this.expressions((index > 0).then_some(&clause.iter))?;
                this.context = Context { in_loop_target: true, ..context };
                this.target(&clause.target)?;
                this.context = context;
                this.expressions(&clause.ifs)?;
            }
            this.expressions(node.key.into_iter().chain([node.element]))
        })?;
        let inner = &self.scopes.all[self.scopes.at(range)];
        if inner.is_coroutine && !inner.is_generator {
            let outer = self.scope();
            if !outer.is_coroutine && !matches!(outer.kind, ScopeKind::Comprehension(_)) {
                return fail(node.node, "asynchronous comprehension outside of an asynchronous function");
            }
            outer.is_coroutine = true;
        }
        Ok(())
    }

    /// `:=` binds in the nearest scope that is no comprehension.
    fn walrus(&mut self, node: &ast::ExprNamedExpr) -> Result {
        let Expr::Name(target) = &*node.target else { return fail(node, "invalid syntax") };
        if self.context.in_iterable {
            return fail(node, "assignment expression cannot be used in a comprehension iterable expression");
        }
        let name = self.scope().mangle(&target.id);
        let mut owner = self.current;
        while let scope = &mut self.scopes.all[owner]
            && let (ScopeKind::Comprehension(_), Some(parent)) = (scope.kind, scope.parent)
        {
            if scope.symbols.get(&name).is_some_and(|symbol| symbol.is_loop_variable) {
                return fail(
                    target,
                    format!("assignment expression cannot rebind comprehension iteration variable '{name}'"),
                );
            }
            // The fallback of a fused generator expression has only copies of the variables.
            scope.looks_at_frame |= scope.is_generator;
            owner = parent;
        }
        if owner != self.current {
            let is_global = match self.scopes.all[owner].kind {
                ScopeKind::Class => {
                    return fail(target, "assignment expression within a comprehension cannot be used in a class body");
                }
                kind => kind == ScopeKind::Module || self.symbol_in(owner, &name).is_declared(Declaration::Global),
            };
            let declaration = Some((if is_global { Declaration::Global } else { Declaration::Nonlocal }, target.range));
            self.symbol(&name).declaration = declaration;
            let outer = self.symbol_in(owner, &name);
            (outer.is_assigned, outer.is_walrus_target) = (true, true);
            if is_global {
                outer.declaration = declaration;
            }
        }
        self.assign(target, &name)?;
        self.symbol(&name).is_walrus_target = true;
        Ok(())
    }
}

//! Uniform views of the parser's tree.

use rustpython_parser::ast::{self, Expr, Pattern, Stmt};
use rustpython_parser::text_size::TextRange;

use super::{Piece, Tree};

/// `def` and `async def`.
pub struct Definition<'t> {
    pub range: TextRange,
    pub name: &'t str,
    pub parameters: &'t ast::Arguments,
    pub body: &'t [Stmt],
    pub decorators: &'t [Expr],
    pub returns: Option<&'t Expr>,
    pub is_async: bool,
    pub is_generic: bool,
}

/// `for` and `async for`.
pub struct For<'t> {
    pub target: &'t Expr,
    pub iterable: &'t Expr,
    pub body: &'t [Stmt],
    pub otherwise: &'t [Stmt],
    pub is_async: bool,
}

/// `try` with `except` or with `except*`.
#[derive(Clone, Copy)]
pub struct Try<'t> {
    pub body: &'t [Stmt],
    pub handlers: &'t [ast::ExceptHandler],
    pub otherwise: &'t [Stmt],
    pub finally: &'t [Stmt],
    pub is_star: bool,
}

/// The statements that the parser spells in two ways.
pub enum Compound<'t> {
    Definition(Definition<'t>),
    For(For<'t>),
    Try(Try<'t>),
    With { items: &'t [ast::WithItem], body: &'t [Stmt], is_async: bool },
}

impl<'t> Compound<'t> {
    pub fn of(statement: &'t Stmt) -> Option<Self> {
        macro_rules! either {
            ($plain:ident | $other:ident, |$node:ident, $is_other:ident| $view:expr) => {
                match (statement, matches!(statement, Stmt::$other(_))) {
                    (Stmt::$plain($node), $is_other) => return Some($view),
                    (Stmt::$other($node), $is_other) => return Some($view),
                    _ => {}
                }
            };
        }
        either!(FunctionDef | AsyncFunctionDef, |node, is_async| Self::Definition(Definition {
            range: node.range,
            name: &node.name,
            parameters: &node.args,
            body: &node.body,
            decorators: &node.decorator_list,
            returns: node.returns.as_deref(),
            is_async,
            is_generic: !node.type_params.is_empty(),
        }));
        either!(For | AsyncFor, |node, is_async| Self::For(For {
            target: &node.target,
            iterable: &node.iter,
            body: &node.body,
            otherwise: &node.orelse,
            is_async,
        }));
        either!(Try | TryStar, |node, is_star| Self::Try(Try {
            body: &node.body,
            handlers: &node.handlers,
            otherwise: &node.orelse,
            finally: &node.finalbody,
            is_star,
        }));
        either!(With | AsyncWith, |node, is_async| Self::With { items: &node.items, body: &node.body, is_async });
        None
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ComprehensionKind {
    List,
    Set,
    Dict,
    Generator,
}

impl ComprehensionKind {
    pub fn code_name(self) -> &'static str {
        match self {
            Self::List => "<listcomp>",
            Self::Set => "<setcomp>",
            Self::Dict => "<dictcomp>",
            Self::Generator => "<genexpr>",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::List => "list comprehension",
            Self::Set => "set comprehension",
            Self::Dict => "dict comprehension",
            Self::Generator => "generator expression",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Comprehension<'t> {
    pub node: &'t Expr,
    pub kind: ComprehensionKind,
    pub key: Option<&'t Expr>,
    pub element: &'t Expr,
    pub clauses: &'t [ast::Comprehension],
}

impl<'t> Comprehension<'t> {
    pub fn of(node: &'t Expr) -> Option<Self> {
        let (kind, key, element, clauses) = match node {
            Expr::ListComp(it) => (ComprehensionKind::List, None, &it.elt, &it.generators),
            Expr::SetComp(it) => (ComprehensionKind::Set, None, &it.elt, &it.generators),
            Expr::DictComp(it) => (ComprehensionKind::Dict, Some(&*it.key), &it.value, &it.generators),
            Expr::GeneratorExp(it) => (ComprehensionKind::Generator, None, &it.elt, &it.generators),
            _ => return None,
        };
        Some(Self { node, kind, key, element, clauses })
    }
}

/// In register order: positional, keyword-only, `*args`, `**kwargs`.
pub fn parameters(list: &ast::Arguments) -> impl Iterator<Item = &ast::Arg> {
    let named = list.posonlyargs.iter().chain(&list.args).chain(&list.kwonlyargs).map(|parameter| &parameter.def);
    named.chain(list.vararg.as_deref()).chain(list.kwarg.as_deref())
}

pub fn positional_defaults(list: &ast::Arguments) -> impl Iterator<Item = &Expr> {
    list.posonlyargs.iter().chain(&list.args).filter_map(|parameter| parameter.default.as_deref())
}

pub fn keyword_defaults(list: &ast::Arguments) -> impl Iterator<Item = (&str, &Expr)> {
    list.kwonlyargs.iter().filter_map(|parameter| Some((parameter.def.arg.as_str(), parameter.default.as_deref()?)))
}

impl<'t> Definition<'t> {
    /// In the order of `__annotations__`.
    pub fn annotations(&self) -> impl Iterator<Item = (&'t str, &'t Expr)> + use<'t> {
        let list = self.parameters;
        let positional = list.args.iter().chain(&list.posonlyargs).map(|parameter| &parameter.def);
        let keyword_only = list.kwonlyargs.iter().map(|parameter| &parameter.def);
        let all = positional.chain(list.vararg.as_deref()).chain(keyword_only).chain(list.kwarg.as_deref());
        let annotated = all.filter_map(|parameter| Some((parameter.arg.as_str(), parameter.annotation.as_deref()?)));
        annotated.chain(self.returns.map(|returns| ("return", returns)))
    }
}

/// The items of a tuple or list display.
pub fn sequence_items(expr: &Expr) -> Option<&[Expr]> {
    match expr {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => Some(elts),
        _ => None,
    }
}

/// The subexpressions in order of evaluation, without those of a nested scope.
pub fn children<'t>(tree: &'t Tree, expr: &'t Expr) -> Vec<&'t Expr> {
    match expr {
        Expr::BoolOp(ast::ExprBoolOp { values: items, .. })
        | Expr::Set(ast::ExprSet { elts: items, .. })
        | Expr::List(ast::ExprList { elts: items, .. })
        | Expr::Tuple(ast::ExprTuple { elts: items, .. }) => items.iter().collect(),
        Expr::NamedExpr(ast::ExprNamedExpr { value, .. })
        | Expr::UnaryOp(ast::ExprUnaryOp { operand: value, .. })
        | Expr::Await(ast::ExprAwait { value, .. })
        | Expr::Yield(ast::ExprYield { value: Some(value), .. })
        | Expr::YieldFrom(ast::ExprYieldFrom { value, .. })
        | Expr::Attribute(ast::ExprAttribute { value, .. })
        | Expr::Starred(ast::ExprStarred { value, .. }) => vec![value],
        Expr::BinOp(node) => vec![&node.left, &node.right],
        Expr::Subscript(node) => vec![&node.value, &node.slice],
        Expr::IfExp(node) => vec![&node.test, &node.body, &node.orelse],
        Expr::Dict(node) => {
            node.keys.iter().zip(&node.values).flat_map(|(key, value)| key.iter().chain([value])).collect()
        }
        Expr::Compare(node) => [&*node.left].into_iter().chain(&node.comparators).collect(),
        Expr::Call(node) => {
            [&*node.func].into_iter().chain(&node.args).chain(node.keywords.iter().map(|it| &it.value)).collect()
        }
        Expr::Slice(node) => [&node.lower, &node.upper, &node.step].into_iter().filter_map(Option::as_deref).collect(),
        Expr::Lambda(node) => {
            positional_defaults(&node.args).chain(keyword_defaults(&node.args).map(|(_, value)| value)).collect()
        }
        Expr::Constant(_) => tree.pieces(expr).map_or(Vec::new(), field_values),
        _ => Comprehension::of(expr).map(|it| &it.clauses[0].iter).into_iter().collect(),
    }
}

fn field_values(pieces: &[Piece]) -> Vec<&Expr> {
    let mut values = Vec::new();
    for piece in pieces {
        if let Piece::Field(field) = piece {
            values.push(&field.value);
            values.extend(field.spec.iter().flat_map(|spec| field_values(spec)));
        }
    }
    values
}

pub fn subpatterns(pattern: &Pattern) -> Vec<&Pattern> {
    match pattern {
        Pattern::MatchSequence(ast::PatternMatchSequence { patterns, .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { patterns, .. })
        | Pattern::MatchOr(ast::PatternMatchOr { patterns, .. }) => patterns.iter().collect(),
        Pattern::MatchClass(node) => node.patterns.iter().chain(&node.kwd_patterns).collect(),
        Pattern::MatchAs(node) => node.pattern.as_deref().into_iter().collect(),
        Pattern::MatchValue(_) | Pattern::MatchSingleton(_) | Pattern::MatchStar(_) => Vec::new(),
    }
}

/// The name that the pattern itself binds, after its subpatterns.
pub fn captured_name(pattern: &Pattern) -> Option<&str> {
    match pattern {
        Pattern::MatchAs(ast::PatternMatchAs { name, .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name, .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: name, .. }) => name.as_deref(),
        _ => None,
    }
}

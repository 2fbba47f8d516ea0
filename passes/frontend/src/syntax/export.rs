//! Gives the syntax tree in the shape of Python's `ast` module, for `compile` to hand out.

use nilpy_ir::core::{Constant, Conversion};
use rustpython_parser::ast::{self, Expr, Pattern, Ranged, Stmt};
use rustpython_parser::text_size::TextRange;

use super::walk::{self, Compound};
use super::{Literal, Piece, Tree, text_constant};
use crate::{Mode, Source, fold};

pub enum Syntax {
    Node {
        class: String,
        /// In the order of the class's `_fields`.
        fields: Vec<Syntax>,
        /// `lineno`, `col_offset`, `end_lineno` and `end_col_offset`.
        position: Option<[u32; 4]>,
    },
    List(Vec<Syntax>),
    Constant(Constant),
}

const NONE: Syntax = Syntax::Constant(Constant::None);

pub fn export(source: &Source, tree: &Tree, mode: Mode) -> Syntax {
    let to = Exporter { source, tree };
    match (mode, &tree.body[..]) {
        (Mode::Eval, [Stmt::Expr(only)]) => bare("Expression", [only.value.export(to)]),
        (Mode::Single, body) => bare("Interactive", [body.export(to)]),
        (_, body) => bare("Module", [body.export(to), Syntax::List(Vec::new())]),
    }
}

#[derive(Clone, Copy)]
struct Exporter<'t> {
    source: &'t Source,
    tree: &'t Tree<'t>,
}

trait Export {
    fn export(&self, to: Exporter) -> Syntax;
}

/// Exports each of the fields.
macro_rules! fields {
    ($to:ident: $($field:expr),*) => { vec![$($field.export($to)),*] };
}

/// Implements `Export` for each type, by an expression in its value.
macro_rules! exports {
    ($to:ident; $($type:ty: $this:pat => $syntax:expr;)+) => {$(
        impl Export for $type {
            fn export(&self, $to: Exporter) -> Syntax {
                let ($this, _) = (self, $to);
                $syntax
            }
        }
    )+};
}

fn bare(class: &str, fields: impl Into<Vec<Syntax>>) -> Syntax {
    Syntax::Node { class: class.into(), fields: fields.into(), position: None }
}

/// The parser names its operators and contexts as Python does.
fn variant(value: &impl std::fmt::Debug) -> Syntax {
    bare(&format!("{value:?}"), [])
}

impl Exporter<'_> {
    fn node(self, class: &str, range: TextRange, fields: Vec<Syntax>) -> Syntax {
        let [(line, column), (end_line, end_column)] =
            [range.start(), range.end()].map(|at| self.source.line_and_byte(at));
        Syntax::Node { class: class.into(), fields, position: Some([line, column - 1, end_line, end_column - 1]) }
    }

    fn joined(self, pieces: &[Piece], range: TextRange) -> Syntax {
        let values = pieces.iter().map(|piece| match piece {
            Piece::Text(points) => self.node("Constant", range, vec![Syntax::Constant(text_constant(points)), NONE]),
            Piece::Field(field) => {
                let conversion = field.conversion.map_or(-1, |conversion| match conversion {
                    Conversion::Str => b's'.into(),
                    Conversion::Repr => b'r'.into(),
                    Conversion::Ascii => b'a'.into(),
                });
                let spec = field.spec.as_ref().map_or(NONE, |spec| self.joined(spec, range));
                self.node(
                    "FormattedValue",
                    range,
                    vec![field.value.export(self), Syntax::Constant(Constant::Int(conversion)), spec],
                )
            }
        });
        self.node("JoinedStr", range, vec![Syntax::List(values.collect())])
    }

    /// Restores a tuple of one item, which the parser loses.
    fn tuple_if(self, is_tuple: bool, item: &Expr) -> Syntax {
        let to = self;
        if is_tuple {
            to.node("Tuple", item.range(), fields![to: [item], ast::ExprContext::Load])
        } else {
            item.export(to)
        }
    }
}

impl<T: Export> Export for [T] {
    fn export(&self, to: Exporter) -> Syntax {
        Syntax::List(self.iter().map(|item| item.export(to)).collect())
    }
}

impl<T: Export> Export for Option<T> {
    fn export(&self, to: Exporter) -> Syntax {
        self.as_ref().map_or(NONE, |value| value.export(to))
    }
}

impl<T: Export + ?Sized> Export for &T {
    fn export(&self, to: Exporter) -> Syntax {
        T::export(self, to)
    }
}

impl<T: Export> Export for Box<T> {
    fn export(&self, to: Exporter) -> Syntax {
        T::export(self, to)
    }
}

exports! { to;
    (): () => NONE;
    str: text => Syntax::Constant(Constant::Str(text.into()));
    u32: number => Syntax::Constant(Constant::Int((*number).into()));
    ast::Identifier: name => name.as_str().export(to);
    ast::ExprContext: context => variant(context);
    ast::BoolOp: op => variant(op);
    ast::Operator: op => variant(op);
    ast::UnaryOp: op => variant(op);
    ast::CmpOp: op => variant(op);
    ast::Arg: it => to.node("arg", it.range, fields![to: it.arg, it.annotation, ()]);
    ast::ArgWithDefault: it => it.def.export(to);
    ast::Keyword: it => to.node("keyword", it.range, fields![to: it.arg, it.value]);
    ast::Alias: it => to.node("alias", it.range, fields![to: it.name, it.asname]);
    ast::WithItem: it => bare("withitem", fields![to: it.context_expr, it.optional_vars]);
    ast::MatchCase: it => bare("match_case", fields![to: it.pattern, it.guard, it.body]);
    ast::Comprehension: it => bare("comprehension", fields![to: it.target, it.iter, it.ifs, u32::from(it.is_async)]);
    ast::ExceptHandler: Self::ExceptHandler(it) => to.node("ExceptHandler", it.range, fields![to: it.type_, it.name, it.body]);
}

impl Export for ast::Arguments {
    fn export(&self, to: Exporter) -> Syntax {
        let keyword_defaults: Vec<_> = self.kwonlyargs.iter().map(|parameter| &parameter.default).collect();
        let defaults: Vec<_> = walk::positional_defaults(self).collect();
        bare(
            "arguments",
            fields![to: self.posonlyargs, self.args, self.vararg, self.kwonlyargs, keyword_defaults, self.kwarg, defaults],
        )
    }
}

impl Export for Stmt {
    fn export(&self, to: Exporter) -> Syntax {
        let choose = |is_second: bool, names: [&'static str; 2]| names[usize::from(is_second)];
        let (class, fields) = match (self, Compound::of(self)) {
            (_, Some(Compound::Definition(it))) => (
                choose(it.is_async, ["FunctionDef", "AsyncFunctionDef"]),
                fields![to: it.name, it.parameters, it.body, it.decorators, it.returns, ()],
            ),
            (_, Some(Compound::For(it))) => (
                choose(it.is_async, ["For", "AsyncFor"]),
                fields![to: it.target, it.iterable, it.body, it.otherwise, ()],
            ),
            (_, Some(Compound::Try(it))) => {
                (choose(it.is_star, ["Try", "TryStar"]), fields![to: it.body, it.handlers, it.otherwise, it.finally])
            }
            (_, Some(Compound::With { items, body, is_async })) => {
                (choose(is_async, ["With", "AsyncWith"]), fields![to: items, body, ()])
            }
            (Self::ClassDef(it), _) => {
                ("ClassDef", fields![to: it.name, it.bases, it.keywords, it.body, it.decorator_list])
            }
            (Self::Return(it), _) => ("Return", fields![to: it.value]),
            (Self::Delete(it), _) => ("Delete", fields![to: it.targets]),
            (Self::Assign(it), _) => ("Assign", fields![to: it.targets, it.value, ()]),
            (Self::AugAssign(it), _) => ("AugAssign", fields![to: it.target, it.op, it.value]),
            (Self::AnnAssign(it), _) => {
                ("AnnAssign", fields![to: it.target, it.annotation, it.value, u32::from(to.tree.is_simple(it))])
            }
            (Self::While(it), _) => ("While", fields![to: it.test, it.body, it.orelse]),
            (Self::If(it), _) => ("If", fields![to: it.test, it.body, it.orelse]),
            (Self::Match(it), _) => {
                ("Match", vec![to.tuple_if(to.tree.has_trailing_comma(&it.subject), &it.subject), it.cases.export(to)])
            }
            (Self::Raise(it), _) => ("Raise", fields![to: it.exc, it.cause]),
            (Self::Assert(it), _) => ("Assert", fields![to: it.test, it.msg]),
            (Self::Import(it), _) => ("Import", fields![to: it.names]),
            (Self::ImportFrom(it), _) => {
                ("ImportFrom", fields![to: it.module, it.names, it.level.map_or(0, |level| level.to_u32())])
            }
            (Self::Global(it), _) => ("Global", fields![to: it.names]),
            (Self::Nonlocal(it), _) => ("Nonlocal", fields![to: it.names]),
            (Self::Expr(it), _) => ("Expr", fields![to: it.value]),
            (Self::Break(_), _) => ("Break", Vec::new()),
            (Self::Continue(_), _) => ("Continue", Vec::new()),
            _ => ("Pass", Vec::new()),
        };
        to.node(class, self.range(), fields)
    }
}

impl Export for Expr {
    fn export(&self, to: Exporter) -> Syntax {
        let (class, fields) = match self {
            Self::BoolOp(it) => ("BoolOp", fields![to: it.op, it.values]),
            Self::NamedExpr(it) => ("NamedExpr", fields![to: it.target, it.value]),
            Self::BinOp(it) => ("BinOp", fields![to: it.left, it.op, it.right]),
            Self::UnaryOp(it) => ("UnaryOp", fields![to: it.op, it.operand]),
            Self::Lambda(it) => ("Lambda", fields![to: it.args, it.body]),
            Self::IfExp(it) => ("IfExp", fields![to: it.test, it.body, it.orelse]),
            Self::Dict(it) => ("Dict", fields![to: it.keys, it.values]),
            Self::Set(it) => ("Set", fields![to: it.elts]),
            Self::ListComp(it) => ("ListComp", fields![to: it.elt, it.generators]),
            Self::SetComp(it) => ("SetComp", fields![to: it.elt, it.generators]),
            Self::DictComp(it) => ("DictComp", fields![to: it.key, it.value, it.generators]),
            Self::GeneratorExp(it) => ("GeneratorExp", fields![to: it.elt, it.generators]),
            Self::Await(it) => ("Await", fields![to: it.value]),
            Self::Yield(it) => ("Yield", fields![to: it.value]),
            Self::YieldFrom(it) => ("YieldFrom", fields![to: it.value]),
            Self::Compare(it) => ("Compare", fields![to: it.left, it.ops, it.comparators]),
            Self::Call(it) => ("Call", fields![to: it.func, it.args, it.keywords]),
            Self::Attribute(it) => ("Attribute", fields![to: it.value, it.attr, it.ctx]),
            Self::Subscript(it) => (
                "Subscript",
                vec![it.value.export(to), to.tuple_if(it.slice.is_starred_expr(), &it.slice), it.ctx.export(to)],
            ),
            Self::Starred(it) => ("Starred", fields![to: it.value, it.ctx]),
            Self::Name(it) => ("Name", fields![to: it.id, it.ctx]),
            Self::List(it) => ("List", fields![to: it.elts, it.ctx]),
            Self::Tuple(it) => ("Tuple", fields![to: it.elts, it.ctx]),
            Self::Slice(it) => ("Slice", fields![to: it.lower, it.upper, it.step]),
            Self::Constant(it) => match to.tree.literal(it).into_owned() {
                Literal::Formatted(pieces) => return to.joined(&pieces, it.range),
                Literal::Constant(value) => (
                    "Constant",
                    vec![Syntax::Constant(value), to.tree.text[it.range].starts_with('u').then_some("u").export(to)],
                ),
            },
            Self::JoinedStr(_) | Self::FormattedValue(_) => unreachable!("the parser sees no f-strings"),
        };
        to.node(class, self.range(), fields)
    }
}

impl Export for Pattern {
    fn export(&self, to: Exporter) -> Syntax {
        let (class, fields) = match self {
            Self::MatchValue(it) => ("MatchValue", fields![to: it.value]),
            Self::MatchSingleton(it) => ("MatchSingleton", vec![Syntax::Constant(fold::scalar(&it.value))]),
            Self::MatchSequence(it) => ("MatchSequence", fields![to: it.patterns]),
            Self::MatchMapping(it) => ("MatchMapping", fields![to: it.keys, it.patterns, it.rest]),
            Self::MatchClass(it) => ("MatchClass", fields![to: it.cls, it.patterns, it.kwd_attrs, it.kwd_patterns]),
            Self::MatchStar(it) => ("MatchStar", fields![to: it.name]),
            Self::MatchAs(it) => ("MatchAs", fields![to: it.pattern, it.name]),
            Self::MatchOr(it) => ("MatchOr", fields![to: it.patterns]),
        };
        to.node(class, self.range(), fields)
    }
}

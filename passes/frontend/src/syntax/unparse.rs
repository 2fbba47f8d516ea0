//! Spells an expression as CPython does for `from __future__ import annotations`.

use nilpy_ir::core::{Constant, Conversion};
use rustpython_parser::ast::bigint::BigInt;
use rustpython_parser::ast::{self, Expr, Operator};

use super::walk::{Comprehension, ComprehensionKind};
use super::{Literal, Piece, Tree};
use crate::fold;

/// How tightly an expression binds.
type Level = u8;
const TUPLE: Level = 0;
const TEST: Level = 1;
const OR: Level = 2;
const AND: Level = 3;
const NOT: Level = 4;
const COMPARISON: Level = 5;
const BIT_OR: Level = 6;
const FACTOR: Level = 12;
const POWER: Level = 13;
const AWAIT: Level = 14;
const ATOM: Level = 15;

pub fn unparse(tree: &Tree, expr: &Expr) -> String {
    Speller(tree).at(expr, TEST)
}

struct Speller<'t>(&'t Tree<'t>);

impl Speller<'_> {
    /// Spells the expression for a place that needs at least that level.
    fn at(&self, expr: &Expr, needed: Level) -> String {
        match self.spell(expr) {
            (level, text) if level < needed => format!("({text})"),
            (_, text) => text,
        }
    }

    fn all(&self, items: &[Expr], level: Level, separator: &str) -> String {
        join(items.iter().map(|item| self.at(item, level)), separator)
    }

    fn spell(&self, expr: &Expr) -> (Level, String) {
        match expr {
            Expr::BoolOp(node) if node.op == ast::BoolOp::And => (AND, self.all(&node.values, NOT, " and ")),
            Expr::BoolOp(node) => (OR, self.all(&node.values, AND, " or ")),
            Expr::NamedExpr(node) => {
                (TUPLE, format!("{} := {}", self.at(&node.target, ATOM), self.at(&node.value, ATOM)))
            }
            Expr::BinOp(node) => {
                let level = binary_level(node.op);
                let (left, right) = if level == POWER { (level + 1, level) } else { (level, level + 1) };
                let symbol = fold::binary_op(node.op).symbol();
                (level, format!("{} {symbol} {}", self.at(&node.left, left), self.at(&node.right, right)))
            }
            Expr::UnaryOp(node) => {
                let (level, symbol) = match node.op {
                    ast::UnaryOp::Not => (NOT, "not "),
                    ast::UnaryOp::Invert => (FACTOR, "~"),
                    ast::UnaryOp::UAdd => (FACTOR, "+"),
                    ast::UnaryOp::USub => (FACTOR, "-"),
                };
                (level, format!("{symbol}{}", self.at(&node.operand, level)))
            }
            Expr::Lambda(node) => {
                (TEST, format!("lambda{}: {}", self.parameters(&node.args), self.at(&node.body, TEST)))
            }
            Expr::IfExp(node) => {
                let (body, test) = (self.at(&node.body, OR), self.at(&node.test, OR));
                (TEST, format!("{body} if {test} else {}", self.at(&node.orelse, TEST)))
            }
            Expr::Compare(node) => {
                let links = node.ops.iter().zip(&node.comparators);
                let links = links.map(|(op, right)| format!(" {} {}", op.as_str(), self.at(right, BIT_OR)));
                (COMPARISON, self.at(&node.left, BIT_OR) + &join(links, ""))
            }
            Expr::Await(node) => (AWAIT, format!("await {}", self.at(&node.value, ATOM))),
            Expr::Tuple(node) if node.elts.len() == 1 => (TUPLE, self.at(&node.elts[0], TEST) + ","),
            Expr::Tuple(node) if !node.elts.is_empty() => (TUPLE, self.all(&node.elts, TEST, ", ")),
            _ => (ATOM, self.atom(expr)),
        }
    }

    fn atom(&self, expr: &Expr) -> String {
        let optional = |part: &Option<Box<Expr>>| part.as_ref().map_or(String::new(), |part| self.at(part, TEST));
        match expr {
            Expr::Name(node) => node.id.to_string(),
            Expr::Constant(node) => match &*self.0.literal(node) {
                Literal::Constant(constant) => spell_constant(constant),
                Literal::Formatted(pieces) => format!("f{}", quote(&self.pieces(pieces), false)),
            },
            Expr::Tuple(_) => "()".into(),
            Expr::List(node) => format!("[{}]", self.all(&node.elts, TEST, ", ")),
            Expr::Set(node) => format!("{{{}}}", self.all(&node.elts, TEST, ", ")),
            Expr::Dict(node) => {
                let entries = node.keys.iter().zip(&node.values).map(|(key, value)| match key {
                    Some(key) => format!("{}: {}", self.at(key, TEST), self.at(value, TEST)),
                    None => format!("**{}", self.at(value, BIT_OR)),
                });
                format!("{{{}}}", join(entries, ", "))
            }
            Expr::Attribute(node) => {
                let is_integer = node.value.as_constant_expr().is_some_and(|it| it.value.is_int());
                format!("{}{}.{}", self.at(&node.value, ATOM), if is_integer { " " } else { "" }, node.attr)
            }
            Expr::Subscript(node) => {
                let comma = if node.slice.is_starred_expr() { "," } else { "" };
                format!("{}[{}{comma}]", self.at(&node.value, ATOM), self.at(&node.slice, TUPLE))
            }
            Expr::Slice(node) => {
                let colon = if node.step.is_some() { ":" } else { "" };
                format!("{}:{}{colon}{}", optional(&node.lower), optional(&node.upper), optional(&node.step))
            }
            Expr::Starred(node) => format!("*{}", self.at(&node.value, BIT_OR)),
            Expr::Call(node) => self.at(&node.func, ATOM) + &self.arguments(node),
            Expr::Yield(node) => {
                format!("(yield{}{})", if node.value.is_some() { " " } else { "" }, optional(&node.value))
            }
            Expr::YieldFrom(node) => format!("(yield from {})", self.at(&node.value, TEST)),
            _ => Comprehension::of(expr).map_or(String::new(), |it| self.comprehension(it)),
        }
    }

    fn arguments(&self, call: &ast::ExprCall) -> String {
        if let ([generator @ Expr::GeneratorExp(_)], []) = (&call.args[..], &call.keywords[..]) {
            return self.atom(generator);
        }
        let keywords = call.keywords.iter().map(|keyword| {
            keyword.arg.as_ref().map_or("**".into(), |name| format!("{name}=")) + &self.at(&keyword.value, TEST)
        });
        format!("({})", join(call.args.iter().map(|argument| self.at(argument, TEST)).chain(keywords), ", "))
    }

    fn parameters(&self, list: &ast::Arguments) -> String {
        let named = |it: &ast::ArgWithDefault| match &it.default {
            Some(default) => format!("{}={}", it.def.arg, self.at(default, TEST)),
            None => it.def.arg.to_string(),
        };
        let mut parts: Vec<String> = list.posonlyargs.iter().map(named).collect();
        parts.extend((!parts.is_empty()).then(|| "/".into()));
        parts.extend(list.args.iter().map(named));
        let space = if parts.is_empty() { "" } else { " " };
        if list.vararg.is_some() || !list.kwonlyargs.is_empty() {
            parts.push(format!("*{}", list.vararg.as_ref().map_or("", |it| &it.arg)));
        }
        parts.extend(list.kwonlyargs.iter().map(named));
        parts.extend(list.kwarg.iter().map(|it| format!("**{}", it.arg)));
        format!("{space}{}", parts.join(", "))
    }

    fn comprehension(&self, node: Comprehension) -> String {
        let mut text = node.key.map_or(String::new(), |key| self.at(key, TEST) + ": ") + &self.at(node.element, TEST);
        for clause in node.clauses {
            let keyword = if clause.is_async { "async for" } else { "for" };
            text += &format!(" {keyword} {} in {}", self.at(&clause.target, TUPLE), self.at(&clause.iter, OR));
            text.extend(clause.ifs.iter().map(|test| format!(" if {}", self.at(test, OR))));
        }
        match node.kind {
            ComprehensionKind::List => format!("[{text}]"),
            ComprehensionKind::Generator => format!("({text})"),
            ComprehensionKind::Set | ComprehensionKind::Dict => format!("{{{text}}}"),
        }
    }

    fn pieces(&self, pieces: &[Piece]) -> Vec<u32> {
        let mut points = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => points.extend(text.iter().flat_map(|&point| {
                    std::iter::repeat_n(point, if point == '{'.into() || point == '}'.into() { 2 } else { 1 })
                })),
                Piece::Field(field) => {
                    let value = self.at(&field.value, OR);
                    let space = if value.starts_with('{') { " " } else { "" };
                    let conversion = field.conversion.map_or("", |conversion| match conversion {
                        Conversion::Str => "!s",
                        Conversion::Repr => "!r",
                        Conversion::Ascii => "!a",
                    });
                    points.extend(format!("{{{space}{value}{conversion}").chars().map(u32::from));
                    if let Some(spec) = &field.spec {
                        points.push(':'.into());
                        points.extend(self.pieces(spec));
                    }
                    points.push('}'.into());
                }
            }
        }
        points
    }
}

fn binary_level(op: Operator) -> Level {
    match op {
        Operator::BitOr => BIT_OR,
        Operator::BitXor => BIT_OR + 1,
        Operator::BitAnd => BIT_OR + 2,
        Operator::LShift | Operator::RShift => BIT_OR + 3,
        Operator::Add | Operator::Sub => BIT_OR + 4,
        Operator::Mult | Operator::MatMult | Operator::Div | Operator::FloorDiv | Operator::Mod => BIT_OR + 5,
        Operator::Pow => POWER,
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

fn spell_constant(constant: &Constant) -> String {
    match constant {
        Constant::Ellipsis => "...".into(),
        Constant::BigInt(bytes) => BigInt::from_signed_bytes_le(bytes).to_string(),
        Constant::Float(bits) => spell_float(f64::from_bits(*bits)),
        Constant::Complex(_, bits) => spell_float(f64::from_bits(*bits)).trim_end_matches(".0").to_owned() + "j",
        Constant::Str(text) => quote(&text.chars().map(u32::from).collect::<Vec<_>>(), false),
        Constant::SurrogateStr(points) => quote(points, false),
        Constant::Bytes(bytes) => {
            format!("b{}", quote(&bytes.iter().map(|&byte| byte.into()).collect::<Vec<_>>(), true))
        }
        other => other.to_string(),
    }
}

fn spell_float(value: f64) -> String {
    let text = format!("{value:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if value.is_infinite() => "1e309".into(),
        None => text,
    }
}

fn quote(points: &[u32], is_bytes: bool) -> String {
    let has = |quote: char| points.contains(&quote.into());
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    let spelled = points.iter().map(|&point| match char::from_u32(point) {
        Some(c) if c == quote || c == '\\' => format!("\\{c}"),
        Some(c @ ('\t' | '\n' | '\r')) => c.escape_debug().to_string(),
        Some(c @ ' '..='~') => c.into(),
        Some(c) if !is_bytes && format!("a{c}").escape_debug().count() == 2 => c.into(),
        _ if point <= 0xff => format!("\\x{point:02x}"),
        _ if point <= 0xffff => format!("\\u{point:04x}"),
        _ => format!("\\U{point:08x}"),
    });
    format!("{quote}{}{quote}", join(spelled, ""))
}

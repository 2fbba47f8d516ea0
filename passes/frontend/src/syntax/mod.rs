//! Parses with `rustpython-parser`, and repairs the places where it differs from CPython 3.11.
//!
//! The parser never sees what a string literal says: [`literals`] decodes each one into a side table, because the
//! parser's tree cannot hold a lone surrogate.

mod diagnose;
mod export;
mod literals;
mod tokens;
mod unparse;
pub mod validate;
pub mod walk;

use std::borrow::Cow;

pub use export::{Syntax, export};
pub use literals::{Literal, Piece, text_constant};
use nilpy_ir::core::Constant;
use rustc_hash::FxHashMap;
use rustpython_parser::ast::{self, Expr, Ranged, Stmt};
use rustpython_parser::text_size::TextSize;
use rustpython_parser::{Mode as Grammar, parse_tokens};
pub use unparse::unparse;

use crate::Mode;
use crate::error::{Fault, Result, fail};
use crate::fold;

pub struct Tree<'s> {
    pub text: &'s str,
    /// In `eval` mode, one expression statement.
    pub body: Vec<Stmt>,
    literals: Literals,
}

/// Each run of adjacent string literals, by its offset.
type Literals = FxHashMap<TextSize, Literal>;

pub fn parse(text: &str, mode: Mode) -> Result<Tree<'_>> {
    if let Some(offset) = text.find('\0') {
        return Err(Fault::at(TextSize::new(offset as u32), "source code cannot contain null bytes"));
    }
    let mut literals = Literals::default();
    let grammar = if mode == Mode::Eval { Grammar::Expression } else { Grammar::Module };
    let body = match parse_fragment(text, TextSize::new(0), grammar, &mut literals)? {
        ast::Mod::Module(module) => module.body,
        ast::Mod::Expression(ast::ModExpression { body, .. }) => {
            let first_item = body.as_tuple_expr().and_then(|tuple| tuple.elts.first());
            let is_bare = first_item.is_some_and(|first| first.start() == body.start());
            if let Some(starred) =
                walk::sequence_items(&body).into_iter().flatten().find(|it| is_bare && it.is_starred_expr())
            {
                return fail(starred, "invalid syntax");
            }
            vec![Stmt::Expr(ast::StmtExpr { range: body.range(), value: body })]
        }
        _ => unreachable!("no other grammar is asked for"),
    };
    if let (Mode::Single, [first, .., last]) = (mode, &body[..])
        && text[first.end().to_usize()..last.start().to_usize()].contains('\n')
    {
        return fail(first, "multiple statements found while compiling a single statement");
    }
    Ok(Tree { text, body, literals })
}

/// Parses text that starts at `start` in the file.
fn parse_fragment(text: &str, start: TextSize, grammar: Grammar, literals: &mut Literals) -> Result<ast::Mod> {
    let (tokens, lexical_fault) = tokens::tokenise(text, start, literals);
    // A fault in the grammar comes first, unless it is only that the tokens ran out.
    match (parse_tokens(tokens.iter().cloned().map(Ok), grammar, ""), lexical_fault) {
        (Ok(tree), None) => Ok(tree),
        (Err(error), None) => Err(diagnose::explain(error, &tokens, text, start)),
        (Err(error), Some(fault)) if diagnose::precedes(&error, &fault) => {
            Err(diagnose::explain(error, &tokens, text, start))
        }
        (_, Some(fault)) => Err(fault),
    }
}

impl Tree<'_> {
    /// What a constant in the tree stands for. It may be an f-string.
    pub fn literal(&self, node: &ast::ExprConstant) -> Cow<'_, Literal> {
        match &node.value {
            ast::Constant::Str(_) => Cow::Borrowed(&self.literals[&node.start()]),
            other => Cow::Owned(Literal::Constant(fold::scalar(other))),
        }
    }

    /// The pieces of an f-string.
    pub fn pieces(&self, expr: &Expr) -> Option<&[Piece]> {
        match self.literals.get(&expr.as_constant_expr()?.start())? {
            Literal::Formatted(pieces) => Some(pieces),
            Literal::Constant(_) => None,
        }
    }

    pub fn string(&self, expr: &Expr) -> Option<&Constant> {
        match self.literals.get(&expr.as_constant_expr()?.start())? {
            Literal::Constant(text @ (Constant::Str(_) | Constant::SurrogateStr(_))) => Some(text),
            _ => None,
        }
    }

    pub fn docstring(&self, body: &[Stmt]) -> Option<&Constant> {
        self.string(&body.first()?.as_expr_stmt()?.value)
    }

    /// The statements after the docstring and the imports from `__future__`.
    pub fn after_future_imports(&self) -> &[Stmt] {
        let body = &self.body[usize::from(self.docstring(&self.body).is_some())..];
        &body[body.iter().take_while(|statement| future_import(statement).is_some()).count()..]
    }

    /// The parser marks `(x): int` as simple, which CPython does not.
    pub fn is_simple(&self, statement: &ast::StmtAnnAssign) -> bool {
        statement.target.is_name_expr() && statement.start() == statement.target.start()
    }

    /// The parser loses the tuple in `match x,:`.
    pub fn has_trailing_comma(&self, expr: &Expr) -> bool {
        let after = self.text[expr.end().to_usize()..].trim_start_matches([' ', '\t', ')', '\\', '\n']);
        !expr.is_tuple_expr() && after.starts_with(',')
    }
}

pub fn future_import(statement: &Stmt) -> Option<&ast::StmtImportFrom> {
    statement.as_import_from_stmt().filter(|import| import.module.as_deref() == Some("__future__"))
}

/// Gives whether annotations are to be kept as text.
pub fn check_future_imports(tree: &Tree) -> Result<bool> {
    const ALWAYS_ON: [&str; 8] = [
        "nested_scopes",
        "generators",
        "division",
        "absolute_import",
        "with_statement",
        "print_function",
        "unicode_literals",
        "generator_stop",
    ];
    let leading = &tree.body[..tree.body.len() - tree.after_future_imports().len()];
    let mut annotations = false;
    for import in leading.iter().filter_map(future_import) {
        for feature in &import.names {
            match feature.name.as_str() {
                "annotations" => annotations = true,
                "braces" => return fail(import, "not a chance"),
                "barry_as_FLUFL" => return fail(import, "nilpy does not support barry_as_FLUFL"),
                name if ALWAYS_ON.contains(&name) => {}
                name => return fail(import, format!("future feature {name} is not defined")),
            }
        }
    }
    Ok(annotations)
}

//! The rules of the grammar that the parser does not check.

use nilpy_ir::core::Constant;
use rustpython_parser::ast::{self, Expr, Pattern, Ranged, Stmt};

use super::Tree;
use super::walk::{self, Compound, Comprehension};
use crate::error::{Result, fail};
use crate::fold;

/// Checks what is particular to the statement, and not its parts.
pub fn statement(tree: &Tree, statement: &Stmt) -> Result {
    const GENERICS: &str = "type parameter lists need Python 3.12";
    match (statement, Compound::of(statement)) {
        (Stmt::Assign(node), _) => node.targets.iter().try_for_each(|it| match target(tree, it, "assign to") {
            Err(_) if node.targets.len() == 1 && looks_like_operand(it) => {
                fail(it, format!("cannot assign to {} here. Maybe you meant '==' instead of '='?", describe(tree, it)))
            }
            outcome => outcome,
        }),
        (Stmt::Delete(node), _) => node.targets.iter().try_for_each(|it| target(tree, it, "delete")),
        (Stmt::AugAssign(node), _) if !is_single_target(&node.target) => fail(
            &*node.target,
            format!("'{}' is an illegal expression for augmented assignment", describe(tree, &node.target)),
        ),
        (Stmt::AnnAssign(node), _) if walk::sequence_items(&node.target).is_some() => {
            fail(&*node.target, format!("only single target (not {}) can be annotated", describe(tree, &node.target)))
        }
        (Stmt::AnnAssign(node), _) if !is_single_target(&node.target) => {
            fail(&*node.target, "illegal target for annotation")
        }
        (
            Stmt::AugAssign(ast::StmtAugAssign { target: it, .. })
            | Stmt::AnnAssign(ast::StmtAnnAssign { target: it, .. }),
            _,
        ) => target(tree, it, "assign to"),
        (Stmt::ClassDef(node), _) if !node.type_params.is_empty() => fail(node, GENERICS),
        (Stmt::ClassDef(node), _) => match node.bases.iter().find(|base| is_bare_generator(tree, base)) {
            Some(base) => fail(base, "invalid syntax"),
            None => keywords(&node.keywords),
        },
        (Stmt::Match(node), _) => node.cases.iter().enumerate().try_for_each(|(index, case)| {
            if case.pattern.is_match_star() {
                return fail(&case.pattern, "invalid syntax");
            }
            pattern(tree, &case.pattern, case.guard.is_some() || index + 1 == node.cases.len()).map(drop)
        }),
        (_, Some(Compound::Definition(definition))) if definition.is_generic => fail(statement, GENERICS),
        (_, Some(Compound::For(node))) => target(tree, node.target, "assign to"),
        (_, Some(Compound::With { items, .. })) => items
            .iter()
            .filter_map(|item| item.optional_vars.as_deref())
            .try_for_each(|it| target(tree, it, "assign to")),
        (_, Some(Compound::Try(node))) => {
            let not_last = node.handlers.iter().rev().skip(1);
            match not_last.map(|ast::ExceptHandler::ExceptHandler(it)| it).rfind(|handler| handler.type_.is_none()) {
                Some(handler) => fail(handler, "default 'except:' must be last"),
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

/// Checks what is particular to the expression, and not its parts.
pub fn expression(tree: &Tree, expr: &Expr) -> Result {
    if let Expr::Call(call) = expr {
        let is_alone = call.args.len() + call.keywords.len() == 1 && !tree.has_trailing_comma_in(call);
        if let Some(generator) = call.args.iter().find(|argument| !is_alone && is_bare_generator(tree, argument)) {
            return fail(generator, "Generator expression must be parenthesized");
        }
        return keywords(&call.keywords);
    }
    let Some(comprehension) = Comprehension::of(expr) else { return Ok(()) };
    if comprehension.element.is_starred_expr() {
        return fail(comprehension.element, "iterable unpacking cannot be used in comprehension");
    }
    comprehension.clauses.iter().try_for_each(|clause| target(tree, &clause.target, "assign to"))
}

impl Tree<'_> {
    fn has_trailing_comma_in(&self, call: &ast::ExprCall) -> bool {
        call.args.last().is_some_and(|last| self.text[last.end().to_usize()..].trim_start().starts_with(','))
    }
}

/// A generator expression with no parentheses of its own.
fn is_bare_generator(tree: &Tree, expr: &Expr) -> bool {
    let Expr::GeneratorExp(generator) = expr else { return false };
    let text = &tree.text[generator.range];
    let balance = |text: &str| text.matches('(').count() as isize - text.matches(')').count() as isize;
    let before_element = &text[..(generator.elt.start() - generator.start()).to_usize()];
    let after_element = &tree.text[generator.elt.end().to_usize()..generator.generators[0].target.start().to_usize()];
    let before_for = after_element.split("for").next().unwrap_or("");
    !text.starts_with('(') || !text.ends_with(')') || balance(before_element) + balance(before_for) == 0
}

fn keywords(keywords: &[ast::Keyword]) -> Result {
    keywords.iter().try_for_each(|keyword| keyword.arg.as_ref().map_or(Ok(()), |it| name(keyword, it, "assign to")))
}

pub fn name(node: &impl Ranged, name: &str, verb: &str) -> Result {
    if name == "__debug__" { fail(node, format!("cannot {verb} __debug__")) } else { Ok(()) }
}

fn is_single_target(expr: &Expr) -> bool {
    matches!(expr, Expr::Name(_) | Expr::Attribute(_) | Expr::Subscript(_))
}

fn target(tree: &Tree, expr: &Expr, verb: &str) -> Result {
    let is_assignment = verb != "delete";
    if let Some(items) = walk::sequence_items(expr) {
        if is_assignment && items.iter().filter(|item| item.is_starred_expr()).count() > 1 {
            return fail(expr, "multiple starred expressions in assignment");
        }
        return items.iter().try_for_each(|item| match item {
            Expr::Starred(starred) if is_assignment => target(tree, &starred.value, verb),
            _ => target(tree, item, verb),
        });
    }
    match expr {
        Expr::Name(node) => name(node, &node.id, verb),
        Expr::Attribute(node) if is_assignment => name(node, &node.attr, verb),
        Expr::Attribute(_) | Expr::Subscript(_) => Ok(()),
        Expr::Starred(_) if is_assignment => fail(expr, "starred assignment target must be in a list or tuple"),
        _ => fail(expr, format!("cannot {verb} {}", describe(tree, expr))),
    }
}

/// Whether `expr == value` would have been a comparison of the whole expression.
fn looks_like_operand(expr: &Expr) -> bool {
    match expr {
        Expr::Constant(node) => !matches!(node.value, ast::Constant::None | ast::Constant::Bool(_)),
        Expr::UnaryOp(node) => node.op != ast::UnaryOp::Not,
        Expr::BinOp(_) | Expr::Call(_) | Expr::Await(_) | Expr::Dict(_) | Expr::Set(_) | Expr::Yield(_) => true,
        Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::NamedExpr(_) => true,
        _ => false,
    }
}

fn describe(tree: &Tree, expr: &Expr) -> &'static str {
    match expr {
        Expr::Starred(_) => "starred",
        Expr::List(_) => "list",
        Expr::Tuple(_) => "tuple",
        Expr::Lambda(_) => "lambda",
        Expr::Call(_) => "function call",
        Expr::Yield(_) | Expr::YieldFrom(_) => "yield expression",
        Expr::Await(_) => "await expression",
        Expr::Dict(_) => "dict literal",
        Expr::Set(_) => "set display",
        Expr::Compare(_) => "comparison",
        Expr::IfExp(_) => "conditional expression",
        Expr::NamedExpr(_) => "named expression",
        Expr::Constant(_) if tree.pieces(expr).is_some() => "f-string expression",
        Expr::Constant(node) => match node.value {
            ast::Constant::None => "None",
            ast::Constant::Bool(true) => "True",
            ast::Constant::Bool(false) => "False",
            ast::Constant::Ellipsis => "ellipsis",
            _ => "literal",
        },
        _ => Comprehension::of(expr).map_or("expression", |it| it.kind.description()),
    }
}

/// Gives the names that the pattern binds, in order.
pub fn pattern<'t>(tree: &Tree, node: &'t Pattern, may_match_all: bool) -> Result<Vec<&'t str>> {
    let mut names = Vec::new();
    match node {
        Pattern::MatchAs(ast::PatternMatchAs { pattern: None, name, .. }) if !may_match_all => {
            let what = name.as_ref().map_or("wildcard".into(), |name| format!("name capture '{name}'"));
            return fail(node, format!("{what} makes remaining patterns unreachable"));
        }
        Pattern::MatchAs(ast::PatternMatchAs { pattern: Some(inner), .. }) => {
            names = pattern(tree, inner, may_match_all)?
        }
        Pattern::MatchOr(ast::PatternMatchOr { patterns, .. }) => {
            for (index, alternative) in patterns.iter().enumerate() {
                let bound = pattern(tree, alternative, may_match_all && index + 1 == patterns.len())?;
                if index == 0 {
                    names = bound;
                } else if bound.len() != names.len() || !bound.iter().all(|name| names.contains(name)) {
                    return fail(alternative, "alternative patterns bind different names");
                }
            }
        }
        _ => {
            pattern_shape(tree, node)?;
            for inner in walk::subpatterns(node) {
                names.extend(pattern(tree, inner, true)?);
            }
        }
    }
    names.extend(walk::captured_name(node));
    match first_repeat(&names) {
        Some(index) => fail(node, format!("multiple assignments to name '{}' in pattern", names[index])),
        None => Ok(names),
    }
}

fn pattern_shape(tree: &Tree, node: &Pattern) -> Result {
    let stars = walk::subpatterns(node).into_iter().filter(|inner| inner.is_match_star()).count();
    match node {
        Pattern::MatchSequence(_) if stars > 1 => fail(node, "multiple starred names in sequence pattern"),
        Pattern::MatchMapping(_) | Pattern::MatchClass(_) if stars > 0 => fail(node, "invalid syntax"),
        Pattern::MatchValue(value) => {
            pattern_value(tree, &value.value, "patterns may only match literals and attribute lookups").map(drop)
        }
        Pattern::MatchMapping(mapping) if mapping.rest.as_deref() == Some("_") => fail(node, "invalid syntax"),
        Pattern::MatchMapping(mapping) => {
            let rule = "mapping pattern keys may only match literals and attribute lookups";
            let mut keys = Vec::new();
            for key in &mapping.keys {
                let Some(constant) = pattern_value(tree, key, rule)? else { continue };
                if keys.iter().any(|earlier| fold::equal(earlier, &constant)) {
                    return fail(node, format!("mapping pattern checks duplicate key ({})", super::unparse(tree, key)));
                }
                keys.push(constant);
            }
            Ok(())
        }
        Pattern::MatchClass(class) => match first_repeat(&class.kwd_attrs) {
            Some(index) => fail(
                &class.kwd_patterns[index],
                format!("attribute name repeated in class pattern: {}", class.kwd_attrs[index]),
            ),
            None => class.kwd_attrs.iter().try_for_each(|attribute| name(node, attribute, "assign to")),
        },
        _ => Ok(()),
    }
}

fn pattern_value(tree: &Tree, value: &Expr, rule: &str) -> Result<Option<Constant>> {
    let is_imaginary = |part: &Expr| matches!(fold::constant(tree, part), Some(Constant::Complex(..)));
    match (value, fold::constant(tree, value)) {
        (Expr::BinOp(sum), _) if is_imaginary(&sum.left) => fail(&*sum.left, "real number required in complex literal"),
        (Expr::BinOp(sum), _) if !is_imaginary(&sum.right) => {
            fail(&*sum.right, "imaginary number required in complex literal")
        }
        (Expr::Constant(_), None) => fail(value, rule),
        (_, constant) => Ok(constant),
    }
}

fn first_repeat<T: PartialEq>(items: &[T]) -> Option<usize> {
    (0..items.len()).find(|&index| items[..index].contains(&items[index]))
}

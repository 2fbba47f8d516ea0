//! Lowers `match`. A pattern captures into temporaries, and binds its names only once all of it has matched.

use nilpy_ir::core::{BinaryOp, Collection, CompareOp, Constant, Intrinsic, Op, Operand, Reg};
use nilpy_ir::graph::BlockId;
use rustpython_parser::ast::{self, Pattern};

use super::Lowering;
use crate::error::Result;
use crate::fold;
use crate::syntax::validate;

/// The names of one case, which have consecutive temporaries.
struct Captures<'t> {
    names: Vec<&'t str>,
    first: Reg,
}

impl Captures<'_> {
    fn register(&self, name: &str) -> Reg {
        Reg(self.first.0 + self.names.iter().position(|known| *known == name).expect("it was listed") as u32)
    }
}

impl<'t> Lowering<'t, '_> {
    pub fn match_statement(&mut self, node: &'t ast::StmtMatch) -> Result {
        let done = self.out.label();
        let subject = match self.unit.tree.has_trailing_comma(&node.subject) {
            true => self.tuple_of(std::slice::from_ref(&node.subject))?,
            false => self.stable_value(&node.subject)?,
        };
        for case in &node.cases {
            let next = self.out.label();
            let captures =
                Captures { names: validate::pattern(self.unit.tree, &case.pattern, true)?, first: self.out.top() };
            let floor = self.out.reserve(captures.names.len() as u32);
            self.pattern(&case.pattern, subject.borrowed(), &captures, next)?;
            self.out.release(floor);
            captures.names.iter().for_each(|name| self.store(name, Operand::Take(captures.register(name))));
            case.guard.iter().try_for_each(|guard| self.require(guard, next))?;
            self.out.discard(subject);
            self.statements(&case.body)?;
            self.out.jump(done);
            self.out.place(next);
        }
        self.out.place(done);
        Ok(())
    }

    /// Goes on if the subject matches. It is used up if it is a `Take`.
    fn pattern(&mut self, pattern: &'t Pattern, subject: Operand, captures: &Captures, fails: BlockId) -> Result {
        self.locate(pattern);
        let borrowed = subject.borrowed();
        match pattern {
            Pattern::MatchValue(node) => {
                let right = self.value(&node.value)?;
                self.require_comparison(Op::Compare { op: CompareOp::Equal, left: borrowed, right }, fails);
            }
            Pattern::MatchSingleton(node) => {
                let right = self.out.constant(fold::scalar(&node.value));
                self.require_comparison(Op::Is { negated: false, left: borrowed, right }, fails);
            }
            Pattern::MatchSequence(node) => self.sequence_pattern(&node.patterns, borrowed, captures, fails)?,
            Pattern::MatchMapping(node) => self.mapping_pattern(node, borrowed, captures, fails)?,
            Pattern::MatchClass(node) => {
                let (class, positional) = (self.value(&node.cls)?, self.out.int(node.patterns.len() as i64));
                let names = node.kwd_attrs.iter().map(|name| Constant::Str(name.as_str().into())).collect();
                let names = self.out.constant(Constant::Tuple(names));
                let attributes = self.intrinsic(Intrinsic::MatchClass, [borrowed, class, positional, names]);
                self.require_not_none(attributes.borrowed(), fails);
                self.item_patterns(
                    node.patterns.iter().chain(&node.kwd_patterns).collect(),
                    attributes,
                    captures,
                    fails,
                )?;
            }
            Pattern::MatchOr(node) => {
                let matched = self.out.join_label();
                for alternative in &node.patterns {
                    let next = self.out.label();
                    self.pattern(alternative, borrowed, captures, next)?;
                    self.out.jump(matched);
                    self.out.place(next);
                }
                self.out.jump(fails);
                self.out.place(matched);
            }
            Pattern::MatchAs(ast::PatternMatchAs { name, .. })
            | Pattern::MatchStar(ast::PatternMatchStar { name, .. }) => {
                if let Some(inner) = pattern.as_match_as().and_then(|node| node.pattern.as_deref()) {
                    self.pattern(inner, borrowed, captures, fails)?;
                }
                if let Some(name) = name {
                    self.out.assign(captures.register(name), Op::Move(subject));
                    return Ok(());
                }
            }
        }
        self.out.discard(subject);
        Ok(())
    }

    fn require_comparison(&mut self, comparison: Op, fails: BlockId) {
        let holds = self.truth_of(comparison);
        self.out.require(holds, fails);
    }

    fn require_length(&mut self, subject: Operand, op: CompareOp, length: usize, fails: BlockId) {
        if op == CompareOp::Equal || length > 0 {
            let (left, right) = (self.intrinsic(Intrinsic::Length, [subject]), self.out.int(length as i64));
            self.require_comparison(Op::Compare { op, left, right }, fails);
        }
    }

    fn item_patterns(
        &mut self,
        patterns: Vec<&'t Pattern>,
        items: Operand,
        captures: &Captures,
        fails: BlockId,
    ) -> Result {
        let items = self.unpack(items, patterns.len(), patterns.iter().position(|pattern| pattern.is_match_star()));
        patterns
            .into_iter()
            .zip(items)
            .try_for_each(|(pattern, item)| self.pattern(pattern, Operand::Take(item), captures, fails))
    }

    fn sequence_pattern(
        &mut self,
        patterns: &'t [Pattern],
        subject: Operand,
        captures: &Captures,
        fails: BlockId,
    ) -> Result {
        let is_sequence = self.intrinsic(Intrinsic::IsSequence, [subject]);
        self.out.require(is_sequence, fails);
        let star = patterns.iter().position(Pattern::is_match_star);
        let op = if star.is_some() { CompareOp::GreaterEqual } else { CompareOp::Equal };
        self.require_length(subject, op, patterns.len() - usize::from(star.is_some()), fails);
        if !patterns.iter().all(is_wildcard) && star.is_none_or(|star| !is_wildcard(&patterns[star])) {
            return self.item_patterns(patterns.iter().collect(), subject, captures, fails);
        }
        // Around `*_`, CPython indexes the sequence, and does not iterate over it.
        for (position, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !is_wildcard(pattern)) {
            let index = if Some(position) < star {
                self.out.int(position as i64)
            } else {
                let left = self.intrinsic(Intrinsic::Length, [subject]);
                let right = self.out.int((patterns.len() - position) as i64);
                self.out.value(Op::Binary { op: BinaryOp::Subtract, in_place: false, left, right })
            };
            let item = self.out.value(Op::GetItem { object: subject, index });
            self.pattern(pattern, item, captures, fails)?;
        }
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        node: &'t ast::PatternMatchMapping,
        subject: Operand,
        captures: &Captures,
        fails: BlockId,
    ) -> Result {
        let is_mapping = self.intrinsic(Intrinsic::IsMapping, [subject]);
        self.out.require(is_mapping, fails);
        self.require_length(subject, CompareOp::GreaterEqual, node.keys.len(), fails);
        let keys = self.tuple_of(&node.keys)?;
        if !node.keys.is_empty() {
            let values = self.intrinsic(Intrinsic::MatchKeys, [subject, keys.borrowed()]);
            self.require_not_none(values.borrowed(), fails);
            self.item_patterns(node.patterns.iter().collect(), values, captures, fails)?;
        }
        let Some(rest) = node.rest.as_ref().map(|name| captures.register(name)) else {
            self.out.discard(keys);
            return Ok(());
        };
        self.out.assign(rest, Op::Build(Collection::Dict, Vec::new()));
        self.out.effect(Op::Intrinsic(Intrinsic::DictUpdate, vec![Operand::Use(rest), subject]));
        for key in self.unpack(keys, node.keys.len(), None) {
            self.out.effect(Op::DeleteItem { object: Operand::Use(rest), index: Operand::Take(key) });
        }
        Ok(())
    }
}

fn is_wildcard(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::MatchAs(node) => node.name.is_none(),
        Pattern::MatchStar(node) => node.name.is_none(),
        _ => false,
    }
}

//! Lowers calls.

use nilpy_ir::core::{Collection, Intrinsic, Op, Operand, Reg};
use rustpython_parser::ast::{self, Expr, Ranged};
use smol_str::SmolStr;

use super::{Destination, Lowering};
use crate::error::Result;
use crate::scopes::{Binding, CLASS_CELL, ScopeKind};
use crate::syntax::walk::Comprehension;

impl<'t> Lowering<'t, '_> {
    pub fn call(&mut self, node: &'t ast::ExprCall, destination: Destination) -> Result<Operand> {
        let has_spread = node.args.iter().any(Expr::is_starred_expr) || node.keywords.iter().any(|it| it.arg.is_none());
        let op = if let Some(generator) = self.fused_generator(node) {
            Op::Move(self.consume(node, generator)?)
        } else if has_spread {
            self.spread_call(node)?
        } else if let Expr::Attribute(method) = &*node.func {
            self.method_call(node, method)?
        } else {
            let callee = self.value(&node.func)?;
            match self.super_operands(node, callee) {
                Some(operands) => Op::Intrinsic(Intrinsic::Super, operands),
                None => {
                    Op::Call { callee, receiver: None, arguments: self.arguments(node)?, keywords: keyword_names(node) }
                }
            }
        };
        Ok(self.finish(op, destination))
    }

    fn fused_generator(&self, node: &'t ast::ExprCall) -> Option<Comprehension<'t>> {
        let first = node.args.first().filter(|first| first.is_generator_exp_expr())?;
        Comprehension::of(first).filter(|_| self.unit.scopes.all[self.unit.scopes.at(first.range())].is_inlined)
    }

    fn arguments(&mut self, node: &'t ast::ExprCall) -> Result<Vec<Operand>> {
        self.values(node.args.iter().chain(node.keywords.iter().map(|keyword| &keyword.value)))
    }

    fn method_call(&mut self, node: &'t ast::ExprCall, method: &'t ast::ExprAttribute) -> Result<Op> {
        let object = self.value(&method.value)?;
        let whole = self.out.location;
        self.locate(method);
        self.locate_attribute(method);
        let callee = self.out.top_after(&[object]);
        let receiver = Reg(callee.0 + 1);
        self.out.assign(callee, Op::LoadMethod { object, name: self.scope().mangle(&method.attr), receiver });
        self.out.location = whole;
        self.locate_attribute(method);
        let arguments = self.arguments(node)?;
        Ok(Op::Call {
            callee: Operand::Take(callee),
            receiver: Some(receiver),
            arguments,
            keywords: keyword_names(node),
        })
    }

    /// Spells out what `super()` would find in the frame, so that it needs none.
    fn super_operands(&mut self, node: &ast::ExprCall, callee: Operand) -> Option<Vec<Operand>> {
        let scope = self.scope();
        let is_bare_super =
            node.func.as_name_expr()?.id.as_str() == "super" && node.args.len() + node.keywords.len() == 0;
        if !is_bare_super || scope.kind != ScopeKind::Function || scope.binding(CLASS_CELL) != Binding::Free {
            return None;
        }
        let (first, _) = scope.symbols.first().filter(|(_, symbol)| symbol.is_receiver())?;
        let cell = Operand::Use(self.variable(&CLASS_CELL.into()).register);
        Some(vec![callee, cell, self.load(first, Destination::Anywhere)])
    }

    fn spread_call(&mut self, node: &'t ast::ExprCall) -> Result<Op> {
        let callee = self.value(&node.func)?;
        let arguments = match &node.args[..] {
            [Expr::Starred(only)] => self.value(&only.value)?,
            several => self.tuple_of(several)?,
        };
        let keywords = match &node.keywords[..] {
            [ast::Keyword { arg: None, value: only, .. }] => Some(self.value(only)?),
            several => self.keyword_dict(several, callee.borrowed())?,
        };
        Ok(Op::CallSpread { callee, arguments, keywords })
    }

    pub fn tuple_of(&mut self, items: &'t [Expr]) -> Result<Operand> {
        let tuple = self.display(Collection::Tuple, items)?;
        Ok(self.finish(tuple, Destination::Anywhere))
    }

    pub fn keyword_dict(&mut self, keywords: &'t [ast::Keyword], callee: Operand) -> Result<Option<Operand>> {
        let mut dict = None;
        for run in keywords.chunk_by(|left, right| left.arg.is_some() && right.arg.is_some()) {
            let mut entries = Vec::new();
            for (keyword, name) in run.iter().filter_map(|keyword| Some((keyword, keyword.arg.as_ref()?))) {
                entries.extend([self.out.text(name), self.value(&keyword.value)?]);
            }
            let is_spread = entries.is_empty();
            let named = Op::Build(Collection::Dict, entries);
            let (target, mapping) = match (dict, is_spread) {
                (None, false) => {
                    dict = Some(self.out.temporary(named));
                    continue;
                }
                (None, true) => (*dict.insert(self.out.temporary(named)), self.value(&run[0].value)?),
                (Some(dict), false) => (dict, self.out.value(named)),
                (Some(dict), true) => (dict, self.value(&run[0].value)?),
            };
            self.out.effect(Op::Intrinsic(Intrinsic::MergeKeywords, vec![Operand::Use(target), mapping, callee]));
        }
        Ok(dict.map(Operand::Take))
    }
}

pub fn keyword_names(node: &ast::ExprCall) -> Vec<SmolStr> {
    node.keywords.iter().filter_map(|keyword| keyword.arg.as_deref().map(SmolStr::new)).collect()
}

pub fn plain_call(callee: Operand, arguments: impl Into<Vec<Operand>>) -> Op {
    Op::Call { callee, receiver: None, arguments: arguments.into(), keywords: Vec::new() }
}

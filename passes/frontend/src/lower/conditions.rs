//! Lowers what short-circuits: `and`, `or`, `not`, conditional expressions and chains of comparisons.

use nilpy_ir::core::{CompareOp, Op, Operand};
use nilpy_ir::graph::BlockId;
use rustpython_parser::ast::{self, CmpOp, Expr};

use super::{Destination, Lowering};
use crate::error::Result;
use crate::fold;

impl<'t> Lowering<'t, '_> {
    /// Goes on if the expression is true.
    pub fn require(&mut self, test: &'t Expr, otherwise: BlockId) -> Result {
        let then = self.out.label();
        self.branch(test, then, otherwise)?;
        self.out.place(then);
        Ok(())
    }

    pub fn branch(&mut self, test: &'t Expr, then: BlockId, otherwise: BlockId) -> Result {
        if let Some(constant) = fold::constant(self.unit.tree, test) {
            self.out.jump(if fold::truth(&constant) { then } else { otherwise });
            return Ok(());
        }
        match test {
            Expr::UnaryOp(node) if node.op == ast::UnaryOp::Not => self.branch(&node.operand, otherwise, then)?,
            Expr::BoolOp(node) => {
                let (last, leading) = node.values.split_last().expect("there are two operands");
                for operand in leading {
                    let next = self.out.label();
                    match node.op {
                        ast::BoolOp::And => self.branch(operand, next, otherwise)?,
                        ast::BoolOp::Or => self.branch(operand, then, next)?,
                    }
                    self.out.place(next);
                }
                self.branch(last, then, otherwise)?;
            }
            Expr::IfExp(node) => {
                let second = self.out.label();
                self.require(&node.test, second)?;
                self.branch(&node.body, then, otherwise)?;
                self.out.place(second);
                self.branch(&node.orelse, then, otherwise)?;
            }
            Expr::Compare(node) => {
                // As in CPython, this location stays: it is what a failed `assert` shows.
                self.locate(node);
                let left = self.leading_comparisons(node, |this, link| {
                    let holds = this.truth_of(link);
                    this.out.require(holds, otherwise);
                })?;
                let last = self.last_comparison(node, left)?;
                let holds = self.truth_of(last);
                self.out.branch(holds, then, otherwise);
            }
            _ => {
                let value = self.value(test)?;
                let holds = self.truth(value);
                self.out.branch(holds, then, otherwise);
            }
        }
        Ok(())
    }

    pub fn truth(&mut self, value: Operand) -> Operand {
        self.out.value(Op::Truth { negated: false, value })
    }

    /// Emits a comparison, and gives exactly a `bool`.
    pub fn truth_of(&mut self, comparison: Op) -> Operand {
        let is_bool = matches!(comparison, Op::Is { .. } | Op::Contains { .. });
        let result = self.out.value(comparison);
        if is_bool { result } else { self.truth(result) }
    }

    /// Hands each link but the last to `test`, and gives the last link's left operand.
    fn leading_comparisons(
        &mut self,
        node: &'t ast::ExprCompare,
        mut test: impl FnMut(&mut Self, Op),
    ) -> Result<Operand> {
        let mut left = self.value(&node.left)?;
        for (&op, right) in node.ops.iter().zip(&node.comparators[..node.ops.len() - 1]) {
            let right = self.value(right)?;
            test(self, comparison(op, left, right.borrowed()));
            left = right;
        }
        Ok(left)
    }

    pub fn last_comparison(&mut self, node: &'t ast::ExprCompare, left: Operand) -> Result<Op> {
        let last = node.ops.len() - 1;
        let right = match node.ops[last] {
            CmpOp::In | CmpOp::NotIn => self.container(&node.comparators[last])?,
            _ => self.value(&node.comparators[last])?,
        };
        Ok(comparison(node.ops[last], left, right))
    }

    pub fn comparison_chain(&mut self, node: &'t ast::ExprCompare) -> Result<Operand> {
        let none = self.out.none();
        let result = self.out.own(none);
        let done = self.out.label();
        let left = self.leading_comparisons(node, |this, link| {
            this.out.assign(result, link);
            let holds = this.truth(Operand::Use(result));
            this.out.require(holds, done);
        })?;
        let last = self.last_comparison(node, left)?;
        self.out.assign(result, last);
        self.out.place(done);
        Ok(Operand::Take(result))
    }

    pub fn short_circuit(&mut self, node: &'t ast::ExprBoolOp) -> Result<Operand> {
        let (result, done) = (self.out.top(), self.out.join_label());
        for (index, operand) in node.values.iter().enumerate() {
            self.expression(operand, Destination::Register(result))?;
            if index + 1 < node.values.len() {
                let goes_on =
                    self.out.value(Op::Truth { negated: node.op == ast::BoolOp::Or, value: Operand::Use(result) });
                self.out.require(goes_on, done);
                self.out.clear(result);
            }
        }
        self.out.place(done);
        Ok(Operand::Take(result))
    }

    pub fn conditional(&mut self, node: &'t ast::ExprIfExp, destination: Destination) -> Result<Operand> {
        let (top, second, done) = (self.out.top(), self.out.label(), self.out.join_label());
        let shared = if destination == Destination::Anywhere { Destination::Register(top) } else { destination };
        self.require(&node.test, second)?;
        self.expression(&node.body, shared)?;
        self.out.jump(done);
        self.out.place(second);
        self.expression(&node.orelse, shared)?;
        self.out.place(done);
        Ok(Operand::Take(top))
    }
}

fn comparison(op: CmpOp, left: Operand, right: Operand) -> Op {
    let op = match op {
        CmpOp::Is | CmpOp::IsNot => return Op::Is { negated: op == CmpOp::IsNot, left, right },
        CmpOp::In | CmpOp::NotIn => return Op::Contains { negated: op == CmpOp::NotIn, item: left, container: right },
        CmpOp::Eq => CompareOp::Equal,
        CmpOp::NotEq => CompareOp::NotEqual,
        CmpOp::Lt => CompareOp::Less,
        CmpOp::LtE => CompareOp::LessEqual,
        CmpOp::Gt => CompareOp::Greater,
        CmpOp::GtE => CompareOp::GreaterEqual,
    };
    Op::Compare { op, left, right }
}

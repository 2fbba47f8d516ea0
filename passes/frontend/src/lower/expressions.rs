//! Lowers expressions to operands.

use nilpy_ir::core::{Collection, Constant, Intrinsic, Op, Operand, UnaryOp};
use rustpython_parser::ast::{self, Expr, Ranged};

use super::{Destination, Lowering};
use crate::error::{Result, fail};
use crate::fold;
use crate::syntax::walk::Comprehension;

/// What stands between the brackets of a subscript.
pub enum Subscript {
    Index(Operand),
    Slice([Operand; 3]),
}

impl<'t> Lowering<'t, '_> {
    pub fn value(&mut self, expr: &'t Expr) -> Result<Operand> {
        self.expression(expr, Destination::Anywhere)
    }

    pub fn values(&mut self, all: impl IntoIterator<Item = &'t Expr>) -> Result<Vec<Operand>> {
        all.into_iter().map(|expr| self.value(expr)).collect()
    }

    pub fn optional_value(&mut self, expr: Option<&'t Expr>) -> Result<Operand> {
        match expr {
            Some(expr) => self.value(expr),
            None => Ok(self.out.none()),
        }
    }

    /// Leaves the location as it was. A register is written last, so the expression may read it.
    pub fn expression(&mut self, expr: &'t Expr, destination: Destination) -> Result<Operand> {
        if let Some(constant) = fold::constant(self.unit.tree, expr) {
            let constant = self.out.constant(constant);
            return Ok(self.out.deliver(constant, destination));
        }
        let location = self.out.location;
        self.locate(expr);
        let value = self.located_expression(expr, destination)?;
        self.out.location = location;
        Ok(value)
    }

    fn located_expression(&mut self, expr: &'t Expr, destination: Destination) -> Result<Operand> {
        let op = match expr {
            Expr::Name(node) => return Ok(self.load(&node.id, destination)),
            Expr::Call(node) => return self.call(node, destination),
            Expr::IfExp(node) => return self.conditional(node, destination),
            Expr::UnaryOp(node) => {
                let value = self.value(&node.operand)?;
                match node.op {
                    ast::UnaryOp::Not => Op::Truth { negated: true, value },
                    ast::UnaryOp::Invert => Op::Unary(UnaryOp::Invert, value),
                    ast::UnaryOp::UAdd => Op::Unary(UnaryOp::Plus, value),
                    ast::UnaryOp::USub => Op::Unary(UnaryOp::Negate, value),
                }
            }
            Expr::BinOp(node) => match self.percent_format(node)? {
                Some(text) => text,
                None => {
                    let (left, right) = (self.value(&node.left)?, self.value(&node.right)?);
                    Op::Binary { op: fold::binary_op(node.op), in_place: false, left, right }
                }
            },
            Expr::Compare(node) if node.ops.len() == 1 => {
                let left = self.value(&node.left)?;
                self.last_comparison(node, left)?
            }
            Expr::Compare(node) => Op::Move(self.comparison_chain(node)?),
            Expr::BoolOp(node) => Op::Move(self.short_circuit(node)?),
            Expr::Attribute(node) => {
                let object = self.value(&node.value)?;
                self.locate_attribute(node);
                Op::GetAttr { object, name: self.scope().mangle(&node.attr) }
            }
            Expr::Subscript(node) => {
                let object = self.value(&node.value)?;
                match self.subscript(&node.slice)? {
                    Subscript::Index(index) => Op::GetItem { object, index },
                    Subscript::Slice(bounds) => Op::GetSlice { object, bounds },
                }
            }
            Expr::Slice(node) => Op::Build(Collection::Slice, self.slice_bounds(node)?.into()),
            Expr::Tuple(node) => self.display(Collection::Tuple, &node.elts)?,
            Expr::List(node) => self.display(Collection::List, &node.elts)?,
            Expr::Set(node) => self.display(Collection::Set, &node.elts)?,
            Expr::Dict(node) => self.dict_display(node)?,
            Expr::Constant(_) => self.formatted(self.unit.tree.pieces(expr).unwrap_or_default())?,
            Expr::Lambda(node) => self.lambda(node)?,
            Expr::NamedExpr(node) => {
                let value = self.stable_value(&node.value)?;
                self.assign(&node.target, value.borrowed())?;
                Op::Move(value)
            }
            Expr::Yield(node) => Op::Yield(self.optional_value(node.value.as_deref())?),
            Expr::YieldFrom(node) => {
                let iterable = self.value(&node.value)?;
                Op::Move(self.delegate(Intrinsic::YieldFromIterator, vec![iterable]))
            }
            Expr::Await(node) => {
                let awaitable = self.value(&node.value)?;
                Op::Move(self.delegate(Intrinsic::Awaitable, vec![awaitable]))
            }
            _ => match Comprehension::of(expr) {
                Some(comprehension) => Op::Move(self.comprehension(comprehension)?),
                None => return fail(expr, "can't use starred expression here"),
            },
        };
        Ok(self.finish(op, destination))
    }

    /// Emits an expression's last operation. A `Move` stands for a value that is ready.
    pub fn finish(&mut self, op: Op, destination: Destination) -> Operand {
        match op {
            Op::Move(ready) => self.out.deliver(ready, destination),
            op => self.out.produce(op, destination),
        }
    }

    /// A constant or a temporary, which no assignment changes.
    pub fn stable_value(&mut self, expr: &'t Expr) -> Result<Operand> {
        Ok(match self.value(expr)? {
            local @ Operand::Use(_) => Operand::Take(self.out.own(local)),
            stable => stable,
        })
    }

    pub fn intrinsic(&mut self, which: Intrinsic, operands: impl Into<Vec<Operand>>) -> Operand {
        self.out.value(Op::Intrinsic(which, operands.into()))
    }

    /// Drives the iterator that the intrinsic gives.
    pub fn delegate(&mut self, which: Intrinsic, operands: Vec<Operand>) -> Operand {
        let iterator = self.out.temporary(Op::Intrinsic(which, operands));
        self.out.assign(iterator, Op::Delegate(Operand::Use(iterator)));
        Operand::Take(iterator)
    }

    /// In a chain that spans lines, CPython blames the line of the attribute's name.
    pub fn locate_attribute(&mut self, node: &ast::ExprAttribute) {
        let ((line, end_column), location) = (self.unit.source.line_and_byte(node.end()), &mut self.out.location);
        if line > location.line {
            location.more_lines = location.more_lines.saturating_sub(line - location.line);
            (location.line, location.column) = (line, end_column.saturating_sub(node.attr.len() as u32).max(1));
        }
    }

    pub fn subscript(&mut self, index: &'t Expr) -> Result<Subscript> {
        match index {
            Expr::Slice(slice) => self.slice_bounds(slice).map(Subscript::Slice),
            _ => self.index(index).map(Subscript::Index),
        }
    }

    /// The parser loses the tuple in `a[*b]`.
    pub fn index(&mut self, index: &'t Expr) -> Result<Operand> {
        if !index.is_starred_expr() {
            return self.value(index);
        }
        let tuple = self.display(Collection::Tuple, std::slice::from_ref(index))?;
        Ok(self.finish(tuple, Destination::Anywhere))
    }

    fn slice_bounds(&mut self, slice: &'t ast::ExprSlice) -> Result<[Operand; 3]> {
        let mut bound = |part: &'t Option<Box<Expr>>| self.optional_value(part.as_deref());
        Ok([bound(&slice.lower)?, bound(&slice.upper)?, bound(&slice.step)?])
    }

    /// The value of something that is only searched or looped over, where a constant can replace a list or set.
    pub fn container(&mut self, expr: &'t Expr) -> Result<Operand> {
        let constant = match expr {
            Expr::List(list) => fold::constants(self.unit.tree, &list.elts).map(Constant::Tuple),
            Expr::Set(set) => fold::constants(self.unit.tree, &set.elts).map(Constant::FrozenSet),
            _ => None,
        };
        match constant {
            Some(constant) => Ok(self.out.constant(constant)),
            None => self.value(expr),
        }
    }
}

//! Lowers the statements that bind or delete targets.

use nilpy_ir::core::{Op, Operand, Reg};
use rustpython_parser::ast::{self, Expr};

use super::expressions::Subscript;
use super::{Destination, Lowering};
use crate::error::Result;
use crate::fold;
use crate::syntax::walk::sequence_items;

impl<'t> Lowering<'t, '_> {
    pub fn assignment(&mut self, node: &'t ast::StmtAssign) -> Result {
        let (last, leading) = node.targets.split_last().expect("there is a target");
        if leading.is_empty() {
            return self.assign_expression(last, &node.value);
        }
        let value = self.stable_value(&node.value)?;
        leading.iter().try_for_each(|target| self.assign(target, value.borrowed()))?;
        self.assign(last, value)
    }

    fn assign_expression(&mut self, target: &'t Expr, value: &'t Expr) -> Result {
        if let Some(local) = target.as_name_expr().and_then(|name| self.plain_local(&name.id)) {
            return self.expression(value, Destination::Register(local)).map(drop);
        }
        if let (Some(targets), Expr::Tuple(values)) = (fixed_targets(target), value)
            && fixed_targets(value).is_some_and(|values| values.len() == targets.len())
        {
            let values = values.elts.iter().map(|value| self.stable_value(value)).collect::<Result<Vec<_>>>()?;
            return targets.iter().zip(values).try_for_each(|(target, value)| self.assign(target, value));
        }
        let value = self.value(value)?;
        self.assign(target, value)
    }

    pub fn assign(&mut self, target: &'t Expr, value: Operand) -> Result {
        let location = self.out.location;
        self.locate(target);
        match target {
            Expr::Name(node) => self.store(&node.id, value),
            Expr::Starred(node) => self.assign(&node.value, value)?,
            Expr::Attribute(node) => {
                let object = self.value(&node.value)?;
                self.locate_attribute(node);
                self.out.effect(Op::SetAttr { object, name: self.scope().mangle(&node.attr), value });
            }
            Expr::Subscript(node) => {
                let object = self.value(&node.value)?;
                let store = match self.subscript(&node.slice)? {
                    Subscript::Index(index) => Op::SetItem { object, index, value },
                    Subscript::Slice(bounds) => Op::SetSlice { object, bounds, value },
                };
                self.out.effect(store);
            }
            _ => {
                let targets = sequence_items(target).expect("targets have been validated");
                let items = self.unpack(value, targets.len(), targets.iter().position(Expr::is_starred_expr));
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, Operand::Take(item)))?;
            }
        }
        self.out.location = location;
        Ok(())
    }

    pub fn unpack(&mut self, source: Operand, count: usize, star: Option<usize>) -> Vec<Reg> {
        let targets: Vec<_> = (self.out.top().0..).take(count).map(Reg).collect();
        self.out.effect(Op::Unpack { source, targets: targets.clone(), star: star.map(|index| index as u32) });
        targets
    }

    pub fn augmented_assignment(&mut self, node: &'t ast::StmtAugAssign) -> Result {
        let update = |this: &mut Self, left: Operand, destination| {
            let right = this.value(&node.value)?;
            this.locate(node);
            let op = Op::Binary { op: fold::binary_op(node.op), in_place: true, left, right };
            Ok(this.out.produce(op, destination))
        };
        match &*node.target {
            Expr::Attribute(target) => {
                let (object, name) = (self.value(&target.value)?, self.scope().mangle(&target.attr));
                self.locate(target);
                self.locate_attribute(target);
                let old = self.out.value(Op::GetAttr { object: object.borrowed(), name: name.clone() });
                let value = update(self, old, Destination::Anywhere)?;
                self.locate(target);
                self.locate_attribute(target);
                self.out.effect(Op::SetAttr { object, name, value });
            }
            Expr::Subscript(target) => {
                let (object, index) = (self.value(&target.value)?, self.index(&target.slice)?);
                self.locate(target);
                let old = self.out.value(Op::GetItem { object: object.borrowed(), index: index.borrowed() });
                let value = update(self, old, Destination::Anywhere)?;
                self.locate(target);
                self.out.effect(Op::SetItem { object, index, value });
            }
            target => {
                let local = target.as_name_expr().and_then(|name| self.plain_local(&name.id));
                let old = self.value(target)?;
                let value = update(self, old, local.map_or(Destination::Anywhere, Destination::Register))?;
                self.assign(target, value)?;
            }
        }
        Ok(())
    }

    pub fn annotated_assignment(&mut self, node: &'t ast::StmtAnnAssign) -> Result {
        match (&node.value, &*node.target) {
            (Some(value), target) => self.assign_expression(target, value)?,
            (None, Expr::Attribute(target)) => self.evaluate(&target.value)?,
            (None, Expr::Subscript(target)) => {
                self.evaluate(&target.value)?;
                let index = self.index(&target.slice)?;
                self.out.discard(index);
            }
            (None, _) => {}
        }
        if self.scope().is_function_like() {
            return Ok(());
        }
        let value = self.annotation(&node.annotation)?;
        match &*node.target {
            Expr::Name(name) if self.unit.tree.is_simple(node) => {
                let object = self.load("__annotations__", Destination::Anywhere);
                let index = self.out.text(&self.scope().mangle(&name.id));
                self.out.effect(Op::SetItem { object, index, value });
            }
            _ => self.out.discard(value),
        }
        Ok(())
    }

    pub fn evaluate(&mut self, expr: &'t Expr) -> Result {
        self.expression(expr, Destination::Nowhere).map(drop)
    }

    pub fn delete_target(&mut self, target: &'t Expr) -> Result {
        self.locate(target);
        match target {
            Expr::Name(node) => self.delete(&node.id),
            Expr::Attribute(node) => {
                let object = self.value(&node.value)?;
                self.locate_attribute(node);
                self.out.effect(Op::DeleteAttr { object, name: self.scope().mangle(&node.attr) });
            }
            Expr::Subscript(node) => {
                let (object, index) = (self.value(&node.value)?, self.index(&node.slice)?);
                self.out.effect(Op::DeleteItem { object, index });
            }
            _ => sequence_items(target).unwrap_or_default().iter().try_for_each(|item| self.delete_target(item))?,
        }
        Ok(())
    }
}

/// The items of a tuple or list with no star.
pub fn fixed_targets(expr: &Expr) -> Option<&[Expr]> {
    sequence_items(expr).filter(|items| !items.iter().any(Expr::is_starred_expr))
}

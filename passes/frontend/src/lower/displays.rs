//! Lowers tuple, list, set and dict displays.

use nilpy_ir::core::{Collection, Constant, Intrinsic, Op, Operand};
use rustpython_parser::ast::{self, Expr};

use super::Lowering;
use crate::error::Result;
use crate::fold;

/// A longer display adds its items one by one, which keeps frames small.
const MAX_OPERANDS: usize = 32;

impl<'t> Lowering<'t, '_> {
    pub fn display(&mut self, collection: Collection, items: &'t [Expr]) -> Result<Op> {
        if let Some(from_constant) = self.constant_display(collection, items) {
            return Ok(from_constant);
        }
        let leading = items.iter().take(MAX_OPERANDS).take_while(|item| !item.is_starred_expr()).count();
        let operands = self.values(&items[..leading])?;
        if leading == items.len() {
            return Ok(Op::Build(collection, operands));
        }
        let (growing, extend) = match collection {
            Collection::Set => (Collection::Set, Intrinsic::SetUpdate),
            _ => (Collection::List, Intrinsic::ListExtend),
        };
        let result = self.out.temporary(Op::Build(growing, operands));
        for item in &items[leading..] {
            let op = match item {
                Expr::Starred(starred) => {
                    Op::Intrinsic(extend, vec![Operand::Use(result), self.value(&starred.value)?])
                }
                _ => Op::Append(growing, result, vec![self.value(item)?]),
            };
            self.out.effect(op);
        }
        let result = Operand::Take(result);
        Ok(if collection == growing { Op::Move(result) } else { Op::Intrinsic(Intrinsic::ListToTuple, vec![result]) })
    }

    fn constant_display(&mut self, collection: Collection, items: &[Expr]) -> Option<Op> {
        let constants = || fold::constants(self.unit.tree, items);
        let (constant, extend) = match collection {
            Collection::Tuple => return Some(Op::Move(self.out.constant(Constant::Tuple(constants()?)))),
            Collection::List if items.len() > MAX_OPERANDS => (Constant::Tuple(constants()?), Intrinsic::ListExtend),
            // CPython goes through a frozen set from three items on, which shows in the order of the result.
            Collection::Set if items.len() > 2 => (Constant::FrozenSet(constants()?), Intrinsic::SetUpdate),
            _ => return None,
        };
        let (result, constant) = (self.out.temporary(Op::Build(collection, Vec::new())), self.out.constant(constant));
        self.out.effect(Op::Intrinsic(extend, vec![Operand::Use(result), constant]));
        Some(Op::Move(Operand::Take(result)))
    }

    pub fn dict_display(&mut self, node: &'t ast::ExprDict) -> Result<Op> {
        let entries: Vec<_> = node.keys.iter().map(Option::as_ref).zip(&node.values).collect();
        let leading = entries.iter().take(MAX_OPERANDS / 2).take_while(|(key, _)| key.is_some()).count();
        let operands =
            self.values(entries[..leading].iter().flat_map(|&(key, value)| key.into_iter().chain([value])))?;
        if leading == entries.len() {
            return Ok(Op::Build(Collection::Dict, operands));
        }
        let result = self.out.temporary(Op::Build(Collection::Dict, operands));
        for &(key, value) in &entries[leading..] {
            let op = match key {
                Some(key) => Op::Append(Collection::Dict, result, self.values([key, value])?),
                None => Op::Intrinsic(Intrinsic::DictUpdate, vec![Operand::Use(result), self.value(value)?]),
            };
            self.out.effect(op);
        }
        Ok(Op::Move(Operand::Take(result)))
    }
}

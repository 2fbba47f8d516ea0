//! Checks a machine function. In every reachable block:
//!
//! - each value is defined once, and its definition dominates its uses, those of exits included;
//! - operands and results have the class that their instruction needs;
//! - an edge has one argument for each parameter of its target, which is not the entry;
//! - calls and returns give up to two words, or one double.

use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Address, Class, Condition, ExitId, Function, Inst, Operand, Relation, Terminator, Uses, Value, Width};
use crate::graph::BlockId;

type Outcome = Result<(), String>;

impl Function {
    pub fn verify(&self) -> Outcome {
        Verifier::check(self).map_err(|problem| format!("{}: {problem}", self.name))
    }
}

struct Verifier<'a> {
    function: &'a Function,
    dominators: Dominators<NodeIndex>,
    /// The block that defines each value seen so far. Blocks are visited after their dominators.
    homes: Vec<Option<BlockId>>,
    block: BlockId,
}

impl<'a> Verifier<'a> {
    fn check(function: &'a Function) -> Outcome {
        let graph = &function.graph;
        graph.verify_edges()?;
        let edges = graph.ids().flat_map(|id| graph.successors(id).into_iter().map(move |next| (id.0, next.0)));
        let flow = DiGraph::<(), ()>::from_edges(edges.chain([(0, 0)]));
        let dominators = dominators::simple_fast(&flow, 0.into());
        let mut verifier =
            Self { function, dominators, homes: vec![None; function.values.len()], block: BlockId::ENTRY };
        for id in graph.reverse_postorder() {
            verifier.block = id;
            let block = &graph[id];
            verifier.define(&block.head.parameters)?;
            for inst in &block.insts {
                verifier.inst(inst).map_err(|problem| format!("{id}: `{inst}`: {problem}"))?;
            }
            verifier.end(&block.end).map_err(|problem| format!("{id}: `{}`: {problem}", block.end))?;
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Outcome {
        for &value in values {
            if self.homes[u32::from(value.into_raw()) as usize].replace(self.block).is_some() {
                return Err(format!("{} is defined twice", Operand::from(value)));
            }
        }
        Ok(())
    }

    fn available(&self, reader: &impl Uses, exit: Option<ExitId>) -> Outcome {
        let mut outcome = Ok(());
        let mut check = |value: Value| {
            let home = self.homes[u32::from(value.into_raw()) as usize];
            let mut above = self.dominators.dominators(self.block.0.into()).into_iter().flatten();
            if !home.is_some_and(|home| home == BlockId::ENTRY || above.any(|block| block.index() == home.index())) {
                outcome = Err(format!("{} is not defined on every path here", Operand::from(value)));
            }
        };
        reader.each_use(&mut check);
        if let Some(exit) = exit {
            self.function.exits[exit].values.each_use(&mut check);
        }
        outcome
    }

    fn expect<const N: usize>(&self, class: Class, operands: [Operand; N]) -> Outcome {
        let wrong =
            |operand: &Operand| matches!(operand, Operand::Value(value) if self.function.values[*value] != class);
        operands.into_iter().find(wrong).map_or(Ok(()), |operand| Err(format!("{operand} is not a {class:?}")))
    }

    fn address(&self, address: &Address) -> Outcome {
        let mut outcome = Ok(());
        address.each_use(&mut |part| outcome = outcome.clone().and(self.expect(Class::Word, [part.into()])));
        outcome
    }

    fn condition(&self, condition: &Condition) -> Outcome {
        use Relation::{Greater, GreaterEqual, Less, LessEqual};
        match *condition {
            Condition::Word(_, left, right) | Condition::Bits { value: left, mask: right, .. } => {
                self.expect(Class::Word, [left, right])
            }
            Condition::Memory(Less | LessEqual | Greater | GreaterEqual, width, ..) if width != Width::U64 => {
                Err("a narrow comparison is signed".into())
            }
            Condition::Memory(_, _, address, right) => self.address(&address).and(self.expect(Class::Word, [right])),
            Condition::Double { left, right, .. } => self.expect(Class::Double, [left, right]),
        }
    }

    fn access(&self, width: Width, address: &Address, operand: Operand) -> Outcome {
        self.address(address)?;
        if width == Width::U64 { Ok(()) } else { self.expect(Class::Word, [operand]) }
    }

    fn results(&self, results: &[Operand]) -> Outcome {
        match *results {
            [] | [_] => Ok(()),
            [first, second] => self.expect(Class::Word, [first, second]),
            _ => Err("more than two results".into()),
        }
    }

    fn inst(&mut self, inst: &Inst) -> Outcome {
        self.available(inst, inst.exit())?;
        let class = |value| self.function.values[value];
        match *inst {
            Inst::Copy { dst, source } => self.expect(class(dst), [source]),
            Inst::Word { dst, left, right, .. } | Inst::Checked { dst, left, right, .. } => {
                self.expect(Class::Word, [dst.into(), left, right])
            }
            Inst::Double { dst, left, right, .. } => self.expect(Class::Double, [dst.into(), left, right]),
            Inst::Unary { op, dst, source } => {
                self.expect(op.classes().0, [source]).and(self.expect(op.classes().1, [dst.into()]))
            }
            Inst::Test { dst, condition } => self.condition(&condition).and(self.expect(Class::Word, [dst.into()])),
            Inst::Select { dst, condition, then, otherwise } => {
                self.condition(&condition).and(self.expect(class(dst), [then, otherwise]))
            }
            Inst::Load { width, dst, address } => self.access(width, &address, dst.into()),
            Inst::Store { width, address, source } => self.access(width, &address, source),
            Inst::AddressOf { dst, address } => self.address(&address).and(self.expect(Class::Word, [dst.into()])),
            Inst::AddToMemory { address, when, .. } => {
                self.address(&address).and(when.iter().try_for_each(|when| self.condition(when)))
            }
            Inst::Line(_) => Ok(()),
            Inst::CountDown { counter, when, .. } => {
                self.expect(Class::Word, [counter.into()]).and(when.iter().try_for_each(|when| self.condition(when)))
            }
            Inst::Call(ref call) => self.results(&call.results.iter().map(|&result| result.into()).collect::<Vec<_>>()),
            Inst::Guard { condition, .. } => self.condition(&condition),
        }?;
        self.define(inst.definitions())
    }

    fn end(&self, end: &Terminator) -> Outcome {
        self.available(end, end.exit())?;
        for edge in end.edges() {
            let parameters = &self.function.graph[edge.target].head.parameters;
            if edge.target == BlockId::ENTRY {
                return Err("an edge leads to the entry".into());
            }
            if parameters.len() != edge.arguments.len() {
                return Err(format!("{} takes {} arguments", edge.target, parameters.len()));
            }
            for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                self.expect(self.function.values[parameter], [argument])?;
            }
        }
        match end {
            Terminator::Branch { condition, .. } => self.condition(condition),
            Terminator::Switch { index, .. } => self.expect(Class::Word, [(*index).into()]),
            Terminator::Return(results) => self.results(results),
            Terminator::Jump(_) | Terminator::Exit(_) | Terminator::Unreachable => Ok(()),
        }
    }
}

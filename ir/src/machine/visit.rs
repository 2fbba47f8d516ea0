//! Walks over what a piece of machine IR reads and defines. The values of an exit belong to the function, not to
//! the instructions that name it.

use std::slice;

use super::{Address, Base, Call, Callee, Condition, Edge, ExitId, Inst, Operand, Terminator, Value};

/// A place that reads a value, open to rewriting.
pub enum Use<'a> {
    /// Could be a constant too.
    Operand(&'a mut Operand),
    /// Must stay a value.
    Value(&'a mut Value),
}

pub trait Uses {
    /// Calls `visit` with each value that is read.
    fn each_use(&self, visit: &mut impl FnMut(Value));

    /// Calls `visit` with each place that reads a value or holds a constant.
    fn each_use_mut(&mut self, visit: &mut impl FnMut(Use<'_>));

    fn rename_uses(&mut self, mut rename: impl FnMut(Value) -> Value) {
        self.each_use_mut(&mut |place| match place {
            Use::Value(value) | Use::Operand(Operand::Value(value)) => *value = rename(*value),
            Use::Operand(Operand::Constant(_)) => {}
        });
    }
}

impl Uses for Value {
    fn each_use(&self, visit: &mut impl FnMut(Value)) {
        visit(*self);
    }

    fn each_use_mut(&mut self, visit: &mut impl FnMut(Use<'_>)) {
        visit(Use::Value(self));
    }
}

impl Uses for Operand {
    fn each_use(&self, visit: &mut impl FnMut(Value)) {
        if let Self::Value(value) = self {
            visit(*value);
        }
    }

    fn each_use_mut(&mut self, visit: &mut impl FnMut(Use<'_>)) {
        visit(Use::Operand(self));
    }
}

impl<T: Uses> Uses for Vec<T> {
    fn each_use(&self, visit: &mut impl FnMut(Value)) {
        self.iter().for_each(|item| item.each_use(visit));
    }

    fn each_use_mut(&mut self, visit: &mut impl FnMut(Use<'_>)) {
        self.iter_mut().for_each(|item| item.each_use_mut(visit));
    }
}

/// Implements both walks from one list of patterns, each with the parts that it reads.
macro_rules! uses {
    ($type:ty: $($pattern:pat => [$($part:ident),*],)*) => {
        impl Uses for $type {
            fn each_use(&self, visit: &mut impl FnMut(Value)) {
                match self { $($pattern => { $($part.each_use(visit);)* })* }
            }

            fn each_use_mut(&mut self, visit: &mut impl FnMut(Use<'_>)) {
                match self { $($pattern => { $($part.each_use_mut(visit);)* })* }
            }
        }
    };
}

uses! { Base:
    Base::Value(base) => [base],
    Base::Stack | Base::Absolute => [],
}

uses! { Address:
    Address { base, index: Some((index, _)), .. } => [base, index],
    Address { base, index: None, .. } => [base],
}

uses! { Condition:
    Condition::Word(_, left, right) | Condition::Double { left, right, .. } => [left, right],
    Condition::Memory(_, _, address, right) => [address, right],
    Condition::Bits { value, mask, .. } => [value, mask],
}

uses! { Option<Condition>:
    Some(condition) => [condition],
    None => [],
}

uses! { Call:
    Call { callee: Callee::Indirect(target), arguments, .. } => [target, arguments],
    Call { arguments, .. } => [arguments],
}

uses! { Inst:
    Inst::Copy { source, .. } | Inst::Unary { source, .. } => [source],
    Inst::Word { left, right, .. } | Inst::Checked { left, right, .. } | Inst::Double { left, right, .. } => [left, right],
    Inst::Test { condition, .. } | Inst::Guard { condition, .. } => [condition],
    Inst::Select { condition, then, otherwise, .. } => [condition, then, otherwise],
    Inst::Load { address, .. } | Inst::AddressOf { address, .. } => [address],
    Inst::Store { address, source, .. } => [address, source],
    Inst::AddToMemory { address, when, .. } => [address, when],
    Inst::Line(_) => [],
    Inst::CountDown { counter, when, .. } => [counter, when],
    Inst::Call(call) => [call],
}

uses! { Edge:
    Edge { arguments, .. } => [arguments],
}

uses! { Terminator:
    Terminator::Jump(edge) => [edge],
    Terminator::Branch { condition, then, otherwise } => [condition, then, otherwise],
    Terminator::Switch { index, cases } => [index, cases],
    Terminator::Return(results) => [results],
    Terminator::Exit(_) | Terminator::Unreachable => [],
}

macro_rules! definitions {
    ($inst:expr, $one:path, $none:expr) => {
        match $inst {
            Inst::Copy { dst, .. }
            | Inst::Word { dst, .. }
            | Inst::Checked { dst, .. }
            | Inst::Double { dst, .. }
            | Inst::Unary { dst, .. }
            | Inst::Test { dst, .. }
            | Inst::Select { dst, .. }
            | Inst::Load { dst, .. }
            | Inst::AddressOf { dst, .. } => $one(dst),
            Inst::Call(Call { results, .. }) => results,
            Inst::Store { .. }
            | Inst::AddToMemory { .. }
            | Inst::CountDown { .. }
            | Inst::Guard { .. }
            | Inst::Line(_) => $none,
        }
    };
}

impl Inst {
    pub fn definitions(&self) -> &[Value] {
        definitions!(self, slice::from_ref, &[])
    }

    pub fn definitions_mut(&mut self) -> &mut [Value] {
        definitions!(self, slice::from_mut, &mut [])
    }

    pub fn exit(&self) -> Option<ExitId> {
        match self {
            Self::Checked { exit, .. } | Self::Guard { exit, .. } => Some(*exit),
            _ => None,
        }
    }

    pub fn is_line(&self) -> bool {
        matches!(self, Self::Line(_))
    }

    /// Whether it must run even if nothing reads what it defines.
    pub fn has_effect(&self) -> bool {
        self.definitions().is_empty() || matches!(self, Self::Call(_) | Self::Checked { .. })
    }
}

impl Terminator {
    pub fn exit(&self) -> Option<ExitId> {
        match self {
            Self::Exit(exit) => Some(*exit),
            _ => None,
        }
    }
}

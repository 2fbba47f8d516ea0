//! Which registers each operation touches, so that analyses need no case per operation.

use super::{Inst, LoopState, Op, Operand, Reg, Terminator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Borrows its value.
    Read,
    /// Looks at it, set or not.
    Inspect,
    /// Moves its value out.
    Take,
    /// Leaves it unset, whether it was set or not.
    Clear,
    /// Leaves it set, unless the operation raises.
    Write,
    /// Leaves it set or unset.
    MaybeWrite,
}

impl Operand {
    pub fn register(self) -> Option<Reg> {
        self.access().map(|(register, _)| register)
    }

    fn access(self) -> Option<(Reg, Access)> {
        match self {
            Self::Use(register) => Some((register, Access::Read)),
            Self::Take(register) => Some((register, Access::Take)),
            Self::Constant(_) => None,
        }
    }

    /// The same value, left where it is.
    pub fn borrowed(self) -> Self {
        match self {
            Self::Take(register) => Self::Use(register),
            other => other,
        }
    }
}

impl LoopState {
    pub fn registers(self) -> [Reg; 3] {
        [self.source(), self.cursor(), self.step()]
    }
}

impl Op {
    pub fn suspends(&self) -> bool {
        matches!(self, Self::Yield(_) | Self::Delegate(_))
    }

    /// Visits the operands in the order of their fields. Bare registers, such as a cell or a receiver, are not operands.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        let mut all = |operands: &[Operand]| operands.iter().copied().for_each(&mut visit);
        match self {
            Self::Clear(_)
            | Self::CheckBound(_)
            | Self::LoadGlobal(_)
            | Self::DeleteGlobal(_)
            | Self::LoadName(_)
            | Self::DeleteName(_)
            | Self::MakeCell(_)
            | Self::LoadCell(_)
            | Self::DeleteCell(_)
            | Self::IterNext(_)
            | Self::Import { .. } => {}
            Self::Move(only)
            | Self::StoreGlobal(_, only)
            | Self::StoreName(_, only)
            | Self::StoreCell(_, only)
            | Self::Unary(_, only)
            | Self::Truth { value: only, .. }
            | Self::GetAttr { object: only, .. }
            | Self::DeleteAttr { object: only, .. }
            | Self::LoadMethod { object: only, .. }
            | Self::IsBuiltin(only, _)
            | Self::Unpack { source: only, .. }
            | Self::IterStart { iterable: only, .. }
            | Self::ReversedStart { sequence: only, .. }
            | Self::ImportFrom { module: only, .. }
            | Self::Yield(only)
            | Self::Delegate(only) => all(&[*only]),
            Self::Binary { left, right, .. }
            | Self::Compare { left, right, .. }
            | Self::Is { left, right, .. }
            | Self::Contains { item: left, container: right, .. }
            | Self::SetAttr { object: left, value: right, .. }
            | Self::GetItem { object: left, index: right }
            | Self::DeleteItem { object: left, index: right } => all(&[*left, *right]),
            Self::SetItem { object, index, value } => all(&[*object, *index, *value]),
            Self::SetSlice { object, bounds: [start, stop, step], value } => {
                all(&[*object, *start, *stop, *step, *value])
            }
            Self::GetSlice { object, bounds: [start, stop, step] } => all(&[*object, *start, *stop, *step]),
            Self::RangeStart { bounds, .. } => all(bounds),
            Self::Call { callee, arguments, .. } => {
                all(&[*callee]);
                all(arguments);
            }
            Self::CallSpread { callee: first, arguments: second, keywords }
            | Self::MakeClass { body: first, bases: second, keywords, .. } => {
                all(&[*first, *second]);
                all(keywords.as_slice());
            }
            Self::Format { value, spec, .. } => {
                all(&[*value]);
                all(spec.as_slice());
            }
            Self::Build(_, operands)
            | Self::Append(_, _, operands)
            | Self::Intrinsic(_, operands)
            | Self::FrameIntrinsic(_, operands) => all(operands),
            Self::MakeFunction { defaults, keyword_defaults, annotations, .. } => {
                all(defaults);
                keyword_defaults.iter().for_each(|(_, value)| all(&[*value]));
                all(annotations.as_slice());
            }
        }
    }

    pub fn operands(&self) -> Vec<Operand> {
        let mut operands = Vec::new();
        self.for_each_operand(|operand| operands.push(operand));
        operands
    }
}

impl Inst {
    /// Visits every register that the instruction touches: what it reads and takes, then what it writes.
    pub fn for_each_access(&self, mut visit: impl FnMut(Reg, Access)) {
        self.op.for_each_operand(|operand| {
            if let Some((register, access)) = operand.access() {
                visit(register, access);
            }
        });
        match &self.op {
            Op::Clear(register) | Op::Call { receiver: Some(register), .. } => {
                visit(*register, Access::Inspect);
                visit(*register, Access::Clear);
            }
            Op::CheckBound(register) => visit(*register, Access::Inspect),
            Op::MakeCell(register) => {
                visit(*register, Access::Inspect);
                visit(*register, Access::Write);
            }
            Op::LoadCell(register)
            | Op::StoreCell(register, _)
            | Op::DeleteCell(register)
            | Op::Append(_, register, _) => visit(*register, Access::Read),
            Op::LoadMethod { receiver, .. } => visit(*receiver, Access::MaybeWrite),
            Op::Unpack { targets, .. } => targets.iter().for_each(|&target| visit(target, Access::Write)),
            Op::IterStart { state, .. } | Op::ReversedStart { state, .. } | Op::RangeStart { state, .. } => {
                state.registers().into_iter().for_each(|register| visit(register, Access::Write));
            }
            Op::IterNext(state) => {
                state.registers().into_iter().for_each(|register| visit(register, Access::Read));
                visit(state.cursor(), Access::Write);
            }
            Op::MakeFunction { captures, .. } => captures.iter().for_each(|&cell| visit(cell, Access::Read)),
            _ => {}
        }
        if let Some(dst) = self.dst {
            visit(dst, if matches!(self.op, Op::IterNext(_)) { Access::MaybeWrite } else { Access::Write });
        }
    }
}

impl Terminator {
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let operands = match *self {
            Self::Jump(_) | Self::BranchSet { .. } => [None, None],
            Self::Branch { condition: only, .. } | Self::Return(only) | Self::Reraise(only) => [Some(only), None],
            Self::Raise { exception, cause } => [exception, cause],
        };
        operands.into_iter().flatten()
    }

    pub fn for_each_access(&self, mut visit: impl FnMut(Reg, Access)) {
        self.operands().filter_map(Operand::access).for_each(|(register, access)| visit(register, access));
        if let Self::BranchSet { register, .. } = *self {
            visit(register, Access::Inspect);
        }
    }
}

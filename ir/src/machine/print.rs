//! The text form of the machine IR, for `--emit` and tests.

use std::fmt::{Debug, Display, Formatter, Result, from_fn};

use super::{Address, Base, Call, Callee, Condition, Edge, ExitId, Function, Head, Inst, Operand, Terminator, Value};

fn name(value: &Value) -> Operand {
    Operand::Value(*value)
}

fn exit_name(exit: &ExitId) -> String {
    format!("e{}", exit.into_raw())
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Spells `ShiftLeft` as `shift_left`.
fn word(variant: impl Debug) -> String {
    let mut text = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

fn proviso(when: &Option<Condition>) -> impl Display {
    from_fn(move |f| when.map_or(Ok(()), |condition| write!(f, " if {condition}")))
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "function {} (stack {}):", self.name, self.stack_bytes)?;
        write!(f, "{}", self.graph)?;
        for (id, exit) in self.exits.iter() {
            writeln!(f, "  {} = exit {} [{}]", exit_name(&id), exit.number, list(exit.values.iter().map(name)))?;
        }
        Ok(())
    }
}

impl Display for Head {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.parameters.is_empty() {
            write!(f, "({})", list(self.parameters.iter().map(name)))?;
        }
        f.write_str(if self.cold { " cold" } else { "" })
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Value(value) => write!(f, "v{}", value.into_raw()),
            Self::Constant(small @ -0xffff..=0xffff) => write!(f, "{small}"),
            Self::Constant(large) => write!(f, "{large:#x}"),
        }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.base {
            Base::Value(base) => write!(f, "[{}{:+}", name(base), self.offset)?,
            Base::Stack => write!(f, "[stack{:+}", self.offset)?,
            Base::Absolute => write!(f, "[{:#x}", self.offset)?,
        }
        if let Some((index, shift)) = &self.index {
            write!(f, "+{}<<{shift}", name(index))?;
        }
        f.write_str("]")
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Word(relation, left, right) => write!(f, "{left} {} {right}", word(relation)),
            Self::Memory(relation, width, address, right) => {
                write!(f, "{}{address} {} {right}", word(width), word(relation))
            }
            Self::Double { relation, left, right, negated } => {
                write!(f, "{}{left} double.{} {right}", if *negated { "not " } else { "" }, word(relation))
            }
            Self::Bits { value, mask, zero } => write!(f, "{value} {} {mask}", if *zero { "lacks" } else { "has" }),
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if self.rare { "call.rare " } else { "call " })?;
        match &self.callee {
            Callee::Absolute(address) => write!(f, "{address:#x}")?,
            Callee::Function(function) => write!(f, "f{}", function.0)?,
            Callee::Indirect(target) => write!(f, "{}", name(target))?,
        }
        write!(f, "({})", list(&self.arguments))?;
        self.site.map_or(Ok(()), |site| write!(f, " site {site}"))
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.definitions().is_empty() {
            write!(f, "{} = ", list(self.definitions().iter().map(name)))?;
        }
        match self {
            Self::Copy { source, .. } => write!(f, "{source}"),
            Self::Word { op, left, right, .. } => write!(f, "{} {left}, {right}", word(op)),
            Self::Checked { op, left, right, exit, .. } => {
                write!(f, "checked.{} {left}, {right} else {}", word(op), exit_name(exit))
            }
            Self::Double { op, left, right, .. } => write!(f, "double.{} {left}, {right}", word(op)),
            Self::Unary { op, source, .. } => write!(f, "{} {source}", word(op)),
            Self::Test { condition, .. } => write!(f, "test {condition}"),
            Self::Select { condition, then, otherwise, .. } => write!(f, "{then} if {condition} else {otherwise}"),
            Self::Load { width, address, .. } => write!(f, "{}{address}", word(width)),
            Self::Store { width, address, source } => write!(f, "{}{address} = {source}", word(width)),
            Self::AddressOf { address, .. } => write!(f, "&{address}"),
            Self::AddToMemory { width, address, amount, when } => {
                write!(f, "{}{address} += {amount}{}", word(width), proviso(when))
            }
            Self::Line(source) => write!(f, "# line {}", source.line),
            Self::CountDown { counter, when, on_zero } => {
                write!(f, "count_down {} then {on_zero:#x}{}", name(counter), proviso(when))
            }
            Self::Call(call) => write!(f, "{call}"),
            Self::Guard { condition, exit } => write!(f, "guard {condition} else {}", exit_name(exit)),
        }
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.arguments.as_slice() {
            [] => write!(f, "{}", self.target),
            arguments => write!(f, "{}({})", self.target, list(arguments)),
        }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Jump(edge) => write!(f, "jump {edge}"),
            Self::Branch { condition, then, otherwise } => write!(f, "branch {condition} ? {then} : {otherwise}"),
            Self::Switch { index, cases } => write!(f, "switch {} [{}]", name(index), list(cases)),
            Self::Return(results) => write!(f, "return {}", list(results)),
            Self::Exit(exit) => write!(f, "exit {}", exit_name(exit)),
            Self::Unreachable => f.write_str("unreachable"),
        }
    }
}

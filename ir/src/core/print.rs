//! The text form of the core IR. `r3` borrows a register, `r3!` takes it, and `k0` is a constant.

use std::fmt::{self, Display, Formatter};

use super::{Code, Constant, End, Head, Inst, Module, Op, Operand, Reg, Terminator};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.codes.iter().try_for_each(|(id, code)| writeln!(f, "c{} = {code}", id.into_raw()))
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let locals = self.locals.iter().enumerate().map(|(index, local)| format!("r{index} {}", local.name));
        writeln!(f, "{:?} {} [{}]", self.kind, self.qualified_name, list(locals))?;
        for (id, constant) in self.constants.iter() {
            writeln!(f, "  k{} = {constant}", id.into_raw())?;
        }
        self.graph.fmt(f)
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{}", if *value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Self::Complex(real, imaginary) => write!(f, "{}+{}j", Self::Float(*real), Self::Float(*imaginary)),
            Self::Str(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Tuple(items) => write!(f, "({})", list(items)),
            Self::FrozenSet(items) => write!(f, "{{{}}}", list(items)),
            Self::None | Self::Ellipsis | Self::BigInt(_) | Self::SurrogateStr(_) => write!(f, "{self:?}"),
        }
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Use(register) => write!(f, "{register}"),
            Self::Take(register) => write!(f, "{register}!"),
            Self::Constant(id) => write!(f, "k{}", id.into_raw()),
        }
    }
}

impl Display for Head {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_loop_header {
            write!(f, " loop")?;
        }
        self.handler.map_or(Ok(()), |handler| write!(f, " except {}({})", handler.block, handler.exception))
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(dst) = self.dst {
            write!(f, "{dst} = ")?;
        }
        self.op.fmt(f)
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let operands = list(self.operands());
        let not = |negated: &bool| if *negated { "not " } else { "" };
        let once = |once: &bool| if *once { " once" } else { "" };
        match self {
            Self::Move(value) => write!(f, "{value}"),
            Self::Clear(register) => write!(f, "clear {register}"),
            Self::CheckBound(register) => write!(f, "check_bound {register}"),
            Self::LoadGlobal(name) => write!(f, "global {name}"),
            Self::StoreGlobal(name, value) => write!(f, "global {name} = {value}"),
            Self::DeleteGlobal(name) => write!(f, "del global {name}"),
            Self::LoadName(name) => write!(f, "name {name}"),
            Self::StoreName(name, value) => write!(f, "name {name} = {value}"),
            Self::DeleteName(name) => write!(f, "del name {name}"),
            Self::MakeCell(cell) => write!(f, "make_cell {cell}"),
            Self::LoadCell(cell) => write!(f, "cell {cell}"),
            Self::StoreCell(cell, value) => write!(f, "cell {cell} = {value}"),
            Self::DeleteCell(cell) => write!(f, "del cell {cell}"),
            Self::Unary(op, value) => write!(f, "{op:?}({value})"),
            Self::Binary { op, in_place, left, right } => {
                write!(f, "{left} {}{} {right}", op.symbol(), if *in_place { "=" } else { "" })
            }
            Self::Compare { op, left, right } => write!(f, "{left} {} {right}", op.symbol()),
            Self::Is { negated, left, right } => write!(f, "{left} is {}{right}", not(negated)),
            Self::Contains { negated, item, container } => write!(f, "{item} {}in {container}", not(negated)),
            Self::Truth { negated, value } => write!(f, "{}bool {value}", not(negated)),
            Self::GetAttr { object, name } => write!(f, "{object}.{name}"),
            Self::SetAttr { object, name, value } => write!(f, "{object}.{name} = {value}"),
            Self::DeleteAttr { object, name } => write!(f, "del {object}.{name}"),
            Self::GetItem { object, index } => write!(f, "{object}[{index}]"),
            Self::SetItem { object, index, value } => write!(f, "{object}[{index}] = {value}"),
            Self::DeleteItem { object, index } => write!(f, "del {object}[{index}]"),
            Self::SetSlice { object, bounds: [start, stop, step], value } => {
                write!(f, "{object}[{start}:{stop}:{step}] = {value}")
            }
            Self::GetSlice { object, bounds: [start, stop, step] } => write!(f, "{object}[{start}:{stop}:{step}]"),
            Self::LoadMethod { object, name, receiver } => write!(f, "method {object}.{name} -> {receiver}"),
            Self::Call { callee, receiver, arguments, keywords } => {
                let positional = arguments.len() - keywords.len();
                let named =
                    keywords.iter().zip(&arguments[positional..]).map(|(name, value)| format!("{name}={value}"));
                let leading = receiver.iter().map(|receiver| format!("{receiver}?"));
                let all = leading.chain(arguments[..positional].iter().map(Operand::to_string)).chain(named);
                write!(f, "call {callee}({})", list(all))
            }
            Self::CallSpread { .. } => write!(f, "call_spread {operands}"),
            Self::IsBuiltin(value, name) => write!(f, "{value} is builtin {name}"),
            Self::Build(collection, _) => write!(f, "{collection:?}({operands})"),
            Self::Append(collection, target, _) => write!(f, "append {collection:?} {target}, {operands}"),
            Self::Format { conversion: Some(conversion), .. } => write!(f, "format {conversion:?} {operands}"),
            Self::Format { .. } => write!(f, "format {operands}"),
            Self::Unpack { source, targets, star } => {
                let starred = |index| if *star == Some(index) { "*" } else { "" };
                let targets = targets.iter().zip(0..).map(|(target, index)| format!("{}{target}", starred(index)));
                write!(f, "unpack {source} -> {}", list(targets))
            }
            Self::IterStart { state, .. } => write!(f, "iter {operands} -> {}", state.0),
            Self::ReversedStart { state, .. } => write!(f, "reversed {operands} -> {}", state.0),
            Self::RangeStart { state, .. } => write!(f, "range {operands} -> {}", state.0),
            Self::IterNext(state) => write!(f, "next {}", state.0),
            Self::MakeFunction { code, captures, once: is_once, .. } => {
                write!(f, "def c{}({operands}) [{}]{}", code.into_raw(), list(captures), once(is_once))
            }
            Self::MakeClass { name, once: is_once, .. } => write!(f, "class {name}({operands}){}", once(is_once)),
            Self::Import { module, names, level } => {
                write!(f, "import {}{module}", ".".repeat(*level as usize))?;
                names.as_ref().map_or(Ok(()), |names| write!(f, " ({})", list(names)))
            }
            Self::ImportFrom { module, name } => write!(f, "from {module} import {name}"),
            Self::Yield(value) => write!(f, "yield {value}"),
            Self::Delegate(iterator) => write!(f, "delegate {iterator}"),
            Self::Intrinsic(which, _) => write!(f, "{which:?}({operands})"),
            Self::FrameIntrinsic(which, _) => write!(f, "{which:?}({operands})"),
        }
    }
}

impl Display for End {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Terminator::Jump(target) => write!(f, "jump {target}"),
            Terminator::Branch { condition, then, otherwise } => write!(f, "if {condition} {then} else {otherwise}"),
            Terminator::BranchSet { register, then, otherwise } => {
                write!(f, "if set {register} {then} else {otherwise}")
            }
            Terminator::Return(value) => write!(f, "return {value}"),
            Terminator::Raise { exception: None, .. } => write!(f, "raise"),
            raise @ Terminator::Raise { .. } => write!(f, "raise {}", list(raise.operands())),
            Terminator::Reraise(exception) => write!(f, "reraise {exception}"),
        }
    }
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

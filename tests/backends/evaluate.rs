//! The meaning of machine IR, written as plainly as possible.

use la_arena::ArenaMap;
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::*;

use crate::generate::{Addresses, MEMORY_BYTES};

/// Runs the last function, and gives the memory that it leaves.
pub fn run(functions: &[Function], addresses: Addresses) -> Vec<u8> {
    let mut machine = Evaluator { functions, addresses, memory: vec![0; 1 << 20], stack: addresses.data + (1 << 20) };
    machine.call(functions.len() - 1, Vec::new());
    machine.memory[..MEMORY_BYTES].to_vec()
}

struct Evaluator<'a> {
    functions: &'a [Function],
    addresses: Addresses,
    /// Starts at `addresses.data`. The stack is at its end.
    memory: Vec<u8>,
    stack: u64,
}

#[derive(Default)]
struct Values(ArenaMap<Value, u64>);

impl Values {
    fn get(&self, operand: impl Into<Operand>) -> u64 {
        match operand.into() {
            Operand::Value(value) => self.0[value],
            Operand::Constant(constant) => constant as u64,
        }
    }

    fn all(&self, operands: &[impl Copy + Into<Operand>]) -> Vec<u64> {
        operands.iter().map(|&operand| self.get(operand)).collect()
    }

    fn set(&mut self, values: &[Value], words: Vec<u64>) {
        self.0.extend(values.iter().copied().zip(words));
    }
}

fn holds<T: PartialOrd>(relation: Relation, left: T, right: T) -> bool {
    match relation {
        Relation::Equal => left == right,
        Relation::NotEqual => left != right,
        Relation::Less | Relation::Below => left < right,
        Relation::LessEqual | Relation::BelowEqual => left <= right,
        Relation::Greater | Relation::Above => left > right,
        Relation::GreaterEqual | Relation::AboveEqual => left >= right,
    }
}

fn words_hold(relation: Relation, left: u64, right: u64) -> bool {
    use Relation::*;
    let signed = matches!(relation, Less | LessEqual | Greater | GreaterEqual);
    if signed { holds(relation, left as i64, right as i64) } else { holds(relation, left, right) }
}

fn word(op: WordOp, left: u64, right: u64) -> u64 {
    let (signed_left, signed_right) = (left as i64, right as i64);
    match op {
        WordOp::Add => left.wrapping_add(right),
        WordOp::Subtract => left.wrapping_sub(right),
        WordOp::Multiply => left.wrapping_mul(right),
        WordOp::MultiplyHighSigned => ((i128::from(signed_left) * i128::from(signed_right)) >> 64) as u64,
        WordOp::MultiplyHighUnsigned => ((u128::from(left) * u128::from(right)) >> 64) as u64,
        WordOp::DivideSigned => (signed_left / signed_right) as u64,
        WordOp::DivideUnsigned => left / right,
        WordOp::RemainderSigned => (signed_left % signed_right) as u64,
        WordOp::RemainderUnsigned => left % right,
        WordOp::And => left & right,
        WordOp::Or => left | right,
        WordOp::Xor => left ^ right,
        WordOp::ShiftLeft => left << right,
        WordOp::ShiftRightSigned => (signed_left >> right) as u64,
        WordOp::ShiftRightUnsigned => left >> right,
    }
}

fn double(op: DoubleOp, left: f64, right: f64) -> f64 {
    match op {
        DoubleOp::Add => left + right,
        DoubleOp::Subtract => left - right,
        DoubleOp::Multiply => left * right,
        DoubleOp::Divide => left / right,
    }
}

fn unary(op: UnaryOp, bits: u64) -> u64 {
    match op {
        UnaryOp::DoubleNegate => (-f64::from_bits(bits)).to_bits(),
        UnaryOp::DoubleAbsolute => f64::from_bits(bits).abs().to_bits(),
        UnaryOp::DoubleSquareRoot => f64::from_bits(bits).sqrt().to_bits(),
        UnaryOp::WordToDouble => (bits as i64 as f64).to_bits(),
        UnaryOp::DoubleToWord => f64::from_bits(bits) as i64 as u64,
        UnaryOp::DoubleFromBits | UnaryOp::DoubleToBits => bits,
    }
}

impl Evaluator<'_> {
    fn call(&mut self, function: usize, arguments: Vec<u64>) -> Vec<u64> {
        let function = &self.functions[function];
        let stack = self.stack;
        self.stack -= u64::from(function.stack_bytes);
        let mut values = Values::default();
        let results = self.body(function, &mut values, arguments).unwrap_or_else(|exit| {
            let exit = &function.exits[exit];
            for word in values.all(&exit.values).into_iter().rev() {
                self.stack -= 8;
                self.store(Width::U64, self.stack, word);
            }
            self.call(0, vec![exit.number.into(), self.stack])
        });
        self.stack = stack;
        results
    }

    fn body(&mut self, function: &Function, values: &mut Values, mut arguments: Vec<u64>) -> Result<Vec<u64>, ExitId> {
        let mut block = &function.graph[BlockId::ENTRY];
        loop {
            values.set(&block.head.parameters, arguments);
            for inst in &block.insts {
                let results = self.inst(inst, values)?;
                values.set(inst.definitions(), results);
            }
            let edge = match &block.end {
                Terminator::Jump(edge) => edge,
                Terminator::Branch { condition, then, .. } if self.holds(condition, values) => then,
                Terminator::Branch { otherwise, .. } => otherwise,
                Terminator::Switch { index, cases } => &cases[values.get(*index) as usize],
                Terminator::Return(results) => return Ok(values.all(results)),
                Terminator::Exit(exit) => return Err(*exit),
                Terminator::Unreachable => unreachable!(),
            };
            (block, arguments) = (&function.graph[edge.target], values.all(&edge.arguments));
        }
    }

    fn inst(&mut self, inst: &Inst, values: &Values) -> Result<Vec<u64>, ExitId> {
        let result = match *inst {
            Inst::Copy { source, .. } => values.get(source),
            Inst::Word { op, left, right, .. } => word(op, values.get(left), values.get(right)),
            Inst::Checked { op, left, right, exit, .. } => {
                let checked = [i64::checked_add, i64::checked_sub, i64::checked_mul][op as usize];
                checked(values.get(left) as i64, values.get(right) as i64).ok_or(exit)? as u64
            }
            Inst::Double { op, left, right, .. } => {
                double(op, f64::from_bits(values.get(left)), f64::from_bits(values.get(right))).to_bits()
            }
            Inst::Unary { op, source, .. } => unary(op, values.get(source)),
            Inst::Test { condition, .. } => self.holds(&condition, values).into(),
            Inst::Select { condition, then, otherwise, .. } => {
                values.get(if self.holds(&condition, values) { then } else { otherwise })
            }
            Inst::Load { width, address, .. } => self.load(width, self.address(&address, values)),
            Inst::AddressOf { address, .. } => self.address(&address, values),
            Inst::Call(Call { callee: Callee::Function(callee), ref arguments, .. }) => {
                return Ok(self.call(callee.0 as usize, values.all(arguments)));
            }
            Inst::Call(ref call) => return Ok(self.call(1, values.all(&call.arguments))),
            Inst::Guard { condition, exit } if !self.holds(&condition, values) => return Err(exit),
            _ => {
                self.effect(inst, values);
                return Ok(Vec::new());
            }
        };
        Ok(vec![result])
    }

    fn effect(&mut self, inst: &Inst, values: &Values) {
        match *inst {
            Inst::Store { width, address, source } => {
                self.store(width, self.address(&address, values), values.get(source))
            }
            Inst::AddToMemory { width, address, amount, when } if when.is_none_or(|when| self.holds(&when, values)) => {
                let address = self.address(&address, values);
                self.store(width, address, self.load(width, address).wrapping_add_signed(amount.into()));
            }
            Inst::CountDown { counter, when, .. } if when.is_none_or(|when| self.holds(&when, values)) => {
                let counter = values.get(counter);
                let count = self.load(Width::U32, counter);
                self.store(Width::U32, counter, count.wrapping_sub(1));
                if count == 1 {
                    self.call(1, vec![counter]);
                }
            }
            _ => {}
        }
    }

    fn holds(&self, condition: &Condition, values: &Values) -> bool {
        match *condition {
            Condition::Word(relation, left, right) => words_hold(relation, values.get(left), values.get(right)),
            Condition::Memory(relation, width, address, right) => {
                words_hold(relation, self.load(width, self.address(&address, values)), values.get(right))
            }
            Condition::Double { relation, left, right, negated } => {
                holds(relation, f64::from_bits(values.get(left)), f64::from_bits(values.get(right))) != negated
            }
            Condition::Bits { value, mask, zero } => (values.get(value) & values.get(mask) == 0) == zero,
        }
    }

    fn address(&self, address: &Address, values: &Values) -> u64 {
        let base = match address.base {
            Base::Value(base) => values.get(base),
            Base::Stack => self.stack,
            Base::Absolute => 0,
        };
        let index = address.index.map_or(0, |(index, shift)| values.get(index) << shift);
        base.wrapping_add(index).wrapping_add_signed(address.offset.into())
    }

    fn bytes(&self, width: Width, address: u64) -> std::ops::Range<usize> {
        let start = (address - self.addresses.data) as usize;
        start..start + (1 << width as usize)
    }

    fn load(&self, width: Width, address: u64) -> u64 {
        self.memory[self.bytes(width, address)].iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    fn store(&mut self, width: Width, address: u64, word: u64) {
        let bytes = self.bytes(width, address);
        self.memory[bytes.clone()].copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
    }
}

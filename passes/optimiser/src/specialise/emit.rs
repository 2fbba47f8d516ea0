//! Appends typed IR to the current path, folding constants and reusing what the path has already computed.

use nilpy_abi::plan::Offset;
use nilpy_abi::primitive::{Effects, Primitive};
use nilpy_ir::graph::{Block, BlockId};
use nilpy_ir::machine::SourceLine;
use nilpy_ir::machine::{self, Address, Base, Class, Condition, DoubleOp, Edge, Head, Operand, Relation, Terminator};
use nilpy_ir::machine::{UnaryOp, Value, Width, WordOp};
use nilpy_ir::typed::Inst;

use super::Specialiser;
use super::state::{Computation, Path};

pub fn in_data(offset: Offset) -> Address {
    Address { base: Base::Absolute, index: None, offset: offset as i32 }
}

pub fn compare(relation: Relation, left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
    Condition::Word(relation, left.into(), right.into())
}

pub fn equal(left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
    compare(Relation::Equal, left, right)
}

pub fn always(outcome: bool) -> Condition {
    equal(1, i64::from(outcome))
}

pub fn compare_doubles(relation: Relation, left: Operand, right: Operand) -> Condition {
    Condition::Double { relation, left, right, negated: false }
}

pub fn double_constant(value: f64) -> Operand {
    Operand::Constant(value.to_bits() as i64)
}

/// The outcome of a condition, if it is the same every time.
pub fn decide(condition: Condition) -> Option<bool> {
    use Operand::Constant;
    let holds = |relation, order: std::cmp::Ordering| match relation {
        Relation::Equal => order.is_eq(),
        Relation::NotEqual => order.is_ne(),
        Relation::Less | Relation::Below => order.is_lt(),
        Relation::LessEqual | Relation::BelowEqual => order.is_le(),
        Relation::Greater | Relation::Above => order.is_gt(),
        Relation::GreaterEqual | Relation::AboveEqual => order.is_ge(),
    };
    match condition {
        Condition::Word(relation, Constant(left), Constant(right)) => {
            use Relation::*;
            let is_unsigned = matches!(relation, Below | BelowEqual | Above | AboveEqual);
            Some(holds(relation, if is_unsigned { (left as u64).cmp(&(right as u64)) } else { left.cmp(&right) }))
        }
        Condition::Word(relation, left, right) if left == right => Some(holds(relation, std::cmp::Ordering::Equal)),
        Condition::Double { relation, left: Constant(left), right: Constant(right), negated } => {
            let order = f64::from_bits(left as u64).partial_cmp(&f64::from_bits(right as u64))?;
            Some(holds(relation, order) != negated)
        }
        Condition::Bits { value: Constant(value), mask: Constant(mask), zero } => Some((value & mask == 0) == zero),
        _ => None,
    }
}

fn fold(op: WordOp, left: Operand, right: Operand) -> Option<Operand> {
    use Operand::Constant;
    use WordOp::*;
    Some(match (op, left, right) {
        (Add, Constant(a), Constant(b)) => Constant(a.wrapping_add(b)),
        (Subtract, Constant(a), Constant(b)) => Constant(a.wrapping_sub(b)),
        (And, Constant(a), Constant(b)) => Constant(a & b),
        (Or, Constant(a), Constant(b)) => Constant(a | b),
        (Xor, Constant(a), Constant(b)) => Constant(a ^ b),
        (ShiftLeft, Constant(a), Constant(b)) => Constant(a.wrapping_shl(b as u32)),
        (ShiftRightUnsigned, Constant(a), Constant(b)) => Constant((a as u64).wrapping_shr(b as u32) as i64),
        (Add | Subtract | Or | Xor | ShiftLeft | ShiftRightSigned | ShiftRightUnsigned, same, Constant(0))
        | (Add | Or | Xor, Constant(0), same)
        | (And, same, Constant(-1))
        | (And, Constant(-1), same) => same,
        (And, _, Constant(0)) | (And, Constant(0), _) => Constant(0),
        _ => return None,
    })
}

impl Specialiser<'_, '_> {
    pub(super) fn new_block(&mut self, cold: bool) -> BlockId {
        let head = Head { parameters: Vec::new(), cold };
        self.out.graph.add(Block { head, insts: Vec::new(), end: Terminator::Unreachable })
    }

    pub(super) fn is_cold(&self) -> bool {
        self.is_cold_path(&self.path)
    }

    pub(super) fn is_cold_path(&self, path: &Path) -> bool {
        self.out.graph[path.block].head.cold
    }

    pub(super) fn parameter(&mut self, block: BlockId, class: Class) -> Value {
        let value = self.out.values.alloc(class);
        self.out.graph[block].head.parameters.push(value);
        value
    }

    /// Makes `path` the current one, and gives the one that was.
    pub(super) fn switch_to(&mut self, path: Path) -> Path {
        let previous = std::mem::replace(&mut self.path, path);
        if !std::mem::replace(&mut self.path.is_placed, true) {
            self.out.layout.push(self.path.block);
        }
        previous
    }

    /// Goes on, in the same state, in a block that is not placed yet.
    pub(super) fn continue_in(&mut self, block: BlockId) {
        self.path.block = block;
        self.out.layout.push(block);
    }

    /// Says which source line the block goes on with, unless it has said so already.
    fn mark_line(&mut self) {
        let (block, site) = (self.path.block, self.site());
        if self.marked.replace((block, site)) == Some((block, site)) {
            return;
        }
        let source = SourceLine {
            file: self.program.module_index(self.program[site.function].module),
            line: self.program.location(site).line,
        };
        let insts = &mut self.out.graph[block].insts;
        let last = insts.iter().rfind(|inst| matches!(inst, Inst::Machine(machine::Inst::Line(_))));
        if !matches!(last, Some(&Inst::Machine(machine::Inst::Line(last))) if last == source) {
            insts.push(Inst::Machine(machine::Inst::Line(source)));
        }
    }

    pub(super) fn push(&mut self, inst: Inst) {
        self.mark_line();
        self.out.graph[self.path.block].insts.push(inst);
    }

    pub(super) fn end(&mut self, end: Terminator) {
        self.out.graph[self.path.block].end = end;
    }

    pub(super) fn define(&mut self, class: Class, make: impl FnOnce(Value) -> machine::Inst) -> Value {
        let dst = self.out.values.alloc(class);
        self.push(Inst::Machine(make(dst)));
        dst
    }

    fn compute(&mut self, what: Computation, class: Class, make: impl FnOnce(Value) -> machine::Inst) -> Operand {
        self.path.known.result_of(what).unwrap_or_else(|| {
            let value = self.define(class, make).into();
            self.path.known.remember(what, value);
            value
        })
    }

    /// The operand as a value, for where a constant will not do.
    pub(super) fn value(&mut self, operand: Operand, class: Class) -> Value {
        match operand {
            Operand::Value(value) => value,
            source => self.define(class, |dst| machine::Inst::Copy { dst, source }),
        }
    }

    pub(super) fn at(&mut self, pointer: Operand, offset: i32) -> Address {
        Address::at(self.value(pointer, Class::Word), offset)
    }

    pub(super) fn element(&mut self, start: Address, index: Operand, shift: u8) -> Address {
        match index {
            Operand::Constant(small @ 0..0x10_0000) => start.plus((small as i32) << shift),
            _ => start.indexed(self.value(index, Class::Word), shift),
        }
    }

    pub(super) fn word(&mut self, op: WordOp, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        let (left, right) = (left.into(), right.into());
        fold(op, left, right).unwrap_or_else(|| {
            self.compute(Computation::Word(op, left, right), Class::Word, |dst| machine::Inst::Word {
                op,
                dst,
                left,
                right,
            })
        })
    }

    pub(super) fn double(&mut self, op: DoubleOp, left: Operand, right: Operand) -> Operand {
        self.define(Class::Double, |dst| machine::Inst::Double { op, dst, left, right }).into()
    }

    pub(super) fn convert(&mut self, op: UnaryOp, source: Operand) -> Operand {
        match (op, source) {
            (UnaryOp::DoubleFromBits | UnaryOp::DoubleToBits, Operand::Constant(_)) => return source,
            (UnaryOp::WordToDouble, Operand::Constant(value)) => return double_constant(value as f64),
            (UnaryOp::DoubleToBits, Operand::Value(double)) if self.double_bits.contains_key(&double) => {
                return self.double_bits[&double];
            }
            _ => {}
        }
        let result = self.compute(Computation::Unary(op, source), op.classes().1, |dst| machine::Inst::Unary {
            op,
            dst,
            source,
        });
        if let (UnaryOp::DoubleFromBits, Operand::Value(double)) = (op, result) {
            self.double_bits.insert(double, source);
        }
        result
    }

    /// Gives 1 or 0.
    pub(super) fn test(&mut self, condition: Condition) -> Operand {
        if let Some(outcome) = decide(condition) {
            return i64::from(outcome).into();
        }
        let value = self.define(Class::Word, |dst| machine::Inst::Test { dst, condition });
        if !matches!(condition, Condition::Memory(..)) {
            self.conditions.insert(value, condition);
        }
        value.into()
    }

    pub(super) fn is_nonzero(&self, word: Operand) -> Condition {
        match word {
            Operand::Value(value) if self.conditions.contains_key(&value) => self.conditions[&value],
            _ => compare(Relation::NotEqual, word, 0),
        }
    }

    pub(super) fn select(&mut self, class: Class, condition: Condition, then: Operand, otherwise: Operand) -> Operand {
        match decide(condition) {
            Some(false) => otherwise,
            None if then != otherwise => {
                self.define(class, |dst| machine::Inst::Select { dst, condition, then, otherwise }).into()
            }
            _ => then,
        }
    }

    pub(super) fn load(&mut self, class: Class, width: Width, address: Address) -> Operand {
        self.define(class, |dst| machine::Inst::Load { width, dst, address }).into()
    }

    /// Loads a word that never changes.
    pub(super) fn load_fixed(&mut self, width: Width, address: Address) -> Operand {
        self.compute(Computation::Fixed(address), Class::Word, |dst| machine::Inst::Load { width, dst, address })
    }

    /// Loads a word that other Python code may change. A store to it must go through `Known::overwrite`.
    pub(super) fn load_changing(&mut self, width: Width, address: Address) -> Operand {
        self.compute(Computation::Changing(address), Class::Word, |dst| machine::Inst::Load { width, dst, address })
    }

    pub(super) fn store(&mut self, width: Width, address: Address, source: impl Into<Operand>) {
        self.push(Inst::Machine(machine::Inst::Store { width, address, source: source.into() }));
    }

    pub(super) fn address_of(&mut self, address: Address) -> Operand {
        self.define(Class::Word, |dst| machine::Inst::AddressOf { dst, address }).into()
    }

    /// Scratch memory for so many variants, good until the next use.
    pub(super) fn stack(&mut self, variants: usize) -> Address {
        self.out.stack_bytes = self.out.stack_bytes.max(16 * variants as u32);
        Address::stack(0)
    }

    pub(super) fn primitive<const N: usize>(
        &mut self,
        which: Primitive,
        arguments: &[Operand],
        class: Class,
    ) -> [Operand; N] {
        let site = (which.effects() == Effects::Any).then(|| self.before_python());
        let results: [Value; N] = std::array::from_fn(|_| self.out.values.alloc(class));
        let rare = self.is_cold() && site.is_none();
        self.push(Inst::Primitive { which, arguments: arguments.to_vec(), results: results.to_vec(), site, rare });
        results.map(Operand::from)
    }

    /// `if condition { usual } else { otherwise() }` on words and doubles. `otherwise` may emit guards, but leaves the
    /// slots alone.
    pub(super) fn unless<const N: usize>(
        &mut self,
        condition: Condition,
        usual: [(Operand, Class); N],
        is_rare: bool,
        otherwise: impl FnOnce(&mut Self) -> [Operand; N],
    ) -> [Operand; N] {
        match decide(condition) {
            Some(true) => return usual.map(|(operand, _)| operand),
            Some(false) => return otherwise(self),
            None => {}
        }
        let (side, after) = (self.new_block(is_rare || self.is_cold()), self.new_block(self.is_cold()));
        let then = Edge { target: after, arguments: usual.map(|(operand, _)| operand).to_vec() };
        self.end(Terminator::Branch { condition, then, otherwise: side.into() });
        let known = self.path.known.clone();
        self.continue_in(side);
        let arguments = otherwise(self).to_vec();
        self.end(Terminator::Jump(Edge { target: after, arguments }));
        self.path.known = known;
        self.continue_in(after);
        usual.map(|(_, class)| self.parameter(after, class).into())
    }
}

impl<'s, 'p> Specialiser<'s, 'p> {
    /// `if condition { then() } else { otherwise() }`, for effects only.
    pub(super) fn either(
        &mut self,
        condition: Condition,
        is_rare: bool,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match decide(condition) {
            Some(true) => return then(self),
            Some(false) => return otherwise(self),
            None => {}
        }
        let cold = self.is_cold();
        let (first, second, after) = (self.new_block(cold), self.new_block(cold || is_rare), self.new_block(cold));
        self.end(Terminator::Branch { condition, then: first.into(), otherwise: second.into() });
        let known = self.path.known.clone();
        self.continue_in(first);
        then(self);
        self.end(Terminator::Jump(after.into()));
        self.path.known = known.clone();
        self.continue_in(second);
        otherwise(self);
        self.end(Terminator::Jump(after.into()));
        self.path.known = known;
        self.continue_in(after);
    }
}

//! The fast paths of a generic body. Each checks all that it needs before it changes anything, and otherwise leaves the
//! whole operation to the handler.

use nilpy_abi::{Tag, layout};
use nilpy_ir::core::{self, BinaryOp, Collection, CompareOp, Constant, Content, Inst, Op, Point, Reg, Temporaries};
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{self, Address, Condition, Operand, Relation, Width, WordOp};

use crate::Body;

impl Body<'_> {
    pub fn instruction(&mut self, inst: &Inst, point: Point, temporaries: &Temporaries, is_hot: bool) {
        let is_unset = |register| temporaries.get(register) == Content::Unset;
        match (&inst.op, inst.dst) {
            (&Op::CheckBound(local), _) => {
                self.with_fallback(point, |this, slow| this.require(this.is_set(local), slow))
            }
            (&Op::Move(source), Some(dst)) if self.can_copy(source) && is_unset(dst) => self.copy(source, dst),
            (&Op::Move(source), Some(dst)) if self.can_copy(source) && is_hot => {
                self.with_fallback(point, |this, slow| {
                    this.require_uncounted(dst, slow);
                    this.copy(source, dst);
                })
            }
            (&Op::Truth { negated: false, value: core::Operand::Take(value) }, Some(dst)) if value == dst => {
                self.with_fallback(point, |this, slow| this.require(this.has_tag(value, Tag::Bool), slow));
            }
            (&Op::Binary { op, left, right, .. }, Some(dst)) if self.may_be_ints([left, right], is_hot) => {
                match word_op(op) {
                    Some(op) => self.with_fallback(point, |this, slow| {
                        this.int_arithmetic(op, [left, right], dst, is_unset(dst), slow)
                    }),
                    None => self.run_handler(point),
                }
            }
            (op, _) if cannot_raise(op) => _ = self.call_handler(point),
            _ => self.run_handler(point),
        }
    }

    /// Lowers the rest of a block, if that only compares and branches. Gives whether it did.
    pub fn decide_inline(&mut self, id: BlockId, point: Point, rest: &[Inst]) -> bool {
        let core::Terminator::Branch { condition, then, otherwise } = self.code.graph[id].end.kind else {
            return false;
        };
        let gives = |inst: &Inst, operand| inst.dst.map(core::Operand::Take) == Some(operand);
        match *rest {
            [ref test @ Inst { op: Op::Is { negated, left: core::Operand::Use(value), right }, .. }]
                if gives(test, condition) && self.immediate(right) == Some((Tag::None, 0)) =>
            {
                self.branch(
                    self.has_tag(value, Tag::None),
                    if negated { [otherwise, then] } else { [then, otherwise] },
                );
            }
            [
                ref test @ Inst { op: Op::Compare { op, left, right }, .. },
                ref truth @ Inst { op: Op::Truth { negated: false, value }, .. },
            ] if gives(test, value)
                && gives(truth, condition)
                && self.may_be_ints([left, right], self.is_hot[id.index()]) =>
            {
                let slow = self.out.cold_block();
                let [a, b] = self.require_ints([left, right], slow);
                self.forget([left, right]);
                self.branch(Condition::Word(relation(op), a, b), [then, otherwise]);
                self.out.switch_to(slow);
                for point in [point, Point(point.0 + 1)] {
                    let (flow, next) = (self.call_handler(point), self.out.cold_block());
                    self.go_on_or_leave(flow, next);
                }
                self.branch_on_bool(condition, [then, otherwise]);
            }
            _ => return false,
        }
        true
    }

    pub fn branch_on_bool(&mut self, condition: core::Operand, targets: [BlockId; 2]) {
        self.forget([condition]);
        let is_true = match (condition.register(), self.immediate(condition)) {
            (Some(register), _) => Condition::Memory(Relation::NotEqual, Width::U8, self.payload(register), 0.into()),
            (None, constant) => {
                Condition::Word(Relation::NotEqual, constant.map_or(0, |(_, bits)| bits).into(), 0.into())
            }
        };
        self.branch(is_true, targets);
    }

    fn with_fallback(&mut self, point: Point, fast: impl FnOnce(&mut Self, BlockId)) {
        let slow = self.out.cold_block();
        fast(self, slow);
        let done = self.out.block();
        self.out.jump(done);
        self.out.switch_to(slow);
        let flow = self.call_handler(point);
        self.go_on_or_leave(flow, done);
    }

    fn require(&mut self, condition: Condition, otherwise: BlockId) {
        let next = self.out.block();
        self.out.branch(condition, next, otherwise);
        self.out.switch_to(next);
    }

    fn tag(&self, register: Reg) -> Address {
        Address::at(
            self.frame,
            layout::frame::REGISTERS + register.0 as i32 * layout::variant::SIZE + layout::variant::TAG,
        )
    }

    fn payload(&self, register: Reg) -> Address {
        self.tag(register).plus(layout::variant::PAYLOAD - layout::variant::TAG)
    }

    fn has_tag(&self, register: Reg, tag: Tag) -> Condition {
        Condition::Memory(Relation::Equal, Width::U8, self.tag(register), (tag as i64).into())
    }

    pub fn is_set(&self, register: Reg) -> Condition {
        self.has_tag(register, Tag::Unset).negated()
    }

    /// Then the register can be overwritten with no release.
    fn require_uncounted(&mut self, register: Reg, otherwise: BlockId) {
        let first_counted = (Tag::FIRST_COUNTED as i64).into();
        self.require(Condition::Memory(Relation::Below, Width::U8, self.tag(register), first_counted), otherwise);
    }

    /// Unsets the operands that are taken, whose values have moved or need no release.
    fn forget<const N: usize>(&mut self, operands: [core::Operand; N]) {
        for operand in operands {
            if let core::Operand::Take(register) = operand {
                self.out.store(Width::U64, self.tag(register), Tag::Unset as i64);
            }
        }
    }

    fn store(&mut self, dst: Reg, tag: impl Into<Operand>, payload: impl Into<Operand>) {
        self.out.store(Width::U64, self.tag(dst), tag);
        self.out.store(Width::U64, self.payload(dst), payload);
    }

    /// The tag and payload of a constant that is no object.
    fn immediate(&self, operand: core::Operand) -> Option<(Tag, i64)> {
        let core::Operand::Constant(id) = operand else { return None };
        match self.code.constants[id] {
            Constant::None => Some((Tag::None, 0)),
            Constant::Bool(value) => Some((Tag::Bool, value.into())),
            Constant::Int(value) => Some((Tag::Int, value)),
            Constant::Float(bits) => Some((Tag::Float, bits as i64)),
            _ => None,
        }
    }

    fn can_copy(&self, source: core::Operand) -> bool {
        source.register().is_some() || self.immediate(source).is_some()
    }

    fn copy(&mut self, source: core::Operand, dst: Reg) {
        let Some(register) = source.register() else {
            let (tag, payload) = self.immediate(source).expect("it can be copied");
            return self.store(dst, tag as i64, payload);
        };
        let [tag, payload] =
            [self.tag(register), self.payload(register)].map(|address| self.out.load(Width::U64, address));
        if let core::Operand::Use(_) = source {
            let when = Some(Condition::Word(Relation::AboveEqual, tag.into(), (Tag::FIRST_COUNTED as i64).into()));
            let address = Address::at(payload, layout::header::COUNT);
            self.out.push(machine::Inst::AddToMemory { width: Width::U32, address, amount: 1, when });
        }
        self.forget([source]);
        self.store(dst, tag, payload);
    }

    /// Outside loops, only an integer constant makes the guess good enough.
    fn may_be_ints(&self, operands: [core::Operand; 2], is_hot: bool) -> bool {
        let is_int = |operand| matches!(self.immediate(operand), Some((Tag::Int, _)));
        operands.into_iter().all(|it| it.register().is_some() || is_int(it))
            && (is_hot || operands.into_iter().any(is_int))
    }

    fn require_ints(&mut self, operands: [core::Operand; 2], otherwise: BlockId) -> [Operand; 2] {
        for register in operands.into_iter().filter_map(core::Operand::register) {
            self.require(self.has_tag(register, Tag::Int), otherwise);
        }
        operands.map(|operand| match operand.register() {
            Some(register) => self.out.load(Width::U64, self.payload(register)).into(),
            None => self.immediate(operand).map_or(0, |(_, value)| value).into(),
        })
    }

    fn int_arithmetic(&mut self, op: WordOp, operands: [core::Operand; 2], dst: Reg, is_unset: bool, slow: BlockId) {
        if !is_unset && !operands.into_iter().any(|operand| operand.register() == Some(dst)) {
            self.require_uncounted(dst, slow);
        }
        let [left, right] = self.require_ints(operands, slow);
        let result = self.out.word(op, left, right);
        if matches!(op, WordOp::Add | WordOp::Subtract) {
            // A sum has overflowed if its sign differs from both of its terms'.
            let (sum, terms) =
                if op == WordOp::Add { (result.into(), [left, right]) } else { (left, [result.into(), right]) };
            let [first, second] = terms.map(|term| self.out.word(WordOp::Xor, sum, term));
            let both = self.out.word(WordOp::And, first, second);
            self.require(Condition::Word(Relation::GreaterEqual, both.into(), 0.into()), slow);
        }
        self.forget(operands.map(|operand| if operand.register() == Some(dst) { operand.borrowed() } else { operand }));
        self.store(dst, Tag::Int as i64, result);
    }
}

fn word_op(op: BinaryOp) -> Option<WordOp> {
    match op {
        BinaryOp::Add => Some(WordOp::Add),
        BinaryOp::Subtract => Some(WordOp::Subtract),
        BinaryOp::And => Some(WordOp::And),
        _ => None,
    }
}

fn relation(op: CompareOp) -> Relation {
    match op {
        CompareOp::Less => Relation::Less,
        CompareOp::LessEqual => Relation::LessEqual,
        CompareOp::Equal => Relation::Equal,
        CompareOp::NotEqual => Relation::NotEqual,
        CompareOp::Greater => Relation::Greater,
        CompareOp::GreaterEqual => Relation::GreaterEqual,
    }
}

fn cannot_raise(op: &Op) -> bool {
    matches!(
        op,
        Op::Move(_)
            | Op::Clear(_)
            | Op::StoreGlobal(..)
            | Op::MakeCell(_)
            | Op::StoreCell(..)
            | Op::Is { .. }
            | Op::IsBuiltin(..)
            | Op::MakeFunction { .. }
            | Op::Build(Collection::Tuple | Collection::List | Collection::Slice, _)
    )
}

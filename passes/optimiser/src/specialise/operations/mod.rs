//! The typed form of each core operation.
//!
//! Each tries the cases that the guesses expect, then falls back on the runtime's generic operation. It gives the slot
//! of its result; or `None`, having called `finish` itself on each path that it forked.

mod arrays;
mod attributes;
mod builtins;
mod calls;
mod collections;
mod comparisons;
mod complex;
mod construction;
mod integers;
mod invocation;
mod items;
mod lists;
mod loops;
mod methods;
mod names;
mod numbers;
mod overloads;
mod patterns;
mod receivers;
mod records;
mod reflection;
mod slices;
mod tables;
mod text;

use nilpy_abi::Tag;
use nilpy_abi::layout::cell;
use nilpy_abi::plan::{Cause, Then};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{CodeId, Collection, Constant, Intrinsic, Op, Operand, Reg};
use nilpy_ir::machine::{self, Class, Condition, WordOp};
use nilpy_terms::integers::Range;

pub use self::integers::Lazy;
pub use self::receivers::Shapes;
use super::data::{Static, code_ref};
use super::emit::equal;
use super::state::Kind;
use super::state::{Cell, Content, Hold, Progress, Slot, Val};
use super::{Flow, Specialiser};
use crate::inference::Type;
use crate::program::integer_of;
use crate::representation::Tags;

impl Specialiser<'_, '_> {
    pub(super) fn operation(&mut self, op: &Op, follows_super: bool) -> Flow<Slot> {
        let slots: Vec<Slot> = op.operands().into_iter().map(|operand| self.operand(operand)).collect();
        match op {
            Op::Move(_) => Some(slots[0]),
            Op::Clear(_) => self.none(),
            Op::CheckBound(register) => self.narrow(self.register(*register), Tags::ANY).and_then(|()| self.none()),
            Op::LoadGlobal(name) => self.load_global(self.program[self.frame().function].module, name.as_str().into()),
            Op::StoreGlobal(name, _) => self.store_global(name.as_str().into(), slots[0]),
            Op::MakeCell(register) => {
                let register = self.register(*register);
                self.evaluate(register)?;
                self.path[register] = self.new_cell(register);
                self.none()
            }
            Op::LoadCell(register) => {
                let address = self.cell_content(*register)?;
                self.load_cell(address, Cell::Variable, self.result_guess())
            }
            Op::StoreCell(register, _) => {
                let address = self.cell_content(*register)?;
                let old = self.guesses.of(self.guesses.cell(self.frame().function, *register));
                self.store_cell(address, Cell::Variable, slots[0], old, |_| {})?;
                self.none()
            }

            Op::Unary(op, _) => self.unary(*op, slots[0]),
            Op::Binary { op, in_place, .. } => self.binary(*op, *in_place, slots[0], slots[1]),
            Op::Compare { op, .. } => self.comparison(*op, slots[0], slots[1]),
            Op::Is { negated, .. } => {
                let is_same = self.is_identical(slots[0], slots[1]);
                self.flag(is_same, *negated)
            }
            Op::Contains { negated, .. } => self.contains(slots[0], slots[1], *negated),
            Op::Truth { negated, .. } => self.truth(slots[0], *negated),

            Op::GetAttr { name, .. } => self.get_attribute(slots[0], name.as_str().into()),
            Op::SetAttr { name, .. } => self.set_attribute(slots[0], name.as_str().into(), slots[1]),
            Op::DeleteAttr { name, .. } => {
                let nothing = self.scratch(Val::UNSET);
                self.generic_attribute(Primitive::SetAttribute, &[slots[0], nothing], name.as_str().into())
            }
            Op::GetItem { .. } => self.get_item(slots[0], slots[1]),
            Op::SetItem { .. } => self.set_item(slots[0], slots[1], slots[2]),
            Op::DeleteItem { .. } => self.generic(Primitive::DeleteItem, &[], &slots),
            Op::GetSlice { .. } => self.get_slice(slots[0], &slots[1..]),
            Op::SetSlice { .. } => self.set_slice(slots[0], &slots[1..]),

            Op::LoadMethod { .. } if follows_super && self.as_virtual(slots[0]).is_some() => Some(slots[0]),
            Op::LoadMethod { name, .. } => self.load_method(slots[0], name.as_str().into()),
            Op::Call { receiver, keywords, .. } => {
                self.call(slots[0], receiver.map(|register| self.register(register)), &slots[1..], keywords)
            }
            Op::CallSpread { .. } => self.call_spread(slots[0], slots[1], slots.get(2).copied()),
            Op::IsBuiltin(_, name) => self.is_builtin(slots[0], name),

            Op::Build(collection, _) => self.build(*collection, &slots),
            Op::Append(collection, register, _) => self.append(*collection, self.register(*register), &slots),
            Op::Format { conversion, .. } => self.format(slots[0], *conversion, slots.get(1).copied()),
            Op::Unpack { targets, star, .. } => self.unpack(slots[0], targets, *star),
            Op::IterStart { .. } => self.start_iterating(slots[0], 1),
            Op::ReversedStart { .. } => self.start_iterating(slots[0], -1),
            Op::RangeStart { .. } => self.start_range([slots[0], slots[1], slots[2]]),
            Op::IterNext(state) => self.step(state.registers().map(|register| self.register(register))),

            Op::MakeFunction { code, defaults, keyword_defaults, captures, once: false, .. }
                if keyword_defaults.is_empty() =>
            {
                self.make_function(*code, &slots[..defaults.len()], slots.get(defaults.len()).copied(), captures)
            }
            Op::Yield(_) => self.evaluate(slots[0]).and_then(|()| self.hand_back(Some(slots[0]))),
            Op::Delegate(_) => self.hand_back(None),
            Op::Intrinsic(which, _) => self.intrinsic(*which, &slots),
            Op::DeleteGlobal(_)
            | Op::LoadName(_)
            | Op::StoreName(..)
            | Op::DeleteName(_)
            | Op::DeleteCell(_)
            | Op::MakeFunction { .. }
            | Op::MakeClass { .. }
            | Op::Import { .. }
            | Op::ImportFrom { .. }
            | Op::FrameIntrinsic(..) => self.leave(Cause::Planned),
        }
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Slot {
        match operand {
            Operand::Use(register) | Operand::Take(register) => {
                let slot = self.register(register);
                self.refine(slot, Tags::ANY);
                slot
            }
            Operand::Constant(id) => {
                let constant = &self.code().constants[id];
                let value =
                    self.scalar_constant(constant).unwrap_or(Val::known(Static::Constant(self.frame().function, id)));
                let guess = self.guesses.of_constant(self.site(), id);
                self.scratch(value.guessed(guess))
            }
        }
    }

    fn scalar_constant(&mut self, constant: &Constant) -> Option<Val> {
        Some(match *constant {
            Constant::None => Val::NONE,
            Constant::Ellipsis => Val::singleton(Tag::Ellipsis),
            Constant::Bool(flag) => Val::bool(i64::from(flag).into()),
            Constant::Float(bits) if !f64::from_bits(bits).is_nan() => Val::float((bits as i64).into()),
            _ => self.integer_constant(integer_of(constant)?),
        })
    }

    /// The constant that the slot holds, unless it is a scalar.
    fn constant_in(&self, slot: Slot) -> Option<&Constant> {
        let Content::Static(Static::Constant(function, id)) = self.content(slot) else { return None };
        Some(&self.program[function].code.constants[id])
    }

    fn result_guess(&self) -> Type {
        self.guesses.result(self.site())
    }

    fn none(&mut self) -> Flow<Slot> {
        Some(self.scratch(Val::NONE))
    }

    fn flag(&mut self, condition: Condition, negated: bool) -> Flow<Slot> {
        let word = self.test(if negated { condition.negated() } else { condition });
        Some(self.scratch(Val::bool(word)))
    }

    /// The results of an operation that writes several registers.
    fn several(&mut self, slots: &[Slot]) -> Flow<Slot> {
        let values = slots.iter().map(|&slot| self.pass(slot)).collect();
        Some(self.new_virtual(Kind::Tuple, values))
    }

    fn cell_content(&mut self, register: Reg) -> Flow<machine::Address> {
        let slot = self.register(register);
        // A register that the code uses as a cell always holds one.
        self.refine(slot, Tag::Cell.into());
        let payload = self.payload(slot);
        Some(self.at(payload, cell::CONTENT))
    }

    /// Calls a primitive that takes `words`, then variants, and gives the instruction's result.
    fn generic(&mut self, which: Primitive, words: &[machine::Operand], slots: &[Slot]) -> Flow<Slot> {
        self.generic_then(which, words, slots, Then::Nothing)
    }

    fn generic_then(
        &mut self,
        which: Primitive,
        words: &[machine::Operand],
        slots: &[Slot],
        then: Then<Slot>,
    ) -> Flow<Slot> {
        self.fall_back(slots)?;
        let arguments = [words, &self.words(slots)].concat();
        self.call_primitive(which, &arguments, then)
    }

    /// Readies the operands of a generic operation. That is cold, if it is only for what no guess has foreseen.
    fn fall_back(&mut self, operands: &[Slot]) -> Flow<()> {
        let is_vague = operands.iter().any(|&slot| self.expected(slot).is_open);
        self.out.graph[self.path.block].head.cold |= self.frame().has_usual_case && is_vague;
        operands.iter().try_for_each(|&slot| self.evaluate(slot))
    }

    /// The same for one that takes a variant, then others in memory.
    fn generic_on_memory(&mut self, which: Primitive, first: Slot, rest: &[Slot]) -> Flow<Slot> {
        rest.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let mut arguments = self.words(&[first]);
        arguments.push(self.in_memory(rest, false));
        self.call_primitive(which, &arguments, Then::Nothing)
    }

    fn call_primitive(&mut self, which: Primitive, arguments: &[machine::Operand], then: Then<Slot>) -> Flow<Slot> {
        let result = self.primitive(which, arguments, Class::Word);
        self.receive(result, then)
    }

    /// Takes what a call gave.
    fn receive(&mut self, [tag, payload]: [machine::Operand; 2], then: Then<Slot>) -> Flow<Slot> {
        let possible = if self.catches_here() { Tags::ANY } else { Tags::ANY.with(Tag::Unset) };
        self.branch_if_raised(tag)?;
        let result = self.scratch(Val::variant(tag, payload, possible, Hold::Owned));
        self.conclude(result, then)
    }

    /// Exits if the primitive that gave this tag raised, for an instruction whose results are elsewhere.
    fn check_for_exception(&mut self, tag: machine::Operand) -> Flow<()> {
        self.branch_if_raised(tag)?;
        let raised = self.scratch(Val::UNSET);
        self.path.progress = Progress::Result(raised, Then::Nothing);
        self.guard_strictly(equal(tag, Tag::Unset as i64).negated(), Cause::Guard);
        self.path.progress = Progress::Finished;
        Some(())
    }

    /// Turns the result of a call into that of the instruction. The exit handler does the same for the rare cases.
    pub(super) fn conclude(&mut self, result: Slot, then: Then<Slot>) -> Flow<Slot> {
        self.path.progress = Progress::Result(result, then);
        match then {
            Then::Nothing
            | Then::Binary { .. }
            | Then::InPlace { .. }
            | Then::Reflected { .. }
            | Then::Compare { .. } => {
                if self.path[result].guess == Type::NEVER {
                    self.path[result].guess = self.result_guess();
                }
                self.expect(result)?;
                let allowed = if then == Then::Nothing { Tags::ANY } else { Tags::ANY.without(Tag::NotImplemented) };
                if !self.tags(result).within(allowed) {
                    self.narrow(result, allowed)?;
                }
                Some(result)
            }
            Then::Construct(instance) => self.narrow(result, Tag::None).map(|()| instance),
            Then::Truth { negated } | Then::Bool { negated } => {
                self.narrow(result, Tag::Bool)?;
                let word = self.payload(result);
                self.flag(self.is_nonzero(word), negated)
            }
            Then::Length { is_zero } => {
                self.narrow(result, Tag::Int)?;
                self.narrow_range(result, Range::NATURAL)?;
                let length = self.payload(result);
                is_zero.map_or(Some(result), |negated| self.flag(self.is_nonzero(length), negated))
            }
        }
    }

    pub(super) fn is_identical(&mut self, left: Slot, right: Slot) -> Condition {
        use super::emit::{always, equal};
        let contents = [left, right].map(|slot| self.content(slot));
        let is_unique =
            |content| matches!(content, Content::Virtual(_) | Content::Static(Static::Function(_) | Static::Class(_)));
        if contents.iter().any(|content| matches!(content, Content::Virtual(_))) || contents.into_iter().all(is_unique)
        {
            return always(contents[0] == contents[1]);
        }
        if !self.tags(left).meets(self.tags(right)) {
            return always(false);
        }
        for (one, other) in [(left, right), (right, left)] {
            if let Some(tag @ (Tag::None | Tag::NotImplemented | Tag::Ellipsis)) = self.tags(one).only() {
                return self.has_tags(other, tag.into());
            }
        }
        let ((left_tag, left), (right_tag, right)) = (self.parts(left), self.parts(right));
        if left_tag == right_tag {
            return equal(left, right);
        }
        let (tags, payloads) = (self.word(WordOp::Xor, left_tag, right_tag), self.word(WordOp::Xor, left, right));
        equal(self.word(WordOp::Or, tags, payloads), 0)
    }

    fn make_function(
        &mut self,
        code: CodeId,
        defaults: &[Slot],
        annotations: Option<Slot>,
        captures: &[Reg],
    ) -> Flow<Slot> {
        defaults.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let cells: Vec<Slot> = captures.iter().map(|&register| self.register(register)).collect();
        cells.iter().for_each(|&cell| self.refine(cell, Tag::Cell.into()));
        let code = code_ref(self.program, self.program.function_of(self.program[self.frame().function].module, code));
        let mut arguments = [code.module, code.code].map(|number| i64::from(number).into()).to_vec();
        for items in [defaults, &cells] {
            let tuple = if items.is_empty() { None } else { self.build(Collection::Tuple, items) };
            arguments.push(tuple.map_or(0.into(), |tuple| self.hand_over(tuple).1));
        }
        let annotations = annotations.unwrap_or_else(|| self.scratch(Val::UNSET));
        arguments.extend(<[machine::Operand; 2]>::from(self.hand_over(annotations)));
        let [_, function] = self.primitive(Primitive::MakeFunction, &arguments, Class::Word);
        Some(self.scratch(Val::held(Content::tagged(Tag::Closure, function), Hold::Owned)))
    }

    fn intrinsic(&mut self, which: Intrinsic, operands: &[Slot]) -> Flow<Slot> {
        match which {
            Intrinsic::Index => self.by_tag(operands[0], &[Tag::Int], |_, _| Some(operands[0]))?,
            Intrinsic::EnterHandler => return self.generic(Primitive::EnterHandler, &[], operands),
            Intrinsic::LeaveHandler => return self.generic(Primitive::LeaveHandler, &[], operands),
            Intrinsic::ExceptionMatches => return self.generic(Primitive::ExceptionMatches, &[], operands),
            Intrinsic::IsSequence => self.is_kind(operands[0], Tags::of(&[Tag::List, Tag::Tuple]))?,
            Intrinsic::IsMapping => self.is_kind(operands[0], Tag::Dict.into())?,
            Intrinsic::MatchClass => self.match_class(operands)?,
            Intrinsic::Length => return self.length(operands[0]),
            Intrinsic::EnterMethod => self.bind_special(operands[0], "__enter__")?,
            Intrinsic::ExitMethod => self.bind_special(operands[0], "__exit__")?,
            Intrinsic::Super => self.inherited_method(operands)?,
            Intrinsic::YieldFromIterator => self.by_tag(operands[0], &[Tag::Generator], |_, _| Some(operands[0]))?,
            _ => {}
        }
        operands.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let memory = self.in_memory(operands, false);
        self.call_primitive(
            Primitive::Intrinsic,
            &[(which as i64).into(), memory, (operands.len() as i64).into()],
            Then::Nothing,
        )
    }
}

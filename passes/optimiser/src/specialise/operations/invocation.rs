//! Calling a function that is known: binding its arguments, then running it inline, directly or through its entry.

use nilpy_abi::layout::{function, tuple, variant};
use nilpy_abi::plan::Then;
use nilpy_ir::machine::{Operand, Width};
use smol_str::SmolStr;

use crate::inference::{Place, Type};
use crate::lowerings::signatures::{Binding, CallLowering, inlined_size};
use crate::program::FunctionId;
use crate::representation::{Representation, Tags};
use crate::specialise::emit::double_constant;
use crate::specialise::state::Kind;
use crate::specialise::state::{Cell, Slot, Val, Virtual};
use crate::specialise::{Flow, Specialiser};

/// These bound the size of a typed body, and so the time that it takes to compile.
const DEEPEST_INLINING: usize = 6;
const MOST_INLINED_POINTS: usize = 700;
/// A callee this small is no larger than a call of it.
const TINY: usize = 12;

impl Specialiser<'_, '_> {
    /// Calls a function that `callee` is proved to be.
    pub(super) fn invoke(
        &mut self,
        function: FunctionId,
        callee: Slot,
        arguments: &[Slot],
        keywords: &[SmolStr],
        then: Then<Slot>,
    ) -> Flow<Slot> {
        let bindings = self.analyses.signatures.of(function).bind(arguments.len(), keywords);
        let fits_tuple =
            |binding: &Binding| !matches!(binding, Binding::Collected(range) if range.len() > Virtual::LONGEST_TUPLE);
        let Some(bindings) =
            bindings.filter(|all| all.iter().all(fits_tuple) && self.call_lowering() != CallLowering::Helper)
        else {
            return self.call_through_helper(callee, arguments, keywords, then);
        };
        // What `then` needs must stay where it is.
        let mut kept = Vec::new();
        then.map(|slot| kept.push(slot));
        let mut parameters = Vec::new();
        for (binding, index) in bindings.into_iter().zip(0..) {
            let guess = self.guesses.of(Place::Parameter(function, index));
            parameters.push(match binding {
                Binding::Argument(index) if kept.contains(&arguments[index]) => {
                    self.scratch(self.path[arguments[index]].alias())
                }
                Binding::Argument(index) => arguments[index],
                Binding::Constant(_) | Binding::Kept(_) if self.analyses.options.faults.drop_defaults => {
                    self.scratch(Val::NONE)
                }
                Binding::Constant(constant) => {
                    let value = self.scalar_constant(constant).unwrap_or(Val::float(double_constant(f64::NAN)));
                    self.scratch(value.guessed(guess))
                }
                Binding::Kept(kept) => {
                    self.kept_default(callee, kept, self.guesses.of(Place::Default(function, index)))?
                }
                Binding::Collected(range) if range.is_empty() => self.build(nilpy_ir::core::Collection::Tuple, &[])?,
                Binding::Collected(range) => {
                    let items = arguments[range].iter().map(|&slot| self.path[slot].alias()).collect();
                    self.new_virtual(Kind::Tuple, items)
                }
                Binding::Keywords(others) => {
                    let (names, values): (_, Vec<_>) =
                        others.into_iter().map(|(name, index)| (name.to_string(), arguments[index])).unzip();
                    self.named_dict(names, &values)?
                }
            });
            let parameter = *parameters.last().expect("just pushed");
            // The callee may know better: a method's receiver is an instance of its class.
            if self.expected_of(self.path[parameter].guess).is_open
                && (self.is_spare(parameter) || self.path[parameter].guess == Type::NEVER)
                && guess != Type::NEVER
            {
                self.path[parameter].guess = guess;
            }
        }
        if self.should_inline(function) {
            let values: Vec<Val> = parameters.into_iter().map(|slot| self.pass(slot)).collect();
            self.path.slots.extend(values);
            return self.inline(function, self.path[callee].alias(), then);
        }
        parameters.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let result = match self
            .analyses
            .signatures
            .parameters
            .get(&function)
            .filter(|_| self.analyses.bodies.contains_key(&function))
        {
            Some(representations)
                if parameters.iter().zip(representations).all(|(&slot, &r)| self.may_fit(slot, r)) =>
            {
                self.call_directly(function, callee, &parameters, representations)?
            }
            _ => self.call_entry(callee, &parameters),
        };
        self.count_inlined_frames(-1);
        self.receive(result, then)
    }

    fn kept_default(&mut self, callee: Slot, index: u32, guess: Type) -> Flow<Slot> {
        let payload = self.payload(callee);
        let defaults = self.at(payload, function::DEFAULTS);
        let defaults = self.load_changing(Width::U64, defaults);
        let address = self.at(defaults, tuple::ITEMS + index as i32 * variant::SIZE);
        self.load_cell(address, Cell::TupleItem, guess)
    }

    fn should_inline(&self, function: FunctionId) -> bool {
        let Some(size) = inlined_size(self.program, &self.analyses.heat, function) else { return false };
        let is_affordable = self.inlined_points + size <= MOST_INLINED_POINTS
            || (size <= TINY && self.inlined_points < 3 * MOST_INLINED_POINTS);
        self.call_lowering() == CallLowering::Inline
            && is_affordable
            && !self.is_cold()
            && self.frames.len() <= DEEPEST_INLINING
            && self.frames.iter().all(|frame| frame.function != function)
    }

    /// Whether a guard for the representation is likely to pass.
    fn may_fit(&self, slot: Slot, representation: Representation) -> bool {
        let expected = self.expected(slot);
        match representation {
            Representation::Raw(tag) => expected.tags.has(tag) || (expected.is_open && self.tags(slot).has(tag)),
            Representation::Unsigned => self.tags(slot).meets(Tags::WORD),
            Representation::Variant => true,
        }
    }

    fn call_directly(
        &mut self,
        function: FunctionId,
        callee: Slot,
        parameters: &[Slot],
        representations: &[Representation],
    ) -> Flow<[Operand; 2]> {
        for (&slot, representation) in parameters.iter().zip(representations) {
            match *representation {
                Representation::Raw(tag) => self.narrow(slot, tag)?,
                Representation::Unsigned => self.narrow_to_unsigned(slot)?,
                Representation::Variant => {}
            }
        }
        let mut arguments = Vec::new();
        for ((&slot, &representation), index) in parameters.iter().zip(representations).zip(0..) {
            let is_owned = self.analyses.owns_parameter(self.program, function, index);
            let parts = if is_owned { self.give_away(slot) } else { self.raw_parts(slot) };
            arguments.extend(self.represent(parts, representation));
        }
        let closure = if self.program[function].is_defined_once() { 0.into() } else { self.payload(callee) };
        let site = self.before_python();
        self.count_inlined_frames(1);
        Some(self.call_typed_body(function, closure, arguments, Some(site)))
    }
}

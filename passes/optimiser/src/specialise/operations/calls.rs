//! Finding out what a call is of, among the callees that the signature pass expects. Any other goes to the helper.

use nilpy_abi::Tag;
use nilpy_abi::layout::{function, method};
use nilpy_abi::plan::{Assumption, Then};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine::{Callee, Class, Operand, Width};
use nilpy_ir::typed::Inst;
use smol_str::SmolStr;

use super::methods::has_method;
use crate::inference::{Atom, Place, Type};
use crate::lowerings::signatures::{CallLowering, MOST_CALLEES};
use crate::program::{FunctionId, Name};
use crate::representation::Tags;
use crate::specialise::data::Static;
use crate::specialise::emit::{always, equal, in_data};
use crate::specialise::state::{Cell, Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: Slot,
        receiver: Option<Slot>,
        arguments: &[Slot],
        keywords: &[SmolStr],
    ) -> Flow<Slot> {
        let Some(receiver) = receiver.filter(|&slot| !self.path[slot].is_unset()) else {
            return self.call_value(callee, false, arguments, keywords);
        };
        let all = [&[receiver], arguments].concat();
        if self.tags(receiver).has(Tag::Unset) {
            let is_worth_knowing = |atom: &Atom| matches!(atom, Atom::Method(_) | Atom::NativeMethod(..));
            if !self.is_cold() && self.guesses.atoms(self.path[callee].guess).iter().any(is_worth_knowing) {
                self.when_tagged(receiver, Tags::ANY, |s| s.call_value(callee, true, &all, keywords))?;
            }
            return self.call_through_helper(callee, &all, keywords, Then::Nothing);
        }
        self.call_value(callee, true, &all, keywords)
    }

    /// `callee(*positional, **keywords)`, as a plain call where it is known how many arguments there are.
    pub(super) fn call_spread(&mut self, callee: Slot, positional: Slot, keywords: Option<Slot>) -> Flow<Slot> {
        let guesses = match (self.virtual_items(positional), &self.guesses.atoms(self.path[positional].guess)[..]) {
            (Some(items), _) => Some(vec![Type::NEVER; items.len()]),
            (None, &[Atom::Record(origin, count)]) => {
                Some((0..count).map(|index| self.guesses.of(Place::Element(origin, index))).collect())
            }
            _ => None,
        };
        let has_no_keywords = match keywords {
            Some(dict) if guesses.is_some() && self.is(dict, Tag::Dict) => equal(self.size(dict, Tag::Dict), 0),
            _ => always(keywords.is_none()),
        };
        if let Some(guesses) = guesses {
            self.when(has_no_keywords, |s| {
                s.narrow(positional, Tag::Tuple)?;
                let length = s.size(positional, Tag::Tuple);
                s.guard(equal(length, guesses.len() as i64))?;
                let item = |(guess, index): (Type, i64)| s.sequence_item(positional, Tag::Tuple, index.into(), guess);
                let arguments: Vec<Slot> = guesses.into_iter().zip(0..).map(item).collect::<Flow<_>>()?;
                s.call_value(callee, false, &arguments, &[])
            })?;
        }
        let keywords = keywords.unwrap_or_else(|| self.scratch(Val::UNSET));
        [callee, positional].into_iter().try_for_each(|slot| self.evaluate(slot))?;
        let words = self.words(&[callee, positional, keywords]);
        self.count_inlined_frames(1);
        let result = self.primitive(Primitive::CallSpread, &words, Class::Word);
        self.count_inlined_frames(-1);
        self.receive(result, Then::Nothing)
    }

    pub(super) fn call_lowering(&self) -> CallLowering {
        self.analyses.signatures.calls.get(&self.site()).copied().unwrap_or(CallLowering::Direct)
    }

    /// With `has_receiver`, the first argument is the receiver of a method that was looked up for this call.
    fn call_value(&mut self, callee: Slot, has_receiver: bool, arguments: &[Slot], keywords: &[SmolStr]) -> Flow<Slot> {
        match self.content(callee) {
            Content::Static(known @ Static::Function(function)) => {
                let record = self.data.static_at(known);
                self.assume(Assumption::Intact(record));
                return self.invoke(function, callee, arguments, keywords, Then::Nothing);
            }
            Content::Static(Static::Method(tag, name)) if keywords.is_empty() => {
                return self.call_native_method(tag, name, arguments);
            }
            Content::Static(Static::Native(path)) if keywords.is_empty() => {
                self.call_intrinsic(path.as_str(), arguments)?
            }
            Content::Virtual(id) if self.is(callee, Tag::Method) => {
                let [function, receiver] = [0, 1].map(|index| self.scratch(self.path[Slot::Field(id, index)].alias()));
                self.path[function].guess = self.path[callee].guess;
                return self.call_value(function, true, &[&[receiver], arguments].concat(), keywords);
            }
            Content::Static(Static::Class(_)) | Content::Virtual(_) | Content::Variant { .. } => {
                self.call_expected(callee, has_receiver, arguments, keywords)?;
                if keywords.is_empty() {
                    self.call_if_nothing_to_bind(callee, arguments)?;
                }
            }
            _ => {}
        }
        self.call_through_helper(callee, arguments, keywords, Then::Nothing)
    }

    /// Tests for each callee that the guess expects. Goes on if more is expected.
    fn call_expected(
        &mut self,
        callee: Slot,
        has_receiver: bool,
        arguments: &[Slot],
        keywords: &[SmolStr],
    ) -> Flow<()> {
        if self.analyses.classrefs.in_place.get(&self.site()) == Some(&true) {
            let usable = |s: &Self, class| s.can_construct(class, arguments, keywords);
            self.by_class_value(callee, usable, |s, class| s.construct(class, arguments, keywords))?;
        }
        if self.call_lowering() == CallLowering::Helper {
            return Some(());
        }
        if keywords.is_empty() {
            self.special_method(callee, "__call__", arguments, Then::Nothing)?;
        }
        let atoms = self.guesses.atoms(self.path[callee].guess);
        let (mut plain, mut bound) = (Vec::new(), Vec::new());
        for &atom in atoms.iter() {
            match atom {
                Atom::Function(function) => plain.push(function),
                Atom::Method(function) if has_receiver => plain.push(function),
                Atom::Method(function) => bound.push(function),
                Atom::NativeMethod(_, name) if has_receiver && keywords.is_empty() => {
                    self.call_if_list_method(callee, name, arguments)?
                }
                Atom::NativeMethod(origin, name) if keywords.is_empty() && atoms.len() <= 2 => {
                    self.call_if_bound_native(callee, self.guesses.of(Place::Receiver(origin)), name, arguments)?
                }
                _ => {}
            }
        }
        let count = atoms.iter().filter(|&&atom| atom != Atom::None).count();
        if !plain.is_empty() && plain.len() <= MOST_CALLEES && matches!(self.content(callee), Content::Variant { .. }) {
            self.call_one_of(&plain, plain.len() == count, callee, arguments, keywords)?;
        }
        if !bound.is_empty() && bound.len() <= MOST_CALLEES {
            let is_bound = self.has_tags(callee, Tag::Method.into());
            self.case(is_bound, bound.len() == count, |s| {
                s.refine(callee, Tag::Method.into());
                let payload = s.payload(callee);
                let [function, receiver] = [method::FUNCTION, method::RECEIVER].map(|offset| s.at(payload, offset));
                let function = s.load_any(function, Tags::ANY, Hold::Borrowed);
                let guess = bound
                    .iter()
                    .fold(Type::NEVER, |all, &f| s.guesses.types.join(all, s.guesses.of(Place::Parameter(f, 0))));
                let (function, receiver) = (s.scratch(function), s.load_cell(receiver, Cell::TupleItem, guess)?);
                let all = [&[receiver], arguments].concat();
                s.call_one_of(&bound, bound.len() == count, function, &all, keywords)?;
                s.call_through_helper(function, &all, keywords, Then::Nothing)
            })?;
        }
        Some(())
    }

    /// For a method that the runtime looked up on what turns out to be a list.
    fn call_if_list_method(&mut self, callee: Slot, name: Name, arguments: &[Slot]) -> Flow<()> {
        if !["append", "pop"].contains(&name.as_str()) || !self.expected(arguments[0]).tags.has(Tag::List) {
            return Some(());
        }
        let known = self.scratch(Val::known(Static::Method(Tag::List, name)));
        let is_it = self.is_identical(callee, known);
        self.when(is_it, |s| {
            s.narrow(arguments[0], Tag::List)?;
            s.refine(callee, Tag::Builtin.into());
            s.call_native_method(Tag::List, name, arguments)
        })
    }

    /// For a method of a built-in container that was looked up earlier, as in `push = stack.append`.
    fn call_if_bound_native(&mut self, callee: Slot, receiver: Type, name: Name, arguments: &[Slot]) -> Flow<()> {
        let Some(tag @ (Tag::List | Tag::Dict | Tag::Set)) = self.expected_of(receiver).tags.only() else {
            return Some(());
        };
        if !has_method(tag, name.as_str()) || !matches!(self.content(callee), Content::Variant { .. }) {
            return Some(());
        }
        let method = in_data(self.data.static_at(Static::Method(tag, name)));
        let words = [self.words(&[callee]), vec![self.address_of(method), (tag as i64).into()]].concat();
        let [found] = self.primitive(Primitive::ReceiverOf, &words, Class::Word);
        self.when(equal(found, 0).negated(), |s| {
            let receiver = s.scratch(Val::held(Content::tagged(tag, found), Hold::Borrowed).guessed(receiver));
            s.call_native_method(tag, name, &[&[receiver], arguments].concat())
        })?;
        self.out.graph[self.path.block].head.cold = true;
        Some(())
    }

    fn call_one_of(
        &mut self,
        functions: &[FunctionId],
        is_all: bool,
        callee: Slot,
        arguments: &[Slot],
        keywords: &[SmolStr],
    ) -> Flow<()> {
        if is_all {
            self.narrow(callee, Tags::FUNCTION)?;
        }
        let id = self.function_word(callee, function::TYPED_ID, 0);
        for (index, &function) in functions.iter().enumerate() {
            let is_it = equal(id, i64::from(self.data.function_id(function)));
            self.case(is_it, is_all && index + 1 == functions.len(), |s| {
                s.refine(callee, if s.program[function].is_defined_once() { Tag::Def } else { Tag::Closure }.into());
                s.invoke(function, callee, arguments, keywords, Then::Nothing)
            })?;
        }
        Some(())
    }

    pub(super) fn call_through_helper(
        &mut self,
        callee: Slot,
        arguments: &[Slot],
        keywords: &[SmolStr],
        then: Then<Slot>,
    ) -> Flow<Slot> {
        arguments.iter().try_for_each(|&slot| self.evaluate(slot))?;
        // A callee that drops its argument must be able to free it, if a finaliser could tell.
        let consumes = self.has_finalisers() && then == Then::Nothing;
        let mut words = self.words(&[callee]);
        words.extend([self.in_memory(arguments, consumes), (arguments.len() as i64).into()]);
        words.push(if keywords.is_empty() {
            0.into()
        } else {
            let names = in_data(self.data.keyword_names(keywords.iter().map(ToString::to_string).collect()));
            self.address_of(names)
        });
        self.count_inlined_frames(1);
        let result =
            self.primitive(if consumes { Primitive::CallConsuming } else { Primitive::Call }, &words, Class::Word);
        self.count_inlined_frames(-1);
        self.receive(result, then)
    }

    pub(super) fn count_inlined_frames(&mut self, sign: i32) {
        if self.frames.len() > 1 {
            self.push(Inst::CountFrames { frames: sign * (self.frames.len() as i32 - 1), when: None });
        }
    }

    /// Calls a function with one value for each of its parameters.
    pub(super) fn call_entry(&mut self, callee: Slot, parameters: &[Slot]) -> [Operand; 2] {
        let (closure, memory) = (self.payload(callee), self.in_memory(parameters, true));
        let entry = self.at(closure, function::ENTRY);
        let entry = self.load(Class::Word, Width::U64, entry);
        let (entry, site) = (self.value(entry, Class::Word), self.before_python());
        self.count_inlined_frames(1);
        self.call_for_variant(Callee::Indirect(entry), vec![closure, memory], Some(site))
    }

    /// The helper's first test, in place: a function whose signature takes exactly these arguments needs no binding.
    fn call_if_nothing_to_bind(&mut self, callee: Slot, arguments: &[Slot]) -> Flow<()> {
        let expected = self.expected(callee);
        let is_likely =
            expected.tags.meets(Tags::FUNCTION) || self.guesses.atoms(self.path[callee].guess).contains(&Atom::Unknown);
        if !is_likely || !matches!(self.content(callee), Content::Variant { .. }) {
            return Some(());
        }
        arguments.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let arity = self.function_word(callee, function::ARITY, -1);
        self.when(equal(arity, arguments.len() as i64), |s| {
            s.refine(callee, Tags::FUNCTION);
            let result = s.call_entry(callee, arguments);
            s.count_inlined_frames(-1);
            s.receive(result, Then::Nothing)
        })
    }

    /// A number from a function's record, or `otherwise` if the value is no function.
    fn function_word(&mut self, callee: Slot, offset: i32, otherwise: i64) -> Operand {
        let (is_function, payload) = (self.has_tags(callee, Tags::FUNCTION), self.payload(callee));
        self.unless(is_function.negated(), [(otherwise.into(), Class::Word)], false, |s| {
            let address = s.at(payload, offset);
            [s.load_changing(Width::U32, address)]
        })[0]
    }
}

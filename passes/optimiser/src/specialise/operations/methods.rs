//! Looking methods up, and the methods of built-in types that are compiled in place.

use nilpy_abi::Tag;
use nilpy_abi::plan::{Assumption, Lookup, Then};
use nilpy_abi::primitive::{Primitive, UNBOUND};
use nilpy_ir::core::{Op, Point};
use nilpy_ir::machine::{Class, Condition, Width, WordOp};
use nilpy_terms::integers::Range;

use super::attributes::is_data;
use crate::inference::Atom;
use crate::program::{ClassId, FunctionId, Name, Site};
use crate::representation::Tags;
use crate::representation::tags_of;
use crate::shapes::{Member, class_member};
use crate::specialise::data::Static;
use crate::specialise::emit::{equal, in_data};
use crate::specialise::state::Kind;
use crate::specialise::state::{Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// The plain methods of the built-in types, which can never change.
pub(super) fn has_method(tag: Tag, name: &str) -> bool {
    let names = match tag {
        Tag::List => "append pop extend insert remove index count sort reverse copy clear",
        Tag::Dict => "get setdefault pop popitem items keys values update copy clear",
        Tag::Set => {
            "add remove discard pop update copy clear union intersection difference issubset issuperset isdisjoint"
        }
        Tag::FrozenSet => "union intersection difference issubset issuperset isdisjoint",
        Tag::Tuple => "index count",
        Tag::Int => "bit_length bit_count to_bytes",
        Tag::Generator => "send",
        Tag::ByteArray => "append extend pop find count decode",
        Tag::Bytes => "find count decode split join startswith endswith",
        Tag::Str => {
            "join split rsplit splitlines strip lstrip rstrip lower upper title capitalize replace find rfind index \
             count startswith endswith format encode partition rpartition translate ljust rjust center zfill isdigit \
             isalpha isalnum isspace isupper islower"
        }
        _ => "",
    };
    names.split(' ').any(|known| known == name)
}

/// The ASCII characters for which a `str` method is true.
fn ascii_class(name: &str) -> Option<u128> {
    let test: fn(u8) -> bool = match name {
        "isdigit" => |byte| byte.is_ascii_digit(),
        "isalpha" => |byte| byte.is_ascii_alphabetic(),
        "isalnum" => |byte| byte.is_ascii_alphanumeric(),
        "isupper" => |byte| byte.is_ascii_uppercase(),
        "islower" => |byte| byte.is_ascii_lowercase(),
        "isspace" => |byte| matches!(byte, 9..=13 | 28..=32),
        _ => return None,
    };
    Some((0..128).filter(|&byte| test(byte)).fold(0, |set, byte| set | 1 << byte))
}

impl Specialiser<'_, '_> {
    /// Gives the callee and the receiver.
    pub(super) fn load_method(&mut self, object: Slot, name: Name) -> Flow<Slot> {
        if let Some(result) = self.module_attribute(object, name) {
            return self.unbound(result?);
        }
        self.evaluate(object)?;
        self.expect(object)?;
        if self.as_integer(object).is_some() && !self.tags(object).has(Tag::Bool) && has_method(Tag::Int, name.as_str())
        {
            return self.bound(Val::known(Static::Method(Tag::Int, name)), object);
        }
        let native: Vec<Tag> = Tag::ALL.into_iter().filter(|&tag| has_method(tag, name.as_str())).collect();
        self.rule_out_built_ins(object, &native);
        self.by_tag(object, &native, |s, tag| s.bound(Val::known(Static::Method(tag, name)), object))?;
        self.hint_by_attribute(object, name);
        self.rule_out_lacking(object, name);
        self.method_from_table(object, name)?;

        let predict = |s: &Self, class| match s.member(class, name) {
            member @ Member::ClassMethod(_) => Some((member, Some(class))),
            member @ (Member::Method(_) | Member::StaticMethod(_)) => Some((member, None)),
            member => is_data(member).then_some((member, None)),
        };
        self.by_class(object, &[name], predict, |s, found| match found {
            (Member::Method(function), _) => s.known_method(function, Some(object)),
            (Member::StaticMethod(function), _) => s.known_method(function, None),
            (Member::ClassMethod(function), Some(class)) => s.class_method(function, class),
            (member, _) => s.read_data(object, name, member, Self::unbound),
        })?;
        let is_function =
            |member| matches!(member, Member::Method(_) | Member::StaticMethod(_) | Member::ClassMethod(_));
        self.by_class_value(
            object,
            |s, class| is_function(s.class_member(class, name)),
            |s, class| {
                let member = s.class_member(class, name);
                s.rely_on(class, name, member);
                match member {
                    Member::ClassMethod(function) => s.class_method(function, class),
                    Member::Method(function) | Member::StaticMethod(function) => s.known_method(function, None),
                    _ => unreachable!("{member:?} is no function"),
                }
            },
        )?;

        self.fall_back(&[object])?;
        let arguments = self.attribute_arguments(&[object], name);
        let [flagged, payload] = self.primitive(Primitive::LoadMethod, &arguments, Class::Word);
        self.check_for_exception(flagged)?;
        let tag = self.word(WordOp::And, flagged, UNBOUND - 1);
        let callee = self.scratch(Val::variant(tag, payload, Tags::ANY, Hold::Owned).guessed(self.result_guess()));
        // The object is released as usual, so the receiver needs a count of its own.
        let (object_tag, object_payload) = self.parts(object);
        let is_unbound = Condition::Bits { value: flagged, mask: UNBOUND.into(), zero: false };
        let tag = self.select(Class::Word, is_unbound, object_tag, (Tag::Unset as i64).into());
        let receiver =
            Val::variant(tag, object_payload, self.tags(object).with(Tag::Unset), self.path[object].alias().hold);
        let receiver = self.scratch(receiver.guessed(self.path[object].guess));
        self.several(&[callee, receiver])
    }

    /// Stops expecting the plainest types that lack a method which others have, as looking it up would raise.
    fn rule_out_built_ins(&mut self, slot: Slot, having: &[Tag]) {
        // `has_method` leaves out none of their methods that it lists for another type.
        const LISTED_IN_FULL: Tags =
            Tags::of(&[Tag::Bool, Tag::Int, Tag::Float, Tag::Str, Tag::Tuple, Tag::List, Tag::Dict]);
        let (having, guess) = (Tags::of(having), self.path[slot].guess);
        if self.expected(slot).tags.meets(having) && !having.has(Tag::Int) && !self.catches_here() {
            let lacks = |atom: &Atom| {
                tags_of(self.guesses, atom.general()).is_some_and(|tags| tags.within(LISTED_IN_FULL.without(having)))
            };
            let lacking: Vec<Atom> = self.guesses.atoms(guess).iter().copied().filter(lacks).collect();
            self.path[slot].guess = self.guesses.types.filter(guess, |atom| !lacking.contains(&atom));
        }
    }

    fn bound(&mut self, callee: Val, receiver: Slot) -> Flow<Slot> {
        let callee = self.scratch(callee.guessed(self.result_guess()));
        self.several(&[callee, receiver])
    }

    fn unbound(&mut self, callee: Slot) -> Flow<Slot> {
        self.path[callee].guess = self.result_guess();
        let receiver = self.scratch(Val::UNSET);
        self.several(&[callee, receiver])
    }

    /// The shape that was just checked vouches for the function too.
    fn vouched_for(&mut self, function: FunctionId) -> Val {
        let record = self.data.static_at(Static::Function(function));
        let intact = self.data.assumption(Assumption::Intact(record));
        self.path.known.validate(intact);
        Val::known(Static::Function(function))
    }

    fn known_method(&mut self, function: FunctionId, receiver: Option<Slot>) -> Flow<Slot> {
        let (callee, receiver) = (self.vouched_for(function), receiver.unwrap_or_else(|| self.scratch(Val::UNSET)));
        self.bound(callee, receiver)
    }

    /// The bound method that reading a function from an instance gives.
    pub(super) fn bind(&mut self, function: FunctionId, receiver: Slot) -> Flow<Slot> {
        let parts = vec![self.vouched_for(function), self.pass(receiver)];
        Some(self.new_virtual(Kind::Method, parts))
    }

    /// `__enter__` or `__exit__`, for a `with` statement.
    pub(super) fn bind_special(&mut self, object: Slot, name: &str) -> Flow<()> {
        self.expect(object)?;
        self.by_special(object, name, |s, function| s.bind(function, object))
    }

    fn class_method(&mut self, function: FunctionId, class: ClassId) -> Flow<Slot> {
        let guess = self.guesses.types.of(Atom::Class(class));
        let receiver = self.scratch(Val::known(Static::Class(class)).guessed(guess));
        self.known_method(function, Some(receiver))
    }

    /// Calls a function that a shape has just vouched for.
    pub(super) fn invoke_static(&mut self, function: FunctionId, arguments: &[Slot], then: Then<Slot>) -> Flow<Slot> {
        let callee = self.vouched_for(function);
        let callee = self.scratch(callee);
        self.invoke(function, callee, arguments, &[], then)
    }

    /// Where the expected classes have different methods, looks the right one up by shape.
    fn method_from_table(&mut self, object: Slot, name: Name) -> Flow<()> {
        let predict =
            |s: &Self, class| if let Member::Method(function) = s.member(class, name) { Some(function) } else { None };
        let (cases, is_all) = self.cases(object, predict);
        if cases.len() < 2 || self.dispatches_call() && cases.len() <= self.most_cases() {
            return Some(());
        }
        let table = self.data.method_table(name, self.analyses.shapes.0.len());
        for (number, function) in
            cases.into_iter().flat_map(|((first, last), function)| (first..=last).map(move |n| (n, function)))
        {
            let finds = self.data.found(Member::Method(function), name).expect("a method can be checked");
            let lookup =
                Lookup { name: name.to_string(), after: None, finds, table_entry: Some(table + 8 * u32::from(number)) };
            self.data.rely_on(self.analyses.shapes.class(number), lookup);
        }
        let is_all = is_all && self.is_only_instances(object);
        if is_all {
            self.narrow(object, Tag::Instance)?;
        }
        let shape = self.shape_of(object);
        let entry = self.element(in_data(table), shape, 3);
        let function = self.load(Class::Word, Width::U64, entry);
        self.case(equal(function, 0).negated(), is_all, |s| {
            s.refine(object, Tag::Instance.into());
            s.bound(Val::stable(Content::tagged(Tag::Def, function)), object)
        })
    }

    /// `super().name`, given the operands of the `super()`. Gives the callee and the receiver at once.
    pub(super) fn inherited_method(&mut self, operands: &[Slot]) -> Flow<()> {
        let result = self.program.instruction(self.site()).and_then(|inst| inst.dst).map(nilpy_ir::core::Operand::Take);
        let next = self.program.instruction(Site { point: Point(self.frame().point.0 + 1), ..self.site() });
        let (Some(Op::LoadMethod { name, object: proxy, .. }), Some(current)) =
            (next.map(|inst| &inst.op), self.program[self.frame().function].class)
        else {
            return Some(());
        };
        let (name, object) = (Name::from(name.as_str()), operands[2]);
        let Some(after) = self.analyses.shapes.0.get(&current).map(|shape| shape.number) else { return Some(()) };
        if self.content(operands[0]) != Content::Static(Static::Native("builtins.super".into()))
            || self.guesses.classes[&current].is_remade
            || Some(*proxy) != result
        {
            return Some(());
        }
        let predict = |s: &Self, class: ClassId| {
            let mro = &s.guesses.classes[&class].mro;
            let later = &mro[mro.iter().position(|&ancestor| ancestor == current)? + 1..];
            let is_generated =
                name.as_str().starts_with("__") && later.iter().any(|ancestor| s.guesses.classes[ancestor].is_record);
            let member = class_member(s.guesses, later, name);
            let is_known =
                matches!(member, Member::Method(_)) || member == Member::Absent && name.as_str() == "__init__";
            (is_known && !is_generated).then_some(member)
        };
        self.expect(object)?;
        for ((first, last), member) in self.cases(object, predict).0 {
            let finds = self.data.found(member, name).expect("a method can be checked");
            for number in first..=last {
                let lookup = Lookup { name: name.to_string(), after: Some(after), finds, table_entry: None };
                self.data.rely_on(self.analyses.shapes.class(number), lookup);
            }
        }
        self.has_inherited = true;
        self.by_class(object, &[], predict, |s, member| match member {
            Member::Method(function) => s.known_method(function, Some(object)),
            _ => s.bound(Val::known(Static::Method(Tag::Instance, name)), object),
        })
    }

    /// The receiver, which is the first argument, has that tag.
    pub(super) fn call_native_method(&mut self, tag: Tag, name: Name, arguments: &[Slot]) -> Flow<Slot> {
        match (tag, name.as_str(), arguments) {
            (Tag::List, "append", &[list, item]) => return self.append_to_list(list, item),
            (Tag::List, "pop", &[list]) => return self.pop_from_list(list),
            (Tag::List, "pop", &[list, index]) => {
                self.by_tag(index, &[Tag::Int], |s, _| s.remove_from_list(list, index))?
            }
            (Tag::List, "insert", &[list, index, item]) => {
                self.by_tag(index, &[Tag::Int], |s, _| s.insert_in_list(list, index, item))?
            }
            (Tag::Set, "add", &[set, item]) => return self.add_to_set(set, item),
            (Tag::Dict, "get", &[dict, key, ..]) if arguments.len() <= 3 => {
                return self.dict_item_or(dict, key, arguments.get(2).copied());
            }
            (Tag::Dict, "setdefault", &[dict, key, _]) => self.existing_dict_item(dict, key)?,
            (Tag::Instance, "__init__", &[_]) => return self.none(),
            (Tag::Int, "bit_length" | "bit_count", &[value]) if let Some((bits, range)) = self.as_integer(value) => {
                let sign = if range.low < 0 { self.word(WordOp::ShiftRightSigned, bits, 63) } else { 0.into() };
                let flipped = self.word(WordOp::Xor, bits, sign);
                let magnitude = self.word(WordOp::Subtract, flipped, sign);
                let which = if name.as_str() == "bit_length" { Primitive::BitLength } else { Primitive::BitCount };
                let [count] = self.primitive(which, &[magnitude], Class::Word);
                return Some(self.scratch(Val::int(count, Range { low: 0, high: 64 })));
            }
            (Tag::Str, "startswith" | "endswith", &[text, affix]) => self.by_tag(affix, &[Tag::Str], |s, _| {
                let which =
                    if name.as_str() == "startswith" { Primitive::StrStartsWith } else { Primitive::StrEndsWith };
                let texts = [s.payload(text), s.payload(affix)];
                let [answer] = s.primitive(which, &texts, Class::Word);
                Some(s.scratch(Val::bool(answer)))
            })?,
            (Tag::Str, "lower", &[text]) => {
                self.fold_text(&[text], |texts| texts[0].is_ascii().then(|| texts[0].to_ascii_lowercase()))?
            }
            (Tag::Str, name, &[text]) if let Some(set) = ascii_class(name) => self.when_ascii(text, set, false)?,
            _ => {}
        }
        self.call_native(Static::Method(tag, name), arguments)
    }

    pub(super) fn call_native(&mut self, function: Static, arguments: &[Slot]) -> Flow<Slot> {
        arguments.iter().try_for_each(|&slot| self.evaluate(slot))?;
        let memory = self.in_memory(arguments, false);
        let record = in_data(self.data.static_at(function));
        let record = self.address_of(record);
        self.call_primitive(Primitive::CallNative, &[record, memory, (arguments.len() as i64).into()], Then::Nothing)
    }
}

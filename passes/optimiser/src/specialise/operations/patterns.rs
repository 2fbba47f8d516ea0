//! `isinstance`, and the tests of a `match` statement.

use nilpy_abi::Tag;
use nilpy_abi::plan::Assumption;
use nilpy_ir::core::{Collection, Constant};
use nilpy_ir::machine::Operand;

use crate::inference::{Atom, Place};
use crate::program::{ClassId, Name};
use crate::representation::Tags;
use crate::shapes::Member;
use crate::specialise::data::Static;
use crate::specialise::emit::always;
use crate::specialise::state::{Cell, Content, Slot};
use crate::specialise::{Flow, Specialiser};

/// Any other object's tag says exactly what its class is.
const OPEN: Tags = Tags::of(&[Tag::Instance, Tag::Object]);

/// The tags of a built-in type's exact instances.
fn tags_of_type(path: &str) -> Option<Tags> {
    Some(match path.strip_prefix("builtins.")? {
        "int" => Tags::of(&[Tag::Bool, Tag::Int, Tag::HighInt, Tag::BigInt]),
        "bool" => Tag::Bool.into(),
        "float" => Tag::Float.into(),
        "str" => Tag::Str.into(),
        "bytes" => Tag::Bytes.into(),
        "tuple" => Tag::Tuple.into(),
        "list" => Tag::List.into(),
        "dict" => Tag::Dict.into(),
        "set" => Tag::Set.into(),
        "frozenset" => Tag::FrozenSet.into(),
        _ => return None,
    })
}

impl Specialiser<'_, '_> {
    /// Runs `body` where the value's tag says what its class is.
    fn when_exact(&mut self, value: Slot, body: impl FnOnce(&mut Self) -> Flow<Slot>) -> Flow<()> {
        self.evaluate(value)?;
        self.expect(value)?;
        let (exact, expected) = (Tags::ANY.without(OPEN), self.expected(value));
        if expected.is_open || expected.tags.meets(exact) { self.when_tagged(value, exact, body) } else { Some(()) }
    }

    /// Whether the value has one of the tags. Goes on where only its class can say.
    pub(super) fn is_kind(&mut self, value: Slot, tags: Tags) -> Flow<()> {
        self.when_exact(value, |s| {
            let is_among = s.has_tags(value, tags);
            s.flag(is_among, false)
        })
    }

    /// The tags and the user's classes that known classes stand for. Exits unless those are tested by their MRO alone.
    fn known_classes(&mut self, listed: &[Content]) -> Flow<Option<(Tags, Vec<ClassId>)>> {
        let (mut tags, mut ancestors) = (Tags::NONE, Vec::new());
        for &content in listed {
            match content {
                Content::Static(Static::Native(path)) if let Some(exact) = tags_of_type(path.as_str()) => {
                    tags = tags.with(exact)
                }
                Content::Static(Static::Class(class)) if self.guesses.is_tested_by_mro(class) => ancestors.push(class),
                _ => return Some(None),
            }
        }
        for &class in &ancestors {
            self.data.rely_on_instance_test(class);
            self.guard_class(class)?;
        }
        Some(Some((tags, ancestors)))
    }

    fn inherits(&self, class: ClassId, ancestors: &[ClassId]) -> bool {
        ancestors.iter().any(|ancestor| self.guesses.classes[&class].mro.contains(ancestor))
    }

    pub(super) fn is_instance(&mut self, value: Slot, classes: Slot) -> Flow<()> {
        let listed = self.virtual_items(classes).unwrap_or(vec![classes]);
        let listed: Vec<Content> = listed.into_iter().map(|slot| self.content(slot)).collect();
        let Some((tags, ancestors)) = self.known_classes(&listed)? else { return Some(()) };
        self.is_kind(value, tags)?;
        self.by_class(
            value,
            &[],
            |s, class| Some(s.inherits(class, &ancestors)),
            |s, answer| s.flag(always(answer), false),
        )
    }

    /// A class pattern gives a tuple of what its sub-patterns are to match, or `None`.
    pub(super) fn match_class(&mut self, operands: &[Slot]) -> Flow<()> {
        let (subject, Some((Operand::Constant(count), _))) = (operands[0], self.as_integer(operands[2])) else {
            return Some(());
        };
        let Some(Constant::Tuple(keywords)) = self.constant_in(operands[3]).cloned() else { return Some(()) };
        let Some((tags, ancestors)) = self.known_classes(&[self.content(operands[1])])? else { return Some(()) };
        if ancestors.is_empty() && (count > 1 || !keywords.is_empty()) {
            return Some(());
        }
        self.when_exact(subject, |s| {
            s.when_tagged(subject, tags, |s| s.build(Collection::Tuple, &[subject][..count.min(1) as usize]))?;
            s.none()
        })?;
        let names = ancestors.first().and_then(|&class| self.matched_names(class, count as usize, &keywords));
        let fields = |s: &Self, class| {
            let index =
                |&name: &Name| if let Member::Field(index) = s.member(class, name) { Some(index) } else { None };
            names.as_ref()?.iter().map(index).collect::<Option<Vec<u32>>>()
        };
        // A family has its fields in the same places.
        let places = ancestors.first().and_then(|&class| fields(self, class));
        let predict = |s: &Self, class| match s.inherits(class, &ancestors) {
            true => (places.is_some() && fields(s, class) == places).then_some(true),
            false => Some(false),
        };
        self.by_class(subject, &[], predict, |s, matches| match &places {
            Some(places) if matches => s.matched_fields(subject, places),
            _ => s.none(),
        })
    }

    /// The attributes that a class pattern reads, if they are all different. Exits unless `__match_args__` agrees.
    fn matched_names(&mut self, class: ClassId, count: usize, keywords: &[Constant]) -> Option<Vec<Name>> {
        let mut names = self.guesses.match_arguments(class).get(..count)?.to_vec();
        if count > 0 {
            let (class, names) =
                (self.data.static_at(Static::Class(class)), names.iter().map(Name::to_string).collect());
            self.assume(Assumption::MatchArguments { class, names });
        }
        for keyword in keywords {
            let Constant::Str(name) = keyword else { return None };
            names.push(Some(name.as_str().into()).filter(|name| !names.contains(name))?);
        }
        Some(names)
    }

    fn matched_fields(&mut self, subject: Slot, places: &[u32]) -> Flow<Slot> {
        let atoms = self.guesses.atoms(self.result_guess());
        let origin =
            atoms.iter().find_map(|atom| if let Atom::Record(origin, _) = *atom { Some(origin) } else { None });
        let mut fields = Vec::new();
        for (&place, index) in places.iter().zip(0..) {
            let guess = origin.map(|origin| self.guesses.of(Place::Element(origin, index))).unwrap_or_default();
            let field = self.field(subject, place);
            fields.push(self.load_cell(field, Cell::Field { is_copy: false }, guess)?);
        }
        self.build(Collection::Tuple, &fields)
    }
}

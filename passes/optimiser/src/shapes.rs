//! Plans the fields of each class, and predicts what an attribute of its instances is.
//!
//! A class has its first base's fields, then its own, so a field has one offset throughout a family. Shapes are
//! numbered depth first, so a family is one range of numbers.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::inference::{Atom, Guesses, Place};
use crate::lowerings::attributes::{Attributes, Lowering, own_attributes};
use crate::lowerings::classrefs::Classrefs;
use crate::program::{ClassId, FunctionId, Name};

/// An instance with more would not be a small object.
const MOST_FIELDS: usize = 96;

pub struct Shape {
    pub number: u16,
    pub fields: Vec<Name>,
}

/// In the order of their numbers, which start at 1.
pub struct Shapes(pub IndexMap<ClassId, Shape, FxBuildHasher>);

/// What a lookup finds, as long as the matching assumption holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    /// A field, with nothing behind it in the class that we know of.
    Field(u32),
    /// A field that starts as a copy of that class's attribute.
    Copied(u32, ClassId),
    /// A field, or while it is unset, that class's attribute.
    Override(u32, ClassId),
    /// The attribute of that class.
    Shared(ClassId),
    /// An integer that nothing writes.
    Literal(i128),
    Method(FunctionId),
    Property(FunctionId),
    /// What a store to a property calls.
    Setter(FunctionId),
    ClassMethod(FunctionId),
    StaticMethod(FunctionId),
    /// Nothing in the user's classes.
    Absent,
    Unpredictable,
}

pub fn run(guesses: &Guesses, attributes: &Attributes, classrefs: &Classrefs) -> Shapes {
    let mut children: IndexMap<Option<ClassId>, Vec<ClassId>, FxBuildHasher> = IndexMap::default();
    for (&class, info) in guesses.classes.iter().filter(|&(&class, _)| classrefs.has_shape(guesses, class)) {
        children.entry(info.mro.get(1).copied()).or_default().push(class);
    }
    let mut shapes = Shapes(IndexMap::default());
    let mut pending: Vec<ClassId> = children.get(&None).into_iter().flatten().rev().copied().collect();
    while let Some(class) = pending.pop() {
        let mro = &guesses.classes[&class].mro;
        let mut fields = mro.get(1).map_or(Vec::new(), |base| shapes.0[base].fields.clone());
        for &ancestor in mro.iter().rev() {
            let needs_field = |&name: &Name| {
                let lowering = attributes.of(guesses, class, name).map(|attribute| attribute.lowering);
                matches!(lowering, Some(Lowering::Copy | Lowering::FallThrough))
            };
            let stored = guesses.classes[&ancestor].fields.keys().copied();
            for name in stored.chain(own_attributes(guesses, ancestor).filter(needs_field)) {
                if !fields.contains(&name) && !name.as_str().starts_with("__") {
                    fields.push(name);
                }
            }
        }
        if let (Ok(number), true) = (u16::try_from(shapes.0.len() + 1), fields.len() <= MOST_FIELDS) {
            shapes.0.insert(class, Shape { number, fields });
            pending.extend(children.get(&Some(class)).into_iter().flatten().rev());
        }
    }
    shapes
}

impl Shapes {
    pub fn class(&self, number: u16) -> ClassId {
        *self.0.get_index(usize::from(number) - 1).expect("a shape's number").0
    }

    /// What reading the attribute of an instance of `class` finds.
    pub fn member(&self, guesses: &Guesses, attributes: &Attributes, class: ClassId, name: Name) -> Member {
        let field = self.0[&class].fields.iter().position(|&field| field == name).map(|index| index as u32);
        let lowering = attributes.of(guesses, class, name).map(|attribute| attribute.lowering);
        match (field, class_member(guesses, &guesses.classes[&class].mro, name), lowering) {
            (Some(index), Member::Absent, _) => Member::Field(index),
            (Some(index), Member::Shared(_), _) if guesses.record_fields(class).contains(&name) => Member::Field(index),
            (Some(index), Member::Shared(definer), Some(Lowering::Copy)) => Member::Copied(index, definer),
            (Some(index), Member::Shared(definer), _) => Member::Override(index, definer),
            (Some(_), ..) => Member::Unpredictable,
            (None, Member::Shared(definer), Some(Lowering::Constant)) => {
                match guesses.atoms(guesses.of(Place::ClassAttribute(definer, name)))[..] {
                    [Atom::Literal(value)] if i64::try_from(value).is_ok() => Member::Literal(value),
                    _ => Member::Shared(definer),
                }
            }
            (None, found, _) => found,
        }
    }
}

/// What a lookup along `ancestors` finds, before any descriptor is applied.
pub fn class_member(guesses: &Guesses, ancestors: &[ClassId], name: Name) -> Member {
    let is_written = |ancestor: &ClassId| guesses.classes[ancestor].class_writes.contains_key(&name);
    let in_body = guesses.definer(ancestors, name);
    let Some(definer) = in_body.or(ancestors.iter().copied().rfind(is_written)) else { return Member::Absent };
    if ancestors.iter().take_while(|&&ancestor| ancestor != definer).any(is_written) {
        return Member::Unpredictable;
    }
    let is_known = |function: FunctionId| guesses.program[function].is_defined_once() && !is_written(&definer);
    let is_data = |atom: &Atom| {
        use Atom::*;
        !matches!(
            atom,
            Unknown | Library(_) | Function(_) | Property(_) | ClassMethod(_) | StaticMethod(_) | Wrapper(_)
        )
    };
    match guesses.atoms(guesses.of(Place::ClassAttribute(definer, name)))[..] {
        [Atom::Function(function)] if is_known(function) => Member::Method(function),
        [Atom::Property(function)] if is_known(function) => Member::Property(function),
        [Atom::ClassMethod(function)] if is_known(function) => Member::ClassMethod(function),
        [Atom::StaticMethod(function)] if is_known(function) => Member::StaticMethod(function),
        ref atoms if atoms.iter().all(is_data) && !guesses.classes[&definer].has_foreign_base => {
            Member::Shared(definer)
        }
        _ => Member::Unpredictable,
    }
}

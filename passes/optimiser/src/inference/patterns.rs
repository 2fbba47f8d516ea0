//! What `isinstance` and class patterns say of a value.

use super::{Atom, Guesses, Place, Type};
use crate::program::{ClassId, Name};

impl Guesses<'_> {
    /// From the subject, the class, the number of positional sub-patterns and the names of the others.
    pub(super) fn match_class(&mut self, operands: &[Type]) -> Type {
        let [Atom::Literal(count)] = self.atoms(operands[2])[..] else { return Type::UNKNOWN };
        let matched = self.narrow_by_class(operands[0], operands[1], true);
        let elements = match self.atoms(operands[1])[..] {
            [Atom::Class(class)] => {
                let names = [
                    self.match_arguments(class).into_iter().take(count as usize).collect(),
                    self.texts_in(operands[3]),
                ]
                .concat();
                names.into_iter().map(|name| self.get_attribute(matched, name)).collect()
            }
            [Atom::Library(name)] if name.as_str().starts_with("builtins.") => vec![matched; count as usize],
            _ => return Type::UNKNOWN,
        };
        let (found, none) = (self.record(0, &elements), self.atom(Atom::None));
        self.join(found, none)
    }

    /// The attributes that the positional sub-patterns of a class pattern are for.
    pub fn match_arguments(&self, class: ClassId) -> Vec<Name> {
        let name = "__match_args__".into();
        match self.definer(&self.classes[&class].mro, name) {
            Some(definer) => self.texts_in(self.of(Place::ClassAttribute(definer, name))),
            None => self.record_fields(class),
        }
    }

    fn texts_in(&self, tuple: Type) -> Vec<Name> {
        let [Atom::Record(origin, count)] = self.atoms(tuple)[..] else { return Vec::new() };
        let text = |index| {
            if let [Atom::Text(name)] = self.atoms(self.of(Place::Element(origin, index)))[..] {
                Some(name)
            } else {
                None
            }
        };
        (0..count).map_while(text).collect()
    }

    /// Keeps the atoms for which `isinstance(_, classes)` may be `outcome`.
    pub(super) fn narrow_by_class(&mut self, ty: Type, classes: Type, outcome: bool) -> Type {
        let classes = match self.atoms(classes)[..] {
            [Atom::Record(origin, _)] => self.read(Place::Items(origin)),
            [_] => classes,
            _ => return ty,
        };
        let classes = self.atoms(classes);
        let kept = self
            .atoms(ty)
            .iter()
            .copied()
            .filter(|&atom| {
                let answers: Vec<_> = classes.iter().map(|&class| self.is_instance(atom, class)).collect();
                if answers.contains(&Some(true)) { outcome } else { answers.contains(&None) || !outcome }
            })
            .collect::<Vec<_>>();
        self.types.filter(ty, |atom| kept.contains(&atom))
    }

    fn is_instance(&self, atom: Atom, class: Atom) -> Option<bool> {
        match (atom.general(), class) {
            (Atom::Unknown | Atom::Library(_) | Atom::Mapping(_) | Atom::Sequence(_) | Atom::Unset, _) => None,
            (Atom::Instance(own), Atom::Class(class)) => Some(self.classes[&own].mro.contains(&class)),
            (Atom::Instance(own), _) if self.classes[&own].has_foreign_base => None,
            (_, Atom::Class(_)) => Some(false),
            (atom, Atom::Library(name)) => match name.as_str().strip_prefix("builtins.")? {
                "int" => Some(atom.is_integer()),
                "bool" => Some(atom == Atom::Bool),
                "float" => Some(atom == Atom::Float),
                "str" => Some(atom == Atom::Str),
                "list" => Some(matches!(atom, Atom::List(_))),
                "tuple" => Some(matches!(atom, Atom::Record(..) | Atom::Tuple(_))),
                "dict" => Some(matches!(atom, Atom::Dict(_))),
                _ => None,
            },
            _ => None,
        }
    }
}

//! What flows into and out of containers.

use nilpy_ir::core::Collection;

use super::{Atom, Guesses, Origin, Place, Type};

/// A longer tuple is a sequence rather than a record.
const LONGEST_RECORD: usize = 10;

impl Guesses<'_> {
    pub(super) fn container(&mut self, kind: fn(Origin) -> Atom, part: u32, items: Type) -> Atom {
        let origin = self.origin(part);
        self.write(Place::Items(origin), items);
        kind(origin)
    }

    pub(super) fn holding(&mut self, kind: fn(Origin) -> Atom, items: Type) -> Type {
        let atom = self.container(kind, 0, items);
        self.atom(atom)
    }

    /// A new container with the items of `iterable`.
    pub(super) fn collect(&mut self, kind: fn(Origin) -> Atom, iterable: Type) -> Type {
        let items = self.items(iterable);
        self.holding(kind, items)
    }

    pub(super) fn record(&mut self, part: u32, elements: &[Type]) -> Type {
        let items = self.join_all(elements.iter().copied());
        let mut atom = self.container(Atom::Tuple, part, items);
        if elements.len() <= LONGEST_RECORD {
            for (index, &ty) in (0..).zip(elements) {
                self.write(Place::Element(self.origin(part), index), ty);
            }
            atom = Atom::Record(self.origin(part), elements.len() as u32);
        }
        self.atom(atom)
    }

    pub(super) fn build(&mut self, collection: Collection, items: &[Type]) -> Type {
        let all = self.join_all(items.iter().copied());
        match collection {
            Collection::Tuple => self.record(0, items),
            Collection::List => self.holding(Atom::List, all),
            Collection::Set => self.holding(Atom::Set, all),
            Collection::Dict => {
                let dict = self.holding(Atom::Dict, Type::NEVER);
                for pair in items.chunks(2) {
                    self.set_item(dict, pair[0], pair[1]);
                }
                dict
            }
            Collection::Slice => self.atom(Atom::Slice),
            Collection::String => self.atom(Atom::Str),
        }
    }

    pub(super) fn add_items(&mut self, container: Type, items: Type) {
        for origin in
            self.atoms(container).iter().filter(|atom| !matches!(atom, Atom::Array(_))).filter_map(|atom| atom.origin())
        {
            self.write(Place::Items(origin), items);
        }
    }

    /// What iterating gives.
    pub(super) fn items(&mut self, iterable: Type) -> Type {
        self.for_atoms(iterable, Self::items_of_atom)
    }

    pub(super) fn items_of_atom(&mut self, atom: Atom) -> Type {
        let atom = self.behind(atom, "__iter__");
        match atom {
            Atom::Dict(origin) | Atom::Mapping(origin) => self.read(Place::Keys(origin)),
            Atom::Text(_) | Atom::Str => self.atom(Atom::Str),
            Atom::Bytes | Atom::ByteArray | Atom::Range => self.atom(Atom::Int),
            Atom::Generator(function) => self.read(Place::Yielded(function)),
            Atom::Instance(class) if self.classes[&class].has_foreign_base => {
                let fields = self.record_fields(class).into_iter().map(|name| self.read(Place::Field(class, name)));
                let fields: Vec<Type> = fields.collect();
                if fields.is_empty() { Type::UNKNOWN } else { self.join_all(fields) }
            }
            Atom::Instance(_) => {
                let instance = self.atom(atom);
                let iterator = self.special(instance, "__iter__", &[]);
                let stepped = self.special(iterator, "__next__", &[]);
                let others = self.types.filter(iterator, |atom| !matches!(atom, Atom::Instance(_)));
                let items = self.items(others);
                self.join(stepped, items)
            }
            Atom::Class(class) => {
                if self.classes[&class].enumeration.is_some() {
                    self.instance_of(class)
                } else {
                    Type::UNKNOWN
                }
            }
            Atom::Unknown | Atom::Library(_) => Type::UNKNOWN,
            _ => atom.origin().map_or(Type::NEVER, |origin| self.read(Place::Items(origin))),
        }
    }

    pub(super) fn unpack(&mut self, source: Type, count: usize, star: Option<u32>) -> Vec<Type> {
        let mut targets = vec![Type::NEVER; count];
        for &atom in self.atoms(source).iter() {
            for (index, target) in (0..).zip(&mut targets) {
                let ty = match atom {
                    Atom::Record(_, length) if star.is_none() && length as usize != count => Type::NEVER,
                    Atom::Record(origin, _) if star.is_none_or(|star| index < star) => {
                        self.read(Place::Element(origin, index))
                    }
                    _ => self.items_of_atom(atom),
                };
                let ty = if star == Some(index) { self.holding(Atom::List, ty) } else { ty };
                *target = self.join(*target, ty);
            }
        }
        targets
    }

    pub(super) fn get_item(&mut self, container: Type, index: Type) -> Type {
        let indices = self.atoms(index);
        let is_slice = indices[..] == [Atom::Slice];
        self.for_atoms(container, |g, atom| match (g.behind(atom, "__getitem__"), &indices[..]) {
            (Atom::Instance(class), _) if !g.classes[&class].has_foreign_base => {
                let instance = g.atom(atom);
                g.special(instance, "__getitem__", &[index])
            }
            (Atom::Instance(_) | Atom::Class(_), _) => Type::UNKNOWN,
            (Atom::Dict(origin), _) => g.read(Place::Items(origin)),
            (Atom::Mapping(origin), _) => {
                g.write(Place::Keys(origin), index);
                g.read(Place::Items(origin))
            }
            (list @ Atom::List(_), _) if is_slice => g.atom(list),
            (Atom::List(origin), _) => g.read(Place::Items(origin)),
            (Atom::Record(..), _) if is_slice => {
                let items = g.items_of_atom(atom);
                g.holding(Atom::Tuple, items)
            }
            _ if is_slice => g.atom(atom.general()),
            (Atom::Record(origin, length), &[Atom::Literal(position)]) => {
                let position = if position < 0 { position + i128::from(length) } else { position };
                g.read(Place::Element(origin, position as u32))
            }
            _ => g.items_of_atom(atom),
        })
    }

    pub(super) fn set_item(&mut self, container: Type, index: Type, value: Type) {
        let is_slice = self.atoms(index)[..] == [Atom::Slice];
        self.special(container, "__setitem__", &[index, value]);
        for &atom in self.atoms(container).iter() {
            match self.behind(atom, "__setitem__") {
                Atom::Dict(origin) | Atom::Mapping(origin) => {
                    self.write(Place::Keys(origin), index);
                    self.write(Place::Items(origin), value);
                }
                Atom::List(origin) | Atom::Sequence(origin) if index != Type::NEVER => {
                    let items = if is_slice { self.items(value) } else { value };
                    self.write(Place::Items(origin), items);
                }
                Atom::Unknown => self.escape(value),
                _ => {}
            }
        }
    }

    /// `target.update(source)`, from a mapping or from pairs.
    pub(super) fn update_mapping(&mut self, target: Type, source: Type) {
        for &atom in self.atoms(source).iter() {
            let (keys, values) = match atom {
                Atom::Dict(origin) | Atom::Mapping(origin) => {
                    (self.read(Place::Keys(origin)), self.read(Place::Items(origin)))
                }
                _ => {
                    let pairs = self.items_of_atom(atom);
                    let pair = self.unpack(pairs, 2, None);
                    (pair[0], pair[1])
                }
            };
            self.set_item(target, keys, values);
        }
    }
}

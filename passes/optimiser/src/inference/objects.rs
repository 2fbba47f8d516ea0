//! Classes, instances and modules, and what flows through their attributes.

use super::Origin;
use super::calls::Arguments;
use super::{Atom, ClassGuesses, Guesses, Place, Type};
use crate::program::{ClassId, FunctionId, ModuleId, Name};

/// Bases that add nothing to how instances behave.
const NEUTRAL_BASES: [&str; 4] = ["builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"];

#[rustfmt::skip]
const CONTAINER_METHODS: &[&str] = &[
    "append", "extend", "insert", "pop", "remove", "index", "count", "sort", "get", "setdefault", "update", "items", "keys",
    "values",
];

impl Guesses<'_> {
    pub(super) fn make_class(&mut self, body: Type, bases: Type, has_keywords: bool) -> Type {
        let [Atom::Function(body)] = self.atoms(body)[..] else { return Type::UNKNOWN };
        let class = body.as_class();
        if !self.classes.contains_key(&class) {
            let bases = match self.atoms(bases)[..] {
                [Atom::Record(origin, count)] => (0..count).map(|i| self.read(Place::Element(origin, i))).collect(),
                _ => vec![Type::UNKNOWN],
            };
            if bases.contains(&Type::NEVER) {
                return Type::NEVER;
            }
            let mut guesses = self.derive(class, &bases);
            guesses.has_metaclass |= has_keywords;
            self.classes.insert(class, guesses);
            self.reach(body);
            self.wake(Place::Classes);
        }
        self.atom(Atom::Class(class))
    }

    fn derive(&self, class: ClassId, bases: &[Type]) -> ClassGuesses {
        let mut derived = ClassGuesses { mro: vec![class], ..ClassGuesses::default() };
        for &base in bases {
            match self.atoms(base)[..] {
                [Atom::Class(base)] => {
                    // Keeping the last mention of a shared ancestor agrees with C3 on all but contrived hierarchies.
                    let base = &self.classes[&base];
                    derived.mro.retain(|ancestor| !base.mro.contains(ancestor));
                    derived.mro.extend(&base.mro);
                    derived.has_foreign_base |= base.has_foreign_base;
                    derived.has_metaclass |= base.has_metaclass;
                    derived.container = derived.container.or(base.container);
                }
                [Atom::Library(name)] if NEUTRAL_BASES.contains(&name.as_str()) => {
                    derived.has_metaclass |= ["abc.ABC", "typing.Protocol"].contains(&name.as_str());
                }
                ref other => {
                    (derived.has_foreign_base, derived.has_metaclass) = (true, true);
                    let is = |name: &str| other == [Atom::Library(name.into())];
                    let origin = Origin { function: class.body(), point: u32::MAX, part: 0 };
                    derived.container = is("builtins.list")
                        .then_some(Atom::List(origin))
                        .or(is("builtins.dict").then_some(Atom::Mapping(origin)));
                    derived.is_record |= is("typing.NamedTuple");
                    derived.enumeration =
                        (bases.len() == 1 && (is("enum.Enum") || is("enum.IntEnum"))).then(|| is("enum.IntEnum"));
                }
            }
        }
        derived
    }

    /// The container inside an instance whose class leaves the special method to it; or else the atom itself.
    pub(super) fn behind(&self, atom: Atom, method: &str) -> Atom {
        let Atom::Instance(class) = atom else { return atom };
        let class = &self.classes[&class];
        class.container.filter(|_| self.definer(&class.mro, method.into()).is_none()).unwrap_or(atom)
    }

    pub(super) fn instance_of(&mut self, class: ClassId) -> Type {
        if !std::mem::replace(&mut self.classes[&class].instantiated, true) {
            self.wake(Place::Classes);
        }
        self.atom(Atom::Instance(class))
    }

    /// The fields that a library's constructor fills, in the order of its parameters.
    pub fn record_fields(&self, class: ClassId) -> Vec<Name> {
        let records = self.classes[&class].mro.iter().rev().filter(|ancestor| self.classes[*ancestor].is_record);
        let mut fields = Vec::new();
        for name in records.flat_map(|ancestor| &self.program[ancestor.body()].annotated_names) {
            if !fields.contains(name) {
                fields.push(*name);
            }
        }
        fields
    }

    /// Whether compiled code may know the members, which it finds through the global of the class's name.
    pub fn is_known_enumeration(&self, class: ClassId) -> bool {
        let body = &self.program[class.body()];
        let global = self.of(Place::Global(body.module, body.code.name.as_str().into()));
        let compares = body.stored_names.iter().any(|name| super::calls::COMPARISONS.contains(&name.as_str()));
        self.classes[&class].enumeration.is_some()
            && self.program.is_made_once(class)
            && self.atoms(global)[..] == [Atom::Class(class)]
            && !compares
            && !body.stored_names.iter().any(|name| ["name", "value"].contains(&name.as_str()))
    }

    pub fn enumeration_members(&self, class: ClassId) -> Vec<Name> {
        let body = &self.program[class.body()];
        let is_method = |name: Name| body.nested.iter().any(|&method| self.program[method].code.name == name.as_str());
        let names =
            body.stored_names.iter().copied().filter(|&name| !name.as_str().starts_with('_') && !is_method(name));
        names.filter(|_| self.classes[&class].enumeration.is_some()).collect()
    }

    /// The first of `ancestors` whose body defines the attribute.
    pub fn definer(&self, ancestors: &[ClassId], name: Name) -> Option<ClassId> {
        ancestors.iter().copied().find(|ancestor| self.program[ancestor.body()].stored_names.contains(&name))
    }

    fn lookup(&mut self, ancestors: &[ClassId], name: Name) -> Type {
        let definer = self.definer(ancestors, name);
        let mut found = Type::NEVER;
        for &ancestor in ancestors {
            let ty = self.read(Place::ClassAttribute(ancestor, name));
            found = self.join(found, ty);
            if Some(ancestor) == definer {
                break;
            }
        }
        found
    }

    pub(super) fn class_attribute(&mut self, class: ClassId, name: Name) -> Type {
        self.lookup(&self.classes[&class].mro.clone(), name)
    }

    /// Applies the descriptors among `found`, for an instance of `class` or for the class itself.
    fn bind(&mut self, found: Type, class: ClassId, on_instance: bool) -> Type {
        self.for_atoms(found, |g, atom| match atom {
            Atom::Function(function) if on_instance => g.bind_receiver(function, Atom::Instance(class)),
            Atom::Wrapper(function) if on_instance => {
                let method = g.bind_receiver(function, Atom::Instance(class));
                g.join(method, Type::UNKNOWN)
            }
            Atom::ClassMethod(function) => g.bind_receiver(function, Atom::Class(class)),
            Atom::StaticMethod(function) => g.atom(Atom::Function(function)),
            Atom::Property(function) if on_instance => {
                let getter = g.bind_receiver(function, Atom::Instance(class));
                g.call(getter, &Arguments::positional(&[]))
            }
            _ => g.atom(atom),
        })
    }

    fn bind_receiver(&mut self, function: FunctionId, receiver: Atom) -> Type {
        let receiver = self.atom(receiver);
        self.pass(function, 0, receiver);
        self.atom(Atom::Method(function))
    }

    /// Calls a special method of the instances among `receiver`.
    pub(super) fn special(&mut self, receiver: Type, name: &str, arguments: &[Type]) -> Type {
        self.for_atoms(receiver, |g, atom| {
            let Atom::Instance(class) = atom else { return Type::NEVER };
            let method = g.bound_class_attribute(class, name.into());
            g.call(method, &Arguments::positional(arguments))
        })
    }

    pub(super) fn bound_class_attribute(&mut self, class: ClassId, name: Name) -> Type {
        let found = self.class_attribute(class, name);
        self.bind(found, class, true)
    }

    pub(super) fn get_attribute(&mut self, object: Type, name: Name) -> Type {
        self.reflects |= name.as_str() == "__dict__";
        self.for_atoms(object, |g, atom| match atom {
            Atom::Instance(class) if name.as_str() == "__class__" => g.atom(Atom::Class(class)),
            Atom::Instance(class)
                if g.classes[&class].enumeration.is_some() && ["name", "value"].contains(&name.as_str()) =>
            {
                let values: Vec<Type> = g
                    .enumeration_members(class)
                    .into_iter()
                    .map(|member| g.read(Place::ClassAttribute(class, member)))
                    .collect();
                let values = g.join_all(values);
                if name.as_str() == "name" {
                    g.atom(Atom::Str)
                } else {
                    g.for_atoms(values, |g, atom| g.atom(atom.general()))
                }
            }
            Atom::Instance(class) => g.instance_attribute(class, name),
            Atom::Class(_) if name.as_str() == "__name__" => g.atom(Atom::Str),
            Atom::Class(class) if g.enumeration_members(class).contains(&name) => g.instance_of(class),
            Atom::Class(class) => {
                let found = g.class_attribute(class, name);
                let bound = g.bind(found, class, false);
                // A metaclass may have replaced the value, as that of an enumeration does.
                let is_data = !matches!(g.atoms(bound)[..], [Atom::Function(_) | Atom::Method(_)]);
                if g.classes[&class].has_foreign_base && is_data { Type::UNKNOWN } else { bound }
            }
            Atom::Super(method) => g.inherited_attribute(method, name),
            Atom::Module(module) => g.module_attribute(module, name),
            Atom::Library(path) => g.library_member(path, name),
            Atom::Unknown => {
                // Most likely it is an instance of one of the classes that have such an attribute.
                g.read(Place::Classes);
                let likely = g.classes_with(name).into_iter().map(|class| g.instance_attribute(class, name));
                let likely: Vec<Type> = likely.collect();
                let likely = g.join_all(likely);
                g.join(likely, Type::UNKNOWN)
            }
            Atom::None | Atom::Unset => Type::NEVER,
            Atom::Function(_) | Atom::Method(_) | Atom::Wrapper(_) => Type::UNKNOWN,
            _ => {
                let (origin, receiver) = (g.origin(0), g.atom(atom));
                g.write(Place::Receiver(origin), receiver);
                g.atom(Atom::NativeMethod(origin, name))
            }
        })
    }

    /// The instantiated classes whose instances have an attribute of that name.
    pub fn classes_with(&self, name: Name) -> Vec<ClassId> {
        let has_it = |class: &ClassGuesses| {
            self.definer(&class.mro, name).is_some()
                || class.mro.iter().any(|c| self.classes[c].fields.contains_key(&name))
        };
        self.classes.iter().filter(|(_, class)| class.instantiated && has_it(class)).map(|(&id, _)| id).collect()
    }

    /// Whether code that names no field could give its instances the attribute.
    pub fn may_gain_attribute(&self, class: ClassId, name: Name) -> bool {
        let class = &self.classes[&class];
        self.reflects
            || class.has_foreign_base
            || class.unnamed_instance_write.or(class.unnamed_write).is_some()
            || self.blind_writes.contains_key(&name)
            || name.as_str().starts_with("__")
    }

    fn instance_attribute(&mut self, class: ClassId, name: Name) -> Type {
        let (own, blind) = (self.read(Place::Field(class, name)), self.read(Place::AnyField(name)));
        if self.record_fields(class).contains(&name) {
            return self.join(own, blind);
        }
        let inherited = self.bound_class_attribute(class, name);
        let all = self.join_all([own, blind, inherited]);
        if let Some(container) =
            self.classes[&class].container.filter(|_| all == Type::NEVER && CONTAINER_METHODS.contains(&name.as_str()))
        {
            let container = self.atom(container);
            return self.get_attribute(container, name);
        }
        if all == Type::NEVER && self.classes[&class].has_foreign_base && self.settled { Type::UNKNOWN } else { all }
    }

    fn inherited_attribute(&mut self, method: FunctionId, name: Name) -> Type {
        let Some(current) = self.program[method].class else { return Type::UNKNOWN };
        let receivers = self.read(Place::Parameter(method, 0));
        self.for_atoms(receivers, |g, receiver| {
            let (Atom::Instance(class) | Atom::Class(class)) = receiver else { return Type::UNKNOWN };
            let later = g.classes[&class].mro.iter().copied().skip_while(|&ancestor| ancestor != current).skip(1);
            let later: Vec<ClassId> = later.collect();
            if g.definer(&later, name).is_none() {
                return if name.as_str() == "__new__" {
                    g.atom(Atom::Library("object.__new__".into()))
                } else {
                    Type::UNKNOWN
                };
            }
            let found = g.lookup(&later, name);
            g.bind(found, class, matches!(receiver, Atom::Instance(_)))
        })
    }

    /// Also records a deletion, for which `value` is `NEVER`.
    pub(super) fn set_attribute(&mut self, object: Type, name: Name, value: Type, on_self: bool) {
        let site = self.site;
        for &atom in self.atoms(object).iter() {
            match atom {
                Atom::Instance(class) => {
                    let found = self.class_attribute(class, name);
                    if let [Atom::Property(_)] = self.atoms(found)[..] {
                        self.call_setter(class, name, value);
                        continue;
                    }
                    let method_class = self.program[site.function].class.filter(|_| on_self);
                    let owner = method_class.filter(|owner| self.classes[&class].mro.contains(owner));
                    if !self.classes[&owner.unwrap_or(class)].fields.contains_key(&name) {
                        self.classes[&owner.unwrap_or(class)].fields.insert(name, site);
                        self.wake(Place::Classes);
                    }
                    self.write(Place::Field(class, name), value);
                }
                Atom::Class(class) => {
                    self.classes[&class].class_writes.entry(name).or_insert(site);
                    self.write(Place::ClassAttribute(class, name), value);
                }
                Atom::Module(module) => self.write(Place::Global(module, name), value),
                Atom::Unknown => {
                    self.blind_writes.entry(name).or_insert(site);
                    self.write(Place::AnyField(name), value);
                    self.escape(value);
                }
                _ => self.escape(value),
            }
        }
    }

    /// The function that `@name.setter` decorates is the class's other `def` of that name.
    pub fn setter(&self, class: ClassId, name: Name) -> Option<FunctionId> {
        let definer = self.definer(&self.classes[&class].mro, name)?;
        self.program[definer.body()].nested.iter().copied().find(|&method| {
            let code = self.program[method].code;
            code.name == name.as_str() && code.parameters.positional == 2
        })
    }

    fn call_setter(&mut self, class: ClassId, name: Name, value: Type) {
        if let Some(setter) = self.setter(class, name) {
            let bound = self.bind_receiver(setter, Atom::Instance(class));
            self.call(bound, &Arguments::positional(&[value]));
        }
    }

    /// `getattr` with a computed name.
    pub(super) fn get_any_attribute(&mut self, object: Type, names: Type) -> Type {
        self.for_atoms(names, |g, name| match name {
            Atom::Text(name) => g.get_attribute(object, name),
            _ => {
                g.reflects = true;
                g.functions[g.site.function.index()].named_lookups.insert(g.site.point);
                let likely = g.for_atoms(object, |g, atom| {
                    let Atom::Instance(class) = atom else { return Type::NEVER };
                    let fields: Vec<Name> = g.classes[&class].fields.keys().copied().collect();
                    let mut types: Vec<Type> =
                        fields.into_iter().map(|name| g.read(Place::Field(class, name))).collect();
                    let mro = g.classes[&class].mro.clone();
                    for method in g.unnamed_in(|body| mro.contains(&body.as_class())) {
                        types.push(g.bound_class_attribute(class, g.program[method].code.name.as_str().into()));
                    }
                    g.join_all(types)
                });
                g.join(likely, Type::UNKNOWN)
            }
        })
    }

    /// `setattr` or `delattr` with a computed name. We guess that it keeps to the types that the fields have anyway.
    pub(super) fn set_any_attribute(&mut self, object: Type, names: Type, value: Type) {
        for &name in self.atoms(names).iter() {
            if let Atom::Text(name) = name {
                self.set_attribute(object, name, value, false);
                continue;
            }
            self.escape(value);
            for &atom in self.atoms(object).iter() {
                let write = match atom {
                    Atom::Class(class) => &mut self.classes[&class].unnamed_write,
                    Atom::Instance(class) => &mut self.classes[&class].unnamed_instance_write,
                    _ => continue,
                };
                write.get_or_insert(self.site);
            }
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

    /// The attributes that the positional sub-patterns of a class pattern are for.
    pub fn match_arguments(&self, class: ClassId) -> Vec<Name> {
        let name = "__match_args__".into();
        match self.definer(&self.classes[&class].mro, name) {
            Some(definer) => self.texts_in(self.of(Place::ClassAttribute(definer, name))),
            None => self.record_fields(class),
        }
    }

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

    pub(super) fn import(&mut self, name: &str, has_names: bool, level: u32) -> Type {
        let importer = self.program[self.site.function].module;
        let absolute = self.program.absolute_name(importer, name, level);
        let bound = if has_names { &absolute } else { absolute.split('.').next().unwrap_or_default() };
        self.atom(self.program.module_named(bound).map_or(Atom::Library(bound.into()), Atom::Module))
    }

    fn module_attribute(&mut self, module: ModuleId, name: Name) -> Type {
        let submodule = self.program.module_named(&format!("{}.{name}", self.program.module(module).name));
        match submodule {
            Some(submodule) => self.atom(Atom::Module(submodule)),
            None => self.read(Place::Global(module, name)),
        }
    }
}

//! What flows through the attributes of instances and classes.

use super::calls::Arguments;
use super::{Atom, ClassGuesses, Guesses, Place, Type};
use crate::program::{ClassId, FunctionId, Name};

#[rustfmt::skip]
const CONTAINER_METHODS: &[&str] = &[
    "append", "extend", "insert", "pop", "remove", "index", "count", "sort", "get", "setdefault", "update", "items", "keys",
    "values",
];

impl Guesses<'_> {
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
                let is_registering = name.as_str() == "register" && g.definer(&g.classes[&class].mro, name).is_none();
                g.classes[&class].has_own_instance_test |= is_registering;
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
            Atom::Complex | Atom::Float if ["real", "imag"].contains(&name.as_str()) => g.atom(Atom::Float),
            _ if atom.is_integer() && ["real", "imag", "numerator", "denominator"].contains(&name.as_str()) => {
                g.atom(Atom::Int)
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
}

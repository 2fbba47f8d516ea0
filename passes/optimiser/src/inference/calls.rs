//! What flows into and out of calls.

use nilpy_ir::core::CodeKind;
use smol_str::SmolStr;

use super::{Atom, Guesses, Origin, Place, Type};
use crate::program::{ClassId, FunctionId, Name, Site};

/// Special methods that built-ins call with another instance, and with none.
pub(super) const COMPARISONS: [&str; 6] = ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"];
const QUERIES: [&str; 9] =
    ["__hash__", "__repr__", "__str__", "__len__", "__bool__", "__iter__", "__next__", "__enter__", "__post_init__"];

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Type>,
    pub keywords: Vec<(Name, Type)>,
    /// Any number of further positional arguments of this type.
    pub spread: Option<Type>,
    /// Any keyword arguments of this type.
    pub spread_keywords: Option<Type>,
}

impl Arguments {
    pub fn new(all: &[Type], keywords: &[SmolStr]) -> Self {
        let (positional, named) = all.split_at(all.len() - keywords.len());
        let keywords = keywords.iter().map(|name| name.as_str().into()).zip(named.iter().copied()).collect();
        Self { positional: positional.to_vec(), keywords, ..Self::default() }
    }

    pub fn positional(types: &[Type]) -> Self {
        Self::new(types, &[])
    }

    pub fn at(&self, index: usize) -> Type {
        self.positional.get(index).copied().or(self.spread).unwrap_or_default()
    }

    pub fn named(&self, name: &str) -> Option<Type> {
        self.keywords.iter().find(|(keyword, _)| keyword.as_str() == name).map(|&(_, ty)| ty)
    }

    fn all(&self) -> impl Iterator<Item = Type> {
        let named = self.keywords.iter().map(|&(_, ty)| ty);
        self.positional.iter().copied().chain(named).chain(self.spread).chain(self.spread_keywords)
    }
}

impl Guesses<'_> {
    pub(super) fn call(&mut self, callee: Type, arguments: &Arguments) -> Type {
        self.for_atoms(callee, |g, atom| match atom {
            Atom::Function(function) | Atom::Wrapper(function) => g.call_function(function, 0, arguments),
            Atom::Method(function) => g.call_function(function, 1, arguments),
            Atom::Class(class) => g.construct(class, arguments),
            Atom::Instance(class) => {
                let found = g.bound_class_attribute(class, "__call__".into());
                let methods = g.types.filter(found, |atom| matches!(atom, Atom::Method(_)));
                g.call(methods, arguments)
            }
            Atom::NativeMethod(origin, name) => {
                let receiver = g.read(Place::Receiver(origin));
                g.for_atoms(receiver, |g, receiver| g.call_native_method(receiver, name.as_str(), arguments))
            }
            Atom::Library(name) => g.call_library(name.as_str(), arguments),
            Atom::Unknown => {
                g.functions[g.site.function.index()].blind_calls.insert(g.site.point);
                g.call_unknown(arguments)
            }
            _ => Type::NEVER,
        })
    }

    pub(super) fn call_spread(&mut self, callee: Type, positional: Type, keywords: Option<Type>) -> Type {
        let mut arguments = match self.atoms(positional)[..] {
            [Atom::Record(_, count)] => Arguments::positional(&self.unpack(positional, count as usize, None)),
            _ => Arguments { spread: Some(self.items(positional)), ..Arguments::default() },
        };
        arguments.spread_keywords = keywords.map(|keywords| self.get_item(keywords, Type::NEVER));
        self.call(callee, &arguments)
    }

    pub(super) fn call_unknown(&mut self, arguments: &Arguments) -> Type {
        for ty in arguments.all() {
            self.escape(ty);
        }
        Type::UNKNOWN
    }

    /// Notes that code which we cannot see has got hold of these values.
    pub(super) fn escape(&mut self, ty: Type) {
        for &atom in self.atoms(ty).iter() {
            if let Atom::Function(function) | Atom::Method(function) = atom {
                self.functions[function.index()].escapes = true;
            }
        }
    }

    /// Passes a value as the positional argument `index`.
    pub(super) fn pass(&mut self, function: FunctionId, index: u32, ty: Type) {
        let parameters = self.program[function].code.parameters;
        if index < parameters.positional {
            self.write(Place::Parameter(function, index), ty);
        } else if parameters.star {
            self.write(Place::Items(collector(function, 0)), ty);
        }
    }

    /// `bound` parameters already have their arguments.
    fn call_function(&mut self, function: FunctionId, bound: u32, arguments: &Arguments) -> Type {
        let info = &self.program[function];
        let parameters = info.code.parameters;
        let given = bound + arguments.positional.len() as u32;
        let is_open = arguments.spread.is_some() || arguments.spread_keywords.is_some();
        let required = parameters.positional - info.definition.as_ref().map_or(0, |def| def.defaults.len() as u32);
        let is_short = !is_open && given + (arguments.keywords.len() as u32) < required;
        if is_short || (given > parameters.positional && !parameters.star) {
            return Type::NEVER;
        }
        for (index, &ty) in (bound..).zip(&arguments.positional) {
            self.pass(function, index, ty);
        }
        let named = parameters.positional + parameters.keyword_only;
        for index in given.min(parameters.positional)..named {
            let name = info.code.locals[index as usize].name.as_str();
            let ty = arguments.named(name).unwrap_or_else(|| {
                let spread = arguments.spread.filter(|_| index < parameters.positional);
                let default = self.read(Place::Default(function, index));
                self.join_all(spread.into_iter().chain(arguments.spread_keywords).chain([default]))
            });
            self.write(Place::Parameter(function, index), ty);
        }
        if parameters.star {
            self.write(Place::Items(collector(function, 0)), arguments.spread.unwrap_or_default());
        }
        for (name, ty) in arguments
            .keywords
            .iter()
            .map(|&(name, ty)| (Some(name), ty))
            .chain(arguments.spread_keywords.map(|ty| (None, ty)))
        {
            if parameters.double_star && name.is_none_or(|name| info.parameter_named(name.as_str()).is_none()) {
                self.write(Place::Items(collector(function, 1)), ty);
            }
        }
        self.enter(function);

        let callees = self.functions[self.site.function.index()].callees.entry(self.site.point).or_default();
        if !callees.contains(&function) {
            callees.push(function);
        }
        match info.code.kind {
            CodeKind::Generator => self.atom(Atom::Generator(function)),
            CodeKind::Coroutine | CodeKind::AsyncGenerator => Type::UNKNOWN,
            _ => self.read(Place::Returned(function)),
        }
    }

    fn enter(&mut self, function: FunctionId) {
        if self.functions[function.index()].reached {
            return;
        }
        self.reach(function);
        let parameters = self.program[function].code.parameters;
        let named = parameters.positional + parameters.keyword_only;
        if parameters.star {
            let tuple = self.atom(Atom::Tuple(collector(function, 0)));
            self.write(Place::Parameter(function, named), tuple);
        }
        if parameters.double_star {
            let (dict, key) = (self.atom(Atom::Dict(collector(function, 1))), self.atom(Atom::Str));
            self.write(Place::Keys(collector(function, 1)), key);
            self.write(Place::Parameter(function, parameters.count() - 1), dict);
        }
    }

    fn construct(&mut self, class: ClassId, arguments: &Arguments) -> Type {
        let constructed = self.functions[self.site.function.index()].constructed.entry(self.site.point).or_default();
        if !constructed.contains(&class) {
            constructed.push(class);
        }
        let instance = self.instance_of(class);
        if self.definer(&self.classes[&class].mro, "__init__".into()).is_none() {
            match self.classes[&class].container {
                Some(Atom::Mapping(_)) => self.fill_mapping(instance, arguments),
                Some(Atom::List(items)) => {
                    let given = self.items(arguments.at(0));
                    self.write(Place::Items(items), given);
                }
                _ => {}
            }
        }
        let new = self.class_attribute(class, "__new__".into());
        let mut with_class = arguments.clone();
        with_class.positional.insert(0, self.atom(Atom::Class(class)));
        self.call(new, &with_class);
        let init = self.bound_class_attribute(class, "__init__".into());
        self.call(init, arguments);

        for (index, name) in self.record_fields(class).into_iter().enumerate() {
            let given = arguments.positional.get(index).copied().or(arguments.named(name.as_str()));
            let ty = given.unwrap_or_else(|| {
                let default = self.class_attribute(class, name);
                self.join_all(arguments.spread.into_iter().chain(arguments.spread_keywords).chain([default]))
            });
            self.classes[&class].fields.entry(name).or_insert(self.site);
            self.write(Place::Field(class, name), ty);
        }
        instance
    }

    /// Guesses the arguments of functions that we saw no call of, but that built-ins or libraries may call.
    pub(super) fn call_hidden_callees(&mut self) {
        let program = self.program;
        std::mem::take(&mut self.types.lost).into_iter().for_each(|lost| self.escape(lost));
        for id in program.roots().map_or_else(|| program.function_ids().collect(), Vec::from) {
            if let Some(class) =
                program[id].class.filter(|class| program.roots().is_some() && self.classes.contains_key(class))
            {
                self.instance_of(class);
            }
            let (info, guesses) = (&program[id], &self.functions[id.index()]);
            let name = info.code.name.as_str();
            let is_special = name.starts_with("__") && name != "__init__";
            let heirs = info.class.map_or(Vec::new(), |class| self.heirs(class));
            let is_hook = heirs.iter().any(|heir| is_special || self.classes[heir].has_foreign_base);
            let is_implied = !heirs.is_empty() && (COMPARISONS.contains(&name) || QUERIES.contains(&name));
            let is_defined = info.definition.as_ref().is_some_and(|def| self.result(def.site) != Type::NEVER);
            let is_hidden =
                program.roots().is_some() || !guesses.reached && (guesses.escapes || is_hook || self.reflects);
            if info.code.kind == CodeKind::Class || !is_defined || !(is_implied || is_hidden) {
                continue;
            }
            let was_seen_to_escape = std::mem::replace(&mut self.functions[id.index()].escapes, true);
            if self.reflects && !(was_seen_to_escape || is_hook || is_implied) && self.offer_to_lookups(id) {
                continue;
            }
            self.site = Site { function: id, point: nilpy_ir::core::Point(0) };
            let instances: Vec<Type> = heirs.into_iter().map(|heir| self.atom(Atom::Instance(heir))).collect();
            let instances = self.join_all(instances);
            let takes_self = instances != Type::NEVER && info.code.locals.first().is_some_and(|p| p.name == "self");
            for collected in [0, 1] {
                self.write(Place::Items(collector(id, collected)), Type::UNKNOWN);
            }
            for index in 0..info.code.parameters.positional + info.code.parameters.keyword_only {
                let is_instance = takes_self && (index == 0 || COMPARISONS.contains(&name));
                let default = self.of(Place::Default(id, index));
                let ty = if is_instance { instances } else { self.join(default, Type::UNKNOWN) };
                self.write(Place::Parameter(id, index), ty);
            }
            self.enter(id);
        }
    }

    /// Says whether any lookup by a computed name will now be visited again, and may then call the function.
    fn offer_to_lookups(&mut self, id: FunctionId) -> bool {
        let function = self.atom(Atom::Function(id));
        self.write(Place::Unnamed, function);
        self.places.get(&Place::Unnamed).is_some_and(|content| !content.readers.is_empty()) && !self.dirty.is_empty()
    }

    /// The functions that nothing calls by name, among those that the chosen bodies define.
    pub(super) fn unnamed_in(&mut self, is_owner: impl Fn(FunctionId) -> bool) -> Vec<FunctionId> {
        let all = self.read(Place::Unnamed);
        let is_own =
            |id: FunctionId| self.program[id].definition.as_ref().is_some_and(|def| is_owner(def.site.function));
        self.atoms(all)
            .iter()
            .filter_map(|atom| if let Atom::Function(id) = *atom { is_own(id).then_some(id) } else { None })
            .collect()
    }

    /// The instantiated classes that inherit from `class`, itself included.
    pub fn heirs(&self, class: ClassId) -> Vec<ClassId> {
        let inherits = self.classes.iter().filter(|(_, heir)| heir.instantiated && heir.mro.contains(&class));
        inherits.map(|(&id, _)| id).collect()
    }
}

/// The origin of a function's `*args` (0) or `**kwargs` (1).
fn collector(function: FunctionId, part: u32) -> Origin {
    Origin { function, point: u32::MAX, part }
}

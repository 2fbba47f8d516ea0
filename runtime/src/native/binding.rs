//! What a native function's entry does besides calling it: binding keywords, and CPython's errors for a wrong call.

use std::any::TypeId;

use super::{Builtin, BuiltinKind, FromArg, Rest};
use crate::core::HeapType;
use crate::prelude::*;

/// The name of a function whose errors do not say which it is.
const UNNAMED: &str = "function";

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl Builtin {
    /// The content of the receiver, for `&self`.
    #[inline(always)]
    pub fn content<'a, T: HeapType>(&self, values: &'a [Value]) -> PyResult<&'a T> {
        // A frozen set is stored as a set is, but must not reach a set's methods.
        let is_admitted =
            |receiver: &&Value| TypeId::of::<T>() != TypeId::of::<Set>() || receiver.base().tag() == Tag::Set;
        values.first().filter(is_admitted).and_then(Value::downcast).ok_or_else(|| self.wrong_receiver(values.first()))
    }

    #[inline(never)]
    pub fn receiver<'a>(&self, values: &'a [Value]) -> PyResult<&'a Value> {
        let is_right = |receiver: &&Value| self.owner_class().is_some_and(|owner| receiver.is_instance_of(owner));
        values.first().filter(is_right).ok_or_else(|| self.wrong_receiver(values.first()))
    }

    /// The class given to `__new__` or a class method.
    #[inline(never)]
    pub fn subclass<'a>(&self, values: &'a [Value]) -> PyResult<&'a Class> {
        let owner = self.owner_class().expect("a method has a class");
        let class = values.first().and_then(Value::exact::<Class>);
        match class {
            Some(class) if class.native_ancestor().is(owner) => Ok(class),
            Some(class) if class.is_subclass(owner) => {
                if self.kind == BuiltinKind::New {
                    class.check_made_by(owner)?;
                }
                Ok(class)
            }
            _ => Err(self.wrong_class(owner.full_name(), values.first())),
        }
    }

    #[cold]
    fn wrong_class(&self, owner: String, given: Option<&Value>) -> Raised {
        let name = self.name;
        match (self.kind, given, given.and_then(Value::exact::<Class>).map(Class::full_name)) {
            (BuiltinKind::New, None, _) => type_error!("{owner}.__new__(): not enough arguments"),
            (BuiltinKind::New, Some(given), None) => {
                type_error!("{owner}.__new__(X): X is not a type object ({})", given.type_name())
            }
            (BuiltinKind::New, _, Some(class)) => {
                type_error!("{owner}.__new__({class}): {class} is not a subtype of {owner}")
            }
            (_, None, _) => type_error!("descriptor '{name}' of '{owner}' object needs an argument"),
            (_, Some(given), None) => {
                type_error!(
                    "descriptor '{name}' for type '{owner}' needs a type, not a '{}' as arg 2",
                    given.type_name()
                )
            }
            (_, _, Some(class)) => {
                type_error!("descriptor '{name}' requires a subtype of '{owner}' but received '{class}'")
            }
        }
    }

    #[cold]
    pub fn wrong_receiver(&self, given: Option<&Value>) -> Raised {
        let (name, owner) = (self.name, self.owner_class().map(Class::full_name).unwrap_or_default());
        match (self.kind, given.map(Value::type_name)) {
            (BuiltinKind::SlotWrapper, None) => {
                type_error!("descriptor '{name}' of '{owner}' object needs an argument")
            }
            (_, None) => type_error!("unbound method {}() needs an argument", self.qualified_name()),
            (BuiltinKind::SlotWrapper, Some(given)) => {
                type_error!("descriptor '{name}' requires a '{owner}' object but received a '{given}'")
            }
            (_, Some(given)) => {
                type_error!("descriptor '{name}' for '{owner}' objects doesn't apply to a '{given}' object")
            }
        }
    }

    #[inline(always)]
    pub fn convert<'a, T: FromArg<'a>>(&self, value: &'a Value, index: usize) -> PyResult<T> {
        T::from_arg(value)?.ok_or_else(|| self.wrong_type(value, index, T::expected))
    }

    #[cold]
    fn wrong_type(&self, given: &Value, index: usize, expected: fn() -> String) -> Raised {
        let parameter = self.parameters.names.split(' ').nth(index).unwrap_or_default();
        // The functions of `os` word it differently.
        if expected().contains("os.PathLike") {
            return type_error!("{}: {parameter} should be {}, not {}", self.name, expected(), given.type_name());
        }
        let which = match index < self.parameters.positional_only.into() {
            _ if self.kind == BuiltinKind::Setter => {
                return type_error!("{} must be set to a {} object", self.name, expected());
            }
            true if self.takes_just_one() => String::new(),
            true => format!(" {}", index + 1),
            false => format!(" '{parameter}'"),
        };
        let given = if given.is_none() { "None".into() } else { given.type_name() };
        type_error!("{}() argument{which} must be {}, not {given}", self.short_name(), expected())
    }

    fn is_constructor(&self) -> bool {
        matches!(self.name, "__new__" | "__init__")
    }

    fn takes_just_one(&self) -> bool {
        let parameters = self.parameters;
        (parameters.required, parameters.positional_only, parameters.rest) == (1, 1, Rest::Nothing)
            && !parameters.names.contains(' ')
            && !(self.is_constructor() || parameters.counted_errors)
    }

    fn short_name(&self) -> String {
        self.owner_class()
            .filter(|_| self.is_constructor())
            .map_or_else(|| self.name.into(), |class| class.name().to_string())
    }

    fn callee(&self) -> String {
        if self.name == UNNAMED { UNNAMED.into() } else { format!("{}()", self.short_name()) }
    }

    fn long_name(&self) -> String {
        match self.module() {
            _ if self.is_constructor() || self.parameters.counted_errors => self.short_name(),
            None | Some("builtins") => self.qualified_name(),
            Some(module) => format!("{module}.{}", self.name),
        }
    }

    /// Puts each argument in its parameter's place. `values` begins with the receiver, if there is one.
    #[inline(never)]
    pub fn bind<'a>(
        &self,
        values: &'a [Value],
        names: Option<&'a Tuple>,
        bound: &mut [Option<&'a Value>],
    ) -> PyResult<()> {
        let (parameters, args) = (self.parameters, Args::new(values, names));
        let Some(positional) = args.positional().get(usize::from(self.kind >= BuiltinKind::New)..) else {
            return Err(self.wrong_receiver(None));
        };
        let (most, first_named) = (usize::from(parameters.positional), usize::from(parameters.positional_only));
        bound[..most].iter_mut().zip(positional).for_each(|(place, value)| *place = Some(value));
        let is_missing =
            |bound: &[Option<_>], index: usize| bound[index].is_none() && parameters.required >> index & 1 != 0;
        let too_many = positional.len() > most && parameters.rest == Rest::Nothing;
        if first_named == bound.len() {
            if names.is_some() && parameters.rest != Rest::Everything && !self.leaves_keywords_to_subclass(values) {
                return Err(self.unwanted_keywords());
            }
            let too_few = (0..most).any(|index| is_missing(bound, index));
            return if too_many || too_few { Err(self.wrong_count(positional.len())) } else { Ok(()) };
        }
        if too_many || (0..first_named).any(|index| is_missing(bound, index)) {
            return Err(self.wrong_count_with_keywords(positional.len(), args.keywords().count(), bound.len()));
        }
        let mut misplaced = None;
        for (name, value) in args.keywords() {
            let mut known = parameters.names.as_bytes().split(|&byte| byte == b' ');
            match known
                .position(|known| name.is_ascii() && name.raw_bytes() == known)
                .filter(|&index| index >= first_named)
            {
                Some(index) if bound[index].is_none() => bound[index] = Some(value),
                index => misplaced = misplaced.or(Some((name, index))),
            }
        }
        let missing = (0..bound.len()).find(|&index| is_missing(bound, index));
        let given = positional.len() + args.keywords().count();
        let callee = || self.callee();
        Err(match (missing, misplaced) {
            (None, None) => return Ok(()),
            _ if given > bound.len() && parameters.rest == Rest::Nothing => {
                self.wrong_count_with_keywords(positional.len(), given - positional.len(), bound.len())
            }
            (Some(index), _) => {
                let name = parameters.names.split(' ').nth(index).unwrap_or_default();
                type_error!("{} missing required argument '{name}' (pos {})", callee(), index + 1)
            }
            (_, Some((name, Some(index)))) => {
                type_error!("argument for {} given by name ('{name}') and position ({})", callee(), index + 1)
            }
            (_, Some((name, None))) => type_error!(
                "'{name}' is an invalid keyword argument for {}",
                if self.name == UNNAMED { "this function".into() } else { callee() }
            ),
        })
    }

    /// A subclass that overrides one half of construction may take keywords that the other half ignores.
    fn leaves_keywords_to_subclass(&self, values: &[Value]) -> bool {
        let (class, other_half) = match (self.name, values.first()) {
            ("__new__", Some(class)) => (class.exact::<Class>(), Special::Init),
            ("__init__", Some(instance)) => (Some(instance.class()), Special::New),
            _ => return false,
        };
        class.and_then(|class| class.special(other_half)).is_some_and(|method| method.as_builtin().is_none())
    }

    #[cold]
    fn unwanted_keywords(&self) -> Raised {
        match self.kind {
            BuiltinKind::SlotWrapper if !self.is_constructor() => {
                type_error!("wrapper {}() takes no keyword arguments", self.name)
            }
            _ => type_error!("{}() takes no keyword arguments", self.long_name()),
        }
    }

    #[cold]
    fn wrong_count(&self, given: usize) -> Raised {
        let parameters = self.parameters;
        let (least, most) = (parameters.required.count_ones() as usize, usize::from(parameters.positional));
        let (bound, wanted) = match given < least {
            _ if least == most && parameters.rest == Rest::Nothing => ("", least),
            true => ("at least ", least),
            false => ("at most ", most),
        };
        let (name, s) = (self.short_name(), plural(wanted));
        if self.kind == BuiltinKind::Setter {
            type_error!("{name} may not be deleted")
        } else if parameters.counted_errors {
            let bound = if bound.is_empty() { "exactly " } else { bound };
            type_error!("{name}() takes {bound}{wanted} argument{s} ({given} given)")
        } else if self.kind == BuiltinKind::SlotWrapper && !self.is_constructor() {
            type_error!("{}expected {bound}{wanted} argument{s}, got {given}", if most > 1 { " " } else { "" })
        } else if most == 0 && !self.is_constructor() {
            type_error!("{}() takes no arguments ({given} given)", self.long_name())
        } else if self.takes_just_one() {
            type_error!("{}() takes exactly one argument ({given} given)", self.long_name())
        } else {
            type_error!("{name} expected {bound}{wanted} argument{s}, got {given}")
        }
    }

    #[cold]
    fn wrong_count_with_keywords(&self, positional: usize, keywords: usize, count: usize) -> Raised {
        let (parameters, name) = (self.parameters, self.callee());
        let most = usize::from(parameters.positional);
        let least = (parameters.required.trailing_ones() as usize).min(most);
        if positional + keywords > count && parameters.rest == Rest::Nothing {
            let kind = if positional == 0 { "keyword " } else { "" };
            return type_error!(
                "{name} takes at most {count} {kind}argument{} ({} given)",
                plural(count),
                positional + keywords
            );
        }
        let (bound, wanted) = match positional > most {
            true if most == 0 => return type_error!("{name} takes no positional arguments"),
            true => (if least < most { "at most" } else { "exactly" }, most),
            false => {
                let wanted = least.min(parameters.positional_only.into());
                (if wanted < most { "at least" } else { "exactly" }, wanted)
            }
        };
        type_error!("{name} takes {bound} {wanted} positional argument{} ({positional} given)", plural(wanted))
    }
}

//! The interned signature of a callable value, and the one call helper, which every call of a Python function shares.

use std::collections::HashMap;

use nilpy_ir::core::Parameters;

use super::Function;
use super::staging::Staging;
use crate::prelude::*;

/// How arguments bind to parameters. Equal signatures are one record, which is never freed.
pub struct Signature {
    pub parameters: Parameters,
    /// Of the positional and keyword-only parameters, interned.
    pub names: Box<[Ref<Str>]>,
}

type Key = (Parameters, Vec<usize>);

impl Signature {
    pub fn intern(parameters: Parameters, names: Box<[Ref<Str>]>) -> &'static Self {
        static INTERNED: Global<RefCell<HashMap<Key, &'static Signature, rustc_hash::FxBuildHasher>>> =
            Global::new(RefCell::new(HashMap::with_hasher(rustc_hash::FxBuildHasher)));
        let key = (parameters, names.iter().map(Ref::address).collect());
        INTERNED.borrow_mut().entry(key).or_insert_with(|| Box::leak(Box::new(Self { parameters, names })))
    }

    fn positional(&self) -> usize {
        self.parameters.positional as usize
    }

    /// The parameter that a keyword argument is for.
    #[inline]
    fn find(&self, keyword: &Str) -> Option<usize> {
        let first = self.parameters.positional_only as usize;
        let names = || self.names[first..].iter();
        // Two interned strings are equal only if they are one.
        let found = names().position(|name| name.is(keyword) || !keyword.is_interned() && **name == *keyword);
        found.map(|index| first + index)
    }
}

/// Calls a `Def` or a `Closure`, with `receiver` first if there is one.
#[inline(never)]
pub fn call_function(callee: &Value, receiver: Option<&Value>, args: Args) -> PyResult {
    #[inline(never)]
    fn with_any_arguments(callee: &Value, receiver: Option<&Value>, args: Args) -> PyResult {
        call_function_releasing(callee, receiver, args, || ())
    }
    // Keys, operators and most other callbacks take one value or two.
    match (callee.exact::<Function>().filter(|_| args.names.is_none()), receiver, args.values) {
        (Some(function), Some(only), []) | (Some(function), None, [only]) if function.takes_exactly(1) => {
            function.enter_with(callee, [only])
        }
        (Some(function), Some(first), [second]) | (Some(function), None, [first, second])
            if function.takes_exactly(2) =>
        {
            function.enter_with(callee, [first, second])
        }
        _ => with_any_arguments(callee, receiver, args),
    }
}

/// `release` runs once the arguments are bound, so that the callee can be their last owner, as in CPython.
#[inline(always)]
pub(super) fn call_function_releasing(
    callee: &Value,
    receiver: Option<&Value>,
    args: Args,
    release: impl FnOnce(),
) -> PyResult {
    let function: &Function = callee.exact().expect("the callee is a function");
    let given = args.values.len() + usize::from(receiver.is_some());
    let needs_no_binding = args.names.is_none() && function.takes_exactly(given);
    let count = if needs_no_binding { given } else { function.routine.get().parameter_count() };
    Staging::with_room(count, |parameters| {
        if needs_no_binding {
            push_positional(receiver, args.values, parameters);
        } else if args.names.is_none()
            && function.takes_exactly(count)
            && let Some(defaults) = function.defaults.get().filter(|_| given < count)
            && let Some(first) = (given + defaults.len()).checked_sub(count)
        {
            push_positional(receiver, args.values, parameters);
            push_positional(None, &defaults[first..], parameters);
        } else {
            bind(function, receiver, args, parameters)?;
        }
        release();
        function.enter(callee, parameters)
    })
}

/// Calls a function that only collects its arguments, as a decorator's wrapper does, without taking them apart.
#[inline]
pub(super) fn pass_on(callee: &Value, arguments: &Ref<Tuple>, keywords: Option<&Dict>) -> Option<PyResult> {
    let function: &Function = callee.exact()?;
    let Signature { parameters: Parameters { star, double_star, .. }, names } = function.signature();
    let are_taken = |keywords: &Dict| keywords.keys().all(|key| *double_star && key.tag() == Tag::Str);
    (names.is_empty() && *star && keywords.is_none_or(are_taken)).then(|| {
        Staging::with_room(1 + usize::from(*double_star), |parameters| {
            parameters.push(arguments.into());
            if *double_star {
                parameters.push(keywords.map_or_else(Dict::new, Dict::copy).into());
            }
            function.enter(callee, parameters)
        })
    })
}

#[inline(always)]
fn push_positional(receiver: Option<&Value>, values: &[Value], parameters: &mut Staging) {
    if let Some(receiver) = receiver {
        parameters.push(receiver.clone());
    }
    for value in values {
        parameters.push(value.clone());
    }
}

/// Checks the number of arguments, binds keywords and fills in defaults.
#[inline(never)]
fn bind(function: &Function, receiver: Option<&Value>, args: Args, parameters: &mut Staging) -> PyResult<()> {
    let (signature, positional) = (function.signature(), args.positional());
    let given = positional.len() + usize::from(receiver.is_some());
    let argument = |index: usize| match receiver {
        Some(receiver) => positional.get(index.wrapping_sub(1)).unwrap_or(receiver).clone(),
        None => positional[index].clone(),
    };
    let others = signature.parameters.double_star.then(Dict::new);
    parameters.fill(signature.names.len(), |bound| {
        let mut filled = given.min(signature.positional());
        for (index, parameter) in bound[..filled].iter_mut().enumerate() {
            *parameter = Some(argument(index));
        }
        if let Some(names) = args.names {
            filled += bind_keywords(function, signature, args, names, bound, others.as_deref())?;
        }
        if given > signature.positional() && !signature.parameters.star {
            return Err(too_many_positional(function, given, bound));
        }
        if filled < bound.len() { fill_defaults(function, signature, bound) } else { Ok(()) }
    })?;
    if signature.parameters.star {
        let first = signature.positional();
        parameters.push(Tuple::from_fn(given.saturating_sub(first), |index| argument(first + index)).into());
    }
    if let Some(others) = others {
        parameters.push(others.into());
    }
    Ok(())
}

/// Gives how many parameters it has filled. `others` is for `**kwargs`.
#[inline(always)]
fn bind_keywords(
    function: &Function,
    signature: &Signature,
    args: Args,
    names: &[Value],
    bound: &mut [Option<Value>],
    others: Option<&Dict>,
) -> PyResult<usize> {
    let mut filled = 0;
    for (key, value) in names.iter().zip(&args.values[args.values.len() - names.len()..]) {
        let keyword: &Str = key.to()?;
        match (signature.find(keyword), others) {
            (Some(index), _) if bound[index].is_some() => {
                return Err(type_error!(
                    "{}() got multiple values for argument '{keyword}'",
                    function.qualified_name()
                ));
            }
            (Some(index), _) => (bound[index], filled) = (Some(value.clone()), filled + 1),
            (None, Some(others)) => others.set(key, value.clone())?,
            (None, None) => return Err(unexpected_keyword(function, args, keyword)),
        }
    }
    Ok(filled)
}

#[inline(always)]
fn fill_defaults(function: &Function, signature: &Signature, bound: &mut [Option<Value>]) -> PyResult<()> {
    let (positional, keyword_only) = bound.split_at_mut(signature.positional());
    let (positional_names, keyword_names) = signature.names.split_at(signature.positional());
    if let Some(defaults) = function.defaults.get() {
        for (parameter, default) in positional.iter_mut().rev().zip(defaults.iter().rev()) {
            parameter.get_or_insert_with(|| default.clone());
        }
    }
    check_complete(function, "positional", positional, positional_names)?;
    if let Some(defaults) = function.keyword_defaults.get() {
        for (parameter, name) in keyword_only.iter_mut().zip(keyword_names).filter(|(parameter, _)| parameter.is_none())
        {
            *parameter = defaults.get_str(name);
        }
    }
    check_complete(function, "keyword-only", keyword_only, keyword_names)
}

#[inline]
fn check_complete(function: &Function, kind: &str, values: &[Option<Value>], names: &[Ref<Str>]) -> PyResult<()> {
    if values.iter().all(Option::is_some) { Ok(()) } else { Err(missing_arguments(function, kind, values, names)) }
}

#[cold]
fn missing_arguments(function: &Function, kind: &str, values: &[Option<Value>], names: &[Ref<Str>]) -> Raised {
    let missing: Vec<_> =
        names.iter().zip(values).filter(|(_, value)| value.is_none()).map(|(name, _)| format!("'{name}'")).collect();
    let listed = match &missing[..] {
        [leading @ .., _, _] if !leading.is_empty() => {
            format!("{}, and {}", missing[..missing.len() - 1].join(", "), missing[missing.len() - 1])
        }
        _ => missing.join(" and "),
    };
    let count = missing.len();
    type_error!("{}() missing {count} required {kind} argument{}: {listed}", function.qualified_name(), plural(count))
}

#[cold]
fn too_many_positional(function: &Function, given: usize, bound: &[Option<Value>]) -> Raised {
    let most = function.signature().positional();
    let takes = match function.defaults.get().map_or(0, |defaults| defaults.len()) {
        0 => format!("{most} positional argument{}", plural(most)),
        defaults => format!("from {} to {most} positional arguments", most as isize - defaults as isize),
    };
    let given = match bound[most..].iter().flatten().count() {
        0 => format!("{given} {}", if given == 1 { "was" } else { "were" }),
        keywords => {
            format!(
                "{given} positional argument{} (and {keywords} keyword-only argument{}) were",
                plural(given),
                plural(keywords)
            )
        }
    };
    type_error!("{}() takes {takes} but {given} given", function.qualified_name())
}

#[cold]
fn unexpected_keyword(function: &Function, args: Args, keyword: &Str) -> Raised {
    let (signature, name) = (function.signature(), function.qualified_name());
    let positional_only = signature.names[..signature.parameters.positional_only as usize].iter().map(Ref::to_string);
    match positional_only.filter(|parameter| args.keyword(parameter).is_some()).collect::<Vec<_>>().join(", ") {
        misused if misused.is_empty() => type_error!("{name}() got an unexpected keyword argument '{keyword}'"),
        misused => type_error!("{name}() got some positional-only arguments passed as keyword arguments: '{misused}'"),
    }
}

pub(super) fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// Calls anything. `release` lets go of the caller's references to the arguments: before a function starts, as CPython
/// hands those to its frame, and otherwise after a call that succeeds.
#[inline(always)]
pub fn call_releasing(callee: &Value, args: Args, release: impl FnOnce()) -> PyResult {
    let (function, bound) =
        callee.exact::<super::Method>().map_or((callee, None), |it| (&it.function, Some(&it.receiver)));
    if function.exact::<Function>().is_some() {
        return call_function_releasing(function, bound, args, release);
    }
    call_with(callee, args).inspect(|_| release())
}

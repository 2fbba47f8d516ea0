//! Exception groups, and what `except*` does with them.

use super::*;
use crate::core::state::{RecursionGuard, THREAD};
use crate::prelude::*;

const MESSAGE: usize = FIRST_MEMBER;
const EXCEPTIONS: usize = FIRST_MEMBER + 1;

pub struct BaseExceptionGroup;
pub struct ExceptionGroup;

type Matcher<'a> = &'a mut dyn FnMut(&Value) -> PyResult<bool>;

/// The exceptions in a group; none for any other exception.
pub fn group_members(exception: &Value) -> Option<Ref<Tuple>> {
    exception
        .exact::<Instance>()
        .filter(|_| exception.is_instance_of(BaseExceptionGroup::class()))?
        .member(EXCEPTIONS)
        .downcast_ref()
}

fn new_group(exceptions: Value) -> PyResult {
    call(&BaseExceptionGroup::class().as_value(), &["".into(), exceptions])
}

/// A group like the original with only these exceptions, or `None` for none.
fn subset(original: &Value, exceptions: Vec<Value>) -> PyResult {
    if exceptions.is_empty() {
        return Ok(Value::NONE);
    }
    let group = call_method(original, name!("derive"), &[exceptions.into()])?;
    if group_members(&group).is_none() {
        return Err(type_error!("derive must return an instance of BaseExceptionGroup"));
    }
    Exception::set_traceback(&group, Exception::traceback(original));
    Exception::set_context(&group, Exception::context(original));
    Exception::set_cause(&group, Exception::cause(original));
    if let Some(notes) = get_optional_attr(original, name!("__notes__"))?.filter(is_sequence) {
        set_attr(&group, name!("__notes__"), to_list(&notes)?.into())?;
    }
    Ok(group)
}

/// What matches and, if it is wanted, the rest. Either may be `None`.
fn split(exception: &Value, matches: Matcher, wants_rest: bool) -> PyResult<(Value, Value)> {
    if matches(exception)? {
        return Ok((exception.clone(), Value::NONE));
    }
    let Some(members) = group_members(exception) else {
        return Ok((Value::NONE, wants_rest.then_some(exception).into()));
    };
    let _guard = RecursionGuard::enter(" in exceptiongroup_split_recursive")?;
    let (mut matched, mut rest) = (Vec::new(), Vec::new());
    for member in members.iter() {
        let parts = split(member, matches, wants_rest)?;
        matched.extend(parts.0.non_none().cloned());
        rest.extend(parts.1.non_none().cloned());
    }
    Ok((subset(exception, matched)?, subset(exception, rest)?))
}

fn listed(classes: &Value) -> &[Value] {
    classes.downcast::<Tuple>().map_or(std::slice::from_ref(classes), |classes| classes)
}

fn is_of_any(exception: &Value, classes: &Value) -> bool {
    listed(classes).iter().filter_map(Value::exact).any(|class| exception.is_instance_of(class))
}

fn split_by_condition(group: &Value, condition: &Value, wants_rest: bool) -> PyResult<(Value, Value)> {
    if is_callable(condition) && !condition.is_a::<Class>() {
        return split(group, &mut |exception| truth(&call1(condition, exception)?), wants_rest);
    }
    if !listed(condition).iter().all(is_exception_class) {
        return Err(type_error!("expected a function, exception type or tuple of exception types"));
    }
    split(group, &mut |exception| Ok(is_of_any(exception, condition)), wants_rest)
}

/// The test of an `except` clause.
pub fn clause_matches(exception: &Value, classes: &Value) -> PyResult<bool> {
    if !listed(classes).iter().all(is_exception_class) {
        return Err(type_error!("catching classes that do not inherit from BaseException is not allowed"));
    }
    Ok(is_of_any(exception, classes))
}

/// The test of an `except*` clause: what matched, which is now being handled, and the rest. Either may be `None`.
pub fn split_group(exception: &Value, classes: &Value) -> PyResult<(Value, Value)> {
    let is_whole = clause_matches(exception, classes)?;
    if listed(classes)
        .iter()
        .filter_map(Value::exact::<Class>)
        .any(|class| class.is_subclass(BaseExceptionGroup::class()))
    {
        return Err(type_error!("catching ExceptionGroups with except* is not allowed. Use except instead."));
    }
    let (matched, rest) = match (is_whole, group_members(exception).is_some()) {
        (true, true) => (exception.clone(), Value::NONE),
        (true, false) => (new_group(tuple![exception])?, Value::NONE),
        (false, true) => match &to_tuple(&call_method(exception, name!("split"), args![classes])?)?[..] {
            [matched, rest, ..] if !matched.is_none() => (matched.clone(), rest.clone()),
            _ => (Value::NONE, exception.clone()),
        },
        (false, false) => (Value::NONE, exception.clone()),
    };
    if !matched.is_none() {
        THREAD.handled.set(Some(matched.clone()));
    }
    Ok((matched, rest))
}

fn add_leaves(exception: &Value, leaves: &mut Vec<Value>) {
    match group_members(exception) {
        Some(members) => members.iter().for_each(|member| add_leaves(member, leaves)),
        None => leaves.push(exception.clone()),
    }
}

/// What leaves a `try` with `except*`, or `None`: from what its clauses raised, then what none of them matched.
pub fn merge_group(original: &Value, outcomes: &[Value]) -> PyResult {
    let outcomes = outcomes.iter().filter(|outcome| !outcome.is_none());
    if group_members(original).is_none() {
        return Ok(outcomes.into_iter().next().into());
    }
    let is_reraised = |outcome| {
        [Exception::traceback, Exception::cause, Exception::context]
            .iter()
            .all(|part| part(outcome).is(&part(original)))
    };
    let (mut fresh, mut leaves) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        if is_reraised(outcome) { add_leaves(outcome, &mut leaves) } else { fresh.push(outcome.clone()) }
    }
    let (reraised, _) = split(original, &mut |exception| Ok(leaves.iter().any(|leaf| leaf.is(exception))), false)?;
    if fresh.is_empty() {
        return Ok(reraised);
    }
    fresh.extend(reraised.non_none().cloned());
    new_group(fresh.into())
}

#[class("BaseExceptionGroup", base = BaseException, members("message", "exceptions"), frozen, generic, subclassable)]
impl BaseExceptionGroup {
    fn __new__(cls: &Class, args: Args) -> PyResult<Ref<Instance>> {
        let [message, exceptions] = args.positional() else {
            return Err(type_error!(
                "BaseExceptionGroup.__new__() takes exactly 2 arguments ({} given)",
                args.positional().len()
            ));
        };
        if !message.is_a::<Str>() {
            return Err(type_error!(
                "BaseExceptionGroup.__new__() argument 1 must be str, not {}",
                if message.is_none() { "None".into() } else { message.type_name() }
            ));
        }
        if !is_sequence(exceptions) {
            return Err(type_error!("second argument (exceptions) must be a sequence"));
        }
        let exceptions = to_tuple(exceptions)?;
        if exceptions.is_empty() {
            return Err(value_error!("second argument (exceptions) must be a non-empty sequence"));
        }
        if let Some(at) = exceptions.iter().position(|item| !is_exception(item)) {
            return Err(value_error!("Item {at} of second argument (exceptions) is not an exception"));
        }
        let class = match exceptions.iter().all(|item| item.is_instance_of(Exception::class())) {
            true if cls.is(Self::class()) => ExceptionGroup::class(),
            false if cls.is(ExceptionGroup::class()) => {
                return Err(type_error!("Cannot nest BaseExceptions in an ExceptionGroup"));
            }
            false if cls.is_subclass(Exception::class()) => {
                return Err(type_error!("Cannot nest BaseExceptions in '{}'", cls.full_name()));
            }
            _ => cls,
        };
        let group = BaseException::create(class, args.positional());
        detailed::set_members(&group, MESSAGE, [message, &exceptions.into()]);
        Ok(group)
    }

    fn __str__(this: &Instance) -> PyResult<String> {
        let count = length(&this.member(EXCEPTIONS))?;
        Ok(format!("{} ({count} sub-exception{})", to_str(&this.member(MESSAGE))?, if count > 1 { "s" } else { "" }))
    }

    fn derive(this: &Instance, exceptions: Value) -> PyResult {
        call(&Self::class().as_value(), &[this.member(MESSAGE), exceptions])
    }

    fn split(this: &Value, condition: &Value) -> PyResult<(Value, Value)> {
        split_by_condition(this, condition, true)
    }

    fn subgroup(this: &Value, condition: &Value) -> PyResult {
        Ok(split_by_condition(this, condition, false)?.0)
    }
}

#[class("ExceptionGroup", base = BaseExceptionGroup, mixin = Exception, members(), subclassable)]
impl ExceptionGroup {}

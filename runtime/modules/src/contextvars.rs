//! `_contextvars`.

use nilpy_runtime::core::state::THREAD;
use nilpy_runtime::exceptions::{LookupError, key_error};
use nilpy_runtime::prelude::*;

#[derive(Trace)]
pub struct Context {
    /// Never changed in place, so copies and iterators share it.
    values: Field<Ref<Dict>>,
    is_entered: Cell<bool>,
}

impl Context {
    fn with(values: Ref<Dict>) -> Self {
        Self { values: values.into(), is_entered: false.into() }
    }

    fn current() -> Ref<Self> {
        THREAD
            .context
            .get_or_insert_with(|| Self::with(Dict::new()).into())
            .downcast_ref()
            .expect("only a context is put there")
    }

    fn store(&self, variable: &Value, value: Option<Value>) -> PyResult<Option<Value>> {
        let values = self.values.get().copy();
        let old = values.remove(variable)?;
        value.map(|value| values.set(variable, value)).transpose()?;
        self.values.set(values);
        Ok(old)
    }

    fn lookup(&self, variable: &Value) -> PyResult<Option<Value>> {
        if !variable.is_a::<ContextVar>() {
            return Err(type_error!("a ContextVar key was expected, got {}", repr(variable)?));
        }
        self.values.get().get(variable)
    }
}

#[class("_contextvars.Context", weakref)]
impl Context {
    fn __new__(args: Args) -> PyResult<Self> {
        if args.values.is_empty() {
            Ok(Self::with(Dict::new()))
        } else {
            Err(type_error!("Context() does not accept any arguments"))
        }
    }

    fn __len__(&self) -> usize {
        self.values.get().len()
    }

    fn __iter__(&self) -> PyResult {
        iter(&self.values.get().into())
    }

    fn __getitem__(&self, variable: &Value) -> PyResult {
        self.lookup(variable)?.ok_or_else(|| key_error(variable))
    }

    fn __contains__(&self, variable: &Value) -> PyResult<bool> {
        Ok(self.lookup(variable)?.is_some())
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| self.values.get().equals(&other.values.get()))
    }

    fn get(&self, variable: &Value, default: Option<Value>) -> PyResult<Option<Value>> {
        Ok(self.lookup(variable)?.or(default))
    }

    fn keys(&self) -> PyResult {
        call_method(&self.values.get().into(), name!("keys"), &[])
    }

    fn values(&self) -> PyResult {
        call_method(&self.values.get().into(), name!("values"), &[])
    }

    fn items(&self) -> PyResult {
        call_method(&self.values.get().into(), name!("items"), &[])
    }

    fn copy(&self) -> Self {
        Self::with(self.values.get())
    }

    fn run(&self, this: &Value, args: Args) -> PyResult {
        let function =
            args.positional().first().ok_or_else(|| type_error!("run() missing 1 required positional argument"))?;
        if self.is_entered.replace(true) {
            return Err(runtime_error!("cannot enter context: {} is already entered", repr(this)?));
        }
        let outer = THREAD.context.replace(Some(this.clone()));
        let result = call_with(function, args.skip(1));
        THREAD.context.set(outer);
        self.is_entered.set(false);
        result
    }
}

#[derive(Trace)]
pub struct ContextVar {
    name: Value,
    default: Option<Value>,
}

impl ContextVar {
    pub fn named(name: &str) -> Value {
        Self { name: name.into(), default: None }.into()
    }

    /// What a variable is set to in the current context.
    pub fn value_of(variable: &Value) -> PyResult<Option<Value>> {
        Context::current().lookup(variable)
    }
}

#[class("_contextvars.ContextVar", generic)]
impl ContextVar {
    fn __new__(name: Value, #[keyword] default: Option<Value>) -> PyResult<Self> {
        if !name.is_a::<Str>() {
            return Err(type_error!("context variable name must be a str"));
        }
        hash(&name).map(|_| Self { name, default })
    }

    fn __repr__(&self, this: &Value) -> PyResult<String> {
        let default = self.default.as_ref().map(|default| Ok(format!(" default={}", repr(default)?))).transpose()?;
        Ok(format!("<ContextVar name={}{} at {:#x}>", repr(&self.name)?, default.unwrap_or_default(), this.id()))
    }

    fn get(&self, this: &Value, default: Option<Value>) -> PyResult {
        Self::value_of(this)?
            .or(default)
            .or_else(|| self.default.clone())
            .ok_or_else(|| LookupError::raise(args![this]))
    }

    pub fn set(this: Value, value: Value) -> PyResult<Token> {
        let context = Context::current();
        Ok(Token { old: context.store(&this, Some(value))?, context, variable: this, is_used: false.into() })
    }

    fn reset(this: &Value, given: &Value) -> PyResult<()> {
        let Some(token) = given.exact::<Token>() else {
            return Err(type_error!("expected an instance of Token, got {}", repr(given)?));
        };
        if token.is_used.get() {
            return Err(runtime_error!("{} has already been used once", repr(given)?));
        }
        if !token.variable.is(this) {
            return Err(value_error!("{} was created by a different ContextVar", repr(given)?));
        }
        if token.context.address() != Context::current().address() {
            return Err(value_error!("{} was created in a different Context", repr(given)?));
        }
        token.is_used.set(true);
        token.context.store(this, token.old.clone()).map(drop)
    }

    #[getter]
    fn name(&self) -> &Value {
        &self.name
    }
}

#[derive(Trace)]
struct Missing;

#[class("Token.MISSING")]
impl Missing {
    fn __repr__(&self) -> &'static str {
        "<Token.MISSING>"
    }
}

#[derive(Trace)]
pub struct Token {
    context: Ref<Context>,
    variable: Value,
    old: Option<Value>,
    is_used: Cell<bool>,
}

#[class("_contextvars.Token", generic, unhashable)]
impl Token {
    fn __new__(_args: Args) -> PyResult {
        Err(runtime_error!("Tokens can only be created by ContextVars"))
    }

    fn __repr__(&self, this: &Value) -> PyResult<String> {
        Ok(format!(
            "<Token{} var={} at {:#x}>",
            if self.is_used.get() { " used" } else { "" },
            repr(&self.variable)?,
            this.id()
        ))
    }

    #[constant]
    fn MISSING() -> Missing {
        Missing
    }

    #[getter]
    fn var(&self) -> &Value {
        &self.variable
    }

    #[getter]
    fn old_value(&self) -> Option<Value> {
        self.old.clone().or_else(|| Self::class().lookup(name!("MISSING")))
    }
}

pub struct ContextVars;

#[module("_contextvars", classes(Context, ContextVar, Token))]
impl ContextVars {
    fn copy_context() -> Context {
        Context::current().copy()
    }
}

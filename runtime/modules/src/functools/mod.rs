//! `_functools`.

mod lru_cache;

use nilpy_runtime::exceptions::TypeError;
use nilpy_runtime::prelude::*;

/// Ends the `repr` of a call, after its positional arguments.
pub fn push_keywords(text: &mut StrBuilder, keywords: Option<&Dict>) -> PyResult<()> {
    for (name, value) in keywords.into_iter().flat_map(Dict::iter) {
        write!(text, ", {}=", to_str(&name)?);
        text.push_repr(&value)?;
    }
    text.push(')');
    Ok(())
}

#[derive(Trace)]
pub struct Partial {
    function: Field,
    positional: Field<Ref<Tuple>>,
    keywords: Field<Ref<Dict>>,
    dict: Field<Option<Ref<Dict>>>,
}

impl Partial {
    /// Its keywords, overridden by those of a call.
    fn keywords_with(&self, args: Args) -> Ref<Dict> {
        let keywords = self.keywords.get().copy();
        args.keywords().for_each(|(name, value)| keywords.set_str(name, value));
        keywords
    }
}

#[class("functools.partial", frozen, dict = dict, weakref, subclassable, generic)]
impl Partial {
    fn __new__(args: Args) -> PyResult<Self> {
        let [function, positional @ ..] = args.positional() else {
            return Err(type_error!("type 'partial' takes at least one argument"));
        };
        let inner = function
            .downcast::<Self>()
            .filter(|inner| !inner.dict.is_set() && function.class().inherits(Special::Call, Self::class()));
        let (function, positional, keywords) = match inner {
            Some(inner) => {
                (inner.function.get(), [&inner.positional.get()[..], positional].concat(), inner.keywords_with(args))
            }
            None if is_callable(function) => (function.clone(), positional.to_vec(), args.keyword_dict()),
            None => return Err(type_error!("the first argument must be callable")),
        };
        Ok(Self {
            function: function.into(),
            positional: Tuple::from_vec(positional).into(),
            keywords: keywords.into(),
            dict: Field::default(),
        })
    }

    fn __call__(&self, args: Args) -> PyResult {
        let (function, positional) = (self.function.get(), self.positional.get());
        match &positional[..] {
            _ if !self.keywords.get().is_empty() => call_with_dict(
                &function,
                &[&positional[..], args.positional()].concat(),
                Some(&self.keywords_with(args)),
            ),
            [only] => call_on(&function, only, args),
            several => call_with(&function, Args::new(&[several, args.values].concat(), args.names)),
        }
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        guarded_repr(this, "...", |text| {
            let positional = [&[self.function.get()], &self.positional.get()[..]].concat();
            text.push_reprs(&format!("{}(", this.type_name()), &mut positional.into_iter(), "")?;
            push_keywords(text, Some(&self.keywords.get()))
        })
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![
            this.class(),
            tuple![self.func()],
            tuple![self.func(), self.args(), self.keywords.get(), self.dict.get()]
        ]
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        let is_dict = |value: &Value| value.is_none() || value.is_a::<Dict>();
        match state.downcast::<Tuple>().map(|state| &state[..]) {
            Some([function, positional, keywords, dict])
                if is_callable(function) && positional.is_a::<Tuple>() && is_dict(keywords) && is_dict(dict) =>
            {
                self.positional.set(to_tuple(positional)?);
                self.keywords.set(
                    Ref::from_exact(keywords).or_else(|| keywords.downcast().map(Dict::copy)).unwrap_or_else(Dict::new),
                );
                self.function.set(function.clone());
                self.dict.set(dict.downcast_ref());
                Ok(())
            }
            _ => Err(type_error!("invalid partial state")),
        }
    }

    #[getter]
    fn func(&self) -> Value {
        self.function.get()
    }

    #[getter]
    fn args(&self) -> Ref<Tuple> {
        self.positional.get()
    }

    #[getter]
    fn keywords(&self) -> Ref<Dict> {
        self.keywords.get()
    }
}

#[derive(Trace)]
struct KeyWrapper {
    comparison: Value,
    object: Field<Option<Value>>,
}

#[class("functools.KeyWrapper")]
impl KeyWrapper {
    fn __call__(&self, #[named] obj: Value) -> Self {
        Self { comparison: self.comparison.clone(), object: Some(obj).into() }
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        let other: &Self = other.exact().ok_or_else(|| type_error!("other argument must be K instance"))?;
        let (left, right) = self.object.get().zip(other.object.get()).ok_or_else(|| attribute_error!("object"))?;
        compare(op, &call(&self.comparison, &[left, right])?, &0.into())
    }

    #[getter]
    fn obj(&self) -> Option<Value> {
        self.object.get()
    }

    #[setter]
    fn set_obj(&self, object: Option<Value>) {
        self.object.set(object);
    }
}

pub struct Functools;

#[module("_functools", classes(Partial, lru_cache::LruCache))]
impl Functools {
    fn reduce(function: &Value, iterable: &Value, initial: Option<Value>) -> PyResult {
        let mut items = iterate(iterable)
            .catch::<TypeError>()?
            .ok_or_else(|| type_error!("reduce() arg 2 must support iteration"))?;
        let first = initial
            .map(Ok)
            .or_else(|| items.next())
            .ok_or_else(|| type_error!("reduce() of empty iterable with no initial value"))??;
        items.try_fold(first, |result, item| call(function, &[result, item?]))
    }

    fn cmp_to_key(#[named] mycmp: Value) -> Value {
        KeyWrapper { comparison: mycmp, object: Field::default() }.into()
    }
}

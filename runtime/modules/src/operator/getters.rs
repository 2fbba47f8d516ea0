//! `itemgetter`, `attrgetter` and `methodcaller`.

use nilpy_runtime::prelude::*;

fn describe(this: &Value, positional: &[Value], keywords: Option<&Dict>) -> PyResult {
    guarded_repr(this, &format!("{}(...)", this.type_name()), |text| {
        text.push_reprs(&format!("{}(", this.type_name()), &mut positional.iter().cloned(), "")?;
        crate::functools::push_keywords(text, keywords)
    })
}

fn only_argument<'a>(callee: &str, args: Args<'a>) -> PyResult<&'a Value> {
    args.reject_keywords(callee)?;
    if let [object] = args.values {
        Ok(object)
    } else {
        Err(type_error!("{callee} expected 1 argument, got {}", args.values.len()))
    }
}

fn at_least_one(callee: &str, arguments: &[Value]) -> PyResult<Ref<Tuple>> {
    if arguments.is_empty() {
        Err(type_error!("{callee} expected 1 argument, got 0"))
    } else {
        Ok(Tuple::from_slice(arguments))
    }
}

/// The one result, or a tuple of several.
#[inline]
fn get_each<T>(selectors: &[T], get: impl Fn(&T) -> PyResult) -> PyResult {
    if let [only] = selectors {
        get(only)
    } else {
        Ok(selectors.iter().map(get).collect::<PyResult<Ref<Tuple>>>()?.into())
    }
}

#[derive(Trace)]
pub struct ItemGetter(Ref<Tuple>);

#[class("operator.itemgetter")]
impl ItemGetter {
    fn __new__(keys: &[Value]) -> PyResult<Self> {
        at_least_one("itemgetter", keys).map(Self)
    }

    fn __call__(&self, args: Args) -> PyResult {
        let object = only_argument("itemgetter", args)?;
        get_each(&self.0, |key| get_item(object, key))
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        describe(this, &self.0, None)
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), &self.0]
    }
}

#[derive(Trace)]
pub struct AttrGetter {
    names: Ref<Tuple>,
    /// Each name, split at its dots.
    paths: Vec<Vec<(Ref<Str>, AttributeCache)>>,
}

#[class("operator.attrgetter")]
impl AttrGetter {
    fn __new__(names: &[Value]) -> PyResult<Self> {
        let path = |name: &Value| {
            let name: &Str = name.downcast().ok_or_else(|| type_error!("attribute name must be a string"))?;
            Ok(name.to_str().split('.').map(|part| (Str::interned(part), AttributeCache::new())).collect())
        };
        Ok(Self { names: at_least_one("attrgetter", names)?, paths: names.iter().map(path).collect::<PyResult<_>>()? })
    }

    fn __call__(&self, args: Args) -> PyResult {
        let object = only_argument("attrgetter", args)?;
        get_each(&self.paths, |path| {
            path.iter().try_fold(object.clone(), |object, (name, cache)| get_attr_cached(&object, name, cache))
        })
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        describe(this, &self.names, None)
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), &self.names]
    }
}

#[derive(Trace)]
pub struct MethodCaller {
    /// The method's name comes first.
    positional: Ref<Tuple>,
    keywords: Ref<Dict>,
}

#[class("operator.methodcaller")]
impl MethodCaller {
    fn __new__(args: Args) -> PyResult<Self> {
        match args.positional().first() {
            None => Err(type_error!("methodcaller needs at least one argument, the method name")),
            Some(name) if !name.is_a::<Str>() => Err(type_error!("method name must be a string")),
            Some(_) => Ok(Self { positional: Tuple::from_slice(args.positional()), keywords: args.keyword_dict() }),
        }
    }

    fn __call__(&self, args: Args) -> PyResult {
        let method = get_attr(only_argument("methodcaller", args)?, self.positional[0].to()?)?;
        call_with_dict(&method, &self.positional[1..], Some(&self.keywords))
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        describe(this, &self.positional, Some(&self.keywords))
    }

    fn __reduce__(&self) -> PyResult {
        if self.keywords.is_empty() {
            return Ok(tuple![Self::class(), &self.positional]);
        }
        let partial = crate::functools::Partial::class().as_value();
        let maker =
            call_with_dict(&partial, args![&Self::class().as_value(), &self.positional[0]], Some(&self.keywords))?;
        Ok(tuple![maker, Tuple::from_slice(&self.positional[1..])])
    }
}

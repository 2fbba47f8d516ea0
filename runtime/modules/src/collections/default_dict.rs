//! `defaultdict`.

use nilpy_runtime::exceptions::key_error;
use nilpy_runtime::prelude::*;

const FACTORY: usize = 0;

pub struct DefaultDict;

/// Another of the same class and factory, with a mapping's entries.
fn like(model: &Instance, entries: &Value) -> PyResult {
    call(&model.class().as_value(), args![&model.member(FACTORY), entries])
}

fn union(model: &Instance, left: &Value, right: &Value) -> PyResult {
    if !left.is_a::<Dict>() || !right.is_a::<Dict>() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let union = like(model, left)?;
    union.to::<&Dict>()?.merge(right).map(|()| union)
}

#[class("collections.defaultdict", base = Dict, members("default_factory"), subclassable, generic)]
impl DefaultDict {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        let factory = args.positional().first();
        if factory.is_some_and(|factory| !factory.is_none() && !is_callable(factory)) {
            return Err(type_error!("first argument must be callable or None"));
        }
        this.set_field(FACTORY, factory.into());
        this.as_value().to::<&Dict>()?.update_from("dict", args.skip(factory.is_some().into()))
    }

    fn __missing__(this: &Instance, key: &Value) -> PyResult {
        let value = call(this.member(FACTORY).non_none().ok_or_else(|| key_error(key))?, &[])?;
        set_item(&this.as_value(), key, value.clone()).map(|()| value)
    }

    fn __repr__(instance: &Instance, this: &Value) -> PyResult<String> {
        let (entries, factory) = (this.to::<&Dict>()?.__repr__(this)?, instance.member(FACTORY));
        let factory = if factory.is_none() {
            "None".into()
        } else {
            guarded_repr(&factory, "...", |text| text.push_repr(&factory))?
        };
        Ok(format!("{}({}, {})", this.class().name(), to_str(&factory)?, to_str(&entries)?))
    }

    fn __or__(this: &Instance, other: &Value) -> PyResult {
        union(this, &this.as_value(), other)
    }

    fn __ror__(this: &Instance, other: &Value) -> PyResult {
        union(this, other, &this.as_value())
    }

    #[alias("__copy__")]
    fn copy(this: &Instance) -> PyResult {
        like(this, &this.as_value())
    }

    fn __reduce__(this: &Instance) -> PyResult {
        let arguments: Ref<Tuple> = this.member(FACTORY).non_none().into_iter().collect();
        Ok(tuple![this.class(), arguments, (), (), iter(&call_method(&this.as_value(), name!("items"), &[])?)?])
    }
}

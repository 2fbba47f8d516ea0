//! `types.SimpleNamespace`.

use crate::prelude::*;

pub struct SimpleNamespace;

impl SimpleNamespace {
    pub fn with_attributes(attributes: Ref<Dict>) -> Value {
        let namespace = Instance::new(Self::class());
        namespace.set_dict(attributes);
        namespace.into()
    }
}

#[class("types.SimpleNamespace", members(), dict, subclassable)]
impl SimpleNamespace {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        if args.positional().is_empty() {
            this.dict().update_from("", args)
        } else {
            Err(type_error!("no positional arguments expected"))
        }
    }

    fn __repr__(instance: &Instance, this: &Value) -> PyResult {
        let name = if this.class().is(Self::class()) { "namespace".into() } else { this.type_name() };
        guarded_repr(this, &format!("{name}(...)"), |text| {
            write!(text, "{name}(");
            let named = instance
                .dict()
                .iter()
                .filter(|(key, _)| key.downcast::<Str>().is_some_and(|key| !key.is_empty()))
                .collect::<Vec<_>>();
            for (at, (key, value)) in named.iter().enumerate() {
                write!(text, "{}{}=", if at == 0 { "" } else { ", " }, key.to::<&Str>()?);
                text.push_repr(value)?;
            }
            text.push(')');
            Ok(())
        })
    }

    fn __compare__(this: &Instance, other: &Instance, op: CompareOp) -> PyResult {
        if other.class().is_subclass(Self::class()) {
            op.on_equality(|| this.dict().equals(&other.dict()))
        } else {
            Ok(Value::NOT_IMPLEMENTED)
        }
    }

    fn __reduce__(this: &Instance) -> Value {
        tuple![this.class(), Tuple::empty(), this.dict()]
    }
}

//! Module objects.

use crate::execution::import;
use crate::prelude::*;

#[derive(Trace)]
pub struct Module {
    dict: Field<Option<Ref<Dict>>>,
}

impl Module {
    pub fn new(name: &Str) -> Ref<Self> {
        Self::with_dict(name, &Dict::new())
    }

    pub fn with_dict(name: &Str, dict: &Dict) -> Ref<Self> {
        let module = Self { dict: Field::new(Some(dict.to_ref())) };
        module.name_as(name.into(), Value::NONE);
        Ref::new(module)
    }

    pub fn dict(&self) -> Ref<Dict> {
        self.dict.get_or_insert_with(Dict::new)
    }

    fn name_as(&self, name: Value, doc: Value) {
        let dict = self.dict();
        dict.define("__name__", name);
        dict.define("__doc__", doc);
        ["__package__", "__loader__", "__spec__"].into_iter().for_each(|key| dict.define(key, Value::NONE));
    }

    fn text(&self, key: &Str) -> Option<Ref<Str>> {
        self.dict().get_str(key)?.downcast_ref()
    }

    #[cold]
    fn missing(&self, this: &Value, attribute: &Str) -> Raised {
        match self.text(name!("__name__")) {
            Some(name) if import::is_initialising(this) => attribute_error!(
                "partially initialized module '{name}' has no attribute '{attribute}' (most likely due to a circular import)"
            ),
            Some(name) => attribute_error!("module '{name}' has no attribute '{attribute}'"),
            None => attribute_error!("module has no attribute '{attribute}'"),
        }
    }
}

#[class("module", dict = dict, weakref, subclassable)]
impl Module {
    fn __new__(_args: Args) -> Self {
        Self { dict: Field::new(Some(Dict::new())) }
    }

    fn __init__(&self, #[named] name: &Str, doc: Option<Value>) {
        self.name_as(name.into(), doc.unwrap_or_default());
    }

    fn __getattribute__(&self, this: &Value, name: &Str) -> PyResult {
        if let Some(value) = generic_get_attr(this, name).catch::<exceptions::AttributeError>()?.flatten() {
            return Ok(value);
        }
        match self.dict().get_str(name!("__getattr__")) {
            Some(fallback) => call1(&fallback, &name.as_value()),
            None => Err(self.missing(this, name)),
        }
    }

    fn __repr__(&self) -> PyResult<String> {
        let dict = self.dict();
        let name = repr(&dict.get_str(name!("__name__")).unwrap_or_else(|| "?".into()))?;
        let known = |key| dict.get_str(key).filter(|value| !value.is_none());
        let origin =
            known(name!("__spec__")).map(|spec| get_optional_attr(&spec, name!("origin"))).transpose()?.flatten();
        Ok(match (known(name!("__file__")), origin.filter(|origin| !origin.is_none()), known(name!("__loader__"))) {
            (Some(file), ..) => format!("<module {name} from {}>", repr(&file)?),
            (None, Some(origin), _) => format!("<module {name} ({})>", to_str(&origin)?),
            (None, None, Some(loader)) => format!("<module {name} ({})>", repr(&loader)?),
            (None, None, None) => format!("<module {name}>"),
        })
    }

    fn __dir__(this: &Value) -> PyResult {
        let dict = get_attr(this, name!("__dict__"))?;
        let dict = dict.downcast::<Dict>().ok_or_else(|| type_error!("<module>.__dict__ is not a dictionary"))?;
        dict.get_str(name!("__dir__"))
            .map_or_else(|| Ok(dict.keys().collect::<Ref<List>>().into()), |own| call(&own, &[]))
    }

    #[getter]
    fn __dict__(&self) -> Ref<Dict> {
        self.dict()
    }

    #[getter]
    fn __annotations__(&self) -> Value {
        self.dict().get_str(name!("__annotations__")).unwrap_or_else(|| {
            let annotations = Value::from(Dict::new());
            self.dict().define("__annotations__", annotations.clone());
            annotations
        })
    }

    #[setter]
    fn set___annotations__(&self, annotations: Option<Value>) -> PyResult<()> {
        match annotations {
            Some(annotations) => self.dict().define("__annotations__", annotations),
            None => drop(
                self.dict().remove_str(name!("__annotations__")).ok_or_else(|| attribute_error!("__annotations__"))?,
            ),
        }
        Ok(())
    }
}

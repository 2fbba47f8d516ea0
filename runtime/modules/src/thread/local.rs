//! `_thread._local`: an object with one `__dict__` for each thread.

use nilpy_runtime::classes::Object;
use nilpy_runtime::core::Weak;
use nilpy_runtime::exceptions::no_attribute;
use nilpy_runtime::execution::system::threads;
use nilpy_runtime::prelude::*;

#[derive(Trace)]
pub struct Local {
    /// By thread identifier.
    dicts: Ref<Dict>,
    /// For `__init__`, which runs again in each thread.
    arguments: Ref<Tuple>,
    keywords: Ref<Dict>,
}

impl Local {
    fn add_dict(&self, this: &Value) -> PyResult<Ref<Dict>> {
        let dict = Dict::new();
        self.dicts.set(&threads::identifier().into(), (&dict).into())?;
        if !threads::is_main() {
            let link = Weak::new(this);
            super::with_epilogue(|epilogue| epilogue.locals.push(link));
        }
        Ok(dict)
    }

    fn dict(&self, this: &Value) -> PyResult<Ref<Dict>> {
        if let Some(dict) = self.dicts.get(&threads::identifier().into())? {
            return dict.to();
        }
        let dict = self.add_dict(this)?;
        if !this.class().inherits(Special::Init, Object::class()) {
            let init = lookup_special(this, name!("__init__"))?.unwrap_or_default();
            call_with_dict(&init, &self.arguments, Some(&self.keywords))
                .inspect_err(|Raised| Self::forget_thread(this))?;
        }
        Ok(dict)
    }

    pub fn forget_thread(this: &Value) {
        if let Some(local) = this.downcast::<Self>() {
            local.dicts.remove(&threads::identifier().into()).expect("integers compare without failing");
        }
    }

    fn store(&self, this: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
        let dict = self.dict(this)?;
        match (this.class().lookup(name).filter(is_data_descriptor), value) {
            _ if name == "__dict__" => {
                Err(attribute_error!("'{}' object attribute '__dict__' is read-only", this.type_name()))
            }
            (Some(descriptor), _) => store_descriptor(&descriptor, this, value),
            (None, Some(value)) => dict.set(&name.as_value(), value.clone()),
            (None, None) => dict.remove_str(name).map(drop).ok_or_else(|| no_attribute(this, name)),
        }
    }
}

#[class("_thread._local", weakref, subclassable)]
impl Local {
    fn __new__(cls: &Class, args: Args) -> PyResult {
        if !args.values.is_empty() && cls.inherits(Special::Init, Object::class()) {
            return Err(type_error!("Initialization arguments are not supported"));
        }
        let this = cls.wrap(Self {
            dicts: Dict::new(),
            arguments: Tuple::from_slice(args.positional()),
            keywords: args.keyword_dict(),
        });
        this.to::<&Self>()?.add_dict(&this)?;
        Ok(this)
    }

    fn __getattribute__(&self, this: &Value, name: &Str) -> PyResult {
        let (dict, inherited) = (self.dict(this)?, this.class().lookup(name));
        match dict.get_str(name).filter(|_| !inherited.as_ref().is_some_and(is_data_descriptor)) {
            _ if name == "__dict__" => Ok(dict.into()),
            Some(own) => Ok(own),
            None => bind_descriptor(inherited.ok_or_else(|| no_attribute(this, name))?, Some(this), this.class()),
        }
    }

    fn __setattr__(&self, this: &Value, name: &Str, value: &Value) -> PyResult<()> {
        self.store(this, name, Some(value))
    }

    fn __delattr__(&self, this: &Value, name: &Str) -> PyResult<()> {
        self.store(this, name, None)
    }
}

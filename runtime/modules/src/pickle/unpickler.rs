//! `Unpickler`.

use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;

use super::UnpicklingError;
use super::globals::{follow, is_local, translate};
use super::input::Input;
use super::load::Loader;

#[derive(Trace)]
pub struct Unpickler {
    file: Field<Option<Value>>,
    pub protocol: Cell<u8>,
    fixes_imports: Cell<bool>,
    /// For the strings of Python 2.
    pub encoding: Field<Option<Ref<Str>>>,
    pub errors: Field<Option<Ref<Str>>>,
    pub buffers: Field<Option<Value>>,
    persistent_load: Field<Option<Value>>,
    pub memo: Ref<Dict>,
}

impl Default for Unpickler {
    fn default() -> Self {
        Self {
            file: None.into(),
            protocol: 0.into(),
            fixes_imports: true.into(),
            encoding: None.into(),
            errors: None.into(),
            buffers: None.into(),
            persistent_load: None.into(),
            memo: Dict::new(),
        }
    }
}

impl Unpickler {
    pub fn configure(
        &self,
        fix_imports: bool,
        encoding: Option<Ref<Str>>,
        errors: Option<Ref<Str>>,
        buffers: Option<&Value>,
    ) -> PyResult<()> {
        self.fixes_imports.set(fix_imports);
        self.encoding.set(encoding);
        self.errors.set(errors);
        self.memo.clear();
        buffers.map(iter).transpose().map(|buffers| self.buffers.set(buffers))
    }

    /// `this` may have hooks.
    pub fn run(&self, input: Input, this: Option<&Value>) -> PyResult {
        self.protocol.set(0);
        Loader { unpickler: self, this, input, stack: Vec::new(), marks: Vec::new() }.run()
    }
}

#[class("_pickle.Unpickler", subclassable)]
impl Unpickler {
    fn __new__(_args: Args) -> Self {
        Self::default()
    }

    fn __init__(
        &self,
        #[named] file: Value,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        encoding: Option<Ref<Str>>,
        errors: Option<Ref<Str>>,
        #[none] buffers: Option<&Value>,
    ) -> PyResult<()> {
        Input::from_file(&file)?;
        self.file.set(Some(file));
        self.configure(fix_imports, encoding, errors, buffers)
    }

    fn load(&self, this: &Value) -> PyResult {
        let file = self.file.get().ok_or_else(|| {
            error!(UnpicklingError, "Unpickler.__init__() was not called by {}.__init__()", this.type_name())
        })?;
        self.run(Input::from_file(&file)?, Some(this))
    }

    pub fn find_class(&self, module: Value, name: Value) -> PyResult {
        let is_old = self.protocol.get() < 3 && self.fixes_imports.get();
        let (module, name) = if is_old {
            translate(module, name, [name!("NAME_MAPPING"), name!("IMPORT_MAPPING")])?
        } else {
            (module, name)
        };
        let (module, path) = (import_module(&module.to::<&Str>()?.to_str())?, attribute_name(&name)?);
        let is_local = self.protocol.get() >= 4 && is_local(path);
        let found = match self.protocol.get() {
            _ if is_local => None,
            4.. => follow(&module, path)?.map(|(_, found)| found),
            _ => get_optional_attr(&module, path)?,
        };
        let missing = || {
            Err(attribute_error!(
                "Can't get {}attribute {} on {}",
                if is_local { "local " } else { "" },
                repr(&name)?,
                repr(&module)?
            ))
        };
        found.map_or_else(missing, Ok)
    }

    #[getter]
    fn memo(&self) -> &Dict {
        &self.memo
    }

    #[setter]
    fn set_memo(&self, memo: &Dict) -> PyResult<()> {
        let entries = memo.copy();
        for place in entries.keys() {
            match place.as_i64() {
                Some(0..) => {}
                Some(_) => return Err(value_error!("memo key must be positive integers.")),
                None => return Err(type_error!("memo key must be integers")),
            }
        }
        self.memo.clear();
        self.memo.merge(&entries.into())
    }

    #[getter]
    fn persistent_load(&self) -> PyResult {
        self.persistent_load.get().ok_or_else(|| attribute_error!("persistent_load"))
    }

    #[setter]
    fn set_persistent_load(&self, function: Value) -> PyResult<()> {
        is_callable(&function)
            .then(|| self.persistent_load.set(Some(function)))
            .ok_or_else(|| type_error!("persistent_load must be a callable taking one argument"))
    }
}

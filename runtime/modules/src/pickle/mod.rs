//! `_pickle`.

mod globals;
mod input;
mod load;
mod opcode;
mod output;
mod pickler;
mod reduce;
mod save;
mod unpickler;

use nilpy_runtime::declare_exceptions;
use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::{Buffer, EXPORTERS, export};
use pickler::Pickler;
use unpickler::Unpickler;

const HIGHEST_PROTOCOL: u8 = 5;

declare_exceptions! {
    Exception => PickleError "_pickle.PickleError";
    PickleError => PicklingError "_pickle.PicklingError", UnpicklingError "_pickle.UnpicklingError";
}

fn memory_view(value: &Value) -> PyResult {
    call1(&nilpy_runtime::builtins::builtin("memoryview")?, value)
}

#[derive(Trace)]
pub struct PickleBuffer {
    view: Field<Option<Value>>,
}

#[class("pickle.PickleBuffer", weakref)]
impl PickleBuffer {
    fn __new__(buffer: &Value) -> PyResult<Self> {
        Ok(Self { view: Some(memory_view(buffer)?).into() })
    }

    fn raw(&self) -> PyResult {
        let view =
            self.view.get().ok_or_else(|| value_error!("operation forbidden on released PickleBuffer object"))?;
        if !truth(&get_attr(&view, name!("contiguous"))?)? {
            return Err(error!(BufferError, "cannot extract raw buffer from non-contiguous buffer"));
        }
        if length(&view)? == 0 { memory_view(&view) } else { call_method(&view, name!("cast"), &["B".into()]) }
    }

    fn release(&self) {
        self.view.set(None);
    }
}

fn register_buffer(_module: &Dict) -> PyResult<()> {
    EXPORTERS.borrow_mut().push(|value| export(&value.exact::<PickleBuffer>()?.view.get()?).ok()?);
    Ok(())
}

pub struct Pickle;

#[module(
    "_pickle",
    classes(Pickler, Unpickler, PickleBuffer, PickleError, PicklingError, UnpicklingError),
    init = register_buffer
)]
impl Pickle {
    fn dump(
        #[named] obj: &Value,
        file: &Value,
        #[none] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[none] buffer_callback: Option<Value>,
    ) -> PyResult<()> {
        let pickler = Pickler::default();
        pickler.configure(Some(file), protocol, fix_imports, buffer_callback)?;
        pickler.run(obj, None).map(drop)
    }

    fn dumps(
        #[named] obj: &Value,
        #[none] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[none] buffer_callback: Option<Value>,
    ) -> PyResult<Vec<u8>> {
        let pickler = Pickler::default();
        pickler.configure(None, protocol, fix_imports, buffer_callback)?;
        pickler.run(obj, None)
    }

    fn load(
        #[named] file: &Value,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        encoding: Option<Ref<Str>>,
        errors: Option<Ref<Str>>,
        #[none] buffers: Option<&Value>,
    ) -> PyResult {
        let unpickler = Unpickler::default();
        unpickler.configure(fix_imports, encoding, errors, buffers)?;
        unpickler.run(input::Input::from_file(file)?, None)
    }

    fn loads(
        data: Buffer,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        encoding: Option<Ref<Str>>,
        errors: Option<Ref<Str>>,
        #[none] buffers: Option<&Value>,
    ) -> PyResult {
        let unpickler = Unpickler::default();
        unpickler.configure(fix_imports, encoding, errors, buffers)?;
        unpickler.run(input::Input::from_bytes(data.snapshot()), None)
    }
}

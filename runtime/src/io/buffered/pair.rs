//! `BufferedRWPair`: a reader and a writer as one stream.

use super::{Reader, Writer};
use crate::io::base::BufferedBase;
use crate::io::{DEFAULT_BUFFER_SIZE, finally};
use crate::prelude::*;

#[derive(Trace)]
pub struct Pair {
    reader: Field<Option<Value>>,
    writer: Field<Option<Value>>,
    dict: Field<Option<Ref<Dict>>>,
}

fn half(half: &Field<Option<Value>>) -> PyResult {
    half.get().ok_or_else(|| value_error!("I/O operation on uninitialized object"))
}

macro_rules! forward {
    ($($half:ident: $($method:ident)+;)+) => {
        #[methods(FORWARDED)]
        impl Pair {$($(
            fn $method(&self, arguments: &[Value]) -> PyResult {
                call_method(&half(&self.$half)?, name!(stringify!($method)), arguments)
            }
        )+)+}
    };
}

forward! {
    reader: read peek read1 readinto readinto1 readable;
    writer: write flush writable;
}

#[class("_io.BufferedRWPair", base = BufferedBase, dict = dict, weakref, subclassable, include(FORWARDED))]
impl Pair {
    fn __new__(_: Args) -> Self {
        Self { reader: None.into(), writer: None.into(), dict: None.into() }
    }

    fn __init__(
        &self,
        reader: Value,
        writer: Value,
        #[default(DEFAULT_BUFFER_SIZE as isize)] buffer_size: isize,
    ) -> PyResult<()> {
        let reader = call(&Reader::class().as_value(), &[reader, buffer_size.into()])?;
        self.writer.set(Some(call(&Writer::class().as_value(), &[writer, buffer_size.into()])?));
        self.reader.set(Some(reader));
        Ok(())
    }

    fn close(&self) -> PyResult {
        let close = |which| call_method(&half(which)?, name!("close"), &[]);
        finally(close(&self.writer), || close(&self.reader))
    }

    fn isatty(&self) -> PyResult<bool> {
        let is_terminal = |which| truth(&call_method(&half(which)?, name!("isatty"), &[])?);
        Ok(is_terminal(&self.writer)? || is_terminal(&self.reader)?)
    }

    #[getter]
    fn closed(&self) -> PyResult {
        get_attr(&half(&self.writer)?, name!("closed"))
    }
}

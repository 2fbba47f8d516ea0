//! `_struct`.

mod layout;

use std::rc::Rc;

use nilpy_runtime::exceptions::{Exception, IndexError};
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::{Buffer, WritableBuffer};
use nilpy_runtime::{declare_exceptions, system};

use self::layout::Layout;

declare_exceptions! { Exception => StructError "struct.error"; }

const CACHED_FORMATS: usize = 100;
static CACHE: Global<Field<Option<Ref<Dict>>>> = Global::new(Field::new(None));

#[derive(Trace)]
pub struct Struct {
    format: RefCell<Vec<u8>>,
    layout: RefCell<Rc<Layout>>,
}

impl Struct {
    fn cached(format: &Value) -> PyResult<Ref<Self>> {
        let cache = CACHE.get_or_insert_with(Dict::new);
        if let Some(known) = cache.get(format)? {
            return known.to();
        }
        let parsed = Ref::new(Self::__new__(Args::default()));
        parsed.__init__(format)?;
        if cache.len() >= CACHED_FORMATS {
            cache.clear();
        }
        cache.set(format, (&parsed).into()).map(|()| parsed)
    }

    fn layout(&self) -> Rc<Layout> {
        self.layout.borrow().clone()
    }

    fn packed(&self, function: &str, values: &[Value]) -> PyResult<Vec<u8>> {
        let layout = self.layout();
        if values.len() != layout.value_count {
            return Err(error!(
                StructError,
                "{function} expected {} items for packing (got {})",
                layout.value_count,
                values.len()
            ));
        }
        let mut bytes = system::with_room(layout.size)?;
        bytes.resize(layout.size, 0);
        layout.pack(values, &mut bytes).map(|()| bytes)
    }

    /// Where a record lies in a buffer. The offset may count from the end.
    fn locate(&self, function: &str, verb: &str, offset: isize, length: usize) -> PyResult<std::ops::Range<usize>> {
        let size = self.size();
        if offset < 0 && size > offset.unsigned_abs() {
            let lacking = if verb == "pack" { "no space" } else { "not enough data" };
            return Err(error!(StructError, "{lacking} to {verb} {size} bytes at offset {offset}"));
        }
        let start = if offset < 0 { length.checked_add_signed(offset) } else { Some(offset as usize) };
        let start =
            start.ok_or_else(|| error!(StructError, "offset {offset} out of range for {length}-byte buffer"))?;
        if start + size > length {
            return Err(error!(
                StructError,
                "{function} requires a buffer of at least {} bytes for {verb}ing {size} bytes at offset {start} (actual buffer size is {length})",
                start + size
            ));
        }
        Ok(start..start + size)
    }
}

#[class("_struct.Struct", subclassable, weakref)]
impl Struct {
    fn __new__(_: Args) -> Self {
        Self { format: RefCell::default(), layout: RefCell::default() }
    }

    fn __init__(&self, #[named] format: &Value) -> PyResult<()> {
        let text = match format.base().view() {
            View::Str(text) => nilpy_runtime::codecs::Native::Ascii.encode(text, None)?.into_owned(),
            View::Bytes(bytes) => bytes.to_vec(),
            _ => {
                return Err(type_error!(
                    "Struct() argument 1 must be a str or bytes object, not {}",
                    format.type_name()
                ));
            }
        };
        self.layout.replace(Layout::parse(&text)?.into());
        self.format.replace(text);
        Ok(())
    }

    fn pack(&self, values: &[Value]) -> PyResult<Vec<u8>> {
        self.packed("pack", values)
    }

    fn pack_into(&self, arguments: &[Value]) -> PyResult<()> {
        let [buffer, offset, values @ ..] = arguments else {
            return Err(error!(
                StructError,
                "pack_into expected {} argument",
                if arguments.is_empty() { "buffer" } else { "offset" }
            ));
        };
        let wrong = || type_error!("argument must be read-write bytes-like object, not {}", buffer.type_name());
        let buffer = WritableBuffer::from_arg(buffer)?.ok_or_else(wrong)?;
        let range = self.locate("pack_into", "pack", to_index(offset, IndexError::class())? as isize, buffer.len())?;
        self.packed("pack_into", values).map(|bytes| buffer.write()[range].copy_from_slice(&bytes))
    }

    fn unpack(&self, buffer: Buffer) -> PyResult<Ref<Tuple>> {
        match self.layout() {
            layout if layout.size == buffer.len() => Ok(layout.unpack(&buffer.read())),
            layout => Err(error!(StructError, "unpack requires a buffer of {} bytes", layout.size)),
        }
    }

    fn unpack_from(&self, #[named] buffer: Buffer, #[default(0)] offset: isize) -> PyResult<Ref<Tuple>> {
        self.locate("unpack_from", "unpack", offset, buffer.len())
            .map(|range| self.layout().unpack(&buffer.read()[range]))
    }

    fn iter_unpack(&self, buffer: Buffer) -> PyResult<Records> {
        match self.size() {
            0 => Err(error!(StructError, "cannot iteratively unpack with a struct of length 0")),
            size if !buffer.len().is_multiple_of(size) => {
                Err(error!(StructError, "iterative unpacking requires a buffer of a multiple of {size} bytes"))
            }
            _ => Ok(Records { layout: self.layout(), buffer: Some(buffer).into(), offset: 0.into() }),
        }
    }

    #[getter]
    fn format(&self) -> Ref<Str> {
        Str::from_units(&self.format.borrow())
    }

    #[getter]
    fn size(&self) -> usize {
        self.layout.borrow().size
    }
}

#[derive(Trace)]
pub struct Records {
    layout: Rc<Layout>,
    buffer: RefCell<Option<Buffer>>,
    offset: Cell<usize>,
}

#[class("_struct.unpack_iterator")]
impl Records {
    fn __next__(&self) -> Option<Ref<Tuple>> {
        if self.__length_hint__() == 0 {
            self.buffer.take();
        }
        let record = self.layout.unpack(&self.buffer.borrow().as_ref()?.read()[self.offset.get()..]);
        self.offset.update(|offset| offset + self.layout.size);
        Some(record)
    }

    fn __length_hint__(&self) -> usize {
        self.buffer.borrow().as_ref().map_or(0, |buffer| (buffer.len() - self.offset.get()) / self.layout.size)
    }
}

pub struct Structs;

#[module("_struct", classes(Struct, StructError))]
impl Structs {
    fn calcsize(format: &Value) -> PyResult<usize> {
        Ok(Struct::cached(format)?.size())
    }

    fn pack(format: &Value, values: &[Value]) -> PyResult<Vec<u8>> {
        Struct::cached(format)?.pack(values)
    }

    fn pack_into(format: &Value, arguments: &[Value]) -> PyResult<()> {
        Struct::cached(format)?.pack_into(arguments)
    }

    fn unpack(format: &Value, buffer: Buffer) -> PyResult<Ref<Tuple>> {
        Struct::cached(format)?.unpack(buffer)
    }

    fn unpack_from(format: &Value, #[named] buffer: Buffer, #[default(0)] offset: isize) -> PyResult<Ref<Tuple>> {
        Struct::cached(format)?.unpack_from(buffer, offset)
    }

    fn iter_unpack(format: &Value, buffer: Buffer) -> PyResult<Records> {
        Struct::cached(format)?.iter_unpack(buffer)
    }

    fn _clearcache() {
        CACHE.set(None);
    }
}

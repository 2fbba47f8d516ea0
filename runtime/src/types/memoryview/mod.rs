//! `memoryview`.

mod layout;

use std::ops::Range;

pub use self::layout::{Format, Layout};
use super::bytes::{Buffer, Storage, export, to_hex, to_separator};
use super::iterators::Cursor;
use super::slice::{Slice, position};
use crate::core::hash_bytes;
use crate::exceptions::IndexError;
use crate::prelude::*;

#[derive(Trace)]
pub struct MemoryView {
    /// Both are gone once it is released.
    owner: Field<Option<Value>>,
    storage: RefCell<Option<Storage>>,
    pub layout: Layout,
    /// The dimensions after the first; none for a view of no dimensions.
    inner_shape: Option<Vec<usize>>,
    hash: Cell<Option<i64>>,
}

/// What a subscript selects.
enum Selection {
    Item(Range<usize>),
    Rows(Layout),
}

fn unsupported(what: &str) -> Raised {
    error!(NotImplementedError, "{what}")
}

impl MemoryView {
    pub fn new(owner: Value, storage: Storage, layout: Layout) -> Self {
        Self {
            owner: Some(owner).into(),
            storage: Some(storage).into(),
            layout,
            inner_shape: Some(Vec::new()),
            hash: None.into(),
        }
    }

    pub fn of(object: &Value) -> PyResult<Self> {
        if let Some(view) = object.exact::<Self>() {
            return view.derive(view.layout);
        }
        let wrong = || type_error!("memoryview: a bytes-like object is required, not '{}'", object.type_name());
        let (storage, layout) = export(object)?.ok_or_else(wrong)?;
        Ok(Self::new(object.clone(), storage, layout))
    }

    pub fn storage(&self) -> PyResult<Storage> {
        self.storage.borrow().clone().ok_or_else(|| value_error!("operation forbidden on released memoryview object"))
    }

    fn live(&self) -> PyResult<&Layout> {
        self.storage().map(|_| &self.layout)
    }

    fn derive(&self, layout: Layout) -> PyResult<Self> {
        Ok(Self {
            inner_shape: self.inner_shape.clone(),
            ..Self::new(self.owner.get().unwrap_or_default(), self.storage()?, layout)
        })
    }

    fn dimensions(&self) -> Vec<usize> {
        self.inner_shape.as_ref().map_or_else(Vec::new, |inner| [&[self.layout.rows], &inner[..]].concat())
    }

    fn dimension_count(&self) -> usize {
        self.inner_shape.as_ref().map_or(0, |inner| inner.len() + 1)
    }

    fn bytes(&self) -> PyResult<Vec<u8>> {
        Ok(self.layout.gather(&self.storage()?))
    }

    fn item(&self, range: Range<usize>) -> PyResult {
        Ok(self.layout.format.unpack(&self.storage()?.read(range)))
    }

    fn locate(&self, indices: &[Value]) -> PyResult<Range<usize>> {
        let inner = self.inner_shape.as_deref().unwrap_or_default();
        let (mut start, mut size) = (self.layout.offset, self.layout.row_size);
        for (dimension, (index, &length)) in
            indices.iter().zip(std::iter::once(&self.layout.rows).chain(inner)).enumerate()
        {
            let at = position(to_index(index, IndexError::class())?, length);
            let at = at.ok_or_else(|| index_error!("index out of bounds on dimension {}", dimension + 1))?;
            if dimension == 0 {
                start = self.layout.row(at).start;
            } else {
                size /= length;
                start += at * size;
            }
        }
        Ok(start..start + size)
    }

    fn select(&self, subscript: &Value, is_store: bool) -> PyResult<Selection> {
        let (count, tuple) = (self.live().map(|_| self.dimension_count())?, subscript.downcast::<Tuple>());
        let is_slice = |part: &Value| part.is_a::<Slice>();
        let indices = match (subscript.exact::<Slice>(), tuple) {
            _ if count == 0 && tuple.is_none_or(|tuple| !tuple.is_empty()) => {
                return Err(type_error!("invalid indexing of 0-dim memory"));
            }
            (Some(slice), _) if count == 1 || !is_store => {
                return Ok(Selection::Rows(self.layout.slice(slice.bounds()?.clip(self.layout.rows))));
            }
            (_, Some(tuple)) if tuple.iter().all(has_index) => tuple,
            _ if has_index(subscript) => std::slice::from_ref(subscript),
            _ if !is_slice(subscript) && !tuple.is_some_and(|tuple| tuple.iter().all(is_slice)) => {
                return Err(type_error!("memoryview: invalid slice key"));
            }
            _ if is_store => {
                return Err(unsupported("memoryview slice assignments are currently restricted to ndim = 1"));
            }
            _ => return Err(unsupported("multi-dimensional slicing is not implemented")),
        };
        match indices.len() {
            given if given > count => {
                Err(type_error!("cannot index {count}-dimension view with {given}-element tuple"))
            }
            given if given == count => self.locate(indices).map(Selection::Item),
            _ if tuple.is_none() && !is_store => Err(unsupported("multi-dimensional sub-views are not implemented")),
            _ => Err(unsupported("sub-views are not implemented")),
        }
    }

    fn nested_list(&self, shape: &[usize], bytes: &[u8]) -> Value {
        let [length, inner @ ..] = shape else { return self.layout.format.unpack(bytes) };
        bytes
            .chunks((bytes.len() / length.max(&1)).max(1))
            .map(|part| self.nested_list(inner, part))
            .collect::<Ref<List>>()
            .into()
    }

    fn has_same_items(&self, other: &Self) -> PyResult<bool> {
        let (left, right) = (self.layout.format, other.layout.format);
        let (left_bytes, right_bytes) = (self.bytes()?, other.bytes()?);
        if self.dimensions() != other.dimensions() || left.code == right.code && !b"fd?".contains(&left.code) {
            return Ok(self.dimensions() == other.dimensions() && left_bytes == right_bytes);
        }
        let mut pairs = left_bytes.chunks(left.size()).zip(right_bytes.chunks(right.size()));
        pairs.try_fold(true, |so_far, (a, b)| Ok(so_far && test(CompareOp::Equal, &left.unpack(a), &right.unpack(b))?))
    }

    fn shape_for_cast(&self, shape: &Value) -> PyResult<Vec<usize>> {
        if !shape.is_a::<List>() && !shape.is_a::<Tuple>() {
            return Err(type_error!("shape must be a list or a tuple"));
        }
        let lengths = collect(shape)?;
        if lengths.len() > 64 {
            return Err(value_error!("memoryview: number of dimensions must not exceed 64"));
        }
        if self.dimension_count() != 1 && lengths.len() != 1 {
            return Err(type_error!("memoryview: cast must be 1D -> ND or ND -> 1D"));
        }
        let convert = |length: &Value| match length.is_int().then(|| length.to::<isize>()).transpose()? {
            Some(length @ 1..) => Ok(length as usize),
            Some(_) => Err(value_error!("memoryview.cast(): elements of shape must be integers > 0")),
            None => Err(type_error!("memoryview.cast(): elements of shape must be integers")),
        };
        lengths.iter().map(convert).collect()
    }
}

pub struct MemoryIterator;

#[class("memory_iterator", shares = Cursor)]
impl MemoryIterator {
    fn __next__(this: &Cursor) -> PyResult<Option<Value>> {
        this.advance(1, |view, at| {
            (at < view.to::<&MemoryView>()?.layout.rows).then(|| get_item(view, &at.into())).transpose()
        })
    }
}

#[class("memoryview", weakref, sequence)]
impl MemoryView {
    fn __new__(#[named] object: &Value) -> PyResult<Self> {
        Self::of(object)
    }

    fn __repr__(&self, this: &Value) -> String {
        format!("<{}memory at {:#x}>", if self.owner.is_set() { "" } else { "released " }, this.id())
    }

    fn __hash__(&self) -> PyResult<i64> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        if !self.live()?.is_read_only {
            return Err(value_error!("cannot hash writable memoryview object"));
        }
        if !self.layout.format.is_byte() {
            return Err(value_error!("memoryview: hashing is restricted to formats 'B', 'b' or 'c'"));
        }
        hash(&self.owner.get().unwrap_or_default())?;
        Ok(hash_bytes(&self.bytes()?)).inspect(|&hash| self.hash.set(Some(hash)))
    }

    fn __compare__(&self, this: &Value, other: &Value, op: CompareOp) -> PyResult {
        if !self.owner.is_set() || other.exact::<Self>().is_some_and(|other| !other.owner.is_set()) {
            return op.on_equality(|| Ok(this.is(other)));
        }
        if Buffer::is_supported_by(other) {
            op.on_equality(|| self.has_same_items(&Self::of(other)?))
        } else {
            Ok(Value::NOT_IMPLEMENTED)
        }
    }

    fn __len__(&self) -> PyResult<usize> {
        Ok(self.live()?.rows)
    }

    fn __iter__(&self, this: Value) -> PyResult {
        match self.live().map(|_| self.dimension_count())? {
            0 => Err(type_error!("invalid indexing of 0-dim memory")),
            1 => Ok(Cursor::start(MemoryIterator::class(), this, 0)),
            _ => Err(unsupported("multi-dimensional sub-views are not implemented")),
        }
    }

    fn __getitem__(&self, this: &Value, subscript: &Value) -> PyResult {
        if self.dimension_count() == 0 && subscript.tag() == Tag::Ellipsis {
            return Ok(this.clone());
        }
        match self.select(subscript, false)? {
            Selection::Item(range) => self.item(range),
            Selection::Rows(layout) => self.derive(layout).map(Value::from),
        }
    }

    fn __setitem__(&self, subscript: &Value, value: &Value) -> PyResult<()> {
        if self.live()?.is_read_only {
            return Err(type_error!("cannot modify read-only memory"));
        }
        let is_whole = self.dimension_count() == 0 && subscript.tag() == Tag::Ellipsis;
        match if is_whole { Selection::Item(self.layout.row(0)) } else { self.select(subscript, true)? } {
            Selection::Item(range) => {
                let bytes = self.layout.format.pack(value)?;
                self.storage()?.write(range.clone()).copy_from_slice(&bytes[..range.len()]);
            }
            Selection::Rows(rows) => {
                let (bytes, source) = (Buffer::copy_of(value)?, Self::of(value)?);
                if source.layout.format.code != rows.format.code || source.dimensions() != [rows.rows] {
                    return Err(value_error!("memoryview assignment: lvalue and rvalue have different structures"));
                }
                rows.scatter(&self.storage()?, &bytes);
            }
        }
        Ok(())
    }

    fn __delitem__(&self, _: &Value) -> PyResult<()> {
        Err(if self.live()?.is_read_only {
            type_error!("cannot modify read-only memory")
        } else {
            type_error!("cannot delete memory")
        })
    }

    fn __enter__(&self, this: Value) -> PyResult {
        self.live().map(|_| this)
    }

    fn __exit__(&self, _: &[Value]) {
        self.release();
    }

    fn release(&self) {
        drop(self.storage.take());
        self.owner.set(None);
    }

    fn tobytes(
        &self,
        #[named]
        #[none]
        order: Option<&Str>,
    ) -> PyResult<Vec<u8>> {
        let (bytes, shape, size) = (self.bytes()?, self.dimensions(), self.layout.format.size());
        match order.map(Str::to_str).as_deref() {
            None | Some("C" | "A") => Ok(bytes),
            Some("F") => {
                let in_rows = |index: usize| {
                    shape.iter().fold((0, index), |(at, rest), length| (at * length + rest % length, rest / length)).0
                };
                Ok((0..bytes.len() / size).flat_map(|index| &bytes[in_rows(index) * size..][..size]).copied().collect())
            }
            Some(_) => Err(value_error!("order must be 'C', 'F' or 'A'")),
        }
    }

    fn hex(&self, #[named] sep: Option<&Value>, #[default(1)] bytes_per_sep: i32) -> PyResult<Ref<Str>> {
        Ok(Str::from_units(&to_hex(&self.bytes()?, to_separator(sep)?, bytes_per_sep)))
    }

    fn tolist(&self) -> PyResult {
        Ok(self.nested_list(&self.dimensions(), &self.bytes()?))
    }

    fn toreadonly(&self) -> PyResult<Self> {
        self.derive(Layout { is_read_only: true, ..self.layout })
    }

    fn cast(&self, #[named] format: &Str, shape: Option<&Value>) -> PyResult<Self> {
        let range = self
            .live()?
            .contiguous()
            .ok_or_else(|| type_error!("memoryview: casts are restricted to C-contiguous views"))?;
        if (shape.is_some() || self.dimension_count() != 1) && range.is_empty() {
            return Err(type_error!("memoryview: cannot cast view with zeros in shape or strides"));
        }
        let shape = shape.map(|shape| self.shape_for_cast(shape)).transpose()?;
        let format = Format::parse(&format.to_str()).ok_or_else(|| {
            value_error!(
                "memoryview: destination format must be a native single character format prefixed with an optional '@'"
            )
        })?;
        if !format.is_byte() && !self.layout.format.is_byte() {
            return Err(type_error!("memoryview: cannot cast between two non-byte formats"));
        }
        if range.len() % format.size() != 0 {
            return Err(type_error!("memoryview: length is not a multiple of itemsize"));
        }
        let shape = shape.unwrap_or_else(|| vec![range.len() / format.size()]);
        let total =
            shape.iter().try_fold(format.size() as isize, |product, &length| product.checked_mul(length as isize));
        if total.ok_or_else(|| value_error!("memoryview.cast(): product(shape) > SSIZE_MAX"))? != range.len() as isize {
            return Err(type_error!("memoryview: product(shape) * itemsize != buffer size"));
        }
        let row_size = format.size() * shape.iter().skip(1).product::<usize>();
        let layout =
            Layout { format, rows: range.len() / row_size, stride: row_size as isize, row_size, ..self.layout };
        Ok(Self { inner_shape: shape.get(1..).map(Vec::from), ..self.derive(layout)? })
    }

    #[getter]
    fn obj(&self) -> PyResult<Option<Value>> {
        self.live().map(|_| self.owner.get())
    }

    #[getter]
    fn nbytes(&self) -> PyResult<usize> {
        Ok(self.live()?.byte_count())
    }

    #[getter]
    fn readonly(&self) -> PyResult<bool> {
        Ok(self.live()?.is_read_only)
    }

    #[getter]
    fn itemsize(&self) -> PyResult<usize> {
        Ok(self.live()?.format.size())
    }

    #[getter]
    fn format(&self) -> PyResult<String> {
        Ok(self.live()?.format.to_string())
    }

    #[getter]
    fn ndim(&self) -> PyResult<usize> {
        self.live().map(|_| self.dimension_count())
    }

    #[getter]
    fn shape(&self) -> PyResult<Ref<Tuple>> {
        self.live().map(|_| self.dimensions().into_iter().collect())
    }

    #[getter]
    fn strides(&self) -> PyResult<Ref<Tuple>> {
        let (layout, shape) = (self.live()?, self.dimensions());
        let inner =
            |dimension: usize| (layout.format.size() * shape[dimension + 1..].iter().product::<usize>()) as isize;
        Ok((0..shape.len()).map(|dimension| if dimension == 0 { layout.stride } else { inner(dimension) }).collect())
    }

    #[getter]
    fn suboffsets(&self) -> PyResult<Ref<Tuple>> {
        self.live().map(|_| Tuple::empty())
    }

    #[getter]
    #[alias("contiguous")]
    fn c_contiguous(&self) -> PyResult<bool> {
        Ok(self.live()?.contiguous().is_some())
    }

    #[getter]
    fn f_contiguous(&self) -> PyResult<bool> {
        Ok(self.c_contiguous()? && self.dimensions().iter().filter(|&&length| length > 1).count() <= 1)
    }
}

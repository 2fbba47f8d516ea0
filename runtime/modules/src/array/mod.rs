//! `array`. The items are kept in a `bytearray`, which also counts the views of them.

mod items;

use std::mem::offset_of;
use std::ops::Range;

use nilpy_abi::layout;
use nilpy_runtime::core::HeapType;
use nilpy_runtime::execution::{import_module, program};
use nilpy_runtime::prelude::*;
use nilpy_runtime::sequence_iterator;
use nilpy_runtime::types::bytes::{Buffer, EXPORTERS, Pin, Storage};
use nilpy_runtime::types::memoryview::Layout;
use nilpy_runtime::types::slice::{Span, Subscript, clamp, position};
use nilpy_runtime::types::tuple::{count_equal, find_equal, search_range};

use self::items::{Kind, TYPE_CODES, machine_format, machine_number};

/// Typed code indexes it in place.
#[derive(Trace)]
#[repr(C)]
pub struct Array {
    bytes: Ref<ByteArray>,
    kind: Kind,
}

const _: () = assert!(
    Array::OFFSET + offset_of!(Array, bytes) == layout::array::BYTES as usize
        && Array::OFFSET + offset_of!(Array, kind) == layout::array::TYPE_CODE as usize
);

sequence_iterator!(ArrayIterator, "array.arrayiterator", Tuple::empty(), |array: &Array, at| array.items(at).next());

impl Array {
    fn new(kind: Kind, bytes: Vec<u8>) -> Self {
        Self { kind, bytes: ByteArray::new(bytes) }
    }

    #[inline]
    fn len(&self) -> usize {
        self.bytes.len() >> self.kind.size().ilog2()
    }

    #[inline]
    fn byte_range(&self, items: Range<usize>) -> Range<usize> {
        items.start * self.kind.size()..items.end * self.kind.size()
    }

    #[inline]
    fn item(&self, at: usize) -> PyResult {
        self.kind.unpack(&self.bytes.borrow()[self.byte_range(at..at + 1)])
    }

    /// It may change length meanwhile.
    fn items(&self, from: usize) -> impl Iterator<Item = Value> {
        (from..).map_while(|at| {
            (at < self.len()).then(|| self.item(at).catch::<exceptions::ValueError>().ok().flatten()).flatten()
        })
    }

    fn splice(&self, items: Range<usize>, new: &[u8]) -> PyResult<()> {
        let range = self.byte_range(items);
        if range.len() != new.len() && self.bytes.exports.get() > 0 {
            return Err(error!(BufferError, "cannot resize an array that is exporting buffers"));
        }
        self.bytes
            .resize(self.bytes.len() - range.len() + new.len(), |bytes| drop(bytes.splice(range, new.iter().copied())))
    }

    fn push_bytes(&self, bytes: &[u8]) -> PyResult<()> {
        if !bytes.len().is_multiple_of(self.kind.size()) {
            return Err(value_error!("bytes length not a multiple of item size"));
        }
        self.splice(self.len()..self.len(), bytes)
    }

    fn gather(&self, positions: impl Iterator<Item = usize>) -> Vec<u8> {
        let bytes = self.bytes.borrow();
        positions.flat_map(|at| &bytes[self.byte_range(at..at + 1)]).copied().collect()
    }

    fn slice(&self, span: Span) -> Vec<u8> {
        if span.step == 1 {
            self.bytes.borrow()[self.byte_range(span.range())].into()
        } else {
            self.gather(span.positions())
        }
    }

    /// No bytes at all delete the slice, even an extended one.
    fn assign(&self, span: Span, new: &[u8]) -> PyResult<()> {
        let size = self.kind.size();
        match new.len() / size {
            _ if span.step == 1 => self.splice(span.range(), new),
            0 => self.splice(0..self.len(), &self.gather((0..self.len()).filter(|&at| !span.includes(at)))),
            count if count == span.count => {
                span.positions().zip(new.chunks(size)).try_for_each(|(at, item)| self.splice(at..at + 1, item))
            }
            count => {
                Err(value_error!("attempt to assign array of size {count} to extended slice of size {}", span.count))
            }
        }
    }

    fn bytes_to_join(&self, other: &Self) -> PyResult<Vec<u8>> {
        if other.kind == self.kind {
            Ok(other.tobytes())
        } else {
            Err(type_error!("bad argument type for built-in operation"))
        }
    }

    fn repeated(&self, count: &Value) -> PyResult<Ref<ByteArray>> {
        binary(BinaryOp::Multiply, &self.bytes.as_value(), &to_repeat_count(count)?.into())?.to()
    }

    fn require_text(&self, method: &str) -> PyResult<()> {
        if self.kind == Kind::TEXT {
            Ok(())
        } else {
            Err(value_error!("{method}() may only be called on unicode type arrays"))
        }
    }

    fn assigned_position(&self, index: i64) -> PyResult<usize> {
        position(index, self.len()).ok_or_else(|| index_error!("array assignment index out of range"))
    }
}

#[class("array.array", subclassable, weakref, concat, sequence)]
impl Array {
    fn __new__(typecode: &Value, initializer: Option<&Value>) -> PyResult<Self> {
        let array = Self::new(Kind::parse(typecode, "array() argument 1")?, Vec::new());
        let (Some(source), code) = (initializer, char::from(array.kind.0)) else { return Ok(array) };
        match source.base().view() {
            View::Bytes(_) | View::ByteArray(_) => array.frombytes(source.to()?),
            View::Str(_) if code != 'u' => {
                Err(type_error!("cannot use a str to initialize an array with typecode '{code}'"))
            }
            _ if code != 'u' && source.downcast::<Self>().is_some_and(|other| other.kind == Kind::TEXT) => {
                Err(type_error!("cannot use a unicode array to initialize an array with typecode '{code}'"))
            }
            _ => iterate(source)?.try_for_each(|item| array.append(&item?)),
        }
        .map(|()| array)
    }

    fn __repr__(&self, this: &Value) -> PyResult<String> {
        let items: Value = if self.kind == Kind::TEXT { self.tounicode()?.into() } else { self.tolist()?.into() };
        let items = if self.len() == 0 { String::new() } else { format!(", {}", repr(&items)?) };
        Ok(format!("{}('{}'{items})", this.class().name(), char::from(self.kind.0)))
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        for (left, right) in self.items(0).zip(other.items(0)) {
            if !test(CompareOp::Equal, &left, &right)? {
                return compare(op, &left, &right);
            }
        }
        Ok(op.holds(self.len().cmp(&other.len())).into())
    }

    #[constant]
    fn __hash__() {}

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(this: Value) -> Value {
        ArrayIterator::over(this)
    }

    fn __contains__(&self, item: &Value) -> PyResult<bool> {
        Ok(find_equal(self.items(0), item)?.is_some())
    }

    fn __getitem__(&self, subscript: &Value) -> PyResult {
        match Subscript::new(subscript)?.ok_or_else(|| type_error!("array indices must be integers"))? {
            Subscript::Index(index) => {
                self.item(position(index, self.len()).ok_or_else(|| index_error!("array index out of range"))?)
            }
            Subscript::Slice(bounds) => Ok(Self::new(self.kind, self.slice(bounds.clip(self.len()))).into()),
        }
    }

    fn __setitem__(&self, subscript: &Value, value: &Value) -> PyResult<()> {
        match Subscript::new(subscript)?.ok_or_else(|| type_error!("array indices must be integers"))? {
            Subscript::Index(index) => {
                let (item, at) = (
                    self.assigned_position(index).and_then(|_| self.kind.pack(value))?,
                    self.assigned_position(index)?,
                );
                self.bytes.borrow_mut()[self.byte_range(at..at + 1)].copy_from_slice(&item[..self.kind.size()]);
                Ok(())
            }
            Subscript::Slice(bounds) => {
                let wrong = || type_error!("can only assign array (not \"{}\") to array slice", value.type_name());
                self.assign(bounds.clip(self.len()), &self.bytes_to_join(value.downcast().ok_or_else(wrong)?)?)
            }
        }
    }

    fn __delitem__(&self, subscript: &Value) -> PyResult<()> {
        match Subscript::new(subscript)?.ok_or_else(|| type_error!("array indices must be integers"))? {
            Subscript::Index(index) => self.assigned_position(index).and_then(|at| self.splice(at..at + 1, &[])),
            Subscript::Slice(bounds) => self.assign(bounds.clip(self.len()), &[]),
        }
    }

    fn __add__(&self, other: &Value) -> PyResult<Self> {
        let other = other
            .downcast()
            .ok_or_else(|| type_error!("can only append array (not \"{}\") to array", other.type_name()))?;
        Ok(Self::new(self.kind, [self.tobytes(), self.bytes_to_join(other)?].concat()))
    }

    fn __iadd__(&self, this: Value, other: &Value) -> PyResult {
        match other.is_a::<Self>() {
            true => self.extend(other).map(|()| this),
            false => Err(type_error!("can only extend array with array (not \"{}\")", other.type_name())),
        }
    }

    #[alias("__rmul__")]
    fn __mul__(&self, count: &Value) -> PyResult<Self> {
        Ok(Self { kind: self.kind, bytes: self.repeated(count)? })
    }

    fn __imul__(&self, this: Value, count: &Value) -> PyResult {
        let repeated = self.repeated(count)?;
        self.splice(0..self.len(), &repeated.borrow()).map(|()| this)
    }

    #[alias("__deepcopy__")]
    fn __copy__(&self, _memo: Option<&Value>) -> Self {
        Self::new(self.kind, self.tobytes())
    }

    fn __reduce_ex__(&self, this: &Value, protocol: i32) -> PyResult {
        let attributes = get_optional_attr(this, name!("__dict__"))?;
        if protocol < 3 {
            return Ok(tuple![this.class(), (self.typecode(), self.tolist()?), attributes]);
        }
        let arguments = tuple![this.class(), self.typecode(), machine_number(self.kind), self.tobytes()];
        Ok(tuple![get_attr(&import_module("array")?, name!("_array_reconstructor"))?, arguments, attributes])
    }

    fn append(&self, v: &Value) -> PyResult<()> {
        let item = &self.kind.pack(v)?[..self.kind.size()];
        match self.bytes.exports.get() {
            0 => self.bytes.resize(self.bytes.len() + item.len(), |bytes| bytes.extend_from_slice(item)),
            _ => self.push_bytes(item),
        }
    }

    fn extend(&self, bb: &Value) -> PyResult<()> {
        match bb.downcast::<Self>() {
            Some(other) if other.kind == self.kind => self.push_bytes(&other.tobytes()),
            Some(_) => Err(type_error!("can only extend with array of same kind")),
            None => iterate(bb)?.try_for_each(|item| self.append(&item?)),
        }
    }

    fn insert(&self, i: isize, v: &Value) -> PyResult<()> {
        let (item, at) = (self.kind.pack(v)?, clamp(i as i64, self.len()));
        self.splice(at..at, &item[..self.kind.size()])
    }

    fn pop(&self, #[default(-1)] i: isize) -> PyResult {
        let missing = || {
            if self.len() == 0 { index_error!("pop from empty array") } else { index_error!("pop index out of range") }
        };
        let at = position(i as i64, self.len()).ok_or_else(missing)?;
        self.item(at).and_then(|item| self.splice(at..at + 1, &[]).map(|()| item))
    }

    fn remove(&self, v: &Value) -> PyResult<()> {
        self.pop(find_equal(self.items(0), v)?.ok_or_else(|| value_error!("array.remove(x): x not in array"))? as isize)
            .map(drop)
    }

    fn index(&self, v: &Value, start: Option<&Value>, stop: Option<&Value>) -> PyResult<usize> {
        let range = search_range(start, stop, || self.len())?;
        let found = find_equal(self.items(range.start).take(range.len()), v)?;
        found.map(|offset| range.start + offset).ok_or_else(|| value_error!("array.index(x): x not in array"))
    }

    fn count(&self, v: &Value) -> PyResult<usize> {
        count_equal(self.items(0), v)
    }

    fn reverse(&self) {
        self.bytes.borrow_mut().reverse();
        self.byteswap();
    }

    fn byteswap(&self) {
        self.bytes.borrow_mut().chunks_mut(self.kind.size()).for_each(<[u8]>::reverse);
    }

    fn buffer_info(&self) -> (usize, usize) {
        (if self.len() == 0 { 0 } else { self.bytes.borrow().as_ptr() as usize }, self.len())
    }

    fn tobytes(&self) -> Vec<u8> {
        self.bytes.borrow().to_vec()
    }

    fn frombytes(&self, buffer: Buffer) -> PyResult<()> {
        self.push_bytes(&buffer.snapshot())
    }

    fn tolist(&self) -> PyResult<Ref<List>> {
        (0..self.len()).map(|at| self.item(at)).collect()
    }

    fn fromlist(&self, list: &Value) -> PyResult<()> {
        let list = list.downcast::<List>().ok_or_else(|| type_error!("arg must be list"))?;
        let (more, length) = (Self::new(self.kind, Vec::new()), list.len());
        for item in list.iter() {
            more.append(&item)?;
            if list.len() != length {
                return Err(runtime_error!("list changed size during iteration"));
            }
        }
        self.push_bytes(&more.tobytes())
    }

    fn tounicode(&self) -> PyResult<StrBuilder> {
        self.require_text("tounicode")?;
        (0..self.len()).map(|at| Ok(self.item(at)?.to::<&Str>()?.at(0))).collect()
    }

    fn fromunicode(&self, ustr: &Str) -> PyResult<()> {
        self.require_text("fromunicode")
            .and_then(|()| self.push_bytes(&ustr.code_points().flat_map(u32::to_le_bytes).collect::<Vec<_>>()))
    }

    fn tofile(&self, f: &Value) -> PyResult<()> {
        self.tobytes().chunks(1 << 16).try_for_each(|block| call_method(f, name!("write"), &[block.into()]).map(drop))
    }

    fn fromfile(&self, f: &Value, n: isize) -> PyResult<()> {
        let wanted = usize::try_from(n).map_err(|_| value_error!("negative count"))?.saturating_mul(self.kind.size());
        let data = call_method(f, name!("read"), &[wanted.into()])?;
        let bytes = data.downcast::<Bytes>().ok_or_else(|| type_error!("read() didn't return bytes"))?;
        self.push_bytes(bytes)?;
        if bytes.len() == wanted { Ok(()) } else { Err(error!(EOFError, "read() didn't return enough bytes")) }
    }

    #[getter]
    fn typecode(&self) -> Ref<Str> {
        Str::from_code_point(self.kind.0.into())
    }

    #[getter]
    fn itemsize(&self) -> usize {
        self.kind.size()
    }
}

fn export(value: &Value) -> Option<(Storage, Layout)> {
    let array: &Array = value.downcast()?;
    Some((Storage::Mutable(Pin::new(&array.bytes)), Layout::of_items(array.kind.format(), array.len(), false)))
}

fn initialise(dict: &Dict) -> PyResult<()> {
    EXPORTERS.borrow_mut().push(export);
    nilpy_runtime::typed::on_array_class_created(Array::class());
    dict.define("ArrayType", Array::class());
    dict.define("typecodes", TYPE_CODES);
    // A program without the library has no way to ask.
    if program().modules.iter().any(|module| module.name == "_collections_abc") {
        let sequence = get_attr(&import_module("_collections_abc")?, name!("MutableSequence"))?;
        call_method(&sequence, name!("register"), &[Array::class().into()])?;
    }
    Ok(())
}

pub struct ArrayModule;

#[module("array", classes(Array), init = initialise)]
impl ArrayModule {
    fn _array_reconstructor(arraytype: &Class, typecode: &Value, mformat_code: i32, items: &Bytes) -> PyResult {
        if !arraytype.is_subclass(Array::class()) {
            return Err(type_error!("{} is not a subtype of array.array", arraytype.full_name()));
        }
        let kind = Kind::parse(typecode, "_array_reconstructor() argument 2")?;
        let (stored, is_big_endian) = machine_format(mformat_code as usize)
            .ok_or_else(|| value_error!("third argument must be a valid machine format code."))?;
        let mut array = Array::new(stored, Vec::new());
        array.push_bytes(items)?;
        if is_big_endian {
            array.byteswap();
        }
        if let 18 | 19 = mformat_code {
            array = Array::__new__(
                typecode,
                Some(&nilpy_runtime::codecs::decode(&array.tobytes(), "utf-16-le", Some("surrogatepass"))?),
            )?;
        } else if machine_number(kind) == machine_number(stored) {
            array.kind = kind;
        }
        Ok(arraytype.wrap(array))
    }
}

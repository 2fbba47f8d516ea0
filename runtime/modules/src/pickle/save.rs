//! Pickling the types that have opcodes of their own.

use nilpy_runtime::core::state::RecursionGuard;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::Buffer;

use super::globals::module_attribute;
use super::opcode::*;
use super::output::Output;
use super::pickler::Pickler;
use super::{PickleBuffer, PicklingError};

/// How many items go between a mark and the opcode that adds them.
pub const BATCH: usize = 1000;

pub struct Saver<'a> {
    pub pickler: &'a Pickler,
    pub protocol: u8,
    pub output: Output,
    pub persistent_id: Option<Value>,
    pub reducer_override: Option<Value>,
    pub dispatch_table: Option<Value>,
}

impl Saver<'_> {
    #[inline]
    pub fn emit(&mut self, opcode: u8) {
        self.output.bytes.push(opcode);
    }

    pub fn save(&mut self, object: &Value) -> PyResult<()> {
        self.output.pause()?;
        match self
            .persistent_id
            .as_ref()
            .map(|identify| call1(identify, object))
            .transpose()?
            .filter(|id| !id.is_none())
        {
            None => self.save_itself(object),
            Some(id) if self.protocol > 0 => self.save_itself(&id).map(|()| self.emit(BINPERSID)),
            Some(id) => match to_str(&id)?.as_ascii() {
                Some(id) => {
                    self.output.put_line(PERSID, id);
                    Ok(())
                }
                None => Err(error!(PicklingError, "persistent IDs in protocol 0 must be ASCII strings")),
            },
        }
    }

    fn save_itself(&mut self, object: &Value) -> PyResult<()> {
        match object.view() {
            View::None => self.emit(NONE),
            View::Bool(truth) if self.protocol >= 2 => self.emit(if truth { NEWTRUE } else { NEWFALSE }),
            View::Bool(truth) => self.output.put_line(INT, if truth { "01" } else { "00" }),
            View::Int(number) if let Ok(number) = i32::try_from(number) => self.save_small_int(number),
            View::Int(_) | View::HighInt(_) | View::BigInt(_) => self.save_large_int(object)?,
            View::Float(number) if self.protocol > 0 => self.output.put(BINFLOAT, &number.to_be_bytes()),
            View::Float(_) => self.output.put_line(FLOAT, repr(object)?),
            _ if self.recall(object) => {}
            View::Str(text) => self.save_str(text).map(|()| self.remember(object))?,
            _ => return self.save_compound(object),
        }
        Ok(())
    }

    fn save_compound(&mut self, object: &Value) -> PyResult<()> {
        let _guard = RecursionGuard::enter(" while pickling an object")?;
        match object.view() {
            View::Bytes(bytes) => self.save_bytes(object, bytes),
            View::ByteArray(_) => self.save_byte_array(object, &Buffer::copy_of(object)?),
            View::Tuple(tuple) => self.save_tuple(tuple),
            View::List(list) => self.save_list(list),
            View::Dict(dict) => self.save_dict(dict),
            View::Set(set) => self.save_set(set),
            _ if object.is_a::<PickleBuffer>() => self.save_buffer(object),
            _ => self.save_object(object),
        }
    }

    /// An opcode that takes a place in the memo: as text, in one byte or in four.
    fn put_place(&mut self, [text, short, long]: [u8; 3], place: usize) {
        match place {
            _ if self.protocol == 0 => self.output.put_line(text, place),
            ..256 => self.output.put(short, &[place as u8]),
            _ => self.output.put(long, &(place as u32).to_le_bytes()),
        }
    }

    pub fn place_of(&self, object: &Value) -> Option<usize> {
        (object.tag() >= Tag::Builtin)
            .then(|| self.pickler.memo.borrow().places.get(&object.payload()).copied())
            .flatten()
    }

    /// Refers to an object that has been saved, if it has.
    pub fn recall(&mut self, object: &Value) -> bool {
        self.place_of(object).map(|place| self.put_place([GET, BINGET, LONG_BINGET], place)).is_some()
    }

    pub fn remember(&mut self, object: &Value) {
        if self.pickler.is_fast.get() {
            return;
        }
        let mut memo = self.pickler.memo.borrow_mut();
        let place = memo.objects.len();
        memo.places.insert(object.payload(), place);
        memo.objects.push(object.clone());
        if self.protocol >= 4 { self.emit(MEMOIZE) } else { self.put_place([PUT, BINPUT, LONG_BINPUT], place) }
    }

    /// After building an object that may have been saved meanwhile, through a cycle: then that one is used instead.
    pub fn settle(&mut self, object: &Value) {
        if self.place_of(object).is_none() {
            return self.remember(object);
        }
        self.emit(POP);
        self.recall(object);
    }

    fn save_small_int(&mut self, number: i32) {
        let (opcode, width) = match number {
            _ if self.protocol == 0 => return self.output.put_line(INT, number),
            0..0x100 => (BININT1, 1),
            0x100..0x1_0000 => (BININT2, 2),
            _ => (BININT, 4),
        };
        self.output.put(opcode, &number.to_le_bytes()[..width]);
    }

    fn save_large_int(&mut self, number: &Value) -> PyResult<()> {
        if self.protocol < 2 {
            return repr(number).map(|digits| self.output.put_line(LONG, format_args!("{digits}L")));
        }
        let mut bytes = to_bigint(number)?.to_le_bytes().into_vec();
        while matches!(bytes[..], [.., ..0x80, 0] | [.., 0x80..=0xff, 0xff]) {
            bytes.pop();
        }
        if bytes.len() < 256 {
            self.output.put_counted(LONG1, 1, &bytes)
        } else {
            self.output.put_counted(LONG4, 4, &bytes)
        }
    }

    fn save_counted(&mut self, [short, usual, long]: [u8; 3], content: &[u8]) -> PyResult<()> {
        match content.len() {
            ..256 if short != usual => self.output.put_counted(short, 1, content),
            ..0x1_0000_0000 => self.output.put_counted(usual, 4, content),
            _ if self.protocol >= 4 => self.output.put_counted(long, 8, content),
            _ => Err(overflow_error!("serializing an object larger than 4 GiB requires pickle protocol 4 or higher")),
        }
    }

    fn save_str(&mut self, text: &Str) -> PyResult<()> {
        let opcodes = [if self.protocol >= 4 { SHORT_BINUNICODE } else { BINUNICODE }, BINUNICODE, BINUNICODE8];
        if self.protocol > 0 && text.is_ascii() {
            return self.save_counted(opcodes, text.raw_bytes());
        }
        if self.protocol > 0 {
            let bytes = call_method(&text.into(), name!("encode"), &["utf-8".into(), "surrogatepass".into()])?;
            return self.save_counted(opcodes, bytes.to::<&Bytes>()?);
        }
        self.emit(UNICODE);
        for character in text.code_points() {
            match character {
                0x1_0000.. => self.output.put(b'\\', format!("U{character:08x}").as_bytes()),
                0x100.. | 0x5c | 0 | 0x0a | 0x0d | 0x1a => {
                    self.output.put(b'\\', format!("u{character:04x}").as_bytes())
                }
                _ => self.emit(character as u8),
            }
        }
        self.emit(b'\n');
        Ok(())
    }

    fn save_bytes(&mut self, object: &Value, bytes: &[u8]) -> PyResult<()> {
        match bytes {
            _ if self.protocol >= 3 => {
                self.save_counted([SHORT_BINBYTES, BINBYTES, BINBYTES8], bytes).map(|()| self.remember(object))
            }
            [] => self.save_reduced(&[Bytes::class().into(), tuple![]], Some(object)),
            _ => self.save_reduced(
                &[module_attribute("_codecs", name!("encode"))?, tuple![Str::from_units(bytes), name!("latin1")]],
                Some(object),
            ),
        }
    }

    fn save_byte_array(&mut self, object: &Value, bytes: &[u8]) -> PyResult<()> {
        if self.protocol >= 5 {
            return self.output.put_counted(BYTEARRAY8, 8, bytes).map(|()| self.remember(object));
        }
        self.save_reduced(
            &[ByteArray::class().into(), if bytes.is_empty() { tuple![] } else { tuple![bytes] }],
            Some(object),
        )
    }

    fn save_buffer(&mut self, object: &Value) -> PyResult<()> {
        if self.protocol < 5 {
            return Err(error!(PicklingError, "PickleBuffer can only pickled with protocol >= 5"));
        }
        let buffer = object.to::<Buffer>().catch::<exceptions::BufferError>()?;
        let buffer = buffer.ok_or_else(|| {
            error!(PicklingError, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer")
        })?;
        match (
            self.pickler.buffer_callback.get().map_or(Ok(true), |callback| truth(&call1(&callback, object)?))?,
            buffer.is_read_only,
        ) {
            (true, true) => self.save_bytes(object, &buffer.snapshot())?,
            (true, false) => self.save_byte_array(object, &buffer.snapshot())?,
            (false, true) => self.output.put(NEXT_BUFFER, &[READONLY_BUFFER]),
            (false, false) => self.emit(NEXT_BUFFER),
        }
        Ok(())
    }

    pub fn save_all(&mut self, mut items: impl Iterator<Item = Value>) -> PyResult<()> {
        items.try_for_each(|item| self.save(&item))
    }

    fn save_tuple(&mut self, tuple: &Tuple) -> PyResult<()> {
        if tuple.is_empty() {
            self.output.bytes.extend(if self.protocol == 0 { &[MARK, TUPLE][..] } else { &[EMPTY_TUPLE] });
            return Ok(());
        }
        let is_short = tuple.len() <= 3 && self.protocol >= 2;
        self.output.bytes.extend((!is_short).then_some(MARK));
        self.save_all(tuple.iter().cloned())?;
        self.close(
            &tuple.as_value(),
            if is_short { TUPLE1 + tuple.len() as u8 - 1 } else { TUPLE },
            tuple.len(),
            !is_short,
        );
        Ok(())
    }

    /// Makes an immutable container of its saved items; or drops them, if a cycle has saved it already.
    fn close(&mut self, object: &Value, opcode: u8, count: usize, is_marked: bool) {
        if self.place_of(object).is_none() {
            self.emit(opcode);
            return self.remember(object);
        }
        let (pop, count) =
            if is_marked && self.protocol > 0 { (POP_MARK, 1) } else { (POP, count + usize::from(is_marked)) };
        self.output.bytes.extend(std::iter::repeat_n(pop, count));
        self.recall(object);
    }

    /// Saves the items in batches, each of `width` values. A last batch that is full is followed by an empty one.
    fn save_batches(
        &mut self,
        items: impl Iterator<Item = Value>,
        width: usize,
        opcode: u8,
        has_empty_last: bool,
    ) -> PyResult<()> {
        let mut items = items.peekable();
        loop {
            let mut count = 0;
            self.emit(MARK);
            self.save_all(items.by_ref().take(BATCH * width).inspect(|_| count += 1))?;
            self.emit(opcode);
            if if has_empty_last { count < BATCH * width } else { items.peek().is_none() } {
                return Ok(());
            }
        }
    }

    fn save_list(&mut self, list: &List) -> PyResult<()> {
        self.output.bytes.extend(if self.protocol == 0 { &[MARK, LIST][..] } else { &[EMPTY_LIST] });
        self.remember(&list.as_value());
        if self.protocol == 0 || list.len() < 2 {
            self.save_items(&list.as_value(), false)
        } else {
            self.save_batches(list.iter(), 1, APPENDS, false)
        }
    }

    fn save_dict(&mut self, dict: &Dict) -> PyResult<()> {
        self.output.bytes.extend(if self.protocol == 0 { &[MARK, DICT][..] } else { &[EMPTY_DICT] });
        self.remember(&dict.as_value());
        let length = dict.len();
        if self.protocol == 0 || length < 2 {
            return self.save_items(&call_method(&dict.as_value(), name!("items"), &[])?, true);
        }
        self.save_batches(dict.iter().flat_map(<[Value; 2]>::from), 2, SETITEMS, true)?;
        if dict.len() == length { Ok(()) } else { Err(runtime_error!("dictionary changed size during iteration")) }
    }

    fn save_set(&mut self, set: &Set) -> PyResult<()> {
        let (object, length) = (set.as_value(), set.len());
        if self.protocol < 4 {
            return self.save_reduced(&[object.class().into(), tuple![to_list(&object)?]], Some(&object));
        }
        self.emit(if set.is_frozen() { MARK } else { EMPTY_SET });
        if set.is_frozen() {
            return self.save_all(set.iter()).map(|()| self.close(&object, FROZENSET, length, true));
        }
        self.remember(&object);
        if length != 0 {
            self.save_batches(set.iter(), 1, ADDITEMS, true)?;
        }
        if set.len() == length { Ok(()) } else { Err(runtime_error!("set changed size during iteration")) }
    }
}

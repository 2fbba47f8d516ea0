//! The stack machine that runs a pickle.

use dashu_int::IBig;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::float::Float;
use nilpy_runtime::types::int::Int;

use super::globals::module_attribute;
use super::input::Input;
use super::opcode::*;
use super::unpickler::Unpickler;
use super::{HIGHEST_PROTOCOL, UnpicklingError, memory_view};

pub struct Loader<'a> {
    pub unpickler: &'a Unpickler,
    pub this: Option<&'a Value>,
    pub input: Input,
    pub stack: Vec<Value>,
    /// The stack's height at each mark. Nothing below the last can be reached.
    pub marks: Vec<usize>,
}

fn corrupt(reason: impl std::fmt::Display) -> Raised {
    error!(UnpicklingError, "{reason}")
}

fn decode(bytes: &[u8], encoding: &str, errors: &str) -> PyResult {
    call_method(&bytes.into(), name!("decode"), &[encoding.into(), errors.into()])
}

fn utf8(bytes: &[u8], errors: &str) -> PyResult {
    str::from_utf8(bytes).map_or_else(|_| decode(bytes, "utf-8", errors), |text| Ok(text.into()))
}

fn parse_int(digits: &[u8], base: i32) -> PyResult {
    call(&Int::class().as_value(), &[Str::from_units(digits).into(), base.into()])
}

fn instantiate(class: &Value, arguments: &[Value]) -> PyResult {
    let is_bare = arguments.is_empty() && class.is_a::<Class>() && !has_attr(class, name!("__getinitargs__"))?;
    if is_bare { call_method(class, name!("__new__"), args![class]) } else { call(class, arguments) }
}

fn set_items(target: &Value, items: &[Value], opcode: &str) -> PyResult<()> {
    let (pairs, []) = items.as_chunks() else { return Err(corrupt(format_args!("odd number of items for {opcode}"))) };
    pairs.iter().try_for_each(|[key, value]| set_item(target, key, value.clone()))
}

fn append(target: &Value, items: Vec<Value>) -> PyResult<()> {
    if let Some(list) = target.exact::<List>() {
        items.into_iter().for_each(|item| list.push(item));
        return Ok(());
    }
    match get_optional_attr(target, name!("extend"))? {
        _ if items.is_empty() => Ok(()),
        Some(extend) => call1(&extend, &items.into()).map(drop),
        None => items.iter().try_for_each(|item| call_method(target, name!("append"), args![item]).map(drop)),
    }
}

fn build(object: &Value, state: &Value) -> PyResult<()> {
    if let Some(method) = get_optional_attr(object, name!("__setstate__"))? {
        return call1(&method, state).map(drop);
    }
    let (attributes, slots) = match state.downcast::<Tuple>().map(|state| &state[..]) {
        Some([attributes, slots]) => (attributes, slots.non_none()),
        _ => (state, None),
    };
    if !attributes.is_none() {
        let attributes: &Dict = attributes.downcast().ok_or_else(|| corrupt("state is not a dictionary"))?;
        let dict = get_attr(object, name!("__dict__"))?;
        attributes.iter().try_for_each(|(name, value)| {
            set_item(&dict, &name.exact::<Str>().map_or(name.clone(), |name| name.intern().into()), value)
        })?;
    }
    let Some(slots) = slots else { return Ok(()) };
    let slots: &Dict = slots.downcast().ok_or_else(|| corrupt("slot state is not a dictionary"))?;
    slots.iter().try_for_each(|(name, value)| set_attr(object, attribute_name(&name)?, value))
}

fn new_object(opcode: &str, class: &Value, positional: &Value, keywords: Option<&Value>) -> PyResult {
    let parts = [
        ("class", Some(class), Class::class()),
        ("args", Some(positional), Tuple::class()),
        ("kwargs", keywords, Dict::class()),
    ];
    for (role, part, wanted) in parts {
        if let Some(part) = part.filter(|part| !part.is_instance_of(wanted)) {
            return Err(corrupt(format_args!(
                "{opcode} {role} argument must be a {}, not {}",
                wanted.name(),
                part.type_name()
            )));
        }
    }
    let arguments = [args![class], positional.to::<&Tuple>()?].concat();
    call_with_dict(&get_attr(class, name!("__new__"))?, &arguments, keywords.and_then(Value::downcast))
}

impl Loader<'_> {
    pub fn run(mut self) -> PyResult {
        loop {
            match self.input.opcode()? {
                STOP => return self.pop(),
                opcode => match self.load_value(opcode)? {
                    Some(value) => self.stack.push(value),
                    None => self.perform(opcode)?,
                },
            }
        }
    }

    fn require(&self, count: usize) -> PyResult<usize> {
        let start =
            self.stack.len().checked_sub(count).filter(|start| self.marks.last().is_none_or(|mark| start >= mark));
        start.ok_or_else(|| {
            corrupt(if self.marks.is_empty() { "unpickling stack underflow" } else { "unexpected MARK found" })
        })
    }

    fn top(&self) -> PyResult {
        Ok(self.stack[self.require(1)?].clone())
    }

    fn pop_several<const N: usize>(&mut self) -> PyResult<[Value; N]> {
        let mut popped = self.stack.drain(self.require(N)?..);
        Ok(std::array::from_fn(|_| popped.next().into()))
    }

    fn pop(&mut self) -> PyResult {
        self.pop_several().map(|[top]| top)
    }

    fn pop_to_mark(&mut self) -> PyResult<Vec<Value>> {
        let mark = self.marks.pop().ok_or_else(|| corrupt("could not find MARK"))?;
        Ok(self.stack.split_off(mark))
    }

    /// Runs an opcode that pushes one value. None for any other.
    fn load_value(&mut self, opcode: u8) -> PyResult<Option<Value>> {
        Ok(Some(match opcode {
            NONE => Value::NONE,
            NEWTRUE | NEWFALSE => (opcode == NEWTRUE).into(),
            BININT1 => self.input.number(1)?.into(),
            BININT2 => self.input.number(2)?.into(),
            BININT => (self.input.number(4)? as i32).into(),
            INT => match self.input.line()? {
                [b'0', digit @ (b'0' | b'1')] => (*digit == b'1').into(),
                digits => parse_int(digits, 0)
                    .catch::<exceptions::ValueError>()?
                    .ok_or_else(|| value_error!("could not convert string to int"))?,
            },
            LONG => self.input.line().and_then(|line| parse_int(line.strip_suffix(b"L").unwrap_or(line), 0))?,
            LONG1 => IBig::from_le_bytes(self.input.counted(1)?).into(),
            LONG4 => IBig::from_le_bytes(self.signed_counted("LONG")?).into(),
            FLOAT => call1(&Float::class().as_value(), &Str::from_units(self.input.line()?).into())?,
            BINFLOAT => f64::from_bits((self.input.number(8)? as u64).swap_bytes()).into(),
            SHORT_BINUNICODE => utf8(self.input.counted(1)?, "surrogatepass")?,
            BINUNICODE => utf8(self.input.counted(4)?, "surrogatepass")?,
            BINUNICODE8 => utf8(self.input.counted(8)?, "surrogatepass")?,
            UNICODE => decode(self.input.line()?, "raw-unicode-escape", "strict")?,
            STRING | BINSTRING | SHORT_BINSTRING => self.load_old_string(opcode)?,
            SHORT_BINBYTES => self.input.counted(1)?.into(),
            BINBYTES => self.input.counted(4)?.into(),
            BINBYTES8 => self.input.counted(8)?.into(),
            BYTEARRAY8 => ByteArray::new(self.input.counted(8)?.to_vec()).into(),
            EMPTY_TUPLE => tuple![],
            TUPLE1 => Tuple::new::<1>(self.pop_several()?).into(),
            TUPLE2 => Tuple::new::<2>(self.pop_several()?).into(),
            TUPLE3 => Tuple::new::<3>(self.pop_several()?).into(),
            TUPLE => Tuple::from_vec(self.pop_to_mark()?).into(),
            EMPTY_LIST => List::new().into(),
            LIST => self.pop_to_mark()?.into(),
            EMPTY_DICT => Dict::new().into(),
            DICT => {
                let dict = Dict::new().into();
                set_items(&dict, &self.pop_to_mark()?, "DICT")?;
                dict
            }
            EMPTY_SET => Set::new().into(),
            FROZENSET => Set::from_iterable(&self.pop_to_mark()?.into(), true)?.into(),
            DUP => self.top()?,
            GET | BINGET | LONG_BINGET => {
                let place = self.place(opcode == GET, opcode == BINGET)?;
                self.unpickler
                    .memo
                    .get(&place.into())?
                    .ok_or_else(|| corrupt(format_args!("Memo value not found at index {place}")))?
            }
            _ => return self.load_object(opcode),
        }))
    }

    fn load_object(&mut self, opcode: u8) -> PyResult<Option<Value>> {
        Ok(Some(match opcode {
            GLOBAL => self.load_global()?,
            STACK_GLOBAL => match &self.pop_several()? {
                [module, name] if module.tag() == Tag::Str && name.tag() == Tag::Str => {
                    self.find_class(module.clone(), name.clone())?
                }
                _ => return Err(corrupt("STACK_GLOBAL requires str")),
            },
            EXT1 | EXT2 | EXT4 => self.load_extension(1 << (opcode - EXT1))?,
            REDUCE => match &self.pop_several()? {
                [callee, arguments] if let Some(arguments) = arguments.downcast::<Tuple>() => call(callee, arguments)?,
                _ => return Err(type_error!("argument list must be a tuple")),
            },
            NEWOBJ => {
                self.pop_several().and_then(|[class, positional]| new_object("NEWOBJ", &class, &positional, None))?
            }
            NEWOBJ_EX => self.pop_several().and_then(|[class, positional, keywords]| {
                new_object("NEWOBJ_EX", &class, &positional, Some(&keywords))
            })?,
            INST => self.pop_to_mark().and_then(|arguments| instantiate(&self.load_global()?, &arguments))?,
            OBJ => match &self.pop_to_mark()?[..] {
                [class, arguments @ ..] => instantiate(class, arguments)?,
                [] => return Err(corrupt("unpickling stack underflow")),
            },
            PERSID => match Str::from_units(self.input.line()?) {
                id if id.is_ascii() => self.load_persistent(id.into())?,
                _ => return Err(corrupt("persistent IDs in protocol 0 must be ASCII strings")),
            },
            BINPERSID => self.pop().and_then(|id| self.load_persistent(id))?,
            NEXT_BUFFER => {
                let buffers = self.unpickler.buffers.get();
                let buffers = buffers.ok_or_else(|| {
                    corrupt("pickle stream refers to out-of-band data but no *buffers* argument was given")
                })?;
                next(&buffers)?.ok_or_else(|| corrupt("not enough out-of-band buffers"))?
            }
            READONLY_BUFFER => {
                let buffer = self.pop()?;
                let view = memory_view(&buffer)?;
                if truth(&get_attr(&view, name!("readonly"))?)? {
                    buffer
                } else {
                    call_method(&view, name!("toreadonly"), &[])?
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Runs an opcode that pushes nothing.
    fn perform(&mut self, opcode: u8) -> PyResult<()> {
        match opcode {
            MARK => self.marks.push(self.stack.len()),
            MEMOIZE => self.unpickler.memo.set(&self.unpickler.memo.len().into(), self.top()?)?,
            PUT | BINPUT | LONG_BINPUT => match self.place(opcode == PUT, opcode == BINPUT)? {
                ..0 => return Err(value_error!("negative PUT argument")),
                place => self.unpickler.memo.set(&place.into(), self.top()?)?,
            },
            POP if self.marks.pop_if(|mark| *mark == self.stack.len()).is_some() => {}
            POP => drop(self.pop()?),
            POP_MARK => drop(self.pop_to_mark()?),
            APPEND => self.pop().and_then(|item| append(&self.top()?, vec![item]))?,
            APPENDS => self.pop_to_mark().and_then(|items| append(&self.top()?, items))?,
            SETITEM => self.pop_several::<2>().and_then(|items| set_items(&self.top()?, &items, "SETITEM"))?,
            SETITEMS => self.pop_to_mark().and_then(|items| set_items(&self.top()?, &items, "SETITEMS"))?,
            ADDITEMS => {
                let (items, target) = (self.pop_to_mark()?, self.top()?);
                let add = |item| {
                    target.downcast::<Set>().filter(|set| !set.is_frozen()).map_or_else(
                        || call_method(&target, name!("add"), args![item]).map(drop),
                        |set| set.insert(item),
                    )
                };
                items.iter().try_for_each(add)?;
            }
            BUILD => self.pop().and_then(|state| build(&self.top()?, &state))?,
            PROTO => match self.input.number(1)? as u8 {
                protocol @ ..=HIGHEST_PROTOCOL => self.unpickler.protocol.set(protocol),
                protocol => return Err(value_error!("unsupported pickle protocol: {protocol}")),
            },
            FRAME => match self.input.number(8)? {
                length if length <= isize::MAX as usize => self.input.require(length)?,
                _ => return Err(overflow_error!("FRAME length exceeds system's maximum of {} bytes", isize::MAX)),
            },
            b' '..=b'~' if !matches!(opcode, b'\'' | b'\\') => {
                return Err(corrupt(format_args!("invalid load key, '{}'.", char::from(opcode))));
            }
            _ => return Err(corrupt(format_args!("invalid load key, '\\x{opcode:02x}'."))),
        }
        Ok(())
    }

    fn place(&mut self, is_text: bool, is_short: bool) -> PyResult<isize> {
        if is_text {
            parse_int(self.input.line()?, 10)?.to()
        } else {
            Ok(self.input.number(if is_short { 1 } else { 4 })? as isize)
        }
    }

    fn signed_counted(&mut self, opcode: &str) -> PyResult<&[u8]> {
        let count = usize::try_from(self.input.number(4)? as i32)
            .map_err(|_| corrupt(format_args!("{opcode} pickle has negative byte count")))?;
        self.input.take(count)
    }

    fn load_old_string(&mut self, opcode: u8) -> PyResult {
        let bytes = match opcode {
            SHORT_BINSTRING => self.input.counted(1)?.into(),
            BINSTRING => self.signed_counted("BINSTRING")?.into(),
            _ => match self.input.line()? {
                [open @ (b'\'' | b'"'), text @ .., close] if open == close => {
                    get_item(&call1(&module_attribute("_codecs", name!("escape_decode"))?, &text.into())?, &0.into())?
                }
                _ => return Err(corrupt("the STRING opcode argument must be quoted")),
            },
        };
        let [encoding, errors] = [(&self.unpickler.encoding, "ASCII"), (&self.unpickler.errors, "strict")]
            .map(|(given, usual)| given.get().unwrap_or_else(|| Str::new(usual)));
        if *encoding == *"bytes" {
            Ok(bytes)
        } else {
            call_method(&bytes, name!("decode"), &[encoding.into(), errors.into()])
        }
    }

    fn load_global(&mut self) -> PyResult {
        let mut part = || match self.input.line()? {
            [] => Err(corrupt("pickle data was truncated")),
            line => utf8(line, "strict"),
        };
        let (module, name) = (part()?, part()?);
        self.find_class(module, name)
    }

    fn find_class(&self, module: Value, name: Value) -> PyResult {
        match self.this {
            Some(this) => call_method(this, name!("find_class"), &[module, name]),
            None => self.unpickler.find_class(module, name),
        }
    }

    fn load_extension(&mut self, width: usize) -> PyResult {
        let code = self.input.number(width)? as i32;
        if code <= 0 {
            return Err(corrupt("EXT specifies code <= 0"));
        }
        let table = |name| module_attribute("copyreg", name)?.to::<Ref<Dict>>();
        if let Some(known) = table(name!("_extension_cache"))?.get(&code.into())? {
            return Ok(known);
        }
        let pair = table(name!("_inverted_registry"))?
            .get(&code.into())?
            .ok_or_else(|| value_error!("unregistered extension code {code}"))?;
        let object = self.find_class(get_item(&pair, &0.into())?, get_item(&pair, &1.into())?)?;
        table(name!("_extension_cache"))?.set(&code.into(), object.clone()).map(|()| object)
    }

    fn load_persistent(&self, id: Value) -> PyResult {
        let hook = self.this.map_or(Ok(None), |this| get_optional_attr(this, name!("persistent_load")))?;
        call1(
            &hook.ok_or_else(|| {
                corrupt(
                    "A load persistent id instruction was encountered,\nbut no persistent_load function was specified.",
                )
            })?,
            &id,
        )
    }
}

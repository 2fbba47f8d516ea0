//! The `newline` argument of a text stream, and universal newlines.

use crate::core::Units;
use crate::prelude::*;

const LF: u32 = b'\n' as u32;
const CR: u32 = b'\r' as u32;

#[derive(Clone, Copy, PartialEq)]
pub enum Newline {
    /// `None`: any ending is read as `\n`.
    Translated,
    /// The empty string: any ending counts, and is kept.
    Universal,
    Only(&'static str),
}

impl Newline {
    pub fn parse(newline: Option<&Str>) -> Option<Self> {
        match newline {
            None => Some(Self::Translated),
            Some(text) if text.is_empty() => Some(Self::Universal),
            Some(text) => ["\n", "\r", "\r\n"].into_iter().find(|&ending| text == ending).map(Self::Only),
        }
    }

    pub fn argument(self) -> Value {
        match self {
            Self::Translated => Value::NONE,
            Self::Universal => "".into(),
            Self::Only(ending) => ending.into(),
        }
    }

    /// Where the first line ends, after its ending.
    #[inline]
    pub fn line_end(self, units: Units) -> Option<usize> {
        let find = |from: usize, wanted: u32| match units {
            Units::One(bytes) => memchr::memchr(wanted as u8, &bytes[from..]).map(|at| from + at),
            _ => units.position(from..units.len(), |unit| unit == wanted),
        };
        let is_pair = |at: usize| at + 1 < units.len() && units.at(at) == CR && units.at(at + 1) == LF;
        match self {
            Self::Translated | Self::Only("\n") => find(0, LF).map(|at| at + 1),
            Self::Only("\r") => find(0, CR).map(|at| at + 1),
            Self::Only(_) => (0..units.len()).find(|&at| is_pair(at)).map(|at| at + 2),
            Self::Universal => units
                .position(0..units.len(), |unit| unit == LF || unit == CR)
                .map(|at| at + 1 + usize::from(is_pair(at))),
        }
    }

    /// The text as it is to be written.
    #[inline]
    pub fn for_writing(self, text: &Str) -> PyResult<Ref<Str>> {
        match self {
            Self::Only(ending) if ending != "\n" => {
                call_method(&text.as_value(), name!("replace"), &["\n".into(), ending.into()])?.to()
            }
            _ => Ok(text.to_ref()),
        }
    }
}

/// Notes the endings in decoded text. It holds back a final `\r`, so that `\r\n` is never split.
#[derive(Clone, Copy, Default)]
pub struct Endings {
    pub has_pending_return: bool,
    /// `\r`, `\n` and `\r\n`.
    seen: [bool; 3],
}

impl Endings {
    pub fn feed(&mut self, text: Ref<Str>, translates: bool, is_final: bool) -> Ref<Str> {
        if !self.has_pending_return && memchr::memchr(b'\r', text.raw_bytes()).is_none() {
            self.seen[1] = self.seen[1] || Newline::Translated.line_end(text.units()).is_some();
            return text;
        }
        let mut output = StrBuilder::with_capacity(text.len() + 1);
        let held = std::mem::take(&mut self.has_pending_return).then_some(CR);
        let mut units = held.into_iter().chain(text.code_points()).peekable();
        while let Some(unit) = units.next() {
            match (unit, units.peek()) {
                (CR, None) if !is_final => self.has_pending_return = true,
                (CR, _) => {
                    let is_pair = units.next_if_eq(&LF).is_some();
                    self.seen[2 * usize::from(is_pair)] = true;
                    output.push_text(if translates {
                        "\n"
                    } else if is_pair {
                        "\r\n"
                    } else {
                        "\r"
                    });
                }
                _ => {
                    self.seen[1] |= unit == LF;
                    output.push(unit);
                }
            }
        }
        output.finish()
    }

    /// The `newlines` attribute.
    pub fn seen(self) -> Value {
        let seen: Ref<Tuple> = ["\r", "\n", "\r\n"]
            .into_iter()
            .zip(self.seen)
            .filter(|&(_, seen)| seen)
            .map(|(ending, _)| ending)
            .collect();
        if seen.len() > 1 { seen.into() } else { seen.first().cloned().into() }
    }
}

pub fn decoded_text(result: &Value) -> PyResult<Ref<Str>> {
    result
        .downcast_ref()
        .ok_or_else(|| type_error!("decoder should return a string result, not '{}'", result.type_name()))
}

/// A decoder's undecoded bytes, and its flags.
pub fn decoder_state(state: &Value) -> PyResult<(Value, i64)> {
    match state.downcast::<Tuple>().map(|state| &state[..]) {
        Some([bytes, flags]) => Ok((bytes.clone(), flags.to()?)),
        _ => Err(type_error!("illegal decoder state")),
    }
}

#[derive(Trace)]
pub struct NewlineDecoder {
    /// `None` if it is given text; unset until it is initialised.
    inner: Field<Option<Value>>,
    translates: Cell<bool>,
    endings: RefCell<Endings>,
}

impl NewlineDecoder {
    fn ask_inner(&self, method: &Str, arguments: &[Value]) -> PyResult<Option<Value>> {
        let inner = self.inner.get().ok_or_else(|| value_error!("IncrementalNewlineDecoder.__init__() not called"))?;
        inner.non_none().map(|inner| call_method(inner, method, arguments)).transpose()
    }
}

#[class("_io.IncrementalNewlineDecoder", subclassable)]
impl NewlineDecoder {
    fn __new__(_: Args) -> Self {
        Self { inner: None.into(), translates: false.into(), endings: RefCell::default() }
    }

    fn __init__(&self, #[named] decoder: Value, translate: bool, _errors: Option<&Value>) {
        self.inner.set(Some(decoder));
        self.translates.set(translate);
        self.endings.take();
    }

    fn decode(&self, #[named] input: Value, #[default(false)] r#final: bool) -> PyResult<Ref<Str>> {
        let text = decoded_text(&self.ask_inner(name!("decode"), &[input.clone(), r#final.into()])?.unwrap_or(input))?;
        Ok(self.endings.borrow_mut().feed(text, self.translates.get(), r#final))
    }

    fn getstate(&self) -> PyResult<(Value, i64)> {
        let (bytes, flags) = self
            .ask_inner(name!("getstate"), &[])?
            .map_or(Ok((Vec::<u8>::new().into(), 0)), |state| decoder_state(&state))?;
        Ok((bytes, flags << 1 | i64::from(self.endings.borrow().has_pending_return)))
    }

    fn setstate(&self, state: &Value) -> PyResult<()> {
        let (bytes, flags) = decoder_state(state)?;
        self.endings.borrow_mut().has_pending_return = flags & 1 == 1;
        self.ask_inner(name!("setstate"), &[tuple![bytes, flags >> 1]]).map(drop)
    }

    fn reset(&self) -> PyResult<()> {
        self.endings.take();
        self.ask_inner(name!("reset"), &[]).map(drop)
    }

    #[getter]
    fn newlines(&self) -> Value {
        self.endings.borrow().seen()
    }
}

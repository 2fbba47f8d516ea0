//! `StringIO`.

use super::newlines::{Endings, Newline};
use crate::core::Units;
use crate::io::base::TextBase;
use crate::io::bytes_io::restore_attributes;
use crate::prelude::*;
use crate::system::Limit;

#[derive(Trace)]
pub struct StringIo {
    content: RefCell<Vec<u32>>,
    /// May lie beyond the end.
    position: Cell<usize>,
    /// Unset until it is initialised.
    newline: Cell<Option<Newline>>,
    endings: RefCell<Endings>,
    is_closed: Cell<bool>,
    dict: Field<Option<Ref<Dict>>>,
}

fn widen(unit: impl Into<u32>) -> u32 {
    unit.into()
}

impl StringIo {
    /// How it treats newlines, if it is open.
    fn open(&self) -> PyResult<Newline> {
        match self.newline.get() {
            Some(_) if self.is_closed.get() => Err(value_error!("I/O operation on closed file")),
            newline => newline.ok_or_else(|| value_error!("I/O operation on uninitialized object")),
        }
    }

    pub fn write_text(&self, text: &Str) -> PyResult<()> {
        let text = match self.open()? {
            newline @ Newline::Only(_) => newline.for_writing(text)?,
            newline => self.endings.borrow_mut().feed(text.to_ref(), newline == Newline::Translated, true),
        };
        let (mut content, start) = (self.content.borrow_mut(), self.position.get());
        let extra = if text.is_empty() { 0 } else { (start + text.len()).saturating_sub(content.len()) };
        content.try_reserve(extra).map_err(|_| exceptions::memory_error())?;
        content.extend(std::iter::repeat_n(0, extra));
        let places = content.iter_mut().skip(start);
        with_units!(text.units(), units => places.zip(units).for_each(|(place, &unit)| *place = widen(unit)));
        self.position.set(start + text.len());
        Ok(())
    }

    fn take(&self, most: usize, is_line: bool) -> PyResult<Ref<Str>> {
        let (newline, content) = (self.open()?, self.content.borrow());
        let rest = content.get(self.position.get()..).unwrap_or_default();
        let rest = &rest[..rest.len().min(most)];
        let count = is_line.then(|| newline.line_end(Units::Four(rest))).flatten().unwrap_or(rest.len());
        self.position.update(|position| position + count);
        Ok(Str::from_units(&rest[..count]))
    }
}

#[class("_io.StringIO", base = TextBase, dict = dict, weakref, subclassable)]
impl StringIo {
    fn __new__(_: Args) -> Self {
        Self {
            content: RefCell::default(),
            position: 0.into(),
            newline: None.into(),
            endings: RefCell::default(),
            is_closed: false.into(),
            dict: None.into(),
        }
    }

    fn __init__(
        &self,
        #[named]
        #[none]
        initial_value: Option<&Value>,
        #[default("\n".into())] newline: Value,
    ) -> PyResult<()> {
        let text = |value: &Value, what| {
            value
                .downcast_ref::<Str>()
                .ok_or_else(|| type_error!("{what} must be str or None, not {}", value.type_name()))
        };
        let Some(parsed) =
            Newline::parse(newline.non_none().map(|newline| text(newline, "newline")).transpose()?.as_deref())
        else {
            return Err(value_error!("illegal newline value: {}", repr(&newline)?));
        };
        let initial = initial_value.map_or_else(|| Ok(Str::empty()), |value| text(value, "initial_value"))?;
        self.newline.set(Some(parsed));
        self.is_closed.set(false);
        self.endings.take();
        self.content.take();
        self.position.set(0);
        self.write_text(&initial).map(|()| self.position.set(0))
    }

    fn __iter__(&self, this: Value) -> PyResult {
        self.open().map(|_| this)
    }

    fn __next__(&self, this: &Value) -> PyResult<Option<Ref<Str>>> {
        let line = if this.tag() == Tag::Instance {
            call_method(this, name!("readline"), &[])?.to()?
        } else {
            self.take(usize::MAX, true)?
        };
        Ok(Some(line).filter(|line| !line.is_empty()))
    }

    fn __getstate__(&self, this: &Value) -> PyResult {
        let attributes = instance_dict(this).filter(|dict| !dict.is_empty()).map(|dict| dict.copy());
        Ok(tuple![self.getvalue()?, self.open()?.argument(), self.position.get(), attributes])
    }

    fn __setstate__(&self, this: &Value, state: &Value) -> PyResult<()> {
        if self.is_closed.get() {
            self.open()?;
        }
        let Some([content, newline, position, attributes, ..]) = state.downcast::<Tuple>().map(|state| &state[..])
        else {
            return Err(type_error!(
                "{}.__setstate__ argument should be 4-tuple, got {}",
                this.type_name(),
                state.type_name()
            ));
        };
        self.__init__(content.non_none(), newline.clone())?;
        // Its newlines were translated when it was first written.
        self.content.replace(content.downcast::<Str>().into_iter().flat_map(Str::code_points).collect());
        if !position.is_int() {
            return Err(type_error!("third item of state must be an integer, got {}", position.type_name()));
        }
        self.position
            .set(position.to::<isize>()?.try_into().map_err(|_| value_error!("position value cannot be negative"))?);
        restore_attributes(this, attributes, "fourth")
    }

    fn getvalue(&self) -> PyResult<Ref<Str>> {
        self.open().map(|_| Str::from_units(&self.content.borrow()))
    }

    fn read(&self, #[default(Limit(None))] size: Limit) -> PyResult<Ref<Str>> {
        self.take(size.most(), false)
    }

    fn readline(&self, #[default(Limit(None))] size: Limit) -> PyResult<Ref<Str>> {
        self.take(size.most(), true)
    }

    fn write(&self, s: &Value) -> PyResult<usize> {
        let text: &Str =
            s.downcast().ok_or_else(|| type_error!("string argument expected, got '{}'", s.type_name()))?;
        self.write_text(text).map(|()| text.len())
    }

    fn seek(&self, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        self.position.set(match (self.open().map(|_| whence)?, pos) {
            (0, ..0) => return Err(value_error!("Negative seek position {pos}")),
            (0, _) => pos as usize,
            (1, 0) => self.position.get(),
            (2, 0) => self.content.borrow().len(),
            (1 | 2, _) => return Err(error!(OSError, "Can't do nonzero cur-relative seeks")),
            _ => return Err(value_error!("Invalid whence ({whence}, should be 0, 1 or 2)")),
        });
        self.tell()
    }

    fn tell(&self) -> PyResult<usize> {
        self.open().map(|_| self.position.get())
    }

    fn truncate(&self, #[none] pos: Option<isize>) -> PyResult<usize> {
        let size = pos
            .map_or(Ok(self.tell()?), |size| size.try_into().map_err(|_| value_error!("Negative size value {size}")))?;
        self.content.borrow_mut().truncate(size);
        Ok(size)
    }

    fn close(&self) {
        self.is_closed.set(true);
        self.content.take();
    }

    #[alias("writable")]
    #[alias("seekable")]
    fn readable(&self) -> PyResult<bool> {
        self.open().map(|_| true)
    }

    #[getter]
    fn closed(&self) -> bool {
        self.is_closed.get()
    }

    #[getter]
    fn line_buffering(&self) -> PyResult<bool> {
        self.open().map(|_| false)
    }

    #[getter]
    fn newlines(&self) -> PyResult {
        self.open().map(|_| self.endings.borrow().seen())
    }
}

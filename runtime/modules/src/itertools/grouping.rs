//! The iterators that share one source: `groupby` with its groups, and the copies that `tee` makes.

use nilpy_runtime::builtins::builtin;
use nilpy_runtime::prelude::*;

use super::state_items;

#[derive(Trace)]
pub struct GroupBy {
    source: Value,
    key_function: Option<Value>,
    /// The key of the group given last.
    group_key: Field<Option<Value>>,
    /// The item that has been read but not yet given, and its key.
    item: Field<Option<Value>>,
    key: Field<Option<Value>>,
    /// Numbers the groups. Only the latest can be read.
    serial: Cell<u64>,
}

impl GroupBy {
    /// Whether there was another item.
    fn read(&self) -> PyResult<bool> {
        let Some(item) = next(&self.source)? else { return Ok(false) };
        self.key.set(Some(self.key_function.as_ref().map_or_else(|| Ok(item.clone()), |key| call1(key, &item))?));
        self.item.set(Some(item));
        Ok(true)
    }
}

#[class("itertools.groupby", subclassable)]
impl GroupBy {
    fn __new__(#[named] iterable: &Value, #[none] key: Option<Value>) -> PyResult<Self> {
        Ok(Self {
            source: iter(iterable)?,
            key_function: key,
            group_key: None.into(),
            item: None.into(),
            key: None.into(),
            serial: 0.into(),
        })
    }

    fn __next__(this: Ref<Self>) -> PyResult<Option<(Value, Grouper)>> {
        this.serial.update(|serial| serial + 1);
        loop {
            match (this.key.get(), this.group_key.get()) {
                (Some(key), old) if !old.as_ref().map_or(Ok(false), |old| equal(old, &key))? => {
                    this.group_key.set(Some(key.clone()));
                    return Ok(Some((key.clone(), Grouper::__new__(this, key))));
                }
                _ if this.read()? => {}
                _ => return Ok(None),
            }
        }
    }

    fn __reduce__(&self, this: &Value) -> Value {
        let arguments = (&self.source, self.key_function.as_ref());
        match (self.key.get(), self.item.get(), self.group_key.get()) {
            (Some(key), Some(item), Some(group_key)) => tuple![this.class(), arguments, (key, item, group_key)],
            _ => tuple![this.class(), arguments],
        }
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        let values: &[_; 3] = state_items(state)?;
        [&self.key, &self.item, &self.group_key]
            .iter()
            .zip(values)
            .for_each(|(field, value)| field.set(Some(value.clone())));
        Ok(())
    }
}

#[derive(Trace)]
pub struct Grouper {
    parent: Ref<GroupBy>,
    key: Value,
    serial: u64,
}

#[class("itertools._grouper")]
impl Grouper {
    fn __new__(parent: Ref<GroupBy>, key: Value) -> Self {
        parent.serial.update(|serial| serial + 1);
        Self { serial: parent.serial.get(), parent, key }
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        let parent = &self.parent;
        if parent.serial.get() != self.serial
            || !(parent.item.is_set() || parent.read()?)
            || !equal(&self.key, &parent.key.get().into())?
        {
            return Ok(None);
        }
        parent.key.set(None);
        Ok(parent.item.take())
    }

    fn __reduce__(&self) -> PyResult {
        let is_current = self.parent.serial.get() == self.serial;
        Ok(if is_current {
            tuple![Self::class(), (&self.parent, &self.key)]
        } else {
            tuple![builtin("iter")?, tuple![Tuple::empty()]]
        })
    }
}

/// How many items one link holds. Pickles depend on it.
const LINK_LENGTH: usize = 57;

/// Some items that one copy has read and another may not have. Links die as the slowest copy passes them.
#[derive(Trace)]
pub struct TeeLink {
    source: Value,
    items: Ref<List>,
    following: Field<Option<Ref<TeeLink>>>,
    is_reading: Cell<bool>,
}

impl TeeLink {
    fn empty(source: Value) -> Self {
        Self { source, items: List::new(), following: None.into(), is_reading: false.into() }
    }

    fn item(&self, at: usize) -> PyResult<Option<Value>> {
        if at < self.items.len() {
            return Ok(self.items.get(at));
        }
        if self.is_reading.replace(true) {
            return Err(runtime_error!("cannot re-enter the tee iterator"));
        }
        let item = next(&self.source);
        self.is_reading.set(false);
        Ok(item?.inspect(|item| self.items.push(item.clone())))
    }
}

#[class("itertools._tee_dataobject")]
impl TeeLink {
    fn __new__(source: Value, items: &List, #[none] following: Option<Ref<Self>>) -> PyResult<Self> {
        if items.len() > LINK_LENGTH || following.is_some() && items.len() != LINK_LENGTH {
            return Err(value_error!("Invalid arguments"));
        }
        Ok(Self { items: items.copy(), following: following.into(), ..Self::empty(source) })
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), (&self.source, self.items.copy(), self.following.get())]
    }
}

#[derive(Trace)]
pub struct Tee {
    link: Field<Ref<TeeLink>>,
    position: Cell<usize>,
}

#[class("itertools._tee", weakref)]
impl Tee {
    pub fn __new__(iterable: &Value) -> PyResult<Self> {
        let source = iter(iterable)?;
        Ok(source.exact().map_or_else(
            || Self { link: Ref::new(TeeLink::empty(source.clone())).into(), position: 0.into() },
            Self::__copy__,
        ))
    }

    fn __next__(&self) -> PyResult<Option<Value>> {
        if self.position.get() >= LINK_LENGTH {
            let link = self.link.get();
            self.link.set(link.following.get_or_insert_with(|| Ref::new(TeeLink::empty(link.source.clone()))));
            self.position.set(0);
        }
        Ok(self.link.get().item(self.position.get())?.inspect(|_| self.position.update(|position| position + 1)))
    }

    fn __copy__(&self) -> Self {
        Self { link: self.link.get().into(), position: self.position.clone() }
    }

    fn __reduce__(&self) -> Value {
        tuple![Self::class(), tuple![Tuple::empty()], (self.link.get(), self.position.get())]
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        let [link, position] = state_items(state)?;
        let (link, position): (Ref<TeeLink>, isize) = (link.to()?, position.to()?);
        self.position.set(
            usize::try_from(position)
                .ok()
                .filter(|&at| at <= link.items.len())
                .ok_or_else(|| value_error!("Index out of range"))?,
        );
        self.link.set(link);
        Ok(())
    }
}

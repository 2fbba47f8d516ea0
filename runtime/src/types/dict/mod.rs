//! `dict`.

pub mod iterators;
pub mod views;

use iterators::{DictIterator, Part};

use crate::builtins::iterators::Zip;
use crate::core::KeyHash;
use crate::core::state::poll_if_requested;
use crate::exceptions::{TypeError, key_error};
use crate::prelude::*;

impl Dict {
    /// The storage of a dict whose entries can be read directly, as its class has not changed how it iterates.
    pub fn plain(mapping: &Value) -> Option<&Self> {
        mapping
            .exact()
            .or_else(|| mapping.downcast().filter(|_| mapping.class().inherits(Special::Iter, Self::class())))
    }

    /// Adds the entries of anything with `keys` and `__getitem__`.
    pub fn merge(&self, mapping: &Value) -> PyResult<()> {
        let Some(other) = Self::plain(mapping) else {
            return mapping_keys(mapping)?.iter().try_for_each(|key| self.set(key, get_item(mapping, key)?));
        };
        if self.take_copy_of(other) {
            return Ok(());
        }
        let length = other.len();
        self.expect(length);
        for at in other.positions() {
            self.set_hashed(&other.key_at(at), other.hash_at(at), other.value_at(at))?;
            if other.len() != length {
                return Err(runtime_error!("dict mutated during update"));
            }
        }
        Ok(())
    }

    /// Adds the entries of a mapping, or of an iterable of pairs.
    fn absorb(&self, source: &Value) -> PyResult<()> {
        if let Some([keys, values]) = source.exact().and_then(Zip::as_pair) {
            while let Some(key) = keys.next()?
                && let Some(value) = values.next()?
            {
                poll_if_requested()?;
                self.set(&key, value)?;
            }
            return Ok(());
        }
        if source.tag() == Tag::Dict || has_attr(source, name!("keys"))? {
            return self.merge(source);
        }
        for (at, pair) in iterate(source)?.enumerate() {
            let pair = pair?;
            let items = if matches!(pair.tag(), Tag::Tuple | Tag::List) {
                Some(pair)
            } else {
                iter(&pair).catch::<TypeError>()?
            };
            match &to_tuple(
                &items.ok_or_else(|| {
                    type_error!("cannot convert dictionary update sequence element #{at} to a sequence")
                })?,
            )?[..]
            {
                [key, value] => self.set(key, value.clone())?,
                other => {
                    return Err(value_error!(
                        "dictionary update sequence element #{at} has length {}; 2 is required",
                        other.len()
                    ));
                }
            }
        }
        Ok(())
    }

    /// `update`, under the name that its errors give.
    pub fn update_from(&self, callee: &str, args: Args) -> PyResult<()> {
        match args.positional() {
            [] => {}
            [source] => self.absorb(source)?,
            more => return Err(type_error!("{callee} expected at most 1 argument, got {}", more.len())),
        }
        args.keywords().try_for_each(|(name, value)| self.set(&name.as_value(), value.clone()))
    }

    pub fn equals(&self, other: &Self) -> PyResult<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        for at in self.positions() {
            let (key, value) = (self.key_at(at), self.value_at(at));
            match other.find(&key, self.hash_at(at))? {
                Some(found) if equal(&value, &other.value_at(found))? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// What a subscript gives for a key that is not there.
pub(crate) fn missing(dict: &Value, key: &Value) -> PyResult {
    call_special(Special::Missing, args![dict, key])?.ok_or_else(|| key_error(key))
}

/// `list(mapping.keys())`.
pub fn mapping_keys(mapping: &Value) -> PyResult<Vec<Value>> {
    let keys = call_method(mapping, name!("keys"), &[])?;
    let iterator = iter(&keys).catch::<TypeError>()?;
    collect(&iterator.ok_or_else(|| {
        type_error!("{}.keys() returned a non-iterable (type {})", mapping.type_name(), keys.type_name())
    })?)
}

impl<V: Into<Value>> FromIterator<(Ref<Str>, V)> for Ref<Dict> {
    fn from_iter<I: IntoIterator<Item = (Ref<Str>, V)>>(entries: I) -> Self {
        let dict = Dict::new();
        entries.into_iter().for_each(|(name, value)| dict.set_str(&name, value));
        dict
    }
}

#[class("dict", builtin, subclassable, generic, mapping, match_self)]
impl Dict {
    fn __new__(_args: Args) -> Ref<Self> {
        Self::new()
    }

    fn __init__(&self, args: Args) -> PyResult<()> {
        self.update_from("dict", args)
    }

    pub fn __repr__(&self, this: &Value) -> PyResult {
        guarded_repr(this, "{...}", |text| {
            text.push('{');
            for (at, (key, value)) in self.iter().enumerate() {
                text.push_text(if at == 0 { "" } else { ", " });
                text.push_repr(&key)?;
                text.push_text(": ");
                text.push_repr(&value)?;
            }
            text.push('}');
            Ok(())
        })
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| self.equals(other))
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self, this: &Value) -> Value {
        DictIterator::over(self, this, Part::Keys, false)
    }

    fn __reversed__(&self, this: &Value) -> Value {
        DictIterator::over(self, this, Part::Keys, true)
    }

    fn __contains__(&self, key: &Value) -> PyResult<bool> {
        self.contains(key)
    }

    fn __getitem__(&self, this: &Value, key: &Value) -> PyResult {
        self.get(key)?.map_or_else(|| missing(this, key), Ok)
    }

    fn __setitem__(&self, key: &Value, value: Value) -> PyResult<()> {
        self.set(key, value)
    }

    fn __delitem__(&self, key: &Value) -> PyResult<()> {
        self.remove(key)?.map(drop).ok_or_else(|| key_error(key))
    }

    #[reflected]
    fn __or__(left: &Value, right: &Value) -> PyResult {
        if !left.is_a::<Self>() || !right.is_a::<Self>() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let union = Self::py_copy(left)?;
        union.merge(right).map(|()| union.into())
    }

    fn __ior__(&self, this: Value, other: &Value) -> PyResult {
        self.absorb(other).map(|()| this)
    }

    fn py_get(&self, key: &Value, default: Option<&Value>) -> PyResult<Option<Value>> {
        Ok(self.get(key)?.or_else(|| default.cloned()))
    }

    pub fn setdefault(&self, key: &Value, default: Option<&Value>) -> PyResult {
        let hash = KeyHash::of(key)?;
        if let Some(at) = self.find(key, hash)? {
            return Ok(self.value_at(at));
        }
        self.push(key.clone(), hash, default.into());
        Ok(default.into())
    }

    fn pop(&self, key: &Value, default: Option<&Value>) -> PyResult {
        let removed = if self.is_empty() { None } else { self.remove(key)? };
        removed.or_else(|| default.cloned()).ok_or_else(|| key_error(key))
    }

    fn popitem(&self) -> PyResult<(Value, Value)> {
        self.pop_last().ok_or_else(|| error!(KeyError, "popitem(): dictionary is empty"))
    }

    fn py_keys(&self, this: Value) -> Value {
        views::DictView::of(this, Part::Keys)
    }

    fn py_values(&self, this: Value) -> Value {
        views::DictView::of(this, Part::Values)
    }

    fn items(&self, this: Value) -> Value {
        views::DictView::of(this, Part::Items)
    }

    fn update(&self, args: Args) -> PyResult<()> {
        self.update_from("update", args)
    }

    fn py_clear(&self) {
        self.clear();
    }

    fn py_copy(this: &Value) -> PyResult<Ref<Self>> {
        let copy = Self::new();
        copy.merge(this).map(|()| copy)
    }

    #[classmethod]
    pub fn fromkeys(cls: &Class, iterable: &Value, value: Option<&Value>) -> PyResult {
        let dict = call(&cls.as_value(), &[])?;
        match (dict.exact::<Self>(), iterable.view()) {
            (Some(dict), View::Dict(keys)) => {
                keys.positions().try_for_each(|at| dict.set_hashed(&keys.key_at(at), keys.hash_at(at), value.into()))
            }
            (Some(dict), View::Set(keys)) => {
                keys.iter_hashed().try_for_each(|(key, hash)| dict.set_hashed(&key, KeyHash::new(hash), value.into()))
            }
            _ => iterate(iterable)?.try_for_each(|key| set_item(&dict, &key?, value.into())),
        }?;
        Ok(dict)
    }
}

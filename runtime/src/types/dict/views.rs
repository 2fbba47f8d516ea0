//! What `keys()`, `values()` and `items()` give.

use super::iterators::{DictIterator, Part};
use crate::prelude::*;
use crate::types::mapping_proxy::MappingProxy;

#[derive(Trace)]
pub struct DictView {
    /// A dict, or an instance of a subclass.
    pub mapping: Value,
    pub part: Part,
}

impl DictView {
    pub fn of(mapping: Value, part: Part) -> Value {
        let class = match part {
            Part::Keys => Self::class(),
            Part::Values => DictValues::class(),
            Part::Items => DictItems::class(),
        };
        Ref::new_in(class, Self { mapping, part }).into()
    }

    pub fn dict(&self) -> &Dict {
        self.mapping.downcast().expect("a view is of a dict")
    }

    fn contains(&self, item: &Value) -> PyResult<bool> {
        match item.downcast::<Tuple>().map(|pair| &pair[..]) {
            _ if self.part == Part::Keys => self.dict().contains(item),
            Some([key, value]) => self.dict().get(key)?.map_or(Ok(false), |found| equal(&found, value)),
            _ => Ok(false),
        }
    }
}

fn set_like(value: &Value) -> Option<&DictView> {
    value.exact::<DictView>().filter(|view| view.part != Part::Values)
}

fn to_set(iterable: &Value) -> PyResult<Ref<Set>> {
    let keys = iterable.exact::<DictView>().filter(|view| view.part == Part::Keys && view.mapping.tag() == Tag::Dict);
    Set::from_iterable(keys.map_or(iterable, |view| &view.mapping), false)
}

/// Whether the container's answer for some item is `wanted`.
fn any_membership(items: &Value, container: &Value, wanted: bool) -> PyResult<bool> {
    for item in iterate(items)? {
        if contains(container, &item?)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn compare_as_sets(view: &Value, other: &Value, op: CompareOp) -> PyResult {
    if !other.is_a::<Set>() && set_like(other).is_none() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let sizes = length(view)?.cmp(&length(other)?);
    Ok(match op {
        CompareOp::Equal | CompareOp::NotEqual => {
            return op.on_equality(|| Ok(sizes.is_eq() && !any_membership(view, other, false)?));
        }
        CompareOp::Less | CompareOp::LessEqual => op.holds(sizes) && !any_membership(view, other, false)?,
        CompareOp::Greater | CompareOp::GreaterEqual => op.holds(sizes) && !any_membership(other, view, false)?,
    }
    .into())
}

fn intersect(left: &Value, right: &Value) -> PyResult {
    let (mut view, mut other) = if set_like(left).is_some() { (left, right) } else { (right, left) };
    if other.tag() == Tag::Set && length(view)? <= length(other)? {
        return call_method(other, name!("intersection"), args![view]);
    }
    if set_like(other).is_some() && length(other)? > length(view)? {
        (view, other) = (other, view);
    }
    let common = Set::new();
    for item in iterate(other)? {
        let item = item?;
        if contains(view, &item)? {
            common.insert(&item)?;
        }
    }
    Ok(common.into())
}

/// Equal entries cancel before they are hashed, so their values need not be hashable.
fn differing_items(left: &Dict, right: &Dict) -> PyResult<Ref<Set>> {
    let (unmatched, differing) = (left.copy(), Set::new());
    for (key, value) in right.iter() {
        match unmatched.get(&key)? {
            Some(other) if equal(&other, &value)? => drop(unmatched.remove(&key)?),
            _ => differing.insert(&tuple![key, value])?,
        }
    }
    unmatched.iter().try_for_each(|entry| differing.insert(&entry.into())).map(|()| differing)
}

fn combine(left: &Value, right: &Value, update: fn(&Set, &Value) -> PyResult<()>) -> PyResult<Ref<Set>> {
    let set = to_set(left)?;
    update(&set, right).map(|()| set)
}

fn view_repr(view: &Value) -> PyResult {
    guarded_repr(view, "...", |text| {
        text.push_text(&view.type_name());
        text.push_reprs("([", &mut collect(view)?.into_iter(), "])")
    })
}

macro_rules! view_class {
    ($class:ident ($($options:tt)+) $($methods:tt)*) => {
        #[class($($options)+)]
        impl $class {
            fn __len__(this: &DictView) -> usize {
                this.dict().len()
            }

            fn __iter__(this: &DictView) -> Value {
                DictIterator::over(this.dict(), &this.mapping, this.part, false)
            }

            fn __reversed__(this: &DictView) -> Value {
                DictIterator::over(this.dict(), &this.mapping, this.part, true)
            }

            fn __repr__(this: &Value) -> PyResult {
                view_repr(this)
            }

            #[getter]
            fn mapping(this: &DictView) -> MappingProxy {
                MappingProxy(this.mapping.clone())
            }

            $($methods)*
        }
    };
}

macro_rules! set_like_view_class {
    ($($head:tt)+) => {
        view_class! {
            $($head)+

            fn __contains__(this: &DictView, item: &Value) -> PyResult<bool> {
                this.contains(item)
            }

            fn __compare__(this: &Value, other: &Value, op: CompareOp) -> PyResult {
                compare_as_sets(this, other, op)
            }

            #[reflected]
            fn __and__(left: &Value, right: &Value) -> PyResult {
                intersect(left, right)
            }

            #[reflected]
            fn __or__(left: &Value, right: &Value) -> PyResult<Ref<Set>> {
                combine(left, right, Set::update)
            }

            #[reflected]
            fn __sub__(left: &Value, right: &Value) -> PyResult<Ref<Set>> {
                combine(left, right, Set::subtract)
            }

            #[reflected]
            fn __xor__(left: &Value, right: &Value) -> PyResult<Ref<Set>> {
                match [left, right].map(|side| side.exact::<DictView>().filter(|view| view.part == Part::Items)) {
                    [Some(left), Some(right)] => differing_items(left.dict(), right.dict()),
                    _ => combine(left, right, Set::toggle),
                }
            }

            fn isdisjoint(this: &Value, other: &Value) -> PyResult<bool> {
                let is_set = other.exact::<Set>().is_some() || set_like(other).is_some();
                let is_larger = is_set && length(other)? > length(this)?;
                Ok(!if is_larger { any_membership(this, other, true)? } else { any_membership(other, this, true)? })
            }
        }
    };
}

pub struct DictValues;
pub struct DictItems;

set_like_view_class!(DictView("dict_keys"));
set_like_view_class!(DictItems("dict_items", shares = DictView));
view_class!(DictValues("dict_values", shares = DictView));

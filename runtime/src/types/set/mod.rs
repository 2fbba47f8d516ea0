//! `set` and `frozenset`.

mod algebra;

use crate::builtins::builtin;
use crate::classes::state_of;
use crate::exceptions::{TypeError, key_error};
use crate::prelude::*;

/// The hash to look a key up by. A set stands for the frozen set of its keys.
#[inline]
pub(crate) fn lookup_hash(key: &Value) -> PyResult<i64> {
    hash(key).or_else(|raised| {
        let set = key.downcast::<Set>().ok_or(raised)?;
        Err::<(), _>(raised).catch::<TypeError>().map(|_| set.content_hash())
    })
}

fn set_repr(set: &Set, this: &Value) -> PyResult {
    let name = this.type_name();
    guarded_repr(this, &format!("{name}(...)"), |text| match this.tag() {
        _ if set.is_empty() => text.push_reprs(&name, &mut std::iter::empty(), "()"),
        Tag::Set => text.push_reprs("{", &mut collect(this)?.into_iter(), "}"),
        _ => text.push_reprs(&format!("{name}({{"), &mut collect(this)?.into_iter(), "})"),
    })
}

fn union(set: &Set, others: &[Value]) -> PyResult<Ref<Set>> {
    let union = set.duplicate()?;
    others
        .iter()
        .filter(|other| !other.base().is(&set.as_value()))
        .try_for_each(|other| union.update(other))
        .map(|()| union)
}

fn intersection(set: &Set, others: &[Value]) -> PyResult<Ref<Set>> {
    if others.is_empty() {
        set.duplicate()
    } else {
        others.iter().try_fold(set.to_ref(), |common, other| common.intersection(other))
    }
}

/// Declares one of the two classes, with the methods that they share.
macro_rules! set_class {
    ($class:ident ($($options:tt)+) $($methods:tt)+) => {
        #[class($($options)+, builtin, subclassable, weakref, generic, match_self)]
        impl $class {
            fn __repr__(set: &Set, this: &Value) -> PyResult {
                set_repr(set, this)
            }

            fn __len__(this: &Set) -> usize {
                this.len()
            }

            fn __iter__(set: &Set, this: Value) -> SetIterator {
                SetIterator::over(set, this)
            }

            fn __contains__(this: &Set, key: &Value) -> PyResult<bool> {
                this.contains_hashed(key, lookup_hash(key)?)
            }

            fn __compare__(this: &Set, other: &Set, op: CompareOp) -> PyResult<bool> {
                this.satisfies(op, other)
            }

            fn __reduce__(this: &Value) -> PyResult {
                Ok(tuple![this.class(), tuple![to_list(this)?], state_of(this)?])
            }

            #[reflected]
            fn __or__(left: &Set, right: &Set) -> PyResult<Ref<Set>> {
                union(left, args![&right.as_value()])
            }

            #[reflected]
            fn __and__(left: &Set, right: &Set) -> PyResult<Ref<Set>> {
                left.intersection(&right.as_value())
            }

            #[reflected]
            fn __sub__(left: &Set, right: &Set) -> PyResult<Ref<Set>> {
                left.difference(&right.as_value())
            }

            #[reflected]
            fn __xor__(left: &Set, right: &Set) -> PyResult<Ref<Set>> {
                left.symmetric_difference(&right.as_value())
            }

            fn union(this: &Set, others: &[Value]) -> PyResult<Ref<Set>> {
                union(this, others)
            }

            fn py_intersection(this: &Set, others: &[Value]) -> PyResult<Ref<Set>> {
                intersection(this, others)
            }

            fn py_difference(this: &Set, others: &[Value]) -> PyResult<Ref<Set>> {
                let rest = others.first().map_or_else(|| this.duplicate(), |other| this.difference(other))?;
                others.iter().skip(1).try_for_each(|other| rest.subtract(other)).map(|()| rest)
            }

            fn py_symmetric_difference(this: &Set, other: &Value) -> PyResult<Ref<Set>> {
                this.symmetric_difference(other)
            }

            fn issubset(this: &Set, other: &Value) -> PyResult<bool> {
                other.downcast_ref().map_or_else(|| Set::from_iterable(other, false), Ok)?.includes(this)
            }

            fn issuperset(this: &Set, other: &Value) -> PyResult<bool> {
                other.downcast().map_or_else(|| this.has_all(other), |other| this.includes(other))
            }

            fn isdisjoint(this: &Set, other: &Value) -> PyResult<bool> {
                this.is_disjoint(other)
            }

            fn copy(set: &Set, this: &Value) -> PyResult<Ref<Set>> {
                if this.tag() == Tag::FrozenSet { Ok(set.to_ref()) } else { set.duplicate() }
            }

            $($methods)+
        }
    };
}

pub struct FrozenSet;

set_class! {
    FrozenSet ("frozenset")

    fn __new__(iterable: Option<&Value>) -> PyResult {
        match iterable {
            Some(frozen) if frozen.tag() == Tag::FrozenSet => Ok(frozen.clone()),
            Some(iterable) => Ok(Set::from_iterable(iterable, true)?.into()),
            None => Ok(Set::with_frozenness(true).into()),
        }
    }

    fn __hash__(this: &Set) -> i64 {
        this.frozen_hash()
    }
}

set_class! {
    Set ("set", include(MUTATORS))

    fn __new__(_args: Args) -> Ref<Self> {
        Self::new()
    }
}

#[methods(MUTATORS)]
impl Set {
    fn __init__(&self, iterable: Option<&Value>, rest: Args) -> PyResult<()> {
        rest.reject_keywords("set")?;
        if !rest.values.is_empty() {
            return Err(type_error!("set expected at most 1 argument, got {}", 1 + rest.values.len()));
        }
        self.clear();
        iterable.map_or(Ok(()), |iterable| self.update(iterable))
    }

    fn add(&self, key: &Value) -> PyResult<()> {
        self.insert(key)
    }

    fn discard(&self, key: &Value) -> PyResult<()> {
        self.remove_hashed(key, lookup_hash(key)?).map(drop)
    }

    fn remove(&self, key: &Value) -> PyResult<()> {
        if self.remove_hashed(key, lookup_hash(key)?)? { Ok(()) } else { Err(key_error(key)) }
    }

    fn pop(&self) -> PyResult {
        let entry = self.next_entry(self.memo.get() as usize % self.table_size()).or_else(|| self.next_entry(0));
        let (at, key, _) = entry.ok_or_else(|| error!(KeyError, "pop from an empty set"))?;
        self.remove_at(at);
        self.memo.set(at as i64 + 1);
        Ok(key)
    }

    fn py_clear(&self) {
        self.clear();
    }

    fn py_update(&self, others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| self.update(other))
    }

    fn intersection_update(&self, others: &[Value]) -> PyResult<()> {
        intersection(self, others).map(|common| self.swap_contents(&common))
    }

    fn difference_update(&self, others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| self.subtract(other))
    }

    fn symmetric_difference_update(&self, other: &Value) -> PyResult<()> {
        self.toggle(other)
    }

    fn __ior__(&self, this: Value, other: &Self) -> PyResult {
        self.merge(other).map(|()| this)
    }

    fn __iand__(&self, this: Value, other: &Self) -> PyResult {
        self.intersection_update(args![&other.as_value()]).map(|()| this)
    }

    fn __isub__(&self, this: Value, other: &Self) -> PyResult {
        self.subtract(&other.as_value()).map(|()| this)
    }

    fn __ixor__(&self, this: Value, other: &Self) -> PyResult {
        self.toggle(&other.as_value()).map(|()| this)
    }
}

#[derive(Trace)]
pub struct SetIterator {
    set: Field<Option<Value>>,
    position: Cell<usize>,
    /// The set's length at the start; one that no set has, once it has been seen to change.
    length: Cell<usize>,
    remaining: Cell<usize>,
}

impl SetIterator {
    pub(crate) fn over(set: &Set, owner: Value) -> Self {
        let length = Cell::new(set.len());
        Self { set: Some(owner).into(), position: 0.into(), remaining: length.clone(), length }
    }

    /// The next key, unless it has ended or the set has changed size.
    #[inline(always)]
    pub(crate) fn next_key(&self) -> Option<Value> {
        let owner = self.set.get()?;
        let set = owner.downcast::<Set>().filter(|set| set.len() == self.length.get())?;
        let (at, key, _) = set.next_entry(self.position.get())?;
        self.position.set(at + 1);
        self.remaining.update(|remaining| remaining.saturating_sub(1));
        Some(key)
    }
}

#[class("set_iterator")]
impl SetIterator {
    fn __next__(&self) -> PyResult<Option<Value>> {
        match (self.next_key(), self.set.get()) {
            (None, Some(owner)) if owner.to::<&Set>()?.len() != self.length.get() => {
                self.length.set(usize::MAX);
                Err(runtime_error!("Set changed size during iteration"))
            }
            (key, _) => Ok(key.or_else(|| self.set.take().and(None))),
        }
    }

    fn __length_hint__(&self) -> usize {
        self.set
            .get()
            .as_ref()
            .and_then(Value::downcast::<Set>)
            .filter(|set| set.len() == self.length.get())
            .map_or(0, |_| self.remaining.get())
    }

    fn __reduce__(&self) -> PyResult {
        let (position, length, remaining) = (self.position.clone(), self.length.clone(), self.remaining.clone());
        let copy = Self { set: self.set.get().into(), position, length, remaining };
        Ok(tuple![builtin("iter")?, tuple![to_list(&copy.into())?]])
    }
}

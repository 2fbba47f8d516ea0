//! Operations on whole sets. Each visits keys in CPython's order, which decides the order of its result.

use crate::prelude::*;

impl Set {
    pub fn from_iterable(iterable: &Value, is_frozen: bool) -> PyResult<Ref<Self>> {
        let set = Self::with_frozenness(is_frozen);
        set.update(iterable).map(|()| set)
    }

    fn empty_like(&self) -> Ref<Self> {
        Self::with_frozenness(self.is_frozen())
    }

    pub(super) fn duplicate(&self) -> PyResult<Ref<Self>> {
        let copy = self.empty_like();
        copy.merge(self).map(|()| copy)
    }

    pub fn update(&self, iterable: &Value) -> PyResult<()> {
        if let Some(other) = iterable.downcast() {
            return self.merge(other);
        }
        if let Some(dict) = iterable.exact::<Dict>() {
            self.reserve(dict.len());
        }
        for_each_hashed(iterable, &mut |key, hash| self.insert_hashed(&key, hash).map(|()| true)).map(drop)
    }

    pub(super) fn intersection(&self, iterable: &Value) -> PyResult<Ref<Self>> {
        if let Some(other) = iterable.exact::<Self>().filter(|other| !other.is(self)) {
            let (larger, smaller) = if other.len() > self.len() { (other, self) } else { (self, other) };
            if let Some(common) = smaller.select_numbers(larger, true, self.is_frozen()) {
                return Ok(common);
            }
        }
        let (larger, smaller) = match iterable.downcast::<Self>() {
            Some(other) if other.is(self) => return self.duplicate(),
            Some(other) if other.len() > self.len() => (other, self.into()),
            _ => (self, iterable.clone()),
        };
        let common = self.empty_like();
        for_each_hashed(&smaller, &mut |key, hash| {
            if larger.contains_hashed(&key, hash)? {
                common.insert_hashed(&key, hash)?;
            }
            Ok(common.len() < larger.len() || larger.is_empty())
        })?;
        Ok(common)
    }

    pub(super) fn difference(&self, iterable: &Value) -> PyResult<Ref<Self>> {
        let (set, dict) = (iterable.downcast::<Self>(), iterable.exact::<Dict>());
        if set.map(Self::len).or(dict.map(Dict::len)).is_none_or(|length| self.len() / 4 > length) {
            let rest = self.duplicate()?;
            return rest.subtract(iterable).map(|()| rest);
        }
        if let Some(rest) = set.and_then(|set| self.select_numbers(set, false, self.is_frozen())) {
            return Ok(rest);
        }
        let rest = self.empty_like();
        for (key, hash) in self.iter_hashed() {
            let is_shared = match dict {
                Some(dict) => dict.find(&key, crate::core::KeyHash::new(hash))?.is_some(),
                None => set.map_or(Ok(false), |set| set.contains_hashed(&key, hash))?,
            };
            if !is_shared {
                rest.insert_hashed(&key, hash)?;
            }
        }
        Ok(rest)
    }

    pub(super) fn symmetric_difference(&self, iterable: &Value) -> PyResult<Ref<Self>> {
        let result = Self::from_iterable(iterable, self.is_frozen())?;
        result.toggle(&self.as_value()).map(|()| result)
    }

    /// `difference_update`.
    pub fn subtract(&self, iterable: &Value) -> PyResult<()> {
        let keys = match iterable.downcast::<Self>() {
            Some(other) if other.is(self) => {
                self.clear();
                return Ok(());
            }
            Some(other) if other.len() / 8 > self.len() => self.intersection(iterable)?.into(),
            _ => iterable.clone(),
        };
        for_each_hashed(&keys, &mut |key, hash| self.remove_hashed(&key, hash).map(|_| true))?;
        self.compact();
        Ok(())
    }

    /// `symmetric_difference_update`.
    pub fn toggle(&self, iterable: &Value) -> PyResult<()> {
        let keys = match iterable.downcast::<Self>() {
            Some(other) if other.is(self) => return self.subtract(iterable),
            None if iterable.tag() != Tag::Dict => Self::from_iterable(iterable, false)?.into(),
            _ => iterable.clone(),
        };
        let toggle =
            &mut |key, hash| Ok(self.remove_hashed(&key, hash)? || self.insert_hashed(&key, hash).map(|()| true)?);
        for_each_hashed(&keys, toggle).map(drop)
    }

    #[inline]
    pub(super) fn includes(&self, other: &Self) -> PyResult<bool> {
        let decided = if other.len() > self.len() { Some(false) } else { self.agrees_on_numbers(other, true) };
        decided.map_or_else(|| self.has_all(&other.as_value()), Ok)
    }

    pub(super) fn has_all(&self, iterable: &Value) -> PyResult<bool> {
        for_each_hashed(iterable, &mut |key, hash| self.contains_hashed(&key, hash))
    }

    pub(super) fn is_disjoint(&self, iterable: &Value) -> PyResult<bool> {
        match iterable.exact::<Self>() {
            Some(other) if other.len() > self.len() => other.is_disjoint(&self.as_value()),
            Some(other) if let Some(answer) = self.agrees_on_numbers(other, false) => Ok(answer),
            _ => for_each_hashed(iterable, &mut |key, hash| Ok(!self.contains_hashed(&key, hash)?)),
        }
    }

    #[inline]
    pub(crate) fn satisfies(&self, op: CompareOp, other: &Self) -> PyResult<bool> {
        let sizes = self.len().cmp(&other.len());
        Ok(match op {
            CompareOp::Equal | CompareOp::NotEqual => {
                (sizes.is_eq() && other.includes(self)?) == (op == CompareOp::Equal)
            }
            CompareOp::Less | CompareOp::LessEqual => op.holds(sizes) && other.includes(self)?,
            CompareOp::Greater | CompareOp::GreaterEqual => op.holds(sizes) && self.includes(other)?,
        })
    }

    /// `self op other`, or none for an operator that sets lack.
    #[inline]
    pub(crate) fn combine(&self, op: BinaryOp, other: &Self) -> Option<PyResult<Ref<Self>>> {
        Some(match op {
            BinaryOp::Or if self.is(other) => self.duplicate(),
            BinaryOp::Or => self.duplicate().and_then(|union| union.merge(other).map(|()| union)),
            BinaryOp::And => self.intersection(&other.as_value()),
            BinaryOp::Subtract => self.difference(&other.as_value()),
            BinaryOp::Xor => self.symmetric_difference(&other.as_value()),
            _ => return None,
        })
    }

    /// For a frozen set, which remembers it.
    #[inline]
    pub(crate) fn frozen_hash(&self) -> i64 {
        if self.memo.get() == 0 {
            self.memo.set(self.content_hash());
        }
        self.memo.get()
    }

    /// The hash of a frozen set of these keys.
    pub(super) fn content_hash(&self) -> i64 {
        let spread = |hash: u64| (hash ^ 89_869_747 ^ hash << 16).wrapping_mul(3_644_798_167);
        let mut hash = self.iter_hashed().fold(0, |all, (_, hash)| all ^ spread(hash as u64));
        hash ^= (self.len() as u64 + 1).wrapping_mul(1_927_868_237);
        hash ^= hash >> 11 ^ hash >> 25;
        match hash.wrapping_mul(69_069).wrapping_add(907_133_923) as i64 {
            -1 => 590_923_713,
            hash => hash,
        }
    }
}

/// Visits each key with its hash for as long as `visit` says to go on, and says whether it always did.
#[inline]
fn for_each_hashed(iterable: &Value, visit: &mut impl FnMut(Value, i64) -> PyResult<bool>) -> PyResult<bool> {
    if let Some(set) = iterable.downcast::<Set>() {
        for (key, hash) in set.iter_hashed() {
            if !visit(key, hash)? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    let keys = iterable.exact::<Dict>().map(|dict| Value::from(dict.keys().collect::<Ref<List>>()));
    for key in iterate(keys.as_ref().unwrap_or(iterable))? {
        let key = key?;
        let hash = hash(&key)?;
        if !visit(key, hash)? {
            return Ok(false);
        }
    }
    Ok(true)
}

//! What `functools.lru_cache` wraps a function in.

use nilpy_runtime::core::KeyHash;
use nilpy_runtime::execution::Method;
use nilpy_runtime::prelude::*;

#[derive(Trace)]
pub struct LruCache {
    function: Value,
    /// Least recently used first.
    results: Ref<Dict>,
    capacity: Option<usize>,
    is_typed: bool,
    hits: Cell<u64>,
    misses: Cell<u64>,
    info_class: Value,
    dict: Field<Option<Ref<Dict>>>,
}

impl LruCache {
    #[inline]
    fn key(&self, args: Args) -> Value {
        match args.values {
            _ if self.is_typed || args.names.is_some() => self.long_key(args),
            [only] if matches!(only.tag(), Tag::Int | Tag::HighInt | Tag::BigInt | Tag::Str) => only.clone(),
            values => Tuple::from_slice(values).into(),
        }
    }

    fn long_key(&self, args: Args) -> Value {
        let mut parts = args.positional().to_vec();
        // No argument is this class, so it can mark where the keywords start.
        parts.extend(args.names.map(|_| Self::class().into()));
        parts.extend(args.keywords().flat_map(|(name, value)| [name.into(), value.clone()]));
        parts.extend(args.values.iter().filter(|_| self.is_typed).map(|value| value.class().into()));
        Tuple::from_vec(parts).into()
    }
}

#[class("functools._lru_cache_wrapper", dict = dict, weakref)]
impl LruCache {
    fn __new__(#[named] user_function: Value, maxsize: &Value, typed: bool, cache_info_type: Value) -> PyResult<Self> {
        if !is_callable(&user_function) {
            return Err(type_error!("the first argument must be callable"));
        }
        if !maxsize.is_none() && !has_index(maxsize) {
            return Err(type_error!("maxsize should be integer or None"));
        }
        Ok(Self {
            function: user_function,
            results: Dict::new(),
            capacity: maxsize.non_none().map(to_repeat_count).transpose()?,
            is_typed: typed,
            hits: 0.into(),
            misses: 0.into(),
            info_class: cache_info_type,
            dict: Field::default(),
        })
    }

    fn __call__(&self, args: Args) -> PyResult {
        if self.capacity == Some(0) {
            self.misses.update(|misses| misses + 1);
            return call_with(&self.function, args);
        }
        let key = self.key(args);
        let hash = KeyHash::of(&key)?;
        if let Some(at) = self.results.find(&key, hash)? {
            let result = self.results.value_at(at);
            if self.capacity.is_some() {
                self.results.move_to_back(at);
            }
            self.hits.update(|hits| hits + 1);
            return Ok(result);
        }
        self.misses.update(|misses| misses + 1);
        let result = call_with(&self.function, args)?;
        // The call may have stored this very key.
        if self.results.find(&key, hash)?.is_none() {
            self.results.push(key, hash, result.clone());
            let is_overfull = self.capacity.is_some_and(|capacity| self.results.len() > capacity);
            is_overfull.then(|| self.results.next_position(0).map(|oldest| self.results.remove_at(oldest)));
        }
        Ok(result)
    }

    fn __get__(&self, this: Value, instance: Value, _owner: Option<&Value>) -> Value {
        if instance.is_none() { this } else { Method { function: this, receiver: instance }.into() }
    }

    fn __reduce__(this: &Value) -> PyResult {
        get_attr(this, name!("__qualname__"))
    }

    fn __copy__(this: Value) -> Value {
        this
    }

    fn __deepcopy__(this: Value, _memo: &Value) -> Value {
        this
    }

    fn cache_info(&self) -> PyResult {
        call(
            &self.info_class,
            &[self.hits.get().into(), self.misses.get().into(), self.capacity.into(), self.results.len().into()],
        )
    }

    fn cache_clear(&self) {
        self.hits.set(0);
        self.misses.set(0);
        self.results.clear();
    }
}

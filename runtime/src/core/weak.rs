//! References that keep nothing alive. A header flag says that the side table has an entry.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::header::{Header, Object};
use super::state::THREAD;
use super::{Global, Value};

#[derive(Clone, Default)]
pub struct Weak(Rc<Cell<Option<Object>>>);

#[derive(Default)]
struct Entry {
    link: Weak,
    /// The Python weak references and proxies to the object, oldest first.
    observers: Vec<Weak>,
}

static TABLE: Global<RefCell<FxHashMap<Object, Entry>>> =
    Global::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

fn with_entry<R>(value: &Value, act: impl FnOnce(&mut Entry) -> R) -> Option<R> {
    let header = value.header()?;
    header.mark(Header::WEAKLY_REFERENCED);
    let mut table = TABLE.borrow_mut();
    let entry = table.entry(header.into()).or_default();
    entry.link.0.set(Some(header.into()));
    Some(act(entry))
}

impl Weak {
    /// Only for a class, a function, a set, an instance or a native object; for anything else it is dead at once.
    pub fn new(value: &Value) -> Self {
        let is_watched = !matches!(value.tag(), nilpy_abi::Tag::Tuple | nilpy_abi::Tag::List)
            && (super::trace::is_tracked(value.tag()) || !value.tag().is_counted());
        is_watched.then(|| with_entry(value, |entry| entry.link.clone())).flatten().unwrap_or_default()
    }

    #[inline]
    pub fn upgrade(&self) -> Option<Value> {
        // SAFETY: the link is cut before its object is freed.
        let header = unsafe { self.0.get()?.as_ref() };
        (header.count.get() != 0).then(|| Value::retaining(header))
    }

    pub fn is_dead(&self) -> bool {
        self.0.get().is_none()
    }

    /// Has `observer` told when `target` dies, if it is still alive itself.
    pub fn observe(target: &Value, observer: &Value) {
        let observer = Self::new(observer);
        with_entry(target, |entry| {
            if entry.observers.len() == entry.observers.capacity() {
                entry.observers.retain(|observer| !observer.is_dead());
            }
            entry.observers.push(observer);
        });
    }

    /// `is_wanted` must not make or release a weak reference.
    pub fn find_observer(target: &Value, is_wanted: impl FnMut(&Value) -> bool) -> Option<Value> {
        TABLE.borrow().get(&target.header()?.into())?.observers.iter().filter_map(Self::upgrade).find(is_wanted)
    }

    /// Oldest first.
    pub fn observers(target: &Value) -> Vec<Value> {
        let table = TABLE.borrow();
        let entry = target.header().and_then(|header| table.get(&header.into()));
        entry.map_or_else(Vec::new, |entry| entry.observers.iter().filter_map(Self::upgrade).collect())
    }
}

/// Kills the weak references to an object, and gives its observers.
#[cold]
pub(super) fn sever(header: &Header) -> Vec<Weak> {
    header.unmark(Header::WEAKLY_REFERENCED);
    let entry = TABLE.borrow_mut().remove(&header.into()).unwrap_or_default();
    entry.link.0.set(None);
    entry.observers
}

/// Runs the callbacks, newest first.
#[cold]
pub(super) fn notify(observers: Vec<Weak>) {
    let pending = THREAD.pending.take();
    let observers: Vec<_> = observers.iter().rev().filter_map(Weak::upgrade).collect();
    observers.iter().for_each(crate::types::weakref::run_callback);
    THREAD.pending.set(pending);
}

//! The heap's part in the checking mode: constant collections, and an audit of every count at exit.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::{Request, STATE};
use super::{collector, heap};
use crate::prelude::*;

/// `EX_SOFTWARE`, as for any halt.
const FAILED: i32 = 70;

static IS_ON: Global<Cell<bool>> = Global::new(Cell::new(false));
static KEPT: Global<RefCell<Vec<Value>>> = Global::new(RefCell::new(Vec::new()));

/// In a debug runtime, how many blocks the runtime has allocated.
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

#[inline(always)]
pub(super) fn count_allocation() {
    if cfg!(debug_assertions) {
        ALLOCATIONS.fetch_add(1, Relaxed);
    }
}

#[cfg(debug_assertions)]
pub struct Hooks;

/// What `sys` has in a debug runtime, for the tests of nilpy itself.
#[cfg(debug_assertions)]
#[functions(HOOKS)]
impl Hooks {
    fn _allocations() -> usize {
        ALLOCATIONS.load(Relaxed)
    }

    /// Plants the fault that the audit is to find.
    fn _miscount(object: &Value, change: i32) {
        object.header().into_iter().for_each(|header| header.count.update(|count| count.wrapping_add_signed(change)));
    }
}

#[cfg(debug_assertions)]
impl Hooks {
    fn module_name() -> &'static str {
        "sys"
    }
}

#[cfg(not(debug_assertions))]
pub static HOOKS: [crate::native::Builtin; 0] = [];

pub fn turn_on() {
    IS_ON.set(true);
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

/// Notes an object that a static will hold, or a record that lies outside the heap.
pub fn held_outside<T: Clone + Into<Value>>(object: T) -> T {
    if is_on() {
        KEPT.borrow_mut().push(object.clone().into());
    }
    object
}

/// Asks for a collection: every time while the heap is small, and then in inverse proportion to its size.
pub fn collect_soon() {
    static SKIPPED: Global<Cell<usize>> = Global::new(Cell::new(0));
    if SKIPPED.replace(SKIPPED.get() + 1) >= heap::size() >> 15 {
        SKIPPED.set(0);
        STATE.request(Request::Collection);
    }
}

/// Once no frame is left, each count must be the number of references that objects hold. Halts if one is not.
pub fn check_counts() {
    if !is_on() {
        return;
    }
    let (objects, kept) = (collector::tracked_objects(), KEPT.borrow());
    let (mut references, mut records) = (FxHashMap::<u64, u32>::default(), FxHashSet::default());
    let mut may_leak: FxHashSet<u64> = objects.iter().filter(|object| is_mutable(object)).map(Value::payload).collect();
    let is_new_record =
        |value: &&Value| matches!(value.tag(), Tag::Def | Tag::Class) && records.insert(value.payload());
    for holder in objects.iter().chain(kept.iter().filter(is_new_record)) {
        for held in collector::referents(holder).iter().filter(|held| held.tag().is_counted()) {
            if held.header().is_some_and(|header| header.tag != held.tag()) {
                fail(format_args!("a {:?} was freed while a {} held it", held.tag(), holder.type_name()));
            }
            *references.entry(held.payload()).or_default() += 1;
            may_leak.extend((holder.tag() == Tag::Tuple && is_mutable(held)).then(|| holder.payload()));
        }
    }
    for value in kept.iter() {
        *references.entry(value.payload()).or_default() += 1;
        may_leak.remove(&value.payload());
    }
    for object in &objects {
        let expected = references.get(&object.payload()).copied().unwrap_or(0);
        let count = object.reference_count().unwrap_or(1) - 1;
        if count < expected || count > expected && may_leak.contains(&object.payload()) {
            let fault = if count < expected { "released twice" } else { "leaked" };
            fail(format_args!("a {} was {fault}: its count is {count}, not {expected}", object.type_name()));
        }
    }
}

/// The runtime's own caches hold other kinds of object, so only a count that is too low shows for those.
fn is_mutable(value: &Value) -> bool {
    matches!(
        value.tag(),
        Tag::List | Tag::Set | Tag::Instance | Tag::Generator | Tag::Cell | Tag::Closure | Tag::Method
    )
}

fn fail(fault: std::fmt::Arguments) -> ! {
    eprintln!("nilpy: check failed: {fault}");
    std::process::exit(FAILED)
}

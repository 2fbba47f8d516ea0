//! The cycle collector: trial deletion over the whole heap, done in the objects' own counts.
//!
//! Taking every reference between tracked objects off the counts leaves only those from outside: registers, statics
//! and native code. Whatever those do not reach is garbage. The counts are put back on the way.

use std::cell::Cell;
use std::ptr::NonNull;

use nilpy_abi::Tag;

use super::header::Header;
use super::release::{borrow, finalizer_of, is_releasing, payload_table, run_finalizer};
use super::trace::{Action, is_tracked};
use super::{Dict, Field, Global, List, Ref, Trace, Value, VariableCell, View, Visitor, heap, weak};

static ENABLED: Global<Cell<bool>> = Global::new(Cell::new(true));
static RUNNING: Global<Cell<bool>> = Global::new(Cell::new(false));

pub fn is_enabled() -> bool {
    ENABLED.get()
}

pub fn set_enabled(enabled: bool) {
    ENABLED.set(enabled);
}

/// Gives the number of objects that were garbage.
pub fn collect() -> usize {
    if RUNNING.replace(true) {
        return 0;
    }
    announce("start", 0);
    let mut garbage = find_garbage();
    let headers = || garbage.iter().filter_map(Value::header);
    // All links are cut first, so that a weak reference that is garbage itself gets no callback.
    let observers: Vec<_> = headers().filter(|header| header.has(Header::WEAKLY_REFERENCED)).map(weak::sever).collect();
    observers.into_iter().for_each(weak::notify);
    let mut finalized = false;
    for header in headers() {
        if let Some(finalizer) = finalizer_of(header) {
            run_finalizer(finalizer, header);
            finalized = true;
        }
    }
    if finalized {
        garbage = without_revived(garbage);
    }
    let count = garbage.len();
    let mut removed = Vec::new();
    garbage.iter().for_each(|value| unlink(value, &mut removed));
    drop((removed, garbage));
    // A heap that grows without making garbage is looked at less often.
    heap::sweep(if count == 0 { 4 } else { 2 });
    announce("stop", count);
    RUNNING.set(false);
    count
}

/// `gc.callbacks`.
pub fn callbacks() -> Ref<List> {
    static CALLBACKS: Global<Field<Option<Ref<List>>>> = Global::new(Field::new(None));
    CALLBACKS.get_or_insert_with(|| super::audit::held_outside(List::new()))
}

fn announce(phase: &str, collected: usize) {
    for callback in callbacks().iter() {
        let details = Dict::new();
        [("generation", 2), ("collected", collected), ("uncollectable", 0)]
            .into_iter()
            .for_each(|(name, count)| details.define(name, count));
        if crate::protocols::call(&callback, &[phase.into(), details.into()]).is_err() {
            crate::execution::report_unraisable(&callback);
        }
    }
}

/// An object with a count of zero is being freed, and its contents may be gone.
fn is_live(header: &Header) -> bool {
    header.count.get() != 0
}

fn find_garbage() -> Vec<Value> {
    // Objects that are being freed are set aside as reached, and never traced.
    if is_releasing() {
        heap::for_each_object(|header| header.mark(if is_live(header) { 0 } else { Header::REACHED }));
    }
    trial_deletion(|visit| heap::for_each_object(visit))
}

/// Finalisers may have stored references to some of the garbage.
fn without_revived(garbage: Vec<Value>) -> Vec<Value> {
    let headers = || garbage.iter().filter_map(Value::header);
    heap::for_each_object(|header| header.mark(Header::REACHED));
    for header in headers() {
        header.unmark(Header::REACHED);
        header.discount();
    }
    let dead = trial_deletion(|visit| headers().for_each(visit));
    headers().for_each(Header::retain);
    heap::for_each_object(|header| header.unmark(Header::REACHED));
    dead
}

/// Finds the candidates that only other such candidates refer to. Those marked as reached beforehand are left alone.
#[inline(always)]
fn trial_deletion(for_each_candidate: impl Fn(&mut dyn FnMut(&Header))) -> Vec<Value> {
    let mut visitor = Visitor { action: Action::Subtract, queue: Vec::new() };
    for_each_candidate(&mut |header| {
        if !header.has(Header::REACHED) {
            trace(header, &mut visitor);
        }
    });
    visitor.action = Action::Reach;
    for_each_candidate(&mut |header| {
        if is_live(header) && !header.has(Header::REACHED) {
            header.mark(Header::REACHED);
            trace(header, &mut visitor);
            while let Some(object) = visitor.queue.pop() {
                // SAFETY: nothing is freed during a trial.
                trace(unsafe { object.as_ref() }, &mut visitor);
            }
        }
    });
    visitor.action = Action::Restore;
    let mut garbage = Vec::new();
    for_each_candidate(&mut |header| {
        if header.has(Header::REACHED) {
            header.unmark(Header::REACHED);
        } else {
            trace(header, &mut visitor);
            garbage.push(Value::retaining(header));
        }
    });
    garbage
}

fn trace(header: &Header, visitor: &mut Visitor) {
    let value = borrow(header);
    match value.view() {
        View::Instance(instance) => instance.trace(visitor),
        View::Tuple(tuple) => tuple.iter().for_each(|item| visitor.visit(item)),
        View::List(list) => list.trace(visitor),
        View::Dict(dict) => dict.trace(visitor),
        View::Set(set) => set.trace(visitor),
        View::Class(class) => class.trace(visitor),
        _ => match value.exact::<VariableCell>() {
            Some(cell) => cell.content.trace(visitor),
            // SAFETY: the table is this object's.
            None => unsafe { (payload_table(header).trace)(NonNull::from(header), visitor) },
        },
    }
}

fn unlink(value: &Value, removed: &mut Vec<Value>) {
    match value.view() {
        View::Instance(instance) => instance.unlink(removed),
        View::Tuple(_) => {}
        View::List(list) => list.clear(),
        View::Dict(dict) => dict.clear(),
        View::Set(set) => set.clear(),
        View::Class(class) => class.unlink(removed),
        _ => match (value.exact::<VariableCell>(), value.header()) {
            (Some(cell), _) => removed.extend(cell.content.take()),
            // SAFETY: the table is this object's.
            (None, Some(header)) => unsafe { (payload_table(header).clear)(NonNull::from(header), removed) },
            (None, None) => {}
        },
    }
}

/// Whether the collector looks inside this value.
pub fn tracks(value: &Value) -> bool {
    is_tracked(value.tag()) || matches!(value.tag(), Tag::Def | Tag::Class)
}

pub fn is_finalized(value: &Value) -> bool {
    value.header().is_some_and(|header| header.has(Header::FINALIZED))
}

pub fn tracked_objects() -> Vec<Value> {
    let mut objects = Vec::new();
    heap::for_each_object(|header| objects.extend(is_live(header).then(|| Value::retaining(header))));
    objects
}

pub fn referents(value: &Value) -> Vec<Value> {
    let mut visitor = Visitor { action: Action::List(Vec::new()), queue: Vec::new() };
    if let Some(header) = value.header().filter(|_| tracks(value)) {
        trace(header, &mut visitor);
    }
    if let Action::List(values) = visitor.action { values } else { Vec::new() }
}

/// The live objects whose finalisers have yet to run.
pub fn awaiting_finalizer() -> Vec<Value> {
    // A class's first lookup of `__del__` may allocate, which must not happen during a walk.
    let (mut classes, mut previous) = (rustc_hash::FxHashMap::default(), 0);
    heap::for_each_object(|header| {
        if is_live(header) && matches!(header.tag, Tag::Instance | Tag::LocalClass) {
            let class = borrow(header).class().to_ref();
            if std::mem::replace(&mut previous, class.address()) != previous {
                classes.insert(previous, class);
            }
        }
    });
    for class in classes.values() {
        class.has_finalizer();
    }
    let mut objects = Vec::new();
    heap::for_each_object(|header| {
        objects.extend((is_live(header) && finalizer_of(header).is_some()).then(|| Value::retaining(header)))
    });
    objects
}

/// Runs a live object's finaliser, unless that has run.
pub fn finalize(value: &Value) {
    if let Some((finalizer, header)) = value.header().and_then(|header| Some((finalizer_of(header)?, header))) {
        run_finalizer(finalizer, header);
    }
}

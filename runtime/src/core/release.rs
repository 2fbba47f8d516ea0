//! The end of an object's life: its finaliser, its weak references, its contents, then its memory.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use nilpy_abi::Tag;

use super::allocator::free_leaf;
use super::header::{Header, Object};
use super::{
    BigInt, Borrowed, ByteArray, Bytes, Class, Dict, Global, Instance, List, Payload, PayloadTable, Set, Str, Tuple,
    Value, VariableCell, View, heap, weak,
};
use crate::execution::{Function, Generator, Method};

/// Deeper than this, objects wait their turn, so that a long chain does not overflow the stack.
const DEEPEST_NESTING: u32 = 200;

static NESTING: Global<Cell<u32>> = Global::new(Cell::new(0));
static POSTPONED: Global<RefCell<Vec<Object>>> = Global::new(RefCell::new(Vec::new()));
static ANY_POSTPONED: Global<Cell<bool>> = Global::new(Cell::new(false));

/// Whether some container is partly freed.
pub(super) fn is_releasing() -> bool {
    NESTING.get() != 0
}

/// Frees an object.
///
/// # Safety
/// Its count has just dropped to zero.
#[inline(never)]
pub unsafe extern "C" fn release(object: NonNull<Header>) {
    // SAFETY: the caller's promise, and a header holds its object's tag.
    unsafe { release_as(object.as_ref().tag, object) }
}

/// The same, for typed code that knows the tag.
///
/// # Safety
/// As for [`release`], and the object has the tag with that number.
pub unsafe extern "C" fn release_tagged<const TAG: usize>(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe { release_as(Tag::ALL[TAG], object) }
}

#[inline(always)]
unsafe fn release_as(tag: Tag, object: Object) {
    // SAFETY: the tag says what the object is, and nothing refers to it.
    unsafe {
        match tag {
            Tag::Str => Str::free(object.cast()),
            Tag::Bytes => free_leaf(object, Bytes::size_for(object.cast::<Bytes>().as_ref().len())),
            Tag::BigInt => drop_leaf::<BigInt>(object),
            Tag::ByteArray => drop_leaf::<ByteArray>(object),
            Tag::Class | Tag::Def => object.as_ref().count.set(Header::IMMORTAL),
            Tag::Tuple => Tuple::free(object.cast()),
            Tag::List => List::free(object.cast()),
            Tag::Dict if !object.as_ref().has(Header::WEAKLY_REFERENCED) => drop_container::<Dict>(object),
            Tag::Instance if object.cast::<Instance>().as_ref().is_ordinary() => Instance::free(object.cast()),
            Tag::Set | Tag::FrozenSet if object.cast::<Set>().as_ref().is_inert() => drop_container::<Set>(object),
            Tag::Object if let Some(size) = size_if_inert(object.as_ref()) => heap::free(object, size),
            _ => release_with_care(object),
        }
    }
}

/// The size of a native object for which dying is no more than giving back its memory, such as a `complex`.
#[inline(always)]
fn size_if_inert(header: &Header) -> Option<usize> {
    let table = payload_table(header);
    (table.drop.is_none() && !header.has(Header::WEAKLY_REFERENCED) && finalizer_of(header).is_none())
        .then_some(table.size)
}

/// Drops a value that a container held. The commonest containers count their nesting only here, when they have to.
#[inline(always)]
pub(super) fn drop_content(value: Value) {
    let (tag, payload) = value.into_raw();
    // SAFETY: a counted payload points to an object, of which the value owned one count.
    unsafe {
        if tag.is_counted() && (*(payload as *const Header)).discount() {
            release_content(NonNull::new_unchecked(payload as *mut Header));
        }
    }
}

#[inline(never)]
unsafe fn release_with_care(object: Object) {
    // SAFETY: the caller gives up the object.
    unsafe { release_nested(object, release_container) }
}

#[inline(never)]
unsafe fn release_content(object: Object) {
    // SAFETY: the caller gives up the object.
    unsafe { release_nested(object, |object| release(object)) }
}

#[inline(always)]
unsafe fn release_nested(object: Object, free: unsafe fn(Object)) {
    if NESTING.get() >= DEEPEST_NESTING {
        return postpone(object);
    }
    let nesting = NESTING.replace(NESTING.get() + 1);
    // SAFETY: the caller gives up the object.
    unsafe { free(object) };
    if ANY_POSTPONED.get() && nesting == 0 {
        release_postponed();
    }
    NESTING.update(|nesting| nesting - 1);
}

#[inline(never)]
unsafe fn drop_leaf<T>(object: Object) {
    // SAFETY: the caller gives up a leaf that is a `T`.
    unsafe {
        object.cast::<T>().drop_in_place();
        free_leaf(object, size_of::<T>());
    }
}

#[cold]
fn postpone(object: Object) {
    POSTPONED.borrow_mut().push(object);
    ANY_POSTPONED.set(true);
}

#[cold]
fn release_postponed() {
    while let Some(object) = { POSTPONED.borrow_mut().pop() } {
        // SAFETY: it was postponed with a count of zero, and weak references do not revive such an object.
        unsafe { release(object) };
    }
    ANY_POSTPONED.set(false);
}

#[inline(always)]
unsafe fn release_container(object: Object) {
    // SAFETY: the tag says what the object is; unless its finaliser revived it, nothing refers to it.
    unsafe {
        let header = object.as_ref();
        if let Some(finalizer) = finalizer_of(header)
            && is_revived_by(finalizer, header)
        {
            return;
        }
        if header.has(Header::WEAKLY_REFERENCED) {
            weak::notify(weak::sever(header));
        }
        match header.tag {
            Tag::Instance => Instance::free(object.cast()),
            Tag::Dict => drop_container::<Dict>(object),
            Tag::Set | Tag::FrozenSet => drop_container::<Set>(object),
            Tag::Cell => drop_container::<VariableCell>(object),
            Tag::LocalClass => drop_container::<Class>(object),
            _ => {
                let table = payload_table(header);
                if let Some(drop) = table.drop {
                    drop(object);
                }
                heap::free(object, table.size);
            }
        }
    }
}

#[inline(never)]
unsafe fn drop_container<T>(object: Object) {
    // SAFETY: the caller gives up a block that holds a `T`.
    unsafe {
        object.cast::<T>().drop_in_place();
        heap::free(object, size_of::<T>());
    }
}

#[inline(always)]
pub(super) fn borrow(header: &Header) -> Borrowed<'_> {
    // SAFETY: a header holds its object's tag.
    unsafe { Borrowed::from_raw(header.tag, header as *const Header as u64) }
}

/// For any object that is not one of the core's storage types.
#[inline]
pub(super) fn payload_table(header: &Header) -> &'static PayloadTable {
    match header.tag {
        Tag::Closure | Tag::Def => Function::table().erased(),
        Tag::Method => Method::table().erased(),
        Tag::Generator => Generator::table().erased(),
        _ => borrow(header).object_class().and_then(Class::payload_table).expect("a native object has a payload"),
    }
}

/// The finaliser that has yet to run.
#[inline(always)]
pub(super) fn finalizer_of(header: &Header) -> Option<fn(&Value)> {
    let finalizer = match header.tag {
        Tag::Instance | Tag::LocalClass => {
            borrow(header).class().has_finalizer().then_some(crate::protocols::call_finalizer as fn(&Value))
        }
        Tag::Object | Tag::Generator => borrow(header).class().spec()?.finalize,
        _ => None,
    };
    finalizer.filter(|_| !header.has(Header::FINALIZED))
}

pub(super) fn run_finalizer(finalizer: fn(&Value), header: &Header) {
    header.mark(Header::FINALIZED);
    let pending = super::state::THREAD.pending.take();
    finalizer(&borrow(header));
    super::state::THREAD.pending.set(pending);
}

fn is_revived_by(finalizer: fn(&Value), header: &Header) -> bool {
    header.count.set(1);
    run_finalizer(finalizer, header);
    !header.discount()
}

/// Roughly how many bytes a value takes, leaving out the values that it holds.
pub fn size_of_value(value: &Value) -> usize {
    match value.view() {
        View::Str(string) => size_of::<Str>() + string.raw_bytes().len(),
        View::Bytes(bytes) => Bytes::size_for(bytes.len()),
        View::ByteArray(bytes) => size_of::<ByteArray>() + bytes.len(),
        View::BigInt(number) => size_of::<BigInt>() + size_of_val(number.as_sign_words().1),
        View::Tuple(tuple) => size_of::<Tuple>() + size_of_val(&tuple[..]),
        View::List(list) => size_of::<List>() + list.capacity() * size_of::<u64>(),
        View::Dict(dict) => size_of::<Dict>() + dict.len() * 2 * size_of::<Value>(),
        View::Set(set) => size_of::<Set>() + set.table_size() * 3 * size_of::<u64>(),
        View::Class(_) => size_of::<Class>(),
        View::Instance(instance) => {
            size_of::<Instance>() + size_of_val(instance.fields()) + instance.base().map_or(0, size_of_value)
        }
        _ => value
            .header()
            .filter(|header| header.tag != Tag::Cell)
            .map_or(size_of::<Value>(), |header| payload_table(header).size),
    }
}

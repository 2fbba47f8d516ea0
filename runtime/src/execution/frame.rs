//! Frames: a header, then the registers of the core IR, on the native stack or in a generator.
//!
//! Accessors take [`Register`]s and [`Operand`]s on trust. They come from the frame's own sites, and the core IR's
//! verifier shows that each exists, and is set when it is read.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::mem::{MaybeUninit, offset_of};
use std::ops::Deref;
use std::ptr::{self, NonNull};

use nilpy_abi::{Flow, layout};
use nilpy_ir::core::{Point, Reg};

use super::site::{Operand, Register, Site};
use super::staging::Staging;
use super::{FrameObject, Routine, system};
use crate::core::Visitor;
use crate::core::state::{STATE, poll};
use crate::prelude::*;

/// The innermost frame of the thread that holds the global lock.
static CURRENT: Global<Cell<*const Frame>> = Global::new(Cell::new(ptr::null()));

#[repr(C)]
pub struct Frame {
    /// What it has just returned or yielded.
    pub result: Field<Option<Value>>,
    site: Cell<*const Site>,
    previous: Cell<*const Frame>,
    /// Where it is running on the native stack. The lowest bit is set while its typed body has taken over.
    stack: Cell<usize>,
    pub routine: Ref<Routine>,
    /// Made when Python code first needs it.
    pub(super) object: Field<Option<Ref<FrameObject>>>,
}

const _: () = assert!(
    offset_of!(Frame, result) == layout::frame::RESULT as usize
        && offset_of!(Frame, site) == layout::frame::SITE as usize
        && size_of::<Frame>() == layout::frame::REGISTERS as usize
);

/// Room for a frame of up to `N` registers.
#[repr(C)]
pub(super) struct Storage<const N: usize>(MaybeUninit<Frame>, [MaybeUninit<Option<Value>>; N]);

/// A frame on the heap. Dropping it releases its registers.
pub(super) struct BoxedFrame(NonNull<Frame>);

/// Lets a frame object see its frame, until that ends and clears the link.
#[derive(Default)]
pub(super) struct Link(Cell<Option<NonNull<Frame>>>);

/// A register whose content needs no release.
pub(super) struct Vacancy<'a>(&'a Field<Option<Value>>);

impl Vacancy<'_> {
    #[inline(always)]
    pub fn fill(self, value: Value) {
        std::mem::forget(self.0.replace(Some(value)));
    }
}

/// The frames of a thread that waits for the global lock.
pub(super) struct ParkedFrames(*const Frame);

impl<const N: usize> Storage<N> {
    /// Lends `run` a frame with unset registers, and then ends it.
    #[inline(always)]
    pub fn with_frame<R>(routine: Ref<Routine>, run: impl FnOnce(&Frame) -> R) -> R {
        /// Clearing this many at once is faster than counting.
        const UNCOUNTED: usize = 12;
        let mut storage = MaybeUninit::<Self>::uninit();
        let count = if N <= UNCOUNTED { N } else { routine.register_count() };
        debug_assert!(routine.register_count() <= N);
        // SAFETY: the caller chose a size that fits the code, and the frame is ended exactly once.
        unsafe {
            let frame = Frame::initialise(storage.as_mut_ptr().cast(), routine, count);
            let outcome = run(frame.as_ref());
            Frame::end(frame);
            outcome
        }
    }
}

impl BoxedFrame {
    fn layout(routine: &Routine) -> Layout {
        let size = size_of::<Frame>() + routine.register_count() * size_of::<Value>();
        Layout::from_size_align(size, align_of::<Frame>()).expect("a frame is small")
    }

    #[inline]
    pub fn new(routine: Ref<Routine>) -> Self {
        let (layout, count) = (Self::layout(&routine), routine.register_count());
        // SAFETY: the layout is not empty, and fits the code.
        unsafe {
            let block = NonNull::new(alloc::alloc(layout)).unwrap_or_else(|| crate::process::out_of_memory());
            Self(Frame::initialise(block.as_ptr().cast(), routine, count))
        }
    }
}

impl Deref for BoxedFrame {
    type Target = Frame;

    #[inline(always)]
    fn deref(&self) -> &Frame {
        // SAFETY: it lives until this is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for BoxedFrame {
    fn drop(&mut self) {
        let layout = Self::layout(&self.routine);
        self.clear_from(self.routine.local_count());
        // SAFETY: `new` made it with this layout.
        unsafe {
            Frame::end(self.0);
            alloc::dealloc(self.0.as_ptr().cast(), layout);
        }
    }
}

impl Trace for BoxedFrame {
    fn trace(&self, visitor: &mut Visitor) {
        self.routine.trace(visitor);
        self.object.trace(visitor);
        self.registers().iter().for_each(|register| register.trace(visitor));
    }

    fn unlink(&self, removed: &mut Vec<Value>) {
        self.registers().iter().for_each(|register| register.unlink(removed));
    }
}

impl Link {
    pub fn to(frame: &Frame) -> Self {
        Self(Cell::new(Some(frame.into())))
    }

    /// `look` must run no Python code, which could end the frame.
    pub fn with<R>(&self, look: impl FnOnce(&Frame) -> R) -> Option<R> {
        // SAFETY: a frame clears the link before it ends.
        self.0.get().map(|frame| look(unsafe { frame.as_ref() }))
    }

    pub fn clear(&self) {
        self.0.set(None);
    }
}

/// Frames that are made to run all at once, each under the one before.
pub(super) struct Chain {
    last: *const Frame,
    length: i64,
    stack: usize,
}

/// Dropping it unlinks what is left of the chain.
pub(super) struct LinkedChain {
    caller: *const Frame,
    depth: i64,
}

impl Chain {
    #[inline(always)]
    pub fn add(&mut self, frame: &Frame) {
        frame.previous.set(std::mem::replace(&mut self.last, frame));
        frame.stack.set(self.stack);
        self.length += 1;
    }

    #[inline(always)]
    pub fn link(self) -> LinkedChain {
        LinkedChain { caller: CURRENT.replace(self.last), depth: STATE.depth.replace(STATE.depth.get() + self.length) }
    }
}

impl Drop for LinkedChain {
    #[inline(always)]
    fn drop(&mut self) {
        CURRENT.set(self.caller);
        STATE.depth.set(self.depth);
    }
}

impl ParkedFrames {
    pub fn park() -> Self {
        Self(CURRENT.replace(ptr::null()))
    }

    pub fn restore(self) {
        CURRENT.set(self.0);
    }
}

impl Frame {
    /// # Safety
    /// There is room for the header and `count` registers, which are at least the code's.
    #[inline(always)]
    unsafe fn initialise(place: *mut Self, routine: Ref<Routine>, count: usize) -> NonNull<Self> {
        let site = Cell::new(routine.prepared().sites.as_ptr());
        // SAFETY: the caller's promise. A zero tag is `None`, whatever follows it.
        unsafe {
            place.write(Self {
                result: Field::new(None),
                site,
                previous: Cell::new(ptr::null()),
                stack: Cell::new(0),
                routine,
                object: Field::new(None),
            });
            (0..count).for_each(|index| place.add(1).cast::<[u64; 2]>().add(index).cast::<u64>().write(0));
            NonNull::new_unchecked(place)
        }
    }

    /// Releases the locals, unless a frame object outlives the frame and takes them over. Temporaries are unset already.
    ///
    /// # Safety
    /// The frame is not running, and is not used again.
    #[inline(always)]
    unsafe fn end(frame: NonNull<Self>) {
        // SAFETY: the caller's promise.
        let this = unsafe { frame.as_ref() };
        if this.object.is_set() {
            this.detach_object();
        }
        this.registers()[..this.routine.local_count()].iter().for_each(|local| local.set(None));
        // SAFETY: this is the only field that still owns something.
        drop(unsafe { ptr::read(&this.routine) });
    }

    /// Runs `then` in a new frame, whose registers are unset. The frame does not count against the recursion limit.
    pub fn with_new<R>(routine: Ref<Routine>, then: impl FnOnce(&Self) -> R) -> R {
        let frame = BoxedFrame::new(routine);
        frame.link();
        let outcome = then(&frame);
        frame.leave();
        outcome
    }

    /// Looks at the innermost running frame.
    pub fn with_current<R>(look: impl FnOnce(&Self) -> R) -> Option<R> {
        // SAFETY: a linked frame outlives the calls that it makes.
        unsafe { CURRENT.get().as_ref() }.map(look)
    }

    /// The frame that is running this one.
    pub fn caller(&self) -> Option<&Self> {
        // SAFETY: as above.
        unsafe { self.previous.get().as_ref() }
    }

    /// Makes it the running frame. Every call is a safe point.
    #[inline(always)]
    pub(super) fn enter(&self) -> PyResult<()> {
        if STATE.depth.get() >= STATE.depth_limit() || system::stack::is_nearly_full() {
            check_depth()?;
        }
        self.link();
        Ok(())
    }

    #[inline(always)]
    fn link(&self) {
        STATE.depth.update(|depth| depth + 1);
        self.previous.set(CURRENT.replace(self));
        let here = MaybeUninit::<usize>::uninit();
        self.stack.set(here.as_ptr().addr());
    }

    #[inline(always)]
    pub(super) fn start_chain() -> Chain {
        let here = MaybeUninit::<usize>::uninit();
        Chain { last: CURRENT.get(), length: 0, stack: here.as_ptr().addr() }
    }

    #[inline(always)]
    pub fn enter_typed_body(&self) -> &Self {
        self.stack.update(|stack| stack | 1);
        self
    }

    #[inline(always)]
    pub fn leave_typed_body(&self) {
        self.stack.update(|stack| stack & !1);
    }

    /// The object for the innermost function that is running in `outer` or under it, and outside `inner`.
    /// That may be a typed body, which has no frame.
    pub(super) fn innermost_object(outer: Option<&Self>, inner: Option<&Self>) -> Option<Ref<FrameObject>> {
        let stack = |frame: &Self| frame.stack.get();
        let mut typed =
            crate::typed::running_between(inner.map_or(0, stack)..outer.map_or(usize::MAX, stack)).into_iter();
        if let Some((frame, (_, point))) =
            outer.filter(|frame| stack(frame) & 1 == 1).and_then(|frame| Some((frame, typed.next()?)))
        {
            frame.set_point(point);
        }
        typed.fold(outer.map(Self::object), |back, (routine, point)| Some(FrameObject::of_typed(&routine, point, back)))
    }

    /// A frame that will end next still knows its caller.
    #[inline(always)]
    pub(super) fn leave(&self) {
        STATE.depth.update(|depth| depth - 1);
        CURRENT.set(self.previous.get());
    }

    #[inline(always)]
    pub(super) fn forget_caller(&self) {
        self.previous.set(ptr::null());
    }

    #[inline(always)]
    pub(super) fn site(&self) -> &Site {
        // SAFETY: it is one of the routine's sites.
        unsafe { &*self.site.get() }
    }

    #[inline(always)]
    pub(super) fn set_site(&self, site: &Site) {
        self.site.set(site);
    }

    /// Moves on by that many points, to one that exists.
    #[inline(always)]
    pub(super) fn advance(&self, points: i32) {
        self.site.update(|site| site.wrapping_offset(points as isize));
    }

    pub fn point(&self) -> Point {
        Point(((self.site.get().addr() - self.routine.prepared().sites.as_ptr().addr()) / size_of::<Site>()) as u32)
    }

    #[inline]
    pub fn set_point(&self, point: Point) {
        self.set_site(&self.routine.prepared().sites[point.0 as usize]);
    }

    /// Runs the routine's body from the current point, which is one of its entries.
    #[inline(always)]
    pub(super) fn run_body(&self, entry: u32) -> Flow {
        // SAFETY: the body was compiled from the same code as the sites.
        unsafe { (self.routine.body)(self, self.routine.prepared().sites.as_ptr(), entry.into()) }
    }

    #[inline(always)]
    pub fn registers(&self) -> &[Field<Option<Value>>] {
        // SAFETY: that many follow the header.
        unsafe { std::slice::from_raw_parts(ptr::from_ref(self).add(1).cast(), self.routine.register_count()) }
    }

    pub fn set(&self, register: Reg, value: Value) {
        self.registers()[register.index()].set(Some(value));
    }

    #[inline(always)]
    pub(super) fn at(&self, register: Register) -> &Field<Option<Value>> {
        // SAFETY: the register exists.
        unsafe { &*ptr::from_ref(self).byte_add(register.offset()).cast() }
    }

    /// Lends a value, which stays alive until the handler releases the operand or writes a register.
    #[inline(always)]
    pub(super) fn get(&self, operand: Operand) -> &Value {
        // SAFETY: the register or constant exists and is set, and no other code writes this frame's registers.
        unsafe { &*(operand.address(ptr::from_ref(self).addr()) as *const Value) }
    }

    /// Moves the value out if the operand is to be taken, and otherwise clones it.
    #[inline(always)]
    pub(super) fn take(&self, operand: Operand) -> Value {
        match operand.taken() {
            // SAFETY: the register is set.
            Some(register) => unsafe { self.at(register).take().unwrap_unchecked() },
            None => self.get(operand).clone(),
        }
    }

    #[inline(always)]
    pub(super) fn release(&self, operand: Operand) {
        if let Some(register) = operand.taken() {
            self.at(register).set(None);
        }
    }

    /// The register, if it can be overwritten with no release.
    #[inline(always)]
    pub(super) fn uncounted(&self, register: Register) -> Option<Vacancy<'_>> {
        // SAFETY: a register starts with its tag word, set or not.
        let tag = unsafe { ptr::from_ref(self.at(register)).cast::<u64>().read() };
        (tag < Tag::FIRST_COUNTED as u64).then(|| Vacancy(self.at(register)))
    }

    /// Computes the site's result from its first two operands, and stores it; unless that would free something, or the
    /// second operand would have to be released.
    #[inline(always)]
    pub(super) fn derive(&self, site: &Site, compute: impl FnOnce(&Value, &Value) -> Option<Value>) -> Option<()> {
        let ([first, second, _], dst) = (site.operands, site.dst?);
        let (left, right) = (self.get(first), self.get(second));
        let frees_first = first.taken().is_some() && left.reference_count() == Some(1);
        if frees_first || second.taken().is_some() && right.tag().is_counted() {
            return None;
        }
        let vacancy = if first.taken() == Some(dst) { Vacancy(self.at(dst)) } else { self.uncounted(dst)? };
        let result = compute(left, right)?;
        if let Some(register) = second.taken() {
            std::mem::forget(self.at(register).take());
        }
        if let Some(value) = first.taken().and_then(|register| self.at(register).take()) {
            // SAFETY: checked above, and nothing has been released since.
            unsafe { std::hint::assert_unchecked(value.reference_count() != Some(1)) };
        }
        vacancy.fill(result);
        Some(())
    }

    /// Lends the operands' values side by side, after `first`.
    #[inline(always)]
    pub(super) fn with_values<R>(
        &self,
        first: Option<&Value>,
        operands: &[Operand],
        then: impl FnOnce(&[Value]) -> R,
    ) -> R {
        Staging::with_room(operands.len() + 1, |values| {
            // SAFETY: the copies are never dropped, and the originals outlive them.
            let mut lend = |value: &Value| values.push(unsafe { Value::from_raw(value.tag(), value.payload()) });
            if let Some(first) = first {
                lend(first);
            }
            for &operand in operands {
                lend(self.get(operand));
            }
            then(values.as_slice())
        })
    }

    /// Takes over the parameters that an entry point was given, and shares the closure's cells.
    ///
    /// # Safety
    /// There is one value for each parameter, and the caller gives them up.
    #[inline(always)]
    pub(super) unsafe fn receive(&self, parameters: *mut Value, closure: Option<Ref<Tuple>>) {
        let registers = ptr::from_ref(self).wrapping_add(1).cast::<u64>().cast_mut();
        for word in (0..self.routine.parameter_count() * 2).step_by(2) {
            // SAFETY: the caller's promise. The words were just stored one by one, and a wider load would wait for them.
            unsafe {
                registers.add(word).write(parameters.cast::<u64>().add(word).read_volatile());
                registers.add(word + 1).write(parameters.cast::<u64>().add(word + 1).read_volatile());
            }
        }
        if let Some(cells) = closure {
            self.share(&cells);
        }
    }

    #[inline]
    pub(super) fn share(&self, cells: &[Value]) {
        let captured = &self.registers()[self.routine.local_count() - cells.len()..];
        captured.iter().zip(cells).for_each(|(register, cell)| register.set(Some(cell.clone())));
    }
}

#[cold]
pub fn check_depth() -> PyResult<()> {
    if STATE.depth_limit() == 0 {
        poll()?;
    }
    if STATE.depth.get() >= STATE.recursion_limit() || system::stack::is_nearly_full() {
        return Err(exceptions::recursion_error(""));
    }
    Ok(())
}

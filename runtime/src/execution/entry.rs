//! The generic entry points of functions, which make a frame of the right size and run it.

#![allow(unsafe_code)]
#![expect(improper_ctypes_definitions, reason = "a result is laid out as a variant")]

use std::mem::ManuallyDrop;

use nilpy_abi::layout;
use nilpy_ir::embedded::Outline;

use super::frame::{BoxedFrame, Storage};
use super::staging::Staging;
use super::{Function, generators};
use crate::prelude::*;

/// The address of a `Def` or a `Closure`, which the caller keeps alive.
pub type FunctionAddress = ManuallyDrop<Ref<Function>>;

/// Takes over one value for each parameter.
pub type Entry = unsafe extern "C" fn(function: FunctionAddress, parameters: *mut Value) -> PyResult;

const _: () = {
    use std::mem::offset_of;

    use layout::function::{ARITY, CLOSURE, DEFAULTS, ENTRY, TYPED_ID};
    const HEADER: usize = <Function as crate::core::HeapType>::OFFSET;
    assert!(HEADER + offset_of!(Function, entry) == ENTRY as usize);
    assert!(HEADER + offset_of!(Function, arity) == ARITY as usize);
    assert!(HEADER + offset_of!(Function, typed_id) == TYPED_ID as usize);
    assert!(HEADER + offset_of!(Function, closure) == CLOSURE as usize);
    assert!(HEADER + offset_of!(Function, defaults) == DEFAULTS as usize);
};

pub fn generic_entry(outline: &Outline) -> Entry {
    match outline.register_count {
        _ if outline.kind.can_suspend() => enter_generator,
        0..=6 => enter_on_stack::<6>,
        7..=12 => enter_on_stack::<12>,
        13..=24 => enter_on_stack::<24>,
        25..=64 => enter_on_stack::<64>,
        _ => enter_on_heap,
    }
}

unsafe extern "C" fn enter_on_stack<const N: usize>(function: FunctionAddress, parameters: *mut Value) -> PyResult {
    Storage::<N>::with_frame(function.routine.get(), |frame| {
        // SAFETY: the contract of an entry.
        unsafe { frame.receive(parameters, function.closure.get()) };
        frame.call()
    })
}

unsafe extern "C" fn enter_on_heap(function: FunctionAddress, parameters: *mut Value) -> PyResult {
    // SAFETY: the contract of an entry.
    unsafe { boxed_frame(&function, parameters) }.call()
}

unsafe extern "C" fn enter_generator(function: FunctionAddress, parameters: *mut Value) -> PyResult {
    // SAFETY: the contract of an entry.
    Ok(generators::create(unsafe { boxed_frame(&function, parameters) }, &function))
}

#[inline]
unsafe fn boxed_frame(function: &Function, parameters: *mut Value) -> BoxedFrame {
    let frame = BoxedFrame::new(function.routine.get());
    // SAFETY: the caller's promise.
    unsafe { frame.receive(parameters, function.closure.get()) };
    frame
}

impl Function {
    /// The same as `enter`, for a function that takes exactly these.
    #[inline(always)]
    pub(super) fn enter_with<const N: usize>(&self, this: &Value, arguments: [&Value; N]) -> PyResult {
        debug_assert!(self.takes_exactly(N));
        let mut parameters = ManuallyDrop::new(arguments.map(Value::clone));
        // SAFETY: a reference is its object's address, and the values are never released here.
        unsafe {
            (self.entry.get())(std::mem::transmute::<u64, FunctionAddress>(this.payload()), parameters.as_mut_ptr())
        }
    }

    /// `this` is the function as a value, and `parameters` has one value for each of its parameters.
    #[inline(always)]
    pub(super) fn enter(&self, this: &Value, parameters: &mut Staging) -> PyResult {
        debug_assert_eq!(parameters.as_slice().len(), self.routine.get().parameter_count());
        // SAFETY: a reference is its object's address, and a `Staging` never releases its values.
        unsafe {
            (self.entry.get())(
                std::mem::transmute::<u64, FunctionAddress>(this.payload()),
                parameters.as_slice().as_mut_ptr(),
            )
        }
    }
}

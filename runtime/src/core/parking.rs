//! Objects that typed code goes on borrowing, although it has given up the last reference to them. They are kept until
//! a safe point, where nothing is borrowed.

use std::cell::RefCell;
use std::ptr::NonNull;

use super::state::{Request, STATE};
use super::{Global, Header, Value};

/// Fewer are not worth a safe point of their own.
const MOST_PARKED: usize = 64;

static PARKED: Global<RefCell<Vec<Value>>> = Global::new(RefCell::new(Vec::new()));

/// # Safety
/// The object's count has just dropped to zero.
pub unsafe extern "C" fn park(object: NonNull<Header>) {
    let mut parked = PARKED.borrow_mut();
    // SAFETY: nothing has freed it.
    parked.push(Value::retaining(unsafe { object.as_ref() }));
    if parked.len() >= MOST_PARKED {
        STATE.request(Request::Release);
    }
}

pub fn release_parked() {
    drop(PARKED.take());
}

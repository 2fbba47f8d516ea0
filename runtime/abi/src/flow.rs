//! How a handler, a generic body or a typed body hands control back.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Flow {
    /// From a handler: go on to the next point. From a body: the interpreter goes on at the frame's point.
    Next = 0,
    /// From a handler: the frame's point has changed.
    Jumped,
    /// The frame's point raised the pending exception.
    Raised,
    /// The same, but the exception has its traceback entry already.
    Reraised,
    /// The value is the frame's result.
    Returned,
    Yielded,
}

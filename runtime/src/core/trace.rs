//! How the cycle collector sees what an object holds.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::ptr::NonNull;

use nilpy_abi::Tag;

use super::header::{Header, Object};
use super::{HeapType, Ref, Value};

/// Usually derived. A value that is not traced merely keeps its cycle alive.
pub trait Trace {
    /// Visits each owned reference once. Must not clone or drop a value: counts are wrong meanwhile.
    fn trace(&self, _visitor: &mut Visitor) {}

    /// Breaks a dead cycle, by moving out the references that can be changed through `&self`.
    fn unlink(&self, _removed: &mut Vec<Value>) {}

    /// The same, from inside a `RefCell` or a `Field`.
    fn unlink_mut(&mut self, removed: &mut Vec<Value>) {
        self.unlink(removed);
    }
}

pub(super) enum Action {
    /// Takes each reference off its target's count.
    Subtract,
    /// Puts it back, and queues a target that had not been reached.
    Reach,
    Restore,
    /// Lists the targets, for `gc.get_referents`.
    List(Vec<Value>),
}

pub struct Visitor {
    pub(super) action: Action,
    pub(super) queue: Vec<Object>,
}

/// Whether objects of this tag live in the collector's pages.
#[inline(always)]
pub(super) fn is_tracked(tag: Tag) -> bool {
    tag.is_counted() && !matches!(tag, Tag::BigInt | Tag::Str | Tag::Bytes | Tag::ByteArray)
}

impl Visitor {
    pub(super) fn wants_leaves(&self) -> bool {
        matches!(self.action, Action::List(_))
    }

    #[inline]
    pub fn visit(&mut self, value: &Value) {
        if let Action::List(values) = &mut self.action {
            values.push(value.clone());
        } else if let Some(header) = value.header().filter(|_| is_tracked(value.tag())) {
            self.visit_tracked(header);
        }
    }

    #[inline]
    fn visit_tracked(&mut self, header: &Header) {
        if let Action::Subtract = self.action {
            header.discount();
            return;
        }
        header.retain();
        if matches!(self.action, Action::Reach) && !header.has(Header::REACHED) {
            header.mark(Header::REACHED);
            self.queue.push(NonNull::from(header));
        }
    }
}

impl Trace for Value {
    #[inline(never)]
    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit(self);
    }

    fn unlink_mut(&mut self, removed: &mut Vec<Value>) {
        removed.push(std::mem::take(self));
    }
}

impl<T: HeapType> Trace for Ref<T> {
    fn trace(&self, visitor: &mut Visitor) {
        self.as_value().trace(visitor);
    }
}

impl<T: Trace> Trace for RefCell<T> {
    fn trace(&self, visitor: &mut Visitor) {
        if let Ok(content) = self.try_borrow() {
            content.trace(visitor);
        }
    }

    fn unlink(&self, removed: &mut Vec<Value>) {
        if let Ok(mut content) = self.try_borrow_mut() {
            content.unlink_mut(removed);
        }
    }
}

macro_rules! trace_contents {
    ($($type:ty: $this:ident => $shared:expr, $unique:expr;)+) => {$(
        impl<T: Trace> Trace for $type {
            fn trace(&$this, visitor: &mut Visitor) {
                $shared.into_iter().for_each(|item: &T| item.trace(visitor));
            }

            fn unlink(&$this, removed: &mut Vec<Value>) {
                $shared.into_iter().for_each(|item: &T| item.unlink(removed));
            }

            fn unlink_mut(&mut $this, removed: &mut Vec<Value>) {
                $unique.into_iter().for_each(|item: &mut T| item.unlink_mut(removed));
            }
        }
    )+};
}

trace_contents! {
    Option<T>: self => self, self;
    OnceCell<T>: self => self.get(), self.get_mut();
    Box<T>: self => [&**self], [&mut **self];
    Box<[T]>: self => self, self;
    Vec<T>: self => self, self;
    VecDeque<T>: self => self, self;
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, visitor: &mut Visitor) {
        self.0.trace(visitor);
        self.1.trace(visitor);
    }

    fn unlink_mut(&mut self, removed: &mut Vec<Value>) {
        self.0.unlink_mut(removed);
        self.1.unlink_mut(removed);
    }
}

/// Lets `#[derive(Trace)]` skip plain data: method resolution tries [`TraceField`] before [`TraceNothing`].
pub struct Probe<T>(pub T);

pub trait TraceField: Sized {
    fn trace_field(self, _visitor: &mut Visitor) {}
    fn unlink_field(self, removed: &mut Vec<Value>);
}

impl<T: Trace> TraceField for Probe<&T> {
    fn trace_field(self, visitor: &mut Visitor) {
        self.0.trace(visitor);
    }

    fn unlink_field(self, removed: &mut Vec<Value>) {
        self.0.unlink(removed);
    }
}

impl<T: Trace> TraceField for Probe<&mut T> {
    fn unlink_field(self, removed: &mut Vec<Value>) {
        self.0.unlink_mut(removed);
    }
}

pub trait TraceNothing {
    fn trace_field(&self, _visitor: &mut Visitor) {}
    fn unlink_field(&self, _removed: &mut Vec<Value>) {}
}

impl<T> TraceNothing for Probe<T> {}

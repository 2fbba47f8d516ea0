//! Byte offsets of everything that compiled code reads or writes in place.

/// A tag word, then a payload word. Passed and returned in two registers.
pub mod variant {
    pub const TAG: i32 = 0;
    pub const PAYLOAD: i32 = 8;
    pub const SIZE: i32 = 16;
}

/// A variant with bookkeeping beside its one-byte tag: an instance's field, or a global or class attribute.
pub mod slot {
    pub const TAG: i32 = 0;
    /// `u8`, in a namespace: typed code assumes this content, so a write must reset the validity words.
    pub const WATCHED: i32 = 1;
    /// `u32`, in an instance: orders its attributes. 0 is no attribute: unset, or a copy of the class's.
    pub const STAMP: i32 = 4;
    pub const PAYLOAD: i32 = 8;
    pub const SIZE: i32 = 16;
}

/// The first word of every counted object. A new one has a count of 1, its tag, and zero flags.
pub mod header {
    /// `u32`
    pub const COUNT: i32 = 0;
    /// `u8`: the object's tag; `Unset` in a free block.
    pub const TAG: i32 = 4;
    /// `u8`, the runtime's own.
    pub const FLAGS: i32 = 5;
    /// `u16`, in an instance: the shape planned for its class, while the attributes are in its fields; otherwise 0.
    pub const SHAPE: i32 = 6;
}

/// Objects that can hold others come from one free list per size, in pages that the cycle collector walks.
pub mod heap {
    pub const GRANULE: i32 = 16;
    pub const LARGEST_SMALL: i32 = 512;
    /// In a free block: the next one, or null.
    pub const NEXT_FREE: i32 = 8;
}

/// The runtime's one static record of hot state. It belongs to the thread that holds the global lock.
pub mod state {
    /// `i64`: running Python frames.
    pub const DEPTH: i32 = 0;
    /// `i64`: the recursion limit; or 0 while a signal, a thread or the collector waits for its turn.
    pub const DEPTH_LIMIT: i32 = 8;
    /// The first free block of each size, indexed by size over the granule; null when a refill is needed.
    pub const FREE_LISTS: i32 = 16;
}

pub mod str {
    /// `u64`, in code points.
    pub const LENGTH: i32 = 8;
    /// `u8`: bytes per code point, the least of 1, 2 and 4 that fits.
    pub const WIDTH: i32 = 6;
    /// `u64`, or 0 before it is needed.
    pub const HASH: i32 = 16;
    pub const DATA: i32 = 24;
}

pub mod bytes {
    pub const LENGTH: i32 = 8;
    pub const DATA: i32 = 24;
}

pub mod bytearray {
    pub const LENGTH: i32 = 8;
    /// Points to the bytes.
    pub const DATA: i32 = 16;
}

/// An `Object` whose class is `array.array`.
pub mod array {
    pub const CLASS: i32 = 8;
    /// Points to a `bytearray`.
    pub const BYTES: i32 = 16;
    /// `u8`, in ASCII.
    pub const TYPE_CODE: i32 = 24;
}

/// An `Object` whose class is `complex`.
pub mod complex {
    pub const CLASS: i32 = 8;
    /// Doubles.
    pub const REAL: i32 = 16;
    pub const IMAGINARY: i32 = 24;
    pub const SIZE: i32 = 32;
}

pub mod tuple {
    pub const LENGTH: i32 = 8;
    /// Variants.
    pub const ITEMS: i32 = 16;
}

/// Payloads and tags are stored apart, so a list of one kind of item is a plain array of integers, floats or pointers.
pub mod list {
    /// `u8`: the tag of every item, or `MIXED`. An empty list that is not mixed takes the tag of its next item.
    pub const STRATEGY: i32 = 6;
    pub const LENGTH: i32 = 8;
    /// Points to one word per item.
    pub const PAYLOADS: i32 = 16;
    pub const CAPACITY: i32 = 24;
    /// In a mixed list, points to one byte per item, with the same capacity.
    pub const TAGS: i32 = 32;
    /// `u8`: for how many payloads the list's own block has room, from `INLINE` on. It is odd.
    pub const ROOM: i32 = 7;
    pub const INLINE: i32 = 40;
    pub const MOST_INLINE: i32 = 13;
    /// The room of a list that starts empty.
    pub const FIRST_ROOM: i32 = 5;
    pub const MIXED: u8 = 0xff;
}

/// Dicts, sets and frozen sets.
pub mod table {
    pub const LENGTH: i32 = 8;
}

/// A dict's entry starts like a [`slot`].
pub mod entry {
    /// `u8`: at least `Bool`'s. Where a namespace gives a slot in place of its entry, this byte is 0 or 1.
    pub const KEY_TAG: i32 = 1;
}

pub mod cell {
    /// A variant, which may be unset.
    pub const CONTENT: i32 = 8;
}

pub mod instance {
    /// Points to the class, counted if it is a `LocalClass`.
    pub const CLASS: i32 = 8;
    /// Null, or points to what few instances have: a real `__dict__`, the value of a built-in base.
    pub const EXTRA: i32 = 16;
    /// `u32`: the stamp given last.
    pub const LAST_STAMP: i32 = 24;
    /// `u32`
    pub const FIELD_COUNT: i32 = 28;
    /// Slots, named by the class.
    pub const FIELDS: i32 = 32;
}

/// A `Def` or a `Closure`.
pub mod function {
    /// `extern "C" fn(function, parameters: *mut Variant) -> Variant`. Takes over one bound value per parameter.
    pub const ENTRY: i32 = 8;
    /// `u32`: the number of parameters if all are positional, so that many arguments need no binding; else `u32::MAX`.
    pub const ARITY: i32 = 16;
    /// `u32`: names its typed body while its code, globals and defaults are as its `def` left them; otherwise 0.
    pub const TYPED_ID: i32 = 20;
    /// Points to the tuple of cells, or is null.
    pub const CLOSURE: i32 = 24;
    /// Points to the tuple of positional defaults, or is null.
    pub const DEFAULTS: i32 = 32;
}

pub mod method {
    /// Variants.
    pub const FUNCTION: i32 = 8;
    pub const RECEIVER: i32 = 24;
}

/// The running state of a generic body.
pub mod frame {
    /// A variant: what was returned or yielded.
    pub const RESULT: i32 = 0;
    /// Points to the site of the current point.
    pub const SITE: i32 = 16;
    /// Variants.
    pub const REGISTERS: i32 = 56;
}

/// What the runtime has prepared for one point of a code. A code's sites are consecutive.
pub mod site {
    /// `extern "C" fn(frame, site) -> Flow`: does the whole operation.
    pub const HANDLER: i32 = 0;
    /// In the extra site after a code's last, whose handler is a safe point: points to the state's `DEPTH_LIMIT`.
    pub const DEPTH_LIMIT_ADDRESS: i32 = 16;
    pub const SIZE: i32 = 88;
}

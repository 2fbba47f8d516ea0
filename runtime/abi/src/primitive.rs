//! The runtime functions that typed code calls, each declared once.
//!
//! A variant takes two arguments and is borrowed unless a comment says otherwise. A variant result is owned, and is
//! unset after an exception.

/// The name under which the runtime exports its record of hot state.
pub const STATE: &str = "typed::state";

/// The tag of a result that is no value and no error: an iterator is exhausted, or a key is missing.
pub const ABSENT: i64 = 254;
/// The tags with which a typed body hands its frame back, to go on or having yielded. The payload is then the point,
/// as it is when the body raises.
pub const CONTINUE: i64 = 255;
pub const YIELDED: i64 = 253;
/// The tag of an item that is a tuple of two, which have been stored in memory instead.
pub const PAIR: i64 = 252;
/// Added to the tag of `LoadMethod`'s result when the object is to be passed as the first argument.
pub const UNBOUND: i64 = 256;

/// What a search by a plain key gives where only Python code could tell. It has then changed nothing.
pub const UNSURE: i64 = -1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// Touches only what it is given, and frees nothing.
    Contained,
    /// May run any Python code.
    Any,
}

macro_rules! primitives {
    ($($(#[$comment:meta])* $name:ident: $effects:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive {
            $($(#[$comment])* $name,)*
        }

        impl Primitive {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The name under which the runtime exports it.
            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("typed::", stringify!($name)),)*
                }
            }

            pub fn effects(self) -> Effects {
                match self {
                    $(Self::$name => Effects::$effects,)*
                }
            }
        }
    };
}

primitives! {
    /// `(number, values)`: the exit handler.
    Exit: Any,
    /// `(function, parameters)`: an entry that runs the generic body.
    GenericEntry: Any,
    /// `(object)`, whose count has reached zero.
    Free: Any,
    FreeStr: Any,
    FreeTuple: Any,
    FreeList: Any,
    FreeInstance: Any,
    /// `(object)`, whose count has reached zero, is kept until the next safe point.
    Park: Contained,
    /// `(size)` gives the first block of a refilled free list.
    Refill: Contained,

    /// `(op, value)`
    Unary: Any,
    /// `(op, left, right)`
    Binary: Any,
    InPlace: Any,
    Compare: Any,
    /// `(op, left, right)` on two integers.
    IntegerBinary: Contained,
    /// `(item, container)`
    Contains: Any,
    Truth: Any,
    Length: Any,
    /// `(object, site)`. A site is the static of a name, then a word for the runtime's cache.
    GetAttribute: Any,
    /// `(object, site)`; see [`UNBOUND`].
    LoadMethod: Any,
    /// `(object, value, site)`, or a deletion if the value is unset.
    SetAttribute: Any,
    /// `(object, index)`
    GetItem: Any,
    /// `(object, index, value)`
    SetItem: Any,
    DeleteItem: Any,
    /// `(object, three bounds in memory)`
    GetSlice: Any,
    /// `(object, three bounds and the value in memory)`
    SetSlice: Any,
    /// `(list, start, stop)`, with bounds as words that may be out of range.
    ListSlice: Contained,
    ListSliceBackwards: Contained,
    /// `(list, start, stop, step)`
    ListSliceStepping: Contained,
    /// `(text, start, stop)`
    StrSlice: Contained,
    /// `(list, start, stop, another list)` takes over the last.
    ListSplice: Any,
    /// `(left, right)` takes over both, and reuses what nothing else refers to.
    ListJoin: Contained,
    /// `(callee, arguments, count, static of the keywords or null)`. A first argument that is unset is skipped.
    Call: Any,
    /// The same, taking over the arguments.
    CallConsuming: Any,
    /// `(static of a built-in, arguments, count)`
    CallNative: Any,
    /// `(callee, positional, keywords or unset)`
    CallSpread: Any,
    /// `(collection, items, count)` takes over the items of a tuple, list or slice, and borrows those of a string.
    Build: Contained,
    /// The same for a set or dict, which borrows them.
    BuildHashed: Any,
    /// `(conversion or 0, value, spec or unset)`
    Format: Any,
    /// `(source, targets in memory, count, index of the star or -1)`
    Unpack: Any,
    /// `(iterable, loop state in memory)`
    IterStart: Any,
    ReversedStart: Any,
    /// `(loop state in memory)`; see [`ABSENT`].
    IterNext: Any,
    /// `(iterator)`; see [`ABSENT`].
    Next: Any,
    /// `(iterator, room for two values)`; see [`PAIR`].
    NextPair: Any,
    /// `(module, code, defaults, cells, annotations or unset)` takes over the last three, of which two are tuples or null.
    MakeFunction: Contained,
    /// `(index of an intrinsic, operands, count)`
    Intrinsic: Any,

    /// `(list, item)` takes over the item.
    ListAppend: Contained,
    /// `(list, index, item)` takes over the item.
    ListInsert: Contained,
    /// `(list, position)` takes out the item at a position that is within the list.
    ListRemove: Contained,
    /// `(list, item)` gives 1 or 0; see [`UNSURE`].
    ListHas: Contained,
    /// `(items in memory, count, item)`: the same.
    ItemsHave: Contained,
    /// `(value, static of a native method, tag)` gives the receiver, if the value is that method bound to something with
    /// that tag; or else null.
    ReceiverOf: Contained,
    /// `(static of the names, values in memory)` gives a dict with those keys, which all differ.
    BuildNamed: Contained,
    /// `(list)` gives it a tag for each item, and leaves its payloads where they are.
    ListMix: Contained,
    /// `(object)` gives the dict inside an instance whose class leaves subscripts and `in` to it, or null.
    DictBehind: Contained,
    /// `(dict, key)`; see [`ABSENT`].
    DictFind: Any,
    /// `(dict, key)`
    DictGet: Any,
    /// `(dict, key, value)`
    DictSet: Any,
    /// `(dict, key)`
    DictContains: Any,
    /// `(set, item)`
    SetContains: Any,
    SetAdd: Any,
    /// `(dict, key)` gives the address of the key's value, or null; see [`UNSURE`]. In turn, the key is a word, a
    /// string, a variant, and a tuple's items in memory with their count.
    FindInt: Contained,
    FindStr: Contained,
    FindValue: Contained,
    FindItems: Contained,
    /// The same, but a key that is absent is added, with `None`.
    PlaceInt: Contained,
    PlaceStr: Contained,
    PlaceValue: Contained,
    PlaceItems: Contained,
    /// `(set, key)` gives 1 or 0.
    HasInt: Contained,
    HasStr: Contained,
    HasValue: Contained,
    HasItems: Contained,
    /// `(set, key)` adds the key, and gives 1.
    AddInt: Contained,
    AddStr: Contained,
    AddValue: Contained,
    AddItems: Contained,

    /// `(exception, cause or unset)`: the `raise` statement.
    Raise: Any,
    /// `(key)` raises a `KeyError`.
    RaiseMissing: Contained,
    /// `(exception, or unset for the one being handled)` makes it pending as it is. Gives 0 if there is none.
    Reraise: Contained,
    /// `(site, outermost, end)` takes the pending exception, which has passed that range of the site's frames.
    Catch: Contained,
    /// `(exception)`, `(previous)` and `(exception, classes)`: the intrinsics of an `except` clause.
    EnterHandler: Contained,
    LeaveHandler: Any,
    ExceptionMatches: Any,

    /// `(left, right)` gives 1 or 0.
    StrEqual: Contained,
    /// `(text, affix)` gives 1 or 0.
    StrStartsWith: Contained,
    StrEndsWith: Contained,
    /// `(left, right)` gives the sign of their order.
    StrOrder: Contained,
    /// `(left, right)` takes over the left, and grows it in place if nothing else refers to it.
    StrAppend: Contained,
    /// `(text, index)` gives a one-character string that is never freed.
    StrItem: Contained,
    /// `(value)` gives its class.
    TypeOf: Contained,

    /// `(a, b, c, modulus)` gives `(a * b + c) % modulus`, on signed words.
    MultiplyModulo: Contained,
    /// `(left, right)` gives the double nearest to the quotient of two signed words.
    DivideIntegers: Contained,
    UnsignedToDouble: Contained,
    BitLength: Contained,
    BitCount: Contained,
    /// From here on, each maps doubles to a double. One that is not finite may stand for an error.
    FloatModulo: Contained,
    FloatFloorDivide: Contained,
    Power: Contained,
    Hypotenuse: Contained,
    Sine: Contained,
    Cosine: Contained,
    Tangent: Contained,
    Exponential: Contained,
    Logarithm: Contained,
    ArcTangent: Contained,
    HyperbolicTangent: Contained,
}

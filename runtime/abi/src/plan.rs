//! What the optimiser tells the runtime about typed code: what to keep in its data, and how to take over at an exit.

use serde::{Deserialize, Serialize};

use crate::Tag;

/// A place in the program's zeroed, writable data.
pub type Offset = u32;

/// A code, by its module's place in the executable and its own place in that module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CodeRef {
    pub module: u32,
    pub code: u32,
}

pub fn encode(part: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(part).expect("a plan is plain data")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> T {
    postcard::from_bytes(bytes).expect("the compiler encoded it")
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// Sorted by code.
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    /// The slots that modules' namespaces adopt.
    pub globals: Vec<(Offset, u32, String)>,
    /// Each is a variant that, once set, never changes.
    pub statics: Vec<(Offset, Static)>,
    /// Each has a validity word: one byte, set only while it holds.
    pub assumptions: Vec<(Offset, Assumption)>,
    /// Where to put a pointer to each of the first 256 one-character strings.
    pub characters: Option<Offset>,
    /// Where to put a pointer to the class `array.array`, once there is one.
    pub array_class: Option<Offset>,
    /// In the checking mode, a word that each guard counts down. At zero the guard fails.
    pub countdown: Option<Offset>,
    /// Whether the program could tell in what order objects die.
    pub has_finalisers: bool,
}

/// What an executable carries.
#[derive(Serialize, Deserialize)]
pub struct Tables<'a> {
    pub plan: Plan,
    pub data_address: u64,
    /// Each is an [`Exit`], encoded on its own, as most are never taken.
    #[serde(borrow)]
    pub exits: Vec<&'a [u8]>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Function {
    pub code: CodeRef,
    /// What `layout::function::TYPED_ID` holds.
    pub id: u32,
    /// The machine function that checks the parameters and runs the typed body.
    pub entry: Option<u32>,
    /// The typed body itself, if it can be entered with a frame.
    pub body: Option<u32>,
    /// The static that the function goes in.
    pub record: Option<Offset>,
}

/// A class keeps its shape only while all that is said here holds. So a guard on the shape checks it all.
#[derive(Debug, Serialize, Deserialize)]
pub struct Class {
    pub body: CodeRef,
    /// The static that the class goes in.
    pub record: Offset,
    /// Its validity word: the header of a new instance, with a shape of 0 while the plan does not hold.
    pub header: Offset,
    pub shape: u16,
    /// The shapes in its MRO, its own first.
    pub ancestors: Vec<u16>,
    /// Calling it only makes an instance and runs `__init__`, and freeing an instance runs nothing.
    pub is_constructed: bool,
    /// Typed code stores to its instances' fields.
    pub is_written: bool,
    /// What its `__name__` gives, if typed code reads that.
    pub name: Option<String>,
    /// A decorator replaces the class with a copy, as `dataclass` does to give it slots. The plan is for the copy.
    pub remade_as: Option<String>,
    /// `isinstance` only looks at the MRO.
    pub is_tested: bool,
    pub fields: Vec<String>,
    /// The slots that its namespace adopts.
    pub slots: Vec<(Offset, String)>,
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lookup {
    pub name: String,
    /// For `super()`: the search starts after the ancestor with this shape.
    pub after: Option<u16>,
    pub finds: Found,
    /// Where to put a pointer to the function found, in a table indexed by shape.
    pub table_entry: Option<Offset>,
}

/// What a lookup finds in the MRO. Functions are named by their ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Found {
    /// Nothing, or what `object` has.
    Nothing,
    /// Whatever that slot holds.
    Slot(Offset),
    /// The value that the field with this index starts as.
    Copied(u32),
    /// The same, but never checked again. Only tests of the property tests ask for this.
    CopiedUnsoundly(u32),
    Integer(i64),
    Method(u32),
    Getter(u32),
    Setter(u32),
    ClassMethod(u32),
    StaticMethod(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Static {
    /// An encoded constant of the core IR.
    Constant(Vec<u8>),
    /// An interned string.
    Name(String),
    /// A tuple of interned strings.
    Names(Vec<String>),
    Integer(i128),
    /// The class `complex`.
    ComplexClass,
    /// A method of the built-in type with that tag.
    Method(Tag, String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Assumption {
    /// A module's global, or failing that the built-in, has a known value.
    Global { module: u32, name: String, value: Known },
    /// So does an attribute of the native module in a static.
    ModuleAttribute { module: Offset, name: String, value: Known },
    /// The function in a static is as its `def` left it.
    Intact(Offset),
    /// The `__init__` of the dataclass in a static only stores these fields, in this order.
    RecordConstructor { class: Offset, fields: Vec<(String, Filled)> },
    /// The `__match_args__` of the class in a static starts with these.
    MatchArguments { class: Offset, names: Vec<String> },
    /// The class in a static is an `Enum` or an `IntEnum`. The member goes in a static, and its integer in the next.
    Enumeration { class: Offset, is_integer: bool, member: Option<(String, Offset)> },
}

/// Where a dataclass's field gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filled {
    Given,
    /// Its default, which then goes in the static.
    Default(Offset),
    /// Its factory is the built-in type with this tag.
    Empty(Tag),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Known {
    /// What a static holds; a function must be intact too.
    Static(Offset),
    Integer(i128),
    /// The bits of a double.
    Float(u64),
    /// The native function, type or module with this dotted name, which then goes in the static.
    Native(Offset, String),
    /// The user's module with this index, which then goes in the static.
    Module(Offset, u32),
    /// Whatever it is when first checked, which then goes in the static.
    First(Offset),
}

/// How to rebuild the frames of a typed body, and go on in their generic bodies.
#[derive(Debug, Serialize, Deserialize)]
pub struct Exit {
    /// The typed body's own function, then those inlined in it. Each but the last is waiting for the next.
    pub frames: Vec<Frame>,
    /// The frame that the body was entered with, or 0 after a call.
    pub entered_with: Word,
    /// Whether a call counted the body's frame in the recursion depth.
    pub is_counted: bool,
    /// Objects that were never allocated. Each refers only to earlier ones.
    pub objects: Vec<Object>,
    /// The result of the last frame's instruction, which is unset if it raised. Without one, it has not started.
    pub result: Option<Source>,
    pub cause: Cause,
    /// No frame has a handler here, and nothing could tell if an exception left without rebuilding them.
    pub can_unwind: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Guard,
    /// The assumption with this index has not been checked since the last reset, or does not hold.
    Assumption(u32),
    /// The typed body has nothing more to do.
    Planned,
    /// The instruction has not started, and would raise again the exception that is pending already.
    Reraise,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Frame {
    pub code: CodeRef,
    pub point: u32,
    pub registers: Vec<(u32, Source)>,
    /// What the instruction holds outside the registers, to release once it is done.
    pub held: Vec<Source>,
    /// How the instruction finishes when it has a result: the last steps, the registers it takes, its destination.
    pub then: Then<Source>,
    pub takes: Vec<u32>,
    pub destination: Option<u32>,
}

/// What turns the result of a call into the result of the instruction that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Then<S> {
    Nothing,
    /// `__init__` must give `None`, and the instance is the result.
    Construct(S),
    /// On `NotImplemented`, the right operand gets its turn. `op` is the index of a binary operator.
    Binary {
        op: u8,
        in_place: bool,
        left: S,
        right: S,
    },
    /// On `NotImplemented` from `__iadd__` or the like, the plain operator gets its turn.
    InPlace {
        op: u8,
        left: S,
        right: S,
    },
    /// `NotImplemented` from the right operand, which went last, is an error.
    Reflected {
        op: u8,
        in_place: bool,
        left: S,
        right: S,
    },
    /// As `Binary`, for a comparison.
    Compare {
        op: u8,
        left: S,
        right: S,
    },
    /// The truth of what `__contains__` gave.
    Truth {
        negated: bool,
    },
    /// What `__bool__` gave, which must be a `bool`.
    Bool {
        negated: bool,
    },
    /// What `__len__` gave, which must be a size; or whether that is zero, or is not.
    Length {
        is_zero: Option<bool>,
    },
}

impl<S> Then<S> {
    pub fn map<T>(self, mut convert: impl FnMut(S) -> T) -> Then<T> {
        match self {
            Self::Nothing => Then::Nothing,
            Self::Construct(instance) => Then::Construct(convert(instance)),
            Self::Binary { op, in_place, left, right } => {
                Then::Binary { op, in_place, left: convert(left), right: convert(right) }
            }
            Self::InPlace { op, left, right } => Then::InPlace { op, left: convert(left), right: convert(right) },
            Self::Reflected { op, in_place, left, right } => {
                Then::Reflected { op, in_place, left: convert(left), right: convert(right) }
            }
            Self::Compare { op, left, right } => Then::Compare { op, left: convert(left), right: convert(right) },
            Self::Truth { negated } => Then::Truth { negated },
            Self::Bool { negated } => Then::Bool { negated },
            Self::Length { is_zero } => Then::Length { is_zero },
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Word {
    Constant(i64),
    /// An index into the values that the exit passes.
    Value(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    /// May be unset. If it is `owned`, its count comes with it.
    Variant {
        tag: Word,
        payload: Word,
        owned: bool,
    },
    Unsigned(Word),
    Integer(i128),
    Static(Offset),
    /// Integer arithmetic that was put off. `op` is the index of a binary operator.
    Operation(u8, Box<[Source; 2]>),
    Object(u32),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Object {
    Tuple(Vec<Source>),
    /// Two floats.
    Complex([Source; 2]),
    /// A function and its receiver.
    Method([Source; 2]),
    /// The fields that are set, in the order of their first stores.
    Instance {
        class: Offset,
        fields: Vec<(u32, Source)>,
    },
}

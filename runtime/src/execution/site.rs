//! A site: one point of a code, decoded so that its handler has little left to do.

use nilpy_abi::{Flow, layout};
use nilpy_ir::core::{Conversion, Intrinsic, Reg};

use super::{Frame, Routine};
use crate::core::Slot;
use crate::prelude::*;

pub(super) type Handler = extern "C" fn(&Frame, &Site) -> Flow;

#[repr(C)]
pub struct Site {
    pub(super) handler: Handler,
    pub(super) dst: Option<Register>,
    /// Its number among the entries of the generic body; 0 also where it is none.
    pub(super) entry: u32,
    /// The first few, in the order of `Op::for_each_operand`. The rest of the array is `None`.
    pub(super) operands: [Operand; 3],
    pub(super) data: Data,
}

const _: () = assert!(
    size_of::<Site>() == layout::site::SIZE as usize
        && std::mem::offset_of!(Site, operands) == layout::site::DEPTH_LIMIT_ADDRESS as usize
);

/// A register's offset in the frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Register(std::num::NonZeroU32);

/// A register's offset, with its lowest bit set if it is to be taken; or the complement of a constant's address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Operand(isize);

/// What a handler needs besides its first operands.
pub(super) enum Data {
    Nothing,
    Flag(bool),
    Yield,
    Delegate,
    Register(Register),
    Name(Ref<Str>),
    Global {
        name: Ref<Str>,
        slot: &'static Slot,
        builtin: Cell<Option<&'static Slot>>,
    },
    Attribute {
        name: Ref<Str>,
        receiver: Option<Register>,
        cache: AttributeCache,
    },
    Call {
        receiver: Option<Register>,
        arguments: Box<[Operand]>,
        keywords: Option<Ref<Tuple>>,
    },
    Operands(Box<[Operand]>),
    Intrinsic(Intrinsic, Box<[Operand]>),
    Format {
        conversion: Option<Conversion>,
        has_spec: bool,
    },
    Unpack {
        targets: Box<[Register]>,
        star: Option<u32>,
    },
    Function(Box<FunctionSite>),
    Class {
        name: Ref<Str>,
        has_keywords: bool,
        once: bool,
    },
    Import {
        module: Ref<Str>,
        names: Value,
        level: u32,
    },
    /// The targets are counted from this site.
    Branch {
        register: Option<Register>,
        then: i32,
        otherwise: i32,
    },
}

pub(super) struct FunctionSite {
    pub code: u32,
    pub routine: Field<Option<Ref<Routine>>>,
    pub defaults: Box<[Operand]>,
    pub keyword_defaults: Box<[(Ref<Str>, Operand)]>,
    pub annotations: Option<Operand>,
    pub captures: Box<[Operand]>,
    pub once: bool,
}

impl Site {
    /// The extra site, through which a generic body polls at its loop headers.
    pub(super) fn safe_point(handler: Handler) -> Self {
        let limit =
            std::ptr::from_ref(&*crate::core::state::STATE).addr() as isize + layout::state::DEPTH_LIMIT as isize;
        Self { handler, dst: None, entry: 0, operands: [Operand(limit); 3], data: Data::Nothing }
    }

    pub(super) fn suspends(&self) -> bool {
        matches!(self.data, Data::Yield | Data::Delegate)
    }
}

impl Register {
    pub fn new(register: Reg) -> Self {
        let offset = layout::frame::REGISTERS as u32 + register.0 * layout::variant::SIZE as u32;
        Self(offset.try_into().expect("registers follow the header"))
    }

    #[inline(always)]
    pub fn offset(self) -> usize {
        self.0.get() as usize
    }

    pub fn index(self) -> usize {
        (self.offset() - layout::frame::REGISTERS as usize) / layout::variant::SIZE as usize
    }

    /// The one `count` further on.
    #[inline(always)]
    pub fn plus(self, count: u32) -> Self {
        Self(self.0.saturating_add(count * layout::variant::SIZE as u32))
    }
}

impl Operand {
    #[inline(always)]
    pub fn borrowing(register: Register) -> Self {
        Self(register.offset() as isize)
    }

    #[inline(always)]
    pub fn taking(register: Register) -> Self {
        Self(register.offset() as isize | 1)
    }

    /// The constant must outlive the site.
    pub fn constant(value: &Value) -> Self {
        Self(!(std::ptr::from_ref(value).expose_provenance() as isize | 1))
    }

    /// Chooses without a branch, since every site of an operation shares its handler.
    #[inline(always)]
    pub fn address(self, frame: usize) -> usize {
        std::hint::select_unpredictable(self.0 < 0, !self.0 as usize, frame.wrapping_add(self.0 as usize)) & !1
    }

    #[inline(always)]
    pub fn taken(self) -> Option<Register> {
        if self.0 & 1 == 0 { None } else { std::num::NonZeroU32::new(self.0 as u32 - 1).map(Register) }
    }

    /// The register that it borrows or takes.
    #[inline]
    pub fn register(self) -> Option<Register> {
        u32::try_from(self.0 & !1).ok().and_then(std::num::NonZeroU32::new).map(Register)
    }
}

/// Matches the data that the handler's site was made with.
macro_rules! data {
    ($site:expr, $($pattern:tt)+) => {
        let $crate::execution::site::Data::$($pattern)+ = &$site.data else { unreachable!() };
    };
}
pub(super) use data;

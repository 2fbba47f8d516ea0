//! The special methods that the protocols look up, each with a place in every class's table.

use crate::core::StaticName;
use crate::prelude::*;

macro_rules! specials {
    ($($variant:ident $stem:literal)+) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Special { $($variant),+ }

        const NAMES: &[&str] = &[$(concat!("__", $stem, "__")),+];
    };
}

specials! {
    New "new" Init "init" Del "del" Call "call" Repr "repr" Str "str" Format "format" Hash "hash" Bool "bool"
    GetAttribute "getattribute" GetAttr "getattr" SetAttr "setattr" DelAttr "delattr"
    Get "get" Set "set" Delete "delete"
    InstanceCheck "instancecheck" SubclassCheck "subclasscheck" Missing "missing"
    Len "len" GetItem "getitem" SetItem "setitem" DelItem "delitem" Contains "contains"
    Iter "iter" Next "next" Reversed "reversed" LengthHint "length_hint"
    Enter "enter" Exit "exit" Await "await" AsyncIter "aiter" AsyncNext "anext"
    Int "int" Float "float" Index "index" Neg "neg" Pos "pos" Invert "invert" Abs "abs"
    Lt "lt" Le "le" Eq "eq" Ne "ne" Gt "gt" Ge "ge"
    Add "add" RAdd "radd" IAdd "iadd" Sub "sub" RSub "rsub" ISub "isub" Mul "mul" RMul "rmul" IMul "imul"
    MatMul "matmul" RMatMul "rmatmul" IMatMul "imatmul" TrueDiv "truediv" RTrueDiv "rtruediv" ITrueDiv "itruediv"
    FloorDiv "floordiv" RFloorDiv "rfloordiv" IFloorDiv "ifloordiv" Mod "mod" RMod "rmod" IMod "imod"
    Pow "pow" RPow "rpow" IPow "ipow" LShift "lshift" RLShift "rlshift" ILShift "ilshift"
    RShift "rshift" RRShift "rrshift" IRShift "irshift" And "and" RAnd "rand" IAnd "iand" Or "or" ROr "ror" IOr "ior"
    Xor "xor" RXor "rxor" IXor "ixor" DivMod "divmod" RDivMod "rdivmod"
}

impl Special {
    pub const COUNT: usize = NAMES.len();

    pub fn name(self) -> &'static Str {
        static INTERNED: [StaticName; Special::COUNT] = [const { StaticName::new() }; _];
        INTERNED[self as usize].get(NAMES[self as usize])
    }

    /// Its place in a set of them. Those that do not fit a word have none.
    #[inline(always)]
    pub(super) fn bit(self) -> u64 {
        1_u64.unbounded_shl(self as u32)
    }

    /// The plain, reflected and in-place methods of an operator.
    #[inline]
    pub fn of_binary(op: BinaryOp) -> [Self; 3] {
        match op {
            BinaryOp::Add => [Self::Add, Self::RAdd, Self::IAdd],
            BinaryOp::Subtract => [Self::Sub, Self::RSub, Self::ISub],
            BinaryOp::Multiply => [Self::Mul, Self::RMul, Self::IMul],
            BinaryOp::MatrixMultiply => [Self::MatMul, Self::RMatMul, Self::IMatMul],
            BinaryOp::Divide => [Self::TrueDiv, Self::RTrueDiv, Self::ITrueDiv],
            BinaryOp::FloorDivide => [Self::FloorDiv, Self::RFloorDiv, Self::IFloorDiv],
            BinaryOp::Modulo => [Self::Mod, Self::RMod, Self::IMod],
            BinaryOp::Power => [Self::Pow, Self::RPow, Self::IPow],
            BinaryOp::ShiftLeft => [Self::LShift, Self::RLShift, Self::ILShift],
            BinaryOp::ShiftRight => [Self::RShift, Self::RRShift, Self::IRShift],
            BinaryOp::And => [Self::And, Self::RAnd, Self::IAnd],
            BinaryOp::Or => [Self::Or, Self::ROr, Self::IOr],
            BinaryOp::Xor => [Self::Xor, Self::RXor, Self::IXor],
        }
    }

    /// The method of a comparison, and that of its mirror image.
    #[inline]
    pub fn of_comparison(op: CompareOp) -> [Self; 2] {
        match op {
            CompareOp::Less => [Self::Lt, Self::Gt],
            CompareOp::LessEqual => [Self::Le, Self::Ge],
            CompareOp::Equal => [Self::Eq, Self::Eq],
            CompareOp::NotEqual => [Self::Ne, Self::Ne],
            CompareOp::Greater => [Self::Gt, Self::Lt],
            CompareOp::GreaterEqual => [Self::Ge, Self::Le],
        }
    }
}

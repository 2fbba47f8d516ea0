//! Pure integer arithmetic. Every term denotes a mathematical integer, as in Python: nothing wraps.
//!
//! A divisor is never zero and a shift count is never negative, as those are guarded before a term is made.

use std::fmt;
use std::str::FromStr;

use egg::{Id, define_language};

define_language! {
    pub enum Term {
        "+" = Add([Id; 2]),
        "-" = Subtract([Id; 2]),
        "*" = Multiply([Id; 2]),
        "//" = FloorDivide([Id; 2]),
        "%" = Modulo([Id; 2]),
        "<<" = ShiftLeft([Id; 2]),
        ">>" = ShiftRight([Id; 2]),
        "&" = And([Id; 2]),
        "|" = Or([Id; 2]),
        "^" = Xor([Id; 2]),
        // `(a * b) >> 64`, for `a` and `b` in `0..2**64`.
        "high*" = MultiplyHigh([Id; 2]),
        Constant(i128),
        Input(Input),
    }
}

/// A value that is already in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Input {
    pub index: u32,
    pub range: Range,
}

/// The bounds of an integer, both included. A bound at the edge of `i128` stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const ANY: Self = Self { low: i128::MIN, high: i128::MAX };
    pub const SIGNED: Self = Self { low: i64::MIN as i128, high: i64::MAX as i128 };
    pub const UNSIGNED: Self = Self { low: 0, high: u64::MAX as i128 };
    pub const NATURAL: Self = Self { low: 0, high: i64::MAX as i128 };

    pub fn exactly(value: i128) -> Self {
        Self { low: value, high: value }
    }

    pub fn constant(self) -> Option<i128> {
        (self.low == self.high && self.is_bounded()).then_some(self.low)
    }

    pub fn is_bounded(self) -> bool {
        self.low > i128::MIN && self.high < i128::MAX
    }

    pub fn within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn contains(self, value: i128) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Whether 64 bits tell the values apart, read as signed or as unsigned.
    pub fn fits_word(self) -> bool {
        self.within(Self::SIGNED) || self.within(Self::UNSIGNED)
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "x{}:{}:{}", self.index, self.range.low, self.range.high)
    }
}

impl FromStr for Input {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let numbers: Result<Vec<i128>, _> = text.strip_prefix('x').ok_or(())?.split(':').map(str::parse).collect();
        let [index, low, high] = numbers.map_err(drop)?[..] else { return Err(()) };
        Ok(Self { index: index as u32, range: Range { low, high } })
    }
}

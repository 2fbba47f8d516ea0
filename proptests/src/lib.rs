//! Generates whole Python programs, and checks that every way of running one gives the same output.

pub mod check;
pub mod language;
pub mod program;

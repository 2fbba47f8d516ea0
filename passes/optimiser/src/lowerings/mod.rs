//! Picks how class attributes, calls and classes are lowered.
//!
//! Each concern lists its subjects and what is known of them. Every lowering is a rewrite, conditional on named
//! proofs; egg applies them all, and extraction keeps the cheapest. A proof here holds of the user's code. What a
//! library or `exec` could still do against it is caught by a guard or a validity word.

pub mod attributes;
mod choose;
pub mod classrefs;
pub mod signatures;

pub use self::choose::Costs;

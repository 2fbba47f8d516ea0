//! What compiled code and the runtime agree on. The runtime asserts each offset against its own structures.

pub mod exports;
pub mod layout;
pub mod linked;
mod tag;

pub use tag::Tag;

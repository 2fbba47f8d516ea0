//! What compiled code and the runtime agree on. The runtime asserts each offset against its own structures.

pub mod layout;
mod tag;

pub use tag::Tag;

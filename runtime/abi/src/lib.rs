//! What compiled code and the runtime agree on. The runtime asserts each offset against its own structures.

pub mod exports;
pub mod layout;
pub mod linked;
mod flow;
pub mod plan;
pub mod primitive;
mod tag;

pub use flow::Flow;
pub use tag::Tag;

//! What compiled code and the runtime agree on. The runtime asserts each offset against its own structures.

pub mod exports;
mod flow;
pub mod layout;
pub mod linked;
pub mod plan;
pub mod primitive;
mod tag;

pub use flow::Flow;
pub use tag::Tag;

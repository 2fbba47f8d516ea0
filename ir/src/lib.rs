//! The intermediate representations, in pipeline order. Data only: passes live in `passes`.

pub mod graph;

pub mod core;
pub mod embedded;
pub mod machine;
pub mod typed;

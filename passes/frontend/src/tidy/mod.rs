//! Removes what lowering leaves behind, so that it need not look ahead.

mod blocks;
mod bound_checks;

pub use blocks::arrange;
pub use bound_checks::remove_bound_checks;

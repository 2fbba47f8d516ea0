//! The small IRs that are rewritten in e-graphs, one per concern.
//!
//! In the first three, a term is an operator over one [`Subject`]. Each language has abstract operators, which say
//! what is to be decided, and concrete ones, which are its lowerings.

pub mod attributes;
pub mod classrefs;
pub mod integers;
pub mod signatures;

use egg::Language;

/// Numbers the attributes, parameters, classes or sites that one concern decides about.
pub type Subject = usize;

pub trait Concern: Language + egg::FromOp<Error: Send + Sync> + std::fmt::Display + Send + Sync + 'static {
    fn leaf(subject: Subject) -> Self;

    fn subject(&self) -> Option<Subject>;
}

macro_rules! concern {
    ($language:ty) => {
        impl $crate::Concern for $language {
            fn leaf(subject: $crate::Subject) -> Self {
                Self::Subject(subject)
            }

            fn subject(&self) -> Option<$crate::Subject> {
                if let Self::Subject(subject) = *self { Some(subject) } else { None }
            }
        }
    };
}
use concern;

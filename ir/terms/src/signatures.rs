//! How arguments reach a function.

use egg::{Id, define_language};

define_language! {
    pub enum Term {
        // Abstract: a parameter of a typed body.
        "parameter" = Parameter(Id),
        // Passed without its tag, in one register.
        "specialised" = Specialised(Id),
        // Passed as a variant.
        "widened" = Widened(Id),

        // Abstract: a call site.
        "call" = Call(Id),
        // The callee's body stands in for the call.
        "inline" = Inline(Id),
        // Arguments are bound at compile time, and go to the typed body in registers.
        "direct" = Direct(Id),
        // The call helper binds them against the signature that the callee carries.
        "helper" = Helper(Id),
        Subject(crate::Subject),
    }
}

crate::concern!(Term);

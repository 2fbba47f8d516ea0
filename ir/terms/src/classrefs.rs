//! Classes as values.

use egg::{Id, define_language};

define_language! {
    pub enum Term {
        // Abstract: a reference to a class.
        "classref" = Classref(Id),
        // Compiled code knows the class, and boxes it as the `Class` tag and its uncounted record.
        "static-record" = StaticRecord(Id),
        // An ordinary variant, known only at run time.
        "dynamic-record" = DynamicRecord(Id),

        // Abstract: a call of a class.
        "construct" = Construct(Id),
        // The instance is laid out in place, and `__init__` is called like any known function.
        "in-place" = InPlace(Id),
        // The record's constructor takes variants, and serves the whole line of descent.
        "through-record" = ThroughRecord(Id),
        Subject(crate::Subject),
    }
}

crate::concern!(Term);

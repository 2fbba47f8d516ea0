//! Where a class attribute is stored. One term stands for all its sites, across its family of classes.

use egg::{Id, define_language};

define_language! {
    pub enum Term {
        // Abstract: a read falls through from instance to class, and a write lands on what was named.
        "attribute" = Attribute(Id),
        // A copy that nothing could ever change, so it is not made.
        "constant" = Constant(Id),
        // Copied into a field at construction.
        "copy" = Copy(Id),
        // One slot for the class and all its instances.
        "shared" = Shared(Id),
        // A field that overrides the class's slot while it is set.
        "fall-through" = FallThrough(Id),
        Subject(crate::Subject),
    }
}

crate::concern!(Term);

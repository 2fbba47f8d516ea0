//! What the linker adds to a runtime image, as the runtime sees it.

use std::{ptr, slice};

/// The export through which the linker patches in the address of a [`Linked`].
pub const EXPORT: &str = "linked";

#[unsafe(link_section = ".data")]
static mut LINKED: *const Linked = ptr::null();
crate::export!(EXPORT => &raw const LINKED);

/// An address and a number of items.
#[repr(C)]
struct Table<T>(*const T, usize);

#[repr(C)]
pub struct Linked {
    program: Table<u8>,
    functions: Table<u32>,
    call_sites: Table<CallSite>,
}

#[repr(C)]
pub struct CallSite {
    pub return_address: u32,
    pub function: u32,
    pub site: u32,
}

/// Room for more program headers: linkers put notes right after the table, which then grows over them.
#[used]
#[unsafe(link_section = ".note.nilpy")]
static HEADER_ROOM: [u32; 64] = {
    let mut note = [0; 64];
    // The size of the note's content.
    note[1] = 61 * 4;
    note
};

impl<T> Table<T> {
    fn items(&self) -> &'static [T] {
        // SAFETY: the linker wrote that many aligned items there, in a segment that is mapped for good.
        unsafe { slice::from_raw_parts(self.0, self.1) }
    }
}

impl Linked {
    /// `None` in a bare image.
    pub fn get() -> Option<&'static Self> {
        // SAFETY: nothing writes the pointer at run time, and the linker leaves it valid. The read is volatile
        // because the compiler believes that it is null.
        unsafe { (&raw const LINKED).read_volatile().as_ref() }
    }

    /// The compiler's description of the program, aligned to 16.
    pub fn program(&self) -> &'static [u8] {
        self.program.items()
    }

    /// The address of each compiled function.
    pub fn functions(&self) -> &'static [u32] {
        self.functions.items()
    }

    pub fn call_site(&self, return_address: usize) -> Option<&'static CallSite> {
        let sites = self.call_sites.items();
        sites.binary_search_by_key(&return_address, |site| site.return_address as usize).ok().map(|found| &sites[found])
    }
}

//! How the runtime names the addresses that compiled code uses.

/// Lists functions and statics for the linker, from any module of any crate in the runtime image.
///
/// ```
/// # use nilpy_abi::export;
/// extern "C" fn add<const N: i64>(x: i64) -> i64 { x + N }
/// extern "C" fn poll() {}
/// static TABLE: [u8; 2] = [1, 2];
///
/// export!(poll);
/// export!("add_one" => add::<1>, "table" => &raw const TABLE);
/// ```
///
/// Export a wrapper for a function of the C library, whose own symbol may be a resolver.
#[macro_export]
macro_rules! export {
    ($($function:ident),+ $(,)?) => {
        $crate::export!($(stringify!($function) => $function),+);
    };
    ($($name:expr => $address:expr),+ $(,)?) => {$(
        const _: () = {
            #[used]
            #[unsafe(link_section = "nilpy_exports")]
            static EXPORT_RECORD: $crate::exports::Export = $crate::exports::Export::new($name, $address as *const ());
        };
    )+};
}

/// The same for one name, which is in only those images whose linker script asks for it.
#[macro_export]
macro_rules! export_optionally {
    ($name:expr => $address:expr) => {
        #[unsafe(export_name = concat!("nilpy ", $name))]
        #[unsafe(link_section = "nilpy_optional")]
        static EXPORT_RECORD: $crate::exports::Export = $crate::exports::Export::new($name, $address as *const ());
    };
}

/// Where the records are.
pub const SECTIONS: [&str; 2] = ["nilpy_exports", "nilpy_optional"];

/// Three words, which only the linker reads.
#[repr(C)]
pub struct Export {
    name: *const u8,
    name_length: usize,
    address: *const (),
}

// SAFETY: nothing reads or writes an export at run time.
unsafe impl Sync for Export {}

impl Export {
    pub const fn new(name: &'static str, address: *const ()) -> Self {
        Self { name: name.as_ptr(), name_length: name.len(), address }
    }
}

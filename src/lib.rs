//! The compiler as a library, for the `nilpy` command, the tests and the benchmarks.

mod diagnostic;
mod driver;
pub mod target;

pub use nilpy_link::Target;

pub use crate::diagnostic::Diagnostic;
pub use crate::driver::{Mode, Options, Stage, compile, compile_with_inputs, emit, explain};

/// The passes make and drop many small vectors, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Where builds keep what they can use again: `$NILPY_CACHE`, or `nilpy` in the user's cache directory.
pub fn cache_directory() -> std::path::PathBuf {
    let default = || dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("nilpy");
    std::env::var_os("NILPY_CACHE").map_or_else(default, Into::into)
}

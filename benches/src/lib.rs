//! What the benchmarks share.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nilpy::Options;
use tempfile::{Builder, TempPath};

/// Compiles a program to a temporary executable.
pub fn build(program: &Path, options: &Options) -> TempPath {
    let bytes = nilpy::compile(program, options).unwrap_or_else(|error| panic!("{error}"));
    let mut file = Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempfile().expect("a temporary file");
    file.write_all(&bytes).expect("room for the executable");
    file.into_temp_path()
}

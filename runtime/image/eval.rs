//! The runtime image with the eval library.

extern crate nilpy_modules;

fn main() {
    nilpy_runtime::execution::main(Some(nilpy_eval::compile))
}

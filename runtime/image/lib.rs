//! The whole runtime as one library, from which `build.rs` links each image. An image has one of these as its `main`,
//! and only what that reaches.

extern crate nilpy_modules;

#[unsafe(no_mangle)]
extern "C" fn nilpy_main() -> ! {
    nilpy_runtime::execution::main(None)
}

#[unsafe(no_mangle)]
extern "C" fn nilpy_main_with_eval() -> ! {
    nilpy_runtime::execution::main(Some(nilpy_eval::compile))
}

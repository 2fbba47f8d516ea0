//! The runtime image for programs that cannot reach `eval`, `exec` or `compile`.

extern crate nilpy_modules;

fn main() {
    nilpy_runtime::execution::main(None)
}

//! The runtime image for programs that cannot reach `eval`, `exec` or `compile`.

fn main() {
    println!("{:?}", nilpy_abi::linked::Linked::get().map(|linked| linked.program()));
}

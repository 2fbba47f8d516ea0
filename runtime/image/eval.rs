//! The runtime image with the eval library.

fn main() {
    println!("{:?}", nilpy_abi::linked::Linked::get().map(|linked| linked.program()));
}

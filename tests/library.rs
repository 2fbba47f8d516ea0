//! CPython's library goes through every pass, and the back ends in turn, as if it were the user's code, with the verifiers on.
//!
//! `NILPY_STRIDE=1` takes every module, and not a sample.

use std::path::{Path, PathBuf};
use std::process::Command;

use nilpy::{Target, target};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine;
use nilpy_optimiser::{Addresses, UserModule};

fn modules() -> Vec<PathBuf> {
    let asked = Command::new("python3.11").args(["-c", "import os; print(os.path.dirname(os.__file__))"]).output();
    let folder = String::from_utf8(asked.expect("scripts/setup installs CPython").stdout).unwrap();
    let all = glob::glob(&format!("{}/**/*.py", glob::Pattern::escape(folder.trim()))).unwrap().flatten();
    let is_library =
        |path: &PathBuf| !path.iter().any(|part| part == "site-packages" || part == "test" || part == "tests");
    all.filter(is_library).step_by(std::env::var("NILPY_STRIDE").map_or(40, |stride| stride.parse().unwrap())).collect()
}

fn compile(path: &Path, target: Target) {
    let encode = |function: machine::Function| {
        function.verify().unwrap();
        assert!(!target::encoder(target)(function).code.is_empty());
    };
    let bytes = std::fs::read(path).unwrap();
    let options = nilpy_frontend::Options { fuse: true, ..Default::default() };
    let core = nilpy_frontend::decode(&bytes).and_then(|source| nilpy_frontend::compile(&source, "m", "m.py", options));
    let core = core.unwrap_or_else(|error| panic!("{}", error.message));
    core.verify().unwrap();
    core.codes.values().for_each(|code| encode(nilpy_generic::lower(code, code.name.to_string(), Some(0), None)));

    let options = nilpy_optimiser::Options { type_everything: true, ..Default::default() };
    let module = UserModule { index: 0, core: &core, is_package: false };
    let addresses = Addresses { data: 1 << 30, state: 1 << 20, primitives: &vec![1 << 21; Primitive::ALL.len()] };
    for function in nilpy_optimiser::optimise(&[module], &[], |_| None, &options).functions {
        function.verify().unwrap();
        encode(nilpy_optimiser::lower(function, &addresses));
    }
}

#[test]
fn every_module_passes_the_verifiers() {
    let modules = modules();
    assert!(modules.len() > 10);
    let failed: Vec<_> = modules
        .iter()
        .zip(Target::ALL.into_iter().cycle())
        .filter(|&(path, target)| {
            let (thread, path) = (std::thread::Builder::new().stack_size(nilpy_frontend::STACK_BYTES), path.clone());
            thread.name(path.display().to_string()).spawn(move || compile(&path, target)).unwrap().join().is_err()
        })
        .collect();
    println!("{} modules", modules.len());
    assert!(failed.is_empty(), "{failed:#?}");
}

//! Compiles one module: its encoded core IR, and its generic bodies.

use nilpy_codegen::Object;
use nilpy_frontend::Source;
use nilpy_generic::{TypedEntry, is_worth_compiling};
use nilpy_ir::core::{self, CodeId};
use nilpy_ir::{embedded, machine};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Cache, Mode, Options, Toolchain, program};

#[derive(Default, Serialize, Deserialize)]
pub struct Compiled {
    /// An encoded `embedded::Codes`.
    pub codes: Vec<u8>,
    pub bodies: Vec<Object>,
}

pub fn front_end(
    source: &Source,
    name: &str,
    path: &str,
    mode: Mode,
) -> Result<core::Module, nilpy_frontend::SyntaxError> {
    let options = nilpy_frontend::Options { fuse: mode == Mode::Optimised, ..Default::default() };
    let module = nilpy_frontend::compile(source, name, path, options)?;
    if cfg!(debug_assertions) {
        module.verify().unwrap_or_else(|problem| panic!("invalid core IR in {path}: {problem}"));
    }
    Ok(module)
}

/// `typed` says which codes have a typed body that takes over a frame.
pub fn generic_bodies(
    module: &core::Module,
    typed: impl Fn(CodeId) -> Option<TypedEntry> + Sync + Send,
) -> impl ParallelIterator<Item = machine::Function> {
    let codes: Vec<_> = module.codes.iter().filter(|(_, code)| is_worth_compiling(code)).collect();
    codes.into_par_iter().map(move |(id, code)| {
        nilpy_generic::lower(code, format!("{}.{}", module.name, code.qualified_name), typed(id))
    })
}

pub fn compile(
    module: &core::Module,
    mode: Mode,
    toolchain: &Toolchain,
    typed: impl Fn(CodeId) -> Option<TypedEntry> + Sync + Send,
) -> Compiled {
    let is_native = mode != Mode::Interpreted;
    let codes = embedded::Codes::new(module, |id| is_native && is_worth_compiling(&module.codes[id]));
    let bodies = if is_native { generic_bodies(module, typed).map(toolchain.encode).collect() } else { Vec::new() };
    Compiled { codes: embedded::encode(&codes), bodies }
}

/// A library module assumes nothing about the program, so it is compiled once. If it has a syntax error, the eval
/// library raises that when the module is imported.
pub fn compile_library(bytes: &[u8], module: &program::Module, options: &Options, toolchain: &Toolchain) -> Compiled {
    Cache(toolchain.cache).get_or_make(("code", &module.name, options.target.name(), options.mode as u8, bytes), || {
        let core = nilpy_frontend::decode(bytes)
            .and_then(|source| front_end(&source, &module.name, &module.path, options.mode));
        core.map(|core| compile(&core, options.mode, toolchain, |_| None)).unwrap_or_default()
    })
}

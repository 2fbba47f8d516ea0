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
    nilpy_frontend::compile(
        source,
        name,
        path,
        nilpy_frontend::Options { fuse: mode == Mode::Optimised, ..Default::default() },
    )
}

/// `index` is the module's place in the program, if its code is to have source lines. `typed` says which codes have a
/// typed body that takes over a frame.
pub fn generic_bodies(
    module: &core::Module,
    index: Option<u32>,
    typed: impl Fn(CodeId) -> Option<TypedEntry> + Sync + Send,
) -> impl ParallelIterator<Item = machine::Function> {
    let codes: Vec<_> = module.codes.iter().filter(|(_, code)| is_worth_compiling(code)).collect();
    codes.into_par_iter().map(move |(id, code)| {
        nilpy_generic::lower(code, format!("{}.{}", module.name, code.qualified_name), index, typed(id))
    })
}

pub fn compile(
    module: &core::Module,
    index: Option<u32>,
    options: &Options,
    toolchain: &Toolchain,
    typed: impl Fn(CodeId) -> Option<TypedEntry> + Sync + Send,
) -> Compiled {
    if options.verifies() {
        module.verify().unwrap_or_else(|problem| panic!("invalid core IR in {}: {problem}", module.path));
    }
    let is_native = options.mode != Mode::Interpreted;
    let codes = embedded::Codes::new(module, |id| is_native && is_worth_compiling(&module.codes[id]));
    let bodies =
        is_native.then(|| generic_bodies(module, index, typed).map(|body| toolchain.compile(body, options)).collect());
    Compiled { codes: embedded::encode(&codes), bodies: bodies.unwrap_or_default() }
}

/// If the module has a syntax error, the eval library raises that when it is imported.
pub fn library_core(bytes: &[u8], module: &program::Module, mode: Mode) -> Option<core::Module> {
    nilpy_frontend::decode(bytes).and_then(|source| front_end(&source, &module.name, &module.path, mode)).ok()
}

/// A library module assumes nothing about the program, so it is compiled once.
pub fn compile_library(bytes: &[u8], module: &program::Module, options: &Options, toolchain: &Toolchain) -> Compiled {
    let key = ("code", &module.name, options.target.name(), options.mode as u8, options.verifies(), bytes);
    Cache(toolchain.cache).get_or_make(key, &module.name, || {
        let core = library_core(bytes, module, options.mode);
        core.map(|core| compile(&core, None, options, toolchain, |_| None)).unwrap_or_default()
    })
}

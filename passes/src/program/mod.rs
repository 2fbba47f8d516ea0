//! Gathers the modules of a program, by following its imports.
//!
//! | A module that is | Is carried as |
//! |---|---|
//! | beside the main file, or in a package there | core IR, for the optimiser |
//! | in the library, and imported by the user's code, by a function that it names, or at the top level of such a module | cached generic bodies |
//! | only imported inside the library's other functions | compressed source, for the eval library |

mod finder;
mod loader;
mod python;
mod scan;

use std::path::{Path, PathBuf};

use nilpy_ir::core;

use crate::Extent;
use crate::{Options, Problem, Toolchain};

/// How the export of a native module's definition starts.
pub const NATIVE_MODULE: &str = "module ";

#[derive(Default)]
pub struct Program {
    /// The main module comes first.
    pub modules: Vec<Module>,
    pub extent: Extent,
    /// What CPython has in C, and the runtime lacks.
    pub missing_modules: Vec<String>,
    pub prefix: String,
    pub search_path: Vec<String>,
    pub notes: Vec<Problem>,
}

pub struct Module {
    pub name: String,
    pub path: String,
    pub is_package: bool,
    pub compressed_source: Vec<u8>,
    pub content: Content,
}

pub enum Content {
    User(core::Module),
    /// The bytes of its file.
    Library(Vec<u8>),
    Source,
    /// A namespace package.
    Folder,
}

impl Program {
    pub fn load(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<Self, Problem> {
        loader::load(file, options, toolchain)
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        let sources = self.modules.iter().flat_map(|module| Path::new(&module.path).ancestors().take(2));
        let mut inputs: Vec<_> = sources.chain(self.search_path.iter().map(Path::new)).map(PathBuf::from).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// Each with its place among all the modules.
    pub fn user_modules(&self) -> impl Iterator<Item = (u32, &core::Module)> {
        (0..).zip(&self.modules).filter_map(|(index, module)| match &module.content {
            Content::User(core) => Some((index, core)),
            _ => None,
        })
    }
}

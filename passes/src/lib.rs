//! The pipeline, from a source file to an executable. [`build`] is the pass list.

mod cache;
mod module;
mod problem;
mod program;

use std::path::{Path, PathBuf};

use nilpy_codegen::Object;
use nilpy_ir::{core, embedded, machine};
use nilpy_link::{Image, Target};
use rayon::prelude::*;

use self::cache::Cache;
use self::module::Compiled;
pub use self::problem::{Place, Problem};
use self::program::{Content, Program};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The executable runs the core IR in the reference interpreter.
    Interpreted,
    /// `-O0`: generic bodies only.
    Generic,
    #[default]
    Optimised,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub mode: Mode,
    /// The CPython 3.11 whose library to use, instead of the one that `python3` would run.
    pub python: Option<PathBuf>,
    /// Modules that the program imports by computed names.
    pub include: Vec<String>,
}

impl Options {
    pub fn new(target: Target, mode: Mode) -> Self {
        Self { target, mode, python: None, include: Vec::new() }
    }
}

/// What the pipeline needs for its target.
pub struct Toolchain<'a> {
    /// The runtime image with the eval library.
    pub eval_image: &'a [u8],
    pub plain_image: &'a [u8],
    pub encode: fn(machine::Function) -> Object,
    pub cache: &'a Path,
}

pub struct Built {
    pub executable: Vec<u8>,
    /// What the user should know, although the build succeeded.
    pub notes: Vec<Problem>,
}

pub fn build(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<Built, Problem> {
    on_large_stacks(|| {
        let program = Program::load(file, options, toolchain)?;
        let image =
            Image::new(options.target, if program.needs_eval { toolchain.eval_image } else { toolchain.plain_image });
        let modules = program.modules.par_iter().map(|module| match &module.content {
            Content::User(core) => module::compile(core, options.mode, toolchain, |_| None),
            Content::Library(source) => module::compile_library(source, module, options, toolchain),
            Content::Source | Content::Folder => Compiled::default(),
        });
        let executable = link(&program, image, modules.collect(), Vec::new(), &[]);
        Ok(Built { executable, notes: program.notes })
    })
}

/// The core IR of the user's modules.
pub fn core_text(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<String, Problem> {
    print_user_modules(file, options, toolchain, core::Module::to_string)
}

/// The machine IR of the generic bodies of the user's modules.
pub fn machine_text(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<String, Problem> {
    print_user_modules(file, options, toolchain, |core| {
        module::generic_bodies(core, |_| None).map(|function| format!("{function}\n")).collect::<Vec<_>>().concat()
    })
}

fn print_user_modules(
    file: &Path,
    options: &Options,
    toolchain: &Toolchain,
    print: fn(&core::Module) -> String,
) -> Result<String, Problem> {
    on_large_stacks(|| {
        Ok(Program::load(file, options, toolchain)?.user_modules().map(|(_, core)| print(core)).collect())
    })
}

/// Runs the work, and whatever it does in parallel, on stacks that are deep enough for the front end.
fn on_large_stacks<T: Send>(work: impl FnOnce() -> Result<T, Problem> + Send) -> Result<T, Problem> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(nilpy_frontend::STACK_BYTES).build();
    pool.map_err(|error| Problem::new(format!("cannot start threads: {error}")))?.install(work)
}

/// `objects` are the typed bodies, which come first, and `typed` the tables that go with them.
fn link(program: &Program, image: Image, modules: Vec<Compiled>, mut objects: Vec<Object>, typed: &[u8]) -> Vec<u8> {
    let mut placed = Vec::new();
    for Compiled { codes, bodies } in modules {
        placed.push((codes, objects.len() as u32));
        objects.extend(bodies);
    }
    let modules = program.modules.iter().zip(&placed).map(|(module, (codes, first_function))| embedded::Module {
        name: &module.name,
        path: &module.path,
        is_package: module.is_package,
        source: &module.compressed_source,
        codes,
        first_function: *first_function,
    });
    let mut native_modules: Vec<_> = image.symbols_under(program::NATIVE_MODULE).collect();
    native_modules.sort_unstable();
    let table = embedded::encode(&embedded::Program {
        modules: modules.collect(),
        native_modules,
        missing_modules: program.missing_modules.iter().map(String::as_str).collect(),
        prefix: &program.prefix,
        search_path: program.search_path.iter().map(String::as_str).collect(),
        typed,
    });
    image.link(&objects, &table)
}

//! The pipeline, from a source file to an executable. [`build`] is the pass list.

mod cache;
mod module;
mod problem;
mod program;
mod typed;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nilpy_abi::plan::CodeRef;
use nilpy_codegen::Object;
use nilpy_generic::TypedEntry;
use nilpy_ir::{embedded, machine};
use nilpy_link::{Image, Target};
use nilpy_optimiser::explain::Explanation;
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
    /// Verify each IR, and have the executable fail guards, collect cycles constantly and audit its counts.
    pub check: bool,
    /// Keep the names of the runtime's functions too, for a debugger or a profiler.
    pub runtime_symbols: bool,
    pub optimiser: nilpy_optimiser::Options,
}

impl Options {
    pub fn new(target: Target, mode: Mode) -> Self {
        Self {
            target,
            mode,
            python: None,
            include: Vec::new(),
            check: false,
            runtime_symbols: false,
            optimiser: Default::default(),
        }
    }

    fn verifies(&self) -> bool {
        self.check || cfg!(debug_assertions)
    }
}

/// How much of the runtime an image has. Each has all that those before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    #[default]
    Core,
    /// With the native modules.
    Modules,
    /// With the eval library.
    Eval,
}

/// What the pipeline needs for its target.
pub struct Toolchain<'a> {
    /// One for each [`Extent`].
    pub images: [&'a [u8]; 3],
    pub encode: fn(machine::Function) -> Object,
    pub cache: &'a Path,
}

impl<'a> Toolchain<'a> {
    fn image(&self, extent: Extent, options: &Options) -> Image<'a> {
        Image::new(options.target, self.images[extent as usize])
    }

    fn compile(&self, function: machine::Function, options: &Options) -> Object {
        if options.verifies() {
            function.verify().unwrap_or_else(|problem| panic!("invalid machine IR in {problem}\n{function}"));
        }
        (self.encode)(function)
    }
}

pub struct Built {
    pub executable: Vec<u8>,
    /// What the user should know, although the build succeeded.
    pub notes: Vec<Problem>,
    /// The sources, and the folders in which a new file could take the place of one.
    pub inputs: Vec<PathBuf>,
}

pub fn build(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<Built, Problem> {
    on_large_stacks(|| {
        let program = Program::load(file, options, toolchain)?;
        let mut image = toolchain.image(program.extent, options);
        let typed = typed::optimise(&program, options)
            .map(|optimised| typed::compile(optimised, &mut image, options, toolchain));
        let typed = typed.unwrap_or_default();
        let entry = TypedEntry { enter: image.symbol("enter_typed") };
        let modules = program.modules.par_iter().enumerate().map(|(index, module)| match &module.content {
            Content::User(core) => module::compile(core, Some(index as u32), options, toolchain, |id| {
                let code = CodeRef { module: index as u32, code: id.into_raw().into_u32() };
                typed.take_frames.binary_search(&code).is_ok().then_some(entry)
            }),
            Content::Library(source) => module::compile_library(source, module, options, toolchain),
            Content::Source | Content::Folder => Compiled::default(),
        });
        let executable = link(&program, options, image, modules.collect(), typed);
        Ok(Built { executable, inputs: program.inputs(), notes: program.notes })
    })
}

/// An IR that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    Core,
    Typed,
    Machine,
}

/// The user's modules at one stage.
pub fn emit(file: &Path, options: &Options, toolchain: &Toolchain, stage: Stage) -> Result<String, Problem> {
    fn lines<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
        items.into_iter().map(|item| format!("{item}\n")).collect()
    }
    on_large_stacks(|| {
        let program = Program::load(file, options, toolchain)?;
        let modules = program.user_modules().map(|(_, core)| core);
        Ok(match stage {
            Stage::Core => lines(modules),
            Stage::Typed => {
                lines(typed::optimise(&program, options).into_iter().flat_map(|optimised| optimised.functions))
            }
            Stage::Machine => {
                let mut image = toolchain.image(program.extent, options);
                let typed =
                    typed::optimise(&program, options).map(|mut optimised| typed::lower(&mut optimised, &mut image).0);
                let generic = modules.flat_map(|core| module::generic_bodies(core, None, |_| None).collect::<Vec<_>>());
                lines(typed.into_iter().flatten().chain(generic))
            }
        })
    })
}

/// What the optimiser chooses for the user's modules, and why.
pub fn explain(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<Explanation, Problem> {
    on_large_stacks(|| {
        let program = Program::load(file, options, toolchain)?;
        Ok(nilpy_optimiser::explain::explain(&typed::user_modules(&program), &options.optimiser))
    })
}

/// Runs the work, and whatever it does in parallel, on stacks that are deep enough for the front end.
fn on_large_stacks<T: Send>(work: impl FnOnce() -> Result<T, Problem> + Send) -> Result<T, Problem> {
    static POOL: LazyLock<Result<rayon::ThreadPool, rayon::ThreadPoolBuildError>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(nilpy_frontend::STACK_BYTES).build());
    POOL.as_ref().map_err(|error| Problem::new(format!("cannot start threads: {error}")))?.install(work)
}

/// The typed bodies come first.
fn link(
    program: &Program,
    options: &Options,
    mut image: Image,
    modules: Vec<Compiled>,
    typed: typed::Typed,
) -> Vec<u8> {
    let (mut objects, mut placed) = (typed.bodies, Vec::new());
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
        typed: &typed.tables,
        is_checked: options.check,
    });
    if !options.runtime_symbols {
        image.drop_symbols();
    }
    let sources: Vec<&str> = program.modules.iter().map(|module| module.path.as_str()).collect();
    image.link(&objects, &table, &sources)
}

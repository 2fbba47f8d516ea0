//! Follows imports in waves, reading each wave's files in parallel.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nilpy_frontend::SyntaxError;
use nilpy_ir::core;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::finder::{Finder, Found};
use super::python::Python;
use super::scan::{Import, Scan, scan, used_names};
use super::{Content, Module, NATIVE_MODULE, Program};
use crate::Extent;
use crate::module::front_end;
use crate::{Cache, Mode, Options, Place, Problem, Toolchain};

/// Native code may import these once the library is in use.
const IMPLIED: [&str; 3] = ["encodings", "copyreg", "warnings"];
/// The library's functions import these only to test themselves, or for a desktop.
const NOT_FOLLOWED: [&str; 6] = ["test", "tkinter", "idlelib", "turtle", "lib2to3", "pydoc_data"];
/// The functions with which the library's modules test themselves, or serve as commands.
const SELF_TESTS: [&str; 5] = ["_test", "test", "_main", "_script", "_selftest"];
/// These imports are inside functions that nearly every user of the importer runs.
const ALWAYS_RUN: [(&str, &str); 4] = [
    ("argparse", "shutil"),
    ("argparse", "textwrap"),
    ("gettext", "locale"),
    ("concurrent.futures", "concurrent.futures.thread"),
];
/// CPython has these frozen, and its library copes without.
const FROZEN: [&str; 2] = ["_frozen_importlib", "_frozen_importlib_external"];

pub fn load(file: &Path, options: &Options, toolchain: &Toolchain) -> Result<Program, Problem> {
    let modules_of = |extent| {
        toolchain.image(extent, options).symbols_under(NATIVE_MODULE).map(|(name, _)| name.to_owned()).collect()
    };
    let (native, in_core) = (modules_of(Extent::Modules), modules_of(Extent::Core));
    let home = file.parent().unwrap_or(Path::new("")).to_owned();
    let (finder, python) = (Finder::default(), OnceCell::new());
    let mut loader =
        Loader { options, native, in_core, extent: Extent::Core, home, finder, python, graph: Graph::default() };
    loader.graph.add("__main__", Entry::new(file.into(), Vec::new(), true));
    for name in &options.include {
        let import = Import { module: name.clone(), names: vec!["*".into()], ..Import::default() };
        if let Some(name) = loader.follow(0, &import) {
            return Err(Problem::new(format!("cannot include `{name}`, which was not found as Python source")));
        }
    }
    let mut read = 0;
    while read < loader.graph.entries.len() {
        let wave = read..loader.graph.entries.len();
        loader.graph.entries[wave.clone()].par_iter_mut().try_for_each(|entry| entry.read(options.mode, toolchain))?;
        read = wave.end;
        wave.for_each(|index| loader.follow_all(index));
    }
    loader.finish()
}

#[derive(Default)]
struct Entry {
    name: String,
    /// As the user would write it.
    path: PathBuf,
    /// Where its submodules are, if it is a package.
    folders: Vec<PathBuf>,
    is_user: bool,
    bytes: Vec<u8>,
    compressed_source: Vec<u8>,
    scan: Scan,
    core: Option<core::Module>,
    /// The modules that it imports. Where that waits for a function of the library to run, its qualified name too.
    edges: Vec<(usize, Option<String>)>,
    /// Its imports that lead to no module of ours, each with the name that fails.
    failures: Vec<(Import, String)>,
}

#[derive(Default)]
struct Graph {
    entries: Vec<Entry>,
    by_name: FxHashMap<String, usize>,
    /// The C extensions that have come up.
    extensions: BTreeSet<String>,
}

struct Loader<'a> {
    options: &'a Options,
    native: FxHashSet<String>,
    /// Those of them that the smallest image has.
    in_core: FxHashSet<String>,
    /// What the imports so far need.
    extent: Extent,
    home: PathBuf,
    finder: Finder,
    /// Asked only when an import needs it.
    python: OnceCell<Result<Python, Problem>>,
    graph: Graph,
}

impl Graph {
    fn add(&mut self, name: &str, entry: Entry) -> usize {
        self.by_name.insert(name.into(), self.entries.len());
        self.entries.push(Entry { name: name.into(), ..entry });
        self.entries.len() - 1
    }
}

fn absolute(path: &Path) -> String {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()).to_string_lossy().into_owned()
}

impl Entry {
    fn new(path: PathBuf, folders: Vec<PathBuf>, is_user: bool) -> Self {
        Self { path, folders, is_user, ..Self::default() }
    }

    fn is_folder(&self) -> bool {
        self.folders.first() == Some(&self.path)
    }

    fn read(&mut self, mode: Mode, toolchain: &Toolchain) -> Result<(), Problem> {
        if self.is_folder() {
            return Ok(());
        }
        self.bytes = std::fs::read(&self.path).map_err(|error| Problem::unreadable(&self.path, &error))?;
        if self.is_user {
            let (core, compressed) = self.compile(mode, 1).map_err(|error| Problem::syntax(&self.path, error))?;
            (self.scan, self.core, self.compressed_source) = (scan(&core), Some(core), compressed);
        } else {
            (self.scan, self.compressed_source) =
                Cache(toolchain.cache).get_or_make(("scan", &self.bytes), &self.name, || {
                    let broken = || {
                        (
                            Scan { needs_eval: true, ..Scan::default() },
                            compress(&String::from_utf8_lossy(&self.bytes), 1),
                        )
                    };
                    self.compile(Mode::Generic, 6)
                        .map_or_else(|_| broken(), |(core, compressed)| (scan(&core), compressed))
                });
        }
        Ok(())
    }

    fn compile(&self, mode: Mode, compression: u8) -> Result<(core::Module, Vec<u8>), SyntaxError> {
        let source = nilpy_frontend::decode(&self.bytes)?;
        Ok((front_end(&source, &self.name, &absolute(&self.path), mode)?, compress(source.text(), compression)))
    }

    fn place(&self, import: &Import) -> Place {
        let text = nilpy_frontend::decode(&self.bytes).ok().map(|source| source.line(import.line).into());
        Place { path: self.path.clone(), line: import.line, columns: import.column..u32::MAX, text }
    }

    /// The absolute name, unless a relative import goes above the top.
    fn qualify(&self, import: &Import) -> Option<String> {
        let steps = import.level as usize - usize::from(import.level > 0 && !self.folders.is_empty());
        let base = self.name.rsplitn(steps + 1, '.').nth(steps)?;
        Some(if import.level == 0 {
            import.module.clone()
        } else {
            format!("{base}.{}", import.module).trim_end_matches('.').into()
        })
    }
}

fn compress(text: &str, level: u8) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(text.as_bytes(), level)
}

impl Loader<'_> {
    fn python(&self) -> Option<&Python> {
        self.python.get_or_init(|| Python::find(self.options.python.as_deref())).as_ref().ok()
    }

    fn follow_all(&mut self, importer: usize) {
        let entry = &self.graph.entries[importer];
        let mut imports = entry.scan.imports.clone();
        let lazily = |module: &str, names: &[&str]| Import {
            module: module.into(),
            names: names.iter().map(ToString::to_string).collect(),
            in_function: true,
            ..Import::default()
        };
        match entry.name.as_str() {
            _ if entry.is_user => {}
            "encodings" => imports.push(lazily("encodings", &["*"])),
            "importlib.resources" => imports.push(lazily("importlib.readers", &[])),
            "sysconfig" => imports.extend(self.configuration_modules().iter().map(|module| lazily(module, &[]))),
            _ => imports.extend(IMPLIED.map(|module| lazily(module, &[]))),
        }
        for import in imports {
            if let Some(name) = self.follow(importer, &import) {
                self.graph.entries[importer].failures.push((import, name));
            }
        }
    }

    /// `sysconfig` imports one of these by a computed name.
    fn configuration_modules(&self) -> Vec<String> {
        let all = self.python().map(|python| self.finder.children(&python.path)).unwrap_or_default();
        all.into_iter().filter(|name| name.starts_with("_sysconfigdata")).collect()
    }

    /// Gives the name that could not be found, if any.
    fn follow(&mut self, importer: usize, import: &Import) -> Option<String> {
        let entry = &self.graph.entries[importer];
        let name = entry.qualify(import)?;
        let is_lazy = import.in_function && !entry.is_user && !ALWAYS_RUN.contains(&(&entry.name, &name));
        let top = |name: &str| name.split('.').next().unwrap_or_default().to_owned();
        let is_self_test = SELF_TESTS.contains(&&*import.within)
            && self.python().is_some_and(|python| python.is_in_own_library(&entry.path));
        if is_lazy && (is_self_test || NOT_FOLLOWED.contains(&&*top(&name))) && top(&name) != top(&entry.name) {
            return None;
        }
        let mut package = None;
        for prefix in name.match_indices('.').map(|(end, _)| &name[..end]).chain([&*name]) {
            if self.native.contains(prefix) && !self.in_core.contains(prefix) {
                self.extent = Extent::Modules;
            }
            // What is no package can still put modules in `sys.modules`, as `os` does `os.path`.
            if self.native.contains(prefix)
                || package.is_some_and(|it: usize| self.graph.entries[it].folders.is_empty())
            {
                return None;
            }
            let Some(found) = self.resolve(prefix, package) else { return Some(prefix.into()) };
            self.graph.entries[importer].edges.push((found, is_lazy.then(|| import.within.clone())));
            package = Some(found);
        }
        let (folders, is_user) =
            package.map(|it| (self.graph.entries[it].folders.clone(), self.graph.entries[it].is_user))?;
        let is_star = import.names == ["*"];
        for child in if is_star { self.finder.children(&folders) } else { import.names.clone() } {
            let found = self.resolve(&format!("{name}.{child}"), package);
            let waits_for = (is_lazy || is_star && !is_user).then(|| import.within.clone());
            self.graph.entries[importer].edges.extend(found.map(|found| (found, waits_for)));
        }
        None
    }

    fn resolve(&mut self, name: &str, package: Option<usize>) -> Option<usize> {
        if let Some(&known) = self.graph.by_name.get(name) {
            return Some(known);
        }
        let last = name.rsplit('.').next().unwrap_or(name);
        let (found, is_user) = match package.map(|package| &self.graph.entries[package]) {
            Some(package) => (self.finder.find(&package.folders, last)?, package.is_user),
            None => self.find_top_level(name)?,
        };
        let entry = match found {
            Found::File(path) => Entry::new(path, Vec::new(), is_user),
            Found::Package(path) => Entry::new(path.clone(), Vec::from_iter(path.parent().map(Into::into)), is_user),
            Found::Namespace(folders) => Entry::new(folders[0].clone(), folders, is_user),
            Found::Extension => {
                self.graph.extensions.insert(name.into());
                return None;
            }
        };
        Some(self.graph.add(name, entry))
    }

    fn find_top_level(&self, name: &str) -> Option<(Found, bool)> {
        let own = self.finder.find(std::slice::from_ref(&self.home), name).map(|found| (found, true));
        if matches!(own, Some((Found::File(_) | Found::Package(_), _))) {
            return own;
        }
        let library =
            self.python().and_then(|python| match python.builtin_modules.iter().any(|builtin| builtin == name) {
                true => Some(Found::Extension),
                false => self.finder.find(&python.path, name),
            });
        library
            .filter(|found| own.is_none() || !matches!(found, Found::Namespace(_)))
            .map(|found| (found, false))
            .or(own)
    }

    /// For each module that is to be compiled, the one that first imports it.
    fn eager_importers(&self) -> Vec<Option<usize>> {
        let mut importers = vec![None; self.graph.entries.len()];
        importers[0] = Some(0);
        let used: BTreeSet<&str> =
            self.graph.entries.iter().filter_map(|entry| entry.core.as_ref()).flat_map(used_names).collect();
        // A prefix will do, as `singledispatchmethod` calls `singledispatch`.
        let is_used =
            |name: &str| !name.is_empty() && used.range(name..).next().is_some_and(|used| used.starts_with(name));
        let is_likely_to_run = |function: &String| function.split('.').filter(|&part| part != "<locals>").all(is_used);
        let mut pending = std::collections::VecDeque::from([0]);
        while let Some(index) = pending.pop_front() {
            for &(target, ref waits_for) in &self.graph.entries[index].edges {
                if waits_for.as_ref().is_none_or(is_likely_to_run) && importers[target].is_none() {
                    importers[target] = Some(index);
                    pending.push_back(target);
                }
            }
        }
        importers
    }

    /// The C extension that importing the module cannot do without, after the chain of imports that leads there.
    fn needed_extension(&self, name: &str, seen: &mut FxHashSet<usize>) -> Option<Vec<String>> {
        if self.graph.extensions.contains(name) {
            return Some(vec![name.into()]);
        }
        let entry = self
            .graph
            .by_name
            .get(name)
            .filter(|&&index| seen.insert(index))
            .map(|&index| &self.graph.entries[index])?;
        let certain =
            entry.scan.imports.iter().filter(|import| import.is_certain && !import.in_function && !entry.is_user);
        let mut chain =
            certain.filter_map(|import| entry.qualify(import)).find_map(|inner| self.needed_on_path(&inner, seen))?;
        chain.insert(0, name.into());
        Some(chain)
    }

    fn needed_on_path(&self, name: &str, seen: &mut FxHashSet<usize>) -> Option<Vec<String>> {
        name.match_indices('.')
            .map(|(end, _)| &name[..end])
            .chain([name])
            .find_map(|prefix| self.needed_extension(prefix, seen))
    }

    /// What is wrong with the imports in the user's code: errors, and notes on those that may fail.
    fn check_imports(&self, entry: &Entry, notes: &mut Vec<Problem>) -> Result<(), Problem> {
        let is_steered = self.graph.entries.iter().any(|entry| entry.is_user && entry.scan.steers_imports);
        for import in &entry.scan.imports {
            let Some(chain) =
                entry.qualify(import).and_then(|name| self.needed_on_path(&name, &mut FxHashSet::default()))
            else {
                continue;
            };
            let message = format!("nilpy cannot import `{}`, which is written in C", chain[chain.len() - 1]);
            let problem = Problem::new(message).at(entry.place(import));
            match (import.is_certain, &chain[..]) {
                (true, [_]) => {
                    return Err(problem.help("put the import in a `try` with `except ImportError`, or do without it"));
                }
                (true, _) => return Err(problem.help(format!("it is needed through {}", chain.join(" -> ")))),
                (false, _) if import.in_try => notes.push(problem.help("this import will raise `ImportError`")),
                (false, _) => notes.push(problem.help("the program will stop if it gets here")),
            }
        }
        let is_absent = |name: &String| !self.graph.extensions.contains(name) && !FROZEN.contains(&name.as_str());
        let absent = entry.failures.iter().filter(|(import, name)| import.is_certain && is_absent(name));
        match (
            absent.clone().find(|(import, _)| self.python().is_none() || !import.in_function && !is_steered),
            self.python.get(),
        ) {
            (Some((import, _)), Some(Err(no_python))) => {
                Err(Problem { help: no_python.help.clone(), ..Problem::new(&no_python.message) }
                    .at(entry.place(import)))
            }
            (Some((import, name)), _) => Err(Problem::new(format!("no module named `{name}`"))
                .at(entry.place(import))
                .help("install it for the Python in use, or add its folder to PYTHONPATH")),
            (None, _) => {
                let help = "it will be looked for when the program runs; to carry it, add its folder to PYTHONPATH";
                let note = |(import, name): &(Import, String)| {
                    Problem::new(format!("no module named `{name}`")).at(entry.place(import)).help(help)
                };
                notes.extend(absent.map(note));
                Ok(())
            }
        }
    }

    fn finish(self) -> Result<Program, Problem> {
        let mut program = Program { search_path: vec![absolute(&self.home)], ..Program::default() };
        let users = || self.graph.entries.iter().filter(|entry| entry.is_user);
        users().try_for_each(|entry| self.check_imports(entry, &mut program.notes))?;
        let importers = self.eager_importers();
        let needs_eval = importers.contains(&None)
            || self.graph.entries.iter().any(|entry| entry.scan.needs_eval)
            || users().any(|entry| entry.scan.steers_imports && !entry.failures.is_empty());
        let needs_modules = self.graph.entries.iter().any(|entry| !entry.is_user || entry.scan.needs_modules);
        program.extent = if needs_eval {
            Extent::Eval
        } else if needs_modules {
            Extent::Modules
        } else {
            self.extent
        };
        let present = if program.extent == Extent::Core { &self.in_core } else { &self.native };
        let mut missing = self.graph.extensions;
        missing.extend(self.native.iter().cloned());
        if let Some(Ok(python)) = self.python.get() {
            program.prefix.clone_from(&python.prefix);
            program.search_path.extend(python.path.iter().map(|folder| absolute(folder)));
            missing.extend(python.native_modules().into_iter().filter(|name| !self.graph.by_name.contains_key(name)));
        }
        program.missing_modules = missing.into_iter().filter(|name| !present.contains(name)).collect();
        for (entry, importer) in self.graph.entries.into_iter().zip(importers) {
            let (path, is_package, is_folder) = (absolute(&entry.path), !entry.folders.is_empty(), entry.is_folder());
            let content = match (entry.core, importer) {
                _ if is_folder => Content::Folder,
                (Some(core), _) => Content::User(core),
                (None, Some(_)) => Content::Library(entry.bytes),
                (None, None) => Content::Source,
            };
            program.modules.push(Module {
                name: entry.name,
                path,
                is_package,
                compressed_source: entry.compressed_source,
                content,
            });
        }
        Ok(program)
    }
}

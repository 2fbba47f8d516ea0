//! The finder and loader on `sys.meta_path`: native modules, embedded modules, and then source files on `sys.path`.

use std::path::{Path, PathBuf};

use nilpy_ir::core::CodeKind;

use super::import_module;
use super::spec::new_spec;
use crate::execution::evaluation::CompileRequest;
use crate::execution::{
    Code, CompileMode, Frame, Module, Routine, SourceText, Unit, program, run_in_namespace, source_text, sys_attribute,
};
use crate::native::ModuleDefinition;
use crate::prelude::*;
use crate::system::OrRaise;

/// Loads one module. The one on `sys.meta_path` has no origin, and only finds.
#[derive(Trace)]
pub struct Importer {
    origin: Option<Origin>,
}

enum Origin {
    Native(&'static ModuleDefinition),
    Embedded(u32),
    File(PathBuf),
    /// A package that is only a folder.
    Folder,
}

#[allow(unsafe_code)]
fn native_module(name: &str) -> Option<&'static ModuleDefinition> {
    let &(_, address) = program().native_modules.iter().find(|(known, _)| *known == name)?;
    // SAFETY: the image exports a module's static definition at that address.
    Some(unsafe { &*(address as *const ModuleDefinition) })
}

/// Whether the import that is running, or one that led to it, is in a `try`.
fn is_guarded() -> bool {
    let is_import = |frame: &Frame| {
        frame.routine.code.outline.kind == CodeKind::Module
            || frame.routine.code.filename.to_str().contains("/importlib/")
    };
    let guarded = Frame::with_current(|top| {
        let importers = std::iter::successors(Some(top), |frame| frame.caller().filter(|_| is_import(frame)));
        importers.filter(|frame| !frame.routine.code.filename.to_str().contains("/importlib/")).any(Frame::is_in_try)
    });
    guarded.unwrap_or(false)
}

impl Importer {
    pub fn finder() -> Self {
        Self { origin: None }
    }

    pub fn of_embedded(index: u32) -> Self {
        Self { origin: Some(Origin::Embedded(index)) }
    }

    fn spec(name: &Str, origin: Origin, file: Option<&Path>, folder: Option<&Path>) -> Value {
        let [file, folder] = [file, folder].map(|path| path.map(Path::to_string_lossy));
        new_spec(name, &Self { origin: Some(origin) }.into(), file.as_deref(), folder.as_deref())
    }

    fn find_embedded(name: &Str) -> Option<Value> {
        let (index, module) = (0..).zip(&program().modules).find(|(_, module)| name == module.name)?;
        let path = Path::new(module.path);
        Some(match (module.is_package, path.extension().is_some_and(|extension| extension == "py")) {
            (true, false) => Self::spec(name, Origin::Folder, None, Some(path)),
            (is_package, _) => {
                Self::spec(name, Origin::Embedded(index), Some(path), path.parent().filter(|_| is_package))
            }
        })
    }

    fn find_file(name: &Str, folders: &Value) -> PyResult<Option<Value>> {
        let (text, mut bare_folder) = (name.to_str(), None);
        for folder in collect(folders)?.iter().filter_map(Value::downcast::<Str>) {
            let folder = Path::new(".").join(&*folder.to_str()).join(text.rsplit('.').next().unwrap_or_default());
            let folder = std::path::absolute(&folder).unwrap_or(folder);
            for (file, package) in [(folder.join("__init__.py"), Some(&*folder)), (folder.with_extension("py"), None)] {
                if file.is_file() {
                    return Ok(Some(Self::spec(name, Origin::File(file.clone()), Some(&file), package)));
                }
            }
            bare_folder = bare_folder.or(folder.is_dir().then_some(folder));
        }
        Ok(bare_folder.map(|folder| Self::spec(name, Origin::Folder, None, Some(&folder))))
    }

    fn code(&self, mode: CompileMode) -> PyResult<Option<Ref<Code>>> {
        let compile = |source, path: &str| CompileRequest::new(source, &Str::new(path), mode).run()?.to().map(Some);
        match &self.origin {
            Some(Origin::Embedded(index)) => match &program().modules[*index as usize] {
                module if module.codes.is_empty() => compile(SourceText::Text(&source_text(module)), module.path),
                _ => Ok(Some(Unit::embedded(*index).body())),
            },
            Some(Origin::File(path)) => {
                compile(SourceText::Bytes(&std::fs::read(path).or_raise()?), &path.to_string_lossy())
            }
            _ => Ok(None),
        }
    }

    /// Runs the module's body in its globals.
    pub fn run(&self, globals: &Dict) -> PyResult<()> {
        if let Some(Origin::Native(definition)) = self.origin {
            return definition.populate(globals);
        }
        let Some(code) = self.code(CompileMode::Module)? else { return Ok(()) };
        if globals.get_str(name!("__builtins__")).is_none() {
            globals.define("__builtins__", crate::builtins::namespace());
        }
        let routine = match code.unit.module {
            Some(index) if code.unit.start_run(globals) => {
                crate::typed::on_module_started(index, globals);
                code.unit.routine(code.index, globals)
            }
            _ => Routine::new(code, globals),
        };
        run_in_namespace(routine, None, None).map(drop)
    }
}

#[class("_imp.Importer")]
impl Importer {
    fn find_spec(
        &self,
        #[named] fullname: &Str,
        #[none] path: Option<&Value>,
        _target: Option<&Value>,
    ) -> PyResult<Option<Value>> {
        let name = fullname.to_str();
        if let Some(definition) = native_module(&name) {
            return Ok(Some(Self::spec(fullname, Origin::Native(definition), None, None)));
        }
        if program().missing_modules.contains(&&*name) {
            return if is_guarded() { Ok(None) } else { halt(format_args!("the native module `{name}`")) };
        }
        match Self::find_embedded(fullname) {
            Some(spec) => Ok(Some(spec)),
            None => {
                Self::find_file(fullname, &path.cloned().or_else(|| sys_attribute(name!("path"))).unwrap_or_default())
            }
        }
    }

    /// The usual kind of module will do.
    fn create_module(&self, _spec: &Value) {}

    fn exec_module(&self, module: &Module) -> PyResult<()> {
        self.run(&module.dict())
    }

    fn get_code(&self, _name: &Value) -> PyResult<Option<Ref<Code>>> {
        self.code(CompileMode::Exec)
    }

    fn get_source(&self, _name: &Value) -> PyResult<Option<String>> {
        match &self.origin {
            Some(Origin::Embedded(index)) => Ok(Some(source_text(&program().modules[*index as usize]))),
            Some(Origin::File(path)) => std::fs::read_to_string(path).or_raise().map(Some),
            _ => Ok(None),
        }
    }

    #[getter]
    fn path(&self) -> Option<String> {
        match self.origin.as_ref()? {
            Origin::Embedded(index) => Some(program().modules[*index as usize].path.into()),
            Origin::File(path) => Some(path.to_string_lossy().into()),
            Origin::Native(_) | Origin::Folder => None,
        }
    }

    /// Data files are not embedded, but read from where the package was.
    fn get_resource_reader(this: &Value, _name: &Value) -> PyResult {
        call_method(&import_module("importlib.readers")?, name!("FileReader"), args![this])
    }

    fn find_distributions(&self, args: Args) -> PyResult {
        let finder = get_attr(&import_module("importlib.metadata")?, name!("MetadataPathFinder"))?;
        call_with(&get_attr(&call(&finder, &[])?, name!("find_distributions"))?, args)
    }

    /// On `sys.path_hooks`, for `pkgutil`.
    fn path_hook(&self, folder: &Value) -> PyResult {
        let machinery = import_module("importlib.machinery")?;
        let part = |name| get_attr(&machinery, name);
        let sources = tuple![part(name!("SourceFileLoader"))?, part(name!("SOURCE_SUFFIXES"))?];
        call1(&call_method(&part(name!("FileFinder"))?, name!("path_hook"), &[sources])?, folder)
    }

    fn get_data(&self, path: &Str) -> PyResult<Vec<u8>> {
        std::fs::read(&*path.to_str()).or_raise_about(&[&path.as_value()])
    }
}

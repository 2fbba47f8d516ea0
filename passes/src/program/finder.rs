//! Finds a module in a list of folders, as Python does.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub enum Found {
    File(PathBuf),
    /// Its `__init__.py`.
    Package(PathBuf),
    /// A package that is only folders.
    Namespace(Vec<PathBuf>),
    /// Compiled from C.
    Extension,
}

#[derive(Default)]
pub struct Finder {
    listings: RefCell<FxHashMap<PathBuf, Rc<[String]>>>,
}

/// In order, so that builds do not differ.
pub fn file_names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}

impl Finder {
    fn listing(&self, folder: &Path) -> Rc<[String]> {
        self.listings.borrow_mut().entry(folder.into()).or_insert_with(|| file_names(folder).into()).clone()
    }

    /// A source file wins over an extension beside it, which is then only its accelerator.
    pub fn find(&self, folders: &[PathBuf], name: &str) -> Option<Found> {
        let mut portions = Vec::new();
        for folder in folders {
            let listing = self.listing(folder);
            let from_name = &listing[listing.partition_point(|file| file.as_str() < name)..];
            let endings: Vec<_> = from_name.iter().map_while(|file| file.strip_prefix(name)).collect();
            let (inner, has_entry) = (folder.join(name), endings.contains(&""));
            if has_entry && inner.join("__init__.py").is_file() {
                return Some(Found::Package(inner.join("__init__.py")));
            }
            if let Some(ending) = [".py", ".npy"].into_iter().find(|ending| endings.contains(ending)) {
                return Some(Found::File(folder.join([name, ending].concat())));
            }
            if endings.iter().any(|ending| ending.starts_with('.') && ending.ends_with(".so")) {
                return Some(Found::Extension);
            }
            portions.extend((has_entry && inner.is_dir()).then_some(inner));
        }
        (!portions.is_empty()).then_some(Found::Namespace(portions))
    }

    /// The modules and packages right inside a package.
    pub fn children(&self, folders: &[PathBuf]) -> Vec<String> {
        let files = folders.iter().flat_map(|folder| self.listing(folder).to_vec());
        let names = files.map(|file| file.strip_suffix(".py").unwrap_or(&file).to_owned());
        names.filter(|name| !name.contains('.') && !name.starts_with("__")).collect()
    }
}

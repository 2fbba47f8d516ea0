//! Finds the CPython 3.11 whose library and packages a program uses, and asks it where they are.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Problem;

const QUESTION: &str = "import sys
if sys.version_info[:2] == (3, 11): print(sys.prefix, ' '.join(sys.builtin_module_names), *sys.path[1:], sep='\\n')";

pub struct Python {
    pub prefix: String,
    pub builtin_modules: Vec<String>,
    /// With `PYTHONPATH` and the site packages.
    pub path: Vec<PathBuf>,
}

impl Python {
    pub fn find(chosen: Option<&Path>) -> Result<Self, Problem> {
        if let Some(chosen) = chosen {
            return Self::ask(chosen).ok_or_else(|| Problem::new(format!("{} is not CPython 3.11", chosen.display())));
        }
        let in_environment =
            std::env::var_os("VIRTUAL_ENV").map(|environment| Path::new(&environment).join("bin/python"));
        let mut candidates = in_environment.into_iter().chain(["python3", "python3.11"].map(PathBuf::from));
        candidates.find_map(|candidate| Self::ask(&candidate)).ok_or_else(|| {
            Problem::new("this program needs Python's library, and there is no CPython 3.11 to take it from").help(
                "install one, as with `apt install python3.11` or `uv python install 3.11`, or name one with --python",
            )
        })
    }

    fn ask(executable: &Path) -> Option<Self> {
        let answer = Command::new(executable).args(["-c", QUESTION]).stdin(Stdio::null()).output().ok()?.stdout;
        let mut lines = str::from_utf8(&answer).ok()?.lines();
        Some(Self {
            prefix: lines.next()?.into(),
            builtin_modules: lines.next()?.split(' ').map(Into::into).collect(),
            path: lines.map(Into::into).collect(),
        })
    }

    /// Whether the file is CPython's own, and not an installed package's.
    pub fn is_in_own_library(&self, file: &Path) -> bool {
        let is_for_packages =
            |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().ends_with(b"-packages"));
        let library = self.path.iter().find(|folder| folder.join("os.py").is_file());
        library.is_some_and(|library| file.starts_with(library)) && !file.ancestors().any(is_for_packages)
    }

    /// The modules that it has in C, outside packages.
    pub fn native_modules(&self) -> Vec<String> {
        let files = self.path.iter().flat_map(|folder| super::finder::file_names(folder));
        let extensions =
            files.filter(|file| file.ends_with(".so")).filter_map(|file| Some(file.split_once('.')?.0.into()));
        self.builtin_modules.iter().cloned().chain(extensions).collect()
    }
}

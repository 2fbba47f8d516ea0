//! The executables that `nilpy run` keeps. Beside each is a record of its inputs, and of when they last changed.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use nilpy::{Diagnostic, Options};

use super::build::write_executable;

/// These choose the Python whose library is used.
const VARIABLES: [&str; 3] = ["PATH", "PYTHONPATH", "VIRTUAL_ENV"];

/// File times lag behind the clock by up to this much.
const TICK: Duration = Duration::from_millis(20);

/// Builds the program, unless nothing has changed since it was last built.
pub fn executable(file: &Path, options: &Options) -> Result<PathBuf, Diagnostic> {
    let directory = nilpy::cache_directory().join("run");
    let executable = directory.join(digest((env::current_dir().ok(), file, format!("{options:?}"))));
    let record = executable.with_extension("inputs");
    if executable.exists() && fs::read_to_string(&record).is_ok_and(|record| is_current(&record)) {
        return Ok(executable);
    }

    let started = SystemTime::now() - TICK;
    let (bytes, inputs) = nilpy::compile_with_inputs(file, options)?;
    fs::create_dir_all(&directory)
        .map_err(|error| Diagnostic::new(format!("cannot create {}: {error}", directory.display())))?;
    _ = fs::remove_file(&record);
    write_executable(&executable, &bytes)?;
    // An input that changed during the build may have been read before it did. With no record, the next run builds.
    if inputs.iter().all(|input| modified(input) < Some(started))
        && let Some(inputs) = inputs.iter().map(|input| input.to_str()).collect::<Option<Vec<_>>>()
    {
        _ = fs::write(&record, format!("{}\0{}", fingerprint(&inputs), inputs.join("\0")));
    }
    Ok(executable)
}

fn is_current(record: &str) -> bool {
    record.split_once('\0').is_some_and(|(known, inputs)| known == fingerprint(&inputs.split('\0').collect::<Vec<_>>()))
}

fn fingerprint(inputs: &[&str]) -> String {
    let times: Vec<_> = inputs.iter().map(|input| modified(input.as_ref())).collect();
    digest((times, env::current_exe().ok().and_then(|compiler| modified(&compiler)), VARIABLES.map(env::var_os)))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn digest(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}

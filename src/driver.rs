//! Runs the pipeline with this compiler's runtime images and back ends.

use std::path::Path;

use clap::ValueEnum;
use nilpy_passes::Toolchain;
pub use nilpy_passes::{Mode, Options};

use crate::{Diagnostic, cache_directory, target};

/// An IR that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    Core,
    Machine,
}

/// Gives the bytes of the executable, and reports any notes.
pub fn compile(file: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    let built = nilpy_passes::build(file, options, &toolchain(options, &cache_directory())?)?;
    built.notes.into_iter().for_each(|note| Diagnostic::from(note).report_as_note());
    Ok(built.executable)
}

/// Gives the text of the program at one stage.
pub fn emit(file: &Path, options: &Options, stage: Stage) -> Result<String, Diagnostic> {
    let print = match stage {
        Stage::Core => nilpy_passes::core_text,
        Stage::Machine => nilpy_passes::machine_text,
    };
    Ok(print(file, options, &toolchain(options, &cache_directory())?)?)
}

fn toolchain<'a>(options: &Options, cache: &'a Path) -> Result<Toolchain<'a>, Diagnostic> {
    Ok(Toolchain {
        eval_image: target::image_bytes(options.target, true)?,
        plain_image: target::image_bytes(options.target, false)?,
        encode: target::encoder(options.target),
        cache,
    })
}

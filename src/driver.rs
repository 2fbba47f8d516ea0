//! Runs the pipeline with this compiler's runtime images and back ends.

use std::path::{Path, PathBuf};

use nilpy_optimiser::explain::Explanation;
use nilpy_passes::{Extent, Toolchain};
pub use nilpy_passes::{Mode, Options, Stage};

use crate::{Diagnostic, cache_directory, target};

/// Gives the bytes of the executable, and reports any notes.
pub fn compile(file: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    Ok(compile_with_inputs(file, options)?.0)
}

/// Also gives the files and folders on which the executable depends.
pub fn compile_with_inputs(file: &Path, options: &Options) -> Result<(Vec<u8>, Vec<PathBuf>), Diagnostic> {
    let built = nilpy_passes::build(file, options, &toolchain(options, &cache_directory())?)?;
    built.notes.into_iter().for_each(|note| Diagnostic::from(note).report_as_note());
    Ok((built.executable, built.inputs))
}

/// Gives the text of the program at one stage.
pub fn emit(file: &Path, options: &Options, stage: Stage) -> Result<String, Diagnostic> {
    Ok(nilpy_passes::emit(file, options, &toolchain(options, &cache_directory())?, stage)?)
}

pub fn explain(file: &Path, options: &Options) -> Result<Explanation, Diagnostic> {
    Ok(nilpy_passes::explain(file, options, &toolchain(options, &cache_directory())?)?)
}

fn toolchain<'a>(options: &Options, cache: &'a Path) -> Result<Toolchain<'a>, Diagnostic> {
    let [core, modules, eval] =
        [Extent::Core, Extent::Modules, Extent::Eval].map(|it| target::image_bytes(options.target, it));
    Ok(Toolchain { images: [core?, modules?, eval?], encode: target::encoder(options.target), cache })
}

//! The pipeline, from a source file to an executable.

use std::path::Path;

use clap::ValueEnum;

use crate::{Diagnostic, Target, target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The executable runs the core IR in the reference interpreter.
    Interpreted,
    /// `-O0`: generic bodies only.
    Generic,
    Optimised,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub mode: Mode,
}

/// An IR that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    Core,
    Machine,
}

/// Gives the bytes of the executable.
pub fn compile(file: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    let source = std::fs::read(file).map_err(|error| Diagnostic::unreadable(file, &error))?;
    Ok(target::image(options.target, false)?.link(&[], &source))
}

/// Gives the text of the program at one stage.
pub fn emit(_file: &Path, _options: &Options, stage: Stage) -> Result<String, Diagnostic> {
    Err(Diagnostic::new(format!("cannot print the {stage:?} IR yet")))
}

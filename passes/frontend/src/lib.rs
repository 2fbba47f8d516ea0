//! Turns Python 3.11 source into the core IR. No other crate sees a syntax tree.
//!
//! ```text
//! bytes ─ source ─▶ text ─ syntax ─▶ tree ─ scopes ─▶ bindings ─ lower ─▶ core IR ─ tidy ─▶ core IR
//! ```
//! Each step reports the errors that CPython reports at that step.

mod error;
mod fold;
mod lower;
mod scopes;
mod source;
mod syntax;
mod tidy;

pub use error::{ErrorKind, SyntaxError};
use nilpy_ir::core::Module;
pub use source::{Source, decode};
pub use syntax::Syntax;

/// The stack on which to call [`compile`]: syntax trees are walked, and dropped, by recursion.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// A file whose locals are its globals.
    #[default]
    Module,
    /// The three modes of the built-in `compile`, where locals may be any mapping.
    Exec,
    Eval,
    Single,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub mode: Mode,
    /// Runs comprehensions in their parent's frame, and loops over `range`, `zip` and the like without their objects.
    pub fuse: bool,
    /// As if the source began with `from __future__ import annotations`.
    pub future_annotations: bool,
    /// As in `python -O`: 1 drops assertions, and 2 docstrings too.
    pub optimize: u8,
}

/// Compiles the module `name`. Tracebacks will show `path`.
pub fn compile(source: &Source, name: &str, path: &str, options: Options) -> Result<Module, SyntaxError> {
    let run = || {
        let tree = syntax::parse(source.text(), options.mode)?;
        let future_annotations = syntax::check_future_imports(&tree)? || options.future_annotations;
        let options = Options { future_annotations, ..options };
        let scopes = scopes::analyse(&tree, options)?;
        let (codes, body) = lower::lower(source, &tree, &scopes, options)?;
        Ok(Module { name: name.into(), path: path.into(), codes, body, future_annotations })
    };
    run().map_err(|fault: error::Fault| fault.locate(source))
}

/// Only parses, as `ast.parse` does.
pub fn parse(source: &Source, mode: Mode) -> Result<Syntax, SyntaxError> {
    let tree = syntax::parse(source.text(), mode).map_err(|fault| fault.locate(source))?;
    match scopes::analyse(&tree, Options { mode, ..Options::default() }) {
        Err(fault) if fault.is_grammatical => Err(fault.locate(source)),
        _ => Ok(syntax::export(source, &tree, mode)),
    }
}

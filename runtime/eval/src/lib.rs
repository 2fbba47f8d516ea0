//! The eval library: compiles run-time text with the compiler's own front end, for the interpreter to run.

use nilpy_frontend::{ErrorKind, Mode, Options, Source, Syntax, SyntaxError};
use nilpy_ir::embedded::Codes;
use nilpy_runtime::exceptions::{IndentationError, TabError};
use nilpy_runtime::execution::{CompileMode, CompileRequest, SourceText, Unit, constant_value, import_module};
use nilpy_runtime::prelude::*;

pub fn compile(request: &CompileRequest) -> PyResult {
    let raise = |error| raise_syntax_error(error, request.filename);
    let source = match request.source {
        SourceText::Text(text) => Source::new(text),
        SourceText::Bytes(bytes) => nilpy_frontend::decode(bytes).map_err(raise)?,
    };
    if source.text().contains('\0') {
        return Err(value_error!("source code string cannot contain null bytes"));
    }
    let mode = match request.mode {
        CompileMode::Module => Mode::Module,
        CompileMode::Exec => Mode::Exec,
        CompileMode::Eval => Mode::Eval,
        CompileMode::Single => Mode::Single,
    };
    if request.only_tree {
        return tree_value(&nilpy_frontend::parse(&source, mode).map_err(raise)?, &import_module("_ast")?);
    }
    let options =
        Options { mode, fuse: false, future_annotations: request.future_annotations, optimize: request.optimize };
    let module = nilpy_frontend::compile(&source, "", "", options).map_err(raise)?;
    Ok(Unit::new(Codes::new(&module, |_| false), request.filename.to_ref()).body().into())
}

fn tree_value(syntax: &Syntax, classes: &Value) -> PyResult {
    let values = |all: &[Syntax]| all.iter().map(|item| tree_value(item, classes)).collect::<PyResult<Vec<_>>>();
    match syntax {
        Syntax::Constant(constant) => Ok(constant_value(constant)),
        Syntax::List(items) => Ok(List::from_vec(values(items)?).into()),
        Syntax::Node { class, fields, position } => {
            let node = call_method(classes, &Str::interned(class), &values(fields)?)?;
            let names = [name!("lineno"), name!("col_offset"), name!("end_lineno"), name!("end_col_offset")];
            names
                .into_iter()
                .zip(position.iter().flatten())
                .try_for_each(|(name, &at)| set_attr(&node, name, at.into()))?;
            Ok(node)
        }
    }
}

fn raise_syntax_error(error: SyntaxError, filename: &Str) -> Raised {
    let class = match error.kind {
        ErrorKind::SyntaxError => exceptions::SyntaxError::class(),
        ErrorKind::IndentationError => IndentationError::class(),
        ErrorKind::TabError => TabError::class(),
        ErrorKind::RecursionError => return error!(RecursionError, "{}", error.message),
    };
    let place = tuple![filename, error.line, error.column, error.text + "\n", error.end_line, error.end_column];
    exceptions::raise_new(class, &[error.message.into(), place])
}

//! The built-ins that run code or look at the running frame. Compiling text takes the eval library.

use nilpy_ir::core::CodeKind;

use super::record_methods::RecordMethod;
use super::{
    Code, Frame, Function, FunctionParts, Routine, current_globals, current_locals, import, run_in_namespace,
    sys_attribute,
};
use crate::builtins::Builtins;
use crate::core::VariableCell;
use crate::exceptions::SystemExit;
use crate::prelude::*;
use crate::types::bytes::Buffer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CompileMode {
    Module,
    Exec,
    Eval,
    Single,
}

#[derive(Clone, Copy)]
pub enum SourceText<'a> {
    Text(&'a str),
    /// Still to be decoded, as a file is.
    Bytes(&'a [u8]),
}

pub struct CompileRequest<'a> {
    pub source: SourceText<'a>,
    pub filename: &'a Str,
    pub mode: CompileMode,
    pub future_annotations: bool,
    pub optimize: u8,
    /// Give the syntax tree, and no code object.
    pub only_tree: bool,
}

/// The eval library's one entry point.
pub type Compiler = fn(&CompileRequest) -> PyResult;

pub(super) static COMPILER: Global<Cell<Option<Compiler>>> = Global::new(Cell::new(None));

const ONLY_TREE: i64 = 0x400;
/// Type comments and top-level `await`.
const UNSUPPORTED_FLAGS: i64 = 0x3000;
const KNOWN_FLAGS: i64 = 0x1fe_7610;

impl<'a> CompileRequest<'a> {
    pub(super) fn new(source: SourceText<'a>, filename: &'a Str, mode: CompileMode) -> Self {
        Self { source, filename, mode, future_annotations: false, optimize: 0, only_tree: false }
    }

    pub(super) fn run(&self) -> PyResult {
        match COMPILER.get() {
            Some(compile) => compile(self).inspect(|code| {
                if let (SourceText::Text(text), Some(code)) = (&self.source, code.exact::<Code>())
                    && let Some(method) = RecordMethod::recognise(text)
                {
                    code.unit.record_method.get_or_init(|| method);
                }
            }),
            None => {
                halt(format_args!("compiling {} at run time: this program never names `eval` or `exec`", self.filename))
            }
        }
    }
}

fn inherits_future_annotations() -> bool {
    Frame::with_current(|frame| frame.routine.code.unit.codes.future_annotations).unwrap_or(false)
}

fn with_source(source: &Value, function: &str, or_else: &str, then: impl FnOnce(SourceText) -> PyResult) -> PyResult {
    if let Some(text) = source.downcast::<Str>() {
        return then(SourceText::Text(&text.to_utf8()?));
    }
    let buffer = Buffer::from_arg(source)?;
    let bytes = buffer
        .ok_or_else(|| type_error!("{function}() arg 1 must be a string, bytes or {or_else} object"))?
        .read()
        .to_vec();
    then(SourceText::Bytes(&bytes))
}

fn run(
    source: &Value,
    mode: CompileMode,
    [globals, locals]: [Option<&Value>; 2],
    closure: Option<Ref<Tuple>>,
) -> PyResult {
    let function = if mode == CompileMode::Eval { "eval" } else { "exec" };
    let (globals, locals) = match (globals, locals) {
        (Some(globals), locals) => (globals.clone(), locals.unwrap_or(globals).clone()),
        (None, Some(locals)) => (current_globals().into(), locals.clone()),
        (None, None) => (current_globals().into(), current_locals()?),
    };
    let globals: &Dict = globals.to()?;
    if globals.get_str(name!("__builtins__")).is_none() {
        globals.define("__builtins__", super::routine::current_builtins());
    }
    let code = match source.exact::<Code>() {
        Some(_) => source.clone(),
        None => with_source(source, function, "code", |source| {
            let source = if mode == CompileMode::Eval { source.without_indentation() } else { source };
            let request = CompileRequest::new(source, name!("<string>"), mode);
            CompileRequest { future_annotations: inherits_future_annotations(), ..request }.run()
        })?,
    };
    let code: Ref<Code> = code.to()?;
    if code.capture_count() > 0 && closure.is_none() {
        return Err(type_error!("code object passed to {function}() may not contain free variables"));
    }
    let (kind, routine) = (code.outline.kind, Routine::new(code, globals));
    match kind {
        CodeKind::Module | CodeKind::Class => run_in_namespace(routine, Some(&locals), closure),
        _ => call(&Function::new(routine, FunctionParts { closure, ..FunctionParts::default() }).into(), &[]),
    }
}

impl SourceText<'_> {
    fn without_indentation(self) -> Self {
        match self {
            Self::Text(text) => Self::Text(text.trim_start_matches([' ', '\t'])),
            Self::Bytes(bytes) => Self::Bytes(&bytes[bytes.iter().take_while(|byte| b" \t".contains(byte)).count()..]),
        }
    }
}

fn is_mapping(value: &Value) -> bool {
    value.class().has_special(Special::GetItem)
}

fn checked_closure(source: &Value, closure: Option<&Value>) -> PyResult<Option<Ref<Tuple>>> {
    let cells =
        closure.and_then(Ref::<Tuple>::from_exact).filter(|cells| cells.iter().all(Value::is_a::<VariableCell>));
    match (source.exact::<Code>().map(Code::capture_count), closure) {
        (None | Some(0), None) => Ok(None),
        (None, _) => Err(type_error!("closure can only be used when source is a code object")),
        (Some(0), _) => Err(type_error!("cannot use a closure with this code object")),
        (Some(count), _) if cells.as_ref().is_some_and(|cells| cells.len() == count) => Ok(cells),
        (Some(count), _) => Err(type_error!("code object requires a closure of exactly length {count}")),
    }
}

#[functions(BUILTINS)]
impl Builtins {
    fn globals() -> Option<Ref<Dict>> {
        current_globals()
    }

    fn locals() -> PyResult {
        current_locals()
    }

    fn eval(source: &Value, #[none] globals: Option<&Value>, #[none] locals: Option<&Value>) -> PyResult {
        match (globals.filter(|globals| !globals.is_a::<Dict>()), locals) {
            (_, Some(locals)) if !is_mapping(locals) => Err(type_error!("locals must be a mapping")),
            (Some(other), _) if is_mapping(other) => {
                Err(type_error!("globals must be a real dict; try eval(expr, {{}}, mapping)"))
            }
            (Some(_), _) => Err(type_error!("globals must be a dict")),
            _ => run(source, CompileMode::Eval, [globals, locals], None),
        }
    }

    fn exec(
        source: &Value,
        #[none] globals: Option<&Value>,
        #[none] locals: Option<&Value>,
        #[keyword]
        #[none]
        closure: Option<&Value>,
    ) -> PyResult<()> {
        match (globals.filter(|globals| !globals.is_a::<Dict>()), locals.filter(|locals| !is_mapping(locals))) {
            (Some(other), _) => Err(type_error!("exec() globals must be a dict, not {}", other.type_name())),
            (_, Some(other)) => Err(type_error!("locals must be a mapping or None, not {}", other.type_name())),
            _ => run(source, CompileMode::Exec, [globals, locals], checked_closure(source, closure)?).map(drop),
        }
    }

    fn compile(
        #[named] source: &Value,
        filename: &Value,
        mode: &Str,
        #[default(0)] flags: i64,
        #[default(false)] dont_inherit: bool,
        #[default(-1)] optimize: i64,
        #[keyword] __feature_version: Option<i64>,
    ) -> PyResult {
        let filename = crate::system::fspath(filename)?;
        let filename = filename
            .downcast::<Bytes>()
            .map_or_else(|| filename.to(), |bytes| Ok(crate::codecs::decode_path(bytes)))?;
        let mode = match &*mode.to_str() {
            _ if flags & !KNOWN_FLAGS != 0 => return Err(value_error!("compile(): unrecognised flags")),
            _ if !(-1..=2).contains(&optimize) => return Err(value_error!("compile(): invalid optimize value")),
            "exec" => CompileMode::Exec,
            "eval" => CompileMode::Eval,
            "single" => CompileMode::Single,
            _ => return Err(value_error!("compile() mode must be 'exec', 'eval' or 'single'")),
        };
        if flags & UNSUPPORTED_FLAGS != 0 {
            halt("compile() with type comments or top-level await");
        }
        // A tree is compiled through its text.
        let unparsed;
        let mut source = source;
        if source.class().mro().iter().filter_map(Value::exact::<Class>).any(|class| &*class.name() == "AST") {
            if flags & ONLY_TREE != 0 {
                return Ok(source.clone());
            }
            unparsed = call_method(&import::import_module("ast")?, name!("unparse"), args![source])?;
            source = &unparsed;
        }
        with_source(source, "compile", "AST", |source| {
            let future_annotations =
                flags & Code::FUTURE_ANNOTATIONS != 0 || !dont_inherit && inherits_future_annotations();
            let (optimize, only_tree) = (optimize.max(0) as u8, flags & ONLY_TREE != 0);
            CompileRequest { source, filename: &filename, mode, future_annotations, optimize, only_tree }.run()
        })
    }

    fn __import__(
        #[named] name: &Str,
        globals: Option<&Value>,
        _locals: Option<&Value>,
        fromlist: Option<&Value>,
        #[default(0)] level: i64,
    ) -> PyResult {
        let level = level.try_into().map_err(|_| value_error!("level must be >= 0"))?;
        import::import_relative(name, globals.and_then(Value::downcast), fromlist.unwrap_or(Value::none()), level)
    }

    fn breakpoint(args: Args) -> PyResult {
        call_with(
            &sys_attribute(name!("breakpointhook")).ok_or_else(|| runtime_error!("lost sys.breakpointhook"))?,
            args,
        )
    }

    /// CPython's `site` module adds these two.
    #[alias("quit")]
    fn exit(#[named] code: Option<Value>) -> PyResult<()> {
        Err(SystemExit::raise(&[code.unwrap_or_default()]))
    }
}

//! The few whole-program facts that no guard checks, and so must be right. They come from conservative scans of the
//! user's source, never from inference.

use nilpy_ir::core::{CodeKind, Constant, Inst, Intrinsic, Op, Operand, Point, Reg};

use crate::program::name_in;
use crate::program::{Function, Program, Site, instructions};

/// Modules that give out no object whose finaliser does anything, but by the routes below.
#[rustfmt::skip]
const INERT_MODULES: &[&str] = &[
    "__future__", "abc", "argparse", "array", "base64", "binascii", "bisect", "calendar", "cmath", "collections",
    "collections.abc", "colorsys", "contextlib", "copy", "csv", "dataclasses", "datetime", "decimal", "difflib", "enum",
    "fractions", "functools", "graphlib", "hashlib", "heapq", "hmac", "html", "io", "itertools", "json", "keyword",
    "math", "numbers", "operator", "os", "os.path", "pathlib", "pprint", "queue", "random", "re", "secrets",
    "statistics", "string", "struct", "sys", "textwrap", "time", "types", "typing", "unicodedata", "uuid", "zlib",
];
/// Names that lead to finalisers, to the variables that a traceback keeps, or to code that the scans cannot read.
#[rustfmt::skip]
const ROUTES_TO_FINALISERS: &[&str] = &[
    "__del__", "open", "eval", "exec", "compile", "__import__", "__builtins__", "__subclasses__", "__loader__",
    "modules", "getrefcount", "detach", "tb_frame", "memoryview", "getbuffer", "fdopen", "popen", "scandir", "open_code",
    "FileType", "FileIO", "TextIOWrapper", "BufferedReader", "BufferedWriter", "BufferedRandom", "BufferedRWPair",
    "IOBase", "RawIOBase", "BufferedIOBase", "TextIOBase",
];

const ROUTES_TO_ODD_INDICES: &[&str] = &["slice", "IntEnum", "IntFlag", "__index__", "__getitem__"];

#[rustfmt::skip]
const ROUTES_TO_ODD_KEYS: &[&str] = &[
    "__hash__", "dataclass", "Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "Fraction", "Decimal", "date", "datetime",
    "timedelta", "frozenset", "complex", "Path", "PurePath", "UUID", "ip_address", "ref",
];

/// Names that look at the frame of their caller.
const FRAME_READERS: [&str; 8] = ["globals", "locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"];

/// Attributes that show the variables of frames other than the caller's.
const FRAME_INSPECTORS: [&str; 4] = ["f_locals", "getargvalues", "getgeneratorlocals", "getcoroutinelocals"];

#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// Freeing an object may do something that the program can see, so when it happens matters.
    pub has_finalisers: bool,
    /// The program may read the variables of any frame, which only generic bodies keep in full.
    pub inspects_frames: bool,
    /// Only hints: it may index with what is no `int`, or use keys whose hash is not plain.
    pub makes_odd_indices: bool,
    pub makes_odd_keys: bool,
    /// Where the program runs text that may write any class.
    pub runs_text: Option<Site>,
}

pub fn run(program: &Program) -> Facts {
    let mut facts = Facts::default();
    let all_ops = || program.function_ids().flat_map(|id| instructions(program[id].code)).map(|(_, inst)| &inst.op);
    // A stream in memory is closed when it dies, which an override of `close` could see.
    facts.has_finalisers = all_ops().any(|op| matches!(op, Op::Import { module, .. } if module == "io"))
        && all_ops().any(|op| matches!(op, Op::StoreName(name, _) | Op::SetAttr { name, .. } if name == "close"));
    let are_managers_finished = leaves_managers_to_with(program, all_ops());
    for id in program.function_ids() {
        let function = &program[id];
        facts.has_finalisers |=
            cleans_up_when_dropped(function) && !(are_managers_finished && is_context_manager(program, function));
        facts.has_finalisers |= function.code.constants.values().any(|text| *text == Constant::Str("__del__".into()));
        for (point, inst) in instructions(function.code) {
            match &inst.op {
                Op::Import { module, level, .. } => {
                    let name = program.absolute_name(function.module, module, *level);
                    facts.has_finalisers |=
                        !INERT_MODULES.contains(&name.as_str()) && program.module_named(&name).is_none();
                }
                Op::LoadGlobal(name) | Op::LoadName(name) if name == "exec" || name == "eval" => {
                    facts.has_finalisers = true;
                    facts.runs_text.get_or_insert(Site { function: id, point });
                }
                Op::LoadGlobal(name) if name == "open" && is_called_for_with(function, point) => {}
                // `re.compile` is not the built-in.
                Op::GetAttr { name, .. } | Op::LoadMethod { name, .. }
                    if ["compile", "eval"].contains(&name.as_str()) => {}
                op => {
                    let name = name_in(op).unwrap_or_default();
                    let is_defined_here = matches!(op, Op::StoreName(..)) && name != "__del__";
                    facts.has_finalisers |= ROUTES_TO_FINALISERS.contains(&name) && !is_defined_here;
                    facts.makes_odd_indices |= ROUTES_TO_ODD_INDICES.contains(&name);
                    facts.makes_odd_keys |= ROUTES_TO_ODD_KEYS.contains(&name);
                    facts.inspects_frames |= FRAME_INSPECTORS.contains(&name);
                }
            }
        }
    }
    facts
}

/// Whether the value loaded here is only called, for a `with` statement. A file that is opened so is closed by it.
fn is_called_for_with(function: &Function, point: Point) -> bool {
    let (block, index) = function.flow.locate(point);
    let [load, later @ ..] = &function.code.graph[block].insts[index..] else { return false };
    let touches_it = |inst: &Inst| {
        let mut touches = false;
        inst.for_each_access(|register, _| touches |= Some(register) == load.dst);
        touches
    };
    let mut from_use = later.iter().skip_while(|inst| !touches_it(inst)).map(|inst| (&inst.op, inst.dst));
    let is_temporary = |register: Reg| register.index() >= function.code.locals.len();
    matches!(
        (from_use.next(), from_use.next()),
        (Some((Op::Call { callee: Operand::Take(callee), .. }, Some(file))), Some((Op::Intrinsic(Intrinsic::EnterMethod, entered), _)))
            if Some(*callee) == load.dst && is_temporary(file) && entered[..] == [Operand::Use(file)]
    )
}

/// Whether the function may call something that needs its frame, whole and real.
pub fn reads_own_frame(function: &Function) -> bool {
    instructions(function.code).any(|(_, inst)| match &inst.op {
        Op::LoadGlobal(name) => FRAME_READERS.contains(&name.as_str()),
        op => name_in(op).is_some_and(|name| name == "_getframe" || name == "currentframe"),
    })
}

/// A generator that is dropped while suspended in a `try` or `with` runs its handlers.
fn cleans_up_when_dropped(function: &Function) -> bool {
    let mut guarded = function.code.graph.iter().filter(|(_, block)| block.head.handler.is_some());
    matches!(function.code.kind, CodeKind::Coroutine | CodeKind::AsyncGenerator)
        || guarded.any(|(_, block)| block.insts.iter().any(|inst| matches!(inst.op, Op::Yield(_) | Op::Delegate(_))))
}

/// Whether `contextmanager` is the library's, and only `with` statements can start what it makes.
fn leaves_managers_to_with<'p>(program: &Program, ops: impl Iterator<Item = &'p Op>) -> bool {
    let mut previous = None;
    for op in ops {
        let is_imported = matches!(previous.replace(op), Some(Op::ImportFrom { name, .. }) if name == "contextmanager");
        let is_amiss = match op {
            Op::StoreGlobal(name, _) | Op::StoreName(name, _) | Op::SetAttr { name, .. } => {
                name == "contextmanager" && !is_imported
            }
            _ => name_in(op).is_some_and(|name| ["__enter__", "__wrapped__", "enter_context"].contains(&name)),
        };
        if is_amiss {
            return false;
        }
    }
    program.module_named("contextlib").is_none()
}

/// Whether the generator is decorated by `contextmanager`, and yields once. A `with` statement runs it to its end.
fn is_context_manager(program: &Program, function: &Function) -> bool {
    let suspensions = instructions(function.code).filter(|(_, inst)| matches!(inst.op, Op::Yield(_) | Op::Delegate(_)));
    let (&[(point, Inst { op: Op::Yield(_), .. })], Some(definition)) =
        (&suspensions.collect::<Vec<_>>()[..], &function.definition)
    else {
        return false;
    };
    let outer = &program[definition.site.function];
    let (block, index) = outer.flow.locate(definition.site.point);
    let (before, [made, Inst { op: Op::Call { callee, arguments, .. }, .. }, ..]) =
        outer.code.graph[block].insts.split_at(index)
    else {
        return false;
    };
    let decorator = before.iter().rfind(|inst| inst.dst.map(Operand::Take) == Some(*callee));
    function.code.kind == CodeKind::Generator
        && function.flow.depth(function.flow.locate(point).0) == 0
        && arguments[..] == *made.dst.map(Operand::Take).as_slice()
        && decorator.is_some_and(|inst| name_in(&inst.op) == Some("contextmanager"))
}

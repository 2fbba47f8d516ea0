//! Reads from a module's core IR what it may import, and whether it can reach the eval library.

use nilpy_ir::core::{Code, CodeKind, CompareOp, Constant, Core, Inst, Module, Op, Operand, Terminator};
use nilpy_ir::graph::{BlockId, Vocabulary};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// Names that make native code import a module of the library.
const IMPLIED_BY_ATTRIBUTE: [(&str, &str); 1] = [("strptime", "_strptime")];
/// How the names of the codecs start that only the library has.
const LIBRARY_CODECS: [&str; 12] =
    ["cp12", "cp4", "cp8", "windows-12", "iso-8859-", "iso8859", "koi8", "mac_", "mac-", "idna", "punycode", "utf-7"];

#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    pub imports: Vec<Import>,
    pub needs_eval: bool,
    /// It may reach a native module that it does not import by name.
    pub needs_modules: bool,
    /// It touches `sys.path`, `sys.modules` or `sys.meta_path`, so it may import what no search here finds.
    pub steers_imports: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Import {
    pub module: String,
    pub level: u32,
    /// What `from` takes, which may be submodules.
    pub names: Vec<String>,
    pub line: u32,
    pub column: u32,
    pub in_function: bool,
    /// The qualified name of the code that it is in.
    pub within: String,
    pub in_try: bool,
    /// It is an `import` statement that its module or function cannot end without running.
    pub is_certain: bool,
}

pub fn scan(module: &Module) -> Scan {
    let mut scan = Scan::default();
    let own_globals: FxHashSet<_> =
        module.codes[module.body].graph.iter().flat_map(|(_, block)| &block.insts).filter_map(stored_global).collect();
    for code in module.codes.values() {
        let live = reachable(code, module.name == "__main__", None);
        for (id, block) in code.graph.iter().filter(|(id, _)| live[id.index()]) {
            // What each register was last loaded by name as.
            let mut loaded = FxHashMap::default();
            for inst in &block.insts {
                let name_of = |operand: Operand| loaded.get(&operand.register()?).copied().flatten();
                if let Some(import) = import_of(code, inst, name_of) {
                    let in_try = block.head.handler.is_some();
                    let is_certain =
                        import.is_certain && !in_try && is_unavoidable(code, module.name == "__main__", id);
                    scan.imports.push(Import { in_try, is_certain, ..import });
                }
                let name = loaded_name(&inst.op);
                scan.needs_modules |=
                    matches!(name, Some("__import__" | "__builtins__" | "builtins" | "builtin_module_names"));
                let owner = inst.op.operands().first().map(|&object| name_of(object));
                match (owner, name) {
                    (None, Some(name @ ("eval" | "exec" | "compile"))) => {
                        scan.needs_eval |= !own_globals.contains(name)
                    }
                    (Some(Some("builtins" | "__builtins__")), Some("eval" | "exec" | "compile")) => {
                        scan.needs_eval = true
                    }
                    (Some(Some("sys")), Some("path" | "modules" | "meta_path")) => scan.steers_imports = true,
                    _ => {}
                }
                loaded.extend(inst.dst.map(|dst| (dst, name)));
            }
        }
        let texts = || code.constants.values().filter_map(text);
        // These codecs and handlers know the names of characters.
        scan.needs_modules |= texts().any(|text| text.ends_with("escape") || text == "namereplace");
        scan.needs_eval |= texts().any(|text| text == "eval" || text == "exec");
        if texts()
            .any(|text| text.len() < 16 && LIBRARY_CODECS.iter().any(|codec| text.to_lowercase().starts_with(codec)))
        {
            scan.imports.push(Import { module: "encodings".into(), in_function: true, ..Import::default() });
        }
    }
    scan
}

/// Every global, attribute and module that the code reads.
pub fn used_names(module: &Module) -> impl Iterator<Item = &str> {
    let blocks = module.codes.values().flat_map(|code| code.graph.iter());
    blocks.flat_map(|(_, block)| &block.insts).filter_map(|inst| loaded_name(&inst.op))
}

fn text(constant: &Constant) -> Option<&str> {
    if let Constant::Str(text) = constant { Some(text) } else { None }
}

fn constant_text(code: &Code, operand: Operand) -> Option<&str> {
    if let Operand::Constant(id) = operand { text(&code.constants[id]) } else { None }
}

fn stored_global(inst: &Inst) -> Option<&str> {
    if let Op::StoreGlobal(name, _) = &inst.op { Some(name) } else { None }
}

fn loaded_name(op: &Op) -> Option<&str> {
    match op {
        Op::LoadGlobal(name) | Op::LoadName(name) => Some(name),
        Op::GetAttr { name, .. } | Op::LoadMethod { name, .. } | Op::ImportFrom { name, .. } => Some(name),
        Op::Import { module, .. } => Some(module),
        _ => None,
    }
}

fn import_of<'c>(code: &'c Code, inst: &'c Inst, name_of: impl Fn(Operand) -> Option<&'c str>) -> Option<Import> {
    let (line, column) = (inst.location.line, inst.location.column);
    let here = || Import {
        line,
        column,
        in_function: !matches!(code.kind, CodeKind::Module | CodeKind::Class),
        within: code.qualified_name.to_string(),
        ..Import::default()
    };
    match &inst.op {
        Op::Import { module, names, level } => {
            let names = names.iter().flatten().map(ToString::to_string).collect();
            Some(Import { module: module.to_string(), level: *level, names, is_certain: true, ..here() })
        }
        Op::Call { callee, arguments, .. } if matches!(name_of(*callee)?, "import_module" | "__import__") => {
            let name = constant_text(code, *arguments.first()?)?;
            let module = name.trim_start_matches('.');
            Some(Import { module: module.into(), level: (name.len() - module.len()) as u32, ..here() })
        }
        op => {
            let (_, module) =
                IMPLIED_BY_ATTRIBUTE.into_iter().find(|(attribute, _)| Some(*attribute) == loaded_name(op))?;
            Some(Import { module: module.into(), in_function: true, ..here() })
        }
    }
}

/// The blocks that can run, if `avoided` does not.
fn reachable(code: &Code, is_main: bool, avoided: Option<BlockId>) -> Vec<bool> {
    let mut is_reached = vec![false; code.graph.len()];
    let mut pending = vec![BlockId::ENTRY];
    while let Some(id) = pending.pop() {
        if Some(id) != avoided && !std::mem::replace(&mut is_reached[id.index()], true) {
            let block = &code.graph[id];
            let is_decided =
                matches!(block.end.kind, Terminator::Branch { .. }) && is_false(code, &block.insts, is_main);
            pending.extend(Core::successors(&block.end).into_iter().skip(usize::from(is_decided)));
            pending.extend(Core::side_successor(&block.head));
        }
    }
    is_reached
}

/// Whether the block ends by testing `TYPE_CHECKING`, or `__name__ == "__main__"` outside the main module.
fn is_false(code: &Code, insts: &[Inst], is_main: bool) -> bool {
    match insts {
        [.., name, Inst { op: Op::Compare { op: CompareOp::Equal, right, .. }, .. }, _] => {
            !is_main && loaded_name(&name.op) == Some("__name__") && constant_text(code, *right) == Some("__main__")
        }
        [.., name, Inst { op: Op::Truth { negated: false, .. }, .. }] => loaded_name(&name.op) == Some("TYPE_CHECKING"),
        _ => false,
    }
}

fn is_unavoidable(code: &Code, is_main: bool, block: BlockId) -> bool {
    let without = reachable(code, is_main, Some(block));
    !code.graph.iter().any(|(id, block)| without[id.index()] && matches!(block.end.kind, Terminator::Return(_)))
}

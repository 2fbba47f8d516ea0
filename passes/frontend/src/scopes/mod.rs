//! Finds the scopes of a module, and what each name in them refers to.

mod collect;
mod resolve;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use la_arena::{Arena, Idx};
use rustc_hash::{FxBuildHasher, FxHashMap};
use rustpython_parser::ast::{self, Expr};
use rustpython_parser::text_size::TextRange;
use smol_str::{SmolStr, format_smolstr};

use crate::Options;
use crate::error::Result;
use crate::syntax::Tree;
use crate::syntax::walk::ComprehensionKind;

pub type ScopeId = Idx<Scope>;

pub const CLASS_CELL: &str = "__class__";

pub struct Scopes {
    /// Parents come before their children.
    pub all: Arena<Scope>,
    pub module: ScopeId,
    by_range: FxHashMap<TextRange, ScopeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Class,
    /// A `def` or a `lambda`.
    Function,
    Comprehension(ComprehensionKind),
}

pub struct Scope {
    pub kind: ScopeKind,
    pub name: SmolStr,
    pub qualified_name: SmolStr,
    pub parent: Option<ScopeId>,
    pub children: Vec<ScopeId>,
    /// The class for which private names are mangled.
    class_name: Option<SmolStr>,
    /// In order of first mention.
    pub symbols: IndexMap<SmolStr, Symbol, FxBuildHasher>,
    /// What it, or a scope inside it, takes from the functions around it.
    pub captures: BTreeSet<SmolStr>,
    pub is_generator: bool,
    pub is_coroutine: bool,
    pub has_annotations: bool,
    pub has_class_cell: bool,
    /// It could tell if it had no frame of its own.
    looks_at_frame: bool,
    /// What a generator expression is passed to.
    pub consumer: Option<Consumer>,
    /// A comprehension that runs in its parent's frame.
    pub is_inlined: bool,
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub binding: Binding,
    pub is_parameter: bool,
    /// `:=` can change it in the middle of an expression.
    pub is_walrus_target: bool,
    is_positional: bool,
    is_assigned: bool,
    is_used: bool,
    is_annotated: bool,
    is_loop_variable: bool,
    declaration: Option<(Declaration, TextRange)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Declaration {
    Global,
    Nonlocal,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Binding {
    Local,
    /// A local that another frame shares.
    Cell,
    /// A variable of an enclosing function.
    Free,
    DeclaredGlobal,
    /// Bound in no function around it.
    #[default]
    Global,
}

/// A call that runs a generator expression to its end, or to its answer, and then drops it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    Sum,
    Min,
    Max,
    Next,
    Any,
    All,
    List,
    Tuple,
    Set,
    Sorted,
    /// The method of a string literal.
    Join,
}

impl Consumer {
    const BUILTINS: [(&'static str, Self); 10] = [
        ("next", Self::Next),
        ("sum", Self::Sum),
        ("min", Self::Min),
        ("max", Self::Max),
        ("any", Self::Any),
        ("all", Self::All),
        ("list", Self::List),
        ("tuple", Self::Tuple),
        ("set", Self::Set),
        ("sorted", Self::Sorted),
    ];

    fn of(tree: &Tree, call: &ast::ExprCall) -> Option<Self> {
        let [Expr::GeneratorExp(_), others @ ..] = &call.args[..] else { return None };
        let consumer = match &*call.func {
            Expr::Name(callee) => Self::BUILTINS.iter().find(|(name, _)| *name == callee.id.as_str())?.1,
            Expr::Attribute(method) if &method.attr == "join" && tree.string(&method.value).is_some() => Self::Join,
            _ => return None,
        };
        let only =
            |names: &[&str]| call.keywords.iter().all(|it| it.arg.as_deref().is_some_and(|it| names.contains(&it)));
        let is_supported = match (consumer, others) {
            (Self::Sum, [Expr::Constant(start)]) => only(&[]) && (start.value.is_int() || start.value.is_float()),
            (Self::Min | Self::Max, []) => only(&["default"]),
            (Self::Next, [default]) => only(&[]) && !default.is_starred_expr(),
            (Self::Sorted, []) => only(&["key", "reverse"]),
            _ => others.is_empty() && only(&[]),
        };
        is_supported.then_some(consumer)
    }

    pub fn builtin_name(self) -> Option<&'static str> {
        Self::BUILTINS.iter().find(|(_, consumer)| *consumer == self).map(|(name, _)| *name)
    }
}

pub fn analyse(tree: &Tree, options: Options) -> Result<Scopes> {
    let mut scopes = collect::collect(tree, options)?;
    if options.fuse {
        resolve::choose_inlined(&mut scopes);
    }
    resolve::resolve(&mut scopes)?;
    Ok(scopes)
}

impl Scopes {
    /// The scope of the definition or comprehension that covers the range.
    pub fn at(&self, range: TextRange) -> ScopeId {
        self.by_range[&range]
    }

    /// The scope, and those around it.
    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.all[scope].parent)
    }

    /// Whether nothing in this module hides the built-in from the scope. Other modules still can.
    pub fn means_builtin(&self, scope: ScopeId, name: &str) -> bool {
        let mut symbols = self.outwards(scope).filter_map(|scope| self.all[scope].symbols.get(name));
        symbols.all(|symbol| !symbol.is_bound() && symbol.declaration.is_none())
    }
}

impl Scope {
    /// Gives `__name` its class's prefix.
    pub fn mangle(&self, name: &str) -> SmolStr {
        let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        match self.class_name.as_ref().map(|class| class.trim_start_matches('_')) {
            Some(class) if is_private && !class.is_empty() => format_smolstr!("_{class}{name}"),
            _ => name.into(),
        }
    }

    pub fn binding(&self, name: &str) -> Binding {
        self.symbols.get(name).map_or(Binding::Global, |symbol| symbol.binding)
    }

    /// Whether its variables are registers, and no namespace.
    pub fn is_function_like(&self) -> bool {
        matches!(self.kind, ScopeKind::Function | ScopeKind::Comprehension(_))
    }
}

impl Symbol {
    /// Whether it is a positional parameter that keeps its value, and so can be the first argument of `super`.
    pub fn is_receiver(&self) -> bool {
        self.is_positional && !self.is_assigned
    }

    fn is_bound(&self) -> bool {
        self.is_assigned || self.is_parameter
    }

    fn is_declared(&self, wanted: Declaration) -> bool {
        self.declaration.is_some_and(|(declaration, _)| declaration == wanted)
    }
}

//! An index of the user's modules: who defines what, and where. It holds only what the source says outright.

use std::ops::Index;

use indexmap::IndexMap;
use nilpy_ir::core::{Code, CodeId, CodeKind, Constant, FrameIntrinsic, Inst, LocalKind, Location, Module};
use nilpy_ir::core::{Op, Operand, Point, Reg};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::flow::Flow;

pub type Name = egg::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u32);

/// Names a code of any of the user's modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

/// Names a `class` statement, by its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(FunctionId);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn as_class(self) -> ClassId {
        ClassId(self)
    }
}

impl ClassId {
    pub fn body(self) -> FunctionId {
        self.0
    }
}

/// One instruction of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: FunctionId,
    pub point: Point,
}

/// A module to optimise, with its place in the executable's table of modules.
#[derive(Clone, Copy)]
pub struct UserModule<'p> {
    pub index: u32,
    pub core: &'p Module,
    pub is_package: bool,
}

pub struct Function<'p> {
    pub module: ModuleId,
    pub code_id: CodeId,
    pub code: &'p Code,
    pub flow: Flow,
    pub definition: Option<Definition<'p>>,
    /// The class in whose body it is defined.
    pub class: Option<ClassId>,
    pub nested: Vec<FunctionId>,
    /// What a class body binds and annotates.
    pub stored_names: Vec<Name>,
    pub annotated_names: Vec<Name>,
    /// It mentions an annotation that makes a name no ordinary field of a dataclass.
    pub has_pseudo_fields: bool,
}

/// The instruction that makes a function.
pub struct Definition<'p> {
    pub site: Site,
    pub defaults: &'p [Operand],
    pub keyword_defaults: &'p [(smol_str::SmolStr, Operand)],
    pub captures: &'p [Reg],
    pub once: bool,
}

#[derive(Default)]
struct Globals<'p> {
    /// How many instructions bind each name, in the module's body and elsewhere.
    stores: IndexMap<Name, (u32, u32), FxBuildHasher>,
    reassigned: Vec<Name>,
    star_imports: Vec<&'p str>,
}

pub struct Program<'p> {
    modules: Vec<UserModule<'p>>,
    first_functions: Vec<u32>,
    functions: Vec<Function<'p>>,
    globals: Vec<Globals<'p>>,
    by_name: FxHashMap<&'p str, ModuleId>,
    /// The bodies of `class` statements that run once.
    classes_made_once: FxHashSet<FunctionId>,
    roots: Option<Vec<FunctionId>>,
}

impl<'p> Program<'p> {
    pub fn new(modules: &[UserModule<'p>]) -> Self {
        let mut program = Self {
            modules: modules.to_vec(),
            first_functions: Vec::new(),
            functions: Vec::new(),
            globals: modules.iter().map(|_| Globals::default()).collect(),
            by_name: modules.iter().zip(0..).map(|(module, id)| (module.core.name.as_str(), ModuleId(id))).collect(),
            classes_made_once: FxHashSet::default(),
            roots: None,
        };
        for (module, id) in modules.iter().zip(0..) {
            program.first_functions.push(program.functions.len() as u32);
            program.functions.extend(module.core.codes.iter().map(|(code_id, code)| Function {
                module: ModuleId(id),
                code_id,
                code,
                flow: Flow::new(code),
                definition: None,
                class: None,
                nested: Vec::new(),
                stored_names: Vec::new(),
                annotated_names: Vec::new(),
                has_pseudo_fields: code.kind == CodeKind::Class && mentions_pseudo_field(code),
            }));
        }
        for id in program.function_ids() {
            program.scan(id);
        }
        for globals in &mut program.globals {
            let reassigned = globals.stores.iter().filter(|&(_, &(in_body, elsewhere))| in_body > 1 && elsewhere == 0);
            globals.reassigned = reassigned.map(|(&name, _)| name).collect();
        }
        program
    }

    /// A module of the library on its own, of which only the functions with these qualified names are hot.
    pub fn of_library(module: UserModule<'p>, hot: &[String]) -> Self {
        let program = Self::new(&[module]);
        let is_hot = |&id: &FunctionId| hot.iter().any(|name| program[id].code.qualified_name == name);
        Self { roots: Some(program.function_ids().filter(is_hot).collect()), ..program }
    }

    /// In a module of the library, the functions that the user's code is expected to call.
    pub fn roots(&self) -> Option<&[FunctionId]> {
        self.roots.as_deref()
    }

    /// Every global and attribute that the code reads.
    pub fn used_names(&self) -> FxHashSet<&'p str> {
        self.functions
            .iter()
            .flat_map(|function| instructions(function.code))
            .filter_map(|(_, inst)| name_in(&inst.op))
            .collect()
    }

    fn scan(&mut self, id: FunctionId) {
        let (module, code) = (self[id].module, self[id].code);
        let (mut imported, mut annotations) = (None, None);
        for (point, inst) in instructions(code) {
            let globals = &mut self.globals[module.0 as usize];
            let function = &mut self.functions[id.index()];
            match &inst.op {
                Op::StoreGlobal(name, _) => {
                    let (in_body, elsewhere) = globals.stores.entry(name.as_str().into()).or_default();
                    let repeats = function.flow.depth(function.flow.locate(point).0) > 0;
                    *(if code.kind == CodeKind::Module { in_body } else { elsewhere }) += if repeats { 2 } else { 1 };
                }
                Op::StoreName(name, _) => function.stored_names.push(name.as_str().into()),
                Op::LoadName(name) if name == "__annotations__" => annotations = inst.dst,
                &Op::SetItem { object, index: Operand::Constant(key), .. }
                    if object.register() == annotations.take() =>
                {
                    if let Constant::Str(name) = &code.constants[key] {
                        function.annotated_names.push(name.as_str().into());
                    }
                }
                Op::Import { module, .. } => imported = Some(module.as_str()),
                Op::FrameIntrinsic(FrameIntrinsic::ImportStar, _) => globals.star_imports.extend(imported),
                Op::MakeClass { name, once: true, .. } => {
                    let is_body =
                        |body: &FunctionId| self[*body].code.kind == CodeKind::Class && self[*body].code.name == *name;
                    let body = self[id].nested.iter().copied().rfind(is_body);
                    self.classes_made_once.extend(body);
                }
                Op::MakeFunction { code: made, defaults, keyword_defaults, captures, once, .. } => {
                    let made = self.function_of(module, *made);
                    self.functions[id.index()].nested.push(made);
                    let function = &mut self.functions[made.index()];
                    let site = Site { function: id, point };
                    function.definition = Some(Definition { site, defaults, keyword_defaults, captures, once: *once });
                    function.class = (code.kind == CodeKind::Class).then_some(ClassId(id));
                }
                _ => {}
            }
        }
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    pub fn function_of(&self, module: ModuleId, code: CodeId) -> FunctionId {
        FunctionId(self.first_functions[module.0 as usize] + code.into_raw().into_u32())
    }

    pub fn module(&self, id: ModuleId) -> &'p Module {
        self.modules[id.0 as usize].core
    }

    /// The module's place in the executable's table.
    pub fn module_index(&self, id: ModuleId) -> u32 {
        self.modules[id.0 as usize].index
    }

    pub fn module_named(&self, name: &str) -> Option<ModuleId> {
        self.by_name.get(name).copied()
    }

    pub fn absolute_name(&self, importer: ModuleId, name: &str, level: u32) -> String {
        let importer = &self.modules[importer.0 as usize];
        let mut parts: Vec<&str> = importer.core.name.split('.').collect();
        let kept = (parts.len() + usize::from(importer.is_package)).saturating_sub(level as usize);
        parts.truncate(if level == 0 { 0 } else { kept });
        parts.extend(Some(name).filter(|name| !name.is_empty()));
        parts.join(".")
    }

    pub fn binds_global(&self, module: ModuleId, name: Name) -> bool {
        self.globals[module.0 as usize].stores.contains_key(&name)
    }

    /// The globals that the module's body binds in several places or in a loop, and nothing else binds.
    pub fn reassigned_globals(&self, module: ModuleId) -> &[Name] {
        &self.globals[module.0 as usize].reassigned
    }

    pub fn star_imports(&self, module: ModuleId) -> &[&'p str] {
        &self.globals[module.0 as usize].star_imports
    }

    pub fn is_made_once(&self, class: ClassId) -> bool {
        self.classes_made_once.contains(&class.body())
    }

    pub fn instruction(&self, site: Site) -> Option<&'p Inst> {
        let (block, index) = self[site.function].flow.locate(site.point);
        self[site.function].code.graph[block].insts.get(index)
    }

    pub fn location(&self, site: Site) -> Location {
        let (block, _) = self[site.function].flow.locate(site.point);
        self.instruction(site).map_or(self[site.function].code.graph[block].end.location, |inst| inst.location)
    }
}

impl<'p> Index<FunctionId> for Program<'p> {
    type Output = Function<'p>;

    fn index(&self, id: FunctionId) -> &Function<'p> {
        &self.functions[id.index()]
    }
}

impl Function<'_> {
    /// The parameter that a keyword argument of that name binds.
    pub fn parameter_named(&self, name: &str) -> Option<u32> {
        let parameters = self.code.parameters;
        let mut by_keyword = parameters.positional_only..parameters.positional + parameters.keyword_only;
        by_keyword.find(|&index| self.code.locals[index as usize].name == name)
    }

    /// The registers that hold the closure's cells, in its order.
    pub fn captured(&self) -> impl Iterator<Item = Reg> {
        let locals = self.code.locals.iter().zip(0..);
        locals.filter(|(local, _)| local.kind == LocalKind::Captured).map(|(_, index)| Reg(index))
    }

    pub fn closure_index(&self, register: Reg) -> usize {
        self.captured().take_while(|&captured| captured != register).count()
    }

    /// Whether its typed body can be entered from its generic one.
    pub fn takes_frame(&self) -> bool {
        self.code.kind != CodeKind::Function || self.flow.has_loop()
    }

    pub fn is_defined_once(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| definition.once)
    }
}

fn mentions_pseudo_field(code: &Code) -> bool {
    let names = instructions(code).filter_map(|(_, inst)| match &inst.op {
        Op::LoadName(name) | Op::GetAttr { name, .. } => Some(name),
        _ => None,
    });
    let texts = code
        .constants
        .values()
        .filter_map(|constant| if let Constant::Str(text) = constant { Some(text) } else { None });
    names.chain(texts).any(|text| ["ClassVar", "InitVar", "KW_ONLY"].iter().any(|marker| text.contains(marker)))
}

/// Every instruction of a code, with its point.
pub fn instructions(code: &Code) -> impl Iterator<Item = (Point, &Inst)> {
    let slots = code.graph.iter().flat_map(|(_, block)| block.insts.iter().map(Some).chain([None]));
    slots.zip(0..).filter_map(|(inst, point)| Some((Point(point), inst?)))
}

/// The value of an integer constant, if it is well within 128 bits.
pub fn integer_of(constant: &Constant) -> Option<i128> {
    match constant {
        Constant::Int(value) => Some(i128::from(*value)),
        Constant::BigInt(bytes) if bytes.len() < 16 => {
            let mut extended = [if bytes.last()? & 0x80 == 0 { 0 } else { 0xff }; 16];
            extended[..bytes.len()].copy_from_slice(bytes);
            Some(i128::from_le_bytes(extended))
        }
        _ => None,
    }
}

pub fn name_in(op: &Op) -> Option<&str> {
    match op {
        Op::LoadGlobal(name)
        | Op::LoadName(name)
        | Op::StoreName(name, _)
        | Op::GetAttr { name, .. }
        | Op::SetAttr { name, .. }
        | Op::LoadMethod { name, .. }
        | Op::ImportFrom { name, .. } => Some(name),
        _ => None,
    }
}

//! The form in which an executable carries its core IR. Each layer is decoded only when the runtime needs it: the list
//! of modules at the start, a module at its import, a code's outline at its `def`, and its graph at its first call.

use std::borrow::Cow;

use la_arena::{Idx, RawIdx};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::core::{
    self, CodeKind, Constant, End, Head, InlinedScope, Inst, Local, Location, Op, Operand, Parameters, Reg,
};
use crate::graph::{Block, Graph};

#[derive(Default, Serialize, Deserialize)]
pub struct Program<'a> {
    /// The main module comes first.
    #[serde(borrow)]
    pub modules: Vec<Module<'a>>,
    /// The address of each native module's definition.
    pub native_modules: Vec<(&'a str, u64)>,
    /// What the CPython that was asked has in C, and nilpy lacks.
    pub missing_modules: Vec<&'a str>,
    /// `sys.prefix` and `sys.path` when the program was built.
    pub prefix: &'a str,
    pub search_path: Vec<&'a str>,
    /// The optimiser's tables.
    pub typed: &'a [u8],
    /// Run in the checking mode.
    pub is_checked: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Module<'a> {
    pub name: &'a str,
    /// For a namespace package, its folder.
    pub path: &'a str,
    pub is_package: bool,
    /// Compressed with DEFLATE.
    pub source: &'a [u8],
    /// An encoded [`Codes`]; empty if the eval library is to compile the source.
    pub codes: &'a [u8],
    /// Where its generic bodies start among the executable's functions.
    pub first_function: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Codes<'a> {
    #[serde(borrow)]
    pub all: Vec<Code<'a>>,
    pub body: u32,
    pub future_annotations: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Code<'a> {
    #[serde(borrow)]
    outline: Cow<'a, [u8]>,
    #[serde(borrow)]
    content: Cow<'a, [u8]>,
    /// Few are ever looked at, so these are apart.
    #[serde(borrow)]
    doc: Cow<'a, [u8]>,
    #[serde(borrow)]
    locations: Cow<'a, [u8]>,
    /// Its generic body, counted from the module's first. Without one, it is interpreted.
    pub function: Option<u32>,
}

/// What a function needs before it is called.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub name: SmolStr,
    pub qualified_name: SmolStr,
    pub kind: CodeKind,
    pub first_line: u32,
    pub parameters: Parameters,
    pub locals: Vec<Local>,
    pub register_count: u32,
    /// The attributes that it stores on its first parameter, in order.
    pub stored_attributes: Vec<SmolStr>,
}

type Content = (Vec<Constant>, Vec<InlinedScope>, Vec<(Head, Vec<Inst>, End)>);

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every length is known")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> T {
    postcard::from_bytes(bytes).expect("the bytes come from `encode`")
}

impl Codes<'static> {
    /// `has_body` says which codes have generic bodies, which are then numbered in order.
    pub fn new(module: &core::Module, has_body: impl Fn(core::CodeId) -> bool) -> Self {
        let mut numbers = 0..;
        let all = module.codes.iter().map(|(id, code)| Code::new(code, has_body(id).then(|| numbers.next()).flatten()));
        Self {
            all: all.collect(),
            body: module.body.into_raw().into_u32(),
            future_annotations: module.future_annotations,
        }
    }
}

impl Code<'_> {
    fn new(code: &core::Code, function: Option<u32>) -> Self {
        let outline = Outline {
            name: code.name.clone(),
            qualified_name: code.qualified_name.clone(),
            kind: code.kind,
            first_line: code.first_line,
            parameters: code.parameters,
            locals: code.locals.clone(),
            register_count: code.register_count,
            stored_attributes: code.stored_attributes(),
        };
        let blocks: Vec<_> = code.graph.iter().map(|(_, block)| (&block.head, &block.insts, &block.end)).collect();
        let content = (Vec::from_iter(code.constants.values()), Vec::from_iter(code.inlined_scopes.values()), blocks);
        // A line is kept as its distance from the first, and a location that repeats as nothing: both are shorter.
        let mut previous = None;
        let locations = code.locations().map(|at| Location { line: at.line.wrapping_sub(code.first_line), ..at });
        let locations: Vec<_> = locations.map(|at| (previous.replace(at) != Some(at)).then_some(at)).collect();
        let doc = encode(&code.doc.map(|doc| &code.constants[doc])).into();
        Self {
            outline: encode(&outline).into(),
            content: encode(&content).into(),
            doc,
            locations: encode(&locations).into(),
            function,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.outline == other.outline && self.content == other.content && self.doc == other.doc
    }

    pub fn outline(&self) -> Outline {
        decode(&self.outline)
    }

    pub fn doc(&self) -> Option<Constant> {
        decode(&self.doc)
    }

    /// As [`core::Code::locations`] gave them.
    pub fn locations(&self) -> Vec<Location> {
        let (first_line, mut last) = (self.outline().first_line, Location::default());
        let changes = decode::<Vec<Option<Location>>>(&self.locations).into_iter();
        changes
            .map(|change| {
                last = change.map_or(last, |at| Location { line: at.line.wrapping_add(first_line), ..at });
                last
            })
            .collect()
    }

    /// The whole code, but for its docstring and its locations.
    pub fn decode(&self) -> core::Code {
        let Outline { name, qualified_name, kind, first_line, parameters, locals, register_count, .. } = self.outline();
        let (constants, inlined_scopes, blocks): Content = decode(&self.content);
        let mut graph = Graph::default();
        for (head, insts, end) in blocks {
            graph.add(Block { head, insts, end });
        }
        let (constants, inlined_scopes) = (constants.into_iter().collect(), inlined_scopes.into_iter().collect());
        let doc = None;
        core::Code {
            name,
            qualified_name,
            kind,
            first_line,
            doc,
            parameters,
            locals,
            register_count,
            constants,
            inlined_scopes,
            graph,
        }
    }
}

impl core::Code {
    /// The attributes that it stores on its first parameter, in order. They seed the fields of a method's class.
    pub fn stored_attributes(&self) -> Vec<SmolStr> {
        let mut names = Vec::new();
        for (_, block) in self.graph.iter().filter(|_| self.parameters.positional > 0) {
            // Where a closure captures the parameter, the store is through a temporary.
            let mut copy = None;
            for inst in &block.insts {
                match &inst.op {
                    Op::SetAttr { object, name, .. } if *object == Operand::Use(Reg(0)) || Some(*object) == copy => {
                        names.extend((!names.contains(name)).then(|| name.clone()));
                    }
                    _ => {}
                }
                copy = inst.dst.filter(|_| matches!(inst.op, Op::LoadCell(Reg(0)))).map(Operand::Take);
            }
        }
        names
    }
}

/// Lets `serde` handle an arena's index.
pub(crate) mod index {
    use super::{Deserialize, Idx, RawIdx, Serialize};

    pub fn serialize<T, S: serde::Serializer>(index: &Idx<T>, to: S) -> Result<S::Ok, S::Error> {
        index.into_raw().into_u32().serialize(to)
    }

    pub fn deserialize<'de, T, D: serde::Deserializer<'de>>(from: D) -> Result<Idx<T>, D::Error> {
        u32::deserialize(from).map(|raw| Idx::from_raw(RawIdx::from_u32(raw)))
    }
}

pub(crate) mod optional_index {
    use super::{Deserialize, Idx, RawIdx, Serialize};

    pub fn serialize<T, S: serde::Serializer>(index: &Option<Idx<T>>, to: S) -> Result<S::Ok, S::Error> {
        index.map(|index| index.into_raw().into_u32()).serialize(to)
    }

    pub fn deserialize<'de, T, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Idx<T>>, D::Error> {
        Option::deserialize(from).map(|raw| raw.map(|raw| Idx::from_raw(RawIdx::from_u32(raw))))
    }
}

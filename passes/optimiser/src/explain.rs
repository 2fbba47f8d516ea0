//! Reports what the optimiser chose, and which line of the source stood in the way of something better.

use nilpy_ir::core::CodeKind;
use serde::Serialize;

use crate::inference::{self, Atom, Guesses, Place, Type};
use crate::lowerings::attributes::{Lowering, own_attributes};
use crate::lowerings::signatures::CallLowering;
use crate::program::Name;
use crate::program::{ClassId, FunctionId, Program, Site};
use crate::representation::Representation;
use crate::{Analyses, Options, UserModule};

#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub class_attributes: Vec<ClassAttribute>,
    pub classes: Vec<Class>,
    pub functions: Vec<Function>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Position {
    pub file: String,
    pub line: u32,
}

/// Why something is slower than it could be.
#[derive(Debug, Serialize)]
pub struct Cause {
    pub reason: &'static str,
    #[serde(flatten)]
    pub position: Position,
}

#[derive(Debug, Serialize)]
pub struct ClassAttribute {
    pub class: String,
    pub name: String,
    /// `copy`, `shared` or `fall-through`.
    pub lowering: &'static str,
    /// Nothing writes it, so the copy is never made.
    pub constant: bool,
    pub causes: Vec<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Class {
    pub name: String,
    /// `static-record` or `dynamic-record`.
    pub classref: &'static str,
    pub fields: Vec<Variable>,
    pub causes: Vec<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Variable {
    pub name: String,
    pub types: Vec<String>,
    /// `specialised` or `widened`.
    pub lowering: &'static str,
    pub causes: Vec<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Function {
    pub name: String,
    #[serde(flatten)]
    pub position: Position,
    /// `typed`; or why it has only its generic body: `cold`, `uncalled` or `needs-frame`.
    pub body: &'static str,
    pub parameters: Vec<Variable>,
    pub result: Variable,
}

#[derive(Debug, Serialize)]
pub struct Call {
    pub caller: String,
    #[serde(flatten)]
    pub position: Position,
    pub callees: Vec<String>,
    /// `inline`, `direct` or `helper`; for a class, `in-place` or `through-record`.
    pub lowering: &'static str,
    pub causes: Vec<Cause>,
}

pub fn explain(modules: &[UserModule], options: &Options) -> Explanation {
    let program = Program::new(modules);
    let guesses = inference::run(&program);
    let report = Report {
        program: &program,
        guesses: &guesses,
        analyses: &Analyses::new(&guesses, crate::facts::run(&program), options, 0),
    };
    let functions =
        program.function_ids().filter(|&id| !matches!(program[id].code.kind, CodeKind::Module | CodeKind::Class));
    let mut functions: Vec<Function> =
        functions.filter(|&id| program[id].definition.is_some()).map(|id| report.function(id)).collect();
    let mut calls: Vec<Call> = program.function_ids().flat_map(|id| report.calls(id)).collect();
    functions.sort_by_key(|function| (function.position.file.clone(), function.position.line));
    calls.sort_by_key(|call| (call.position.file.clone(), call.position.line));
    Explanation {
        class_attributes: guesses.classes.keys().flat_map(|&class| report.class_attributes(class)).collect(),
        classes: guesses.classes.keys().map(|&class| report.class(class)).collect(),
        functions,
        calls,
    }
}

struct Report<'a> {
    program: &'a Program<'a>,
    guesses: &'a Guesses<'a>,
    analyses: &'a Analyses,
}

impl Report<'_> {
    fn name(&self, function: FunctionId) -> String {
        self.program[function].code.qualified_name.to_string()
    }

    fn position(&self, function: FunctionId, line: u32) -> Position {
        Position { file: self.program.module(self.program[function].module).path.clone(), line }
    }

    fn cause(&self, reason: &'static str, site: Site) -> Cause {
        Cause { reason, position: self.position(site.function, self.program.location(site).line) }
    }

    fn class_attributes(&self, class: ClassId) -> Vec<ClassAttribute> {
        let names: indexmap::IndexSet<_> = own_attributes(self.guesses, class).collect();
        let describe = |name: Name| {
            let attribute = self.analyses.attributes.of(self.guesses, class, name)?;
            let on_class = attribute.usage.class_write.map(|site| self.cause("this may write it on a class", site));
            let on_instance =
                attribute.usage.instance_write.map(|site| self.cause("this may write it on an instance", site));
            let (lowering, causes) = match attribute.lowering {
                Lowering::Constant | Lowering::Copy => ("copy", Vec::new()),
                Lowering::Shared => ("shared", Vec::from_iter(on_class)),
                Lowering::FallThrough => ("fall-through", on_class.into_iter().chain(on_instance).collect()),
            };
            let constant = attribute.lowering == Lowering::Constant;
            Some(ClassAttribute { class: self.name(class.body()), name: name.to_string(), lowering, constant, causes })
        };
        names.into_iter().filter_map(describe).collect()
    }

    fn class(&self, class: ClassId) -> Class {
        let (body, shape) = (class.body(), self.analyses.shapes.0.get(&class));
        let is_static = self.analyses.classrefs.static_records.contains(&class);
        let reason = match (is_static, shape) {
            (false, _) => Some("this `class` statement, or that of a base, may run more than once"),
            (_, None) => {
                Some("its fields are found at run time: it has a base from a library, or intercepts attribute access")
            }
            _ => None,
        };
        let field = |&name: &Name| {
            let place = Place::Field(class, name);
            let representation = Representation::of(self.guesses, self.guesses.of(place));
            (self.guesses.of(place) != Type::NEVER).then(|| self.variable(name.as_str(), place, representation))
        };
        Class {
            name: self.name(body),
            classref: if is_static { "static-record" } else { "dynamic-record" },
            fields: shape.iter().flat_map(|shape| &shape.fields).filter_map(field).collect(),
            causes: Vec::from_iter(
                reason
                    .map(|reason| Cause { reason, position: self.position(body, self.program[body].code.first_line) }),
            ),
        }
    }

    fn variable(&self, name: &str, place: Place, representation: Representation) -> Variable {
        let atoms = self.guesses.atoms(self.guesses.of(place));
        let types: indexmap::IndexSet<String> = atoms.iter().map(|&atom| self.type_name(atom)).collect();
        let is_widened = representation == Representation::Variant;
        let reason = if atoms.contains(&Atom::Unknown) {
            "a value of unknown type gets there from here"
        } else {
            "a second type gets there from here"
        };
        let cause = self.guesses.widened_at(place).filter(|_| is_widened).map(|site| self.cause(reason, site));
        Variable {
            name: name.into(),
            types: types.into_iter().collect(),
            lowering: if is_widened { "widened" } else { "specialised" },
            causes: Vec::from_iter(cause),
        }
    }

    fn type_name(&self, atom: Atom) -> String {
        use Atom::*;
        String::from(match atom.general() {
            Instance(class) => return self.name(class.body()),
            Class(class) => return format!("type[{}]", self.name(class.body())),
            Unknown | Unset | Library(_) | Sequence(_) | Mapping(_) | Super(_) => "unknown",
            None => "None",
            NotImplemented => "NotImplemented",
            Bool | Flag(_) => "bool",
            Int | Literal(_) => "int",
            Word => "unsigned 64-bit int",
            Big => "big int",
            Float => "float",
            Complex => "complex",
            Str | Text(_) => "str",
            Bytes => "bytes",
            ByteArray => "bytearray",
            Range => "range",
            Slice => "slice",
            List(_) => "list",
            Record(..) | Tuple(_) => "tuple",
            Dict(_) => "dict",
            Set(_) => "set",
            FrozenSet(_) => "frozenset",
            Array(_) => "array",
            Generator(_) => "generator",
            Module(_) => "module",
            Method(_) | NativeMethod(..) => "method",
            Function(_) | Property(_) | ClassMethod(_) | StaticMethod(_) | Wrapper(_) => "function",
        })
    }

    fn function(&self, id: FunctionId) -> Function {
        let (code, heat) = (self.program[id].code, &self.analyses.heat);
        let natural = |place| Representation::of(self.guesses, self.guesses.of(place));
        let parameter = |index: u32| {
            let place = Place::Parameter(id, index);
            let chosen = self.analyses.signatures.parameters.get(&id).map(|all| all[index as usize]);
            self.variable(&code.locals[index as usize].name, place, chosen.unwrap_or(natural(place)))
        };
        let result = if code.kind == CodeKind::Generator { Place::Yielded(id) } else { Place::Returned(id) };
        Function {
            name: self.name(id),
            position: self.position(id, code.first_line),
            body: match () {
                () if heat.has_typed_body(id) => "typed",
                () if heat.is_typeable(id) => "cold",
                () if self.guesses.functions[id.index()].reached => "needs-frame",
                () => "uncalled",
            },
            parameters: (0..code.parameters.count()).map(parameter).collect(),
            result: self.variable("return", result, natural(result)),
        }
    }

    /// The calls that a typed body makes of the user's functions and classes, and of values that may be anything.
    fn calls(&self, function: FunctionId) -> Vec<Call> {
        let guesses = &self.guesses.functions[function.index()];
        let points = guesses.constructed.keys().chain(guesses.callees.keys()).chain(&guesses.blind_calls);
        let describe = |&point| {
            let site = Site { function, point };
            let (constructed, called) = (guesses.constructed.get(&point), guesses.callees.get(&point));
            let in_place = self.analyses.classrefs.in_place.get(&site);
            let (lowering, reason) = match (in_place, self.analyses.signatures.calls.get(&site)) {
                _ if !self.analyses.heat.has_typed_body(function) => ("helper", None),
                (Some(true), _) => ("in-place", None),
                (Some(false), _) => (
                    "through-record",
                    Some("there are many classes here, or one has `__new__`, `__del__` or a base from a library"),
                ),
                (_, Some(CallLowering::Inline)) => ("inline", None),
                (_, Some(CallLowering::Direct)) => ("direct", None),
                (_, Some(CallLowering::Helper)) => ("helper", Some("too many different functions get here")),
                (_, None) => ("helper", Some("the callee comes from code that the optimiser cannot see")),
            };
            let callees =
                constructed.map(|classes| classes.iter().map(|class| class.body()).collect()).or(called.cloned());
            Call {
                caller: self.name(function),
                position: self.position(function, self.program.location(site).line),
                callees: callees.into_iter().flatten().map(|callee| self.name(callee)).collect(),
                lowering,
                causes: Vec::from_iter(reason.map(|reason| self.cause(reason, site))),
            }
        };
        points.collect::<indexmap::IndexSet<_>>().into_iter().map(describe).collect()
    }
}

//! Lays out the program's static data, and gathers the plan that tells the runtime what goes there.

use indexmap::{IndexMap, IndexSet};
use nilpy_abi::Tag;
use nilpy_abi::layout::{slot, variant};
use nilpy_abi::plan::{self, Assumption, CodeRef, Found, Lookup, Offset, Plan};
use nilpy_ir::core::{Constant, ConstantId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Analyses;
use crate::inference::Guesses;
use crate::program::Site;
use crate::program::{ClassId, FunctionId, ModuleId, Name, Program};
use crate::shapes::Member;

type Map<K, V> = IndexMap<K, V, FxBuildHasher>;

/// A value that compiled code knows, and finds in the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Static {
    Constant(FunctionId, ConstantId),
    Integer(i128),
    /// An interned string.
    Text(Name),
    Function(FunctionId),
    Class(ClassId),
    Method(Tag, Name),
    /// A native function, type or module, checked to be the one with this dotted name.
    Native(Name),
    Module(ModuleId),
    ComplexClass,
    Enumeration(ClassId),
    Member(ClassId, Name),
    /// The default of a dataclass's field.
    Default(ClassId, Name),
    /// Whatever a global that the module never binds turns out to be.
    Unbound(ModuleId, Name),
}

impl Static {
    /// With its payload in the data, this is all that boxing it takes.
    pub fn tag(self, program: &Program) -> Option<Tag> {
        Some(match self {
            Self::Function(_) => Tag::Def,
            Self::Class(_) | Self::ComplexClass | Self::Enumeration(_) => Tag::Class,
            Self::Member(..) => Tag::Instance,
            Self::Integer(_) => Tag::BigInt,
            Self::Text(_) => Tag::Str,
            Self::Constant(function, id) => match program[function].code.constants[id] {
                Constant::Str(_) | Constant::SurrogateStr(_) => Tag::Str,
                Constant::Bytes(_) => Tag::Bytes,
                Constant::Tuple(_) => Tag::Tuple,
                Constant::FrozenSet(_) => Tag::FrozenSet,
                _ => return None,
            },
            Self::Method(..) | Self::Native(_) | Self::Module(_) | Self::Default(..) | Self::Unbound(..) => {
                return None;
            }
        })
    }
}

#[derive(Default)]
struct ClassData {
    header: Option<Offset>,
    slots: Map<Name, Offset>,
    lookups: IndexSet<Lookup, FxBuildHasher>,
    is_constructed: bool,
    is_tested: bool,
    is_written: bool,
    is_named: bool,
}

#[derive(Default)]
pub struct Data {
    size: u32,
    statics: Map<Static, Offset>,
    keyword_names: Map<Vec<String>, Offset>,
    attribute_sites: Map<(Name, FunctionId, u32), Offset>,
    globals: Map<(ModuleId, Name), Offset>,
    assumptions: Map<Assumption, Offset>,
    classes: Map<ClassId, ClassData>,
    method_tables: FxHashMap<Name, Offset>,
    characters: Option<Offset>,
    array_class: Option<Offset>,
    countdown: Option<Offset>,
    /// Where the numbers of its functions and its assumptions start.
    first_id: u32,
    first_assumption: u32,
    /// The functions that code tells apart by their ids.
    identified: IndexSet<FunctionId, FxBuildHasher>,
}

fn reserve(size: &mut u32, bytes: i32) -> Offset {
    let offset = size.next_multiple_of(bytes.min(16) as u32);
    *size = offset + bytes as u32;
    offset
}

pub fn code_ref(program: &Program, function: FunctionId) -> CodeRef {
    CodeRef {
        module: program.module_index(program[function].module),
        code: program[function].code_id.into_raw().into_u32(),
    }
}

impl Data {
    /// For data that follows what a plan has already.
    pub fn after(plan: &Plan, mut size: u32, fail_guards: bool) -> Self {
        let countdown = plan.countdown.or_else(|| fail_guards.then(|| reserve(&mut size, 8)));
        let first_id = plan.functions.iter().map(|function| function.id).max().unwrap_or(0) + 1;
        let (first_assumption, Plan { characters, array_class, .. }) = (plan.assumptions.len() as u32, plan);
        Self {
            size,
            characters: *characters,
            array_class: *array_class,
            countdown,
            first_id,
            first_assumption,
            ..Self::default()
        }
    }

    pub fn countdown(&self) -> Option<Offset> {
        self.countdown
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn static_at(&mut self, value: Static) -> Offset {
        if let Static::Function(function) = value {
            self.identified.insert(function);
        }
        *self.statics.entry(value).or_insert_with(|| reserve(&mut self.size, variant::SIZE))
    }

    /// A static, then one for the member's integer.
    pub fn member(&mut self, class: ClassId, name: Name) -> Offset {
        *self.statics.entry(Static::Member(class, name)).or_insert_with(|| reserve(&mut self.size, 2 * variant::SIZE))
    }

    pub fn keyword_names(&mut self, names: Vec<String>) -> Offset {
        *self.keyword_names.entry(names).or_insert_with(|| reserve(&mut self.size, variant::SIZE))
    }

    /// A name, then room for the runtime's cache.
    pub fn attribute_site(&mut self, name: Name, site: Site) -> Offset {
        let key = (name, site.function, site.point.0);
        *self.attribute_sites.entry(key).or_insert_with(|| reserve(&mut self.size, 2 * variant::SIZE))
    }

    pub fn global(&mut self, module: ModuleId, name: Name) -> Offset {
        *self.globals.entry((module, name)).or_insert_with(|| reserve(&mut self.size, slot::SIZE))
    }

    /// Gives its validity word.
    pub fn assumption(&mut self, assumption: Assumption) -> Offset {
        *self.assumptions.entry(assumption).or_insert_with(|| reserve(&mut self.size, 1))
    }

    pub fn assumption_index(&self, word: Offset) -> u32 {
        self.first_assumption + self.assumptions.partition_point(|_, &other| other < word) as u32
    }

    pub fn class_of_header(&self, word: Offset) -> Option<ClassId> {
        self.classes.iter().find(|(_, data)| data.header == Some(word)).map(|(&class, _)| class)
    }

    pub fn characters(&mut self) -> Offset {
        *self.characters.get_or_insert_with(|| reserve(&mut self.size, 256 * 8))
    }

    pub fn array_class(&mut self) -> Offset {
        *self.array_class.get_or_insert_with(|| reserve(&mut self.size, 8))
    }

    pub fn function_id(&mut self, function: FunctionId) -> u32 {
        self.identified.insert(function);
        self.first_id + function.0
    }

    pub fn class_header(&mut self, class: ClassId) -> Offset {
        *self.classes.entry(class).or_default().header.get_or_insert_with(|| reserve(&mut self.size, 8))
    }

    pub fn class_slot(&mut self, class: ClassId, name: Name) -> Offset {
        *self.classes.entry(class).or_default().slots.entry(name).or_insert_with(|| reserve(&mut self.size, slot::SIZE))
    }

    /// One pointer per shape, of which there are `shapes`.
    pub fn method_table(&mut self, name: Name, shapes: usize) -> Offset {
        *self.method_tables.entry(name).or_insert_with(|| reserve(&mut self.size, 16 * (shapes as i32 / 2 + 1)))
    }

    pub fn rely_on_construction(&mut self, class: ClassId) {
        self.classes.entry(class).or_default().is_constructed = true;
    }

    pub fn rely_on_plain_stores(&mut self, class: ClassId) {
        self.classes.entry(class).or_default().is_written = true;
    }

    pub fn rely_on_name(&mut self, class: ClassId) {
        self.classes.entry(class).or_default().is_named = true;
    }

    pub fn rely_on_instance_test(&mut self, class: ClassId) {
        self.classes.entry(class).or_default().is_tested = true;
    }

    pub fn rely_on(&mut self, class: ClassId, lookup: Lookup) {
        self.classes.entry(class).or_default().lookups.insert(lookup);
    }

    /// What the runtime is to check, for code to rely on a member.
    pub fn found(&mut self, member: Member, name: Name) -> Option<Found> {
        let mut id = |function| {
            self.static_at(Static::Function(function));
            self.function_id(function)
        };
        Some(match member {
            Member::Absent => Found::Nothing,
            Member::Literal(value) => Found::Integer(value as i64),
            Member::Method(function) => Found::Method(id(function)),
            Member::Property(function) => Found::Getter(id(function)),
            Member::Setter(function) => Found::Setter(id(function)),
            Member::ClassMethod(function) => Found::ClassMethod(id(function)),
            Member::StaticMethod(function) => Found::StaticMethod(id(function)),
            Member::Shared(definer) | Member::Override(_, definer) => Found::Slot(self.class_slot(definer, name)),
            Member::Copied(index, _) => Found::Copied(index),
            Member::Field(_) | Member::Unpredictable => return None,
        })
    }

    /// `entries` has the machine function that enters each typed body.
    pub fn add_to(&mut self, plan: &mut Plan, guesses: &Guesses, analyses: &Analyses, entries: &Map<FunctionId, u32>) {
        let program = guesses.program;
        plan.classes.extend(analyses.shapes.0.keys().map(|&class| self.class_plan(guesses, analyses, class)));
        self.identified.extend(analyses.bodies.keys());
        let function = |&id: &FunctionId| plan::Function {
            code: code_ref(program, id),
            id: self.first_id + id.0,
            entry: entries.get(&id).copied(),
            body: analyses.bodies.get(&id).filter(|_| program[id].takes_frame()).map(|body| body.0),
            record: self.statics.get(&Static::Function(id)).copied(),
        };
        plan.functions.extend(self.identified.iter().map(function));

        let known_at_start = self.statics.iter().filter_map(|(value, &offset)| {
            let value = match *value {
                Static::Constant(function, id) => {
                    plan::Static::Constant(plan::encode(&program[function].code.constants[id]))
                }
                Static::Integer(value) => plan::Static::Integer(value),
                Static::ComplexClass => plan::Static::ComplexClass,
                Static::Text(text) => plan::Static::Name(text.to_string()),
                Static::Method(tag, name) => plan::Static::Method(tag, name.to_string()),
                _ => return None,
            };
            Some((offset, value))
        });
        let keywords = self.keyword_names.iter().map(|(names, &offset)| (offset, plan::Static::Names(names.clone())));
        let sites =
            self.attribute_sites.iter().map(|((name, ..), &offset)| (offset, plan::Static::Name(name.to_string())));
        let global = |(&(module, name), &offset): (&(ModuleId, Name), _)| {
            (offset, program.module_index(module), name.to_string())
        };
        plan.has_finalisers |= analyses.facts.has_finalisers;
        plan.globals.extend(self.globals.iter().map(global));
        plan.statics.extend(known_at_start.chain(keywords).chain(sites));
        plan.assumptions.extend(self.assumptions.iter().map(|(assumption, &offset)| (offset, assumption.clone())));
        (plan.characters, plan.array_class, plan.countdown) = (self.characters, self.array_class, self.countdown);
    }

    fn class_plan(&mut self, guesses: &Guesses, analyses: &Analyses, class: ClassId) -> plan::Class {
        let (shapes, info) = (&analyses.shapes.0, &guesses.classes[&class]);
        let (record, header) = (self.static_at(Static::Class(class)), self.class_header(class));
        let data = &self.classes[&class];
        plan::Class {
            body: code_ref(guesses.program, class.body()),
            record,
            header,
            shape: shapes[&class].number,
            ancestors: info.mro.iter().filter_map(|ancestor| Some(shapes.get(ancestor)?.number)).collect(),
            is_constructed: data.is_constructed,
            is_tested: data.is_tested,
            is_written: data.is_written,
            name: data.is_named.then(|| guesses.program[class.body()].code.name.to_string()),
            remade_as: info.is_remade.then(|| guesses.program[class.body()].code.name.to_string()),
            fields: shapes[&class].fields.iter().map(Name::to_string).collect(),
            slots: data.slots.iter().map(|(name, &offset)| (offset, name.to_string())).collect(),
            lookups: data.lookups.iter().cloned().collect(),
        }
    }
}

//! Guesses the type of every value in the user's code.
//!
//! Registers are followed along each function's control flow; everything else is a [`Place`] with one type for the
//! whole program. A function is visited again when a place that it read has grown. Nothing here needs to be sound, as
//! guards check each guess that is used: the analysis is optimistic, and stops when its budget is spent.

mod attributes;
mod calls;
mod classes;
mod constants;
mod containers;
mod function;
mod intrinsics;
mod library;
mod methods;
mod modules;
mod operators;
mod patterns;
mod types;

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use nilpy_ir::core::{CodeKind, Point, Reg};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::types::{Atom, Origin, Type, Types};
use crate::program::{ClassId, FunctionId, ModuleId, Name, Program, Site};

/// Instructions visited per instruction in the program, beyond a fixed allowance, before we settle for what we have.
const VISITS_PER_POINT: usize = 30;
const VISITS_ALLOWED: usize = 1_500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Parameter(FunctionId, u32),
    Default(FunctionId, u32),
    Returned(FunctionId),
    Yielded(FunctionId),
    Sent(FunctionId),
    Cell(FunctionId, Reg),
    Global(ModuleId, Name),
    Field(ClassId, Name),
    /// Stored on a receiver of unknown class.
    AnyField(Name),
    ClassAttribute(ClassId, Name),
    /// The items of a sequence or set, or the values of a mapping.
    Items(Origin),
    Keys(Origin),
    Element(Origin, u32),
    Receiver(Origin),
    TypeCode(Origin),
    /// The functions that nothing calls by name, which a computed name is likely to find.
    Unnamed,
    /// Grows when a class or a field is discovered, to wake the lookups that go by name alone.
    Classes,
}

#[derive(Default)]
struct Content {
    ty: Type,
    readers: IndexSet<FunctionId, FxBuildHasher>,
    /// The write that brought a second kind of value.
    widened_at: Option<Site>,
}

#[derive(Default)]
pub struct FunctionGuesses {
    pub reached: bool,
    /// Code that we cannot see may call it.
    pub escapes: bool,
    /// The type of each instruction's result.
    results: Vec<Type>,
    /// The types of all registers, at loop headers and after yields and unpackings.
    registers: FxHashMap<Point, Vec<Type>>,
    /// The functions that each instruction may call.
    pub callees: IndexMap<Point, Vec<FunctionId>, FxBuildHasher>,
    /// The instructions that may call a value of which nothing is known.
    pub blind_calls: IndexSet<Point, FxBuildHasher>,
    /// The instructions that look an attribute up by a name that is not a constant.
    pub named_lookups: IndexSet<Point, FxBuildHasher>,
    /// The classes that each instruction may construct.
    pub constructed: IndexMap<Point, Vec<ClassId>, FxBuildHasher>,
}

#[derive(Default)]
pub struct ClassGuesses {
    /// The class, then its ancestors in the user's code.
    pub mro: Vec<ClassId>,
    /// An ancestor outside the user's code may bring behaviour of its own.
    pub has_foreign_base: bool,
    /// The list or dict inside each instance, if one of those is a base.
    pub container: Option<Atom>,
    pub has_metaclass: bool,
    /// Its metaclass, if it has one, may answer `isinstance` by more than the MRO.
    pub has_own_instance_test: bool,
    pub instantiated: bool,
    /// A library makes its constructor from its annotations, as for a dataclass or a named tuple.
    pub is_record: bool,
    /// What the options of a dataclass, and of its fields, change.
    pub is_frozen: bool,
    pub is_remade: bool,
    pub has_field_options: bool,
    pub has_other_factory: bool,
    /// For an `Enum` or an `IntEnum`, whether it is the latter.
    pub enumeration: Option<bool>,
    /// The attributes that its methods store on `self`, or other code on its instances, with the first such store.
    pub fields: IndexMap<Name, Site, FxBuildHasher>,
    /// The attributes that are written or deleted on the class itself after its body.
    pub class_writes: IndexMap<Name, Site, FxBuildHasher>,
    /// A write to the class with a name that is only known at run time.
    pub unnamed_write: Option<Site>,
    pub unnamed_instance_write: Option<Site>,
}

pub struct Guesses<'p> {
    pub program: &'p Program<'p>,
    pub types: Types,
    pub functions: Vec<FunctionGuesses>,
    pub classes: IndexMap<ClassId, ClassGuesses, FxBuildHasher>,
    /// Writes whose receiver is unknown, and so may be a class.
    pub blind_writes: IndexMap<Name, Site, FxBuildHasher>,
    places: FxHashMap<Place, Content>,
    dirty: BTreeSet<FunctionId>,
    /// The instruction being visited.
    site: Site,
    /// Set once the first fixed point is reached: from then on, a result that nothing explains is unknown.
    settled: bool,
    /// Functions can be reached by a computed name.
    reflects: bool,
}

pub fn run<'p>(program: &'p Program<'p>) -> Guesses<'p> {
    let mut guesses = Guesses {
        program,
        types: Types::default(),
        functions: program.function_ids().map(|_| FunctionGuesses::default()).collect(),
        classes: IndexMap::default(),
        blind_writes: IndexMap::default(),
        places: FxHashMap::default(),
        dirty: BTreeSet::new(),
        site: Site { function: FunctionId(0), point: Point(0) },
        settled: false,
        reflects: false,
    };
    let points: usize = program.function_ids().map(|id| program[id].flow.point_count()).sum();
    let mut budget = VISITS_ALLOWED + VISITS_PER_POINT * points;
    for id in program.function_ids().filter(|&id| program[id].code.kind == CodeKind::Module) {
        guesses.reach(id);
    }
    guesses.solve(&mut budget);
    guesses.settled = true;
    guesses.dirty.extend(program.function_ids().filter(|id| guesses.functions[id.index()].reached));
    while !guesses.dirty.is_empty() && budget > 0 {
        guesses.solve(&mut budget);
        guesses.call_hidden_callees();
    }
    guesses
}

impl Guesses<'_> {
    pub fn atoms(&self, ty: Type) -> Rc<[Atom]> {
        self.types.atoms(ty).clone()
    }

    pub fn of(&self, place: Place) -> Type {
        self.places.get(&place).map_or(Type::NEVER, |content| content.ty)
    }

    pub fn widened_at(&self, place: Place) -> Option<Site> {
        self.places.get(&place)?.widened_at
    }

    pub fn result(&self, site: Site) -> Type {
        self.functions[site.function.index()].results.get(site.point.0 as usize).copied().unwrap_or_default()
    }

    pub fn register(&self, site: Site, register: Reg) -> Type {
        let registers = self.functions[site.function.index()].registers.get(&site.point);
        registers.map_or(Type::NEVER, |types| types[register.index()])
    }

    /// Whether inference got to a loop header.
    pub fn reaches(&self, header: Site) -> bool {
        self.functions[header.function.index()].registers.contains_key(&header.point)
    }

    /// Visits in rounds, so that a function that reads many places is not visited once for each.
    fn solve(&mut self, budget: &mut usize) {
        while !self.dirty.is_empty() && *budget > 0 {
            for id in std::mem::take(&mut self.dirty) {
                self.dirty.remove(&id);
                *budget = budget.saturating_sub(self.visit(id));
            }
        }
    }

    fn reach(&mut self, id: FunctionId) {
        if !std::mem::replace(&mut self.functions[id.index()].reached, true) {
            self.dirty.insert(id);
        }
    }

    fn read(&mut self, place: Place) -> Type {
        let content = self.places.entry(place).or_default();
        content.readers.insert(self.site.function);
        content.ty
    }

    fn write(&mut self, place: Place, ty: Type) {
        let content = self.places.entry(place).or_default();
        let joined = self.types.join(content.ty, ty);
        if joined == content.ty {
            return;
        }
        content.ty = joined;
        self.dirty.extend(&content.readers);
        let kinds = self.types.atoms(joined).iter().map(|atom| std::mem::discriminant(&atom.general()));
        let is_mixed = kinds.clone().zip(kinds.skip(1)).any(|(one, next)| one != next);
        if content.widened_at.is_none() && (is_mixed || joined == Type::UNKNOWN) {
            content.widened_at = Some(self.site);
        }
    }

    fn wake(&mut self, place: Place) {
        if let Some(content) = self.places.get(&place) {
            self.dirty.extend(&content.readers);
        }
    }

    fn atom(&mut self, atom: Atom) -> Type {
        self.types.of(atom)
    }

    fn join(&mut self, left: Type, right: Type) -> Type {
        self.types.join(left, right)
    }

    fn join_all(&mut self, types: impl IntoIterator<Item = Type>) -> Type {
        types.into_iter().fold(Type::NEVER, |all, ty| self.join(all, ty))
    }

    /// Joins what `each` gives for the atoms of a type.
    fn for_atoms(&mut self, ty: Type, mut each: impl FnMut(&mut Self, Atom) -> Type) -> Type {
        self.atoms(ty).iter().fold(Type::NEVER, |all, &atom| {
            let result = each(self, atom);
            self.join(all, result)
        })
    }

    fn origin(&self, part: u32) -> Origin {
        Origin { function: self.site.function, point: self.site.point.0, part }
    }
}

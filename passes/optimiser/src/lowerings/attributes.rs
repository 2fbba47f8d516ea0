//! Class attributes: `copy`, `shared` or `fall-through`.
//!
//! Python has one rule: a read falls through from instance to class, and a write lands on what was named. Which
//! writes a program has decides how much of that rule must be paid for.

use egg::rewrite;
use indexmap::IndexMap;
use nilpy_ir::core::Op;
use nilpy_terms::attributes::Term;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::choose::{Costs, Question, Rule, choose, proved};
use crate::Options;
use crate::facts::Facts;
use crate::heat::Heat;
use crate::inference::{Atom, Guesses, Place};
use crate::program::{ClassId, Name, Site, instructions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lowering {
    Constant,
    Copy,
    Shared,
    FallThrough,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Proof {
    NeverClassWritten,
    NeverInstanceWritten,
}

fn rules() -> Vec<Rule<Term, Proof>> {
    use Proof::*;
    vec![
        // The rule itself, so always sound.
        rewrite!("fall-through"; "(attribute ?s)" => "(fall-through ?s)"),
        // The class's value never changes, so a copy taken at construction never goes stale.
        rewrite!("copy"; "(attribute ?s)" => "(copy ?s)" if proved(NeverClassWritten)),
        // No instance overrides it, so every read would end at the class anyway.
        rewrite!("shared"; "(attribute ?s)" => "(shared ?s)" if proved(NeverInstanceWritten)),
        rewrite!("constant"; "(attribute ?s)" => "(constant ?s)"
            if proved(NeverClassWritten) if proved(NeverInstanceWritten)),
    ]
}

/// What the program does with one attribute, across the family of classes that share it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// A write to a class after its body, or where the proof that there is none was lost.
    pub class_write: Option<Site>,
    pub instance_write: Option<Site>,
    /// How often we suppose that it is read, and that its classes are constructed.
    pub reads: u64,
    pub constructions: u64,
}

/// Picks a lowering for each usage.
pub fn pick(usages: &[Usage], costs: &Costs) -> Vec<Lowering> {
    let question = |usage: &Usage| {
        let writes =
            [(usage.class_write, Proof::NeverClassWritten), (usage.instance_write, Proof::NeverInstanceWritten)];
        let proofs = writes.into_iter().filter(|(write, _)| write.is_none()).map(|(_, proof)| proof).collect();
        Question { operator: Term::Attribute, proofs }
    };
    let price = |term: &Term, subject: usize| {
        let (per_read, per_construction) = match term {
            Term::Constant(_) => (0, 0),
            Term::Shared(_) => (1, 0),
            Term::Copy(_) => (1, 1),
            Term::FallThrough(_) => (3, 1),
            Term::Attribute(_) | Term::Subject(_) => return None,
        };
        Some(per_read * (1 + usages[subject].reads) + per_construction * (1 + usages[subject].constructions))
    };
    let lowering = |term| match term {
        Term::Constant(_) => Lowering::Constant,
        Term::Copy(_) => Lowering::Copy,
        Term::Shared(_) => Lowering::Shared,
        _ => Lowering::FallThrough,
    };
    choose(usages.iter().map(question).collect(), &rules(), costs, price).into_iter().map(lowering).collect()
}

pub struct Attribute {
    pub usage: Usage,
    pub lowering: Lowering,
}

/// Each attribute is filed under the most basic class that has it.
pub struct Attributes(pub IndexMap<(ClassId, Name), Attribute, FxBuildHasher>);

pub fn run(guesses: &Guesses, facts: &Facts, heat: &Heat, options: &Options) -> Attributes {
    let mut usages: IndexMap<(ClassId, Name), Usage, FxBuildHasher> = IndexMap::default();
    let (reads, constructions) = (read_weights(guesses, heat), construction_weights(guesses, heat));
    for (&class, info) in &guesses.classes {
        let names = info.mro.iter().flat_map(|&ancestor| own_attributes(guesses, ancestor));
        for name in names.collect::<indexmap::IndexSet<Name, FxBuildHasher>>() {
            let root =
                info.mro.iter().copied().rfind(|&ancestor| own_attributes(guesses, ancestor).any(|own| own == name));
            let usage = usages.entry((root.unwrap_or(class), name)).or_default();
            let anywhere = guesses.blind_writes.get(&name).copied().or(facts.runs_text);
            for ancestor in info.mro.iter().map(|ancestor| &guesses.classes[ancestor]) {
                let class_write = ancestor.class_writes.get(&name).copied().or(ancestor.unnamed_write);
                let instance_write = ancestor.fields.get(&name).copied().or(ancestor.unnamed_instance_write);
                usage.class_write = usage.class_write.or(class_write);
                usage.instance_write = usage.instance_write.or(instance_write);
            }
            usage.class_write = usage.class_write.or(anywhere).filter(|_| !options.faults.copy_without_proof);
            usage.instance_write = usage.instance_write.or(anywhere);
            usage.reads = reads.get(&name).copied().unwrap_or(0);
            usage.constructions += constructions.get(&class).copied().unwrap_or(0);
        }
    }
    let lowerings = pick(&usages.values().copied().collect::<Vec<_>>(), &options.costs);
    Attributes(
        usages
            .into_iter()
            .zip(lowerings)
            .map(|((key, usage), lowering)| (key, Attribute { usage, lowering }))
            .collect(),
    )
}

impl Attributes {
    pub fn of(&self, guesses: &Guesses, class: ClassId, name: Name) -> Option<&Attribute> {
        guesses.classes[&class].mro.iter().rev().find_map(|&ancestor| self.0.get(&(ancestor, name)))
    }
}

/// The data that a class's body defines, and whatever is written to it later.
pub fn own_attributes<'a>(guesses: &'a Guesses, class: ClassId) -> impl Iterator<Item = Name> + 'a {
    let is_method = |atom: &Atom| {
        use Atom::*;
        matches!(atom, Function(_) | Property(_) | ClassMethod(_) | StaticMethod(_) | Wrapper(_))
    };
    let defined = guesses.program[class.body()].stored_names.iter().copied();
    let data = defined
        .filter(move |&name| !guesses.atoms(guesses.of(Place::ClassAttribute(class, name))).iter().any(is_method));
    data.chain(guesses.classes[&class].class_writes.keys().copied()).filter(|name| !name.as_str().starts_with("__"))
}

fn read_weights(guesses: &Guesses, heat: &Heat) -> FxHashMap<Name, u64> {
    let (program, mut weights) = (guesses.program, FxHashMap::default());
    for function in program.function_ids() {
        for (point, inst) in instructions(program[function].code) {
            if let Op::GetAttr { name, .. } | Op::LoadMethod { name, .. } = &inst.op {
                *weights.entry(name.as_str().into()).or_default() += heat.weight(program, Site { function, point });
            }
        }
    }
    weights
}

fn construction_weights(guesses: &Guesses, heat: &Heat) -> FxHashMap<ClassId, u64> {
    let (program, mut weights) = (guesses.program, FxHashMap::default());
    for function in program.function_ids() {
        for (&point, classes) in &guesses.functions[function.index()].constructed {
            for &class in classes {
                *weights.entry(class).or_default() += heat.weight(program, Site { function, point });
            }
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use nilpy_ir::core::Point;

    use super::*;
    use crate::program::FunctionId;

    const WRITE: Option<Site> = Some(Site { function: FunctionId(0), point: Point(0) });

    fn picked(class_write: Option<Site>, instance_write: Option<Site>, free: &[&str]) -> Lowering {
        let usage = Usage { class_write, instance_write, reads: 8, constructions: 1 };
        pick(&[usage], &Costs { free: free.iter().map(ToString::to_string).collect() })[0]
    }

    #[test]
    fn losing_a_proof_changes_the_pick() {
        assert_eq!(picked(None, None, &[]), Lowering::Constant);
        assert_eq!(picked(None, WRITE, &[]), Lowering::Copy);
        assert_eq!(picked(WRITE, None, &[]), Lowering::Shared);
        assert_eq!(picked(WRITE, WRITE, &[]), Lowering::FallThrough);
    }

    #[test]
    fn changing_a_cost_changes_the_pick_but_only_to_a_sound_one() {
        assert_eq!(picked(None, None, &["shared"]), Lowering::Shared);
        assert_eq!(picked(None, WRITE, &["fall-through"]), Lowering::FallThrough);
        assert_eq!(picked(WRITE, WRITE, &["copy"]), Lowering::FallThrough);
        assert_eq!(picked(None, WRITE, &["shared"]), Lowering::Copy);
    }
}

//! Validity words. Each is set when an exit finds that its assumption holds, and all are cleared when anything that
//! one rests on is written.

use nilpy_abi::plan::{Assumption, Known, Offset};

use super::data::{self, Data};
use super::{classes, modules, records};
use crate::core::Slot;
use crate::execution::{Function, Module};
use crate::prelude::*;

/// Something that typed code assumes has just changed.
#[cold]
pub fn reset_assumptions() {
    let Some(data) = data::get() else { return };
    data.plan.assumptions.iter().for_each(|(word, _)| data.validity(*word).set(false));
    classes::recheck_all(data);
}

pub fn revalidate(data: &Data, index: u32) {
    let (word, assumption) = &data.plan.assumptions[index as usize];
    data.validity(*word).set(holds(data, assumption).is_some());
}

pub fn revalidate_all() {
    let Some(data) = data::get() else { return };
    for ((word, _), index) in data.plan.assumptions.iter().zip(0..) {
        if !data.validity(*word).get() {
            revalidate(data, index);
        }
    }
}

/// Watches the slots that it looks at, if it does hold.
fn holds(data: &Data, assumption: &Assumption) -> Option<()> {
    let (namespaces, name, known) = match assumption {
        Assumption::Intact(record) => return is_intact(&data.value(*record).get()?).then_some(()),
        Assumption::RecordConstructor { class, fields } => {
            return records::has_constructor(data, data.value(*class).get()?.exact()?, fields);
        }
        Assumption::MatchArguments { class, names } => {
            return records::matches_by_position(data.value(*class).get()?.exact()?, names);
        }
        Assumption::Enumeration { class, is_integer, member } => {
            return records::is_enumeration(data, data.value(*class).get()?.exact()?, *is_integer, member.as_ref());
        }
        Assumption::Global { module, name, value } => {
            (vec![modules::globals(*module)?, crate::builtins::namespace().to_ref()], name, value)
        }
        Assumption::ModuleAttribute { module, name, value } => {
            (vec![instance_dict(&data.value(*module).get()?)?], name, value)
        }
    };
    let name = Str::interned(name);
    let slots: Vec<&Slot> = namespaces.iter().map(|namespace| namespace.slot(&name)).collect();
    let found = slots.iter().position(|slot| slot.tag() != Tag::Unset)?;
    is_known(data, slots[found].get()?, known).then(|| slots[..=found].iter().for_each(|slot| slot.watched.set(true)))
}

fn is_intact(value: &Value) -> bool {
    value.exact::<Function>().is_none_or(|function| function.typed_id.get() != 0)
}

fn is_known(data: &Data, value: Value, known: &Known) -> bool {
    let is_first = |offset: &Offset| data.settle(*offset, &value);
    match known {
        Known::Static(offset) => {
            data.value(*offset).get().is_some_and(|expected| expected.is(&value)) && is_intact(&value)
        }
        Known::Integer(integer) => {
            let expected = Value::from(*integer);
            expected.tag() == value.tag() && equal(&expected, &value) == Ok(true)
        }
        Known::Float(bits) => value.is(&Value::float(f64::from_bits(*bits))),
        Known::Native(offset, path) => native_path(&value).is_some_and(|own| own == *path) && is_first(offset),
        Known::Module(offset, index) => {
            let globals = value.exact::<Module>().and_then(|_| instance_dict(&value));
            globals.zip(modules::globals(*index)).is_some_and(|(own, planned)| own.is(&planned)) && is_first(offset)
        }
        Known::First(offset) => is_first(offset),
    }
}

/// What the runtime calls one of its own functions, types or modules.
fn native_path(value: &Value) -> Option<String> {
    match value.view() {
        View::Builtin(builtin) => Some(format!("{}.{}", builtin.module()?, builtin.name)),
        View::Class(class) if class.is_native() => Some(format!("builtins.{}", class.full_name())),
        _ if value.is_not_implemented() => Some("builtins.NotImplemented".into()),
        // Each attribute that typed code uses is checked on its own.
        _ => value
            .exact::<Module>()
            .and(instance_dict(value)?.get_str(name!("__name__"))?.exact::<Str>())
            .map(Str::to_string),
    }
}

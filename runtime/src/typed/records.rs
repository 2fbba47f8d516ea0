//! Checks what `dataclasses` and `enum` have made of a class, against what typed code expects of them.

use nilpy_abi::layout::variant;
use nilpy_abi::plan::{Filled, Offset};

use super::data::Data;
use crate::classes::Object;
use crate::execution::Function;
use crate::prelude::*;
use crate::types::int::Int;

/// An attribute that is stored in the instance itself, so that reading it runs nothing.
fn stored(object: &Value, name: &str) -> Option<Value> {
    let (instance, name) = (object.exact::<Instance>()?, Str::interned(name));
    let position = instance.class().body().fields.borrow().iter().position(|field| field.name.is(&name));
    position.and_then(|index| instance.field(index)).or_else(|| instance.existing_dict()?.get_str(&name))
}

/// Looks a name up, and watches every class that could come to change the answer.
pub(super) fn watched_lookup(class: &Class, name: &str) -> Option<Value> {
    let name = Str::interned(name);
    class.mro().iter().filter_map(Value::exact::<Class>).find_map(|ancestor| {
        let slot = ancestor.dict().slot(&name);
        slot.watched.set(!ancestor.is_native());
        slot.get()
    })
}

/// Whether `__init__` is the one that `dataclasses` writes for exactly these fields.
pub fn has_constructor(data: &Data, class: &Class, fields: &[(String, Filled)]) -> Option<()> {
    let constructor = watched_lookup(class, "__init__")?;
    let (function, described) = (constructor.exact::<Function>()?, class.lookup(name!("__dataclass_fields__"))?);
    let (code, described) = (function.code(), described.exact::<Dict>()?);
    let names = code.outline.locals.iter().skip(1).take(fields.len()).map(|local| local.name.as_str());
    let is_generated =
        code.qualified_name.to_str() == "__create_fn__.<locals>.__init__" && function.takes_exactly(fields.len() + 1);
    let has_hook = class.lookup(name!("__post_init__")).is_some();
    (is_generated && !has_hook && described.len() == fields.len() && names.eq(fields.iter().map(|(name, _)| name)))
        .then_some(())?;

    // Marks it, so that a change of its defaults or code resets the validity words.
    function.typed_id.set(u32::MAX);
    let defaults = function.defaults.get().unwrap_or_else(Tuple::empty);
    for (index, (name, filled)) in fields.iter().enumerate() {
        let field = described.get_str(&Str::interned(name))?;
        (stored(&stored(&field, "_field_type")?, "name")?.exact::<Str>()?.to_str() == "_FIELD").then_some(())?;
        let (factory, default) =
            (stored(&field, "default_factory")?, || defaults.get((index + defaults.len()).checked_sub(fields.len())?));
        let is_right = match *filled {
            Filled::Given => true,
            Filled::Default(offset) => default()?.is(&stored(&field, "default")?) && data.settle(offset, default()?),
            Filled::Empty(tag) => {
                default()?.class().name().to_str() == "_HAS_DEFAULT_FACTORY_CLASS"
                    && factory.is(&crate::classes::class_of_tag(tag).as_value())
            }
        };
        is_right.then_some(())?;
    }
    Some(())
}

/// Whether it is an enumeration whose members compare as usual. Puts the named one, and its integer, in the data.
pub fn is_enumeration(data: &Data, class: &Class, is_integer: bool, member: Option<&(String, Offset)>) -> Option<()> {
    let comparer = if is_integer { Int::class() } else { Object::class() };
    let is_usual = |name| {
        watched_lookup(class, name)
            .and_then(|method| method.as_builtin())
            .is_some_and(|method| method.is_owned_by(comparer))
    };
    let is_from_enum = |name| {
        watched_lookup(class, name).is_some_and(|property| {
            property
                .class()
                .lookup(name!("__module__"))
                .is_some_and(|module| module.exact::<Str>().is_some_and(|module| module == "enum"))
        })
    };
    let comparisons = ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"];
    let comparisons = &comparisons[..if is_integer { 6 } else { 2 }];
    (class.metaclass().name().to_str() == "EnumType"
        && comparisons.iter().all(|name| is_usual(name))
        && is_from_enum("value")
        && is_from_enum("name"))
    .then_some(())?;

    let Some((name, offset)) = member else { return Some(()) };
    watched_lookup(class, name)?;
    let found = class.lookup(name!("_member_map_"))?.exact::<Dict>()?.get_str(&Str::interned(name))?;
    let integer = found.base().clone();
    (found.tag() == Tag::Instance && (!is_integer || integer.tag() == Tag::Int)).then_some(())?;
    data.value(offset + variant::SIZE as u32).set(Some(integer));
    data.settle(*offset, &found).then_some(())
}

/// Whether a class pattern's positional sub-patterns are for these attributes.
pub fn matches_by_position(class: &Class, names: &[String]) -> Option<()> {
    let listed = watched_lookup(class, "__match_args__")?;
    let listed = listed.exact::<Tuple>()?.get(..names.len())?;
    listed.iter().zip(names).all(|(own, name)| own.exact::<Str>().is_some_and(|own| *own == **name)).then_some(())
}

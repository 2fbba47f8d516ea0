//! What the instances of a class are made of, and so which classes can be combined or exchanged.

use super::Object;
use crate::core::ClassFlags;
use crate::prelude::*;

impl Class {
    /// Its instances' members, each with its field.
    fn members(&self) -> Vec<(usize, Ref<Str>)> {
        let fields = self.body().fields.borrow();
        fields
            .iter()
            .enumerate()
            .filter(|(_, field)| field.is_member)
            .map(|(at, field)| (at, field.name.clone()))
            .collect()
    }

    fn layout(&self) -> (ClassFlags, Vec<usize>) {
        (
            self.flags() & (ClassFlags::DICT | ClassFlags::WEAKREF),
            self.members().iter().map(|(_, name)| name.address()).collect(),
        )
    }

    /// Like the solid base, but a `__dict__` or a `__weakref__` counts too.
    fn layout_source(&self) -> Ref<Class> {
        let is_stored = self.spec().is_some_and(|spec| spec.flags.contains(ClassFlags::STORED));
        self.base()
            .filter(|base| !is_stored && base.layout() == self.layout())
            .map_or_else(|| self.to_ref(), |base| base.layout_source())
    }

    /// The nearest ancestor, or itself, that adds to what an instance is made of.
    fn solid_base(&self) -> Ref<Class> {
        let is_stored = self.spec().is_some_and(|spec| spec.flags.contains(ClassFlags::STORED));
        match self.base() {
            Some(base) if !is_stored && base.members().len() == self.members().len() => base.solid_base(),
            _ => self.to_ref(),
        }
    }
}

/// The base whose layout includes every other's.
pub(super) fn best_base(bases: &Tuple) -> PyResult<Ref<Class>> {
    let mut best: Option<(&Class, Ref<Class>)> = None;
    for base in bases.iter() {
        let base: &Class = base.exact().ok_or_else(|| type_error!("bases must be types"))?;
        if !base.has_flag(ClassFlags::SUBCLASSABLE) {
            return Err(type_error!("type '{}' is not an acceptable base type", base.full_name()));
        }
        let solid = base.solid_base();
        match &best {
            Some((_, known)) if known.is_subclass(&solid) => {}
            Some((_, known)) if !solid.is_subclass(known) => {
                return Err(type_error!("multiple bases have instance lay-out conflict"));
            }
            _ => best = Some((base, solid)),
        }
    }
    Ok(best.map_or(Object::class(), |(base, _)| base).to_ref())
}

/// For a class in an MRO that `mro()` made up.
pub(super) fn check_layout_includes(class: &Class, ancestor: &Class) -> PyResult<()> {
    if class.solid_base().is_subclass(&ancestor.solid_base()) {
        return Ok(());
    }
    Err(type_error!("mro() returned base with unsuitable layout ('{}')", ancestor.full_name()))
}

pub(super) fn check_same_layout(old: &Class, new: &Class, attribute: &str) -> PyResult<()> {
    let (old_source, new_source) = (old.layout_source(), new.layout_source());
    let are_twins = || {
        let base = |class: &Class| class.base().filter(|_| !class.is_native()).map(|base| base.address());
        base(&old_source).is_some() && base(&old_source) == base(&new_source) && old.layout() == new.layout()
    };
    if !old_source.is(&new_source) && !are_twins() {
        let is_object = old.is(Object::class()) != new.is(Object::class());
        let part = if is_object { "deallocator" } else { "object layout" };
        return Err(type_error!(
            "{attribute} assignment: '{}' {part} differs from '{}'",
            new.full_name(),
            old.full_name()
        ));
    }
    if old.members().iter().zip(new.members()).any(|(old, new)| old.0 != new.0) {
        halt(format_args!("{attribute} assignment between classes that mix __slots__ with different attributes"));
    }
    Ok(())
}

/// Classes name their fields differently, so the attributes move to a dict.
pub(super) fn move_instance(instance: &Instance, class: &Class) {
    if instance.class().has_flag(ClassFlags::DICT) && instance.class().native_dict_field().is_none() {
        instance.dict();
    }
    instance.set_class(class);
}

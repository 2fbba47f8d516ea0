//! Attribute operations for a site that always uses one name, and remembers the last class it saw.

use super::attribute::{get_resolved, own_attribute};
use crate::classes::Resolution;
use crate::core::{ClassFlags, Slot};
use crate::execution::Module;
use crate::prelude::*;

/// All zeros is a valid, empty cache.
pub struct AttributeCache {
    /// Its version is one more than the class's, so that no class matches an empty cache.
    resolution: Cell<Resolution>,
    /// The address of the module whose global is in the resolution's slot. That module is never freed.
    module: Cell<u64>,
}

impl Default for AttributeCache {
    fn default() -> Self {
        Self::new()
    }
}

impl AttributeCache {
    #[inline]
    pub const fn new() -> Self {
        Self { resolution: Cell::new(Resolution::ZERO), module: Cell::new(0) }
    }

    #[inline(always)]
    fn hit(&self, class: &Class) -> Option<Resolution> {
        Some(self.resolution.get()).filter(|resolution| resolution.version == class.version.get() + 1)
    }

    /// The attribute, if it is a field of an instance of the class that was seen last.
    #[inline(always)]
    pub fn field(&self, object: &Value) -> Option<Value> {
        let instance = object.exact::<Instance>()?;
        self.hit(instance.class())?.read_from(instance)
    }

    /// The method, if the object is of the class that was seen last, and has no attribute that could hide it.
    #[inline(always)]
    fn method(&self, object: &Value) -> Option<Value> {
        let lacks_dict = |class: &Class| !class.has_flag(ClassFlags::DICT);
        let (class, is_bare) = match object.exact::<Instance>() {
            Some(instance) => (
                instance.class(),
                !instance.has_dict() && instance.base().and_then(Value::object_class).is_none_or(lacks_dict),
            ),
            None => Some(object.class()).map(|class| (class, lacks_dict(class)))?,
        };
        let resolution =
            self.hit(class).filter(|found| is_bare && found.is_plain && found.field == Resolution::NO_FIELD)?;
        resolution.class_attribute().filter(is_plain_method)
    }

    /// What [`load_method`] gives, if that is what it gave last.
    #[inline(always)]
    pub(crate) fn callee(&self, object: &Value) -> Option<(Value, bool)> {
        match object.object_class() {
            Some(class) if self.module.get() == object.payload() && class.is(Module::class()) => {
                Some((self.resolution.get().class_attribute()?, false))
            }
            _ => Some((self.method(object)?, true)),
        }
    }

    #[inline]
    pub(crate) fn resolve(&self, class: &Class, name: &Str) -> Resolution {
        self.hit(class).unwrap_or_else(|| {
            let resolution = class.resolve(name);
            self.resolution.set(Resolution { version: resolution.version + 1, ..resolution });
            self.module.set(0);
            resolution
        })
    }

    #[inline]
    fn module_global(&self, object: &Value, name: &Str) -> Option<Value> {
        object.object_class().filter(|class| class.is(Module::class()))?;
        if self.module.get() != object.payload() {
            self.remember_module(object, name)?;
        }
        self.resolution.get().class_attribute()
    }

    #[cold]
    fn remember_module(&self, module: &Value, name: &Str) -> Option<()> {
        // A site that meets many modules, as in a loop over `sys.modules`, keeps only its first.
        if self.module.get() != 0 || name.raw_bytes().starts_with(b"__") {
            return None;
        }
        let slot: &'static Slot = instance_dict(module)?.slot_if_set(name)?;
        std::mem::forget(module.clone());
        self.resolution.set(Resolution { slot: Some(slot), ..Resolution::ZERO });
        self.module.set(module.payload());
        Some(())
    }
}

#[inline]
pub fn get_attr_cached(object: &Value, name: &Str, cache: &AttributeCache) -> PyResult {
    cache.field(object).map_or_else(|| get_after_miss(object, name, cache), Ok)
}

#[inline(never)]
fn get_after_miss(object: &Value, name: &Str, cache: &AttributeCache) -> PyResult {
    if let Some(global) = cache.module_global(object, name) {
        return Ok(global);
    }
    let resolution = cache.resolve(object.class(), name);
    match object.exact::<Instance>().and_then(|instance| resolution.read_from(instance)) {
        Some(value) => Ok(value),
        None if let Some(getter) =
            resolution.native_getter().filter(|_| !object.class().has_special(Special::GetAttr)) =>
        {
            getter.call(args![object].into()).map_err(|Raised| exceptions::note_failed_lookup(object, name))
        }
        None => get_resolved(object, name, &resolution),
    }
}

#[inline]
pub fn set_attr_cached(object: &Value, name: &Str, value: Value, cache: &AttributeCache) -> PyResult<()> {
    if let Some(instance) = object.exact::<Instance>().filter(|instance| !instance.has_dict()) {
        let field = usize::from(cache.resolve(instance.class(), name).write);
        if field < instance.fields().len() {
            instance.set_field(field, value);
            return Ok(());
        }
    }
    set_attr(object, name, value)
}

/// An attribute that is about to be called, and whether it is an unbound method, to be given `object` first.
#[inline(always)]
pub fn load_method(object: &Value, name: &Str, cache: &AttributeCache) -> PyResult<(Value, bool)> {
    cache.callee(object).map_or_else(|| load_method_after_miss(object, name, cache), Ok)
}

#[inline(never)]
pub(crate) fn load_method_after_miss(object: &Value, name: &Str, cache: &AttributeCache) -> PyResult<(Value, bool)> {
    if let Some(global) = cache.module_global(object, name) {
        return Ok((global, false));
    }
    let class = object.class();
    let resolution = cache.resolve(class, name);
    match resolution.class_attribute() {
        Some(method) if resolution.is_plain && is_plain_method(&method) => {
            let own = if class.has_flag(ClassFlags::DICT) { own_attribute(object, name, &resolution)? } else { None };
            Ok(own.map_or((method, true), |own| (own, false)))
        }
        _ => Ok((get_resolved(object, name, &resolution)?, false)),
    }
}

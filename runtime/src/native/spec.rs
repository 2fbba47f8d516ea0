//! The static declarations that `#[class]` and `#[module]` produce.

use super::{Builtin, BuiltinKind};
use crate::core::ClassFlags;
use crate::prelude::*;

pub trait NativeClass {
    fn class() -> &'static Class;
}

/// An iterator's next item, with no `StopIteration` made at its end.
pub type Step = fn(&Value) -> PyResult<Option<Value>>;

/// Where a native object keeps its `__dict__`.
pub type DictField = fn(&Value) -> Option<&Field<Option<Ref<Dict>>>>;

pub struct ClassSpec {
    /// With its module, unless that is `builtins`.
    pub name: &'static str,
    /// None for `object`.
    pub base: Option<fn() -> &'static Class>,
    /// A second base, which has no members and whose ancestors are those of the first.
    pub mixin: Option<fn() -> &'static Class>,
    pub flags: ClassFlags,
    pub tables: &'static [&'static [Builtin]],
    pub members: &'static [&'static str],
    pub step: Option<Step>,
    pub finalize: Option<fn(&Value)>,
    pub dict: Option<DictField>,
}

impl ClassSpec {
    pub fn short_name(&self) -> &'static str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn builtins(&self) -> impl Iterator<Item = &'static Builtin> + use<> {
        self.tables.iter().copied().flatten()
    }
}

pub struct ModuleDefinition {
    pub name: &'static str,
    pub tables: &'static [&'static [Builtin]],
    pub classes: &'static [fn() -> &'static Class],
    pub init: Option<fn(&Dict) -> PyResult<()>>,
}

impl ModuleDefinition {
    /// Puts the module's members in its dict.
    pub fn populate(&self, dict: &Dict) -> PyResult<()> {
        for builtin in self.tables.iter().copied().flatten() {
            let is_constant = builtin.kind == BuiltinKind::Constant;
            dict.define(builtin.name, if is_constant { builtin.call(Args::default())? } else { builtin.into() });
        }
        for class in self.classes.iter().map(|class| class()) {
            dict.define(class.spec().map_or("", ClassSpec::short_name), class);
        }
        self.init.map_or(Ok(()), |init| init(dict))
    }
}

//! The data model: classes, their creation, descriptors, and `object` and `type` themselves.

mod creation;
mod descriptors;
mod hierarchy;
mod instantiate;
mod layout;
mod lookup;
mod mro;
mod native_callables;
mod object;
mod pickling;
mod property;
mod special;
mod super_proxy;
mod r#type;

pub use creation::build_class;
pub use descriptors::{ClassMethod, GetSetDescriptor, MemberDescriptor, StaticMethod, binding_target};
pub use instantiate::{check_initialised, instantiate};
pub use lookup::Resolution;
pub use native_callables::BoundBuiltin;
pub use object::Object;
pub use pickling::{default_state, state_of};
pub use property::Property;
pub use special::Special;
pub use super_proxy::{Super, load_super_method, new_super};

use crate::core::VariableCell;
use crate::execution::{Function, Generator, Method};
use crate::prelude::*;
use crate::types;

/// The class of anything but an instance or a native object, which point to theirs.
#[inline]
pub(crate) fn class_by_tag(value: &Value) -> &'static Class {
    match value.view() {
        View::Class(class) => class.metaclass(),
        View::Builtin(builtin) => native_callables::class_of_builtin(builtin),
        _ => class_of_tag(value.tag()),
    }
}

/// `object`, where the tag does not say.
#[inline]
pub(crate) fn class_of_tag(tag: Tag) -> &'static Class {
    match tag {
        Tag::None => types::singletons::NoneType::class(),
        Tag::Bool => types::int::Bool::class(),
        Tag::Int | Tag::HighInt | Tag::BigInt => types::int::Int::class(),
        Tag::Float => types::float::Float::class(),
        Tag::NotImplemented => types::singletons::NotImplementedType::class(),
        Tag::Ellipsis => types::singletons::EllipsisType::class(),
        Tag::Def | Tag::Closure => Function::class(),
        Tag::Method => Method::class(),
        Tag::Str => Str::class(),
        Tag::Bytes => Bytes::class(),
        Tag::ByteArray => ByteArray::class(),
        Tag::Tuple => Tuple::class(),
        Tag::List => List::class(),
        Tag::Dict => Dict::class(),
        Tag::Set => Set::class(),
        Tag::FrozenSet => types::set::FrozenSet::class(),
        Tag::Cell => VariableCell::class(),
        Tag::Generator => Generator::class(),
        _ => Object::class(),
    }
}

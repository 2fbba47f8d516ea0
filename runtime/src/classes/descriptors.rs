//! Descriptors.

use crate::core::ClassFlags;
use crate::native::Builtin;
use crate::prelude::*;

#[derive(Trace)]
pub struct MemberDescriptor {}

impl MemberDescriptor {
    pub(super) fn new(_owner: &Class, _name: Ref<Str>, _index: usize) -> Self {
        Self {}
    }

    pub(super) fn index_for(&self, _class: &Class) -> Option<usize> {
        None
    }
}

#[class("member_descriptor")]
impl MemberDescriptor {}

#[derive(Trace)]
pub struct StaticMethod {}

impl StaticMethod {
    pub fn new(_function: Value) -> Self {
        Self {}
    }
}

#[class("staticmethod")]
impl StaticMethod {}

#[derive(Trace)]
pub struct BoundBuiltin {
    pub builtin: &'static Builtin,
    pub receiver: Value,
}

impl BoundBuiltin {
    pub fn bind(builtin: &'static Builtin, receiver: Value) -> Value {
        Self { builtin, receiver }.into()
    }
}

#[class("builtin_function_or_method")]
impl BoundBuiltin {}

pub(super) fn class_of_builtin(_builtin: &Builtin) -> &'static Class {
    BoundBuiltin::class()
}

pub(super) fn add_implied_attributes(_class: &Class, _flags: ClassFlags, _dict: &Dict) {}

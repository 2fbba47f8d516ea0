//! The classes of native functions and methods, bound or not.

use super::descriptors::{GetSetDescriptor, binding_target, reduce_to_getattr};
use crate::native::{Builtin, BuiltinKind};
use crate::prelude::*;

pub(super) fn class_of_builtin(builtin: &Builtin) -> &'static Class {
    match builtin.kind {
        BuiltinKind::Method => MethodDescriptor::class(),
        BuiltinKind::SlotWrapper => WrapperDescriptor::class(),
        BuiltinKind::ClassMethod => ClassMethodDescriptor::class(),
        BuiltinKind::Getter | BuiltinKind::Setter => GetSetDescriptor::class(),
        _ => BoundBuiltin::class(),
    }
}

/// A native method with its receiver. A native function has the same class, and is tagged `Builtin`.
#[derive(Trace)]
pub struct BoundBuiltin {
    pub builtin: &'static Builtin,
    pub receiver: Value,
}

impl BoundBuiltin {
    pub fn bind(builtin: &'static Builtin, receiver: Value) -> Value {
        let class = if builtin.kind == BuiltinKind::SlotWrapper { MethodWrapper::class() } else { Self::class() };
        Ref::new_in(class, Self { builtin, receiver }).into()
    }
}

/// A value of any of the classes in this file.
struct Callable<'a> {
    builtin: &'static Builtin,
    receiver: Option<&'a Value>,
}

impl<'a> FromArg<'a> for Callable<'a> {
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        let bound =
            value.exact().map(|bound: &BoundBuiltin| Self { builtin: bound.builtin, receiver: Some(&bound.receiver) });
        Ok(bound.or(value.as_builtin().map(|builtin| Self { builtin, receiver: None })))
    }
}

impl Callable<'_> {
    fn owner_name(&self) -> String {
        self.builtin.owner_class().map(Class::full_name).unwrap_or_default()
    }

    /// What it is an attribute of.
    fn holder(&self) -> Option<Value> {
        self.receiver.cloned().or_else(|| self.builtin.owner_class().map(Value::from))
    }

    fn identity(&self) -> (*const Builtin, Option<u128>) {
        (self.builtin, self.receiver.map(Value::id))
    }
}

macro_rules! callable_class {
    ($class:ident ($($options:tt)+) $($methods:tt)+) => {
        #[class($($options)+)]
        impl $class {
            fn __call__(this: Callable, args: Args) -> PyResult {
                match this.receiver {
                    Some(receiver) => args.with_first(receiver, |args| this.builtin.call(args)),
                    None => this.builtin.call(args),
                }
            }

            fn __compare__(this: Callable, other: Callable, op: CompareOp) -> PyResult {
                op.on_equality(|| Ok(this.identity() == other.identity()))
            }

            fn __hash__(this: Callable) -> i64 {
                valid_hash(hash_identity(&this.builtin.into()) ^ this.receiver.map_or(0, hash_identity))
            }

            fn __reduce__(this: Callable) -> PyResult {
                let name = Value::from(this.builtin.name);
                this.holder().map_or(Ok(name.clone()), |holder| reduce_to_getattr(holder, name))
            }

            #[getter]
            fn __name__(this: Callable) -> &'static str {
                this.builtin.name
            }

            #[getter]
            fn __qualname__(this: Callable) -> String {
                match this.receiver.filter(|_| this.builtin.kind != BuiltinKind::SlotWrapper) {
                    Some(receiver) => {
                        let class = receiver.exact().unwrap_or(receiver.class());
                        format!("{}.{}", class.qualified_name(), this.builtin.name)
                    }
                    None => this.builtin.qualified_name(),
                }
            }

            #[getter]
            fn __text_signature__(_this: &Value) {}

            $($methods)+
        }
    };
}

callable_class! {
    BoundBuiltin ("builtin_function_or_method", weakref)

    fn __repr__(this: Callable) -> String {
        let name = this.builtin.name;
        match this.holder() {
            Some(holder) => format!("<built-in method {name} of {} object at {:#x}>", holder.type_name(), holder.id()),
            None => format!("<built-in function {name}>"),
        }
    }

    #[getter]
    fn __self__(this: Callable) -> PyResult {
        let holder = this.holder().filter(|_| this.builtin.kind != BuiltinKind::StaticMethod);
        this.builtin.module().map_or(Ok(holder.into()), crate::execution::import_module)
    }

    #[getter]
    fn __module__(this: Callable) -> Option<&'static str> {
        this.builtin.module()
    }
}

pub struct MethodWrapper;

callable_class! {
    MethodWrapper ("method-wrapper", shares = BoundBuiltin)

    fn __repr__(this: &BoundBuiltin) -> String {
        let BoundBuiltin { builtin, receiver } = this;
        format!("<method-wrapper '{}' of {} object at {:#x}>", builtin.name, receiver.type_name(), receiver.id())
    }

    #[getter]
    fn __self__(this: Callable) -> Option<Value> {
        this.holder()
    }

    #[getter]
    fn __objclass__(this: Callable) -> Option<&'static Class> {
        this.builtin.owner_class()
    }
}

macro_rules! descriptor_classes {
    ($($class:ident $name:literal $noun:literal;)+) => {$(
        pub struct $class;

        callable_class! {
            $class ($name, builtin)

            fn __get__(this: Callable, instance: &Value, owner: Option<&Value>) -> PyResult {
                let (object, owner) = binding_target(instance, owner)?;
                if this.builtin.kind == BuiltinKind::ClassMethod && !owner.is_none() {
                    this.builtin.subclass(args![owner])?;
                }
                bind_descriptor(this.builtin.into(), object, owner.exact().unwrap_or(instance.class()))
            }

            fn __repr__(this: Callable) -> String {
                format!("<{} '{}' of '{}' objects>", $noun, this.builtin.name, this.owner_name())
            }

            #[getter]
            fn __objclass__(this: Callable) -> Option<Value> {
                this.holder()
            }
        }
    )+};
}

descriptor_classes! {
    MethodDescriptor "method_descriptor" "method";
    ClassMethodDescriptor "classmethod_descriptor" "method";
    WrapperDescriptor "wrapper_descriptor" "slot wrapper";
}

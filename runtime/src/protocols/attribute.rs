//! Reading, writing and deleting attributes, and the descriptor protocol.

use crate::classes::{BoundBuiltin, Object, Property, Resolution};
use crate::core::ClassFlags;
use crate::exceptions::{AttributeError, no_attribute};
use crate::execution::Method;
use crate::native::BuiltinKind;
use crate::prelude::*;

pub fn get_attr(object: &Value, name: &Str) -> PyResult {
    get_resolved(object, name, &object.class().resolve(name))
}

pub(super) fn get_resolved(object: &Value, name: &Str, resolution: &Resolution) -> PyResult {
    match find_attr(object, name, resolution) {
        Ok(Some(value)) => Ok(value),
        Ok(None) => Err(no_attribute(object, name)),
        Err(Raised) => Err(exceptions::note_failed_lookup(object, name)),
    }
}

/// None instead of an `AttributeError`.
pub fn get_optional_attr(object: &Value, name: &Str) -> PyResult<Option<Value>> {
    Ok(find_attr(object, name, &object.class().resolve(name)).catch::<AttributeError>()?.flatten())
}

pub fn has_attr(object: &Value, name: &Str) -> PyResult<bool> {
    Ok(get_optional_attr(object, name)?.is_some())
}

/// Makes no exception where the standard lookup finds nothing.
#[inline]
fn find_attr(object: &Value, name: &Str, resolution: &Resolution) -> PyResult<Option<Value>> {
    let class = object.class();
    let found = match object.view() {
        _ if resolution.is_plain => find_in_object(object, name, resolution),
        View::Class(own) if class.inherits(Special::GetAttribute, Class::class()) => find_in_class(own, name),
        _ => call_special(Special::GetAttribute, args![object, &name.as_value()]),
    };
    if matches!(found, Ok(Some(_))) || !class.has_special(Special::GetAttr) {
        return found;
    }
    found.catch::<AttributeError>()?;
    call_special(Special::GetAttr, args![object, &name.as_value()])
}

/// `object.__getattribute__`, with none for an attribute that is not there.
pub fn generic_get_attr(object: &Value, name: &Str) -> PyResult<Option<Value>> {
    find_in_object(object, name, &object.class().resolve(name))
}

fn find_in_object(object: &Value, name: &Str, resolution: &Resolution) -> PyResult<Option<Value>> {
    let inherited = resolution.class_attribute();
    if !inherited.as_ref().is_some_and(overrides_reads)
        && let Some(own) = own_attribute(object, name, resolution)?
    {
        return Ok(Some(own));
    }
    inherited.map(|attribute| bind_descriptor(attribute, Some(object), object.class())).transpose()
}

#[inline]
pub(super) fn own_attribute(object: &Value, name: &Str, resolution: &Resolution) -> PyResult<Option<Value>> {
    if let Some(value) = object.exact::<Instance>().and_then(|instance| instance.field(resolution.field.into())) {
        return Ok(Some(value));
    }
    existing_dict(object).map_or(Ok(None), |dict| dict.get(&name.as_value()))
}

/// `type.__getattribute__`, with none for an attribute that is not there.
pub fn find_in_class(class: &Class, name: &Str) -> PyResult<Option<Value>> {
    let from_metaclass = class.metaclass().lookup(name);
    if !from_metaclass.as_ref().is_some_and(overrides_reads)
        && let Some(attribute) = class.lookup(name)
    {
        return bind_descriptor(attribute, None, class).map(Some);
    }
    from_metaclass.map(|attribute| bind_descriptor(attribute, Some(&class.as_value()), class.metaclass())).transpose()
}

#[inline]
fn existing_dict(object: &Value) -> Option<Ref<Dict>> {
    match object.view() {
        View::Instance(instance)
            if instance.base().is_none_or(|base| base.tag() != Tag::Object) || instance.has_dict() =>
        {
            instance.existing_dict()
        }
        View::Class(class) => Some(class.dict().to_ref()),
        _ => object.class().native_dict_field()?(object)?.get(),
    }
}

/// An object's `__dict__`, if it can have one.
pub fn instance_dict(object: &Value) -> Option<Ref<Dict>> {
    match object.class().native_dict_field() {
        Some(field) => Some(field(object)?.get_or_insert_with(Dict::new)),
        None => object.exact::<Instance>().filter(|_| object.class().has_flag(ClassFlags::DICT)).map(Instance::dict),
    }
}

#[inline]
fn may_be_descriptor(attribute: &Value) -> bool {
    matches!(attribute.tag(), Tag::Object | Tag::Instance | Tag::Class | Tag::LocalClass)
}

#[inline]
pub fn is_data_descriptor(attribute: &Value) -> bool {
    match attribute.as_builtin() {
        Some(builtin) => builtin.kind == BuiltinKind::Getter,
        None => {
            may_be_descriptor(attribute)
                && [Special::Set, Special::Delete].iter().any(|&half| attribute.class().has_special(half))
        }
    }
}

#[inline]
fn overrides_reads(attribute: &Value) -> bool {
    is_data_descriptor(attribute) && attribute.class().has_special(Special::Get)
}

/// What a class attribute gives when it is read from an instance, or from the class itself.
pub fn bind_descriptor(attribute: Value, instance: Option<&Value>, owner: &Class) -> PyResult {
    match (attribute.as_builtin(), instance) {
        (Some(builtin), _) if builtin.kind == BuiltinKind::ClassMethod => {
            builtin.subclass(args![&owner.as_value()])?;
            Ok(BoundBuiltin::bind(builtin, owner.into()))
        }
        (Some(builtin), Some(instance)) if builtin.kind == BuiltinKind::Getter => builtin.call(args![instance].into()),
        (Some(builtin), Some(instance)) if builtin.is_method() => {
            Ok(BoundBuiltin::bind(builtin, builtin.receiver(args![instance])?.clone()))
        }
        (_, Some(instance)) if matches!(attribute.tag(), Tag::Def | Tag::Closure) => {
            Ok(Method { function: attribute, receiver: instance.clone() }.into())
        }
        (_, Some(instance)) if let Some(property) = attribute.exact::<Property>() => property.read(instance),
        _ if may_be_descriptor(&attribute) => match attribute.class().special(Special::Get) {
            Some(get) => call(&get, args![&attribute, instance.unwrap_or(Value::none()), &owner.as_value()]),
            None => Ok(attribute),
        },
        _ => Ok(attribute),
    }
}

/// Sets or deletes through a data descriptor.
pub fn store_descriptor(descriptor: &Value, object: &Value, value: Option<&Value>) -> PyResult<()> {
    let (special, values) = (
        if value.is_some() { Special::Set } else { Special::Delete },
        args![descriptor, object, value.unwrap_or(object)],
    );
    let result = call_special(special, &values[..2 + usize::from(value.is_some())])?;
    result.map(drop).ok_or_else(|| attribute_error!("{}", special.name()))
}

pub fn set_attr(object: &Value, name: &Str, value: Value) -> PyResult<()> {
    match object.class().special(Special::SetAttr) {
        Some(method) if !method.as_builtin().is_some_and(|method| method.is_owned_by(Object::class())) => {
            invoke(&method, args![object, &name.as_value(), &value]).map(drop)
        }
        _ => generic_store_attr(object, name, Some(value)),
    }
}

pub fn delete_attr(object: &Value, name: &Str) -> PyResult<()> {
    call_special(Special::DelAttr, args![object, &name.as_value()]).map(drop)
}

/// `object.__setattr__`, or with no value `object.__delattr__`.
pub fn generic_store_attr(object: &Value, name: &Str, value: Option<Value>) -> PyResult<()> {
    let (class, resolution) = (object.class(), object.class().resolve(name));
    let inherited = resolution.class_attribute();
    if let Some(descriptor) = inherited.as_ref().filter(|attribute| is_data_descriptor(attribute)) {
        return store_descriptor(descriptor, object, value.as_ref());
    }
    let missing = || attribute_error!("'{}' object has no attribute '{name}'", class.full_name());
    if let Some(instance) = object.exact::<Instance>().filter(|instance| !instance.has_dict()) {
        let field = usize::from(resolution.field);
        match value {
            Some(value) if field < instance.fields().len() => {
                instance.set_field(field, value);
                return Ok(());
            }
            Some(_) => class.add_field(name),
            None if instance.take_field(field).is_some() => return Ok(()),
            None => {}
        }
    }
    match (instance_dict(object), value) {
        (Some(dict), Some(value)) => dict.set(&name.intern().as_value(), value),
        (Some(dict), None) => dict.remove(&name.as_value())?.map(drop).ok_or_else(missing),
        (None, _) if inherited.is_some() => {
            Err(attribute_error!("'{}' object attribute '{name}' is read-only", class.full_name()))
        }
        (None, _) => Err(missing()),
    }
}

/// The name argument of `getattr` and its like.
pub fn attribute_name(name: &Value) -> PyResult<&Str> {
    name.downcast().ok_or_else(|| type_error!("attribute name must be string, not '{}'", name.type_name()))
}

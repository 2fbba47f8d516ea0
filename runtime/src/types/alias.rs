//! `types.GenericAlias`, as in `list[int]`.

use super::type_variables::{find_variables, substitute};
use super::union::Union;
use crate::builtins::builtin;
use crate::exceptions::{AttributeError, TypeError, no_attribute};
use crate::prelude::*;

/// The attributes that are the alias's own. Any other is its origin's.
const OWN_ATTRIBUTES: &str = "__class__ __origin__ __args__ __unpacked__ __parameters__ __typing_unpacked_tuple_args__ \
    __mro_entries__ __reduce_ex__ __reduce__ __copy__ __deepcopy__";

#[derive(Trace)]
pub struct GenericAlias {
    origin: Value,
    arguments: Ref<Tuple>,
    /// As in `*tuple[int]`.
    is_unpacked: bool,
}

/// How a type is written inside an alias or a union.
pub(super) fn describe_type(item: &Value) -> PyResult<Ref<Str>> {
    if item.tag() == Tag::Ellipsis {
        return Ok(Str::new("..."));
    }
    if has_attr(item, name!("__origin__"))? && has_attr(item, name!("__args__"))? {
        return repr(item);
    }
    match (get_optional_attr(item, name!("__qualname__"))?, get_optional_attr(item, name!("__module__"))?) {
        (Some(name), Some(module)) if !module.is_none() => match to_str(&module)? {
            module if *module == *"builtins" => to_str(&name),
            module => Ok(Str::new(&format!("{module}.{}", to_str(&name)?))),
        },
        _ => repr(item),
    }
}

impl GenericAlias {
    pub fn new(origin: Value, arguments: &Value) -> Self {
        let arguments = arguments.downcast_ref().unwrap_or_else(|| Tuple::new([arguments.clone()]));
        Self { origin, arguments, is_unpacked: false }
    }

    fn with(&self, arguments: Ref<Tuple>, is_unpacked: bool) -> Self {
        Self { origin: self.origin.clone(), arguments, is_unpacked }
    }
}

#[class("types.GenericAlias", subclassable, weakref)]
impl GenericAlias {
    fn __new__(origin: Value, arguments: &Value) -> Self {
        Self::new(origin, arguments)
    }

    fn __repr__(&self) -> PyResult<String> {
        let arguments =
            self.arguments.iter().map(|item| Ok(describe_type(item)?.to_string())).collect::<PyResult<Vec<_>>>()?;
        let arguments = if arguments.is_empty() { "()".into() } else { arguments.join(", ") };
        Ok(format!("{}{}[{arguments}]", if self.is_unpacked { "*" } else { "" }, describe_type(&self.origin)?))
    }

    fn __hash__(&self) -> PyResult<i64> {
        Ok(hash(&self.origin)? ^ hash_items(&self.arguments)?)
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| {
            Ok(self.is_unpacked == other.is_unpacked
                && equal(&self.origin, &other.origin)?
                && equal(&self.arguments.as_value(), &other.arguments.as_value())?)
        })
    }

    fn __call__(&self, this: Value, args: Args) -> PyResult {
        let object = call_with(&self.origin, args)?;
        set_attr(&object, name!("__orig_class__"), this).catch::<AttributeError>().catch::<TypeError>().map(|_| object)
    }

    fn __getattribute__(&self, this: &Value, name: &Value) -> PyResult {
        let name = attribute_name(name)?;
        if !OWN_ATTRIBUTES.split(' ').any(|own| name == own) {
            return get_attr(&self.origin, name);
        }
        generic_get_attr(this, name)?.ok_or_else(|| no_attribute(this, name))
    }

    fn __getitem__(&self, this: &Value, types: &Value) -> PyResult<Self> {
        Ok(self.with(substitute(this, &self.arguments, types)?, self.is_unpacked))
    }

    fn __iter__(&self) -> Unpacker {
        Unpacker(Some(Ref::new(self.with(self.arguments.clone(), false))).into())
    }

    #[reflected]
    fn __or__(left: &Value, right: &Value) -> PyResult {
        Union::of(left, right)
    }

    fn __mro_entries__(&self, _bases: &Value) -> Value {
        tuple![&self.origin]
    }

    fn __instancecheck__(&self, _value: &Value) -> PyResult {
        Err(type_error!("isinstance() argument 2 cannot be a parameterized generic"))
    }

    fn __subclasscheck__(&self, _class: &Value) -> PyResult {
        Err(type_error!("issubclass() argument 2 cannot be a parameterized generic"))
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        if self.is_unpacked {
            return Ok(tuple![builtin("next")?, tuple![self.__iter__()]]);
        }
        Ok(tuple![this.class(), (&self.origin, &self.arguments)])
    }

    fn __dir__(&self) -> PyResult<Ref<List>> {
        let names = crate::builtins::directory(&self.origin)?;
        for own in OWN_ATTRIBUTES.split(' ').map(Value::from) {
            if !contains(&names.as_value(), &own)? {
                names.push(own);
            }
        }
        Ok(names)
    }

    #[getter]
    fn __origin__(&self) -> &Value {
        &self.origin
    }

    #[getter]
    fn __args__(&self) -> &Tuple {
        &self.arguments
    }

    #[getter]
    fn __unpacked__(&self) -> bool {
        self.is_unpacked
    }

    #[getter]
    fn __parameters__(&self) -> PyResult<Ref<Tuple>> {
        find_variables(&self.arguments)
    }

    #[getter]
    fn __typing_unpacked_tuple_args__(&self) -> Option<&Tuple> {
        (self.is_unpacked && self.origin.is(&Tuple::class().as_value())).then_some(&self.arguments)
    }
}

/// Gives the unpacked form of an alias, once.
#[derive(Trace)]
struct Unpacker(Field<Option<Ref<GenericAlias>>>);

#[class("generic_alias_iterator")]
impl Unpacker {
    fn __next__(&self) -> Option<GenericAlias> {
        self.0.take().map(|alias| alias.with(alias.arguments.clone(), true))
    }

    fn __reduce__(&self) -> PyResult {
        Ok(tuple![builtin("iter")?, tuple![self.0.get().map_or_else(|| tuple![], Value::from)]])
    }
}

//! `types.MappingProxyType`.

use crate::prelude::*;

#[derive(Trace)]
pub struct MappingProxy(pub Value);

fn unwrap(value: &Value) -> &Value {
    value.exact::<MappingProxy>().map_or(value, |proxy| &proxy.0)
}

#[class("mappingproxy", generic, mapping)]
impl MappingProxy {
    fn __new__(#[named] mapping: Value) -> PyResult<Self> {
        if !mapping.class().has_special(Special::GetItem) || mapping.is_a::<List>() || mapping.is_a::<Tuple>() {
            return Err(type_error!("mappingproxy() argument must be a mapping, not {}", mapping.type_name()));
        }
        Ok(Self(mapping))
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("mappingproxy({})", repr(&self.0)?))
    }

    fn __str__(&self) -> PyResult {
        str_value(&self.0)
    }

    fn __len__(&self) -> PyResult<usize> {
        length(&self.0)
    }

    fn __getitem__(&self, key: &Value) -> PyResult {
        get_item(&self.0, key)
    }

    fn __contains__(&self, key: &Value) -> PyResult<bool> {
        contains(&self.0, key)
    }

    fn __iter__(&self) -> PyResult {
        iter(&self.0)
    }

    fn __reversed__(&self) -> PyResult {
        call_method(&self.0, name!("__reversed__"), &[])
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        compare(op, &self.0, other)
    }

    #[reflected]
    fn __or__(left: &Value, right: &Value) -> PyResult {
        binary(BinaryOp::Or, unwrap(left), unwrap(right))
    }

    fn __ior__(&self, _other: &Value) -> PyResult {
        Err(type_error!("'|=' is not supported by mappingproxy; use '|' instead"))
    }

    fn get(&self, key: &Value, default: Option<&Value>) -> PyResult {
        call_method(&self.0, name!("get"), args![key, default.unwrap_or(Value::none())])
    }

    fn keys(&self) -> PyResult {
        call_method(&self.0, name!("keys"), &[])
    }

    fn values(&self) -> PyResult {
        call_method(&self.0, name!("values"), &[])
    }

    fn items(&self) -> PyResult {
        call_method(&self.0, name!("items"), &[])
    }

    fn copy(&self) -> PyResult {
        call_method(&self.0, name!("copy"), &[])
    }
}

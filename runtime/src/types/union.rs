//! `types.UnionType`, as in `int | None`.

use super::alias::{GenericAlias, describe_type};
use super::singletons::NoneType;
use super::type_variables::{find_variables, substitute};
use crate::prelude::*;

#[derive(Trace)]
pub struct Union {
    pub members: Ref<Tuple>,
}

impl Union {
    /// `left | right`, or `NotImplemented`.
    pub fn of(left: &Value, right: &Value) -> PyResult {
        let (Some(first), Some(second)) = (Self::members_of(left), Self::members_of(right)) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let mut members = first.to_vec();
        for member in second.iter() {
            let comparable = first
                .iter()
                .filter(|known| known.is(member) || known.is_a::<GenericAlias>() && member.is_a::<GenericAlias>());
            if super::tuple::find_equal(comparable, member)?.is_none() {
                members.push(member.clone());
            }
        }
        Ok(if members.len() == first.len() { left.clone() } else { Self { members: Tuple::from_vec(members) }.into() })
    }

    fn members_of(operand: &Value) -> Option<Ref<Tuple>> {
        match operand.exact::<Self>() {
            Some(union) => Some(union.members.clone()),
            None if operand.is_none() => Some(Tuple::new([NoneType::class().into()])),
            None => (operand.is_a::<Class>() || operand.is_a::<GenericAlias>()).then(|| Tuple::new([operand.clone()])),
        }
    }

    fn as_set(&self) -> PyResult {
        Ok(Set::from_iterable(&self.members.as_value(), true)?.into())
    }
}

#[class("types.UnionType")]
impl Union {
    fn __repr__(&self) -> PyResult<String> {
        let describe = |member: &Value| {
            Ok(if member.is(&NoneType::class().as_value()) {
                "None".into()
            } else {
                describe_type(member)?.to_string()
            })
        };
        Ok(self.members.iter().map(describe).collect::<PyResult<Vec<String>>>()?.join(" | "))
    }

    fn __hash__(&self) -> PyResult<i64> {
        hash(&self.as_set()?)
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| equal(&self.as_set()?, &other.as_set()?))
    }

    #[reflected]
    fn __or__(left: &Value, right: &Value) -> PyResult {
        Self::of(left, right)
    }

    fn __getitem__(&self, this: &Value, types: &Value) -> PyResult {
        let members = substitute(this, &self.members, types)?;
        members.iter().skip(1).try_fold(members.first().into(), |union, member| binary(BinaryOp::Or, &union, member))
    }

    #[getter]
    fn __args__(&self) -> &Tuple {
        &self.members
    }

    #[getter]
    fn __parameters__(&self) -> PyResult<Ref<Tuple>> {
        find_variables(&self.members)
    }

    #[constant]
    fn __module__() -> &'static str {
        "types"
    }
}

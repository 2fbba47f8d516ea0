//! `itertools`.

mod combinatoric;
mod filtering;
mod grouping;
mod infinite;
mod mapping;

use nilpy_runtime::prelude::*;

/// The items of a tuple that `__setstate__` was given.
fn state_items<const N: usize>(state: &Value) -> PyResult<&[Value; N]> {
    let items: &Tuple = state.downcast().ok_or_else(|| type_error!("state is not a tuple"))?;
    items[..].try_into().map_err(|_| type_error!("function takes exactly {N} arguments ({} given)", items.len()))
}

pub struct Itertools;

#[module(
    "itertools",
    classes(
        combinatoric::Combinations,
        combinatoric::CombinationsWithReplacement,
        combinatoric::Permutations,
        combinatoric::Product,
        filtering::Compress,
        filtering::DropWhile,
        filtering::FilterFalse,
        filtering::Slice,
        filtering::TakeWhile,
        grouping::GroupBy,
        grouping::Grouper,
        grouping::Tee,
        grouping::TeeLink,
        infinite::Count,
        infinite::Cycle,
        infinite::Repeat,
        mapping::Accumulate,
        mapping::Chain,
        mapping::Pairwise,
        mapping::StarMap,
        mapping::ZipLongest,
    )
)]
impl Itertools {
    fn tee(iterable: &Value, #[default(2)] count: isize) -> PyResult<Ref<Tuple>> {
        let count = usize::try_from(count).map_err(|_| value_error!("n must be >= 0"))?;
        let mut copies = Vec::new();
        copies.try_reserve_exact(count).map_err(|_| exceptions::memory_error())?;
        if count != 0 {
            let iterator = iter(iterable)?;
            copies.push(if has_attr(&iterator, name!("__copy__"))? {
                iterator
            } else {
                grouping::Tee::__new__(&iterator)?.into()
            });
        }
        while copies.len() < count {
            copies.push(call_method(&copies[0], name!("__copy__"), &[])?);
        }
        Ok(Tuple::from_vec(copies))
    }
}

//! `_collections`.

mod default_dict;
mod deque;
mod ordered_dict;

use nilpy_runtime::core::KeyHash;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::named_tuple::TupleGetter;

pub struct Collections;

#[module(
    "_collections",
    classes(
        deque::Deque,
        deque::DequeIterator,
        deque::ReverseIterator,
        default_dict::DefaultDict,
        ordered_dict::OrderedDict,
        TupleGetter
    )
)]
impl Collections {
    fn _count_elements(counts: &Value, iterable: &Value) -> PyResult<()> {
        let (items, class) = (iterate(iterable)?, counts.class());
        let increment = |count: &Value| binary(BinaryOp::Add, count, &1.into());
        let has_plain_methods = class.inherits(Special::SetItem, Dict::class())
            && class.lookup(name!("get")).is_some_and(|get| get.tag() == Tag::Builtin);
        let Some(dict) = counts.downcast::<Dict>().filter(|_| has_plain_methods) else {
            let get = get_attr(counts, name!("get"))?;
            return items.into_iter().try_for_each(|item| {
                item.and_then(|item| set_item(counts, &item, increment(&call(&get, args![&item, &0.into()])?)?))
            });
        };
        for item in items {
            let item = item?;
            let hash = KeyHash::of(&item)?;
            match dict.find(&item, hash)?.map(|at| (at, dict.value_at(at))) {
                Some((at, count)) if count.tag() == Tag::Int => drop(dict.replace_at(at, increment(&count)?)),
                Some((_, count)) => dict.set_hashed(&item, hash, increment(&count)?)?,
                None => dict.push(item, hash, 1.into()),
            }
        }
        Ok(())
    }
}

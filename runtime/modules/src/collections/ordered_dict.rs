//! `OrderedDict`. Its order is that of the dict inside it, whose entries can be moved to either end.

use nilpy_runtime::builtins::builtin;
use nilpy_runtime::classes::state_of;
use nilpy_runtime::exceptions::key_error;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::dict::iterators::Part;
use nilpy_runtime::types::dict::views::{DictItems, DictValues, DictView};

/// The member that counts insertions, removals and moves, for iterators to notice.
const CHANGES: usize = 0;

/// An instance, with the dict inside it.
#[derive(Clone, Copy)]
struct Ordered<'a> {
    instance: &'a Instance,
    dict: &'a Dict,
}

impl<'a> FromArg<'a> for Ordered<'a> {
    #[inline]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        Ok(value.exact().zip(value.downcast()).map(|(instance, dict)| Self { instance, dict }))
    }
}

impl Ordered<'_> {
    fn changes(self) -> i64 {
        self.instance.member(CHANGES).as_i64().unwrap_or(0)
    }

    fn note_change(self) {
        self.instance.set_field(CHANGES, (self.changes() + 1).into());
    }

    fn remove_at(self, position: usize) -> (Value, Value) {
        self.note_change();
        self.dict.remove_at(position)
    }

    fn end(self, is_last: bool) -> Option<usize> {
        if is_last { self.dict.previous_position(usize::MAX) } else { self.dict.next_position(0) }
    }
}

/// As `MutableMapping.update` does, through `__setitem__`.
fn absorb(target: &Value, source: &Value) -> PyResult<()> {
    let pairs = match source.exact::<Dict>() {
        Some(dict) => dict.iter().collect::<Ref<List>>().into(),
        None if has_attr(source, name!("keys"))? => {
            let mut keys = iterate(&call_method(source, name!("keys"), &[])?)?;
            return keys.try_for_each(|key| key.and_then(|key| set_item(target, &key, get_item(source, &key)?)));
        }
        None => {
            get_optional_attr(source, name!("items"))?.map_or_else(|| Ok(source.clone()), |items| call(&items, &[]))?
        }
    };
    iterate(&pairs)?.try_for_each(|pair| match &iterate(&pair?)?.take(3).collect::<PyResult<Vec<_>>>()?[..] {
        [key, value] => set_item(target, key, value.clone()),
        [] => Err(value_error!("need more than 0 values to unpack")),
        [_] => Err(value_error!("need more than 1 value to unpack")),
        _ => Err(value_error!("too many values to unpack (expected 2)")),
    })
}

fn union(model: &Value, left: &Value, right: &Value) -> PyResult {
    if !left.is_a::<Dict>() || !right.is_a::<Dict>() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let union = call1(&model.class().as_value(), left)?;
    absorb(&union, right).map(|()| union)
}

pub struct OrderedDict;

#[class("collections.OrderedDict", base = Dict, members(".changes"), dict, weakref, subclassable)]
impl OrderedDict {
    fn __init__(this: &Value, args: Args) -> PyResult<()> {
        match args.positional().len() {
            ..=1 => Self::update(this, args),
            given => Err(type_error!("expected at most 1 argument, got {given}")),
        }
    }

    fn __setitem__(this: Ordered, key: &Value, value: Value) -> PyResult<()> {
        let length = this.dict.len();
        this.dict.set(key, value)?;
        if this.dict.len() != length {
            this.note_change();
        }
        Ok(())
    }

    fn __delitem__(this: Ordered, key: &Value) -> PyResult<()> {
        Self::pop(this, key, None).map(drop)
    }

    fn __iter__(this: &Value) -> PyResult<OrderedIterator> {
        OrderedIterator::over(this, Part::Keys, false)
    }

    fn __reversed__(this: &Value) -> PyResult<OrderedIterator> {
        OrderedIterator::over(this, Part::Keys, true)
    }

    fn __repr__(this: &Value) -> PyResult {
        guarded_repr(this, "...", |text| {
            text.push_str(&this.class().name());
            let is_empty = length(this)? == 0;
            let items = if is_empty { None } else { Some(to_list(&call_method(this, name!("items"), &[])?)?.into()) };
            text.push_reprs("(", &mut items.into_iter(), ")")
        })
    }

    fn __compare__(this: Ordered, other: &Value, op: CompareOp) -> PyResult {
        let Some(dict) = other.downcast::<Dict>() else { return Ok(Value::NOT_IMPLEMENTED) };
        let keys = |dict: &Dict| Value::from(dict.keys().collect::<Ref<Tuple>>());
        op.on_equality(|| {
            Ok(this.dict.equals(dict)?
                && (!other.is_instance_of(Self::class()) || equal(&keys(this.dict), &keys(dict))?))
        })
    }

    fn __or__(this: &Value, other: &Value) -> PyResult {
        union(this, this, other)
    }

    fn __ror__(this: &Value, other: &Value) -> PyResult {
        union(this, other, this)
    }

    fn __ior__(this: Value, other: &Value) -> PyResult {
        absorb(&this, other).map(|()| this)
    }

    fn __reduce__(this: &Value) -> PyResult {
        Ok(tuple![this.class(), Tuple::empty(), state_of(this)?, (), iter(&call_method(this, name!("items"), &[])?)?])
    }

    fn update(this: &Value, args: Args) -> PyResult<()> {
        if let given @ 2.. = args.positional().len() {
            return Err(type_error!("update() takes at most 1 positional argument ({given} given)"));
        }
        args.positional().iter().try_for_each(|source| absorb(this, source))?;
        args.keywords().try_for_each(|(name, value)| set_item(this, &name.as_value(), value.clone()))
    }

    fn setdefault(this: &Value, #[named] key: &Value, default: Option<&Value>) -> PyResult {
        if contains(this, key)? {
            get_item(this, key)
        } else {
            set_item(this, key, default.into()).map(|()| default.into())
        }
    }

    fn pop(this: Ordered, #[named] key: &Value, default: Option<Value>) -> PyResult {
        this.dict.position(key)?.map(|at| this.remove_at(at).1).or(default).ok_or_else(|| key_error(key))
    }

    fn popitem(
        this: Ordered,
        #[named]
        #[default(true)]
        last: bool,
    ) -> PyResult<(Value, Value)> {
        let entry = if last {
            this.dict.pop_last().inspect(|_| this.note_change())
        } else {
            this.end(false).map(|at| this.remove_at(at))
        };
        entry.ok_or_else(|| error!(KeyError, "dictionary is empty"))
    }

    fn move_to_end(this: Ordered, #[named] key: &Value, #[default(true)] last: bool) -> PyResult<()> {
        let at = this.dict.position(key)?.ok_or_else(|| key_error(key))?;
        if this.end(last) != Some(at) {
            this.note_change();
            if last { this.dict.move_to_back(at) } else { this.dict.move_to_front(at) }
        }
        Ok(())
    }

    fn clear(this: Ordered) {
        this.note_change();
        this.dict.clear();
    }

    fn copy(this: &Value) -> PyResult {
        let copy = call(&this.class().as_value(), &[])?;
        this.to::<&Dict>()?.keys().try_for_each(|key| set_item(&copy, &key, get_item(this, &key)?)).map(|()| copy)
    }

    fn keys(this: Value) -> Ref<DictView> {
        Ref::new_in(OrderedKeys::class(), DictView { mapping: this, part: Part::Keys })
    }

    fn values(this: Value) -> Ref<DictView> {
        Ref::new_in(OrderedValues::class(), DictView { mapping: this, part: Part::Values })
    }

    fn items(this: Value) -> Ref<DictView> {
        Ref::new_in(OrderedItems::class(), DictView { mapping: this, part: Part::Items })
    }

    #[classmethod]
    fn fromkeys(cls: &Class, #[named] iterable: &Value, value: Option<&Value>) -> PyResult {
        Dict::fromkeys(cls, iterable, value)
    }
}

macro_rules! views {
    ($($class:ident $name:literal $base:ident;)+) => {$(
        struct $class;

        #[class($name, base = $base, shares = DictView)]
        impl $class {
            fn __iter__(this: &DictView) -> PyResult<OrderedIterator> {
                OrderedIterator::over(&this.mapping, this.part, false)
            }

            fn __reversed__(this: &DictView) -> PyResult<OrderedIterator> {
                OrderedIterator::over(&this.mapping, this.part, true)
            }
        }
    )+};
}

views! {
    OrderedKeys "odict_keys" DictView;
    OrderedValues "odict_values" DictValues;
    OrderedItems "odict_items" DictItems;
}

#[derive(Trace)]
struct OrderedIterator {
    mapping: Field<Option<Value>>,
    /// The next entry, found in advance: so a change made after the last item goes unnoticed.
    position: Cell<Option<usize>>,
    changes: i64,
    length: usize,
    part: Part,
    is_reversed: bool,
}

impl OrderedIterator {
    fn over(mapping: &Value, part: Part, is_reversed: bool) -> PyResult<Self> {
        let ordered: Ordered = mapping.to()?;
        let (position, changes, length) = (ordered.end(is_reversed).into(), ordered.changes(), ordered.dict.len());
        Ok(Self { mapping: Some(mapping.clone()).into(), position, changes, length, part, is_reversed })
    }
}

#[class("odict_iterator")]
impl OrderedIterator {
    fn __next__(&self) -> PyResult<Option<Value>> {
        let Some((mapping, at)) = self.mapping.take().zip(self.position.get()) else { return Ok(None) };
        let ordered: Ordered = mapping.to()?;
        if ordered.dict.len() != self.length && ordered.changes() == self.changes {
            return Err(runtime_error!("OrderedDict changed size during iteration"));
        }
        if ordered.changes() != self.changes || ordered.dict.next_position(at) != Some(at) {
            return Err(runtime_error!("OrderedDict mutated during iteration"));
        }
        self.position.set(if self.is_reversed {
            ordered.dict.previous_position(at)
        } else {
            ordered.dict.next_position(at + 1)
        });
        self.mapping.set(Some(mapping.clone()));
        Ok(Some(self.part.read(ordered.dict, at)))
    }

    fn __reduce__(&self) -> PyResult {
        let copy = Self { mapping: self.mapping.get().into(), position: self.position.clone(), ..*self };
        Ok(tuple![builtin("iter")?, tuple![to_list(&copy.into())?]])
    }
}

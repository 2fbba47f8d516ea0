//! Native tuples with named items, such as `sys.version_info` and `os.stat_result`.

use crate::prelude::*;

/// Declares one, with `Name::make(values)`. The `extra` fields are not items of the tuple. An item whose name starts
/// with a dot is no attribute.
#[macro_export]
macro_rules! struct_sequence {
    ($class:ident, $name:literal, [$($item:literal),+ $(,)?] $(, extra [$($extra:literal),+ $(,)?])?) => {
        pub struct $class;

        impl $class {
            const ITEMS: &[&str] = &[$($item),+];

            pub fn make(values: &[Value]) -> Value {
                $crate::types::struct_sequence::make(Self::class(), Self::ITEMS.len(), values)
            }
        }

        #[class($name, base = Tuple, members($($item),+ $($(, $extra)+)?), frozen)]
        impl $class {
            fn __new__(cls: &Class, #[named] sequence: &Value, dict: Option<&Dict>) -> PyResult {
                $crate::types::struct_sequence::construct(cls, Self::ITEMS.len(), sequence, dict)
            }

            fn __repr__(this: &Instance) -> PyResult<StrBuilder> {
                $crate::types::struct_sequence::describe(this, Self::ITEMS)
            }

            fn __reduce__(this: &Instance) -> Value {
                $crate::types::struct_sequence::reduce(this, Self::ITEMS.len())
            }

            #[constant]
            fn n_fields() -> usize {
                Self::class().field_count()
            }

            #[constant]
            fn n_sequence_fields() -> usize {
                Self::ITEMS.len()
            }

            #[constant]
            fn n_unnamed_fields() -> usize {
                Self::ITEMS.iter().filter(|name| name.starts_with('.')).count()
            }

            #[constant]
            fn __match_args__() -> Ref<Tuple> {
                Self::ITEMS.iter().copied().filter(|name| !name.starts_with('.')).collect()
            }
        }
    };
}

fn field_names(class: &Class) -> &'static [&'static str] {
    class.spec().map_or(&[], |spec| spec.members)
}

pub fn make(class: &Class, item_count: usize, values: &[Value]) -> Value {
    let instance = Instance::wrapping(class, Tuple::from_slice(&values[..item_count]).into());
    values.iter().enumerate().for_each(|(at, value)| instance.set_field(at, value.clone()));
    instance.into()
}

pub fn construct(class: &Class, item_count: usize, sequence: &Value, extra: Option<&Dict>) -> PyResult {
    if !is_iterable(sequence) {
        return Err(type_error!("constructor requires a sequence"));
    }
    let (mut values, names) = (collect(sequence)?, field_names(class));
    let wanted = match values.len() {
        given if (item_count..=names.len()).contains(&given) => {
            values.extend(
                names[given..].iter().map(|name| extra.and_then(|extra| extra.get_str(&Str::new(name))).into()),
            );
            return Ok(make(class, item_count, &values));
        }
        _ if item_count == names.len() => format!("a {item_count}"),
        given if given < item_count => format!("an at least {item_count}"),
        _ => format!("an at most {}", names.len()),
    };
    Err(type_error!("{}() takes {wanted}-sequence ({}-sequence given)", class.full_name(), values.len()))
}

pub fn describe(instance: &Instance, items: &[&str]) -> PyResult<StrBuilder> {
    let mut text = StrBuilder::new();
    text.push_text(&instance.class().full_name());
    for (at, name) in items.iter().enumerate() {
        write!(text, "{}{}=", if at == 0 { "(" } else { ", " }, name.trim_start_matches('.'));
        text.push_repr(&instance.member(at))?;
    }
    text.push(')');
    Ok(text)
}

pub fn reduce(instance: &Instance, item_count: usize) -> Value {
    let extra = field_names(instance.class()).iter().enumerate().skip(item_count);
    let extra: Ref<Dict> = extra.map(|(at, name)| (Str::new(name), instance.member(at))).collect();
    tuple![instance.class(), (instance.base(), extra)]
}

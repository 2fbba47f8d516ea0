//! `_bisect`.

use nilpy_runtime::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

fn bisect(
    side: Side,
    sequence: &Value,
    wanted: &Value,
    low: isize,
    high: Option<isize>,
    key: Option<&Value>,
) -> PyResult<usize> {
    let mut low = usize::try_from(low).map_err(|_| value_error!("lo must be non-negative"))?;
    let mut high = high.filter(|&high| high != -1).map_or_else(|| length(sequence), |high| Ok(high.max(0) as usize))?;
    let among_numbers = |words: &mut [u64]| {
        let precedes = |one: u64, other: u64| match wanted.tag() {
            Tag::Int => (one as i64) < other as i64,
            _ => f64::from_bits(one) < f64::from_bits(other),
        };
        let (mut low, mut high) = (low, Some(high).filter(|&high| high <= words.len())?);
        while low < high {
            let (middle, wanted) = (low.midpoint(high), wanted.payload());
            let is_after =
                if side == Side::Left { precedes(words[middle], wanted) } else { !precedes(wanted, words[middle]) };
            (low, high) = std::hint::select_unpredictable(is_after, (middle + 1, high), (low, middle));
        }
        Some(low)
    };
    let list = sequence.exact::<List>().filter(|_| key.is_none());
    if let Some(found) = list.and_then(|list| list.with_numbers(wanted.tag(), among_numbers)?) {
        return Ok(found);
    }
    while low < high {
        let middle = low.midpoint(high);
        let item = match sequence.exact::<List>().and_then(|list| list.get(middle)) {
            Some(item) => item,
            None => get_item(sequence, &middle.into())?,
        };
        let item = if let Some(key) = key { call1(key, &item)? } else { item };
        let is_after = if side == Side::Left { less(&item, wanted)? } else { !less(wanted, &item)? };
        if is_after { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

fn insort(
    side: Side,
    sequence: &Value,
    item: &Value,
    low: isize,
    high: Option<isize>,
    key: Option<&Value>,
) -> PyResult<()> {
    let at = bisect(side, sequence, &key.map_or_else(|| Ok(item.clone()), |key| call1(key, item))?, low, high, key)?;
    match sequence.exact::<List>() {
        Some(list) => list.insert_at(at.min(list.len()), item.clone()),
        None => drop(call_method(sequence, name!("insert"), args![&at.into(), item])?),
    }
    Ok(())
}

macro_rules! bisect_module {
    ($($name:ident $function:ident $side:ident $result:ty;)+) => {
        #[module("_bisect")]
        impl Bisect {$(
            fn $name(
                #[named] a: &Value,
                x: &Value,
                #[default(0)] lo: isize,
                #[none] hi: Option<isize>,
                #[keyword] #[none] key: Option<&Value>,
            ) -> PyResult<$result> {
                $function(Side::$side, a, x, lo, hi, key)
            }
        )+}
    };
}

pub struct Bisect;

bisect_module! {
    bisect_left bisect Left usize;
    bisect_right bisect Right usize;
    insort_left insort Left ();
    insort_right insort Right ();
}

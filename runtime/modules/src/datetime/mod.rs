//! `_datetime`.

mod clock;
mod date;
mod delta;
mod iso;
mod local;
mod moment;
mod text;
mod zone;

use nilpy_runtime::prelude::*;

pub struct DatetimeModule;

#[module(
    "_datetime",
    classes(date::Date, moment::DateTime, clock::Time, delta::TimeDelta, zone::TzInfo, zone::TimeZone)
)]
impl DatetimeModule {
    #[constant]
    fn MINYEAR() -> i32 {
        *date::YEARS.start()
    }

    #[constant]
    fn MAXYEAR() -> i32 {
        *date::YEARS.end()
    }

    #[constant]
    fn UTC() -> Value {
        zone::TimeZone::utc()
    }
}

/// The packed state that pickles pass to a constructor, if that is what the first argument is.
fn pickled_state<const N: usize>(args: Args, is_sane: fn(&[u8; N]) -> bool) -> Option<[u8; N]> {
    let bytes = match args.positional().first().filter(|_| args.positional().len() <= 2)?.base().view() {
        View::Bytes(bytes) => bytes,
        View::Str(text) if text.width() == 1 => text.raw_bytes(),
        _ => return None,
    };
    bytes.try_into().ok().filter(is_sane)
}

fn in_range(value: i32, range: std::ops::RangeInclusive<i32>, name: &str) -> PyResult<u32> {
    if range.contains(&value) {
        Ok(value as u32)
    } else {
        Err(value_error!("{name} must be in {}..{}", range.start(), range.end()))
    }
}

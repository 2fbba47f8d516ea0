//! `gc`. There are no generations: every collection is a full one.

use nilpy_runtime::core::collector;
use nilpy_runtime::prelude::*;

/// Kept only to be read back, but for a first of zero, which stops automatic collection.
static THRESHOLDS: Global<Cell<[i32; 3]>> = Global::new(Cell::new([700, 10, 10]));
static ENABLED: Global<Cell<bool>> = Global::new(Cell::new(true));

fn configure(is_enabled: bool) {
    ENABLED.set(is_enabled);
    collector::set_enabled(is_enabled && THRESHOLDS.get()[0] != 0);
}

fn define_attributes(dict: &Dict) -> PyResult<()> {
    let flags = [
        ("DEBUG_STATS", 1),
        ("DEBUG_COLLECTABLE", 2),
        ("DEBUG_UNCOLLECTABLE", 4),
        ("DEBUG_SAVEALL", 32),
        ("DEBUG_LEAK", 38),
    ];
    flags.into_iter().for_each(|(name, flag)| dict.define(name, flag));
    dict.define("garbage", List::new());
    dict.define("callbacks", collector::callbacks());
    Ok(())
}

pub struct Gc;

#[module("gc", init = define_attributes)]
impl Gc {
    fn collect(
        #[named]
        #[default(2)]
        generation: i32,
    ) -> PyResult<usize> {
        if (0..=2).contains(&generation) { Ok(collector::collect()) } else { Err(value_error!("invalid generation")) }
    }

    fn enable() {
        configure(true);
    }

    fn disable() {
        configure(false);
    }

    fn isenabled() -> bool {
        ENABLED.get()
    }

    fn get_threshold() -> Ref<Tuple> {
        THRESHOLDS.get().into_iter().collect()
    }

    fn set_threshold(first: i32, second: Option<i32>, third: Option<i32>) {
        THRESHOLDS.update(|old| [first, second.unwrap_or(old[1]), third.unwrap_or(old[2])]);
        configure(ENABLED.get());
    }

    fn get_count() -> Value {
        tuple![0, 0, 0]
    }

    fn get_debug() -> i32 {
        0
    }

    fn set_debug(flags: i32) {
        if flags != 0 {
            halt("gc.set_debug");
        }
    }

    fn get_stats() -> Value {
        halt("gc.get_stats")
    }

    fn is_tracked(object: &Value) -> bool {
        collector::tracks(object)
    }

    fn is_finalized(object: &Value) -> bool {
        collector::is_finalized(object)
    }

    fn get_objects(
        #[named]
        #[none]
        generation: Option<i32>,
    ) -> PyResult<Vec<Value>> {
        match generation {
            Some(..0) => Err(value_error!("generation parameter cannot be negative")),
            Some(0 | 1) => Ok(Vec::new()),
            Some(2) | None => Ok(collector::tracked_objects()),
            Some(_) => {
                Err(value_error!("generation parameter must be less than the number of available generations (3)"))
            }
        }
    }

    fn get_referents(objects: &[Value]) -> Ref<List> {
        objects.iter().flat_map(collector::referents).collect()
    }

    fn get_referrers(objects: &[Value]) -> Ref<List> {
        let refers = |holder: &Value| {
            collector::referents(holder).iter().any(|held| objects.iter().any(|object| object.is(held)))
        };
        collector::tracked_objects().into_iter().filter(refers).collect()
    }

    #[alias("unfreeze")]
    fn freeze() {}

    fn get_freeze_count() -> usize {
        0
    }
}

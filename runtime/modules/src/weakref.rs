//! `_weakref`.

use nilpy_runtime::core::Weak;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::weakref::{WeakRef, proxy};

pub struct WeakrefModule;

#[module("_weakref", classes(WeakRef, proxy::Proxy, proxy::CallableProxy))]
impl WeakrefModule {
    #[constant]
    fn r#ref() -> &'static Class {
        WeakRef::class()
    }

    fn proxy(target: &Value, #[none] callback: Option<Value>) -> PyResult {
        proxy::create(target, callback)
    }

    fn getweakrefcount(target: &Value) -> usize {
        Weak::observers(target).len()
    }

    /// The shared reference comes first, then the shared proxy, then the others from the newest.
    fn getweakrefs(target: &Value) -> Vec<Value> {
        let mut references = Weak::observers(target);
        references.reverse();
        references.sort_by_key(|reference| {
            match reference.exact::<WeakRef>().filter(|reference| !reference.has_callback()) {
                Some(_) => u8::from(!reference.class().is(WeakRef::class())),
                None => 2,
            }
        });
        references
    }

    fn _remove_dead_weakref(dict: &Dict, key: &Value) -> PyResult<()> {
        let Some(at) = dict.position(key)? else { return Ok(()) };
        if dict.value_at(at).downcast::<WeakRef>().ok_or_else(|| type_error!("not a weakref"))?.target().is_none() {
            dict.remove_at(at);
        }
        Ok(())
    }
}

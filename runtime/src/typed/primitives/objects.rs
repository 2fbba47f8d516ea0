//! Attributes, calls and the rare operations.

use std::cell::OnceCell;

use nilpy_abi::primitive::UNBOUND;
use nilpy_ir::core::Intrinsic;

use super::{Lent, MaybeLent, Words, done, provide};
use crate::classes::BoundBuiltin;
use crate::core::ValueSlice;
use crate::execution::{self, FunctionAddress, FunctionParts, Routine, operations};
use crate::native::BuiltinKind;
use crate::prelude::*;

provide! {
    GenericEntry => generic_entry,
    GetAttribute => get_attribute,
    LoadMethod => method,
    SetAttribute => set_attribute,
    Call => call_borrowing,
    CallConsuming => call_consuming,
    CallNative => call_native,
    CallSpread => call_spread,
    MakeFunction => make_function,
    Intrinsic => intrinsic,
    TypeOf => type_of,
    ReceiverOf => receiver_of,
}

#[repr(C)]
struct AttributeSite {
    name: Value,
    cache: OnceCell<Box<AttributeCache>>,
}

impl AttributeSite {
    #[inline(always)]
    fn parts(&self) -> (&Str, &AttributeCache) {
        (self.name.exact().expect("a name"), self.cache.get_or_init(Box::default))
    }
}

unsafe extern "C" fn generic_entry(function: FunctionAddress, parameters: *mut Value) -> PyResult {
    // SAFETY: this is itself an entry.
    unsafe { execution::generic_entry(&function.code().outline)(function, parameters) }
}

extern "C" fn get_attribute(object: Lent, site: &AttributeSite) -> PyResult {
    let (name, cache) = site.parts();
    get_attr_cached(&object, name, cache)
}

extern "C" fn method(object: Lent, site: &AttributeSite) -> Words {
    #[inline(never)]
    extern "C" fn after_miss(object: Lent, site: &AttributeSite) -> Words {
        let (name, cache) = site.parts();
        load_method_after_miss(&object, name, cache).map_or(Words(Tag::Unset as i64, 0), flagged)
    }
    site.cache.get().and_then(|cache| cache.callee(&object)).map_or_else(|| after_miss(object, site), flagged)
}

#[inline(always)]
fn flagged((callee, is_unbound): (Value, bool)) -> Words {
    let (tag, payload) = callee.into_raw();
    Words(tag as i64 | if is_unbound { UNBOUND } else { 0 }, payload)
}

extern "C" fn set_attribute(object: Lent, value: MaybeLent, site: &AttributeSite) -> PyResult {
    let (name, cache) = site.parts();
    done(match &*value {
        Some(value) => set_attr_cached(&object, name, value.clone(), cache),
        None => delete_attr(&object, name),
    })
}

/// Arguments in typed code's memory, the first of which may be unset.
#[repr(C)]
struct Arguments(*mut Option<Value>, usize);

impl Arguments {
    #[inline(always)]
    fn values(&self) -> *mut [Value] {
        // SAFETY: there are that many, and all but the first are set.
        let skipped = usize::from(self.1 > 0 && unsafe { (*self.0).is_none() });
        std::ptr::slice_from_raw_parts_mut(self.0.wrapping_add(skipped).cast(), self.1 - skipped)
    }
}

extern "C" fn call_borrowing(callee: Lent, arguments: Arguments, names: Option<&Value>) -> PyResult {
    // SAFETY: typed code keeps them alive for the call.
    let args = Args::new(unsafe { &*arguments.values() }, names.and_then(Value::exact));
    match callee.as_builtin() {
        Some(builtin) if builtin.kind < BuiltinKind::Getter => builtin.call(args),
        _ if let Some(bound) = callee.exact::<BoundBuiltin>() => bound.call(args),
        _ => call_with(&callee, args),
    }
}

extern "C" fn call_consuming(callee: Lent, arguments: Arguments, names: Option<&Value>) -> PyResult {
    let (values, is_released) = (arguments.values(), Cell::new(false));
    // SAFETY: typed code has given them up, and they are not looked at after this.
    let release = || {
        if !is_released.replace(true) {
            unsafe { values.drop_in_place() }
        }
    };
    // SAFETY: as above.
    let result =
        execution::call_releasing(&callee, Args::new(unsafe { &*values }, names.and_then(Value::exact)), release);
    release();
    result
}

extern "C" fn call_native(function: &Value, arguments: ValueSlice) -> PyResult {
    match function.as_builtin() {
        Some(builtin) => (builtin.entry)(arguments, None),
        None => call(function, arguments.get()),
    }
}

extern "C" fn call_spread(callee: Lent, positional: Lent, keywords: MaybeLent) -> PyResult {
    operations::call_spread(&callee, &positional, keywords.as_ref())
}

extern "C" fn make_function(
    module: u32,
    code: u32,
    defaults: Option<Ref<Tuple>>,
    closure: Option<Ref<Tuple>>,
    annotations: Option<Value>,
) -> Value {
    let parts = FunctionParts { defaults, keyword_defaults: None, annotations, closure };
    execution::make_function(Routine::embedded(module, code), parts, false)
}

extern "C" fn intrinsic(which: Intrinsic, operands: ValueSlice) -> PyResult {
    operations::intrinsic(which, operands.get())
}

extern "C" fn type_of(value: Lent) -> Value {
    value.class().into()
}

extern "C" fn receiver_of(callee: Lent, method: &Value, tag: u8) -> u64 {
    let is_it = |bound: &&BoundBuiltin| Value::from(bound.builtin).is(method) && bound.receiver.tag() as u8 == tag;
    callee.exact().filter(is_it).map_or(0, |bound| bound.receiver.payload())
}

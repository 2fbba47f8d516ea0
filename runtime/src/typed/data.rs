//! The optimiser's plan, and the program's data that it describes.

use std::cell::OnceCell;

use nilpy_abi::plan::{self, CodeRef, Offset, Plan, Static, Tables};

use crate::classes::class_of_tag;
use crate::core::Slot;
use crate::execution;
use crate::prelude::*;
use crate::types::complex::Complex;

pub struct Data {
    pub plan: Plan,
    pub exits: Vec<&'static [u8]>,
    address: usize,
}

static DATA: Global<OnceCell<Data>> = Global::new(OnceCell::new());

/// `None` in a program without typed code.
#[inline]
pub fn get() -> Option<&'static Data> {
    DATA.get()
}

/// Fills in the values that are known from the start.
pub fn start() {
    let encoded = execution::program().typed;
    if encoded.is_empty() {
        return;
    }
    let Tables { plan, data_address, exits } = plan::decode(encoded);
    let data = DATA.get_or_init(|| Data { plan, exits, address: data_address as usize });
    data.plan.countdown.into_iter().for_each(|countdown| data.word(countdown).set(1));
    Instance::release_in_order_of_stores(data.plan.has_finalisers);
    for (offset, value) in &data.plan.statics {
        data.value(*offset).set(Some(match value {
            Static::Constant(encoded) => execution::constant_value(&plan::decode(encoded)),
            Static::Name(name) => Str::interned(name).into(),
            Static::Names(names) => {
                Tuple::from_vec(names.iter().map(|name| Str::interned(name).into()).collect()).into()
            }
            Static::ComplexClass => Complex::class().into(),
            Static::Integer(integer) => (*integer).into(),
            Static::Method(tag, name) => {
                class_of_tag(*tag).lookup(&Str::interned(name)).expect("the compiler knows its methods")
            }
        }));
    }
    for (table, code_point) in
        data.plan.characters.into_iter().flat_map(|table| (0..256).map(move |code| (table, code)))
    {
        data.word(table + 8 * code_point).set(Value::from(Str::from_code_point(code_point)).into_raw().1);
    }
}

pub fn on_array_class_created(class: &'static Class) {
    if let Some(data) = get()
        && let Some(offset) = data.plan.array_class
    {
        data.word(offset).set(std::ptr::from_ref(class) as u64);
    }
}

impl Data {
    fn at<T>(&self, offset: Offset) -> &'static T {
        // SAFETY: the plan gives each offset one type, for which zeros are valid, and the data is mapped for good.
        unsafe { &*((self.address + offset as usize) as *const T) }
    }

    pub fn value(&self, offset: Offset) -> &'static Field<Option<Value>> {
        self.at(offset)
    }

    /// Sets a static that is unset, and says whether it holds the value.
    pub fn settle(&self, offset: Offset, value: &Value) -> bool {
        self.value(offset).get_or_insert_with(|| crate::core::audit::held_outside(value.clone())).is(value)
    }

    pub fn slot(&self, offset: Offset) -> &'static Slot {
        self.at(offset)
    }

    pub fn word(&self, offset: Offset) -> &'static Cell<u64> {
        self.at(offset)
    }

    pub fn validity(&self, offset: Offset) -> &'static Cell<bool> {
        self.at(offset)
    }

    pub fn function(&self, code: CodeRef) -> Option<&plan::Function> {
        let functions = &self.plan.functions;
        functions.binary_search_by_key(&code, |function| function.code).ok().map(|found| &functions[found])
    }
}

//! `Pickler`.

use nilpy_runtime::prelude::*;
use rustc_hash::FxHashMap;

use super::output::Output;
use super::save::Saver;
use super::{HIGHEST_PROTOCOL, PicklingError, opcode};

const DEFAULT_PROTOCOL: u8 = 4;

/// The objects saved so far, in order, and each one's place by its address.
#[derive(Trace, Default, Clone)]
pub struct Memo {
    pub objects: Vec<Value>,
    pub places: FxHashMap<u64, usize>,
}

#[derive(Trace, Default)]
pub struct Pickler {
    write: Field<Option<Value>>,
    pub protocol: Cell<u8>,
    pub fixes_imports: Cell<bool>,
    pub is_fast: Cell<bool>,
    pub buffer_callback: Field<Option<Value>>,
    persistent_id: Field<Option<Value>>,
    dispatch_table: Field<Option<Value>>,
    pub memo: RefCell<Memo>,
}

impl Pickler {
    pub fn configure(
        &self,
        file: Option<&Value>,
        protocol: Option<i64>,
        fix_imports: bool,
        buffer_callback: Option<Value>,
    ) -> PyResult<()> {
        self.protocol.set(match protocol {
            None => DEFAULT_PROTOCOL,
            Some(..0) => HIGHEST_PROTOCOL,
            Some(protocol) if protocol <= HIGHEST_PROTOCOL.into() => protocol as u8,
            Some(_) => return Err(value_error!("pickle protocol must be <= {HIGHEST_PROTOCOL}")),
        });
        let write = |file| {
            get_optional_attr(file, name!("write"))?.ok_or_else(|| type_error!("file must have a 'write' attribute"))
        };
        self.write.set(file.map(write).transpose()?);
        if buffer_callback.is_some() && self.protocol.get() < 5 {
            return Err(value_error!("buffer_callback needs protocol >= 5"));
        }
        self.fixes_imports.set(fix_imports && self.protocol.get() < 3);
        self.buffer_callback.set(buffer_callback);
        self.clear_memo();
        Ok(())
    }

    /// Gives what was not written to a file. `this` may have hooks.
    pub fn run(&self, object: &Value, this: Option<&Value>) -> PyResult<Vec<u8>> {
        let hook = |name| this.map_or(Ok(None), |this| get_optional_attr(this, name));
        let mut saver = Saver {
            pickler: self,
            protocol: self.protocol.get(),
            output: Output::default(),
            persistent_id: hook(name!("persistent_id"))?,
            reducer_override: hook(name!("reducer_override"))?,
            dispatch_table: hook(name!("dispatch_table"))?,
        };
        saver.output.sink = self.write.get();
        if saver.protocol >= 2 {
            saver.output.put(opcode::PROTO, &[saver.protocol]);
        }
        if saver.protocol >= 4 {
            saver.output.open_frame();
        }
        saver.save(object)?;
        saver.output.put(opcode::STOP, &[]);
        saver.output.close_frame();
        saver.output.flush().map(|()| saver.output.bytes)
    }
}

#[class("_pickle.Pickler", subclassable)]
impl Pickler {
    fn __new__(_args: Args) -> Self {
        Self::default()
    }

    fn __init__(
        &self,
        #[named] file: &Value,
        #[none] protocol: Option<i64>,
        #[default(true)] fix_imports: bool,
        #[none] buffer_callback: Option<Value>,
    ) -> PyResult<()> {
        self.configure(Some(file), protocol, fix_imports, buffer_callback)
    }

    fn dump(&self, this: &Value, object: &Value) -> PyResult<()> {
        if !self.write.is_set() {
            return Err(error!(PicklingError, "Pickler.__init__() was not called by {}.__init__()", this.type_name()));
        }
        self.run(object, Some(this)).map(drop)
    }

    fn clear_memo(&self) {
        self.memo.take();
    }

    #[getter]
    fn memo(this: Ref<Self>) -> MemoProxy {
        MemoProxy(this)
    }

    #[setter]
    fn set_memo(&self, memo: &Value) -> PyResult<()> {
        let Some(entries) = memo.downcast_ref().or_else(|| memo.exact().map(MemoProxy::copy)) else {
            return Err(type_error!(
                "'memo' attribute must be a PicklerMemoProxy object or dict, not {}",
                memo.type_name()
            ));
        };
        let mut memo = Memo::default();
        for entry in entries.values() {
            let Some([place, object]) = entry.downcast::<Tuple>().map(|entry| &entry[..]) else {
                return Err(type_error!("'memo' values must be 2-item tuples"));
            };
            memo.places.insert(object.payload(), place.to()?);
            memo.objects.push(object.clone());
        }
        self.memo.replace(memo);
        Ok(())
    }

    #[getter]
    fn bin(&self) -> i32 {
        (self.protocol.get() > 0).into()
    }

    #[getter]
    fn fast(&self) -> i32 {
        self.is_fast.get().into()
    }

    #[setter]
    fn set_fast(&self, is_fast: bool) {
        self.is_fast.set(is_fast);
    }

    #[getter]
    fn persistent_id(&self) -> PyResult {
        self.persistent_id.get().ok_or_else(|| attribute_error!("persistent_id"))
    }

    #[setter]
    fn set_persistent_id(&self, function: Value) -> PyResult<()> {
        is_callable(&function)
            .then(|| self.persistent_id.set(Some(function)))
            .ok_or_else(|| type_error!("persistent_id must be a callable taking one argument"))
    }

    #[getter]
    fn dispatch_table(&self) -> PyResult {
        self.dispatch_table.get().ok_or_else(|| attribute_error!("dispatch_table"))
    }

    #[setter]
    fn set_dispatch_table(&self, table: Option<Value>) {
        self.dispatch_table.set(table);
    }
}

#[derive(Trace)]
struct MemoProxy(Ref<Pickler>);

#[class("_pickle.PicklerMemoProxy", unhashable)]
impl MemoProxy {
    fn clear(&self) {
        self.0.clear_memo();
    }

    fn copy(&self) -> Ref<Dict> {
        let (memo, entries) = (self.0.memo.borrow(), Dict::new());
        for object in &memo.objects {
            entries
                .set(&object.payload().into(), tuple![memo.places[&object.payload()], object])
                .expect("integers can be hashed");
        }
        entries
    }

    fn __reduce__(&self) -> Value {
        tuple![Dict::class(), tuple![self.copy()]]
    }
}

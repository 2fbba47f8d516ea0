//! `_imp`, `marshal` and `_opcode`: what `importlib` and `dis` ask for when they are imported.
//!
//! The importer on `sys.meta_path` serves native modules itself. There is no bytecode, and nothing is frozen.

use nilpy_runtime::execution::{import_module, program};
use nilpy_runtime::prelude::*;

use crate::thread::ReentrantLock;

static IMPORT_LOCK: Global<Field<Option<Ref<ReentrantLock>>>> = Global::new(Field::new(None));

fn import_lock() -> Ref<ReentrantLock> {
    IMPORT_LOCK.get_or_insert_with(|| Ref::new(ReentrantLock::default()))
}

pub struct Imp;

#[module("_imp")]
impl Imp {
    #[constant]
    fn check_hash_based_pycs() -> &'static str {
        "default"
    }

    fn acquire_lock() -> PyResult<()> {
        import_lock().acquire(true, None).map(drop)
    }

    fn release_lock() -> PyResult<()> {
        import_lock().release()
    }

    fn lock_held() -> bool {
        import_lock().is_locked()
    }

    fn is_builtin(name: &Str) -> i64 {
        program().native_modules.iter().any(|(known, _)| name == *known).into()
    }

    fn create_builtin(spec: &Value) -> PyResult {
        import_module(&to_str(&get_attr(spec, name!("name"))?)?.to_str())
    }

    /// `create_builtin` has done the work.
    fn exec_builtin(_module: &Value) -> i64 {
        0
    }

    fn is_frozen(_name: &Str) -> bool {
        false
    }

    #[alias("_override_frozen_modules_for_tests")]
    fn find_frozen(_args: Args) {}

    fn extension_suffixes() -> Ref<List> {
        List::new()
    }

    #[alias("exec_dynamic")]
    fn create_dynamic(_args: Args) {
        halt("C extensions")
    }

    #[alias("_fix_co_filename")]
    fn source_hash(_args: Args) {
        halt("bytecode")
    }
}

pub struct Marshal;

#[module("marshal")]
impl Marshal {
    #[constant]
    fn version() -> i64 {
        4
    }

    #[alias("dump")]
    #[alias("load")]
    #[alias("loads")]
    fn dumps(_args: Args) {
        halt("the `marshal` format")
    }
}

pub struct Opcode;

#[module("_opcode")]
impl Opcode {
    fn stack_effect(_args: Args) {
        halt("bytecode")
    }
}

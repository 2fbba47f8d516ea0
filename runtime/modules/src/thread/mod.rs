//! `_thread`.

mod local;
mod locks;

use nilpy_runtime::core::Weak;
use nilpy_runtime::exceptions::{RuntimeError, SystemExit};
use nilpy_runtime::execution::system::{report_unraisable_as, signals, threads};
use nilpy_runtime::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::local::Local;
use self::locks::Lock;
pub use self::locks::ReentrantLock;

/// What is to be done when a thread ends.
#[derive(Default)]
struct Epilogue {
    /// The `_local` objects that have a dict for it.
    locals: Vec<Weak>,
    /// `Thread.join` waits for this.
    sentinel: Option<Ref<Lock>>,
}

static EPILOGUES: Global<RefCell<FxHashMap<u64, Epilogue>>> =
    Global::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));
static RUNNING: Global<Cell<usize>> = Global::new(Cell::new(0));
static STACK_SIZE: Global<Cell<i64>> = Global::new(Cell::new(0));

fn with_epilogue<R>(change: impl FnOnce(&mut Epilogue) -> R) -> R {
    change(EPILOGUES.borrow_mut().entry(threads::identifier()).or_default())
}

fn run(function: Value, arguments: Ref<Tuple>, keywords: Option<Ref<Dict>>) {
    RUNNING.update(|count| count + 1);
    if call_with_dict(&function, &arguments, keywords.as_deref()).catch::<SystemExit>().is_err() {
        report_unraisable_as(Some("Exception ignored in thread started by"), &function);
    }
    drop((function, arguments, keywords));
    let Epilogue { locals, sentinel } = EPILOGUES.borrow_mut().remove(&threads::identifier()).unwrap_or_default();
    locals.iter().filter_map(Weak::upgrade).for_each(|local| Local::forget_thread(&local));
    RUNNING.update(|count| count - 1);
    sentinel.into_iter().for_each(|sentinel| sentinel.open());
}

pub struct Thread;

#[module("_thread", classes(Local, ReentrantLock))]
impl Thread {
    #[constant]
    #[name("LockType")]
    fn lock_type() -> &'static Class {
        Lock::class()
    }

    #[constant]
    fn error() -> &'static Class {
        RuntimeError::class()
    }

    #[constant]
    #[name("TIMEOUT_MAX")]
    fn timeout_max() -> f64 {
        (i64::MAX / 1_000_000_000) as f64
    }

    #[alias("start_new")]
    fn start_new_thread(function: Value, arguments: &Value, keywords: Option<&Value>) -> PyResult<u64> {
        if !is_callable(&function) {
            return Err(type_error!("first arg must be callable"));
        }
        let arguments = arguments.downcast_ref().ok_or_else(|| type_error!("2nd arg must be a tuple"))?;
        let keywords =
            keywords.map(|it| it.downcast_ref().ok_or_else(|| type_error!("optional 3rd arg must be a dictionary")));
        let keywords = keywords.transpose()?;
        threads::spawn(move || run(function, arguments, keywords)).map_err(|_| runtime_error!("can't start new thread"))
    }

    #[alias("allocate")]
    fn allocate_lock() -> Lock {
        Lock::default()
    }

    fn get_ident() -> u64 {
        threads::identifier()
    }

    fn get_native_id() -> i32 {
        rustix::thread::gettid().as_raw_nonzero().get()
    }

    #[alias("exit_thread")]
    fn exit() -> PyResult<()> {
        Err(SystemExit::raise(&[]))
    }

    fn interrupt_main(#[default(libc::SIGINT)] signal: i32) -> PyResult<()> {
        if signals::disposition(crate::signal::checked(signal)?) == signals::Disposition::Catch {
            signals::trip(signal);
        }
        Ok(())
    }

    /// A thread's stack follows the recursion limit, whatever is asked for here.
    fn stack_size(#[default(0)] size: i64) -> PyResult<i64> {
        match size {
            ..=-1 => Err(value_error!("size must be 0 or a positive value")),
            1..0x8000 => Err(value_error!("size not valid: {size} bytes")),
            _ => Ok(STACK_SIZE.replace(size)),
        }
    }

    fn _count() -> usize {
        RUNNING.get()
    }

    fn _set_sentinel() -> Ref<Lock> {
        let sentinel = Ref::new(Lock::default());
        with_epilogue(|epilogue| epilogue.sentinel.replace(sentinel.clone()));
        sentinel
    }
}

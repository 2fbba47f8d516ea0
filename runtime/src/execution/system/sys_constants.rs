//! The data in the `sys` module.

use std::os::unix::ffi::OsStrExt;

use crate::codecs::decode_path;
use crate::execution::import::{Importer, modules};
use crate::execution::program;
use crate::prelude::*;
use crate::struct_sequence;
use crate::types::namespace::SimpleNamespace;

struct_sequence!(VersionInfo, "sys.version_info", ["major", "minor", "micro", "releaselevel", "serial"]);
struct_sequence!(
    IntInfo,
    "sys.int_info",
    ["bits_per_digit", "sizeof_digit", "default_max_str_digits", "str_digits_check_threshold"]
);
struct_sequence!(ThreadInfo, "sys.thread_info", ["name", "lock", "version"]);
#[rustfmt::skip]
struct_sequence!(FloatInfo, "sys.float_info", [
    "max", "max_exp", "max_10_exp", "min", "min_exp", "min_10_exp", "dig", "mant_dig", "epsilon", "radix", "rounds",
]);
#[rustfmt::skip]
struct_sequence!(HashInfo, "sys.hash_info", [
    "width", "modulus", "inf", "nan", "imag", "algorithm", "hash_bits", "seed_bits", "cutoff",
]);
#[rustfmt::skip]
struct_sequence!(Flags, "sys.flags", [
    "debug", "inspect", "interactive", "optimize", "dont_write_bytecode", "no_user_site", "no_site",
    "ignore_environment", "verbose", "bytes_warning", "quiet", "hash_randomization", "isolated", "dev_mode",
    "utf8_mode", "warn_default_encoding", "safe_path", "int_max_str_digits",
]);

/// The release of CPython whose behaviour the runtime follows.
const VERSION: [i64; 3] = [3, 11, 2];

pub(super) fn define(sys: &Dict) -> PyResult<()> {
    for (descriptor, name) in (0..).zip(["stdin", "stdout", "stderr"]) {
        sys.define(name, crate::io::standard_stream(descriptor)?);
    }
    for name in ["stdin", "stdout", "stderr", "excepthook", "displayhook", "unraisablehook", "breakpointhook"] {
        sys.define(&format!("__{name}__"), sys.get_str(&Str::interned(name)));
    }
    let all = process().into_iter().chain(imports()).chain(implementation()).chain(numbers());
    all.for_each(|(name, value)| sys.define(name, value));
    let finder = Value::from(Importer::finder());
    sys.define("path_hooks", List::from_slice(&[get_attr(&finder, name!("path_hook"))?]));
    sys.define("meta_path", List::from_slice(&[finder]));
    Ok(())
}

fn process() -> Vec<(&'static str, Value)> {
    let arguments =
        || std::env::args_os().map(|argument| decode_path(argument.as_bytes())).collect::<Ref<List>>().into();
    let flags = Flags::ITEMS.iter().map(|&flag| match flag {
        "dont_write_bytecode" | "hash_randomization" => Value::int(1),
        "dev_mode" | "safe_path" => Value::FALSE,
        "int_max_str_digits" => Value::int(-1),
        _ => Value::int(0),
    });
    vec![
        ("argv", arguments()),
        ("orig_argv", arguments()),
        // Python's way to say that no interpreter can be started.
        ("executable", "".into()),
        ("_base_executable", "".into()),
        ("flags", Flags::make(&flags.collect::<Vec<_>>())),
        ("warnoptions", List::new().into()),
        ("_xoptions", Dict::new().into()),
        ("platform", "linux".into()),
        ("byteorder", "little".into()),
        ("thread_info", ThreadInfo::make(&["pthread".into(), "mutex+cond".into(), Value::NONE])),
    ]
}

fn imports() -> Vec<(&'static str, Value)> {
    let program = program();
    let prefixes =
        ["prefix", "exec_prefix", "base_prefix", "base_exec_prefix"].map(|name| (name, program.prefix.into()));
    let others = [
        ("modules", modules().into()),
        ("path", program.search_path.iter().copied().collect::<Ref<List>>().into()),
        ("path_importer_cache", Dict::new().into()),
        ("builtin_module_names", program.native_modules.iter().map(|(name, _)| *name).collect::<Ref<Tuple>>().into()),
        ("dont_write_bytecode", Value::TRUE),
        ("pycache_prefix", Value::NONE),
        ("platlibdir", "lib".into()),
    ];
    prefixes.into_iter().chain(others).collect()
}

fn implementation() -> Vec<(&'static str, Value)> {
    let [major, minor, micro] = VERSION;
    let version = VersionInfo::make(&[major.into(), minor.into(), micro.into(), "final".into(), 0.into()]);
    let hexadecimal = major << 24 | minor << 16 | micro << 8 | 0xf0;
    let details = Dict::new();
    details.define("name", "nilpy");
    details.define("cache_tag", Value::NONE);
    details.define("version", version.clone());
    details.define("hexversion", hexadecimal);
    details.define("_multiarch", format!("{}-linux-gnu", std::env::consts::ARCH));
    vec![
        ("version", format!("{major}.{minor}.{micro} (nilpy) [nilpy {}]", env!("CARGO_PKG_VERSION")).into()),
        ("version_info", version),
        ("hexversion", hexadecimal.into()),
        ("implementation", SimpleNamespace::with_attributes(details)),
        ("abiflags", "".into()),
        ("_framework", "".into()),
    ]
}

fn numbers() -> Vec<(&'static str, Value)> {
    #[rustfmt::skip]
    let float = [
        f64::MAX.into(), f64::MAX_EXP.into(), f64::MAX_10_EXP.into(), f64::MIN_POSITIVE.into(), f64::MIN_EXP.into(),
        f64::MIN_10_EXP.into(), f64::DIGITS.into(), f64::MANTISSA_DIGITS.into(), f64::EPSILON.into(), 2.into(), 1.into(),
    ];
    let mut hash = [64, (1 << 61) - 1, 314_159, 0, 1_000_003, 0, 64, 64, 0].map(Value::int);
    hash[5] = "foldhash".into();
    vec![
        ("maxsize", i64::MAX.into()),
        ("maxunicode", u32::from(char::MAX).into()),
        ("float_repr_style", "short".into()),
        ("float_info", FloatInfo::make(&float)),
        ("int_info", IntInfo::make(&[30, 4, 4300, 640].map(Value::int))),
        ("hash_info", HashInfo::make(&hash)),
    ]
}

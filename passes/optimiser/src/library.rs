//! The functions of CPython's library that programs call in their hot loops. Each gets a typed body, which knows nothing
//! of its callers, when the user's code names it.

use rustc_hash::FxHashSet;

/// A module, the names that lead there, and the functions that they lead to, where `*` stands for the name.
#[rustfmt::skip]
const HOT: &[(&str, &str, &str)] = &[
    ("random", "randint randrange choice choices shuffle sample uniform gauss expovariate normalvariate", "Random.*"),
    ("copy", "deepcopy copy", "*"),
    ("re", "match search fullmatch sub findall finditer", "*"),
    ("heapq", "nlargest nsmallest merge", "*"),
    ("json", "loads dumps", "*"),
    ("json.decoder", "loads", "JSONDecoder.decode"),
    ("json.encoder", "dumps", "JSONEncoder.encode"),
    ("dataclasses", "replace asdict astuple", "*"),
    ("collections", "Counter", "Counter.__init__ Counter.__missing__"),
    ("abc", "ABC ABCMeta Counter Fraction Iterable Mapping Sequence", "ABCMeta.__instancecheck__"),
    ("enum", "Enum IntEnum Flag IntFlag", "Enum.__hash__ Enum.__new__ EnumType.__call__ property.__get__ Enum.name Enum.value"),
    ("contextlib", "contextmanager", "contextmanager.<locals>.helper _GeneratorContextManager.__enter__ _GeneratorContextManager.__exit__"),
    ("fractions", "Fraction", "Fraction.__new__ Fraction._add Fraction._sub Fraction._mul Fraction._div Fraction._richcmp \
        Fraction.__eq__ Fraction.__lt__ Fraction.numerator Fraction.denominator Fraction._operator_fallbacks.<locals>.forward"),
];

/// The qualified names of the module's functions that are worth a typed body, if the program uses these names.
pub fn hot_functions(module: &str, used: &FxHashSet<&str>) -> Vec<String> {
    let rows = HOT.iter().filter(|(own, ..)| *own == module);
    let named = rows.flat_map(|(_, names, functions)| names.split(' ').map(move |name| (name, functions)));
    let functions = named.filter(|(name, _)| used.contains(name)).map(|(name, functions)| functions.replace('*', name));
    functions.flat_map(|functions| functions.split(' ').map(String::from).collect::<Vec<_>>()).collect()
}

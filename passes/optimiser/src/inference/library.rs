//! What the built-ins and the commonest library functions give. Anything that is not here gives an unknown value.

use nilpy_ir::core::{BinaryOp, CodeKind};

use super::calls::Arguments;
use super::{Atom, Guesses, Place, Type};
use crate::program::{FunctionId, ModuleId, Name};

/// The functions of `math` that give a float, for `from math import *`.
const MATH_FUNCTIONS: [&str; 16] = [
    "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp", "log", "log2", "log10", "hypot", "fabs",
    "floor", "ceil",
];

/// Whether `from module import *` gives the name, among those that inference knows.
fn is_known_export(module: &str, name: &str) -> bool {
    let names = match module {
        "math" => return MATH_FUNCTIONS.contains(&name) || name == "pi",
        "collections" => "Counter OrderedDict defaultdict deque namedtuple",
        "heapq" => "heapify heappop heappush",
        "itertools" => "chain combinations permutations product",
        "random" => "choice randint random randrange uniform",
        _ => "",
    };
    names.split(' ').any(|known| known == name)
}

impl Guesses<'_> {
    /// A global that the module never binds comes from a star import or from the built-ins.
    pub(super) fn unbound_global(&mut self, module: ModuleId, name: Name) -> Type {
        for source in self.program.star_imports(module) {
            match self.program.module_named(source) {
                Some(source) if self.program.binds_global(source, name) => {
                    return self.read(Place::Global(source, name));
                }
                None if is_known_export(source, name.as_str()) => return self.library_member((*source).into(), name),
                _ => {}
            }
        }
        self.library_member("builtins".into(), name)
    }

    pub(super) fn library_member(&mut self, path: Name, name: Name) -> Type {
        let atom = match (path.as_str(), name.as_str()) {
            ("math" | "cmath", "pi" | "e" | "tau" | "inf" | "nan") => Atom::Float,
            ("builtins", "NotImplemented") => Atom::NotImplemented,
            ("builtins", "__name__" | "__file__") => Atom::Str,
            ("sys", "maxsize") => Atom::Int,
            ("sys", "argv") => {
                let text = self.atom(Atom::Str);
                return self.holding(Atom::List, text);
            }
            ("string", "ascii_letters" | "ascii_lowercase" | "ascii_uppercase" | "digits" | "punctuation") => Atom::Str,
            (path, _) if path.matches('.').count() > 2 => Atom::Unknown,
            _ => Atom::Library(format!("{path}.{name}").into()),
        };
        self.atom(atom)
    }

    pub(super) fn call_library(&mut self, path: &str, arguments: &Arguments) -> Type {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        let known = match module {
            "builtins" => self.builtin(name, arguments),
            "math" => self.math(name),
            "random" | "random.Random()" => self.random(name, arguments),
            "itertools" | "itertools.chain" => self.itertools(name, arguments),
            "re" | "re.compile()" | "re.match()" => self.regular_expression(name),
            _ => self.other_library_call(path, arguments),
        };
        known.unwrap_or_else(|| self.call_unknown(arguments))
    }

    fn builtin(&mut self, name: &str, arguments: &Arguments) -> Option<Type> {
        let (first, count) = (arguments.at(0), arguments.positional.len());
        let atom = match name {
            "len" | "hash" => {
                self.special(first, &format!("__{name}__"), &[]);
                Atom::Int
            }
            "ord" | "id" => Atom::Int,
            "round" if count == 2 => return Some(first),
            "int" | "round" => {
                let is_wide = self.atoms(first).iter().any(|atom| matches!(atom.general(), Atom::Word | Atom::Big));
                if is_wide { Atom::Big } else { Atom::Int }
            }
            "float" => Atom::Float,
            "complex" => Atom::Complex,
            "str" | "repr" | "ascii" | "chr" | "format" | "hex" | "bin" | "oct" | "input" => Atom::Str,
            "bool" => return Some(self.truth(first)),
            "isinstance" | "issubclass" | "hasattr" | "callable" | "any" | "all" => Atom::Bool,
            "bytes" => Atom::Bytes,
            "bytearray" => Atom::ByteArray,
            "range" => Atom::Range,
            "slice" => Atom::Slice,
            "print" => Atom::None,
            "super" => Atom::Super(self.site.function),
            "globals" => return Some(self.globals_of_module()),
            "vars" | "eval" | "exec" => {
                self.reflects = true;
                Atom::Unknown
            }
            _ => return self.container_builtin(name, arguments).or_else(|| self.generic_builtin(name, arguments)),
        };
        Some(self.atom(atom))
    }

    fn globals_of_module(&mut self) -> Type {
        self.reflects = true;
        let (program, here) = (self.program, self.site.function);
        let is_module = |body: FunctionId| {
            program[body].code.kind == CodeKind::Module && program[body].module == program[here].module
        };
        let functions: Vec<Type> =
            self.unnamed_in(is_module).into_iter().map(|id| self.atom(Atom::Function(id))).collect();
        let (names, values) = (self.atom(Atom::Str), self.join_all(functions.into_iter().chain([Type::UNKNOWN])));
        let globals = self.holding(Atom::Dict, Type::NEVER);
        self.set_item(globals, names, values);
        globals
    }

    fn container_builtin(&mut self, name: &str, arguments: &Arguments) -> Option<Type> {
        let first = arguments.at(0);
        Some(match name {
            "list" | "sorted" => {
                let items = self.items(first);
                self.apply_key(items, arguments);
                self.holding(Atom::List, items)
            }
            "tuple" => self.collect(Atom::Tuple, first),
            "set" => self.collect(Atom::Set, first),
            "frozenset" => self.collect(Atom::FrozenSet, first),
            "iter" | "reversed" => self.collect(Atom::Sequence, first),
            "dict" => {
                let dict = self.holding(Atom::Dict, Type::NEVER);
                self.fill_mapping(dict, arguments);
                dict
            }
            "enumerate" => {
                let pair = [self.atom(Atom::Int), self.items(first)];
                let pair = self.record(1, &pair);
                self.holding(Atom::Sequence, pair)
            }
            "zip" => self.zipped(arguments),
            "map" | "filter" => {
                let items: Vec<Type> = arguments.positional.iter().skip(1).map(|&ty| self.items(ty)).collect();
                let mapped = self.call(first, &Arguments::positional(&items));
                self.holding(Atom::Sequence, if name == "map" { mapped } else { *items.first()? })
            }
            _ => return None,
        })
    }

    fn zipped(&mut self, arguments: &Arguments) -> Type {
        let row = if let Some(iterables) = arguments.spread {
            let items = self.items(iterables);
            let tuple = self.container(Atom::Tuple, 1, items);
            self.atom(tuple)
        } else {
            let items: Vec<Type> = arguments.positional.iter().map(|&ty| self.items(ty)).collect();
            self.record(1, &items)
        };
        self.holding(Atom::Sequence, row)
    }

    /// The built-ins whose result follows their arguments.
    fn generic_builtin(&mut self, name: &str, arguments: &Arguments) -> Option<Type> {
        let (first, second, count) = (arguments.at(0), arguments.at(1), arguments.positional.len());
        Some(match name {
            "abs" => {
                let overloaded = self.special(first, "__abs__", &[]);
                let numbers = self.for_atoms(first, |g, atom| match atom {
                    Atom::Instance(_) | Atom::None => Type::NEVER,
                    Atom::Bool => g.atom(Atom::Int),
                    Atom::Complex => g.atom(Atom::Float),
                    _ => g.atom(atom.general()),
                });
                self.join(overloaded, numbers)
            }
            "min" | "max" => {
                let all = self.join_all(arguments.positional.iter().copied().chain(arguments.spread));
                let items = if count == 1 { self.items(first) } else { all };
                self.apply_key(items, arguments);
                self.join(items, arguments.named("default").unwrap_or_default())
            }
            "sum" => {
                let (items, start) = (self.items(first), if count > 1 { second } else { self.atom(Atom::Int) });
                let once = self.binary(BinaryOp::Add, false, start, items);
                let twice = self.binary(BinaryOp::Add, false, once, items);
                self.join(once, twice)
            }
            "next" => {
                let (stepped, items) = (self.special(first, "__next__", &[]), self.items(first));
                self.join_all([stepped, items, second])
            }
            "divmod" => {
                let parts = [BinaryOp::FloorDivide, BinaryOp::Modulo].map(|op| self.binary(op, false, first, second));
                self.record(0, &parts)
            }
            "pow" if count == 3 => self.binary(BinaryOp::Modulo, false, first, arguments.at(2)),
            "pow" => self.binary(BinaryOp::Power, false, first, second),
            "type" if count == 1 => self.for_atoms(first, |g, atom| match atom {
                Atom::Instance(class) => g.atom(Atom::Class(class)),
                _ => Type::UNKNOWN,
            }),
            "getattr" => {
                let found = self.get_any_attribute(first, second);
                self.join(found, arguments.at(2))
            }
            "setattr" | "delattr" => {
                self.set_any_attribute(first, second, arguments.at(2));
                self.atom(Atom::None)
            }
            "property" => self.wrap(first, Atom::Property),
            "classmethod" => self.wrap(first, Atom::ClassMethod),
            "staticmethod" => self.wrap(first, Atom::StaticMethod),
            _ => return None,
        })
    }

    fn wrap(&mut self, functions: Type, wrapper: fn(FunctionId) -> Atom) -> Type {
        self.for_atoms(functions, |g, atom| match atom {
            Atom::Function(function) => g.atom(wrapper(function)),
            _ => Type::UNKNOWN,
        })
    }

    fn math(&mut self, name: &str) -> Option<Type> {
        Some(self.atom(match name {
            "floor" | "ceil" | "trunc" | "gcd" | "lcm" | "isqrt" => Atom::Int,
            "factorial" | "comb" | "perm" => Atom::Big,
            "frexp" | "modf" | "prod" => return None,
            _ if name.starts_with("is") => Atom::Bool,
            _ => Atom::Float,
        }))
    }

    fn random(&mut self, name: &str, arguments: &Arguments) -> Option<Type> {
        Some(match name {
            "Random" => self.atom(Atom::Library("random.Random()".into())),
            "randint" | "randrange" => self.atom(Atom::Int),
            "getrandbits" => match self.atoms(arguments.at(0))[..] {
                [Atom::Literal(64)] => self.atom(Atom::Word),
                [Atom::Literal(65..)] => self.atom(Atom::Big),
                _ => self.atom(Atom::Int),
            },
            "random" | "uniform" | "gauss" | "triangular" => self.atom(Atom::Float),
            "choice" => self.items(arguments.at(0)),
            "choices" | "sample" => self.collect(Atom::List, arguments.at(0)),
            _ if name.ends_with("variate") => self.atom(Atom::Float),
            _ => return None,
        })
    }

    fn itertools(&mut self, name: &str, arguments: &Arguments) -> Option<Type> {
        let first = arguments.at(0);
        let items = match name {
            "count" => self.atom(Atom::Int),
            "repeat" => first,
            "islice" | "cycle" | "compress" => self.items(first),
            "accumulate" => {
                let items = self.items(first);
                self.for_atoms(items, |g, atom| g.atom(atom.general()))
            }
            "takewhile" | "dropwhile" | "filterfalse" => {
                let items = self.items(arguments.at(1));
                self.call(first, &Arguments::positional(&[items]));
                items
            }
            "chain" | "from_iterable" => {
                let all = self.join_all(arguments.positional.iter().copied().chain(arguments.spread));
                let iterables = if name == "chain" { all } else { self.items(first) };
                self.items(iterables)
            }
            "product" if arguments.keywords.is_empty() => return Some(self.zipped(arguments)),
            "product" | "permutations" | "combinations" | "combinations_with_replacement" | "pairwise" => {
                let items = self.items(first);
                let tuple = self.container(Atom::Tuple, 1, items);
                self.atom(tuple)
            }
            "groupby" => {
                let items = self.items(first);
                let key = arguments.named("key").or(arguments.positional.get(1).copied());
                let key = key.map_or(items, |key| self.call(key, &Arguments::positional(&[items])));
                let group = self.container(Atom::Sequence, 2, items);
                let pair = [key, self.atom(group)];
                self.record(1, &pair)
            }
            _ => return None,
        };
        Some(self.holding(Atom::Sequence, items))
    }

    fn regular_expression(&mut self, name: &str) -> Option<Type> {
        let found = self.atom(Atom::Library("re.match()".into()));
        Some(match name {
            "compile" => self.atom(Atom::Library("re.compile()".into())),
            "match" | "search" | "fullmatch" => found,
            "finditer" => self.holding(Atom::Sequence, found),
            "start" | "end" => self.atom(Atom::Int),
            _ => return None,
        })
    }

    fn other_library_call(&mut self, path: &str, arguments: &Arguments) -> Option<Type> {
        let (first, second) = (arguments.at(0), arguments.at(1));
        Some(match path {
            "collections.deque" => self.collect(Atom::Sequence, first),
            "collections.defaultdict" => {
                let made = self.call(first, &Arguments::default());
                self.mapping_of(made)
            }
            "collections.OrderedDict" => {
                let mapping = self.mapping_of(Type::NEVER);
                self.fill_mapping(mapping, arguments);
                mapping
            }
            "collections.Counter" => {
                let (keys, int) = (self.items(first), self.atom(Atom::Int));
                let counter = self.mapping_of(int);
                self.set_item(counter, keys, int);
                counter
            }
            "array.array" => {
                let holds_floats =
                    matches!(self.atoms(first)[..], [Atom::Text(code)] if matches!(code.as_str(), "d" | "f"));
                let items = self.atom(if holds_floats { Atom::Float } else { Atom::Int });
                let array = self.container(Atom::Array, 0, items);
                self.write(Place::TypeCode(self.origin(0)), first);
                self.atom(array)
            }
            "heapq.heappush" | "heapq.heappop" | "heapq.heappushpop" | "heapq.heapreplace" | "bisect.insort" => {
                self.add_items(first, second);
                if matches!(path, "heapq.heappush" | "bisect.insort") {
                    self.atom(Atom::None)
                } else {
                    self.items(first)
                }
            }
            "heapq.nlargest" | "heapq.nsmallest" => {
                let items = self.items(second);
                self.apply_key(items, arguments);
                self.holding(Atom::List, items)
            }
            "bisect.bisect" | "bisect.bisect_left" | "bisect.bisect_right" => self.atom(Atom::Int),
            "builtins.int.from_bytes" => self.atom(Atom::Word),
            "builtins.dict.fromkeys" => {
                let (dict, keys) = (self.holding(Atom::Dict, Type::NEVER), self.items(first));
                let value = if arguments.positional.len() > 1 { second } else { self.atom(Atom::None) };
                self.set_item(dict, keys, value);
                dict
            }
            "object.__new__" | "builtins.object.__new__" => self.for_atoms(first, |g, atom| match atom {
                Atom::Class(class) => g.instance_of(class),
                _ => Type::UNKNOWN,
            }),
            "time.time" | "time.perf_counter" | "time.monotonic" | "time.process_time" => self.atom(Atom::Float),
            "copy.copy" | "copy.deepcopy" | "dataclasses.replace" => first,
            "functools.reduce" => {
                let items = self.items(second);
                let start = if arguments.positional.len() > 2 { arguments.at(2) } else { items };
                let once = self.call(first, &Arguments::positional(&[start, items]));
                self.call(first, &Arguments::positional(&[once, items]))
            }
            "dataclasses.field" => return self.dataclass_field(arguments),
            "cmath.exp" | "cmath.sqrt" | "cmath.rect" | "cmath.log" => self.atom(Atom::Complex),
            "cmath.phase" => self.atom(Atom::Float),
            "enum.auto" => self.atom(Atom::Int),
            _ if path.starts_with("dataclasses.dataclass") => self.dataclass(path, arguments),
            _ => return self.decorator(path, first),
        })
    }

    fn mapping_of(&mut self, values: Type) -> Type {
        // Part 0 may be taken by the container that a default factory makes.
        let mapping = self.container(Atom::Mapping, 3, values);
        self.atom(mapping)
    }

    fn dataclass_field(&mut self, arguments: &Arguments) -> Option<Type> {
        let factory = arguments.named("default_factory");
        let is_container = |atom: &Atom| {
            ["list", "dict", "set"].iter().any(|name| *atom == Atom::Library(format!("builtins.{name}").into()))
        };
        let has_other_factory = factory.is_some_and(|factory| !self.atoms(factory).iter().all(is_container));
        if let Some(class) = self.classes.get_mut(&self.site.function.as_class()) {
            class.has_other_factory |= has_other_factory;
            class.has_field_options |= arguments.named("init").or(arguments.named("kw_only")).is_some();
        }
        arguments.named("default").or_else(|| Some(self.call(factory?, &Arguments::default())))
    }

    /// Until it gets its class, the decorator keeps the names of its options in its own.
    fn dataclass(&mut self, path: &str, arguments: &Arguments) -> Type {
        let options: String = arguments.keywords.iter().map(|(name, _)| format!(" {name}")).collect();
        let path = format!("{path}{options}");
        let [Atom::Class(id)] = self.atoms(arguments.at(0))[..] else {
            return if arguments.positional.is_empty() {
                self.atom(Atom::Library(path.into()))
            } else {
                arguments.at(0)
            };
        };
        let (class, has) = (&mut self.classes[&id], |option| path.split(' ').any(|given| given == option));
        (class.is_frozen, class.is_remade) = (has("frozen"), has("slots"));
        class.has_field_options |= has("init") || has("kw_only");
        if !std::mem::replace(&mut class.is_record, true) {
            self.wake(Place::Classes);
        }
        arguments.at(0)
    }

    /// A decorator is called with what it decorates, or first with its options.
    fn decorator(&mut self, path: &str, first: Type) -> Option<Type> {
        Some(match (path, &self.atoms(first)[..]) {
            ("functools.lru_cache" | "functools.cache", [Atom::Function(_)]) => self.wrap(first, Atom::Wrapper),
            ("functools.lru_cache", _) => self.atom(Atom::Library(path.into())),
            ("functools.wraps", _) => self.atom(Atom::Library("functools.wraps()".into())),
            ("functools.wraps()" | "functools.total_ordering" | "abc.abstractmethod" | "typing.final", _) => first,
            _ => return None,
        })
    }
}

//! `_abc`: what `ABCMeta` does.

use nilpy_runtime::core::{ClassFlags, Weak};
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::weakref::WeakRef;
use rustc_hash::FxHashMap;

/// How many registrations there have been. Each can overturn any cached "no".
static REGISTRATIONS: Global<Cell<u64>> = Global::new(Cell::new(0));

/// Classes by address, which it does not keep alive.
#[derive(Default)]
struct ClassSet(RefCell<FxHashMap<u64, Weak>>);

impl ClassSet {
    fn contains(&self, class: &Value) -> bool {
        self.0.borrow().get(&class.payload()).is_some_and(|known| !known.is_dead())
    }

    fn add(&self, class: &Value) {
        self.0.borrow_mut().insert(class.payload(), Weak::new(class));
    }

    fn clear(&self) {
        self.0.borrow_mut().clear();
    }

    fn classes(&self) -> Vec<Value> {
        self.0.borrow().values().filter_map(Weak::upgrade).collect()
    }

    fn dump(&self) -> PyResult<Ref<Set>> {
        let references = Set::new();
        self.classes()
            .iter()
            .try_for_each(|class| references.insert(&call1(&WeakRef::class().as_value(), class)?))
            .map(|()| references)
    }
}

#[derive(Trace, Default)]
struct AbcData {
    registered: ClassSet,
    subclasses: ClassSet,
    others: ClassSet,
    others_as_of: Cell<u64>,
}

#[class("_abc._abc_data")]
impl AbcData {}

impl AbcData {
    fn of(class: &Value) -> PyResult<Ref<Self>> {
        get_attr(class, name!("_abc_impl"))?
            .downcast_ref()
            .ok_or_else(|| type_error!("_abc_impl is set to a wrong type"))
    }

    fn cached(&self, class: &Value) -> Option<bool> {
        if self.others_as_of.replace(REGISTRATIONS.get()) != REGISTRATIONS.get() {
            self.others.clear();
        }
        if self.subclasses.contains(class) { Some(true) } else { self.others.contains(class).then_some(false) }
    }

    fn decide(&self, abstract_class: &Value, class: &Value) -> PyResult<bool> {
        match call_method(abstract_class, name!("__subclasshook__"), args![class])?.view() {
            View::Bool(answer) => return Ok(answer),
            View::NotImplemented => {}
            _ => {
                return Err(error!(
                    AssertionError,
                    "__subclasshook__ must return either False, True, or NotImplemented"
                ));
            }
        }
        if default_subclass_check(class, abstract_class)? || self.registered.contains(class) {
            return Ok(true);
        }
        if is_subclass(class, &Tuple::from_vec(self.registered.classes()).into())? {
            return Ok(true);
        }
        let children = call_method(abstract_class, name!("__subclasses__"), &[])?;
        let children: &List = children.downcast().ok_or_else(|| type_error!("__subclasses__() must return a list"))?;
        is_subclass(class, &children.to_tuple().into())
    }
}

fn is_abstract(attribute: &Value) -> PyResult<bool> {
    get_optional_attr(attribute, name!("__isabstractmethod__"))?.map_or(Ok(false), |flag| truth(&flag))
}

fn abstract_names(class: &Value) -> PyResult<Ref<Set>> {
    let names = Set::with_frozenness(true);
    for entry in collect(&call_method(&get_attr(class, name!("__dict__"))?, name!("items"), &[])?)? {
        let [name, attribute] = &to_tuple(&entry)?[..] else {
            return Err(type_error!("items() returned item which size is not 2"));
        };
        if is_abstract(attribute)? {
            names.insert(name)?;
        }
    }
    for base in collect(&get_attr(class, name!("__bases__"))?)? {
        for name in
            get_optional_attr(&base, name!("__abstractmethods__"))?.map_or(Ok(Vec::new()), |names| collect(&names))?
        {
            if get_optional_attr(class, attribute_name(&name)?)?
                .map_or(Ok(false), |attribute| is_abstract(&attribute))?
            {
                names.insert(&name)?;
            }
        }
    }
    Ok(names)
}

const PATTERN_KINDS: ClassFlags = ClassFlags::SEQUENCE.union(ClassFlags::MAPPING);

fn set_pattern_kind(class: &Class, kind: ClassFlags) {
    if !class.is_native() && !kind.is_empty() && class.flags() & PATTERN_KINDS != kind {
        class.set_flag(PATTERN_KINDS, false);
        class.set_flag(kind, true);
        class.subclasses().iter().for_each(|subclass| set_pattern_kind(subclass, kind));
    }
}

pub struct Abc;

#[module("_abc")]
impl Abc {
    fn _abc_init(class: &Value) -> PyResult<()> {
        set_attr(class, name!("__abstractmethods__"), abstract_names(class)?.into())?;
        set_attr(class, name!("_abc_impl"), AbcData::default().into())?;
        let Some(class) = class.exact::<Class>() else { return Ok(()) };
        let bits = class
            .dict()
            .get_str(name!("__abc_tpflags__"))
            .and_then(|_| class.set_attribute(name!("__abc_tpflags__"), None));
        match bits.and_then(|bits| bits.as_i64()).unwrap_or(0) >> 5 & 3 {
            0 => {}
            1 => set_pattern_kind(class, ClassFlags::SEQUENCE),
            2 => set_pattern_kind(class, ClassFlags::MAPPING),
            _ => return Err(type_error!("__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING")),
        }
        Ok(())
    }

    fn _abc_register(abstract_class: &Value, subclass: Value) -> PyResult {
        let class: &Class = subclass.exact().ok_or_else(|| type_error!("Can only register classes"))?;
        if is_subclass(&subclass, abstract_class)? {
            return Ok(subclass);
        }
        if is_subclass(abstract_class, &subclass)? {
            return Err(runtime_error!("Refusing to create an inheritance cycle"));
        }
        AbcData::of(abstract_class)?.registered.add(&subclass);
        REGISTRATIONS.update(|count| count + 1);
        if let Some(abstract_class) = abstract_class.exact::<Class>() {
            abstract_class.set_flag(ClassFlags::REGISTERS, true);
            nilpy_runtime::typed::recheck_class(abstract_class);
        }
        set_pattern_kind(class, abstract_class.exact().map_or(ClassFlags::empty(), Class::flags) & PATTERN_KINDS);
        Ok(subclass)
    }

    fn _abc_instancecheck(abstract_class: &Value, instance: &Value) -> PyResult {
        let (claimed, actual) = (get_attr(instance, name!("__class__"))?, Value::from(instance.class()));
        if let Some(answer) =
            AbcData::of(abstract_class)?.cached(&claimed).filter(|&answer| answer || claimed.is(&actual))
        {
            return Ok(answer.into());
        }
        let check = |class| call_method(abstract_class, name!("__subclasscheck__"), args![class]);
        let answer = check(&claimed)?;
        if claimed.is(&actual) || truth(&answer)? { Ok(answer) } else { check(&actual) }
    }

    fn _abc_subclasscheck(abstract_class: &Value, class: &Value) -> PyResult<bool> {
        if !class.is_a::<Class>() {
            return Err(type_error!("issubclass() arg 1 must be a class"));
        }
        let data = AbcData::of(abstract_class)?;
        if let Some(answer) = data.cached(class) {
            return Ok(answer);
        }
        data.decide(abstract_class, class)
            .inspect(|&answer| if answer { &data.subclasses } else { &data.others }.add(class))
    }

    fn _get_dump(class: &Value) -> PyResult {
        let data = AbcData::of(class)?;
        Ok(tuple![data.registered.dump()?, data.subclasses.dump()?, data.others.dump()?, data.others_as_of.get()])
    }

    fn _reset_registry(class: &Value) -> PyResult<()> {
        AbcData::of(class).map(|data| data.registered.clear())
    }

    fn _reset_caches(class: &Value) -> PyResult<()> {
        AbcData::of(class).map(|data| [&data.subclasses, &data.others].into_iter().for_each(ClassSet::clear))
    }

    fn get_cache_token() -> u64 {
        REGISTRATIONS.get()
    }
}

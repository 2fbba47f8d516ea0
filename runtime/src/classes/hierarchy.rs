//! A class's name, ancestors and namespace. A native class makes each from its declaration when first asked.

use super::{MemberDescriptor, Object, StaticMethod};
use crate::core::{ClassBody, ClassFlags, FieldName, Weak};
use crate::native::{BuiltinKind, ClassSpec};
use crate::prelude::*;

impl ClassBody {
    pub(super) fn new(name: Ref<Str>, base: Option<&Class>, bases: Ref<Tuple>) -> Self {
        Self {
            qualified_name: name.clone().into(),
            name: name.into(),
            base: base.map(Class::to_ref).into(),
            bases: bases.into(),
            mro: Tuple::empty().into(),
            dict: Default::default(),
            fields: base.map(|base| base.body().fields.clone()).unwrap_or_default(),
            template: Default::default(),
            subclasses: Default::default(),
            dependents: Default::default(),
        }
    }
}

impl ClassFlags {
    pub(super) const INHERITED: Self = Self::DICT
        .union(Self::WEAKREF)
        .union(Self::STORED)
        .union(Self::SEQUENCE)
        .union(Self::MAPPING)
        .union(Self::MATCH_SELF)
        .union(Self::EXCEPTION);
}

impl Class {
    #[inline]
    pub fn body(&self) -> &ClassBody {
        self.body.get().map(Box::as_ref).unwrap_or_else(|| self.make_native_body())
    }

    #[cold]
    fn make_native_body(&self) -> &ClassBody {
        let (spec, base) = (self.spec().expect("any other class is made with a body"), self.native_base());
        let name = Str::interned(spec.short_name());
        let bases: Vec<_> = base.into_iter().chain(spec.mixin.map(|mixin| mixin())).collect();
        let body = ClassBody::new(name, base, bases.iter().copied().collect());
        let further = std::iter::successors(base.and_then(Self::native_base), |class| class.native_base());
        body.mro.set([self].into_iter().chain(bases.iter().copied()).chain(further).collect());
        let members = spec.members.iter().map(|name| FieldName { name: Str::interned(name), is_member: true });
        body.fields.borrow_mut().extend(members);
        self.field_count.set(body.fields.borrow().len() as u32);
        for base in bases {
            self.set_flag(base.flags() & ClassFlags::INHERITED, true);
            base.add_subclass(self);
        }
        self.body.get_or_init(|| Box::new(body))
    }

    fn native_base(&self) -> Option<&'static Class> {
        let base = self.spec()?.base.map_or(Object::class(), |base| base());
        (!self.is(base)).then_some(base)
    }

    #[inline]
    pub fn flags(&self) -> ClassFlags {
        self.body();
        self.flags.get()
    }

    #[inline]
    pub fn has_flag(&self, flag: ClassFlags) -> bool {
        self.flags().intersects(flag)
    }

    pub fn set_flag(&self, flag: ClassFlags, is_on: bool) {
        self.flags.update(|flags| if is_on { flags | flag } else { flags - flag });
    }

    #[inline]
    pub fn field_count(&self) -> usize {
        self.body();
        self.field_count.get() as usize
    }

    #[inline]
    pub fn is_native(&self) -> bool {
        self.spec().is_some()
    }

    /// Whether its attributes can be set, as those of a native module's exceptions can.
    pub fn is_mutable(&self) -> bool {
        self.spec().is_none_or(|spec| spec.name.contains('.') && self.has_flag(ClassFlags::EXCEPTION))
    }

    #[inline]
    pub fn metaclass(&self) -> &'static Class {
        self.metaclass.get().unwrap_or(Self::class())
    }

    /// `__name__`.
    pub fn name(&self) -> Ref<Str> {
        self.body().name.get()
    }

    pub fn qualified_name(&self) -> Ref<Str> {
        self.body().qualified_name.get()
    }

    /// The name in CPython's messages, which for a native class includes its module.
    pub fn full_name(&self) -> String {
        self.spec().filter(|_| !self.is_mutable()).map_or_else(|| self.name().to_string(), |spec| spec.name.into())
    }

    /// `__module__`.
    pub fn module(&self) -> Option<Value> {
        let assigned = self.is_mutable().then(|| self.dict().get_str(name!("__module__"))).flatten();
        assigned.or_else(|| {
            Some(Str::interned(self.spec()?.name.rsplit_once('.').map_or("builtins", |(module, _)| module)).into())
        })
    }

    /// The qualified name, after the module unless that is `builtins`.
    pub fn dotted_name(&self) -> String {
        match self.module().as_ref().and_then(Value::downcast::<Str>) {
            Some(module) if module != "builtins" => format!("{module}.{}", self.qualified_name()),
            _ => self.full_name(),
        }
    }

    pub fn base(&self) -> Option<Ref<Class>> {
        self.body().base.get()
    }

    pub fn bases(&self) -> Ref<Tuple> {
        self.body().bases.get()
    }

    #[inline]
    pub fn mro(&self) -> Ref<Tuple> {
        self.body().mro.get()
    }

    /// The nearest native class among its layout's ancestors, or itself.
    #[inline]
    pub fn native_ancestor(&self) -> &Class {
        self.native_ancestor.unwrap_or(self)
    }

    /// By the MRO alone; see [`is_subclass`] for `issubclass`.
    #[inline]
    pub fn is_subclass(&self, other: &Class) -> bool {
        self.is(other) || self.has_ancestor(other)
    }

    fn has_ancestor(&self, other: &Class) -> bool {
        let (mro, wanted) = (self.mro(), other.as_value().payload());
        if mro.is_empty() {
            return self.base().is_some_and(|base| base.is_subclass(other));
        }
        mro.iter().any(|ancestor| ancestor.payload() == wanted)
    }

    pub fn subclasses(&self) -> Vec<Ref<Class>> {
        self.body().subclasses.borrow().iter().filter_map(|subclass| subclass.upgrade()?.downcast_ref()).collect()
    }

    pub(super) fn add_subclass(&self, subclass: &Class) {
        let mut subclasses = self.body().subclasses.borrow_mut();
        if subclasses.len() == subclasses.capacity() {
            subclasses.retain(|subclass| !subclass.is_dead());
        }
        subclasses.push(Weak::new(&subclass.as_value()));
    }

    pub(super) fn remove_subclass(&self, subclass: &Class) {
        let is_other = |known: &Weak| known.upgrade().is_some_and(|known| !known.is(&subclass.as_value()));
        self.body().subclasses.borrow_mut().retain(is_other);
    }

    /// Its own attributes. Change them only with [`Class::set_attribute`].
    #[inline]
    pub fn dict(&self) -> &Dict {
        self.body().dict.get().map(|dict| &**dict).unwrap_or_else(|| self.make_native_dict())
    }

    #[cold]
    fn make_native_dict(&self) -> &Dict {
        let spec: &ClassSpec = self.spec().expect("any other class is made with a dict");
        let dict =
            self.body().dict.get_or_init(|| Dict::with_capacity(spec.builtins().count() + spec.members.len() + 3));
        for builtin in spec.builtins() {
            match builtin.kind {
                BuiltinKind::Setter | BuiltinKind::Constant => {}
                BuiltinKind::StaticMethod => dict.define(builtin.name, StaticMethod::new(builtin.into())),
                // `types.MemberDescriptorType` is the class of this one.
                BuiltinKind::Getter if builtin.name == "__globals__" => {
                    dict.define(builtin.name, MemberDescriptor::of_getter(self, builtin));
                }
                _ => dict.define(builtin.name, builtin),
            }
        }
        let first_member = self.field_count() - spec.members.len();
        for (at, name) in spec.members.iter().enumerate().filter(|(_, name)| !name.starts_with('.')) {
            dict.define(name, MemberDescriptor::new(self, Str::interned(name), first_member + at));
        }
        let lacks = |name| dict.get_str(name).is_none();
        if lacks(name!("__hash__")) && (spec.flags.contains(ClassFlags::UNHASHABLE) || !lacks(name!("__eq__"))) {
            dict.set_str(name!("__hash__"), Value::NONE);
        }
        super::descriptors::add_implied_attributes(self, spec.flags, dict);
        for constant in spec.builtins().filter(|builtin| builtin.kind == BuiltinKind::Constant) {
            dict.define(constant.name, constant.call(Args::default()).expect("a class constant cannot fail"));
        }
        dict
    }

    /// Makes a value of a built-in type into an instance of this class, which is that type or a subclass.
    #[inline]
    pub fn wrap(&self, value: impl Into<Value>) -> Value {
        self.wrap_value(value.into())
    }

    fn wrap_value(&self, value: Value) -> Value {
        if value.class().is(self) || self.is_native() && value.is_instance_of(self) {
            return value;
        }
        Instance::wrapping(self, value.base().clone()).into()
    }
}

impl Value {
    /// By its class's MRO alone; see [`is_instance`] for `isinstance`.
    #[inline]
    pub fn is_instance_of(&self, class: &Class) -> bool {
        self.class().is_subclass(class)
    }

    /// Its class's name, for a message.
    pub fn type_name(&self) -> String {
        self.class().full_name()
    }
}

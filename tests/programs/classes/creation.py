from _probe import probe


class Meta(type):
    @classmethod
    def __prepare__(cls, name, bases, **options):
        return {"prepared": options}

    def __new__(cls, name, bases, namespace, **options):
        return super().__new__(cls, name, bases, namespace, **options)

    def __call__(cls, *arguments):
        return ("made", super().__call__(*arguments).__class__.__name__)

    def __len__(cls):
        return 7


class Base(metaclass=Meta):
    def __init_subclass__(cls, flavour="none"):
        cls.flavour = flavour


class Child(Base, flavour="mint"):
    pass


class Stand:
    def __mro_entries__(self, bases):
        return (dict,)


class ViaEntries(Stand()):
    def __missing__(self, key):
        return key * 2


class A:
    def who(self):
        return ["A"]


class B(A):
    def who(self):
        return ["B", *super().who()]


class C(A):
    def who(self):
        return ["C", *super().who()]


class D(B, C):
    pass


probe(
    lambda: (Child.prepared, Child.flavour, Child(), len(Child), type(Child)),
    lambda: (ViaEntries.__mro__, len(ViaEntries.__orig_bases__), ViaEntries()[4]),
    lambda: (D().who(), super(B, D()).who(), super(B, D), A.__subclasses__()),
    lambda: type("X", (A, B), {}),
    lambda: type("X", (A, A), {}),
    lambda: type("X", (list, dict), {}),
    lambda: type("X", (bool,), {}),
    lambda: type("X", (int,), {"__slots__": ["a"]}),
    lambda: type("X", (), {"__slots__": ["a"], "a": 1}),
    lambda: type("X", (), {}, option=1),
    lambda: type("X", (Base, type("M", (type,), {})("Y", (), {})), {}),
    lambda: A(1),
    lambda: super(B, C()),
    lambda: setattr(A(), "__class__", ViaEntries),
    lambda: setattr(A(), "__class__", int),
)

thing = B()
thing.kept = 1
thing.__class__ = C
print(thing.who(), vars(thing))
D.__bases__ = (C, B)
print(D().who())

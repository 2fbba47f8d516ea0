from _probe import probe


class Logged:
    def __set_name__(self, owner, name):
        self.name = name

    def __get__(self, instance, owner):
        return ("get", self.name, instance is None, owner.__name__)


class Guarded(Logged):
    def __set__(self, instance, value):
        vars(instance)[self.name] = value


class Host:
    soft = Logged()
    hard = Guarded()

    @property
    def fixed(self):
        "Never changes."
        return 1

    @classmethod
    def make(cls):
        return cls.__name__

    @staticmethod
    def plain():
        return "plain"

    def __getattr__(self, name):
        return f"no {name}"


class Point:
    __slots__ = ("y", "x", "__hidden")


class Named(Point):
    def __init__(self):
        self.name = self.x = 1


def read(instance):
    return instance.late


host, point = Host(), Point()
host.soft = host.hard = 5
probe(
    lambda: (host.soft, host.hard, Host.soft, vars(host), host.other),
    lambda: (host.make(), Host.plain(), Host.fixed.__doc__),
    lambda: setattr(host, "fixed", 2),
    lambda: delattr(host, "fixed"),
    lambda: delattr(host, "hard"),
    lambda: delattr(host, "absent"),
    lambda: point.x,
    lambda: delattr(point, "x"),
    lambda: setattr(point, "z", 1),
    lambda: (list(vars(Point)), Point.x, vars(Named()), list(vars(Named))),
    lambda: setattr(1, "real", 2),
    lambda: setattr([], "append", 2),
    lambda: setattr(int, "x", 2),
    lambda: object.__setattr__(Host, "x", 2),
)

# One site sees the class change under it.
host.late = "own"
print(read(host))
Host.late = "class"
print(read(host), read(Host()))
Host.late = property(lambda self: "property")
print(read(host))
del Host.late, host.late
print(read(host))

from collections import Counter, defaultdict, namedtuple

from _probe import probe

Point = namedtuple("Point", "x y", defaults=[0])


class Shifted(Point):
    @property
    def x(self):
        return "shifted"


class Checked(Point):
    def __new__(cls, x, y):
        return super().__new__(cls, abs(x), y)


class Attributes(dict):
    def __init__(self):
        self.__dict__ = self


class Doubling(dict):
    def __getitem__(self, key):
        return super().__getitem__(key) * 2

    def __setitem__(self, key, value):
        super().__setitem__(key, value + 1)


class Noisy(set):
    def __del__(self):
        print("set freed")


class Failing:
    __eq__ = property(lambda self: 1 / 0)
    __repr__ = object.__str__


def bump(mapping):
    mapping["a"] = 1
    mapping["a"] += 1
    return mapping["a"], "a" in mapping


attributes = Attributes()
attributes.a = attributes["b"] = 1
probe(
    lambda: [point.x for point in (Point(1, 2), Point(3), Shifted(1, 2), Checked(-1, 2), Point(y=1, x=2))],
    lambda: Point(1, 2, 3),
    lambda: tuple.__new__(Point, [1]).y,
    lambda: (attributes, attributes.b, bump(Doubling()), bump(Counter()), Counter()["absent"]),
    lambda: {1: 2} | defaultdict(int),
    lambda: Failing() == Failing(),
    lambda: [print(key) for key in Noisy([1])],
    lambda: next(zip(map(next, [iter(())]))),
)
try:
    repr(Failing())
except RecursionError:
    print("too deep")

"""Class patterns, `super` with arguments, subclasses of containers, and the methods of dataclasses."""
from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Point:
    x: int
    y: int = 0


class Named:
    __match_args__ = ("name",)

    def __init__(self, name):
        super(Named, self).__init__()
        self.name = name


class Child(Named):
    def __init__(self, name):
        super(Child, self).__init__(name * 2)


class Stack(list):
    pass


def describe(subject):
    match subject:
        case Point(0, y):
            return "on the axis", y
        case Point(x, y=y):
            return x + y
        case Named(name):
            return name
        case int(n) | str(n):
            return n
        case [first, *_]:
            return first
        case {"key": value}:
            return value


def main():
    lost = Named(1)
    del lost.name
    subjects = [Point(0, 2), Point(1), Child("a"), lost, True, "s", (4, 5), Stack([6]), {"key": 7}, 2.5]
    for round in range(3):
        print([describe(subject) for subject in subjects])
        Point.__match_args__ = ("y", "x")
        print([item for item in subjects[7]], len(subjects[7]))
        Stack.__iter__ = lambda self: iter([round])
        Stack.__len__ = lambda self: 1


def compare():
    for a, b in [(Point(1), Point(1.0)), (Point(1, 2), Point(1, "x")), (Point(None), Point(None)), (Point(1), (1, 0))]:
        try:
            print(a == b, hash(a) == hash(b), a < b)
        except TypeError as error:
            print(error)


main()
compare()
hash = lambda value: 5
print(Point(1).__hash__())

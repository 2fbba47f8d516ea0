"""Dataclasses, named tuples and frozen sets as keys and in order; abstract bases in `isinstance`."""
import heapq
from abc import ABC
from collections import namedtuple
from dataclasses import dataclass, field
from enum import Enum

Point = namedtuple("Point", "x y")


@dataclass(frozen=True, order=True)
class Task:
    priority: object
    name: object = ""
    note: str = field(default="", compare=False)


class Loud:
    def __hash__(self):
        return 1

    def __eq__(self, other):
        print("asked", end=" ")
        return True


def tally(keys):
    counts = {}
    for key in keys:
        counts[key] = counts.get(key, 0) + 1
    print(list(counts.values()), [key in (None, "a", keys[0]) for key in keys], [key != keys[0] for key in keys])


def drain(items):
    heap = []
    try:
        for item in items:
            heapq.heappush(heap, item)
        print([heapq.heappop(heap) for _ in items], sorted(items, reverse=True))
    except (TypeError, AttributeError) as error:
        print(error)


tally([Task(1, "a"), Task(1.0, "a", "other"), Task(Task(2)), Task(Task(2)), Task(Loud()), Task(Loud()), (1, "a")])
tally([Point(1, 2), (1, 2), Point(1.0, 2), Point(Point(0, 0), None), ((0, 0), None), None, "a"])
tally([frozenset({-1, 5}), frozenset({5, -2}), frozenset([5.0, -1]), frozenset({frozenset()}), frozenset({frozenset()})])
print(hash(Task(3, 4)) == hash((3, 4)), hash(frozenset({1, 2})), hash(Point(3, 4)))
drain([Task(2, "b"), Task(2, "a"), Task(1.5), Task(2, "a", "later")])
drain([Point(2, 1), Point(1, 9), (1, 3), Point(2, 0)])
drain([Task(1, None), Task(1, "a")])
broken = Task(0)
object.__delattr__(broken, "priority")
drain([Task(1), broken])
Task.__lt__ = Task.__gt__
drain([Task(1), Task(3), Task(2)])
Point.__init__ = lambda self, x, y: print("made", x, y)
Point(1, 2)


class Shape(ABC):
    pass


class Circle(Shape):
    pass


class Stranger:
    pass


class Duck:
    pass


def hook():
    return type("Any", (Circle,), {"__subclass" + "hook__": classmethod(lambda cls, other: other is float)})


def classify(change):
    for turn in range(4):
        if turn == 2:
            kept = change()
        values = Circle(), Stranger(), Duck(), 7
        print([isinstance(value, Shape) for value in values], turn > 1 and isinstance(0.5, Shape))


classify(hook)
classify(lambda: getattr(Circle, "regis" + "ter")(Stranger))
classify(lambda: getattr(Shape, "regis" + "ter")(int))


class Colour(Enum):
    RED = 1
    BLUE = 2


tally([Colour.RED, Colour.BLUE, "RED", (Colour.RED, 1), (Colour.RED, 1), Task(Colour.BLUE), Colour(2)])
print(hash(Colour.RED) == hash("RED"))
Colour.RED._name_ = "ROSE"
print(hash(Colour.RED) == hash("ROSE"))

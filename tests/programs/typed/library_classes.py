"""Dataclasses and enumerations in hot loops, also after the library's work has been tampered with."""
from dataclasses import FrozenInstanceError, dataclass, field
from enum import Enum, IntEnum, auto
from typing import ClassVar


@dataclass
class Plain:
    a: int
    b: float = 0.5
    tags: list = field(default_factory=list)


@dataclass
class Derived(Plain):
    c: str = "c"


@dataclass(frozen=True, order=True)
class Frozen:
    a: int
    b: int = 2


@dataclass(slots=True)
class Slotted:
    a: int
    b: int = 3


@dataclass
class Hooked:
    made: ClassVar[int] = 0
    a: int

    def __post_init__(self):
        Hooked.made += 1


class Colour(Enum):
    RED = auto()
    GREEN = auto()
    CRIMSON = 1


class Level(IntEnum):
    LOW = 1
    HIGH = 2


def main():
    for i in range(6):
        if i == 3:
            Plain.__init__.__defaults__ = (9.5, [])
        if i == 4:
            Colour.__eq__ = lambda self, other: "replaced"
        p, d, f, s = Plain(i), Derived(i, c="x"), Frozen(b=i, a=1), Slotted(i)
        p.tags.append(i)
        s.b += 1
        try:
            f.a = 2
        except FrozenInstanceError as error:
            print(error)
        print(p, d, f, s, Hooked(i), Hooked.made, f < Frozen(1), p == Plain(i), p.b, d.tags is p.tags)
        colour = [Colour.RED, Colour.GREEN][i % 2]
        print(colour == Colour.CRIMSON, colour is Colour.RED, colour.name, colour.value, i == Level.HIGH, Level.LOW < i)


main()

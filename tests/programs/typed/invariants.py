"""What a loop checks only once must be checked again after anything that could change it."""
import random
from fractions import Fraction

STEP = 1


class Dial:
    level = 1

    def __init__(self):
        self.own = 2


def change(i):
    if i == 3:
        globals()["STEP"] = 10
    elif i == 6:
        Dial.own = property(lambda self: 100)


def total(dial, count):
    result = 0
    for i in range(count):
        if i % 3 == 0:
            change(i)
        result += dial.own + dial.level + STEP
    return result


def library():
    dice = random.Random(7)
    for round in range(3):
        print([dice.randint(1, 6) for _ in range(8)], dice.choice("abc"), Fraction(1, 3) + Fraction(round, 4))
        dice.getrandbits = lambda bits: 0
        random.Random.randrange = lambda self, *bounds: round


print(total(Dial(), 10), total(None, 0))
library()

"""Recomputes a sheet of formulas in dependency order as its inputs change, with exact and complex cells."""
import operator
from abc import ABC, abstractmethod
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce


class Cell(ABC):
    def __init__(self):
        self.readers = []
        self._value = None

    @property
    def value(self):
        if self._value is None:
            self._value = self.compute()
        return self._value

    def invalidate(self):
        if self._value is not None:
            self._value = None
            for reader in self.readers:
                reader.invalidate()

    @abstractmethod
    def compute(self):
        ...


class Input(Cell):
    def __init__(self, number):
        super().__init__()
        self.number = number

    def compute(self):
        return self.number


class Formula(Cell):
    def __init__(self, function, *sources):
        super().__init__()
        self.function, self.sources = function, sources
        for source in sources:
            source.readers.append(self)

    def compute(self):
        return self.function(*(source.value for source in self.sources))


@contextmanager
def trying(cell, number):
    before, cell.number = cell.number, number
    cell.invalidate()
    try:
        yield cell
    finally:
        cell.number = before
        cell.invalidate()


FUNCTIONS = [operator.add, operator.sub, max, lambda a, b: (a + b) / 2, lambda *all: reduce(operator.mul, all) % 97]


def sheet(numbers, depth):
    inputs = row = [Input(number) for number in numbers]
    for level in range(depth):
        row = [Formula(FUNCTIONS[(level + at) % 5], row[at], row[at - 1]) for at in range(len(row))]
    return inputs, Formula(lambda *values: sum(values), *row)


def explore(numbers, depth, trials):
    inputs, total = sheet(numbers, depth)
    results = []
    for trial in range(trials):
        with trying(inputs[trial % len(inputs)], numbers[trial % 7] + trial):
            results.append(total.value)
    return round(float(max(results) - min(results)), 6)


def escapes(point, limit=60):
    z = 0j
    for turn in range(limit):
        z = z * z + point
        if z.real * z.real + z.imag * z.imag > 4:
            return turn
    return limit


print(explore([float(n) for n in range(30)], 20, 2500), explore([Fraction(n, 3) for n in range(10)], 6, 1500))
print(sum(escapes(complex(x / 100 - 2, y / 100 - 1)) for x in range(300) for y in range(200)))

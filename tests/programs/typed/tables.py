"""Dicts and sets with plain keys, and the keys that only look plain."""
from collections import namedtuple

Pair = namedtuple("Pair", "x y")


class Word(str):
    pass


class Loud:
    def __hash__(self):
        return 2

    def __eq__(self, other):
        print("compared with", other)
        return other == 2


def count(table, keys):
    for key in keys:
        table[key] = table.get(key, 0) + 1
        table[key] += 1
    return list(table.values())


def grow_between_read_and_write(table):
    for i in range(40):
        table[0] += table.setdefault(i + 1, i)
        if i in table:
            table[i + 100] = table[i]
            table[i] += 1
    return table[0], len(table)


def grid(table, seen):
    for i in range(9):
        cell = i % 3, i // 3
        table[i % 3, 0] = table.get((i % 3, 0), 0) + i
        if cell not in seen:
            seen.add(cell)
            table[cell] = table.get(cell, -1)
    return table, sorted(seen)


def through_globals():
    for i in range(5):
        namespace["level"] = namespace["level"] + i
        print(level, end=" ")


level, namespace = 1, globals()
print(count({}, [1, 2, 1, -1, -2, 2**61 - 1, 0]))
print(count({1.0: 5, False: 7, Loud(): 1}, [1, 0, 2, 3]))
print(count({Word("a"): 1, b"": 2, 0: 3}, ["a", "b", "", "é" * 20, "é" * 20]))
print(grow_between_read_and_write({0: 0}))
print(grid({}, set()), grid({Pair(0, 0): 4, (1.0, False): 2}, {Pair(1, 1)}))
through_globals()

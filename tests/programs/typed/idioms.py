"""Everyday idioms with paths of their own in typed code, and the cases that must leave those paths."""
import random
from collections import Counter, OrderedDict, defaultdict


def attempt(function, *arguments):
    try:
        print(function(*arguments))
    except Exception as error:
        print(type(error).__name__, error, type(error.__cause__).__name__)


def numbered(items):
    for index, (left, right) in enumerate(zip(items, items[1:]), 1):
        yield index, left + right


def nested(items):
    yield from items
    yield from range(2)


print(list(numbered([1, 2, 3, 4])), list(numbered("abc")), [x for _ in range(2) for x in nested((5, 6))])
for position, letter in enumerate("abc"):
    flag = 1
    print(position + flag, letter)


def first_above(items, limit):
    for _ in range(2):
        found = next((item for item in items if item > limit), print("default"))
    return found, next(item * 2 for item in items if item > limit)


attempt(first_above, [1, 5, 9], 4)
attempt(first_above, [1, 5, 9], 9)
stream = iter(range(9))
attempt(first_above, stream, 2)
print(list(stream))
attempt(lambda: [next(next(iter(())) for _ in "a") for _ in "a"])


class Loud(defaultdict):
    def __setitem__(self, key, value):
        print("set", key)
        super().__setitem__(key, value)


def tally(table, keys):
    for key in keys:
        table[key] += 1 + (key in table)
    return table


for table in defaultdict(int), Counter(), OrderedDict(a=1), Loud(int), defaultdict(None), vars()["Counter"]("ab"):
    attempt(tally, table, ["a", 1, "a", 1.0, (1, 2), True, (1, 2)])
attempt(tally, Counter(), [[]])


def total(pairs, change):
    result = 0
    for key, value in pairs:
        result += key * value
        change(key)
    return result


table = {1: 2, 3: 4, 5: 6}
attempt(total, table.items(), int)
attempt(total, reversed(table.items()), int)
attempt(total, table.items(), lambda key: table.update({5: 7}))
attempt(total, table.items(), table.pop)
for odd in [3, 4], (3, 4, 5), None, b"ab":
    attempt(total, iter([(1, 2), eval("odd"), (5, 6)]), int)


def churn(size, rounds):
    table, seen = dict.fromkeys(range(0)), []
    for key in range(size):
        table[key] = 0
    for key in range(rounds):
        table[0] = table.pop(0)
    try:
        for key in table:
            seen.append(key)
            table[key] = table.pop(key)
    except RuntimeError:
        seen.append("changed")
    return seen


for size in 1, 2, 3, 5, 6, 11, 22:
    print([hash(tuple(key for key in churn(size, rounds) if key != "changed")) % 997 for rounds in range(30)])


class Plain:
    pass


class Contrary:
    def __ne__(self, other):
        return "odd"


class Number(int):
    __eq__ = object.__eq__


def equalities(values):
    return [(left == right, left != right, left in (right,)) for left in values for right in values]


print(equalities([1, "a", None, 1.0, Plain(), Contrary(), Number(1), Plain, int, attempt, (), [], 2**53 + 1, 2.0**53]))
print([z * k + 1 / (z + 0.5) - 2 for z in (1j, 2 + 3j) for k in (2, 0.5, 1j)], abs(3 + 4j))
attempt(lambda: [1j / zero for zero in (1, 0)])
random.seed(3)
print([random.getrandbits(bits) for bits in (0, 1, 32, 33) * 400][-4:], random.random())


def forgiving(sequence):
    seen = []
    for index in -2**63, -4, -3, 0, 2, 3, 2**63 - 1:
        try:
            seen.append(sequence[index])
            first, second = sequence[index:]
        except (IndexError, ValueError) as error:
            seen.append(str(error))
    return seen


print(forgiving([1, 2, 3]), forgiving((1, 2)), forgiving("abc"), forgiving([]))
for count in -1, 2, 2**62:
    attempt(lambda: "abc" * count)

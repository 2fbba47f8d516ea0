"""Starred targets, spread arguments, and iterators that read a sequence by position."""
import copy
import pickle


def split(rows):
    for row in rows:
        try:
            head, *rest = row
            *start, last = row
            first, *middle, second, third = row
            print(head, rest, start, last, first, middle, second, third, rest is not row)
        except ValueError as error:
            print(error)


def collect(*items):
    return items


def collect_all(*items, **named):
    named["seen"] = True
    return items, named


def spread(rows):
    named = {}
    for row in rows:
        print(collect(*row, **named), collect_all(*row, **named), named)
    for wrong in {"a": 1}, {1: 2}:
        try:
            collect(*rows, **wrong)
        except TypeError as error:
            print(error)


rows = [[], [1], [1, "a", 2.5], list(range(20)), ["x", None, (), [], 5]]
split(rows)
spread(rows)

growing, fixed = [1, 2], (7, 8, 9, 10)
pairs, doubled, counted = zip(growing, fixed), map(pow, growing, fixed), enumerate(growing)
for iterator in pairs, doubled, counted:
    print(next(iterator))
growing.append(3)
for iterator in pairs, doubled, counted:
    twin = pickle.loads(pickle.dumps(iterator))
    print(next(copy.copy(iterator)), list(iterator), list(twin))
growing.append(4)
print(list(pairs), list(doubled), list(counted))

ended = zip(growing, fixed[:1])
print(list(ended), [list(source) for source in ended.__reduce__()[1]])

keys = iter("abcd")
print(dict(zip(keys, [1, 2])), list(keys), dict(zip([1, 1.0, 2], "xyz")))
for source in zip([[]], [1]), zip("ab", [1], strict=True), zip("a", "b", "c"):
    try:
        dict(source)
    except (TypeError, ValueError) as error:
        print(error)

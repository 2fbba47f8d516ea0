from _probe import probe


def after(items, change):
    change(items)
    return items


looped = [1]
looped.append((looped,))
probe(
    lambda: (looped, [1, 2.0, "a", None][::-1], list(range(10))[8:1:-3], (1, 2, 3)[-5:2]),
    lambda: after([1, 2, 3], lambda items: items.__setitem__(slice(1, 2), "ab")),
    lambda: after([1, 2, 3], lambda items: items.__setitem__(slice(None, None, -1), items)),
    lambda: after([1, 2, 3], lambda items: items.__setitem__(slice(3, 0), [0.5])),
    lambda: after([1, 2, 3], lambda items: items.__setitem__(slice(None, None, 2), [1])),
    lambda: after([1, 2, 3], lambda items: items.__setitem__(slice(0, 1), 1)),
    lambda: after(list("abcdefg"), lambda items: items.__delitem__(slice(-2, None, -2))),
    lambda: after([1.5], lambda items: (items.extend(items), items.insert(-9, "a"), items.__imul__(2))),
    lambda: ([1, 2, 1].index(1, 1), [1, True, 1.0].count(1), 2.0 in [1, 2], (1, 2) * 2, [0] * -1),
    lambda: [1].index(2),
    lambda: [].pop(),
    lambda: [1].pop(1),
    lambda: [1][2**70],
    lambda: [1]["a"],
    lambda: [1][::0],
    lambda: [1] * 2**62,
    lambda: ([1, 2] < [1, 2, 0], (1, "a") == (1, "a"), [[1]] > [[0, 5]]),
    lambda: (range(10)[2:8:3], range(2**70)[-1], list(reversed(range(1, 10, 4))), 7 in range(1, 9, 3)),
    lambda: (range(0) == range(5, 2), range(2**63 - 2, 2**63).index(2**63 - 1), slice(None, None, -2).indices(5)),
    lambda: (list(zip("ab", range(5))), list(enumerate("ab", 2**63 - 1)), list(map(pow, [2, 3], [3, 2]))),
    lambda: list(zip("ab", "abc", strict=True)),
)

for items in ([1, 2, 3, 4], list("abcd"), [1, "b", [3], None]):
    alias = items
    items[:3] = items[2::-1]
    items[:] = items[1:2] + items[:1] + items[2:]
    items[1:3] = ["x"] * 3
    print(alias, items[::2], items[4:0:-3], (1, (2, 0.5)) < (1, (2, 1)))

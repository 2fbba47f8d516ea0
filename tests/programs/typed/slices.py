"""Slices, joins and comparisons of lists, strings and tuples in typed code."""


def cut(items, text):
    for start in range(-5, 6, 2):
        for stop in (-2**63, -1, 2, 2**63 - 1):
            print(items[start:stop], items[start:stop:-1], items[:stop:2], items[start::-3], text[start:stop])


def splice(items):
    for i in range(4):
        items[: i + 1] = items[i::-1]
        items[i : i + 2] = [i]
        items[1:1] = items
        items[3:] = items[:2]
        print(items)


def join(items):
    for i in range(3):
        kept = items[:2]
        alias = kept
        print(kept + [i] + items[1:] + [], alias, items + items)
        items = (alias := items[1:]) + [alias]
        print(items, alias)


def find(goal):
    return [(x, y) for x in range(3) for y in range(3) if (x, y) == goal or goal != (x, 1) and y > x]


cut([1, 2, 3, 4], "aé€d")
cut(["a", None, [1]], "")
splice([1, 2, 3, 4])
splice([[1], 2.5, "x"])
join([1, "b", 3.0])
print(find((1, 1)), find((1.0, 1)), find((1,)))

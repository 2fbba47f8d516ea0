from _probe import probe

state = 1


def noise(limit):
    global state
    state = (state * 48271) % 2147483647
    return state % limit


def digest(items):
    return hash(tuple(items))


# Growth and removal decide the order, and the order must be CPython's.
for limit in (10, 100, 5000):
    table, keys, others = {}, set(), {noise(limit) * 3 for _ in range(limit // 3)}
    for step in range(limit * 3):
        key = noise(limit) * (1 + step % 3 * 512)
        if noise(3):
            table[key] = step
            keys.add(key)
        else:
            table.pop(key, None)
            keys.discard(key)
    print(digest(table.items()), table.popitem(), digest(keys), keys.pop(), digest(set(table)))
    for left, right in (keys, others), (others, keys):
        print([digest(result) for result in (left | right, left & right, left - right, left ^ right, left.copy())])
        changed = set(left)
        changed -= right
        changed ^= right
        print(digest(changed), digest(left.intersection(list(right))), digest(table.keys() & right))


def grow_while_iterating(container, add):
    for item in container:
        add(item + 1)


table = {1: "a"}
probe(
    lambda: ({1: "a", 1.0: "b", True: "c"}, dict([(1, 2)], a=3) | {1: 0}, dict.fromkeys("ab")),
    lambda: (table.keys(), sorted(table.items() | {(0, "z")}), list(reversed({1: 2, 3: 4}.values())), table.keys() == {1}),
    lambda: dict([(1, 2, 3)]),
    lambda: dict([1]),
    lambda: {}[(1, 2)],
    lambda: {[]: 1},
    lambda: {}.popitem(),
    lambda: grow_while_iterating(table, table.setdefault),
    lambda: grow_while_iterating(keys, keys.add),
    lambda: ({1} in {frozenset({1})}, {1} < {1, 2}, frozenset({1}) | {2}, set(), frozenset()),
    lambda: set().remove(1),
    lambda: {1} | [2],
)

table = {0: 0}
probe(lambda: [(table.pop(0), table.setdefault(0)) for _ in table])

# Small integers are stored apart, until another kind of key joins them.
for limit in (9, 130, 1000):
    for _ in range(30):
        left, right = ({noise(limit) - limit % 3 for _ in range(noise(25))} for _ in range(2))
        left.discard(noise(limit))
        results = [left | right, left & right, left - right, frozenset(left) ^ right, left | {0.5, True}, {-1.0} | right]
        facts = (left <= right, left & right <= left, left.isdisjoint(right), 2.0 in left, min(left, default=0))
        print(digest(map(digest, results)), facts, max(right | {0}))

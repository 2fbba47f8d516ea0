"""Fused loops and inlined comprehensions mean what the calls that they replace mean."""
import builtins


def loud(name, items):
    for item in items:
        print("next", name, item)
        yield item


def loops(n):
    print([(i, pair) for i, pair in enumerate(zip("abc", reversed(range(n))), 5)])
    print([i + a + b for i, (a, b) in enumerate(zip(range(1, 9, 2), reversed([7, 8])), start=True)])
    print([pair for pair in zip(loud("a", [1, 2]), loud("b", [3]))])
    print([i for i in range(2**63 - 2, 2**63 + 1)], [i for i in reversed(range(-2, 1))])
    print(sum(x * n for x in range(n)), sum((x for x in [0.5]), 2), min(-x for x in range(n)))
    print(max((x for x in ()), default=n), any(x > 1 for x in loud("c", [1, 2, 3])), all(x for x in ()))
    print(sorted((x % n for x in range(5)), key=lambda x: -x), "-".join(str(x + n) for x in range(2)))
    print(tuple(set(x // 2 for x in range(n))), [sum(a * b for b in range(n)) for a in range(n)])
    print([f() for f in [lambda: x for x in range(n)]], [y := x + 1 for x in range(n)], y)


loops(3)
originals = {name: getattr(builtins, name) for name in ["zip", "enumerate", "range", "sum", "min"]}
for name, original in originals.items():
    setattr(builtins, name, lambda *args, original=original, **named: original(*args, **named))
loops(3)
for name, original in originals.items():
    setattr(builtins, name, original)


def too_early():
    print([later for _ in "a"])
    later = 1


def failures():
    yield lambda: min(x for x in ())
    yield lambda: list(next(iter(())) for _ in "a")
    yield lambda: [x for x in range(1.5)]
    yield lambda: [x for x in range(1, 2, 0)]
    yield lambda: [x for x in enumerate("a", "b")]
    yield lambda: [[1 // x for x in row] for row in [[0]]]
    yield too_early


for failure in failures():
    try:
        failure()
    except Exception as error:
        names, entry = [], error.__traceback__
        while entry:
            names.append((entry.tb_frame.f_code.co_name, entry.tb_lineno))
            entry = entry.tb_next
        print(repr(error), names)

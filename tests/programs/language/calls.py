"""The call helper binds as CPython does, and words its errors alike."""


def everything(a, b=2, /, c=3, *rest, d, e=5, **named):
    return a, b, c, rest, d, e, named


def strict(a, b, /, c, d=4, *, e):
    return a, b, c, d, e


def many(a, b, c, d, e, f, g, h, i, j, k, l=12):
    return a + b + c + d + e + f + g + h + i + j + k + l


CALLS = [
    lambda: everything(1, d=4),
    lambda: everything(1, 2, 3, 4, 5, a=6, d=7),
    lambda: everything(*[1], *(2,), **{"d": 1}, e=2),
    lambda: everything(1, 2, 3, c=4),
    lambda: everything(1, d=1, **{"d": 2}),
    lambda: everything(1, **{1: 2}),
    lambda: everything(*1),
    lambda: everything(**1),
    lambda: everything(1),
    lambda: strict(),
    lambda: strict(1),
    lambda: strict(1, 2, 3, 4, 5, e=1),
    lambda: strict(a=1, b=2),
    lambda: strict(1, 2, z=3),
    lambda: many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11),
    lambda: many(*range(12)),
    lambda: (lambda: 0)(1),
]
for attempt in CALLS:
    try:
        print(attempt())
    except TypeError as error:
        print(error)

strict.__defaults__, strict.__kwdefaults__ = (7, 8, 9), {"e": 0}
print(strict(1))
strict.__code__ = (lambda x, y: (x, y)).__code__
print(strict(), strict.__name__)

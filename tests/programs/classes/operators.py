from _probe import probe


class Left:
    def __add__(self, other):
        return "Left.add"

    def __radd__(self, other):
        return "Left.radd"

    def __lt__(self, other):
        return "Left.lt"

    def __gt__(self, other):
        return "Left.gt"


class Same(Left):
    pass


class Overriding(Left):
    def __radd__(self, other):
        return "Overriding.radd"


class Index:
    def __index__(self):
        return 2


class Wrong:
    __bool__ = __repr__ = __iter__ = lambda self: 1
    __len__ = lambda self: -1
    __hash__ = __index__ = lambda self: "x"
    __contains__ = None


def augmented(left, right):
    left += right
    return left


def delete(container, key):
    del container[key]


probe(
    lambda: (Left() + Same(), Left() + Overriding(), [1] + Left(), 1 + Left()),
    lambda: (Left() < Same(), 1 < Left(), [1] * Index(), Index() * (1,)),
    lambda: (augmented([1], (2,)), augmented((1,), (2,)), augmented([1], Left())),
    lambda: augmented(1, "a"),
    lambda: augmented([], 1),
    lambda: [1] + (2,),
    lambda: [1] * 2.0,
    lambda: 2.0 * [1],
    lambda: None < None,
    lambda: -None,
    lambda: None**2,
    lambda: divmod(None, 1),
    lambda: bool(Wrong()),
    lambda: len(Wrong()),
    lambda: hash(Wrong()),
    lambda: repr(Wrong()),
    lambda: iter(Wrong()),
    lambda: [][Wrong()],
    lambda: 1 in Wrong(),
    lambda: 1 in 2,
    lambda: Left()[0],
    lambda: Left[0],
    lambda: delete((1,), 0),
    lambda: delete(1, 0),
    lambda: delete(Left(), "a"),
    lambda: (hash(-1), hash(2**61), hash(-(2**100)), hash(0.5), hash(1e300), hash((1, (2.0, True))), hash(frozenset({1, 2}))),
    lambda: (list[int], dict[str, list[int]].__args__, int | None | str, isinstance(1, int | str), type[int]),
    lambda: ((int | str) == (str | int), list[int]() == [], [*tuple[int, ...]]),
)

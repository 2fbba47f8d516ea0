"""Objects that typed code never allocates keep their identity and their attribute order when an exit needs them."""


class Point:
    unit = "m"

    def __init__(self, x, y):
        if x % 2:
            self.y = y
            self.x = x
        else:
            self.x = x
            self.y = y


def overflowing(i):
    p = Point(i, 2**62)
    pair = (p, p)
    total = p.y * (i // 3 + 1)
    return total, pair[0] is pair[1], pair[0] is p, vars(p), p.unit


def linked(i):
    a, b = Point(i, 0), Point(i + 1, 0)
    a.y = b
    b.y = a
    return a.y.y is a, b.y.x


def chosen(i):
    pair = (i, "small") if i < 3 else (i * 0.5, None)
    first, second = pair
    return first, second


def overridden(i):
    p = Point(i, i)
    if i == 4:
        p.unit = "km"
    return p.unit, list(vars(p))


for i in range(6):
    print(overflowing(i), linked(i), chosen(i), overridden(i))

class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


def describe(subject):
    match subject:
        case None | True:
            return "singleton"
        case -1 | 1 + 2j | "text" | b"bytes":
            return "literal"
        case [first, *_, last] if first == last:
            return f"ends {first}"
        case [Point(0, y) | Point(y, 0), *rest]:
            return f"axis {y} {rest}"
        case (a, (b, c) as pair):
            return f"nested {a} {b} {c} {pair}"
        case {"kind": str(kind), **others}:
            return f"mapping {kind} {others}"
        case Point(x=x) if x > 1:
            return f"far {x}"
        case int(number) | float(number):
            return f"number {number}"
    return sorted(locals())


for subject in [None, True, 1, 1 + 2j, "text", "aa", [1, 2, 1], [Point(3, 0), 4], (1, [2, 3]), {"kind": "k", 1: 2},
                {"kind": 1}, Point(2, 0), Point(1, 0), [1, 2], 2.5]:
    print(describe(subject))

match = case = {1: 2}
match[1]: int = 3
match 1,:
    case (one,):
        print(one, case)
try:
    match Point(1, 2):
        case Point(_, _, _):
            pass
except TypeError as error:
    print(error)

"""Special methods that are inlined, and then decline, raise or give the wrong type."""


class Number:
    def __init__(self, value):
        self.value = value
        if value == 13:
            return value

    def __add__(self, other):
        return NotImplemented if self.value % 3 == 0 else Number(self.value + 100)

    def __iadd__(self, other):
        return NotImplemented if self.value % 2 == 0 else self

    def __rmul__(self, other):
        return NotImplemented if self.value == 4 else other

    def __lt__(self, other):
        return NotImplemented if self.value == 2 else self.value < 5

    def __bool__(self):
        return self.value if self.value == 7 else self.value > 3

    def __contains__(self, item):
        return [] if item == 1 else "yes"


class Other:
    def __init__(self, size):
        self.size = size

    def __radd__(self, other):
        return NotImplemented if self.size == 6 else Number(-1)

    def __gt__(self, other):
        return "mirrored"

    def __len__(self):
        return 5 - self.size


def updated(i):
    n = Number(i)
    n += Other(i)
    return n.value


CASES = [
    lambda i: (Number(i) + Other(i)).value,
    updated,
    lambda i: 2 * Number(i),
    lambda i: Number(i) < Other(i),
    lambda i: not Number(i),
    lambda i: (len(Other(i)), not Other(i)),
    lambda i: (i in Number(i), i not in Number(i)),
]
for case in CASES:
    for i in range(15):
        try:
            print(case(i), end="; ")
        except (TypeError, ValueError) as error:
            print(error, end="; ")
    print()

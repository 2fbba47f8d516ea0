"""Complex arithmetic on unallocated values: signed zeros, infinities, mixed operands and identity."""
from fractions import Fraction


class Sub(complex):
    def __radd__(self, other):
        return "reflected"


def table(values):
    for left in values:
        for right in values:
            try:
                print(left + right, left - right, left * right, left * 2 + 1j, 0.5 - right, end=" ")
                print(left**2, abs(right), left.real, right.imag)
            except (OverflowError, TypeError) as error:
                print(error)


def orbit(point):
    z, kept = 0, []
    for turn in range(12):
        z = z * z + point
        same = z
        if turn % 5 == 0:
            kept += z, same
    return z, kept[0] is kept[1], kept[1] is kept[2]


def build(parts):
    for real in parts:
        for imag in parts:
            try:
                print(complex(real, imag), end=" ")
            except TypeError as error:
                print(error)


inf = float("inf")
table([0j, complex(-0.0, -0.0), 1.5 - 2j, complex(inf, 1), complex(1.5e308, 1.5e308), 3, -0.0, 2**70, True])
table([1j, Sub(2, 1), Fraction(1, 2)])
print(orbit(-0.5 + 0.25j), orbit(2 + 1j))
build([1, -0.0, 2**53 + 1, 2j, "1"])

"""Integer operations in hot loops, at the edges of 64 bits."""
EDGES = [0, 1, -1, 2, -7, 63, 64, 2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63), -(2**63) + 1]
MASK = 2**64 - 1


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError) as error:
        return type(error).__name__


def add(a, b): return a + b
def subtract(a, b): return a - b
def multiply(a, b): return a * b
def divide(a, b): return a / b, a // b, a % b, divmod(a, b)
def by_constants(a, b): return a // 7, a % 7, a // 8, a % 8, a // -3, a % -3, a / 4, b % 1000000007, b // 10**18
def shifts(a, b): return a << b % 70, a >> b % 70, a >> 70, 1 << b % 65
def bits(a, b): return a & b, a | b, a ^ b, ~a, -a, abs(a), a.bit_length(), b.bit_count()
def masked(a, b): return (a * b + 1) & MASK, (a - b) % 2**64, (a * 6364136223846793005 + b) & 0xFFFFFFFF, (a << 13 ^ b) & MASK
def modular(a, b): return (a * b + 5) % (2**61 - 1), a * a % b
def halves(a, b): return divmod((a & MASK) * (b & MASK), 1 << 64), (a & MASK) / 2**64, (a & MASK) < b, float(a & MASK)
def with_floats(a, b): return a == float(b), a < float(b), a + 0.5 > b, min(a, float(b)), int(a / 3)


for a in EDGES:
    for b in EDGES:
        print(attempt(add, a, b), attempt(subtract, a, b), attempt(multiply, a, b), attempt(divide, a, b))
        print(attempt(by_constants, a, b), attempt(shifts, a, b), attempt(bits, a, b), attempt(masked, a, b))
        print(attempt(modular, a, b), attempt(halves, a, b), attempt(with_floats, a, b))


def ranges():
    for start, stop, step in [(0, 5, 2), (5, 0, -2), (2**63 - 3, 2**63 - 1, 1), (2**63 - 5, 2**63 - 1, 3), (3, 3, 1), (-(2**63) + 2, -(2**63), -5)]:
        print([i + 1 for i in range(start, stop, step)])


ranges()

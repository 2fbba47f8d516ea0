import math


def compare(count):
    state, different = 1, 0
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        x = math.ldexp(state >> 11, state % 300 - 200)
        different += (x**2 != math.pow(x, 2)) + (x**0.5 != math.pow(x, 0.5))
    return different


print(compare(20_000), [(x**2, x**0.5) for x in (0.0, -0.0, 4.0, 2.0, 1e-170, 1e150, math.inf)], (-3.0) ** 2)

import cmath
import math

from _attempt import attempt

INF = math.inf
EDGES = [0.0, -0.0, 1.0, -1.0, 0.3, -2.5, 7, 30.5, 171.5, -180.5, 800.0, 1e-310, 1e308, INF, -INF, math.nan]


def rounded(function, *arguments):
    """The C library's last digit depends on the processor."""
    return attempt(lambda: format(function(*arguments), ".13g"))


for name in "acos acosh asin asinh atan atanh cbrt cos cosh degrees erf erfc exp exp2 expm1 gamma lgamma log log10 log1p log2 sin sinh tan tanh".split():
    print(name, [rounded(getattr(math, name), x) for x in EDGES])
for name in "ceil fabs floor frexp isfinite modf radians sqrt trunc ulp".split():
    print(name, [attempt(getattr(math, name), x) for x in EDGES])
for name in "atan2 copysign fmod hypot log nextafter pow remainder isclose".split():
    for x in EDGES:
        print(name, [rounded(getattr(math, name), x, y) for y in EDGES])
for n in 0, 1, 5, 30, 2**70, -1, 2.0:
    print(attempt(math.isqrt, n), attempt(math.comb, n, 3), attempt(math.perm, n, 2), attempt(math.gcd, n, 12), attempt(math.lcm, n, -12), attempt(math.ldexp, 1.5, n))
print(math.factorial(25), math.log(10**400), math.log2(2**2000), math.prod([1.5, 2], start=3), math.dist((1, 2, 3), [4, 6, 8.5]))
for terms in [0.1] * 10, [1e100, 1, -1e100], [1e-16, 1, 1e16], [1e308, 1e308], [INF, -INF], [INF, 1], []:
    print(attempt(math.fsum, terms))

PARTS = [0.0, -0.0, 0.5, 1.0, -2.0, 720.0, 1e308, INF, -INF, math.nan]
for name in "acos acosh asin asinh atan atanh cos cosh exp log log10 phase sin sinh sqrt tan tanh".split():
    for x in PARTS:
        print(name, x, [rounded(getattr(cmath, name), complex(x, y)) for y in PARTS])
for r in PARTS:
    print([rounded(cmath.rect, r, angle) for angle in PARTS])

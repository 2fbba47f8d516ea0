"""Matrices as lists, k-means, a Fourier transform and an integrator, written with zip, sum and comprehensions."""
import cmath
import math


def multiply(a, b):
    columns = list(zip(*b))
    return [[sum(x * y for x, y in zip(row, column)) for column in columns] for row in a]


def distance(p, q):
    return math.sqrt(sum((a - b) ** 2 for a, b in zip(p, q)))


def kmeans(points, k, rounds):
    centres = points[:k]
    for _ in range(rounds):
        clusters = [[] for _ in centres]
        for point in points:
            nearest = min(range(k), key=lambda i: distance(point, centres[i]))
            clusters[nearest].append(point)
        centres = [tuple(sum(axis) / len(cluster) for axis in zip(*cluster)) for cluster in clusters]
    return centres


def fft(values):
    n = len(values)
    if n == 1:
        return values
    even, odd = fft(values[0::2]), fft(values[1::2])
    turned = [cmath.exp(-2j * math.pi * k / n) * odd[k] for k in range(n // 2)]
    return [e + t for e, t in zip(even, turned)] + [e - t for e, t in zip(even, turned)]


def escape_time(c):
    z = 0j
    for step in range(100):
        z = z * z + c
        if abs(z) > 2:
            return step
    return 100


def runge_kutta(slope, state, h, steps):
    for _ in range(steps):
        k1 = slope(*state)
        k2 = slope(*[s + h / 2 * k for s, k in zip(state, k1)])
        k3 = slope(*[s + h / 2 * k for s, k in zip(state, k2)])
        k4 = slope(*[s + h * k for s, k in zip(state, k3)])
        state = [s + h / 6 * (a + 2 * b + 2 * c + d) for s, a, b, c, d in zip(state, k1, k2, k3, k4)]
    return state


matrix = [[math.sin(i * j + 1) for j in range(200)] for i in range(200)]
print(round(multiply(matrix, matrix)[7][9], 6))
print([round(c[0], 4) for c in kmeans([(math.sin(i), math.cos(i * 3), i % 7 / 7) for i in range(6000)], 8, 15)])
print(round(abs(fft([complex(i % 17, 0) for i in range(1 << 17)])[7710]), 3))
print(sum(escape_time(complex(x / 160 - 2, y / 160 - 1)) for x in range(480) for y in range(320)))
print(runge_kutta(lambda x, y, z: (10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z), [1.0, 1.0, 1.0], 0.001, 120000))

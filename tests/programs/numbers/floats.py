from _attempt import attempt

INF = float("inf")
EDGES = [0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 1e-5, 1e16, 123456789.125, 1e22, 5e-324, 1.7976931348623157e308, INF, -INF, INF - INF]
for a in EDGES:
    for b in EDGES + [3, -2, 2**70]:
        print(attempt(lambda: a / b), attempt(lambda: a // b), attempt(lambda: a % b), attempt(divmod, a, b), attempt(pow, a, b), a < b, a == b)
    print(a, a.hex(), float.fromhex(a.hex()), a.is_integer(), attempt(a.as_integer_ratio), attempt(int, a), attempt(round, a))
    print([attempt(round, a, places) for places in (-400, -308, -20, -1, 0, 1, 2, 15, 25, 330)])

for text in "", " 1.5 ", "1e", ".5", "5.", ".", "1_0.0_1e1_0", "1._5", "-iNf", "nAn", "infinit", "1e999", "٣.٥", b"2.5", "0x1p3", [], 2**80:
    print(attempt(float, text), attempt(complex, text))
for text in "0x1.8p1", "1p-1075", "3p-1076", "1.fffffffffffff8p1023", "0x.8", "0x", "1p", "1.00000000000008000001", "-inf":
    print(attempt(float.fromhex, text))
print(2**53 + 1 > 2.0**53, 10**400 > 1e308, 2.0**64 == 2**64, round(2.675, 2), round(0.125, 2), float("nan") in [float("nan")])

NUMBERS = [0j, 1 + 2j, -0.5j, complex(-0.0, 0.0), complex(1e200, -1e200), complex(INF, 1), 2, -1.5]
for a in NUMBERS[:6]:
    for b in NUMBERS:
        print(a + b, b - a, a * b, attempt(lambda: b / a), attempt(pow, a, b), a == b, complex(a, b))
    print(-a, attempt(abs, a), hash(a), a.conjugate(), f"{a:.2f} {a:>20} {a:+g}", attempt(lambda: a < a))
for text in "j", "-j", "1+j", "(1e+3-2.5J)", " ( 1 ) ", "1+", "1 + 2j", "nan+infj", "1j+1", "(1":
    print(attempt(complex, text))

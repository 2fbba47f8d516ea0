from _attempt import attempt

EDGES = [0, 1, -1, 7, -7, True, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, 2**64 - 1, 2**64, -(2**64), 2**127, -(2**127), 3**100, -(7**90)]
for a in EDGES:
    for b in EDGES:
        print(a + b, a - b, a * b, a & b, a | b, a ^ b, a < b, a == b, attempt(divmod, a, b), attempt(lambda: (a / b, a // b)), attempt(lambda: a % b))
        print(attempt(pow, a, 5, b), attempt(pow, 3, a, b))
    for count in 0, 1, 63, 64, 127, 128, 200, -1:
        print(attempt(lambda: (a << count, a >> count, a**count)))
    print(-a, ~a, abs(a), hash(a), float(a), hex(a), oct(a), bin(a), a.bit_length(), a.bit_count(), round(a, -1), round(a, -18))
    for size in 0, 1, 8, 9, 40:
        print(attempt(a.to_bytes, size), attempt(a.to_bytes, size, "little", signed=True))
    print(int.from_bytes(a.to_bytes(40, signed=True), signed=True), int.from_bytes(a.to_bytes(40, signed=True)[-8:], "little", signed=True))

for text in "", " 12 ", "+7", "-", "+-1", "1_000", "1__0", "_1", "0x_ff", "0b2", "010", "0_0", "-0o17", "z", "١٢", "1\0", "9" * 30, b"12", bytearray(b"x"), 1.9, None:
    print(attempt(int, text), [attempt(int, text, base) for base in (0, 2, 16, 36, 37)])
print(attempt(int, "1" * 4301), attempt(str, 10**4300), len(str(10**4299)), attempt(float, 2**1024), attempt(lambda: 10**400 / 3))
print(1 / 10**320, 10**400 / 10**399, float(2**1024 - 2**970 - 1), attempt(lambda: 1 << 2**100), 0 << 2**100, -5 >> 2**100, (-1) ** (2**100 + 1))
print(True & False, True | 2, True ^ True, +True, True.real, round(25, -1), round(35, -1), attempt(chr, -1), attempt(ord, "ab"))
for bits in 120, 127, 128, 129, 191, 192, 193, 1000:
    divisor = 3**bits % 2**bits | 1 << bits - 1
    print([(divisor * factor + offset) // divisor for factor in (0, 1, 9, 2**40, 2**63, 2**70) for offset in (-1, 0, 1, divisor // 3)])

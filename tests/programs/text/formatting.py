from _attempt import attempt

VALUES = [0, -42, 1234567, 2**70, True, 0.0, -0.0001, 1.5, 1234567.891, 1e16, 1e-7, float("inf"), float("nan"), "text", "é", None]
SPECS = """5 <8 *^9 =+8 08 010, 012_x #b #X o c n , _ .0 .3 #.3 .2f #.0f 012,.1f e .0e #.0E g #g .12G % .1% z.1f s .2s ,s ,_ . 5.5.5 ' d é>6 <05""".split()
for spec in SPECS:
    print(spec, [attempt(format, value, spec) for value in VALUES])
for spec in "s r a d 5d -5d| 05d +.3d #x #08o c f 08.2f .0e #g G 5.2s % y".split():
    print(spec, [attempt(lambda: ("%" + spec) % (value,)) for value in VALUES])
    print(spec, [attempt(lambda: ("%" + spec).encode() % (value,)) for value in VALUES + [b"x"]])
for template, arguments in [("%*.*f", (8, 2, 1.5)), ("%(a)s %(b(c))d", {"a": 1, "b(c)": 2}), ("%s", ()), ("", 1), ("", []), ("%", ()), ("%(a", {}), ("%(a)s", 1), ("%%%s", "a")]:
    print(attempt(lambda: template % arguments))
for template in "{} {}|{1}{0}|{}{0}|{0}{}|{x!r:>{w}}|{0[1]}{x.real}|{{}}|{|}|{0!}|{0!z}|{0[}|{0.}|{0[0]x}|{9}|{y}|{:{:{}}}|{a{}|{!r".split("|"):
    print(attempt(template.format, "ab", 2, x=3, w=4), attempt(template.format_map, {"x": 1, "w": 2}))
print(f"{0.1:.30f} {1e22:.1f} {2.5:.0f} {0.5:.0f} {1e-320:.3e} {123456.0:.6} {100.0:.2}")

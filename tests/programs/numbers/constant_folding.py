# Each expression is folded once, and once computed from variables.
CONSTANTS = ["True", "False", "(not 5)", "0", "-3", "-0.0", "1.5", "2j", "2**53 + 1", "2**64"]


def outcome(text, **variables):
    try:
        return repr(eval(text, variables))
    except Exception as error:
        return type(error).__name__


for left in CONSTANTS:
    for right in CONSTANTS[::2]:
        for op in ("+", "*", "/", "&"):
            folded = outcome(f"({left}) {op} ({right})")
            assert folded == outcome(f"a {op} b", a=eval(left), b=eval(right)), (left, op, right)
print(True + 1, (not 5) * 64, True - True, 10 * True, True / 2, True + 0.5, True & True, -True)

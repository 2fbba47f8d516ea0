import decimal
import operator
from decimal import Context, Decimal

from _probe import probe

TEXTS = "0 -0.00 0E+7 1 -1.50 2 3 0.1 7.005 -123456.789 9999999 1E+6 1.5E-9 4E-12 9.9E+9 Inf -Inf NaN12 sNaN".split()
NUMBERS = [Decimal(text) for text in TEXTS]
BINARY = "add subtract multiply divide divide_int remainder divmod quantize compare max min".split()
UNARY = "plus minus abs sqrt normalize to_integral_exact to_integral_value to_eng_string create_decimal".split()


def outcome(context, name, *operands):
    context.clear_flags()
    result = getattr(context, name)(*operands)
    return f"{result}{''.join(signal.__name__[:2] for signal, is_set in context.flags.items() if is_set)}"


for start, rounding in enumerate((decimal.ROUND_HALF_EVEN, decimal.ROUND_FLOOR, decimal.ROUND_05UP)):
    context = Context(prec=5, rounding=rounding, Emin=-9, Emax=9, clamp=rounding == decimal.ROUND_FLOOR, traps=[])
    for left in NUMBERS[start::3]:
        print(left, *(outcome(context, name, left) for name in UNARY), outcome(context, "power", left, 3))
        for name in BINARY:
            print(left, name, *(outcome(context, name, left, right) for right in NUMBERS))

for spec in ("", ".2f", "+010,.1f", "*^14.3e", ".1%", ".3g", "z.0f", "E", "<9"):
    print([format(number, spec) for number in NUMBERS])

probe(
    lambda: (Decimal(1) / 7, Decimal("1.05") ** 30, Decimal(3) ** -2, Decimal(2) ** -2, Decimal(2).ln()),
    lambda: (Decimal(0.1), Decimal(" 1_0 "), Decimal((1, (1, 5), -1)), Decimal("-1.50").as_tuple()),
    lambda: (hash(Decimal("0.5")) == hash(0.5), Decimal("2.50").as_integer_ratio(), Decimal("0.5") == 0.5),
    lambda: (round(Decimal("2.5")), round(Decimal("2.675"), 2), int(Decimal("-1.9")), float(Decimal("1E-3"))),
    lambda: Decimal("one"),
    lambda: Decimal(1) / 0,
    lambda: Decimal("NaN") < 1,
    lambda: operator.add(Decimal(1), 1.0),
    lambda: decimal.getcontext(),
)

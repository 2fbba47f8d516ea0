"""Kernels for boxing.rs: `boxing KERNEL COUNT` prints the nanoseconds that COUNT rounds of one take.

A `variant` kernel does the same work as its `raw` twin, but the program could also give it floats and strings.
"""
import sys
import time

OTHERS = [1, 0.5, "text"]
ONE = OTHERS[len(sys.argv) % 3]
counter = 0
counter += len(sys.argv)


class Raw:
    def __init__(self, value):
        self.value = value


class Mixed:
    def __init__(self, value):
        self.value = value


class Settings:
    copied = 1
    shared = 1
    both = 1

    def __init__(self):
        self.own = counter


def add(a, b):
    return a + b


def add_default(a, b=1):
    return a + b


def adder():
    step = counter

    def add_step(a):
        return a + step

    return add_step


def arithmetic_raw(count, total=0, step=counter):
    for _ in range(count):
        total += step
    return total


def arithmetic_variant(count, total=ONE, step=ONE):
    for _ in range(count):
        total += step
    return total


def field_raw(count, box=Raw(counter)):
    for _ in range(count):
        box.value += 1


def field_variant(count, box=Mixed(ONE)):
    for _ in range(count):
        box.value += 1


def element_raw(count, items=[counter] * 64):
    for i in range(count):
        items[i & 63] += 1


def element_variant(count, items=[ONE] * 64 + OTHERS):
    for i in range(count):
        items[i & 63] += 1


def attribute_field(count, settings=Settings(), total=0):
    for _ in range(count):
        total += settings.own
    return total


def attribute_copy(count, settings=Settings(), total=0):
    for _ in range(count):
        total += settings.copied
    return total


def attribute_global(count, total=0):
    for _ in range(count):
        total += counter
    return total


def attribute_shared(count, settings=Settings(), total=0):
    for _ in range(count):
        total += settings.shared
    return total


def attribute_fall_through(count, settings=Settings(), total=0):
    for _ in range(count):
        total += settings.both
    return total


def call_plain(count, function=add, total=0):
    for i in range(count):
        total = function(total, i & 1)
    return total


def call_defaults(count, function=add_default, total=0):
    for _ in range(count):
        total = function(total)
    return total


def call_closure(count, function=adder(), total=0):
    for _ in range(count):
        total = function(total)
    return total


def construct(count, kind=Raw, kept=[None]):
    for i in range(count):
        kept[0] = kind(i)


written = Settings()
written.copied = written.both = counter
Settings.shared = Settings.both = counter
KERNELS = {
    "arithmetic_raw": arithmetic_raw, "arithmetic_variant": arithmetic_variant,
    "field_raw": field_raw, "field_variant": field_variant,
    "element_raw": element_raw, "element_variant": element_variant,
    "attribute_field": attribute_field, "attribute_copy": attribute_copy, "attribute_global": attribute_global,
    "attribute_shared": attribute_shared, "attribute_fall_through": attribute_fall_through,
    "call_inline": call_plain, "call_direct": call_plain, "call_record": call_plain,
    "call_defaults": call_defaults, "call_closure": call_closure,
    "construct_direct": construct, "construct_classref": construct,
}
kernel = KERNELS[sys.argv[1]]
kernel(10)
start = time.perf_counter_ns()
kernel(int(sys.argv[2]))
print(time.perf_counter_ns() - start)

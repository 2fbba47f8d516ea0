"""A callee sees the frames of typed and inlined callers."""
import sys
from collections import namedtuple


def stack():
    frame, names = sys._getframe(1), []
    while frame:
        names.append((frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    return names


def inner(i):
    return stack()


def middle(i):
    return inner(i + 1)


def recursive(depth):
    return recursive(depth - 1) if depth else middle(0)


def outer():
    for i in range(4):
        print(middle(i))
        print(recursive(2))
        print(namedtuple("Pair", "a b").__module__)


outer()

"""Exceptions that typed code raises, passes on and catches."""
import sys


class Refusal(Exception):
    pass


def lines(error):
    entry, found = error.__traceback__, []
    while entry:
        found.append(entry.tb_lineno)
        entry = entry.tb_next
    return found


def refuse(n):
    if n % 2:
        raise Refusal(n)
    return n


def descend(n, held):
    return descend(n - 1, [held, (n, held)]) + 1 if n else refuse(len(held) - 1)


def convert(n):
    try:
        return {0: "zero"}[refuse(n)]
    except KeyError as error:
        raise Refusal("missing") from error
    except Refusal:
        if n == 3:
            raise
        return sys.exception().args
    finally:
        print("tidied", n)


def steps():
    for n in range(3):
        try:
            yield refuse(n)
        except Refusal:
            yield repr(sys.exception())


def main():
    for n in range(5):
        for attempt in (convert, lambda n: descend(n, [0]), lambda n: [refuse(k) for k in range(n)]):
            try:
                print(attempt(n))
            except Refusal as error:
                print(repr(error), repr(error.__context__), lines(error))
    for step in steps():
        print(step, sys.exception())
    for _ in range(3000):
        try:
            descend(3, [0])
        except Refusal:
            pass
    convert(3)


main()

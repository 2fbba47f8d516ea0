"""Every way out of `try`, `with` and loops runs the clean-up on the way, in order."""
import sys


class Noisy:
    def __init__(self, name, swallow=False):
        self.name, self.swallow = name, swallow

    def __enter__(self):
        print("enter", self.name)
        return self

    def __exit__(self, kind, error, traceback):
        print("exit", self.name, kind, repr(sys.exception()))
        return self.swallow

    def __del__(self):
        print("drop", self.name)


def leave(how):
    for attempt in range(2):
        try:
            with Noisy("outer"), Noisy("inner", how == "swallow"):
                try:
                    if how == "return":
                        return attempt
                    if how == "break":
                        break
                    if how == "continue":
                        continue
                    raise KeyError(how)
                finally:
                    print("finally", attempt)
        except KeyError as error:
            print("caught", error)
            if attempt:
                return "from except"
    else:
        return "else"


for how in ["return", "break", "continue", "swallow", "raise"]:
    print(how, "->", leave(how), sys.exception())


def overridden():
    for outer in range(2):
        for inner in [Noisy("item")]:
            try:
                return Noisy("lost")
            finally:
                break
    value = 1
    try:
        return value
    finally:
        value = 2


print(overridden())


def unbound_after_except():
    try:
        1 / 0
    except ZeroDivisionError as error:
        pass
    return error


def context():
    try:
        try:
            raise ValueError(1)
        finally:
            {}[2]
    except KeyError:
        raise


for failing in (unbound_after_except, context):
    try:
        failing()
    except Exception as error:
        print(repr(error), repr(error.__context__))

try:
    try:
        raise ExceptionGroup("group", [ValueError(1), KeyError(2), OSError(3)])
    except* ValueError as part:
        print("value", repr(part))
    except* KeyError:
        raise TypeError(4)
except ExceptionGroup as rest:
    print(repr(rest))

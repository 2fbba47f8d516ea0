"""An uncaught exception, then `atexit`, then the finalisers of what is left."""
import atexit


class Last:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("finalised", self.name, greeting)


def endless(depth):
    return endless(depth + 1)


greeting, first, second = "with globals intact", Last("first"), Last("second")
atexit.register(print, "registered first")
atexit.register(print, "registered", "second", sep="-")
try:
    endless(0)
except RecursionError as error:
    print(error)
print(greetings)

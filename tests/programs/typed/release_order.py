"""Attributes die in the order that they were first stored, wherever the compiler has put their fields."""


class Mortal:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("gone", self.name)


def replace_second(pair):
    pair.second = Mortal("replacement")


class Pair:
    def __init__(self, first, second):
        self.first = first
        self.second = second


def main():
    kept = []
    for round in range(3):
        pair = Pair(Mortal(round), Mortal(-round))
        if round == 1:
            kept.append(pair)
            replace_second(pair)
        pair = None
        kept.clear()
        print("end of", round)


main()

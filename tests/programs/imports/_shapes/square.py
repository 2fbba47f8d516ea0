from .round import circle

_hidden = 1


def area(side):
    return side * side

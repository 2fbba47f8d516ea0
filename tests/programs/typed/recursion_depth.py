"""The recursion limit counts frames that were inlined, and those that never existed."""
reached = 0


def step(n):
    return descend(n + 1)


def descend(n):
    global reached
    reached = n
    return step(n)


def leaf(n):
    return n


def probe(n):
    global reached
    reached = leaf(n)
    probe(n + 1)


for start in (descend, probe) * 3:
    try:
        start(0)
    except RecursionError:
        print(reached)

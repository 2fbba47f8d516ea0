"""Typed generators keep their state across yields, exits, throws and changes of type."""


def running(start, limit):
    total, label = start, "t"
    for i in range(limit):
        sent = yield total, label
        if sent is not None:
            total = sent
        total *= 2**31
        label += str(i)
    return total


def guarded(items):
    try:
        for item in items:
            try:
                yield item
            except KeyError:
                yield "caught"
    finally:
        print("closed")


def nested(n):
    for i in range(n):
        result = yield from running(i, 2)
        yield result


for start in (1, 0.5, 3):
    source = running(start, 4)
    print(next(source), source.send(None), source.send(1.5), list(source))
    source = guarded([1, 2, 3])
    print(next(source), source.throw(KeyError), next(source))
    del source
    print(list(nested(2)))

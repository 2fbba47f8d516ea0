import sys


def inner():
    try:
        received = yield 1
        yield received
    except KeyError:
        yield "inner caught", repr(sys.exception())
    finally:
        print("inner done")
    return "result"


def outer():
    print("got", (yield from inner()))
    yield from [7]


running = outer()
print(next(running), running.send("sent"), running.gi_yieldfrom.__name__, list(running))
running = outer()
print(next(running), running.throw(KeyError("k")), sys.exception())
del running
print("dropped")


class Pause:
    def __await__(self):
        return (yield "paused")


class Resource:
    async def __aenter__(self):
        return await Pause()

    async def __aexit__(self, *details):
        print("leaving", details[0])
        return True


async def numbers():
    try:
        for number in range(3):
            await Pause()
            yield number
    finally:
        print("numbers done")


async def main():
    async with Resource() as entered:
        print(entered, [number async for number in numbers() if await Pause()])
        raise ValueError
    stream = numbers()
    async for number in stream:
        break
    await stream.aclose()
    return number


task, sent = main(), None
try:
    while True:
        sent = task.send(sent) + "!"
except StopIteration as stop:
    print("returned", stop.value)


def leaks():
    yield next(iter(()))


def reenters():
    yield next(itself)


itself = reenters()
for attempt in [lambda: next(leaks()), lambda: next(itself), lambda: inner().send(1), lambda: task.send(None)]:
    try:
        attempt()
    except Exception as error:
        print(repr(error))


def nested(depth, chain):
    if depth:
        chain.append(nested(depth - 1, chain))
        try:
            return (yield from chain[-1]) + 1
        except KeyError:
            yield from nested(0, chain)
            return 10
    yield "first"
    yield [link.gi_running for link in chain], sys._getframe(2).f_code.co_name, repr(sys.exception())
    if sys.exception() is None:
        raise KeyError
    return 0


chain = []
top = nested(3, chain)
print(next(top), next(top), [link.gi_running for link in chain], chain[1].gi_frame.f_back)
print(next(chain[0]), next(top))
try:
    next(top)
except StopIteration as stop:
    print(stop.value)

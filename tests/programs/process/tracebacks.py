"""The `traceback` module finds the same lines and columns as in CPython."""
import traceback


class Box:
    items = [0]

    def fail(self, *reasons):
        raise ValueError(*reasons)


def statements(box):
    yield lambda: 1 + box.items[0] // 0 + 2
    yield lambda: [box.items[1] for _ in "a"]
    yield lambda: (box
                   .fail(1,
                         2))
    yield lambda: box.absent.fail()
    yield lambda: box.absent()
    yield lambda: sum(1 / item for item in box.items)

    def update():
        box.items[3] += 1

    def check():
        assert len(box.items) == 2, "wrong length"

    def unpack():
        first, second = box.items

    def loop():
        for _ in box:
            pass

    def chain():
        try:
            with box:
                pass
        except TypeError as error:
            raise KeyError(1) from error

    yield from (update, check, unpack, loop, chain)


for statement in statements(Box()):
    try:
        statement()
    except Exception:
        print(traceback.format_exc().replace(__file__, "FILE"))

import collections
import io
import pickle

from _probe import probe


class Plain:
    def __init__(self):
        self.me = self
        self.data = [1, 2]


class Slotted:
    __slots__ = ("value",)

    def __getstate__(self):
        return None, {"value": 5}


class Referring(pickle.Pickler):
    def persistent_id(self, value):
        return "it" if value is Ellipsis else None


class Resolving(pickle.Unpickler):
    def persistent_load(self, name):
        return name.upper()


shared = [1.5]
looped = ([],)
looped[0].append(looped)
VALUES = [
    (None, True, 255, -1, 65536, 2**63, -(2**100), "\u20ac\n", b"\xff", bytearray(b"ab")),
    {"one": shared, "two": shared, 3: {4}, 5: frozenset({6})},
    (looped, len, Plain, range(3), collections.OrderedDict(a=1), collections.deque([1]), KeyError(1)),
]
for protocol in range(6):
    for value in VALUES:
        data = pickle.dumps(value, protocol)
        print(data, pickle.loads(data))
    plain, slotted = pickle.loads(pickle.dumps((Plain(), Slotted()), protocol))
    large = [list(range(2500)), dict.fromkeys(range(1000)), "x" * 70000]
    data = pickle.dumps(large, protocol)
    print(plain.me is plain, plain.data, slotted.value, len(data), pickle.load(io.BytesIO(data)) == large)

file = io.BytesIO()
Referring(file).dump([...])
file.seek(0)
probe(
    lambda: Resolving(file).load(),
    lambda: pickle.load(file),
    lambda: pickle.loads(b"\x80\x04K"),
    lambda: pickle.loads(b"\xff"),
    lambda: pickle.dumps(item for item in ""),
)

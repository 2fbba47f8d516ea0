"""Times everyday operations one by one, in nanoseconds each. Arguments choose operations by part of their names."""

import bisect
import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import heapq
import itertools
import json
import math
import operator
import random
import re
import struct
import sys
import time
from collections import Counter, OrderedDict, defaultdict, deque
from typing import NamedTuple

SECONDS = 0.004
OPERATIONS = []
WORDS = "the quick brown fox jumps over the lazy dog and runs far away from here".split()
LINE = " ".join(WORDS)
NUMBERS = [(i * 7919) % 101 for i in range(50)]


def timed(function):
    OPERATIONS.append(function)
    return function


Pair = collections.namedtuple("Pair", "x y")


class Edge(NamedTuple):
    source: int
    weight: float


@dataclasses.dataclass(frozen=True)
class Cell:
    row: int
    column: int


@dataclasses.dataclass(order=True)
class Job:
    priority: int
    name: str


@dataclasses.dataclass
class Checked:
    size: int

    def __post_init__(self):
        self.double = self.size * 2


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


class Node:
    def __init__(self, key):
        self.key = key

    def __lt__(self, other):
        return self.key < other.key

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        return False

    def get(self, offset=0, *, scale=1):
        return (self.key + offset) * scale


class Leaf(Node):
    def __init__(self, key):
        super(Leaf, self).__init__(key)


class Stack(list):
    def top(self):
        return self[-1]


class Refusal(Exception):
    pass


def refuse(i):
    if i >= 0:
        raise Refusal(i)


def forwarding(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@forwarding
def add(a, b):
    return a + b


@functools.lru_cache(maxsize=None)
def square(i):
    return i * i


@contextlib.contextmanager
def nothing():
    yield


def count_up(n):
    for i in range(n):
        yield i


@timed
def dict_int(n, total):
    table = {k: k for k in range(64)}
    for i in range(n):
        total += table[i & 63]
    return total


@timed
def dict_str(n, total):
    table = {word: 1 for word in WORDS}
    for i in range(n):
        total += table[WORDS[i & 7]]
    return total


@timed
def dict_field(n, total):
    row = {"id": 1, "name": "x", "size": 3}
    for i in range(n):
        total += row["size"]
    return total


@timed
def dict_tuple(n, total):
    table = {(a, b): 1 for a in range(8) for b in range(8)}
    for i in range(n):
        total += table[i & 7, i >> 3 & 7]
    return total


@timed
def dict_count(n, total):
    table = {}
    for i in range(n):
        table[i & 63] = table.get(i & 63, 0) + 1
    return total


@timed
def dict_display(n, total):
    for i in range(n):
        total += len({"id": i, "name": "x", "size": 3})
    return total


@timed
def dict_items(n, total):
    table = dict(enumerate(NUMBERS[:10]))
    for i in range(n):
        for key, value in table.items():
            total += key + value
    return total


@timed
def dict_values(n, total):
    table = dict(enumerate(NUMBERS[:10]))
    for i in range(n):
        total += sum(table.values())
    return total


@timed
def dict_setdefault(n, total):
    table = {}
    for i in range(n):
        total += len(table.setdefault(i & 63, []))
    return total


@timed
def dict_delete(n, total):
    table = {}
    for i in range(n):
        table[i] = i
        del table[i]
    return total


@timed
def defaultdict_count(n, total):
    table = defaultdict(int)
    for i in range(n):
        table[WORDS[i & 7]] += 1
    return total


@timed
def counter_count(n, total):
    table = Counter()
    for i in range(n):
        table[WORDS[i & 7]] += 1
    return total


@timed
def counter_new(n, total):
    for i in range(n):
        total += len(Counter(WORDS))
    return total


@timed
def ordered_dict(n, total):
    table = OrderedDict.fromkeys(range(64))
    for i in range(n):
        table.move_to_end(i & 63)
    return total


@timed
def set_member(n, total):
    seen = set(NUMBERS)
    for i in range(n):
        total += i & 127 in seen
    return total


@timed
def set_tuple(n, total):
    seen = {(a, a) for a in range(8)}
    for i in range(n):
        total += (i & 7, i & 3) in seen
    return total


@timed
def set_add_discard(n, total):
    seen = set()
    for i in range(n):
        seen.add(i)
        seen.discard(i)
    return total


@timed
def set_union(n, total):
    a, b = {1, 2, 3}, {3, 4, 9}
    for i in range(n):
        total += len(a | b)
    return total


@timed
def set_loop(n, total):
    seen = set(NUMBERS[:10])
    for i in range(n):
        for k in seen:
            total += k
    return total


@timed
def list_display(n, total):
    for i in range(n):
        total += len([i, i, i])
    return total


@timed
def list_comprehension(n, total):
    for i in range(n):
        total += len([k + i for k in range(10)])
    return total


@timed
def list_slice(n, total):
    for i in range(n):
        total += len(NUMBERS[3:9])
    return total


@timed
def list_splice(n, total):
    items = NUMBERS[:]
    for i in range(n):
        items[2:6] = items[5:1:-1]
    return total


@timed
def list_concatenate(n, total):
    items = NUMBERS[:4]
    for i in range(n):
        total += len(items + [i])
    return total


@timed
def list_repeat(n, total):
    for i in range(n):
        total += len([0] * 10)
    return total


@timed
def list_equal(n, total):
    a, b = NUMBERS[:8], NUMBERS[:8]
    for i in range(n):
        total += a == b
    return total


@timed
def list_member(n, total):
    items = WORDS[:8]
    for i in range(n):
        total += "dog" in items
    return total


@timed
def list_insert_pop(n, total):
    items = NUMBERS[:10]
    for i in range(n):
        items.insert(3, items.pop(0))
    return total


@timed
def list_subclass(n, total):
    stack = Stack([1])
    for i in range(n):
        stack.append(i)
        total += stack.top() + len(stack)
        stack.pop()
    return total


@timed
def tuple_compare(n, total):
    a = (1, 2, 3)
    for i in range(n):
        total += a == (1, 2, i)
    return total


@timed
def tuple_from_list(n, total):
    items = NUMBERS[:6]
    for i in range(n):
        total += len(tuple(items))
    return total


@timed
def star_unpack(n, total):
    items = NUMBERS[:4]
    for i in range(n):
        first, *rest = items
        total += first
    return total


@timed
def sum_max(n, total):
    for i in range(n):
        total += sum(NUMBERS) + max(NUMBERS)
    return total


@timed
def max_key(n, total):
    for i in range(n):
        total += len(max(WORDS, key=len))
    return total


@timed
def min_lambda(n, total):
    for i in range(n):
        total += min(NUMBERS, key=lambda k: -k)
    return total


@timed
def sort_numbers(n, total):
    for i in range(n):
        total += sorted(NUMBERS)[0]
    return total


@timed
def sort_lambda(n, total):
    for i in range(n):
        total += len(sorted(WORDS, key=lambda word: (len(word), word)))
    return total


@timed
def sort_objects(n, total):
    nodes = [Node(k) for k in NUMBERS]
    for i in range(n):
        total += sorted(nodes)[0].key
    return total


@timed
def zip_star(n, total):
    grid = [NUMBERS[:4]] * 4
    for i in range(n):
        total += len(list(zip(*grid)))
    return total


@timed
def map_int(n, total):
    texts = ["1", "22", "333"]
    for i in range(n):
        total += sum(map(int, texts))
    return total


@timed
def deque_ends(n, total):
    queue = deque([1])
    for i in range(n):
        queue.append(i)
        total += queue.popleft()
    return total


@timed
def deque_loop(n, total):
    queue = deque([1])
    for i in range(n):
        queue.append(i)
        while queue:
            total += queue.pop()
    return total


@timed
def heap_tuples(n, total):
    heap = [(k, k) for k in range(200)]
    for i in range(n):
        heapq.heappush(heap, (heapq.heappop(heap)[0] + NUMBERS[i & 31], i))
    return total


@timed
def heap_dataclass(n, total):
    heap = [Job(k, "x") for k in range(200)]
    for i in range(n):
        heapq.heappush(heap, Job(heapq.heappop(heap).priority + NUMBERS[i & 31], "x"))
    return total


@timed
def bisect_numbers(n, total):
    items = sorted(NUMBERS)
    for i in range(n):
        total += bisect.bisect(items, i * 37 & 127)
    return total


@timed
def str_split(n, total):
    for i in range(n):
        total += len(LINE.split())
    return total


@timed
def str_join(n, total):
    for i in range(n):
        total += len(" ".join(WORDS))
    return total


@timed
def str_replace(n, total):
    for i in range(n):
        total += len(LINE.replace("fox", "cat"))
    return total


@timed
def str_slice(n, total):
    for i in range(n):
        total += len(LINE[4:9])
    return total


@timed
def str_reverse(n, total):
    for i in range(n):
        total += len(LINE[::-1])
    return total


@timed
def str_lower_strip(n, total):
    for i in range(n):
        total += len(WORDS[i & 7].lower().strip())
    return total


@timed
def str_startswith(n, total):
    for i in range(n):
        total += LINE.startswith("the")
    return total


@timed
def str_find(n, total):
    for i in range(n):
        total += LINE.find("dog")
    return total


@timed
def str_member(n, total):
    for i in range(n):
        total += WORDS[i & 7] in ("fox", "dog", "cat")
    return total


@timed
def str_concatenate(n, total):
    for i in range(n):
        total += len(WORDS[i & 7] + "s")
    return total


@timed
def str_of_int(n, total):
    for i in range(n):
        total += len(str(i))
    return total


@timed
def int_of_str(n, total):
    text = "12345"
    for i in range(n):
        total += int(text)
    return total


@timed
def f_string(n, total):
    for i in range(n):
        total += len(f"{i}:{WORDS[i & 7]}")
    return total


@timed
def f_string_float(n, total):
    for i in range(n):
        total += len(f"{i / 7:8.2f}")
    return total


@timed
def str_format(n, total):
    for i in range(n):
        total += len("{}-{:02}".format(i, 7))
    return total


@timed
def str_percent(n, total):
    for i in range(n):
        total += len("%s=%d" % ("a", i))
    return total


@timed
def bytes_append(n, total):
    data = bytearray()
    for i in range(n):
        data.append(i & 255)
    return total


@timed
def struct_pack(n, total):
    for i in range(n):
        total += struct.unpack("<IH", struct.pack("<IH", i, 7))[1]
    return total


@timed
def re_match(n, total):
    pattern = re.compile(r"(\w+) (\w+)")
    for i in range(n):
        total += len(pattern.match(LINE).group(2))
    return total


@timed
def re_module(n, total):
    for i in range(n):
        total += len(re.findall(r"o\w", LINE))
    return total


@timed
def json_round_trip(n, total):
    row = {"id": 1, "tags": ["a", "b"], "size": 2.5}
    for i in range(n):
        total += len(json.loads(json.dumps(row)))
    return total


@timed
def round_float(n, total):
    for i in range(n):
        total += round(i / 7, 2) > 3
    return total


@timed
def round_int(n, total):
    for i in range(n):
        total += round(i / 7)
    return total


@timed
def float_power(n, total):
    for i in range(n):
        total += (i + 0.5) ** 2 > 3
    return total


@timed
def float_root(n, total):
    for i in range(n):
        total += (i + 0.5) ** 0.5 > 3
    return total


@timed
def math_hypot(n, total):
    for i in range(n):
        total += math.hypot(i, 2.0) > math.atan2(i, 2.0)
    return total


@timed
def math_gcd(n, total):
    for i in range(n):
        total += math.gcd(i, 360) + math.isqrt(i)
    return total


@timed
def int_power(n, total):
    for i in range(n):
        total += (i & 7) ** 3 + 2 ** (i & 15)
    return total


@timed
def pow_modulo(n, total):
    for i in range(n):
        total += pow(i, 65537, 1000003)
    return total


@timed
def big_add(n, total):
    big = 10**30
    for i in range(n):
        total += big + i > big
    return total


@timed
def bin_count(n, total):
    for i in range(n):
        total += bin(i).count("1")
    return total


@timed
def random_random(n, total):
    for i in range(n):
        total += random.random() < 0.5
    return total


@timed
def random_randint(n, total):
    for i in range(n):
        total += random.randint(1, 6)
    return total


@timed
def random_choice(n, total):
    dice = random.Random(1)
    for i in range(n):
        total += dice.choice(NUMBERS)
    return total


@timed
def namedtuple_new(n, total):
    for i in range(n):
        total += Pair(i, 2).x
    return total


@timed
def namedtuple_fields(n, total):
    pairs = [Pair(k, k) for k in range(8)]
    for i in range(n):
        x, y = pairs[i & 7]
        total += pairs[i & 3].y + x
    return total


@timed
def typed_tuple(n, total):
    for i in range(n):
        total += Edge(i, 2.0).source
    return total


@timed
def frozen_key(n, total):
    table = {Cell(a, 0): 1 for a in range(8)}
    for i in range(n):
        total += table[Cell(i & 7, 0)]
    return total


@timed
def dataclass_equal(n, total):
    job = Job(1, "x")
    for i in range(n):
        total += job == Job(i, "x")
    return total


@timed
def dataclass_hook(n, total):
    for i in range(n):
        total += Checked(i).double
    return total


@timed
def dataclass_replace(n, total):
    cell = Cell(1, 2)
    for i in range(n):
        total += dataclasses.replace(cell, row=i).row
    return total


@timed
def enum_key(n, total):
    table = {Colour.RED: 1, Colour.GREEN: 2}
    for i in range(n):
        total += table[Colour.RED]
    return total


@timed
def enum_call(n, total):
    for i in range(n):
        total += Colour(1 + (i & 1)).value
    return total


@timed
def instance_key(n, total):
    node = Node(1)
    table = {node: 1}
    for i in range(n):
        total += table[node]
    return total


@timed
def explicit_super(n, total):
    for i in range(n):
        total += Leaf(i).key
    return total


@timed
def keyword_call(n, total):
    node = Node(1)
    for i in range(n):
        total += node.get(1, scale=2)
    return total


@timed
def value_call_default(n, total):
    calls = [eval("lambda a, b=2: a")]
    for i in range(n):
        total += calls[0](i)
    return total


@timed
def decorated_call(n, total):
    for i in range(n):
        total += add(i, 1)
    return total


@timed
def cached_call(n, total):
    for i in range(n):
        total += square(i & 63)
    return total


@timed
def partial_call(n, total):
    plus = functools.partial(operator.add, 1)
    for i in range(n):
        total += plus(i)
    return total


@timed
def closure_new(n, total):
    for i in range(n):
        total += (lambda k: k + i)(1)
    return total


@timed
def getattr_name(n, total):
    node = Node(1)
    for i in range(n):
        total += getattr(node, "key") + hasattr(node, "other")
    return total


@timed
def getattr_computed(n, total):
    node, name = Node(1), "et"
    for i in range(n):
        total += getattr(node, "g" + name)()
    return total


@timed
def isinstance_mixed(n, total):
    items = [1, "a", Node(1), [2]]
    for i in range(n):
        total += isinstance(items[i & 3], (Node, list))
    return total


@timed
def match_class(n, total):
    items = [Job(1, "x"), Cell(1, 2), (1, 2), "x"]
    for i in range(n):
        match items[i & 3]:
            case Job(priority, _):
                total += priority
            case Cell(row=row):
                total += row
            case (a, b):
                total += b
    return total


@timed
def with_object(n, total):
    node = Node(1)
    for i in range(n):
        with node:
            total += 1
    return total


@timed
def with_generator(n, total):
    for i in range(n):
        with nothing():
            total += 1
    return total


@timed
def raise_catch(n, total):
    for i in range(n):
        try:
            refuse(i)
        except Refusal:
            total += 1
    return total


@timed
def key_error(n, total):
    table = {}
    for i in range(n):
        try:
            table[i]
        except KeyError:
            total += 1
    return total


@timed
def generator_loop(n, total):
    for i in range(n):
        for k in count_up(10):
            total += k
    return total


@timed
def generator_next(n, total):
    numbers = count_up(n)
    for i in range(n):
        total += next(numbers)
    return total


@timed
def product_loop(n, total):
    for i in range(n):
        for a, b in itertools.product(range(3), repeat=2):
            total += a * b
    return total


@timed
def permutation_loop(n, total):
    for i in range(n):
        for order in itertools.permutations(range(4)):
            total += order[0]
    return total


@timed
def copy_shallow(n, total):
    node = Node(1)
    for i in range(n):
        total += copy.copy(node).key
    return total


@timed
def copy_deep(n, total):
    grid = [[1, 2], [3, 4]]
    for i in range(n):
        total += len(copy.deepcopy(grid))
    return total


def main():
    for operation in OPERATIONS:
        if sys.argv[1:] and not any(part in operation.__name__ for part in sys.argv[1:]):
            continue
        n, elapsed = 64, 0.0
        while elapsed < SECONDS:
            n *= 2
            start = time.perf_counter()
            operation(n, 0)
            elapsed = time.perf_counter() - start
        print(f"{operation.__name__:20} {elapsed / n * 1e9:8.1f}")


main()

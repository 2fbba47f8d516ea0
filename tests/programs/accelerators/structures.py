import _random
from _bisect import bisect_left, insort_right
from _collections import OrderedDict, defaultdict, deque
from _functools import _lru_cache_wrapper, cmp_to_key, partial, reduce
from _heapq import heapify, heappop, heappush
from _operator import attrgetter, itemgetter, methodcaller

from _probe import probe

queue = deque("abc", 4)
queue.extendleft("de")
queue.rotate(-1)
ordered = OrderedDict.fromkeys(range(12))
for key in (5, 11, 3):
    ordered.move_to_end(key, last=False)
ordered.move_to_end(0)
groups = defaultdict(list)
groups["a"].append(1)
heap = [(key * 7 % 11, str(key)) for key in range(11)]
heapify(heap)
heappush(heap, (3, "!"))
line = [1, 3]
insort_right(line, 2)
square = _lru_cache_wrapper(lambda number: number * number, 2, False, lambda *info: info)
generator = _random.Random(2**40 + 5)

probe(
    lambda: (queue, queue * 2, queue[-1], list(reversed(queue)), queue.index("a")),
    lambda: [queue.append(item) for item in queue],
    lambda: deque().pop(),
    lambda: (ordered.popitem(), ordered.popitem(False), list(ordered), OrderedDict(a=1).items()),
    lambda: OrderedDict(a=1, b=2) == OrderedDict(b=2, a=1),
    lambda: [ordered.move_to_end(key) for key in ordered],
    lambda: (groups, groups | {1: 2}, groups.copy().default_factory),
    lambda: defaultdict()[1],
    lambda: (heap[:], [heappop(heap) for _ in range(4)], line, bisect_left(line, 4, key=lambda item: item * 2)),
    lambda: ([square(number) for number in (1, 2, 1, 3, 2)], square.cache_info()),
    lambda: (partial(partial(max, 1), 5, key=abs), partial(pow, 2)(3), reduce(pow, [2, 3], 2)),
    lambda: sorted(line, key=cmp_to_key(lambda left, right: right - left)),
    lambda: (itemgetter(0, -1)(line), attrgetter("real.imag")(1), methodcaller("split", sep="b")("abc"), itemgetter(1)),
    lambda: (generator.random(), generator.getrandbits(5), generator.getrandbits(50), generator.getrandbits(100)),
)

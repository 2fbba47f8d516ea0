from itertools import *

from _probe import probe

probe(
    lambda: list(islice(count(1.5, 2), 1, 7, 2)),
    lambda: (count(3), repeat("a", 2), list(islice(cycle("ab"), 5))),
    lambda: (list(accumulate([1, 2, 3], initial=10)), list(chain("ab", [], [1])), list(pairwise("abc"))),
    lambda: [(key, "".join(group)) for key, group in groupby("aAbBBa", str.lower)],
    lambda: (list(dropwhile(bool, [1, 0, 1])), list(takewhile(bool, [1, 0, 1])), list(filterfalse(None, [1, 0]))),
    lambda: (list(compress("abc", [1, 0, 1])), list(starmap(pow, [(2, 3)])), list(zip_longest("ab", "c", fillvalue=0))),
    lambda: [sum(copy) for copy in tee(range(200), 3)],
    lambda: (list(product("ab", repeat=2)), list(product()), list(product("a", ""))),
    lambda: (list(permutations(range(3))), list(permutations("abc", 2)), list(permutations("a", 2))),
    lambda: (list(combinations(range(4), 3)), list(combinations_with_replacement("ab", 3)), list(combinations("", 0))),
    lambda: islice("a", -1),
    lambda: combinations("a", -1),
    lambda: list(chain(1)),
)

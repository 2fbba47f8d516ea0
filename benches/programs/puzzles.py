"""A* on the sliding puzzle, a memoised search, and brute force over permutations."""
import heapq
from functools import lru_cache
from itertools import combinations, permutations, product

GOAL = (1, 2, 3, 4, 5, 6, 7, 8, 0)


def misplaced(state):
    return sum(1 for tile, wanted in zip(state, GOAL) if tile and tile != wanted)


def slides(state):
    blank = state.index(0)
    row, column = divmod(blank, 3)
    for allowed, step in (row > 0, -3), (row < 2, 3), (column > 0, -1), (column < 2, 1):
        if allowed:
            tiles = list(state)
            tiles[blank], tiles[blank + step] = tiles[blank + step], 0
            yield tuple(tiles)


def solve(start):
    frontier, best = [(misplaced(start), 0, start)], {start: 0}
    while frontier:
        _, cost, state = heapq.heappop(frontier)
        if state == GOAL:
            return cost, len(best)
        for following in slides(state):
            if cost + 1 < best.get(following, 99):
                best[following] = cost + 1
                heapq.heappush(frontier, (cost + 1 + misplaced(following), cost + 1, following))


ROADS = [[(a * 37 + b * 91) % 53 + 1 for b in range(16)] for a in range(16)]


@lru_cache(maxsize=None)
def tour(city, visited):
    if visited == (1 << len(ROADS)) - 1:
        return ROADS[city][0]
    return min(ROADS[city][n] + tour(n, visited | 1 << n) for n in range(len(ROADS)) if not visited >> n & 1)


def alphametic():
    for s, e, n, d, m, o, r, y in permutations(range(10), 8):
        if s and m and 1000 * (s + m) + 100 * (e + o) + 10 * (n + r) + d + e == int(f"{m}{o}{n}{e}{y}"):
            return m, o, n, e, y


print(solve((8, 6, 7, 2, 5, 4, 3, 0, 1)))
print(tour(0, 1))
print(alphametic())
deck = list(product(range(13), "shd"))
print(sum(len({rank for rank, _ in hand}) == 2 for hand in combinations(deck, 5)))

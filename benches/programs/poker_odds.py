"""Deals hold'em hands from a seeded deck, and ranks each player's best five cards."""
import random
from collections import Counter, namedtuple
from enum import IntEnum
from itertools import combinations

Card = namedtuple("Card", "rank suit")


class Category(IntEnum):
    HIGH, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)


BY_COUNTS = {(4, 1): Category.QUADS, (3, 2): Category.FULL_HOUSE, (3, 1, 1): Category.TRIPS,
             (2, 2, 1): Category.TWO_PAIR, (2, 1, 1, 1): Category.PAIR}


def score(hand):
    groups = sorted(((count, rank) for rank, count in Counter(card.rank for card in hand).items()), reverse=True)
    counts, ranks = zip(*groups)
    if counts in BY_COUNTS:
        return BY_COUNTS[counts], ranks
    is_straight = ranks[0] - ranks[-1] == 4
    is_flush = len({card.suit for card in hand}) == 1
    if is_straight and is_flush:
        return Category.STRAIGHT_FLUSH, ranks
    return (Category.FLUSH if is_flush else Category.STRAIGHT if is_straight else Category.HIGH), ranks


def main():
    rng = random.Random(4)
    deck = [Card(rank, suit) for rank in range(2, 15) for suit in "shdc"]
    wins, seen = [0] * 4, Counter()
    for _ in range(5000):
        rng.shuffle(deck)
        board = deck[8:13]
        best = [max(map(score, combinations(deck[2 * seat:2 * seat + 2] + board, 5))) for seat in range(4)]
        wins[best.index(max(best))] += 1
        seen.update(category.name for category, _ in best)
    print(wins, seen.most_common())


main()

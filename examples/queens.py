"""Counts the ways to place N queens: `nilpy run examples/queens.py 13`."""

import sys


def solutions(free, columns=0, rising=0, falling=0):
    """Each argument has a bit for each column of the next row."""
    if columns == free:
        return 1
    count = 0
    choices = free & ~(columns | rising | falling)
    while choices:
        queen = choices & -choices
        choices ^= queen
        count += solutions(free, columns | queen, (rising | queen) << 1, (falling | queen) >> 1)
    return count


size = int(sys.argv[1]) if len(sys.argv) > 1 else 10
print(f"{size} queens: {solutions((1 << size) - 1):,} solutions")

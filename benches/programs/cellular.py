"""Conway's life on a set of cells, and a sand pile and a flood fill on grids."""
from collections import Counter, deque

NEIGHBOURS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


def life(cells, generations):
    for _ in range(generations):
        counts = Counter((x + dx, y + dy) for x, y in cells for dx, dy in NEIGHBOURS)
        cells = {cell for cell, count in counts.items() if count == 3 or count == 2 and cell in cells}
    return cells


def topple(size, grains):
    grid = [[0] * size for _ in range(size)]
    grid[size // 2][size // 2] = grains
    unstable = True
    while unstable:
        unstable = False
        for y, row in enumerate(grid[1:-1], 1):
            for x in range(1, size - 1):
                if row[x] >= 4:
                    share, row[x] = divmod(row[x], 4)
                    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
                        grid[y + dy][x + dx] += share
                    unstable = True
    return grid


def regions(picture):
    seen, sizes = set(), []
    for start in ((y, x) for y, line in enumerate(picture) for x, _ in enumerate(line)):
        if start in seen:
            continue
        seen.add(start)
        queue, size = deque([start]), 0
        while queue:
            y, x = queue.popleft()
            size += 1
            for ny, nx in (y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1):
                inside = 0 <= ny < len(picture) and 0 <= nx < len(picture[0])
                if inside and (ny, nx) not in seen and picture[ny][nx] == picture[y][x]:
                    seen.add((ny, nx))
                    queue.append((ny, nx))
        sizes.append(size)
    return sorted(sizes, reverse=True)


print(len(life({(1, 0), (3, 1), (0, 2), (1, 2), (4, 2), (5, 2), (6, 2)}, 1800)))
pile = ["".join(" .o#"[min(height, 3)] for height in row) * 5 for row in topple(101, 12000)] * 5
print(regions(pile)[:5])

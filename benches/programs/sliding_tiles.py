"""Plays 2048 by expectimax search, on a board that is a list of rows."""
SIZE = 4
WEIGHTS = [[15, 14, 13, 12], [8, 9, 10, 11], [7, 6, 5, 4], [0, 1, 2, 3]]


def slide(row):
    tiles = [tile for tile in row if tile]
    merged, gained = [], 0
    while tiles:
        tile = tiles.pop(0)
        if tiles and tiles[0] == tile:
            tile += tiles.pop(0)
            gained += tile
        merged.append(tile)
    return merged + [0] * (SIZE - len(merged)), gained


def rotate(board):
    return [list(row) for row in zip(*board[::-1])]


def move(board, direction):
    for _ in range(direction):
        board = rotate(board)
    results = [slide(row) for row in board]
    board = [row for row, _ in results]
    for _ in range(-direction % 4):
        board = rotate(board)
    return board, sum(gained for _, gained in results)


def empty_cells(board):
    return [(r, c) for r in range(SIZE) for c in range(SIZE) if board[r][c] == 0]


def evaluate(board):
    return sum(tile * 1.5 ** WEIGHTS[r][c] for r, row in enumerate(board) for c, tile in enumerate(row))


def best_move(board, depth):
    best, choice = float("-inf"), None
    for direction in range(4):
        after, _ = move(board, direction)
        if after != board:
            value = expected(after, depth)
            if value > best:
                best, choice = value, direction
    return best, choice


def expected(board, depth):
    cells = empty_cells(board)
    if depth == 0 or not cells:
        return evaluate(board)
    total = 0
    for r, c in cells:
        for tile, chance in ((2, 0.9), (4, 0.1)):
            trial = [row[:] for row in board]
            trial[r][c] = tile
            total += chance * max(best_move(trial, depth - 1)[0], 0)
    return total / len(cells)


def play(seed):
    board, score = [[0] * SIZE for _ in range(SIZE)], 0
    for turn in range(700):
        seed = seed * 48271 % 2147483647
        cells = empty_cells(board)
        r, c = cells[seed % len(cells)]
        board[r][c] = 4 if seed % 10 == 0 else 2
        _, direction = best_move(board, 1)
        if direction is None:
            break
        board, gained = move(board, direction)
        score += gained
    return turn, score, max(map(max, board))


for seed in (11, 12, 13):
    print(play(seed))

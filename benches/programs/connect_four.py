"""Negamax with alpha-beta pruning and a transposition table plays Connect Four against itself."""

WIDTH, HEIGHT = 7, 6
ORDER = [3, 2, 4, 1, 5, 0, 6]
LINES = [
    [(c + dc * k, r + dr * k) for k in range(4)]
    for c in range(WIDTH)
    for r in range(HEIGHT)
    for dc, dr in ((1, 0), (0, 1), (1, 1), (1, -1))
    if 0 <= c + 3 * dc < WIDTH and 0 <= r + 3 * dr < HEIGHT
]


class Board:
    def __init__(self):
        self.cells = [[0] * HEIGHT for _ in range(WIDTH)]
        self.heights = [0] * WIDTH
        self.player = 1
        self.key = 0

    def moves(self):
        return [c for c in ORDER if self.heights[c] < HEIGHT]

    def play(self, column):
        row = self.heights[column]
        self.cells[column][row] = self.player
        self.heights[column] += 1
        self.key += (1 if self.player == 1 else 2) << (column * 7 + row)
        self.player = -self.player

    def undo(self, column):
        self.player = -self.player
        self.heights[column] -= 1
        row = self.heights[column]
        self.key -= (1 if self.player == 1 else 2) << (column * 7 + row)
        self.cells[column][row] = 0

    def score(self):
        total = 0
        for line in LINES:
            mine = theirs = 0
            for c, r in line:
                cell = self.cells[c][r]
                if cell == self.player:
                    mine += 1
                elif cell:
                    theirs += 1
            if theirs == 4:
                return -10000
            if not theirs:
                total += mine * mine
            elif not mine:
                total -= theirs * theirs
        return total


def negamax(board, depth, alpha, beta, table):
    entry = table.get((board.key, depth))
    if entry is not None:
        return entry
    value = board.score()
    if depth == 0 or value == -10000 or not board.moves():
        return value - depth, None
    best, choice = -float("inf"), None
    for column in board.moves():
        board.play(column)
        value = -negamax(board, depth - 1, -beta, -alpha, table)[0]
        board.undo(column)
        if value > best:
            best, choice = value, column
        alpha = max(alpha, value)
        if alpha >= beta:
            break
    table[board.key, depth] = best, choice
    return best, choice


def main():
    board, game = Board(), []
    while board.moves() and board.score() != -10000 and len(game) < 24:
        value, column = negamax(board, 6, -float("inf"), float("inf"), {})
        board.play(column)
        game.append(column)
    print("".join(map(str, game)), value)


main()

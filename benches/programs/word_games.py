"""A spelling corrector, a trie search of a letter grid, and anagram groups."""
import string
from collections import defaultdict


def invent_words(count, seed=5):
    syllables = [first + vowel for first in "bdklmnrst" for vowel in "aeiou"]
    while count:
        pieces = []
        for _ in range(2 + count % 3):
            seed = (seed * 48271) % 2147483647
            pieces.append(syllables[seed % len(syllables)])
        count -= 1
        yield "".join(pieces)


def edits(word):
    splits = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    deletes = [left + right[1:] for left, right in splits if right]
    swaps = [left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1]
    changes = [left + letter + right[1:] for left, right in splits if right for letter in string.ascii_lowercase]
    return set(deletes + swaps + changes)


def make_trie(words):
    root = {}
    for word in words:
        node = root
        for letter in word:
            node = node.setdefault(letter, {})
        node["$"] = word
    return root


def search(board, node, path, found):
    if "$" in node:
        found.add(node["$"])
    row, column = path[-1]
    for r in range(max(0, row - 1), min(len(board), row + 2)):
        for c in range(max(0, column - 1), min(len(board[r]), column + 2)):
            if board[r][c] in node and (r, c) not in path:
                search(board, node[board[r][c]], path + [(r, c)], found)


def main():
    words = list(invent_words(120000))
    known = {word: rank for rank, word in enumerate(words)}
    typos = [word[:2] + "x" + word[3:] for word in words[:15000]]
    print(sum(min((e for e in edits(typo) if e in known), key=known.get) == word for typo, word in zip(typos, words)))

    trie, found = make_trie(words), set()
    board = ["".join(words[i:i + 40])[i % 2:][:150] for i in range(0, 6001, 41)]
    for r, line in enumerate(board):
        for c, letter in enumerate(line):
            if letter in trie:
                search(board, trie[letter], [(r, c)], found)
    print(len(found), max(sorted(found), key=len))

    groups = defaultdict(list)
    for word in words * 3:
        groups["".join(sorted(word))].append(word)
    print(max(len(set(group)) for group in groups.values()))


main()

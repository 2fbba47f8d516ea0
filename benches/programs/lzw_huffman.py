"""Compresses generated prose with LZW and with Huffman coding, and checks both round trips."""
import heapq
import random
from collections import Counter


def prose(words):
    random.seed(5)
    syllables = [c + v for c in "bdfgklmnprst" for v in "aeiou"]
    vocabulary = ["".join(random.choice(syllables) for _ in range(random.randint(1, 4))) for _ in range(900)]
    return " ".join(vocabulary[int(random.random() ** 3 * len(vocabulary))] for _ in range(words))


def lzw_encode(text):
    table = {chr(i): i for i in range(256)}
    current, codes = "", []
    for char in text:
        longer = current + char
        if longer in table:
            current = longer
        else:
            codes.append(table[current])
            table[longer] = len(table)
            current = char
    return codes + [table[current]]


def lzw_decode(codes):
    table = [chr(i) for i in range(256)]
    previous = table[codes[0]]
    pieces = [previous]
    for code in codes[1:]:
        entry = table[code] if code < len(table) else previous + previous[0]
        table.append(previous + entry[0])
        pieces.append(entry)
        previous = entry
    return "".join(pieces)


class Node:
    def __init__(self, weight, symbol=None, left=None, right=None):
        self.weight, self.symbol, self.left, self.right = weight, symbol, left, right

    def __lt__(self, other):
        return self.weight < other.weight


class BitWriter:
    def __init__(self):
        self.data = bytearray()
        self.pending = self.count = 0

    def write(self, bits, length):
        self.pending = self.pending << length | bits
        self.count += length
        while self.count >= 8:
            self.count -= 8
            self.data.append(self.pending >> self.count & 0xFF)
        self.pending &= (1 << self.count) - 1


def assign(node, bits, length, codes):
    if node.symbol is not None:
        codes[node.symbol] = (bits, length)
    else:
        assign(node.left, bits << 1, length + 1, codes)
        assign(node.right, bits << 1 | 1, length + 1, codes)


def huffman(text):
    heap = [Node(weight, symbol) for symbol, weight in sorted(Counter(text).items())]
    heapq.heapify(heap)
    while len(heap) > 1:
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, Node(left.weight + right.weight, None, left, right))
    codes, writer = {}, BitWriter()
    assign(heap[0], 0, 0, codes)
    for char in text:
        writer.write(*codes[char])
    writer.write(0, 7)
    decoded, node = [], heap[0]
    for byte in writer.data:
        for shift in range(7, -1, -1):
            node = node.right if byte >> shift & 1 else node.left
            if node.symbol is not None:
                decoded.append(node.symbol)
                node = heap[0]
    return len(writer.data), "".join(decoded[: len(text)])


text = prose(500_000)
codes = lzw_encode(text)
size, decoded = huffman(text)
print(len(text), len(codes), lzw_decode(codes) == text, size, decoded == text)

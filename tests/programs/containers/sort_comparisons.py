"""Sorting makes the comparisons that CPython makes, in the same order."""

state = 1


def noise(limit):
    global state
    state = (state * 48271) % 2147483647
    return state % limit


class Item:
    trail = 0

    def __init__(self, key):
        self.key = key

    def __lt__(self, other):
        Item.trail = (Item.trail * 31 + self.key * 7 + other.key) % 1000000007
        return self.key < other.key


for length in (0, 1, 2, 7, 63, 64, 65, 300, 2000):
    runs = [key for _ in range(length // 50) for key in sorted(noise(500) for _ in range(noise(150)))]
    for keys in ([noise(100) for _ in range(length)], runs):
        ordered = sorted(map(Item, keys), reverse=length % 2)
        print(length, Item.trail, [item.key for item in ordered] == sorted(keys, reverse=length % 2))

nan = float("nan")
print(sorted([3.0, nan, 1.0, 2.0, nan, 0.5]), sorted([0.0, -0.0, 0.0, -1.0], reverse=True))
print(sorted("bAaB", key=str.lower), sorted([(2, "a"), (1, "b"), (1, "a")]), sorted([2, 1.5, True]))
items = [3, 1, 2]
try:
    items.sort(key=lambda item: items.append(0) or item)
except ValueError as error:
    print(error, items)

words = ["abcdefghi", "abcdefgh", "", "a\0", "a", "\xff\u20ac", "\u0100b", "\u20aca", "\xffz", "abcdefghh", "\xff" * 9]
print(ascii((sorted(words), sorted(zip(words * 2, range(22, 0, -1)), reverse=True))))

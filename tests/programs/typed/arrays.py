from array import array


def edges(low, high):
    return [low - 1, low, -1, 0, 1, high, high + 1, True, 1.5, None]


def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except (OverflowError, TypeError, IndexError) as error:
        print(type(error).__name__, error)


def store_short(items, index, value):
    for _ in range(2):
        items[index] = value
    return items[index]


def store_byte(items, index, value):
    for _ in range(2):
        items[index] = value
    return items[index]


def store_double(items, index, value):
    for _ in range(2):
        items[index] = value
    return items[index]


shorts, octets, doubles = array("h", [1, 2]), array("B", [1, 2]), array("d", [1, 2])
for index in (0, -1, 2, -3):
    for value in edges(-32768, 32767):
        attempt(lambda: store_short(shorts, index, value))
    for value in edges(0, 255):
        attempt(lambda: store_byte(octets, index, value))
    for value in edges(-(2**63), 2**64):
        attempt(lambda: store_double(doubles, index, value))


def grow():
    items, total = array("i", [-5]), 0
    for n in range(100):
        items.append(items[-1] * -1 + n)
        total += items[n]
    return total


print(grow(), store_short(eval("array('q', [0])"), 0, 2**40))

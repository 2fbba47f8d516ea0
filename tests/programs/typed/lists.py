"""Lists change strategy under typed code."""


def fill(items, values):
    for i, value in enumerate(values):
        items[i - 2] = value
        items.append(value)
        print(items[i], items[-1], items.pop(), len(items))


def total(items):
    result = 0
    for item in items:
        result += item
    return result


def shrink(items):
    for i in range(len(items)):
        try:
            print(items[i], items.pop())
        except IndexError as error:
            print(error)


for _ in range(2):
    numbers = [1, 2, 3, 4]
    fill(numbers, [5, 6.5, True, 2**70])
    print(numbers, total(numbers), total([1, 2]), total([0.5, 1]), total([]))
    fill([None] * 4, ["a", [1], None, (2,)])
    shrink([1, 2, 3])

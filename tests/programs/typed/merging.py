"""What paths keep apart, and what they give back, where they meet."""


class Square:
    def __init__(self, side):
        self.side = side

    def area(self, scale):
        return self.side * self.side * scale


class Strip:
    def __init__(self, owner):
        self.owner = owner

    def area(self, scale):
        # Drops the only other reference to what the caller has borrowed.
        self.owner.notes = [scale]
        return len(self.owner.notes)


class Sheet:
    def __init__(self):
        self.notes = ["first"]
        self.shapes = [Square(2), Strip(self), Square(1.5), Strip(self)]

    def total(self):
        total = 0
        for index, shape in enumerate(self.shapes):
            notes = self.notes
            total = total * 2 + shape.area(index + 1) - 1
            print(notes, total)
        return total


def mixed(values):
    total = 0
    for value in values:
        total = total + value * value - value / 2 if value else total * 3
    return total


def aliases(count):
    items, table = [], {}
    push, pop, get, insert = items.append, items.pop, table.get, items.insert
    for number in range(count):
        push(number)
        insert(-number, number / 2 if number == 9 else number)
        table[number] = get(number - 1, 0) + pop(number % len(items))
        if number == 15:
            push, get = print, {}.get
    print(items, table, 4.5 in items, 4 in items, "4" in items)


def records(count):
    names = ["id", "age", "city", "a", "b", "c", "d", "e", "f", "g"]
    for number in range(count):
        record = {}
        for name in names[number:] + names[:number]:
            record[name] = len(record)
        del record["age"]
        print(record["id"], record["city"], record.get("age"), record["".join(["c", "ity"])])


print(Sheet().total())
print(mixed([1, 2.5, 0, True, 2**40, 0.0, -3]), mixed([0, 0]))
aliases(18)
records(10)


def displays():
    for number in range(2):
        name, phrase = "plain", "two words"
        first, second = {"plain": number}, {"two words": 1, "plain": 2, "two words": 3}
        print([*first][0] is name, [*second][0] is phrase, second)


displays()

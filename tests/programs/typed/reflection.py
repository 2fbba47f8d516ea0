"""Attributes by computed name, and bound methods that are never allocated."""


class Leaf:
    def __init__(self, value):
        self.value = value


class Pair:
    def __init__(self, left, right):
        self.left, self.right = left, right


class Odd:
    pass


class Visitor:
    def visit(self, node):
        return getattr(self, "visit_" + type(node).__name__)(node)

    def try_visit(self, node):
        name = f"visit_{node.__class__.__name__}"
        return getattr(self, name, self.fallback)(node)

    def shout(self, node):
        return getattr(self, "shout_%s" % type(node).__name__.lower(), None)

    def fallback(self, node):
        return -1

    def shout_leaf(self):
        return "leaf"


class Sum(Visitor):
    def visit_Leaf(self, node):
        return node.value

    def visit_Pair(self, node):
        return self.visit(node.left) + self.visit(node.right)


class Depth(Sum):
    def visit_Leaf(self, node):
        return 1


def survey(change):
    nodes = [Leaf(2), Pair(Leaf(1), Pair(Leaf(5), Leaf(0.5))), Odd(), None, 7]
    visitors = [Sum(), Depth()]
    for turn in range(4):
        if turn == 2:
            change(visitors)
        for visitor in visitors:
            for node in nodes:
                try:
                    print(visitor.try_visit(node), visitor.shout(node) is None, visitor.visit(node), end="; ")
                except AttributeError as error:
                    print(error, end="; ")
        print()


def give_attribute(visitors):
    visitors[0].visit_Odd = lambda node: "own"


def give_method(visitors):
    Visitor.visit_int = lambda self, node: node * 2


def rename(visitors):
    Odd.__name__ = "int"


def catch_all(visitors):
    Sum.__getattr__ = lambda self, name: lambda node=None: name


for change in give_attribute, give_method, rename, catch_all:
    survey(change)


class Point:
    def __init__(self):
        self.x, self.y, self._z = 1, 2.5, 0

    @property
    def z(self):
        return self._z

    @z.setter
    def z(self, value):
        self._z = value
        return "not the result"

    def scaled(self, factor=2):
        return self.x * factor


def axes(point):
    for turn in range(3):
        for axis in "x", "y", "z":
            print(setattr(point, axis, getattr(point, axis) + turn), end=" ")
    print(point.x, point.y, point.z)


def bound_methods():
    kept = []
    for turn in range(6):
        point = Point()
        method = point.scaled
        point.x = 2**62 if turn == 4 else turn
        if turn & 1:
            kept.append(method)
            print(kept[-1] is method, method.__self__ is point, method == point.scaled, method is point.scaled)
        print(method(), method(factor=4))
    print([method() for method in kept])


class Scope:
    def __init__(self, name):
        self.name = name

    def __enter__(self):
        return self.name

    def __exit__(self, kind, error, traceback):
        print("leaving", self.name, kind)
        return self.name == 2


def managers():
    for turn in range(5):
        try:
            with Scope(turn) as name:
                if turn == 3:
                    Scope.__exit__ = lambda *details: print("replaced")
                print(6 // (name - 1) // (name - 2))
        except ZeroDivisionError:
            print("escaped")


axes(Point())
bound_methods()
managers()

"""Parses small queries into trees, folds them with a visitor, and runs them over rows that are dicts."""
from dataclasses import dataclass


@dataclass
class Column:
    name: str


@dataclass
class Value:
    value: object


@dataclass
class Binary:
    op: str
    left: object
    right: object


@dataclass
class Not:
    operand: object


LEVELS = [("or",), ("and",), ("<", ">", "="), ("+", "-"), ("*", "%")]


class Parser:
    def __init__(self, text):
        self.tokens = text.replace("(", " ( ").replace(")", " ) ").split()
        self.at = 0

    def take(self):
        self.at += 1
        return self.tokens[self.at - 1]

    def expression(self, level=0):
        if level == len(LEVELS):
            return self.atom()
        node = self.expression(level + 1)
        while self.at < len(self.tokens) and self.tokens[self.at] in LEVELS[level]:
            node = Binary(self.take(), node, self.expression(level + 1))
        return node

    def atom(self):
        token = self.take()
        if token == "(":
            node = self.expression()
            self.take()
            return node
        if token == "not":
            return Not(self.atom())
        if token.isdigit():
            return Value(int(token))
        return Value(token.strip("'")) if token.startswith("'") else Column(token)


class Visitor:
    def visit(self, node):
        return getattr(self, "visit_" + type(node).__name__)(node)


class Evaluator(Visitor):
    def __init__(self):
        self.row = {}

    def visit_Column(self, node):
        return self.row[node.name]

    def visit_Value(self, node):
        return node.value

    def visit_Not(self, node):
        return not self.visit(node.operand)

    def visit_Binary(self, node):
        left = self.visit(node.left)
        if node.op == "and":
            return left and self.visit(node.right)
        if node.op == "or":
            return left or self.visit(node.right)
        right = self.visit(node.right)
        if node.op == "+":
            return left + right
        elif node.op == "-":
            return left - right
        elif node.op == "*":
            return left * right
        elif node.op == "%":
            return left % right
        elif node.op == "<":
            return left < right
        elif node.op == ">":
            return left > right
        return left == right


def make_rows(count):
    state, cities = 5, ["oslo", "lima", "pune", "kyiv", "cork"]
    for number in range(count):
        state = (state * 1103515245 + 12345) % 2**31
        yield {"id": number, "age": state % 70 + 18, "city": cities[state // 7 % 5], "spend": state // 11 % 900 / 4}


QUERIES = [
    ("age > 40 and city = 'lima'", "spend * 2 + age"),
    ("not (city = 'oslo' or city = 'cork') and id % 3 = 0", "spend - age * 2"),
    ("spend * 4 > age * 10 or id % 7 < 2", "(age + id % 10) * 3"),
]

rows = list(make_rows(30000))
evaluator = Evaluator()
for _ in range(8):
    for where, select in QUERIES:
        condition, output = Parser(where).expression(), Parser(select).expression()
        totals = {}
        for row in rows:
            evaluator.row = row
            if evaluator.visit(condition):
                totals[row["city"]] = totals.get(row["city"], 0) + evaluator.visit(output)
        summary = sorted(totals.items(), key=lambda pair: -pair[1])
    print(summary)

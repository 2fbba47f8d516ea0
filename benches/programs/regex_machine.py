"""Compiles patterns to state machines, and runs them over generated words with and without a cache."""


class State:
    __slots__ = ("label", "edges")

    def __init__(self, label=None, *edges):
        self.label = label
        self.edges = list(edges)


def parse(pattern):
    chars = list(pattern[::-1])

    def alternation():
        options = [sequence()]
        while chars and chars[-1] == "|":
            chars.pop()
            options.append(sequence())
        return ("or", *options)

    def sequence():
        parts = []
        while chars and chars[-1] not in "|)":
            char = chars.pop()
            if char == "(":
                parts.append(alternation())
                chars.pop()
            elif char in "*?":
                parts[-1] = (char, parts[-1])
            else:
                parts.append(("char", char))
        return ("then", *parts)

    return alternation()


def build(tree, after):
    kind, *parts = tree
    if kind == "char":
        return State(parts[0], after)
    if kind == "then":
        for part in reversed(parts):
            after = build(part, after)
        return after
    if kind == "*":
        loop = State(None, after)
        loop.edges.append(build(parts[0], loop))
        return loop
    return State(None, *(build(part, after) for part in parts), *[after] * (kind == "?"))


def closure(states):
    seen, stack = set(states), list(states)
    while stack:
        state = stack.pop()
        if state.label is None:
            for following in state.edges:
                if following not in seen:
                    seen.add(following)
                    stack.append(following)
    return frozenset(seen)


def step(states, char):
    return closure([edge for state in states if state.label in (char, ".") for edge in state.edges])


def matches(start, accept, word, cache=None):
    states = start
    for char in word:
        if cache is None:
            states = step(states, char)
        else:
            key = states, char
            if key not in cache:
                cache[key] = step(states, char)
            states = cache[key]
    return accept in states


def words(count, seed=3):
    for _ in range(count):
        seed = (seed * 48271) % 2147483647
        yield "".join("abc"[(seed >> shift) % 3] for shift in range(0, 8 + seed % 20, 2))


for pattern in ["(a|b|c)*abb?c.*", "(ab|ba|c)*a?", ".*a.b.*c(a|b)*", "((a|b)(b|c)?)*c*"]:
    accept = State("$")
    start, cache = closure([build(parse(pattern), accept)]), {}
    slow = sum(matches(start, accept, word) for word in words(12000))
    print(pattern, slow, sum(matches(start, accept, word, cache) for word in words(60000)), len(cache))

"""Solves random 3-SAT formulas by backtracking with watched literals, and by a local search."""
import random
from collections import defaultdict, deque


def formula(rng, variables, clauses):
    return [[v if rng.random() < 0.5 else -v for v in rng.sample(range(1, variables + 1), 3)] for _ in range(clauses)]


class Solver:
    def __init__(self, variables, clauses):
        self.variables = variables
        self.values = {}
        self.trail = []
        self.watches = defaultdict(list)
        self.decisions = 0
        for clause in map(list, clauses):
            self.watches[clause[0]].append(clause)
            self.watches[clause[1]].append(clause)

    def value(self, literal):
        value = self.values.get(abs(literal))
        return value if value is None or literal > 0 else not value

    def assign(self, literal):
        self.values[abs(literal)] = literal > 0
        self.trail.append(abs(literal))

    def propagate(self, literal):
        self.assign(literal)
        queue = deque([literal])
        while queue:
            false = -queue.popleft()
            for clause in list(self.watches[false]):
                if clause[0] == false:
                    clause[0], clause[1] = clause[1], clause[0]
                if self.value(clause[0]):
                    continue
                if self.value(clause[2]) is not False:
                    clause[1], clause[2] = clause[2], clause[1]
                    self.watches[false].remove(clause)
                    self.watches[clause[1]].append(clause)
                elif self.value(clause[0]) is None:
                    self.assign(clause[0])
                    queue.append(clause[0])
                else:
                    return False
        return True

    def solve(self):
        free = next((v for v in range(1, self.variables + 1) if v not in self.values), None)
        if free is None:
            return True
        for literal in (free, -free):
            self.decisions += 1
            mark = len(self.trail)
            if self.propagate(literal) and self.solve():
                return True
            while len(self.trail) > mark:
                del self.values[self.trail.pop()]
        return False


def walk(rng, variables, clauses, flips):
    state = [rng.random() < 0.5 for _ in range(variables + 1)]
    for flip in range(flips):
        broken = [c for c in clauses if not any(state[abs(lit)] == (lit > 0) for lit in c)]
        if not broken:
            return flip
        variable = abs(rng.choice(rng.choice(broken)))
        state[variable] = not state[variable]
    return None


rng = random.Random(3)
for _ in range(8):
    clauses = formula(rng, 62, 262)
    solver = Solver(62, clauses)
    print(solver.solve(), solver.decisions, walk(rng, 62, clauses, 1200))

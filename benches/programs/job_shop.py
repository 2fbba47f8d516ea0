"""Searches for a short schedule by annealing over permutations, and reports it through csv and json."""
import bisect
import copy
import csv
import json
import math
import random
import sys
from dataclasses import asdict, dataclass


@dataclass(order=True, frozen=True)
class Slot:
    start: int
    end: int
    job: int


class Machine:
    def __init__(self):
        self.slots = []

    def book(self, job, earliest, length):
        start = earliest
        for slot in self.slots:
            if start + length <= slot.start:
                break
            start = max(start, slot.end)
        bisect.insort(self.slots, Slot(start, start + length, job))
        return start + length


def schedule(jobs, order):
    machines = [Machine() for _ in jobs[0]]
    progress, ready = dict.fromkeys(range(len(jobs)), 0), [0] * len(jobs)
    for job in order:
        machine, length = jobs[job][progress[job]]
        progress[job] += 1
        ready[job] = machines[machine].book(job, ready[job], length)
    return max(ready), machines


def anneal(jobs, steps):
    order = [job for job, tasks in enumerate(jobs) for _ in tasks]
    random.shuffle(order)
    best = current = schedule(jobs, order)[0]
    best_order = order
    for step in range(steps):
        candidate = copy.copy(order)
        i, j = sorted(random.sample(range(len(order)), 2))
        if random.random() < 0.5:
            candidate[i:j] = reversed(candidate[i:j])
        else:
            candidate.insert(i, candidate.pop(j))
        cost, _ = schedule(jobs, candidate)
        if cost < current or random.random() < math.exp((current - cost) / (20 * 0.999**step + 0.1)):
            order, current = candidate, cost
            if cost < best:
                best, best_order = cost, order
    return best_order


random.seed(9)
jobs = [[(machine, random.randint(1, 40)) for machine in random.sample(range(6), 6)] for _ in range(10)]
length, machines = schedule(jobs, anneal(jobs, 12000))
writer = csv.DictWriter(sys.stdout, ["start", "end", "job"], lineterminator="\n")
writer.writerows(asdict(slot) for slot in machines[0].slots[:3])
print(json.dumps({"length": length, "ends": [machine.slots[-1].end for machine in machines]}))

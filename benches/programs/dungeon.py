"""Monsters chase a hero through a generated cave: breadth-first search, named tuples, enumerations and events."""
from collections import defaultdict, deque
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Point(NamedTuple):
    x: int
    y: int

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    def neighbours(self):
        for step in STEPS:
            yield self + step


STEPS = [Point(1, 0), Point(-1, 0), Point(0, 1), Point(0, -1)]


class Tile(Enum):
    FLOOR = auto()
    WALL = auto()


@dataclass
class Actor:
    name: str
    at: Point
    health: int = 30
    effects: dict = field(default_factory=dict)

    @property
    def alive(self):
        return self.health > 0


class Events:
    def __init__(self):
        self.listeners = defaultdict(list)

    def on(self, name):
        def register(function):
            self.listeners[name].append(function)
            return function
        return register

    def emit(self, name, **details):
        for listener in self.listeners[name]:
            listener(**details)


events, log = Events(), []


@events.on("hit")
def bleed(target, damage, **_):
    target.health -= damage
    target.effects["bleeding"] = target.effects.get("bleeding", 0) + 1


@events.on("hit")
def record(source, target, damage):
    log.append(f"{source.name} hits {target.name} for {damage}")


def distances(cave, goal):
    found, queue = {goal: 0}, deque([goal])
    while queue:
        here = queue.popleft()
        for there in here.neighbours():
            if there not in found and cave.get(there) is Tile.FLOOR:
                found[there] = found[here] + 1
                queue.append(there)
    return found


def main(size=32):
    cave = {Point(x, y): Tile.WALL if (x * 7 + y * 13) % 11 == 0 else Tile.FLOOR for x in range(size) for y in range(size)}
    floor = [point for point, tile in cave.items() if tile is Tile.FLOOR]
    hero = Actor("hero", floor[400], health=10**6)
    monsters = [Actor(f"rat{index}", floor[index * 37 % len(floor)]) for index in range(25)]
    for turn in range(500):
        hero.at = floor[(400 + turn // 25 * 91) % len(floor)]
        reach = distances(cave, hero.at)
        for monster in monsters:
            if reach.get(monster.at, 99) <= 1:
                events.emit("hit", source=monster, target=hero, damage=1 + turn % 3)
            elif monster.alive:
                monster.at = min(monster.at.neighbours(), key=lambda point: reach.get(point, 10**6))
    print(hero, len(log), log[-1])


main()

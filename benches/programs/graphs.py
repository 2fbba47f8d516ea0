"""Components, a spanning tree, PageRank and breadth-first search on a random graph."""
from collections import defaultdict, deque
from dataclasses import dataclass


@dataclass(frozen=True)
class Edge:
    source: int
    target: int
    weight: float


class DisjointSets:
    def __init__(self, size):
        self.parent = list(range(size))
        self.rank = [0] * size

    def find(self, item):
        while self.parent[item] != item:
            self.parent[item] = self.parent[self.parent[item]]
            item = self.parent[item]
        return item

    def union(self, a, b):
        a, b = self.find(a), self.find(b)
        if a == b:
            return False
        if self.rank[a] < self.rank[b]:
            a, b = b, a
        self.parent[b] = a
        self.rank[a] += self.rank[a] == self.rank[b]
        return True


def random_edges(nodes, count, state=1):
    for _ in range(count):
        state = state * 48271 % 2147483647
        source = state % nodes
        state = state * 48271 % 2147483647
        yield Edge(source, (source + state % 400) % nodes, state / 2147483647)


def page_rank(graph, nodes, rounds):
    rank = {node: 1 / nodes for node in range(nodes)}
    for _ in range(rounds):
        fresh = dict.fromkeys(rank, 0.15 / nodes)
        for node, targets in graph.items():
            share = 0.85 * rank[node] / len(targets)
            for target in targets:
                fresh[target] += share
        rank = fresh
    return rank


def distances(graph, start):
    seen, queue = {start: 0}, deque([start])
    while queue:
        node = queue.popleft()
        for neighbour in graph[node]:
            if neighbour not in seen:
                seen[neighbour] = seen[node] + 1
                queue.append(neighbour)
    return seen


def main(nodes=40_000):
    edges = list(random_edges(nodes, 8 * nodes))
    graph = defaultdict(list)
    for edge in edges:
        graph[edge.source].append(edge.target)
    sets = DisjointSets(nodes)
    tree = [edge for edge in sorted(edges, key=lambda edge: edge.weight) if sets.union(edge.source, edge.target)]
    print(len(tree), round(sum(edge.weight for edge in tree), 6))
    rank = page_rank(graph, nodes, 30)
    print(max(rank, key=rank.get))
    print([max(distances(graph, start).values()) for start in range(0, nodes, 1000)])


main()

"""Elimination orders: greedy by fill or by size, and breadth first, which suits grids."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.exact.lowering import Tables
from factorloom.jit import inline, kernel

MIN_FILL, WEIGHTED_FILL, MIN_SIZE, GIVEN = range(4)
FULL = -1.0  # in place of a cost: there was no room for more edges


class Moral(NamedTuple):
    """The graph that joins the variables of each table: linked lists, and a hash set of edges."""

    heads: Ints
    links: Ints  # (room, 2) a neighbour and the next link; links[0, 0] counts those in use
    edges: Ints


@inline
def _slot(edges: Ints, a: int, b: int) -> int:
    key = (min(a, b) << 32) + max(a, b)
    slot = (key * -7046029254386353131 >> 32) & (len(edges) - 1)
    while edges[slot] != 0 and edges[slot] != key:
        slot = (slot + 1) & (len(edges) - 1)
    return slot


@inline
def _joined(graph: Moral, a: int, b: int) -> bool:
    return graph.edges[_slot(graph.edges, a, b)] != 0


@inline
def _join(graph: Moral, a: int, b: int) -> bool:
    """Add a new edge; False if there is no room."""
    heads, links, edges = graph
    k = links[0, 0] + 1
    if k + 2 > len(links):
        return False
    edges[_slot(edges, a, b)] = (min(a, b) << 32) + max(a, b)
    links[k, 0], links[k, 1], links[k + 1, 0], links[k + 1, 1] = b, heads[a], a, heads[b]
    heads[a], heads[b], links[0, 0] = k, k + 1, k + 1
    return True


@inline
def _neighbours(graph: Moral, position: Ints, v: int, found: Ints) -> int:
    """List the neighbours that are left, and unlink the others."""
    n, previous, k = 0, 0, graph.heads[v]
    while k:
        if position[graph.links[k, 0]] < 0:
            found[n], n, previous = graph.links[k, 0], n + 1, k
        elif previous:
            graph.links[previous, 1] = graph.links[k, 1]
        else:
            graph.heads[v] = graph.links[k, 1]
        k = graph.links[k, 1]
    return n


@kernel
def eliminate(
    tables: Tables, sizes: Ints, rule: int, noise: Floats, cap: float, room: int
) -> tuple[float, Ints, Ints, Ints]:
    """Return the total size of the cliques, the order, and each step's separator.

    Variables of one state are in no clique. `noise` scales each variable's score or, under the
    rule GIVEN, is its score. The cost is infinite if it would pass `cap`.
    """
    n = len(sizes)
    graph = Moral(np.zeros(n, np.int64), np.zeros((room, 2), np.int64), np.zeros(room, np.int64))
    order, position, bounds = np.zeros(n, np.int64), np.full(n, -1), np.zeros(n + 1, np.int64)
    separators, near, found = np.empty(room, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    logs, fills, scores = np.log(sizes), np.zeros(n), np.zeros(n)
    weights, limit = logs.copy(), math.log(cap)
    for f in range(len(tables.starts)):
        for i in range(tables.bounds[f], tables.bounds[f + 1]):
            for j in range(tables.bounds[f], i):
                a, b = tables.scopes[i], tables.scopes[j]
                if sizes[a] > 1 and sizes[b] > 1 and not _joined(graph, a, b):
                    if not _join(graph, a, b):
                        return FULL, order, bounds, separators
                    weights[a], weights[b] = weights[a] + logs[b], weights[b] + logs[a]

    heap, cost, n_near = [(math.inf, 0)], 0.0, n
    near[:] = np.arange(n)
    for step in range(n):
        for u in near[:n_near]:  # Score the variables whose neighbourhood changed.
            fills[u] = 0.0
            if weights[u] <= limit and rule < MIN_SIZE:
                for i in range(_neighbours(graph, position, u, found)):
                    for j in range(i):
                        if not _joined(graph, found[i], found[j]):
                            fills[u] += sizes[found[i]] * sizes[found[j]] if rule else 1
            scores[u] = fills[u] * noise[u] + weights[u] * (noise[u] if rule == MIN_SIZE else 1e-3)
            scores[u] = noise[u] if rule == GIVEN else scores[u] if weights[u] <= limit else 1e300
            heapq.heappush(heap, (scores[u], u))
        score, v = heapq.heappop(heap)
        while position[v] >= 0 or score != scores[v]:
            score, v = heapq.heappop(heap)
        cost += math.exp(min(weights[v], 700))
        if cost > cap:
            return math.inf, order, bounds, separators
        order[step], position[v] = v, step
        n_near = _neighbours(graph, position, v, near)
        bounds[step + 1] = bounds[step] + n_near
        for i in range(n_near):
            a = separators[bounds[step] + i] = near[i]
            weights[a] -= logs[v]
            for b in near[:i]:
                if _joined(graph, a, b):
                    continue
                if not _join(graph, a, b):
                    return FULL, order, bounds, separators
                weights[a], weights[b] = weights[a] + logs[b], weights[b] + logs[a]
                few, other = (a, b) if weights[a] < weights[b] else (b, a)
                for u in found[: _neighbours(graph, position, few, found) * (rule < MIN_SIZE)]:
                    if u != other and scores[u] < 1e300 and _joined(graph, u, other):
                        scores[u] -= noise[u] * (sizes[a] * sizes[b] if rule else 1)
                        heapq.heappush(heap, (scores[u], u))
    return cost, order, bounds, separators


@kernel
def breadth_first(tables: Tables, sizes: Ints, first: int) -> Ints:
    """Return the variables in the order that a search from `first` reaches them."""
    n, scopes = len(sizes), tables.scopes
    heads, following, owners = np.full(n, -1), np.empty_like(scopes), np.empty_like(scopes)
    for f in range(len(tables.starts)):
        for e in range(tables.bounds[f], tables.bounds[f + 1]):
            following[e], heads[scopes[e]], owners[e] = heads[scopes[e]], e, f
    order, seen, head, tail = np.empty(n, np.int64), np.zeros(n, np.bool_), 0, 0
    for k in range(n):
        root = (first + k) % n
        if not seen[root]:
            order[tail], seen[root], tail = root, True, tail + 1
        while head < tail:
            e, head = heads[order[head]] if sizes[order[head]] > 1 else -1, head + 1
            while e >= 0:
                for i in range(tables.bounds[owners[e]], tables.bounds[owners[e] + 1]):
                    if not seen[scopes[i]]:
                        order[tail], seen[scopes[i]], tail = scopes[i], True, tail + 1
                e = following[e]
    return order

"""Counting shared fragments: K(a, b) is the sum of D(n, m) over the nodes n of a and m of b.

For a row's node n, D(n, m) is worked out once for each distinct subtree m of its group, and then
added to every tree that holds m. Counts that would overflow are kept as logs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from factorloom.jit import inline, kernel
from factorloom.simd import Pointer, keep_alive, pointers
from treekernels.forest import Columns, Rows

Floats = NDArray[np.float64]


class Rule(NamedTuple):
    """Its numbers are logs if `in_logs`."""

    partial: bool
    in_logs: bool
    zero: float
    one: float
    cut: float  # what a fragment that stops at a child is worth: one for SST, zero for ST
    decay: float
    mu: float


@inline
def _times(in_logs: bool, a: float, b: float) -> float:
    return a + b if in_logs else a * b


@inline
def _plus(in_logs: bool, a: float, b: float) -> float:
    if not in_logs:
        return a + b
    gap = abs(a - b)
    return max(a, b) + (math.log1p(math.exp(-gap)) if gap < 40 else 0.0)


@inline
def _known(deltas: Pointer, place: Pointer, m: int) -> float:
    """Return D(child, m). A place is: where its D starts, its group's first, and how many."""
    k = m - place[1]
    return deltas[place[0] + k if np.uint64(k) < np.uint64(place[2]) else 0]


@inline
def _subset_trees(
    logs: bool,
    rule: Rule,
    columns: Columns,
    deltas: Pointer,
    own: Pointer,
    places: Pointer,
    arity: int,
) -> None:
    """D(n, m) = decay * prod_i (cut + D(n_i, m_i)) (Collins and Duffy 2001)."""
    result, children = deltas + own[0], columns.children + columns.child_bounds[own[1]]
    for k in range(own[2]):
        delta = rule.decay
        for i in range(arity):
            below = _known(deltas, places + 3 * i, children[k * arity + i])
            delta = _times(logs, delta, _plus(logs, rule.cut, below))
        result[k] = delta


@inline
def _partial_trees(
    logs: bool,
    rule: Rule,
    columns: Columns,
    deltas: Pointer,
    own: Pointer,
    places: Pointer,
    arity: int,
    open_ends: Pointer,
) -> None:
    """D(n, m) = mu (decay^2 + sum over pairs of child subsequences of decay^gaps prod D).

    That is Moschitti's (2006). open_ends[i] sums the subsequences that end by child i of n and
    the current child of m, decayed by their distance from there.
    """
    result, bounds, decay = deltas + own[0], columns.child_bounds + own[1], rule.decay
    for k in range(own[2]):
        total = _times(logs, decay, decay)
        for j in range(bounds[k], bounds[k + 1]):
            m, diagonal, running = columns.children[j], rule.zero, rule.zero
            for i in range(arity):
                ending = _times(
                    logs, _known(deltas, places + 3 * i, m), _plus(logs, rule.one, diagonal)
                )
                diagonal = open_ends[i] if j > bounds[k] else rule.zero
                running = _plus(logs, ending, _times(logs, decay, running))
                open_ends[i] = _plus(logs, running, _times(logs, decay, diagonal))
                total = _plus(logs, total, ending)
        result[k] = _times(logs, rule.mu, total)


@inline
def _add_node(
    logs: bool,
    rule: Rule,
    columns: Columns,
    deltas: Pointer,
    own: Pointer,
    places: Pointer,
    arity: int,
    spare: Pointer,
    holders: tuple[int, int],
    row: Pointer,
) -> None:
    if rule.partial:
        _partial_trees(logs, rule, columns, deltas, own, places, arity, spare)
    else:
        _subset_trees(logs, rule, columns, deltas, own, places, arity)
    result = deltas + (own[0] - own[1])
    for h in range(holders[0], holders[1]):
        row[columns.holders[h]] = _plus(logs, row[columns.holders[h]], result[columns.held[h]])


@inline
def _count_to(values: Pointer, start: int, stop: int, limit: int) -> int:
    """Return the end of the sorted values that are at most `limit`."""
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if values[middle] <= limit else (start, middle)
    return start


@kernel
def add_rows(
    rule: Rule,
    trees: Rows,
    others: Columns,
    start: int,
    stop: int,
    lower: bool,
    room: int,
    out: Floats,
) -> None:
    """Add K(tree, other) to out[tree], or to its only row; with `lower`, if other <= tree."""
    rows, columns = pointers(trees), pointers(others)
    widest = 0
    for t in range(start, stop):
        widest = max(widest, rows.tree_bounds[t + 1] - rows.tree_bounds[t])
    numbers, integers = np.empty(1 + room + widest), np.empty(6 * widest, np.int64)
    deltas, spare = pointers(numbers), pointers(numbers) + (1 + room)
    nodes, places = pointers(integers), pointers(integers) + 3 * widest
    deltas[0] = rule.zero
    for t in range(start, stop):
        first, used, last = rows.tree_bounds[t], 1, t if lower else out.shape[1]
        row = pointers(out) + (t if len(out) > 1 else 0) * out.shape[1]
        for n in range(first, rows.tree_bounds[t + 1]):
            group, own = rows.groups[n], nodes + 3 * (n - first)
            own[0], own[1], own[2] = used, 0, 0
            if group < 0:
                continue
            own[1], low = columns.group_bounds[group], columns.holder_bounds[group]
            own[2] = (
                _count_to(columns.first_trees, own[1], columns.group_bounds[group + 1], last)
                - own[1]
            )
            holders = low, _count_to(columns.holders, low, columns.holder_bounds[group + 1], last)
            used, arity = used + own[2], rows.child_bounds[n + 1] - rows.child_bounds[n]
            for i in range(3 * arity):
                places[i] = nodes[
                    3 * (rows.children[rows.child_bounds[n] + i // 3] - first) + i % 3
                ]
            if rule.in_logs:
                _add_node(True, rule, columns, deltas, own, places, arity, spare, holders, row)
            else:
                _add_node(False, rule, columns, deltas, own, places, arity, spare, holders, row)
    keep_alive(numbers, integers)


@kernel
def mirror(matrix: Floats, start: int, stop: int) -> None:
    """Copy some rows of the lower triangle to the upper."""
    for j in range(stop):
        for i in range(max(start, j + 1), stop):
            matrix[j, i] = matrix[i, j]

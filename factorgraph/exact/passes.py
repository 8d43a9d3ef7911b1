"""Passes over a junction tree, in logs. A clique's table exists only a cache-sized tile at a time.

A tile spans the clique's own variable and the last, inner axes of its separator.
"""

import math
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.exact.lowering import Tables
from factorgraph.exact.planning import Tree
from factorloom.jit import inline, kernel, subroutine
from factorloom.simd import (
    LANES,
    Pointer,
    exp,
    keep_alive,
    lane_max,
    lane_sum,
    load,
    load_first,
    log,
    maximum,
    pointers,
    splat,
    store,
    store_first,
    where,
)

_TILE = 1024
NEVER = -math.inf


class Domains(NamedTuple):
    """The states that the evidence leaves."""

    sizes: Ints
    bounds: Ints  # into the two below
    states: Ints  # each one's index among its variable's states
    prior: Floats


class Junction(NamedTuple):
    tables: Tables
    domains: Domains
    tree: Tree
    scores: Floats
    messages: Floats
    shifts: Floats  # that were taken off each clique's message to bring its peak to 0


@subroutine
def _strides(junction: Junction, k: int, strides: Pointer, on: int) -> int:
    """Set, or with on=0 clear, input k's stride for each variable; return its first entry."""
    tables, domains, tree = junction.tables, junction.domains, junction.tree
    stride, first = on, 0
    if k >= 0:
        for e in range(tables.bounds[k + 1] - 1, tables.bounds[k] - 1, -1):
            v = tables.scopes[e]
            if domains.sizes[v] == 1:
                first += stride * domains.states[domains.bounds[v]]
            else:
                strides[v] = stride
            stride *= tables.sizes[v]
    else:
        for e in range(tree.separator_bounds[-k] - 1, tree.separator_bounds[-k - 1] - 1, -1):
            strides[tree.separators[e]] = stride
            stride *= domains.sizes[tree.separators[e]]
    return first


@inline
def _source(junction: Junction, k: int) -> Pointer:
    if k >= 0:
        return junction.scores + junction.tables.starts[k]
    return junction.messages + junction.tree.message_bounds[-k - 1]


@inline
def _spread(domains: Domains, v: int, stride: int, is_table: bool, offsets: Pointer, n: int) -> int:
    """Put variable v's axis in front of the n offsets."""
    for s in range(domains.sizes[v] - 1, -1, -1):
        step, row = (
            stride * (domains.states[domains.bounds[v] + s] if is_table else s),
            offsets + s * n,
        )
        for t in range(n):
            row[t] = offsets[t] + step
    return n * domains.sizes[v]


@inline
def _split(junction: Junction, c: int) -> tuple[int, int, int]:
    """Return where the inner axes start, their joint size, and the number of tiles."""
    tree, sizes = junction.tree, junction.domains.sizes
    split, inner, size = tree.separator_bounds[c + 1], 1, sizes[tree.order[c]]
    while split > tree.separator_bounds[c]:
        wider = inner * sizes[tree.separators[split - 1]]
        if wider * size > (_TILE if inner >= 2 * LANES else 64 * _TILE):
            break
        split, inner = split - 1, wider
    return split, inner, (tree.message_bounds[c + 1] - tree.message_bounds[c]) // inner


@subroutine
def _offsets(junction: Junction, c: int, k: int, strides: Pointer, row: Pointer) -> None:
    """Write where input k has each entry of the first tile, and then where each tile starts."""
    tree, domains = junction.tree, junction.domains
    split, n = _split(junction, c)[0], 1
    row[0] = _strides(junction, k, strides, 1)
    for e in range(tree.separator_bounds[c + 1] - 1, split - 2, -1):
        v = tree.separators[e] if e >= split else tree.order[c]
        n = _spread(domains, v, strides[v], k >= 0, row, n)
    row, n = row + n, 1
    row[0] = 0
    for e in range(split - 1, tree.separator_bounds[c] - 1, -1):
        n = _spread(domains, tree.separators[e], strides[tree.separators[e]], k >= 0, row, n)
    _strides(junction, k, strides, 0)


@inline
def _add_input(tile: Pointer, n: int, source: Pointer, offsets: Pointer) -> None:
    for t in range(n):
        tile[t] += source[offsets[t]]


@subroutine
def _open(
    junction: Junction, c: int, strides: Pointer, rows: Pointer, moving: Pointer, fixed: Pointer
) -> int:
    """Sum the inputs that are the same in every tile; list the others, and return their number."""
    tree, domains, n_moving = junction.tree, junction.domains, 0
    _, inner, n_tiles = _split(junction, c)
    v = tree.order[c]
    n = domains.sizes[v] * inner
    for s in range(domains.sizes[v]):
        for t in range(s * inner, (s + 1) * inner):
            fixed[t] = domains.prior[domains.bounds[v] + s]
    for i in range(tree.input_bounds[c + 1] - tree.input_bounds[c]):
        k, row = tree.inputs[tree.input_bounds[c] + i], rows + i * (n + n_tiles)
        _offsets(junction, c, k, strides, row)
        if row[n + n_tiles - 1] == row[n]:
            _add_input(fixed, n, _source(junction, k) + row[n], row)
        else:
            moving[n_moving], n_moving = i, n_moving + 1
    return n_moving


@kernel
def propagate(
    arrays: Junction,
    maximise: bool,
    downward: bool,
    starts: Ints,
    marginals: Floats,
    beliefs: Floats,
) -> float:
    """Send the messages up and return log Z or, if `maximise`, the best score.

    Or send them `downward`, in place of those that came up, and fill in the `beliefs` of the
    live states and, unless `starts` is empty, each table's `marginals` from its start.
    """
    junction, n_cliques = pointers(arrays), len(arrays.tree.order)
    tree, domains, n_rows, n_tile = junction.tree, junction.domains, 0, 0
    for c in range(n_cliques):
        _, inner, n_tiles = _split(junction, c)
        n = domains.sizes[tree.order[c]] * inner
        n_rows = max(n_rows, (tree.input_bounds[c + 1] - tree.input_bounds[c]) * (n + n_tiles))
        n_tile = max(n_tile, n + LANES)
    integers = np.zeros(n_rows + n_cliques + len(arrays.tree.inputs), np.int64)
    numbers = np.empty(2 * n_tile + (tree.n_spare + LANES) * downward)
    strides = pointers(integers)
    rows, moving = strides + n_cliques, strides + (n_cliques + n_rows)
    fixed, tile, spare = (
        pointers(numbers),
        pointers(numbers) + n_tile,
        pointers(numbers) + 2 * n_tile,
    )

    log_z = 0.0
    for step in range(n_cliques):
        c = n_cliques - 1 - step if downward else step
        _, inner, n_tiles = _split(junction, c)
        v, inputs = tree.order[c], tree.inputs + tree.input_bounds[c]
        size, n_inputs = domains.sizes[v], tree.input_bounds[c + 1] - tree.input_bounds[c]
        n, message, top = size * inner, junction.messages + tree.message_bounds[c], NEVER
        n_moving = _open(junction, c, strides, rows, moving, fixed)
        if downward:
            _clear(junction, c, spare)
        for t in range(n_tiles):
            for r in range(0, n, LANES):
                store(tile + r, load(fixed + r))
            for m in range(n_moving):
                row = rows + moving[m] * (n + n_tiles)
                _add_input(tile, n, _source(junction, inputs[moving[m]]) + row[n + t], row)
            if not downward:
                top = max(top, _sum_out(tile, size, inner, maximise, message + t * inner))
                continue
            _weigh(tile, size, inner, message + t * inner, pointers(beliefs) + domains.bounds[v])
            target = spare
            for i in range(n_inputs):
                k, row = inputs[i], rows + i * (n + n_tiles)
                if k < 0:
                    _scatter(target + row[n + t], row, tile, n)
                    target = target + (tree.message_bounds[-k] - tree.message_bounds[-k - 1])
                elif len(starts):
                    _scatter(pointers(marginals) + (starts[k] + row[n + t]), row, tile, n)
        if downward:
            _divide(junction, c, spare)
        elif top == NEVER:
            return NEVER
        else:
            junction.shifts[c], log_z = top, log_z + top
            for r in range(n_tiles * inner):
                message[r] -= top
    keep_alive(integers, numbers)
    return log_z


@inline
def _sum_out(tile: Pointer, size: int, inner: int, maximise: bool, message: Pointer) -> float:
    tops = splat(NEVER)
    for r in range(0, inner, LANES):
        top, sums = splat(NEVER), splat(0.0)
        for s in range(size):
            top = maximum(top, load_first(tile + (s * inner + r), inner - r, NEVER))
        if not maximise:
            for s in range(size):
                sums = sums + exp(load_first(tile + (s * inner + r), inner - r, NEVER) - top)
            top = top + log(sums)
        store_first(message + r, inner - r, top)
        tops = maximum(tops, top)
    return lane_max(tops)


@inline
def _weigh(tile: Pointer, size: int, inner: int, message: Pointer, beliefs: Pointer) -> None:
    """Turn the tile into probabilities."""
    for s in range(size):
        row, sums = tile + s * inner, splat(0.0)
        for r in range(0, inner, LANES):
            value = exp(load_first(row + r, inner - r, NEVER) + load(message + r))
            store_first(row + r, inner - r, value)
            sums = sums + value
        beliefs[s] += lane_sum(sums)


@inline
def _scatter(target: Pointer, offsets: Pointer, tile: Pointer, n: int) -> None:
    # Neighbouring entries often share a target, so four runs take turns to hide the wait.
    quarter = n // 4
    for t in range(quarter):
        for run in range(4):
            target[offsets[t + run * quarter]] += tile[t + run * quarter]
    for t in range(4 * quarter, n):
        target[offsets[t]] += tile[t]


@inline
def _clear(junction: Junction, c: int, spare: Pointer) -> None:
    tree = junction.tree
    if tree.separator_bounds[c] == tree.separator_bounds[c + 1]:
        junction.messages[tree.message_bounds[c]] = -junction.shifts[c]
    for i in range(tree.input_bounds[c], tree.input_bounds[c + 1]):
        k = tree.inputs[i]
        if k < 0:
            n = tree.message_bounds[-k] - tree.message_bounds[-k - 1]
            for r in range(n):
                spare[r] = 0.0
            spare = spare + n


@inline
def _divide(junction: Junction, c: int, spare: Pointer) -> None:
    """Each child gets its separator's probabilities over its own message."""
    tree = junction.tree
    for i in range(tree.input_bounds[c], tree.input_bounds[c + 1]):
        k = tree.inputs[i]
        if k < 0:
            n = tree.message_bounds[-k] - tree.message_bounds[-k - 1]
            message, shift = _source(junction, k), junction.shifts[-k - 1]
            for r in range(0, n, LANES):
                mass = load(spare + r)
                down = where(mass > 0.0, log(mass) - load(message + r) - shift, NEVER)
                store_first(message + r, n - r, down)
            spare = spare + n


@kernel
def draw(arrays: Junction, uniforms: Floats, maximise: bool, chosen: Ints) -> None:
    """After the upward pass, choose live states from the roots down, one row of `chosen` a draw."""
    junction, tree, domains = pointers(arrays), arrays.tree, arrays.domains
    strides, scores = np.zeros(len(tree.order), np.int64), np.zeros(len(domains.states))
    for c in range(len(tree.order) - 1, -1, -1):
        v = tree.order[c]
        live = domains.bounds[v]
        for d in range(len(chosen)):
            best, total = 0, 0.0
            for s in range(domains.sizes[v]):
                scores[s] = domains.prior[live + s]
            for k in tree.inputs[tree.input_bounds[c] : tree.input_bounds[c + 1]]:
                first = _strides(junction, k, pointers(strides), 1)
                for u in tree.separators[tree.separator_bounds[c] : tree.separator_bounds[c + 1]]:
                    s = chosen[d, u]
                    first += strides[u] * (domains.states[domains.bounds[u] + s] if k >= 0 else s)
                for s in range(domains.sizes[v]):
                    step = strides[v] * (domains.states[live + s] if k >= 0 else s)
                    scores[s] += _source(junction, k)[first + step]
                _strides(junction, k, pointers(strides), 0)
            for s in range(domains.sizes[v]):
                best = s if scores[s] > scores[best] else best
            if not maximise:
                top = scores[best]
                for s in range(domains.sizes[v]):
                    scores[s] = total = total + math.exp(scores[s] - top)
                best = 0
                while scores[best] <= uniforms[d, v] * total:
                    best += 1
            chosen[d, v] = best

"""Flooding kernels for large blocks, which update a tile of LANES factors at a time.

A message to a binary variable is one number here, its log odds.
"""

import math
from typing import NamedTuple

from factorgraph.arrays import Floats, Ints
from factorgraph.bp import structures
from factorgraph.bp.edges import NEGLIGIBLE, commit, receive
from factorgraph.bp.semiring import LINEAR, LOG, LOWEST, MAX, NEVER, TINY, exponentiate, take_logs
from factorgraph.bp.sweeps import Step
from factorgraph.bp.tables import contract
from factorloom.jit import inline, kernel, subroutine
from factorloom.simd import (
    LANES,
    Pointer,
    Vector,
    absolute,
    add_rows,
    add_to_seconds,
    any_lane,
    are_adjacent_pairs,
    exp,
    gather_differences,
    gather_rows,
    lane_max,
    load,
    load_differences,
    log_ratio,
    maximum,
    minimum,
    pointers,
    splat,
    store,
    where,
)

MAX_PAIR_RANGE = 300.0  # of the scores in a table of `flood_pairs`
_CERTAIN = MAX_PAIR_RANGE + 50  # log odds past which such a table's message no longer changes
_MAX_LINEAR_ARITY = 100  # A logical factor's mass can reach 2^arity.
_PAIRS_AT_ONCE = 16  # tiles, so that the long chains of exp and log overlap
ALWAYS = math.inf


class Tiles(NamedTuple):
    """Consecutive tiles of one block. The lanes past its end repeat its last factor."""

    kind: int
    ring: int
    sizes: Ints  # (arity,)
    sources: Ints  # (n_tiles, arity, LANES) the first state of each variable
    last_targets: Ints  # (arity, LANES) the last tile's, with spare states in the repeated lanes
    scores: Floats  # the graph's
    score_starts: Ints  # (n_tiles or 1, LANES)
    tables: Floats  # (n_tiles or 1, n_entries, LANES) scores less their peak; exp of it under LOG
    messages: Floats  # (n_tiles, numbers in a factor's messages, LANES)
    scratch: Floats


@inline
def _targets(tiles: Tiles, t: int, n_tiles: int, arity: int) -> Pointer:
    return tiles.last_targets if t == n_tiles - 1 else tiles.sources + t * arity * LANES


@inline
def _gather(tile: Pointer, source: Pointer, starts: Pointer, n: int) -> None:
    for k in range(0, n, LANES):
        gather_rows(tile + k * LANES, source + k, starts)


@inline
def _scatter(sums: Pointer, targets: Pointer, message: Pointer, size: int) -> None:
    if size > LANES // 2:
        for k in range(0, size, LANES):
            add_rows(sums + k, targets, size - k, message + k * LANES)
        return
    for lane in range(LANES):  # Rows this short overlap as vectors, and would wait for each other.
        row = sums + targets[lane]
        for k in range(size):
            row[k] += message[k * LANES + lane]


@kernel
def lay_out_tables(block: Tiles) -> None:
    tiles, n = pointers(block), block.tables.shape[1]
    for t in range(len(block.tables)):
        _gather(tiles.scratch, tiles.scores, tiles.score_starts + t * LANES, n)
        top = splat(LOWEST)
        for k in range(n):
            top = maximum(top, load(tiles.scratch + k * LANES))
        for k in range(n):
            scores = load(tiles.scratch + k * LANES) - top
            store(tiles.tables + (t * n + k) * LANES, scores if tiles.ring == MAX else exp(scores))


@kernel
def flood_tables(block: Tiles, beliefs: Floats, sums: Floats, step: Step) -> float:
    tiles, arity, n_tiles, change = (
        pointers(block),
        len(block.sizes),
        len(block.sources),
        splat(0.0),
    )
    n, n_entries, sizes = block.messages.shape[1] * LANES, block.tables.shape[1], tiles.sizes
    stride, slack = len(block.tables) > 1, LANES * LANES
    cavities = tiles.scratch
    outgoing, linear = cavities + (n + slack), cavities + 2 * (n + slack)
    scores = linear + (n + slack)
    stack = scores + (n_entries * LANES + slack)
    for t in range(n_tiles):
        messages, table, at = (
            tiles.messages + t * n,
            tiles.tables + stride * t * n_entries * LANES,
            0,
        )
        for a in range(arity):
            _gather(
                cavities + at, pointers(beliefs), tiles.sources + (t * arity + a) * LANES, sizes[a]
            )
            receive(cavities + at, cavities + at, messages + at, sizes[a] * LANES, True)
            at += sizes[a] * LANES
        if tiles.ring == MAX:
            contract(MAX, True, table, sizes, arity, cavities, outgoing, n, stack)
        else:
            exponentiate(linear, cavities, n)
            contract(LINEAR, True, table, sizes, arity, linear, outgoing, n, stack)
            if not take_logs(outgoing, cavities, n, True):
                _gather(scores, tiles.scores, tiles.score_starts + stride * t * LANES, n_entries)
                contract(LOG, True, scores, sizes, arity, cavities, outgoing, n, stack)
        targets, at = _targets(tiles, t, n_tiles, arity), 0
        for a in range(arity):
            message, width = messages + at, sizes[a] * LANES
            moved = commit(
                message, outgoing + at, cavities + at, width, True, step.damping, step.track
            )
            change = maximum(change, moved)
            _scatter(pointers(sums), targets + a * LANES, message, sizes[a])
            at += width
    return lane_max(change)


@inline
def _odds(beliefs: Pointer, sources: Pointer) -> Vector:
    if are_adjacent_pairs(sources):
        return load_differences(beliefs + sources[0])
    return gather_differences(beliefs, sources)


@inline
def _add_odds(sums: Pointer, targets: Pointer, odds: Pointer) -> None:
    if are_adjacent_pairs(targets):
        add_to_seconds(sums + targets[0], load(odds))
    else:
        for lane in range(LANES):
            sums[targets[lane] + 1] += odds[lane]


@inline
def _pair_message(ring: int, odds: Vector, table: Pointer, own: int, other: int) -> Vector:
    """`own` and `other` are how far the table moves on when that variable is true."""
    neither, both = load(table), load(table + 3 * LANES)
    only_own, only_other = load(table + own), load(table + other)
    if ring == MAX:
        return maximum(only_own, odds + both) - maximum(neither, odds + only_other)
    return log_ratio(only_own + odds * both, neither + odds * only_other)


@kernel
def flood_pairs(block: Tiles, beliefs: Floats, sums: Floats, step: Step) -> float:
    """Tables on two binary variables, whose scores lie within MAX_PAIR_RANGE."""
    tiles, n_tiles, change = pointers(block), len(block.sources), splat(0.0)
    odds, stride, ring = tiles.scratch, 4 * LANES * (len(block.tables) > 1), tiles.ring
    for first in range(0, n_tiles, _PAIRS_AT_ONCE):
        count = min(_PAIRS_AT_ONCE, n_tiles - first)
        n, messages = 2 * LANES * count, tiles.messages + 2 * LANES * first
        for k in range(0, n, LANES):
            belief = _odds(pointers(beliefs), tiles.sources + (2 * LANES * first + k))
            store(odds + k, minimum(maximum(belief - load(messages + k), -_CERTAIN), _CERTAIN))
        if ring != MAX:
            exponentiate(odds, odds, n)
        for t in range(count):
            table, pair = tiles.tables + (first + t) * stride, odds + 2 * LANES * t
            to_first = _pair_message(ring, load(pair + LANES), table, 2 * LANES, LANES)
            store(pair + LANES, _pair_message(ring, load(pair), table, LANES, 2 * LANES))
            store(pair, to_first)
        for k in range(0, n, LANES):
            new = load(odds + k)
            behind = load(messages + k) - new
            change = maximum(change, absolute(behind))
            store(messages + k, new + step.damping * behind)
        for side in range(0, 2 * LANES, LANES):  # Apart, or a load would wait for a store.
            for t in range(count):
                targets = _targets(tiles, first + t, n_tiles, 2) + side
                _add_odds(pointers(sums), targets, messages + (2 * LANES * t + side))
    return lane_max(change)


@inline
def _flood_logical_tile(
    ring: int,
    tiles: Tiles,
    t: int,
    n: int,
    targets: Pointer,
    beliefs: Pointer,
    sums: Pointer,
    step: Step,
) -> float:
    """Return the largest change; or -1, with nothing changed, if underflow lost something."""
    messages, believed = tiles.messages + t * n, tiles.scratch
    incoming, outgoing = believed + n, believed + 3 * n
    for k in range(0, n, LANES):
        belief = gather_differences(beliefs, tiles.sources + (t * n + k))
        cavity = where(absolute(belief) < ALWAYS, belief - load(messages + k), belief)
        likelier, other = splat(0.0), 0.0 - absolute(cavity)
        if ring == LINEAR:
            likelier, other = splat(1.0), exp(other)
        store(believed + k, belief)
        store(incoming + 2 * k, where(cavity > 0.0, other, likelier))
        store(incoming + (2 * k + LANES), where(cavity > 0.0, likelier, other))
    structures.logical(ring, tiles.kind, n // LANES, incoming, outgoing)
    least, change = splat(1.0), splat(0.0)
    for k in range(0, n if ring == LINEAR else 0, LANES):
        no, yes, belief = (
            load(outgoing + 2 * k),
            load(outgoing + (2 * k + LANES)),
            load(believed + k),
        )
        least = minimum(
            least, minimum(where(belief < ALWAYS, no, 1.0), where(belief > NEVER, yes, 1.0))
        )
    if any_lane(least < TINY):
        return -1.0
    for k in range(0, n, LANES):
        no, yes, belief = (
            load(outgoing + 2 * k),
            load(outgoing + (2 * k + LANES)),
            load(believed + k),
        )
        if ring == LINEAR:
            new = where(absolute(belief) < ALWAYS, log_ratio(yes, no), belief)
        else:  # NaN comes out if both states are impossible.
            new = where(belief > NEVER, yes, NEVER) - where(belief < ALWAYS, no, NEVER)
            new = where(absolute(new) < ALWAYS, minimum(maximum(new, LOWEST), -LOWEST), new)
        old, finite = load(messages + k), absolute(new) < ALWAYS
        if step.track:
            inward = where(belief > 0.0, old - new, new - old)
            change = maximum(
                where(absolute(belief) > -NEGLIGIBLE, inward, absolute(inward)), change
            )
        store(messages + k, where(finite, new + step.damping * (old - new), new))
        if any_lane(where(finite, 0.0, 1.0) > 0.0):
            _add_certainties(sums, targets + k, messages + k)
        else:
            _add_odds(sums, targets + k, messages + k)
    return lane_max(change)


@subroutine
def _add_certainties(sums: Pointer, targets: Pointer, odds: Pointer) -> None:
    for lane in range(LANES):
        pair, value = sums + targets[lane], odds[lane]
        pair[0] += 0.0 if value < ALWAYS else NEVER
        pair[1] += (value if value < ALWAYS else 0.0) if value > NEVER else NEVER


@kernel
def flood_logical(block: Tiles, beliefs: Floats, sums: Floats, step: Step) -> float:
    tiles, arity, n_tiles, largest = pointers(block), len(block.sizes), len(block.sources), 0.0
    for t in range(n_tiles):
        rest = (
            t,
            arity * LANES,
            _targets(tiles, t, n_tiles, arity),
            pointers(beliefs),
            pointers(sums),
            step,
        )
        change = -1.0
        if tiles.ring == MAX:
            change = _flood_logical_tile(MAX, tiles, *rest)
        elif arity <= _MAX_LINEAR_ARITY:
            change = _flood_logical_tile(LINEAR, tiles, *rest)
        largest = max(largest, change if change >= 0 else _flood_logical_tile(LOG, tiles, *rest))
    return largest

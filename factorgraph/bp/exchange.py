"""How threads end a round of flooding: they meet, add up their sums, and meet again.

A round can be shorter than it takes to wake a thread, so they wait by spinning, and sleep only
if that goes on too long.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorloom.jit import inline, kernel
from factorloom.simd import LANES, Pointer, observe, pointers, publish

_SPINS = 400_000  # some tenths of a millisecond
_CHUNK = 1024  # states


class Shared(NamedTuple):
    beliefs: Floats
    prior: Floats
    sums: Floats  # (n_strands, n_states)
    spans: Ints  # (n_strands, 2) the states that each strand adds to
    stages: Ints  # (n_threads, LANES) a cache line each: how many meetings the thread has reached
    changes: Floats  # (n_threads, 2) its own largest, and that of all
    broken: Ints  # (1,)


class _AbandonedError(Exception):
    """Another thread failed, and will say why."""


def prepare(beliefs: Floats, prior: Floats, spans: list[tuple[int, int]], n_threads: int) -> Shared:
    sums, stages = np.zeros((len(spans), len(prior))), np.zeros((n_threads, LANES), np.int64)
    changes, broken = np.zeros((n_threads, 2)), np.zeros(1, np.int64)
    return Shared(beliefs, prior, sums, np.array(spans), stages, changes, broken)


@contextmanager
def taking_part(shared: Shared) -> Iterator[None]:
    """If a thread fails, or is interrupted, let the others go."""
    try:
        yield
    except _AbandonedError:
        pass
    except BaseException:
        shared.broken[0] = 1
        raise


def end_round(shared: Shared, thread: int, change: float) -> float:
    """Return the largest change of any thread, once the new beliefs are complete."""
    stage = int(shared.stages[thread, 0])
    while (largest := _advance(shared, thread, stage, change)) < 0:
        if shared.broken[0]:
            raise _AbandonedError
        time.sleep(1e-5)
    return largest


@inline
def _all_reach(stages: Pointer, n_threads: int, stage: int) -> bool:
    arrived = 0
    for _ in range(_SPINS):
        arrived += observe(stages + arrived * LANES) >= stage
        if arrived == n_threads:
            return True
    return False


@kernel
def _advance(shared: Shared, thread: int, stage: int, change: float) -> float:
    """Go on from wherever the thread got to; return -1 if it has to wait longer."""
    stages, n_threads, changes = pointers(shared.stages), len(shared.stages), shared.changes
    own = stages + thread * LANES
    if own[0] == stage:
        changes[thread, 0] = change
        publish(own, stage + 1)
    if own[0] == stage + 1:
        if not _all_reach(stages, n_threads, stage + 1):
            return -1.0
        changes[thread, 1] = 0.0
        for other in range(n_threads):
            changes[thread, 1] = max(changes[thread, 1], changes[other, 0])
        n = len(shared.prior)
        for first in range(n * thread // n_threads, n * (thread + 1) // n_threads, _CHUNK):
            _collect(shared, first, min(first + _CHUNK, n * (thread + 1) // n_threads))
        publish(own, stage + 2)
    return changes[thread, 1] if _all_reach(stages, n_threads, stage + 2) else -1.0


@inline
def _collect(shared: Shared, first: int, stop: int) -> None:
    """Set the beliefs of some states to the prior plus the strands' sums, and clear those."""
    beliefs, prior = pointers(shared.beliefs), pointers(shared.prior)
    for k in range(first, stop):
        beliefs[k] = prior[k]
    for s in range(len(shared.sums)):
        sums = pointers(shared.sums) + s * len(shared.prior)
        for k in range(max(first, shared.spans[s, 0]), min(stop, shared.spans[s, 1])):
            beliefs[k] += sums[k]
            sums[k] = 0.0

"""The arithmetic of messages, on runs of numbers.

Messages are logs. Sum-product contracts them as probabilities (LINEAR), which is fast, and does so
again as logs (LOG) if anything came near underflow. Max-product needs only MAX.

A run holds the states of one factor or, if it is `wide`, each state of LANES factors in turn.
"""

import math

from factorloom.jit import inline, subroutine
from factorloom.simd import (
    LANES,
    Pointer,
    Vector,
    absolute,
    any_lane,
    exp,
    first_lane,
    lane_max,
    lane_sum,
    load,
    load_first,
    log,
    maximum,
    splat,
    store,
    store_first,
)

LINEAR, MAX, LOG = range(3)
NEVER = -math.inf
LOWEST = -1e250  # of a finite log: around a loop, one may double in size every round
TINY = 1e-270  # a probability above this has lost nothing that matters to underflow


@inline
def zero(ring: int) -> float:
    return 0.0 if ring == LINEAR else NEVER


@inline
def times(ring: int, a: Vector, b: Vector) -> Vector:
    return a * b if ring == LINEAR else a + b


@inline
def plus(ring: int, a: Vector, b: Vector) -> Vector:
    if ring == LINEAR:
        return a + b
    if ring == MAX:
        return maximum(a, b)
    return maximum(a, b) + log(1.0 + exp(0.0 - absolute(a - b)))


@inline
def across(ring: int, values: Vector) -> float:
    """Add up the lanes."""
    if ring == LINEAR:
        return lane_sum(values)
    top = lane_max(values)
    return top if ring == MAX else top + first_lane(log(splat(lane_sum(exp(values - top)))))


@inline
def part(run: Pointer, n: int, wide: bool) -> Vector:
    """Load the next logs of a run of which `n` are left."""
    return load(run) if wide else load_first(run, n, NEVER)


@inline
def put(run: Pointer, n: int, wide: bool, values: Vector) -> None:
    if wide:
        store(run, values)
    else:
        store_first(run, n, values)


@inline
def peak(tops: Vector, wide: bool) -> Vector:
    """Turn running maxima into each factor's own. It is finite, so subtracting it is safe."""
    return maximum(tops if wide else splat(lane_max(tops)), LOWEST)


@subroutine
def total(ring: int, logs: Pointer, n: int) -> float:
    """Return the log of the sum, or under MAX the largest."""
    tops = splat(NEVER)
    for k in range(0, n, LANES):
        tops = maximum(tops, load_first(logs + k, n - k, NEVER))
    top = lane_max(tops)
    if ring == MAX:
        return top
    sums = splat(0.0)
    for k in range(0, n, LANES):
        sums = sums + exp(load_first(logs + k, n - k, NEVER) - top)
    return top + first_lane(log(splat(lane_sum(sums))))


@inline
def combine(result: Pointer, a: Pointer, b: Pointer, n: int) -> None:
    for k in range(0, n, LANES):
        store_first(result + k, n - k, load(a + k) + load(b + k))


@subroutine
def normalise(ring: int, logs: Pointer, n: int) -> float:
    """Subtract the total, and return it."""
    log_total = total(ring, logs, n)
    for k in range(0, n, LANES):
        store_first(logs + k, n - k, load(logs + k) - max(log_total, LOWEST))
    return log_total


@inline
def fill(run: Pointer, n: int, value: float) -> None:
    for k in range(0, n, LANES):
        store_first(run + k, n - k, value)


@inline
def exponentiate(result: Pointer, logs: Pointer, n: int) -> None:
    for k in range(0, n, LANES):
        store(result + k, exp(load(logs + k)))


@inline
def take_logs(values: Pointer, cavities: Pointer, n: int, wide: bool) -> bool:
    """Take logs in place. Return whether every state that is still possible was above TINY."""
    lost = splat(0.0) > 1.0
    for k in range(0, n, LANES):
        value = load(values + k)
        lost = lost | ((value < TINY) & (part(cavities + k, n - k, wide) > NEVER))
        store(values + k, log(value))
    return not any_lane(lost)

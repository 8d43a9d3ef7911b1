"""The messages of structured factors, in time linear in their size."""

import math

from factorgraph.bp.semiring import LINEAR, MAX, NEVER, fill, plus, times, zero
from factorgraph.bp.wiring import AND, AT_MOST_ONE, OR
from factorloom.jit import inline, subroutine
from factorloom.simd import LANES, Pointer, load, splat, store


@inline
def logical(ring: int, kind: int, arity: int, incoming: Pointer, outgoing: Pointer) -> None:
    """Forward-backward over "none true so far" and "some true so far", on wide runs."""
    # AND is OR with true and false exchanged.
    false, true = (LANES, 0) if kind == AND else (0, LANES)
    has_child = kind in (OR, AND)
    nothing, one = splat(zero(ring)), splat(1.0 if ring == LINEAR else 0.0)
    end = 2 * LANES * (arity - has_child)
    none, some = one, nothing
    for k in range(0, end, 2 * LANES):
        store(outgoing + k, none)
        store(outgoing + (k + LANES), some)
        no, yes = load(incoming + (k + false)), load(incoming + (k + true))
        either = plus(ring, no, yes) if has_child else no
        some = plus(ring, times(ring, some, either), times(ring, none, yes))
        none = times(ring, none, no)
    after_none, after_some = one if kind == AT_MOST_ONE else nothing, one
    if has_child:
        store(outgoing + (end + false), none)
        store(outgoing + (end + true), some)
        after_none, after_some = load(incoming + (end + false)), load(incoming + (end + true))
    for k in range(end - 2 * LANES, -1, -2 * LANES):
        none, some = load(outgoing + k), load(outgoing + (k + LANES))
        if_no = plus(ring, times(ring, none, after_none), times(ring, some, after_some))
        if_yes = times(ring, plus(ring, none, some) if has_child else none, after_some)
        store(outgoing + (k + false), if_no)
        store(outgoing + (k + true), if_yes)
        no, yes = load(incoming + (k + false)), load(incoming + (k + true))
        after_none = plus(ring, times(ring, no, after_none), times(ring, yes, after_some))
        after_some = times(ring, after_some, plus(ring, no, yes) if has_child else no)


@subroutine
def _add(ring: int, a: float, b: float) -> float:
    top = max(a, b)
    if ring == MAX or min(a, b) == NEVER:
        return top
    return top + math.log1p(math.exp(-abs(a - b)))


@subroutine
def potts(ring: int, strength: float, size: int, incoming: Pointer, outgoing: Pointer) -> None:
    """The other states' mass is a prefix plus a suffix, as a subtraction would lose it."""
    for side in range(2):
        source, target = incoming + side * size, outgoing + (1 - side) * size
        before = after = NEVER
        for k in range(size):
            target[k] = before
            before = _add(ring, before, source[k])
        for k in range(size - 1, -1, -1):
            target[k] = _add(ring, _add(ring, target[k], after), source[k] + strength)
            after = _add(ring, after, source[k])


@subroutine
def configuration_scores(
    listed: Pointer, scores: Pointer, sizes: Pointer, arity: int, incoming: Pointer, joint: Pointer
) -> None:
    """Score each configuration with its incoming messages. `listed` starts with their number."""
    for c in range(listed[0]):
        joint[c], start = scores[c], 0
        for a in range(arity):
            joint[c] += incoming[start + listed[1 + c * arity + a]]
            start += sizes[a]


@subroutine
def configurations(
    ring: int,
    listed: Pointer,
    joint: Pointer,
    sizes: Pointer,
    arity: int,
    incoming: Pointer,
    outgoing: Pointer,
) -> None:
    start = 0
    for a in range(arity):
        fill(outgoing + start, sizes[a], NEVER)
        for c in range(listed[0]):
            if joint[c] > NEVER:
                k = start + listed[1 + c * arity + a]
                outgoing[k] = _add(ring, outgoing[k], joint[c] - incoming[k])
        start += sizes[a]

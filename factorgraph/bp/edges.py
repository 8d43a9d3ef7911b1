"""What happens along an edge: a cavity comes in, and a new message is committed.

A variable's cavity for a factor is its belief less that factor's message. Once a state is
impossible it stays so, in the cavity and in every message to it, as Hugin has 0/0 = 0.
"""

from factorgraph.bp.semiring import LOWEST, NEVER, part, peak, put
from factorloom.jit import inline
from factorloom.simd import LANES, Pointer, Vector, absolute, maximum, splat, where

NEGLIGIBLE = -50.0  # log belief, below the likeliest state's


@inline
def receive(cavity: Pointer, belief: Pointer, message: Pointer, n: int, wide: bool) -> Vector:
    """Write the cavity with its peak at 0, and return how far it was shifted."""
    tops = splat(NEVER)
    for k in range(0, n, LANES):
        old = part(message + k, n - k, wide)
        values = where(old > NEVER, part(belief + k, n - k, wide) - old, NEVER)
        put(cavity + k, n - k, wide, values)
        tops = maximum(tops, values)
    top = peak(tops, wide)
    for k in range(0, n, LANES):
        put(cavity + k, n - k, wide, part(cavity + k, n - k, wide) - top)
    return top


@inline
def commit(
    message: Pointer, new: Pointer, cavity: Pointer, n: int, wide: bool, damping: float, track: bool
) -> Vector:
    """Normalise and damp a new message; zeros pass undamped. If tracking, return the change.

    A negligible state that is getting less likely still doesn't count as changing: under hard
    constraints it may go on for ever.
    """
    tops = beliefs = change = splat(NEVER)
    for k in range(0, n, LANES):
        incoming = part(cavity + k, n - k, wide)
        tops = maximum(tops, where(incoming > NEVER, part(new + k, n - k, wide), NEVER))
        if track:
            beliefs = maximum(beliefs, incoming + part(message + k, n - k, wide))
    top, negligible = peak(tops, wide), peak(beliefs, wide) + NEGLIGIBLE
    for k in range(0, n, LANES):
        incoming, old = part(cavity + k, n - k, wide), part(message + k, n - k, wide)
        values = part(new + k, n - k, wide)
        possible = (incoming > NEVER) & (values > NEVER)
        values = where(possible, maximum(values - top, LOWEST), NEVER)
        if track:
            step = where(incoming + old < negligible, values - old, absolute(values - old))
            change = maximum(step, change)
        put(message + k, n - k, wide, where(possible, values + damping * (old - values), NEVER))
    return maximum(change, 0.0)

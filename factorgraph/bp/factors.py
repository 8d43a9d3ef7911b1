"""The messages and marginals of one factor, given its cavities."""

from typing import NamedTuple

from factorgraph.bp import structures
from factorgraph.bp.semiring import (
    LINEAR,
    LOG,
    MAX,
    NEVER,
    combine,
    exponentiate,
    take_logs,
    total,
)
from factorgraph.bp.tables import contract, outer_products
from factorgraph.bp.wiring import CONFIGURATIONS, POTTS, TABLE, Wiring
from factorloom.jit import inline, subroutine
from factorloom.simd import LANES, Pointer, exp, load, store, store_first


class Tables(NamedTuple):
    ring: int  # LOG for sum-product, or MAX
    scores: Pointer
    linear: Pointer  # exp(score - peak), for sum-product
    peaks: Pointer  # of each table, at its start


@inline
def extent(wiring: Wiring, f: int) -> tuple[Pointer, int, int]:
    """Return the sizes of a factor's variables, how many they are, and their sum."""
    first, stop = wiring.edge_bounds[f], wiring.edge_bounds[f + 1]
    n = wiring.message_bounds[stop] - wiring.message_bounds[first]
    return wiring.sizes + first, stop - first, n


@subroutine
def send(
    wiring: Wiring, tables: Tables, f: int, cavities: Pointer, outgoing: Pointer, stack: Pointer
) -> float:
    """Write a factor's log messages, less the offset that is returned. No cavity is above 0."""
    sizes, arity, n = extent(wiring, f)
    kind, ring, start = wiring.kinds[f], tables.ring, wiring.score_starts[f]
    scores = tables.scores + start
    if kind == TABLE:
        if ring == MAX:
            contract(MAX, False, scores, sizes, arity, cavities, outgoing, n, stack)
            return 0.0
        exponentiate(stack, cavities, n)
        linear, rest = tables.linear + start, stack + (n + LANES)
        contract(LINEAR, False, linear, sizes, arity, stack, outgoing, n, rest)
        if take_logs(outgoing, cavities, n, False):
            return tables.peaks[start]
        contract(LOG, False, scores, sizes, arity, cavities, outgoing, n, stack)
    elif kind == POTTS:
        structures.potts(ring, scores[0], sizes[0], cavities, outgoing)
    elif kind == CONFIGURATIONS:
        listed = wiring.lists + wiring.list_starts[f]
        structures.configuration_scores(listed, scores, sizes, arity, cavities, stack)
        structures.configurations(ring, listed, stack, sizes, arity, cavities, outgoing)
    else:
        for k in range(n):
            store(stack + k * LANES, cavities[k])
        structures.logical(ring, kind, arity, stack, stack + n * LANES)
        for k in range(n):
            outgoing[k] = stack[(n + k) * LANES]
    return 0.0


@inline
def log_mass(ring: int, cavity: Pointer, message: Pointer, size: int, stack: Pointer) -> float:
    """Return the total of a factor under all its cavities, from any one of its edges."""
    combine(stack, cavity, message, size)
    return total(ring, stack, size)


@subroutine
def add_marginals(
    wiring: Wiring,
    tables: Tables,
    f: int,
    cavities: Pointer,
    shift: float,
    result: Pointer,
    stack: Pointer,
) -> None:
    """Add exp(score + cavities + shift) for each entry, or parameter, of the factor."""
    sizes, arity, n = extent(wiring, f)
    kind, scores, joint = wiring.kinds[f], tables.scores + wiring.score_starts[f], stack
    if kind == TABLE:
        joint, length = outer_products(MAX, False, sizes, arity, cavities + n, stack)
        combine(joint, joint, scores, length)
    elif kind == POTTS:
        joint[0] = scores[0] + log_mass(LOG, cavities, cavities + sizes[0], sizes[0], stack)
    elif kind == CONFIGURATIONS:
        listed = wiring.lists + wiring.list_starts[f]
        structures.configuration_scores(listed, scores, sizes, arity, cavities, joint)
    length = wiring.n_entries[f] if NEVER < shift < -NEVER else 0
    for k in range(0, length, LANES):
        store_first(result + k, length - k, load(result + k) + exp(load(joint + k) + shift))

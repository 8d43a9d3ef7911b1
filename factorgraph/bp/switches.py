"""The messages of a switch: all the gates of one selector, as one factor.

With normalised cavities, let Z_s be the mass of the gates that state s opens, and q_s the
selector's cavity. The selector gets Z_s. A variable gets the sum over s of q_s Z_s times its
message from the gates of s, which is 1 if none of them has it.
"""

import math
from typing import NamedTuple

from factorgraph.bp.factors import Tables, log_mass, send
from factorgraph.bp.semiring import MAX, NEVER, combine, fill, normalise, plus, total
from factorgraph.bp.wiring import TABLE, Wiring
from factorloom.jit import inline, pasted, subroutine
from factorloom.simd import LANES, Pointer, exp, load, splat, store, store_first

N_RUNS = 6


class Work(NamedTuple):
    """Scratch memory. The first three are laid out like a factor's messages."""

    cavities: Pointer
    outgoing: Pointer
    gated: Pointer  # what the gates of one state say to each variable
    gate_cavities: Pointer
    gate_outgoing: Pointer
    changes: Pointer  # of each edge
    stack: Pointer


@inline
def divide(scratch: Pointer, width: int) -> Work:
    return Work(
        scratch,
        scratch + width,
        scratch + 2 * width,
        scratch + 3 * width,
        scratch + 4 * width,
        scratch + 5 * width,
        scratch + N_RUNS * width,
    )


@inline
def place(wiring: Wiring, f: int, e: int) -> int:
    """Return where an edge's message lies among those of its factor."""
    return wiring.message_bounds[e] - wiring.message_bounds[wiring.edge_bounds[f]]


@inline
def is_unary(wiring: Wiring, g: int) -> bool:
    return wiring.kinds[g] == TABLE and wiring.edge_bounds[g + 1] == wiring.edge_bounds[g] + 1


@inline
def case_end(wiring: Wiring, f: int, first: int) -> int:
    """Return the end of the run of gates that the same state opens."""
    stop, gates = first + 1, wiring.gates
    while stop < gates.bounds[f + 1] and gates.opening[stop] == gates.opening[first]:
        stop += 1
    return stop


@subroutine
def gate_cavities(wiring: Wiring, ring: int, f: int, g: int, work: Work) -> float:
    """Write a gate's cavities, its state's unary gates included; return their shift."""
    shift = 0.0
    for e in range(wiring.edge_bounds[g], wiring.edge_bounds[g + 1]):
        at, cavity = (
            place(wiring, f, wiring.gates.hosts[e]),
            work.gate_cavities + place(wiring, g, e),
        )
        combine(cavity, work.cavities + at, work.gated + at, wiring.sizes[e])
        shift += normalise(MAX, cavity, wiring.sizes[e])
    return shift


@inline
def pass_on(wiring: Wiring, f: int, g: int, messages: Pointer, work: Work) -> None:
    for e in range(wiring.edge_bounds[g], wiring.edge_bounds[g + 1]):
        gated = work.gated + place(wiring, f, wiring.gates.hosts[e])
        combine(gated, gated, messages + place(wiring, g, e), wiring.sizes[e])


@pasted
def send_switch(wiring: Wiring, tables: Tables, f: int, work: Work) -> float:
    """Write the switch's log messages; return the offset of the selector's."""
    ring, gates, cavities, outgoing = tables.ring, wiring.gates, work.cavities, work.outgoing
    selector, offset = wiring.edge_bounds[f], 0.0
    fill(outgoing, wiring.sizes[selector], 0.0)
    for e in range(selector + 1, wiring.edge_bounds[f + 1]):
        at, size = place(wiring, f, e), wiring.sizes[e]
        offset += normalise(ring, cavities + at, size)
        fill(outgoing + at, size, NEVER)
        fill(work.gated + at, size, 0.0)

    stop = gates.bounds[f]
    while stop < gates.bounds[f + 1]:
        first, stop = stop, case_end(wiring, f, stop)
        state = gates.opening[first]
        if cavities[state] == NEVER:
            continue
        for g in range(first, stop):
            e = wiring.edge_bounds[g]
            if is_unary(wiring, g):
                pass_on(wiring, f, g, tables.scores + wiring.score_starts[g], work)
                if gates.closes[e]:
                    at, size = place(wiring, f, gates.hosts[e]), wiring.sizes[e]
                    outgoing[state] += log_mass(
                        ring, cavities + at, work.gated + at, size, work.stack
                    )
            else:
                inward, outward = work.gate_cavities, work.gate_outgoing
                outgoing[state] += gate_cavities(wiring, ring, f, g, work)
                outgoing[state] += send(wiring, tables, g, inward, outward, work.stack)
                outgoing[state] += log_mass(ring, inward, outward, wiring.sizes[e], work.stack)
                pass_on(wiring, f, g, outward, work)
        weight = cavities[state] + outgoing[state]
        for e in range(wiring.edge_bounds[first], wiring.edge_bounds[stop]):
            if gates.closes[e]:
                at, size = place(wiring, f, gates.hosts[e]), wiring.sizes[e]
                gated, target = work.gated + at, outgoing + at
                if weight > NEVER:
                    scale = weight - log_mass(ring, cavities + at, gated, size, work.stack)
                    for k in range(0, size, LANES):
                        both = plus(ring, load(target + k), load(gated + k) + scale)
                        store_first(target + k, size - k, both)
                fill(gated, size, 0.0)
    _add_closed_states(wiring, ring, f, work)
    return offset


@subroutine
def _add_closed_states(wiring: Wiring, ring: int, f: int, work: Work) -> None:
    """Add to each variable's message the mass of the states whose gates don't have it."""
    gates, selector = wiring.gates, wiring.edge_bounds[f]
    n_states, weights, shares = wiring.sizes[selector], work.gate_cavities, work.gate_outgoing
    combine(weights, work.cavities, work.outgoing, n_states)
    top, whole = total(MAX, weights, n_states), total(ring, weights, n_states)
    for k in range(0, n_states, LANES):
        store(shares + k, exp(load(weights + k) - whole))
    for e in range(selector + 1, wiring.edge_bounds[f + 1]):
        share, has_top = 0.0, False
        for k in range(gates.state_bounds[e], gates.state_bounds[e + 1]):
            share += shares[gates.states[k]]
            has_top |= weights[gates.states[k]] == top
        if has_top:  # Then a subtraction could lose all that is left.
            combine(work.stack, work.cavities, work.outgoing, n_states)
            for k in range(gates.state_bounds[e], gates.state_bounds[e + 1]):
                work.stack[gates.states[k]] = NEVER
            rest = total(ring, work.stack, n_states)
        else:
            rest = top if ring == MAX else whole + math.log1p(-share)
        target, size = work.outgoing + place(wiring, f, e), wiring.sizes[e]
        for k in range(0, size, LANES):
            store_first(target + k, size - k, plus(ring, load(target + k), splat(rest)))

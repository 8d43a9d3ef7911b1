"""Message passing one factor at a time, which serves every kind of factor and every schedule."""

from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.bp.edges import commit, receive
from factorgraph.bp.factors import Tables, send
from factorgraph.bp.semiring import LOG, MAX, NEVER, combine, total
from factorgraph.bp.switches import N_RUNS, Work, divide, place, send_switch
from factorgraph.bp.wiring import SWITCH, TABLE, Neighbours, Wiring, wire
from factorgraph.layout import Potentials
from factorloom.jit import inline, kernel, pasted
from factorloom.simd import LANES, exp, first_lane, lane_max, load, pointers, store_first, where


class Network(NamedTuple):
    """The state of message passing, with LANES of slack after each array."""

    wiring: Wiring
    tables: Tables
    messages: Floats
    beliefs: Floats  # (n_states,) the prior plus all the messages to each state
    scratch: Floats


class Step(NamedTuple):
    damping: float = 0.0
    track: bool = False  # whether to measure the change


def new_network(
    potentials: Potentials, ring: int, beliefs: Floats, left_out: frozenset[int] = frozenset()
) -> Network:
    wiring = potentials.layout.derived(wire, left_out)
    tables = potentials.derived(_tables, ring, left_out)
    scratch = np.empty(N_RUNS * wiring.width + wiring.depth)
    return Network(wiring, tables, np.zeros(wiring.n_messages + LANES), beliefs, scratch)


def _tables(potentials: Potentials, ring: int, left_out: frozenset[int]) -> Tables:
    scores = potentials.scores
    if ring == MAX:
        return Tables(ring, scores, scores, scores)
    tables = Tables(LOG, scores, np.empty_like(scores), np.empty_like(scores))
    _exponentiate(potentials.layout.derived(wire, left_out), tables, np.zeros(len(scores), bool))
    return tables


@kernel
def _exponentiate(wiring: Wiring, tables: Tables, done: Ints) -> None:
    scores, linear = pointers(tables.scores), pointers(tables.linear)
    for f in range(len(wiring.kinds)):
        start, n = wiring.score_starts[f], wiring.n_entries[f]
        if wiring.kinds[f] == TABLE and not done[start]:
            done[start] = True
            tables.peaks[start] = top = total(MAX, scores + start, n)
            for k in range(start, start + n, LANES):
                store_first(linear + k, start + n - k, exp(load(scores + k) - top))


@inline
def receive_all(network: Network, f: int, work: Work) -> float:
    """Write the factor's cavities, and return the sum of their shifts."""
    wiring, shift = network.wiring, 0.0
    for e in range(wiring.edge_bounds[f], wiring.edge_bounds[f + 1]):
        belief = network.beliefs + wiring.first_states[e]
        cavity, message = (
            work.cavities + place(wiring, f, e),
            network.messages + wiring.message_bounds[e],
        )
        shift += first_lane(receive(cavity, belief, message, wiring.sizes[e], False))
    return shift


@pasted
def send_all(network: Network, f: int, work: Work) -> float:
    """Write the factor's new messages, and return the offset of the first."""
    if network.wiring.kinds[f] == SWITCH:
        return send_switch(network.wiring, network.tables, f, work)
    return send(network.wiring, network.tables, f, work.cavities, work.outgoing, work.stack)


@pasted
def update(network: Network, f: int, sums: Floats, in_place: bool, step: Step) -> float:
    """Renew a factor's messages and add them to `sums`, in place of the old ones if so asked."""
    wiring, work, largest = network.wiring, divide(network.scratch, network.wiring.width), 0.0
    receive_all(network, f, work)
    send_all(network, f, work)
    for e in range(wiring.edge_bounds[f], wiring.edge_bounds[f + 1]):
        at, size = place(wiring, f, e), wiring.sizes[e]
        message, belief = network.messages + wiring.message_bounds[e], sums + wiring.first_states[e]
        for k in range(0, size if in_place else 0, LANES):
            old = load(message + k)
            store_first(belief + k, size - k, where(old > NEVER, load(belief + k) - old, NEVER))
        new, cavity = work.outgoing + at, work.cavities + at
        change = lane_max(commit(message, new, cavity, size, False, step.damping, step.track))
        combine(belief, belief, message, size)
        work.changes[e - wiring.edge_bounds[f]] = change
        largest = max(largest, change)
    return largest


@kernel
def sweep(network: Network, order: Ints, sums: Floats, in_place: bool, step: Step) -> float:
    """Update the factors in the given order, and return the largest change."""
    state, largest = pointers(network), 0.0
    for k in range(len(order)):
        largest = max(largest, update(state, order[k], pointers(sums), in_place, step))
    return largest


@kernel
def sweep_by_residual(network: Network, around: Neighbours, heap: Floats, step: Step) -> float:
    """Update the factors of the variable whose messages changed most, over and over.

    `heap` is a tournament tree with a leaf for each variable. One call does about as much work
    as a sweep, and returns the largest change that is still to be passed on.
    """
    state, wiring, n_leaves = pointers(network), pointers(network.wiring), len(heap) // 2
    changes, budget = divide(state.scratch, wiring.width).changes, wiring.n_factors
    while budget > 0 and heap[1] > 0:
        node = 1
        while node < n_leaves:
            node = 2 * node + (heap[2 * node + 1] > heap[2 * node])
        _set_leaf(heap, node, 0.0)
        for k in range(around.bounds[node - n_leaves], around.bounds[node - n_leaves + 1]):
            f, budget = around.factors[k], budget - 1
            update(state, f, state.beliefs, k >= 0, step)
            for e in range(wiring.edge_bounds[f], wiring.edge_bounds[f + 1]):
                leaf, change = n_leaves + wiring.variables[e], changes[e - wiring.edge_bounds[f]]
                if change > heap[leaf]:
                    _set_leaf(heap, leaf, change)
    return heap[1]


@inline
def _set_leaf(heap: Floats, node: int, value: float) -> None:
    heap[node] = value
    while node > 1:
        node //= 2
        heap[node] = max(heap[2 * node], heap[2 * node + 1])

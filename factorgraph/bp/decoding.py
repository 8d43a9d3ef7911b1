"""A joint assignment from max-product's messages that stays consistent under ties.

Factors are visited breadth first. Each fixes its free variables at a best configuration given
those already fixed, and the neighbours hear of it before their turn. On a forest that is exact.
"""

import numpy as np

from factorgraph.arrays import Ints
from factorgraph.bp.semiring import MAX, NEVER, combine, fill, total
from factorgraph.bp.sweeps import Network, Step, receive_all, send_all, update
from factorgraph.bp.switches import Work, divide, place
from factorgraph.bp.wiring import Neighbours
from factorloom.jit import kernel, pasted
from factorloom.simd import Pointer, pointers

TIE = 1e-9
_MAX_TOLD_ARITY = 16  # Telling a larger factor of each choice would take quadratic time.


@kernel
def decode(network: Network, around: Neighbours, assignment: Ints) -> None:
    """Improve on `assignment`, which stands where no state is left. Spoils the messages."""
    state = pointers(network)
    wiring, work = state.wiring, divide(state.scratch, state.wiring.width)
    queue, seen = np.zeros(wiring.n_factors, np.int64), np.zeros(wiring.n_factors, np.int64)
    fixed, choices = np.zeros(len(assignment), np.int64), np.zeros(wiring.width, np.int64)
    head = tail = 0
    for root in range(wiring.n_factors):
        if not seen[root]:
            seen[root], queue[tail], tail = 1, root, tail + 1
        while head < tail:
            f, head = queue[head], head + 1
            first, stop = wiring.edge_bounds[f], wiring.edge_bounds[f + 1]
            for e in range(first, stop):
                choices[e - first] = (
                    assignment[wiring.variables[e]] if fixed[wiring.variables[e]] else -1
                )
            _choose(state, f, work, pointers(choices))
            for e in range(first, stop):
                v, belief = wiring.variables[e], state.beliefs + wiring.first_states[e]
                if fixed[v]:
                    continue
                fixed[v] = 1
                if choices[e - first] >= 0:
                    assignment[v] = choices[e - first]
                fill(belief, wiring.sizes[e], NEVER)
                belief[assignment[v]] = 0.0
                for k in range(around.bounds[v], around.bounds[v + 1]):
                    g = around.factors[k]
                    if not seen[g]:
                        seen[g], queue[tail], tail = 1, g, tail + 1
                    if (
                        g != f
                        and wiring.edge_bounds[g + 1] - wiring.edge_bounds[g] <= _MAX_TOLD_ARITY
                    ):
                        update(state, g, state.beliefs, g != f, Step(0.0, g == f))


@pasted
def _choose(network: Network, f: int, work: Work, choices: Pointer) -> None:
    """Fill in the choices that are -1, unless no configuration is possible.

    Guesses are tried in batches that double while they keep the factor's best score, so that a
    factor with thousands of ties needs few passes.
    """
    wiring, first = network.wiring, network.wiring.edge_bounds[f]
    arity = wiring.edge_bounds[f + 1] - first
    best, settled, batch, tried = NEVER, 0, 1, 0
    while True:
        score = _best_given(network, f, work, choices)
        if tried > 1 and score < best - TIE:
            for a in range(settled, arity):
                choices[a] = -1 if choices[a] < -1 else choices[a]
            batch, tried = tried // 2, 0
            continue
        if score == NEVER:
            return
        best, tried = score, 0
        for a in range(settled, arity):
            choices[a] = -2 - choices[a] if choices[a] < -1 else choices[a]
        while settled < arity and choices[settled] >= 0:
            settled += 1
        if settled == arity:
            return
        for a in range(settled, arity):
            if choices[a] == -1 and tried < batch:
                at, likeliest = place(wiring, f, first + a), 0
                combine(work.stack, work.cavities + at, work.outgoing + at, wiring.sizes[first + a])
                for k in range(1, wiring.sizes[first + a]):
                    likeliest = k if work.stack[k] > work.stack[likeliest] else likeliest
                choices[a], tried = -2 - likeliest, tried + 1  # coded as a guess
        batch *= 2


@pasted
def _best_given(network: Network, f: int, work: Work, choices: Pointer) -> float:
    wiring, first = network.wiring, network.wiring.edge_bounds[f]
    receive_all(network, f, work)
    for e in range(first, wiring.edge_bounds[f + 1]):
        choice, cavity = choices[e - first], work.cavities + place(wiring, f, e)
        if choice != -1:
            k = choice if choice >= 0 else -2 - choice
            kept = cavity[k]
            fill(cavity, wiring.sizes[e], NEVER)
            cavity[k] = kept
    offset = send_all(network, f, work)
    combine(work.stack, work.cavities, work.outgoing, wiring.sizes[first])
    return offset + total(MAX, work.stack, wiring.sizes[first])

"""One chain of Gibbs sampling.

Every factor is a table whose index is linear in its variables' states, so a chain keeps each
factor's current index and a change of state is one addition. For a logical factor the index
counts true variables, and for Potts it is the difference of the states.
"""

import math
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorloom.jit import inline, kernel, subroutine
from factorloom.simd import Pointer, keep_alive, pointers

NEVER = -math.inf


class Field(NamedTuple):
    state_starts: Ints
    scores: Floats
    origins: Ints  # of each factor: its index when all its variables are in state 0
    selectors: Ints  # of each factor: the variable that gates it, or -1
    opening: Ints
    bounds: Ints  # variable v has the edges bounds[v]:bounds[v + 1]
    factors: Ints  # of each edge
    strides: Ints
    hard_bounds: Ints  # into hard_scopes: the variables of each factor that forbids something
    hard_scopes: Ints
    has_child: Ints  # of each of those: whether its last variable follows from the others


class Chain(NamedTuple):
    prior: Floats
    states: Ints
    indices: Ints
    counts: Floats  # (n_states,) how often each state was taken
    beliefs: Floats  # (n_states,) the sum of its conditional probabilities


@inline
def _move(field: Field, chain: Chain, v: int, state: int) -> None:
    change, chain.states[v] = state - chain.states[v], state
    for e in range(field.bounds[v], field.bounds[v + 1] if change else 0):
        chain.indices[field.factors[e]] += change * field.strides[e]


@subroutine
def _conditional(field: Field, chain: Chain, v: int, floor: float, logs: Pointer) -> int:
    """Write the log score of each of v's states, with no factor's below `floor`."""
    first, size = field.state_starts[v], field.state_starts[v + 1] - field.state_starts[v]
    for s in range(size):
        logs[s] = chain.prior[first + s]
    for e in range(field.bounds[v], field.bounds[v + 1]):
        f, stride = field.factors[e], field.strides[e]
        selector, scores = (
            field.selectors[f],
            field.scores + (chain.indices[f] - stride * chain.states[v]),
        )
        if selector == v:
            logs[field.opening[f]] += scores[0] if scores[0] > NEVER else floor
        elif selector < 0 or chain.states[selector] == field.opening[f]:
            for s in range(size):
                logs[s] += scores[s * stride] if scores[s * stride] > NEVER else floor
    return size


@inline
def _pick(logs: Pointer, size: int, heat: float, uniform: float) -> int:
    """Turn the logs into probabilities, and draw one."""
    top, total, chosen = NEVER, 0.0, 0
    for s in range(size):
        top = max(top, logs[s])
    for s in range(size):
        logs[s] = math.exp((logs[s] - top) / heat) if logs[s] < top else 1.0
        total += logs[s]
    for s in range(size):
        logs[s] /= total
        if uniform >= 0 and logs[s] > 0:
            chosen, uniform = s, uniform - logs[s]
    return chosen


@subroutine
def _pair_move(
    field: Field,
    chain: Chain,
    u: int,
    v: int,
    floor: float,
    heat: float,
    logs: Pointer,
    dice: Pointer,
) -> None:
    """Propose other states for two variables at once, which can cross a hard constraint."""
    starts, old_u, old_v = field.state_starts, chain.states[u], chain.states[v]
    new_u = int(dice[0] * (starts[u + 1] - starts[u]))
    new_v = int(dice[1] * (starts[v + 1] - starts[v]))
    if new_u == old_u or new_v == old_v:
        return
    # Forbidden configurations on the way are counted apart, by two floors that differ by 1.
    gain = broken = 0.0
    for w, old, new in ((u, old_u, new_u), (v, old_v, new_v)):
        _conditional(field, chain, w, 0.0, logs)
        step = logs[new] - logs[old]
        _conditional(field, chain, w, -1.0, logs)
        gain, broken = gain + step, broken + step - (logs[new] - logs[old])
        _move(field, chain, w, new)
    if not abs(broken) < 0.5:
        gain += floor * broken
    if not gain / heat > math.log(dice[2]):
        _move(field, chain, u, old_u)
        _move(field, chain, v, old_v)


@kernel
def run(
    arrays: Field, own: Chain, floors: Floats, heats: Floats, rng: np.random.Generator, kept: Ints
) -> None:
    """Run one sweep for each floor and temperature, keeping evenly spaced states in `kept`."""
    field, chain, n_variables = pointers(arrays), pointers(own), len(own.states)
    numbers, uniforms = np.zeros(len(own.prior)), np.zeros(3)
    logs, dice = pointers(numbers), pointers(uniforms)
    for t in range(len(floors)):
        for v in range(n_variables):
            size = _conditional(field, chain, v, floors[t], logs)
            _move(field, chain, v, _pick(logs, size, heats[t], rng.random()))
            chain.counts[field.state_starts[v] + chain.states[v]] += 1
            for s in range(size):
                chain.beliefs[field.state_starts[v] + s] += logs[s]
        for h in range(len(arrays.has_child)):
            scope = field.hard_scopes + field.hard_bounds[h]
            arity = field.hard_bounds[h + 1] - field.hard_bounds[h]
            for a in range(arity - 1):
                b = arity - 1 if field.has_child[h] else a + 1 + int(rng.random() * (arity - 1 - a))
                dice[0], dice[1], dice[2] = rng.random(), rng.random(), rng.random()
                _pair_move(field, chain, scope[a], scope[b], floors[t], heats[t], logs, dice)
        row = t * len(kept) // len(floors)
        for v in range(n_variables if len(kept) else 0):
            kept[row, v] = chain.states[v]
    keep_alive(numbers, uniforms)

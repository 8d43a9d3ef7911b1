"""What is read off the final messages: beliefs, the Bethe log Z and factor marginals."""

import math

from factorgraph.arrays import Floats, Ints
from factorgraph.bp.factors import add_marginals, log_mass, send
from factorgraph.bp.semiring import LOG, NEVER, combine, exponentiate, fill, normalise, total
from factorgraph.bp.sweeps import Network, receive_all, send_all
from factorgraph.bp.switches import Work, case_end, divide, gate_cavities, is_unary, pass_on, place
from factorgraph.bp.wiring import SWITCH
from factorloom.jit import kernel, pasted
from factorloom.simd import LANES, Pointer, exp, load, pointers, store_first


@kernel
def normalise_beliefs(ring: int, beliefs: Floats, state_starts: Ints, marginals: Floats) -> float:
    """Normalise each variable's log beliefs in place, and return the sum of their totals.

    `marginals` gets their exponentials.
    """
    logs, values, starts = pointers(beliefs), pointers(marginals), pointers(state_starts)
    n, log_z = len(state_starts) - 1, 0.0
    for v in range(n):
        top = NEVER
        for k in range(starts[v], starts[v + 1]):
            top = max(top, logs[k])
        for k in range(starts[v], starts[v + 1]):
            logs[k] -= top
        log_z += top
    exponentiate(values, logs, starts[n])
    for v in range(n if ring == LOG else 0):
        mass = 0.0
        for k in range(starts[v], starts[v + 1]):
            mass += values[k]
        shift = math.log(mass)
        for k in range(starts[v], starts[v + 1]):
            logs[k], values[k] = logs[k] - shift, values[k] / mass
        log_z += shift
    return log_z


@kernel
def read_factors(network: Network, starts: Ints, marginals: Floats) -> float:
    """Return the factors' part of the Bethe log Z, given normalised beliefs.

    That is the sum over factors of log sum_x factor(x) prod_v belief_v(x_v) / message_v(x_v).
    Unless `marginals` is empty, each factor's are added to it from `starts[f]` on.
    """
    state, result = pointers(network), pointers(marginals)
    wiring, work, log_z = state.wiring, divide(state.scratch, state.wiring.width), 0.0
    for f in range(wiring.n_factors):
        log_z += receive_all(state, f, work)
        mass = send_all(state, f, work)
        size = wiring.sizes[wiring.edge_bounds[f]]
        mass += log_mass(LOG, work.cavities, work.outgoing, size, work.stack)
        log_z += mass
        if len(marginals) == 0 or mass == NEVER:
            continue
        if wiring.kinds[f] == SWITCH:
            _add_gate_marginals(state, f, work, pointers(starts), result)
        else:
            target = result + starts[f]
            add_marginals(wiring, state.tables, f, work.cavities, -mass, target, work.stack)
    return log_z


@pasted
def _add_gate_marginals(
    network: Network, f: int, work: Work, starts: Pointer, result: Pointer
) -> None:
    """Add each gate's marginals given that it is open, times the probability that it is."""
    wiring, tables, gates, weights = (
        network.wiring,
        network.tables,
        network.wiring.gates,
        work.changes,
    )
    n_states = wiring.sizes[wiring.edge_bounds[f]]
    combine(weights, work.cavities, work.outgoing, n_states)
    normalise(LOG, weights, n_states)
    stop = gates.bounds[f]
    while stop < gates.bounds[f + 1]:
        first, stop = stop, case_end(wiring, f, stop)
        weight = weights[gates.opening[first]]
        if weight == NEVER:
            continue
        for g in range(first, stop):
            if is_unary(wiring, g):
                pass_on(wiring, f, g, tables.scores + wiring.score_starts[g], work)
                continue
            inward, outward = work.gate_cavities, work.gate_outgoing
            gate_cavities(wiring, LOG, f, g, work)
            mass = send(wiring, tables, g, inward, outward, work.stack)
            mass += log_mass(LOG, inward, outward, wiring.sizes[wiring.edge_bounds[g]], work.stack)
            add_marginals(wiring, tables, g, inward, weight - mass, result + starts[g], work.stack)
            pass_on(wiring, f, g, outward, work)
        for g in range(first, stop):
            if is_unary(wiring, g):
                e, target = wiring.edge_bounds[g], result + starts[g]
                at, size = place(wiring, f, gates.hosts[e]), wiring.sizes[e]
                combine(work.stack, work.cavities + at, work.gated + at, size)
                shift = weight - total(LOG, work.stack, size)
                for k in range(0, size, LANES):
                    both = load(target + k) + exp(load(work.stack + k) + shift)
                    store_first(target + k, size - k, both)
        for e in range(wiring.edge_bounds[first], wiring.edge_bounds[stop]):
            fill(work.gated + place(wiring, f, gates.hosts[e]), wiring.sizes[e], 0.0)

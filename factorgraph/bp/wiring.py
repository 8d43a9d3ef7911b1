"""A graph's factors, one by one, in the flat arrays that the kernels walk.

An edge is a factor with one variable of its scope, and has a message. All the gates of one
selector become one factor, a switch: on their own they would form short cycles through the
variables that they share. Factors are numbered plain ones first, then switches, then gates.
"""

from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Ints, joined, offsets, ranges
from factorgraph.factors import Factors
from factorgraph.layout import Layout
from factorgraph.structured import And, AtMostOne, Configurations, ExactlyOne, Or, Potts
from factorloom.jit import kernel
from factorloom.simd import LANES

TABLE, OR, AND, EXACTLY_ONE, AT_MOST_ONE, POTTS, CONFIGURATIONS, SWITCH = range(8)
KINDS = {
    type(None): TABLE,
    Or: OR,
    And: AND,
    ExactlyOne: EXACTLY_ONE,
    AtMostOne: AT_MOST_ONE,
    Potts: POTTS,
    Configurations: CONFIGURATIONS,
}
_NONE = np.zeros(0, np.int64)


class Gates(NamedTuple):
    """Indexed by the numbers of factors and of edges."""

    bounds: Ints = _NONE  # a switch's gates are bounds[f]:bounds[f + 1], by state and then arity
    opening: Ints = _NONE  # of a gate: the state of the selector that opens it, from 0
    hosts: Ints = _NONE  # of a gate's edge: the switch's edge to the same variable
    closes: Ints = _NONE  # of a gate's edge: 1 if no later gate of that state has its variable
    state_bounds: Ints = _NONE  # of a switch's edge, into `states`
    states: Ints = _NONE  # of the selector, whose gates have that edge's variable


class Wiring(NamedTuple):
    n_factors: int  # that send messages, so not counting gates
    n_messages: int  # numbers in all their messages
    width: int  # at least the numbers in one factor's messages
    depth: int  # of the stack that any factor needs
    kinds: Ints
    score_starts: Ints
    entry_starts: Ints  # like score_starts, if no table were shared
    n_entries: Ints
    list_starts: Ints  # into `lists`
    edge_bounds: Ints  # factor f has the edges edge_bounds[f]:edge_bounds[f + 1]
    variables: Ints  # of each edge
    sizes: Ints
    first_states: Ints
    message_bounds: Ints
    lists: Ints  # for each block of Configurations, their number and then their states
    gates: Gates


def wire(layout: Layout, left_out: frozenset[int]) -> Wiring:
    """Wire every block but the unary ones and those left out."""
    chosen = [k for k, b in enumerate(layout.blocks) if not b.is_unary and k not in left_out]
    chosen.sort(key=lambda k: layout.blocks[k].gate is not None)
    blocks = [layout.blocks[k] for k in chosen]
    lists = [_listed(block) for block in blocks]
    rows = zip(chosen, blocks, offsets([len(listed) for listed in lists]), strict=False)
    entry_starts = layout.entry_starts
    columns = [_describe(b, layout.score_starts[k], entry_starts[k], at) for k, b, at in rows]
    factors = np.concatenate(columns, axis=1) if columns else np.zeros((6, 0), np.int64)
    variables = joined([block.scope for block in blocks])
    opening = joined([block.gate for block in blocks if block.gate is not None])
    gates = Gates()
    if len(opening):
        factors, variables, gates = _with_switches(layout, factors, variables, opening)
    arities, kinds, score_starts, starts, n_entries, list_starts = np.ascontiguousarray(factors)
    edge_bounds, sizes = offsets(arities), layout.sizes[variables]
    message_bounds = offsets(sizes)
    factor_bounds = message_bounds[edge_bounds]
    n_factors = len(kinds) - len(opening)
    width = int(np.diff(factor_bounds).max(initial=0)) + LANES
    return Wiring(
        n_factors,
        int(factor_bounds[n_factors]),
        width,
        int((arities * (n_entries + 4 * LANES)).max(initial=0)) + 2 * width,
        kinds,
        score_starts,
        starts,
        n_entries,
        list_starts,
        edge_bounds,
        variables,
        sizes,
        layout.state_starts[variables],
        message_bounds,
        joined(lists),
        gates,
    )


def whole_wiring(layout: Layout) -> Wiring:
    return layout.derived(wire, frozenset())


def _listed(block: Factors) -> Ints:
    if not isinstance(block.structure, Configurations):
        return _NONE
    return np.append(len(block.structure.allowed), block.structure.allowed)


def _describe(block: Factors, score_start: int, entry_start: int, list_start: int) -> Ints:
    columns = np.empty((6, len(block)), np.int64)
    columns[0], columns[1], columns[5] = block.arity, KINDS[type(block.structure)], list_start
    columns[2], columns[3] = score_start + block.score_starts(), entry_start + block.entry_starts()
    columns[4] = block.table_size if block.bounds is None else np.diff(block.bounds)
    return columns


def _with_switches(
    layout: Layout, factors: Ints, variables: Ints, opening: Ints
) -> tuple[Ints, Ints, Gates]:
    """Sort the gates, which come last, by their switch, and put the switches before them."""
    n_plain, n_variables = factors.shape[1] - len(opening), layout.n_variables
    arities = factors[0, n_plain:]
    n_plain_edges = len(variables) - int(arities.sum())
    members, bounds = variables[n_plain_edges:], offsets(arities)
    simple = (arities == 1) & (factors[1, n_plain:] == TABLE)
    slots = np.unique(opening.repeat(arities) * n_variables + members, return_inverse=True)[1]
    layers = _layers(bounds, slots, simple)
    keys, switches = np.unique(layers * n_variables + layout.owners(opening), return_inverse=True)
    selectors = keys % n_variables

    order = np.lexsort((~simple, opening, switches))
    arities, switches = arities[order], switches[order]
    opening = opening[order] - layout.state_starts[selectors[switches]]
    members = members[ranges(bounds[order], arities)]
    # A switch's scope is its selector, coded here as 0, and then each variable of its gates.
    codes = np.arange(len(keys)) * (n_variables + 1)
    codes, hosts = np.unique(
        np.concatenate([codes, codes[switches].repeat(arities) + members + 1]), return_inverse=True
    )
    owners, scopes = np.divmod(codes, n_variables + 1)
    scopes = np.where(scopes == 0, selectors[owners], scopes - 1)
    hosts = hosts[len(keys) :]
    edge_states, n_states = opening.repeat(arities), int(opening.max()) + 1
    closing = len(hosts) - 1 - np.unique((hosts * n_states + edge_states)[::-1], True)[1]

    described = np.zeros((6, len(keys)), np.int64)
    described[0], described[1] = np.bincount(owners), SWITCH
    first_gate, first_gate_edge = n_plain + len(keys), n_plain_edges + len(scopes)
    gates = Gates(
        _after(n_plain, first_gate + offsets(np.bincount(switches))),
        _after(first_gate, opening),
        _after(first_gate_edge, n_plain_edges + hosts),
        _after(first_gate_edge, np.bincount(closing, minlength=len(hosts))),
        _after(n_plain_edges, offsets(np.bincount(hosts[closing], minlength=len(scopes)))),
        edge_states[closing],
    )
    factors = np.hstack([factors[:, :n_plain], described, factors[:, n_plain + order]])
    return factors, np.concatenate([variables[:n_plain_edges], scopes, members]), gates


def _after(n_unused: int, values: Ints) -> Ints:
    return np.concatenate([np.zeros(n_unused, np.int64), values])


@kernel
def _layers(bounds: Ints, slots: Ints, simple: Ints) -> Ints:
    """Part the gates of a state so that only one-variable tables overlap within a layer."""
    layers, free = np.zeros(len(simple), np.int64), np.zeros(len(slots), np.int64)
    for g in range(len(simple)):
        if not simple[g]:
            for e in range(bounds[g], bounds[g + 1]):
                layers[g] = max(layers[g], free[slots[e]])
            for e in range(bounds[g], bounds[g + 1]):
                free[slots[e]] = layers[g] + 1
    return layers


class Neighbours(NamedTuple):
    bounds: Ints  # (n_variables + 1,)
    factors: Ints


def neighbours(layout: Layout) -> Neighbours:
    """Return the factors of each variable."""
    wiring = whole_wiring(layout)
    bounds = wiring.edge_bounds[: wiring.n_factors + 1]
    variables = wiring.variables[: bounds[-1]]
    owners = np.arange(wiring.n_factors).repeat(np.diff(bounds))
    degrees = np.bincount(variables, minlength=layout.n_variables)
    return Neighbours(offsets(degrees), owners[variables.argsort(kind="stable")])


def forest_order(layout: Layout) -> Ints | None:
    """Return the factors from the leaves to the roots and back, or None if there is a cycle."""
    plain = [block for block in layout.blocks if block.gate is None]
    if sum(len(block) * (block.arity - 1) for block in plain) >= max(layout.n_variables, 1):
        return None
    wiring = whole_wiring(layout)
    bounds = wiring.edge_bounds[: wiring.n_factors + 1]
    order = _peel(bounds, wiring.variables, layout.n_variables)
    return np.concatenate([order, order[-2::-1]]) if len(order) == wiring.n_factors else None


@kernel
def _peel(bounds: Ints, variables: Ints, n_variables: int) -> Ints:
    """Remove leaves while there are any. The XOR of a node's neighbours names its last one."""
    n_nodes = n_variables + len(bounds) - 1
    degrees, others = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    for f in range(len(bounds) - 1):
        degrees[n_variables + f] = bounds[f + 1] - bounds[f]
        for e in range(bounds[f], bounds[f + 1]):
            degrees[variables[e]] += 1
            others[variables[e]] ^= n_variables + f
            others[n_variables + f] ^= variables[e]
    order, n_peeled = np.zeros(len(bounds), np.int64), 0
    for node in range(n_nodes):
        while degrees[node] == 1:
            parent, degrees[node] = others[node], 0
            degrees[parent] -= 1
            others[parent] ^= node
            if node >= n_variables or degrees[parent] == 0:
                order[n_peeled] = max(node, parent) - n_variables
                n_peeled += 1
            node = parent
    return order[:n_peeled]

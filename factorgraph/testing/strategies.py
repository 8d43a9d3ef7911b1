"""Hypothesis strategies. They shrink towards few binary variables, small scopes and zero scores."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from factorgraph.graph import FactorGraph

try:
    from hypothesis import strategies as st
except ImportError:
    raise ImportError("factorgraph.testing needs Hypothesis: pip install hypothesis") from None


@dataclass
class Model:
    """A graph as plain lists, so that a failing case prints as code that rebuilds it."""

    sizes: list[int]
    factors: list[tuple[list[int], Any]]  # each a scope, and its log scores as nested lists

    @cached_property
    def graph(self) -> FactorGraph:
        """Variable k is named str(k)."""
        graph = FactorGraph()
        variables = [graph.variables(str(v), size) for v, size in enumerate(self.sizes)]
        for scope, table in self.factors:
            graph.add([variables[v] for v in scope], table)
        return graph


def scores(limit: float = 5.0, *, zeros: bool = True) -> st.SearchStrategy[float]:
    """Log scores within ±limit: small integers, which tie, any floats and, with `zeros`, -inf."""
    integers = st.integers(-int(min(limit, 2)), int(min(limit, 2))).map(float)
    finite = integers | st.floats(-limit, limit)
    if not zeros:
        return finite
    return st.tuples(finite, st.integers(0, 7)).map(lambda p: -math.inf if p[1] == 7 else p[0])


@st.composite
def trees(
    draw: st.DrawFn,
    *,
    max_variables: int = 7,
    max_states: int = 3,
    max_arity: int = 3,
    values: st.SearchStrategy[float] | None = None,
) -> Model:
    """Graphs with no cycle, connected or not, on which belief propagation is exact."""
    sizes = draw(_sizes(1, max_variables, max_states))
    scopes, n_placed = [], 1
    while n_placed < len(sizes):
        n_new = draw(st.integers(1, max(min(max_arity - 1, len(sizes) - n_placed), 1)))
        parent = draw(st.none() | st.integers(0, n_placed - 1) | st.just(n_placed - 1))
        known = [] if parent is None or max_arity < 2 else [parent]
        scopes.append(draw(st.permutations([*known, *range(n_placed, n_placed + n_new)])))
        n_placed += n_new
    return _filled(draw, sizes, scopes, values)


@st.composite
def loopy_graphs(
    draw: st.DrawFn,
    *,
    max_variables: int = 7,
    max_states: int = 3,
    max_arity: int = 3,
    max_factors: int = 10,
    values: st.SearchStrategy[float] | None = None,
) -> Model:
    """Graphs with at least one cycle."""
    sizes = draw(_sizes(3, max(max_variables, 3), max_states))
    length = draw(st.integers(3, max(min(len(sizes), max_factors), 3)))
    cycle = [[v, (v + 1) % length] for v in range(length)]
    scope = st.lists(st.integers(0, len(sizes) - 1), min_size=1, max_size=max_arity, unique=True)
    others = draw(st.lists(scope, max_size=max(max_factors - length, 0)))
    return _filled(draw, sizes, cycle + others, values)


@st.composite
def evidence(draw: st.DrawFn, graph: FactorGraph | Model, *, masks: bool = True) -> dict[Any, Any]:
    """Labels, and masks of allowed states, for some variables. It may be impossible."""
    graph = graph.graph if isinstance(graph, Model) else graph
    keys: list[Any] = [key for n in graph for key in (graph[n].ravel() if graph[n].ndim else [n])]
    chosen = draw(st.lists(st.sampled_from(keys), unique=True, max_size=4)) if keys else []
    observed = {}
    for key in chosen:
        size = int(graph.layout().find(key).n_states)
        mask = st.lists(st.booleans(), min_size=size, max_size=size).filter(any)
        observed[key] = draw(st.integers(0, size - 1) | (mask if masks else st.nothing()))
    return observed


def _sizes(fewest: int, most: int, max_states: int) -> st.SearchStrategy[list[int]]:
    size = st.sampled_from([*range(2, max_states + 1), 1])
    return st.lists(size, min_size=fewest, max_size=most)


def _filled(draw: st.DrawFn, sizes: list[int], scopes: list[list[int]], values: Any) -> Model:
    unary = draw(st.lists(st.integers(0, len(sizes) - 1).map(lambda v: [v]), max_size=len(sizes)))
    factors = []
    for scope in scopes + unary:
        shape = [sizes[v] for v in scope]
        n = math.prod(shape)
        entries = draw(st.lists(scores() if values is None else values, min_size=n, max_size=n))
        factors.append((scope, np.reshape(entries, shape).tolist()))
    return Model(sizes, factors)

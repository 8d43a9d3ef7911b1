"""A graph as files hold it: named variables, and one table of potentials a factor."""

from collections import defaultdict
from typing import NamedTuple, Self

import numpy as np

from factorgraph.arrays import Floats
from factorgraph.graph import FactorGraph, WeightValues
from factorgraph.tables import full_tables

MAX_STATES = 2**24  # of all the variables of a file
MAX_ARITY = 60  # NumPy has 64 axes
_LOG_RANGE = 708  # of a float64 that has all its digits
_SUM_TOLERANCE = 1e-6


class Network(NamedTuple):
    names: list[str]
    states: list[list[str] | int]  # their names, or only their number
    scopes: list[list[int]]
    tables: list[Floats]  # not logs; one axis a variable of the scope

    @property
    def sizes(self) -> list[int]:
        return [states if isinstance(states, int) else len(states) for states in self.states]

    def state_names(self, variable: int) -> list[str]:
        states = self.states[variable]
        return [str(k) for k in range(states)] if isinstance(states, int) else states

    def to_graph(self) -> FactorGraph:
        graph = FactorGraph()
        for name, states in zip(self.names, self.states, strict=True):
            graph.variables(name, states)
        with np.errstate(divide="ignore"):
            graph.add_tables(self.scopes, [np.log(table) for table in self.tables])
        graph.potentials()  # A file's graph is complete, so it can be laid out at once.
        return graph

    @classmethod
    def of(cls, graph: FactorGraph, weights: WeightValues | None = None) -> Self:
        potentials, network = graph.potentials(weights), cls(*named_variables(graph), [], [])
        for index in range(len(potentials.layout.blocks)):
            for _, scopes, scores in full_tables(potentials, index):
                if (abs(scores[scores > -np.inf]) > _LOG_RANGE).any():
                    raise ValueError(
                        f"it holds potentials, not logs, and a score beyond ±{_LOG_RANGE} has "
                        "none in floating point."
                    )
                network.scopes.extend(scopes.tolist())
                network.tables.extend(np.exp(scores))
        return network

    def conditionals(self) -> list[tuple[list[int], Floats]]:
        """Return each variable's parents and table, itself last, if this is a Bayesian network.

        A variable that is in only one table, which sums to 1 along it, is a leaf: peel it off.
        """
        holders, found = defaultdict(set), {}
        for f, scope in enumerate(self.scopes):
            for v in scope:
                holders[v].add(f)
        pending = list(range(len(self.names)))
        while pending:
            if len(holders[v := pending.pop()]) == 1:
                (f,) = holders[v]
                table = np.moveaxis(self.tables[f], self.scopes[f].index(v), -1)
                if abs(table.sum(axis=-1) - 1).max() < _SUM_TOLERANCE:
                    found[v] = [u for u in self.scopes[f] if u != v], table
                    for u in self.scopes[f]:
                        holders[u].remove(f)
                        pending.append(u)
        for v, name in enumerate(self.names):
            if v not in found:
                raise ValueError(
                    f"it holds only Bayesian networks, and {name!r} is not the child of "
                    "exactly one table that sums to 1, without cycles. .uai and .fg hold any graph."
                )
        return [found[v] for v in range(len(self.names))]


def named_variables(graph: FactorGraph) -> tuple[list[str], list[list[str] | int]]:
    """Return the name, such as "x[3,4]", and the states of every single variable."""
    names: list[str] = []
    states: list[list[str] | int] = []
    for array in map(graph.__getitem__, graph):
        names += [array.declaration.label(v) for v in array.ids.ravel().tolist()]
        counts = np.broadcast_to(array.n_states, array.shape).ravel().tolist()
        states += [[*array.declaration.names] if array.declaration.names else n for n in counts]
    if len(set(names)) < len(names):
        raise ValueError("a variable has the name of an element of an array, such as x[0].")
    return names, states


def numbers(values: Floats) -> str:
    """Write potentials to 15 digits, which drops the noise of going through logs."""
    return " ".join(f"{value:.15g}" for value in values.ravel().tolist())

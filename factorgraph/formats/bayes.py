"""A Bayesian network as its readers collect it, and the checks that they share."""

import graphlib
import math
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Shape
from factorgraph.formats.network import MAX_ARITY, Network
from factorgraph.formats.scanner import FormatError
from factorgraph.tables import MAX_ENTRIES

_ROUNDING = 0.06  # that a row of probabilities may be off by


class Definitions(NamedTuple):
    states: dict[str, list[str]]
    tables: dict[str, tuple[list[str], Floats]]  # by child: the parents, and the child's axis last

    def declare(self, name: str, states: list[str]) -> None:
        """This and the next two raise a ValueError to which the reader adds the place."""
        if name in self.states:
            raise ValueError(f"the variable {name!r} is declared twice")
        if not states or len(set(states)) < len(states):
            raise ValueError(f"{name!r} needs at least one state, and no state twice")
        self.states[name] = states

    def shape(self, scope: list[str]) -> Shape:
        for name in scope:
            if name not in self.states:
                raise ValueError(f"the variable {name!r} is not declared")
        if not scope or len(set(scope)) < len(scope):
            raise ValueError("a table needs at least one variable, and no variable twice")
        shape = tuple(len(self.states[name]) for name in scope)
        if math.prod(shape) > MAX_ENTRIES or len(shape) > MAX_ARITY:
            raise ValueError(f"a table may have {MAX_ENTRIES:,} entries and {MAX_ARITY} axes")
        return shape

    def define(self, child: str, parents: list[str], values: Floats) -> None:
        """Rows are scaled to sum to 1, as files round them, or hold counts."""
        shape = self.shape([*parents, child])
        if child in self.tables:
            raise ValueError(f"{child!r} has two tables")
        if values.size != math.prod(shape):
            raise ValueError(
                f"the table of {child!r} needs {math.prod(shape)} numbers, not {values.size}"
            )
        with np.errstate(over="ignore"):
            totals = values.reshape(shape).sum(axis=-1, keepdims=True)
        if not ((totals > 0) & (totals < np.inf)).all():
            raise ValueError(f"a row of the table of {child!r} is missing, or can't sum to 1")
        if abs(totals - 1).max() > _ROUNDING and values.max() < 1:
            worst = totals.flat[abs(totals - 1).argmax()]
            raise ValueError(f"a row of the table of {child!r} sums to {worst:.6g}, not to 1")
        self.tables[child] = parents, values.reshape(shape) / totals

    def network(self) -> Network:
        if not self.states:
            raise FormatError("line 1: the file declares no variable.")
        for name in self.states:
            if name not in self.tables:
                raise FormatError(f"at its end: {name!r} has no table; the file may be cut short.")
        try:
            graphlib.TopologicalSorter({v: table[0] for v, table in self.tables.items()}).prepare()
        except graphlib.CycleError as error:
            raise FormatError(f"at {error.args[1][0]!r}: its parents form a cycle.") from None
        numbers = {name: v for v, name in enumerate(self.states)}
        scopes = [[numbers[u] for u in (*parents, v)] for v, (parents, _) in self.tables.items()]
        tables = [table for _, table in self.tables.values()]
        return Network([*self.states], [*self.states.values()], scopes, tables)

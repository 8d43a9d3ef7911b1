"""Inference by writing out the whole joint table. It shares no kernel with the other methods."""

from dataclasses import dataclass

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.errors import ImpossibleEvidenceError, TooLargeError
from factorgraph.evidence import Evidence, allowed_states
from factorgraph.graph import FactorGraph, WeightValues
from factorgraph.inference import Method, Problem, Solution, Task
from factorgraph.tables import full_tables

MAX_ASSIGNMENTS = 2**24


def log_joint(
    graph: FactorGraph, evidence: Evidence | None = None, weights: WeightValues | None = None
) -> Floats:
    """Return every assignment's log score, with one axis a variable, in the order declared."""
    potentials = graph.potentials(weights)
    return _log_joint(Problem.given(potentials, allowed_states(potentials.layout, evidence or {})))


def _log_joint(problem: Problem) -> Floats:
    layout = problem.potentials.layout
    if (n := layout.sizes.prod(dtype=float)) > MAX_ASSIGNMENTS or layout.n_variables > 60:
        raise TooLargeError(f"The graph has {n:.3g} assignments; the limit is {MAX_ASSIGNMENTS:,}.")
    states, total = np.indices(layout.sizes.tolist(), sparse=True), np.zeros(layout.sizes)
    for v, own in enumerate(states):
        total += problem.prior[layout.state_starts[v] + own]
    for index, block in enumerate(layout.blocks):
        for _, scopes, tables in () if block.is_unary else full_tables(problem.potentials, index):
            for scope, table in zip(scopes, tables, strict=True):
                total += table[tuple(states[v] for v in scope)]
    return total


@dataclass(frozen=True)
class Enumeration(Method):
    """The oracle, as a method: `graph.infer(evidence, Enumeration())`."""

    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        return _Enumerated(problem)


class _Enumerated(Solution):
    exact = True

    def __init__(self, problem: Problem) -> None:
        self.problem, self._logs = problem, _log_joint(problem)
        self._top = self._logs.max()
        if self._top == -np.inf:
            raise ImpossibleEvidenceError
        self._weights = np.exp(self._logs - self._top)
        self._axes = set(range(self._logs.ndim))

    def log_z(self) -> float:
        return float(self._top + np.log(self._weights.sum()))

    def joint(self, variables: Ints) -> Floats:
        table = (
            self._weights.sum(axis=tuple(self._axes - {*variables.tolist()})) / self._weights.sum()
        )
        return table.transpose(variables.argsort().argsort())

    def marginals(self) -> Floats:
        return np.concatenate([[], *(self.joint(np.array([v])) for v in sorted(self._axes))])

    def max_marginals(self) -> Floats:
        tops = (self._logs.max(axis=tuple(self._axes - {v})) for v in sorted(self._axes))
        return np.concatenate([[], *tops]) - self._top

    def assignment(self) -> Ints:
        return np.array(np.unravel_index(self._logs.argmax(), self._logs.shape), np.int64)

    def factor_marginals(self, index: int) -> Floats:
        layout = self.problem.potentials.layout
        assignments = np.indices(self._logs.shape).reshape(layout.n_variables, -1).T
        return layout.count_entries(index, assignments, self._weights.ravel())

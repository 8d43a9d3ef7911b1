"""The answer of belief propagation, read off its messages as it is asked for."""

from functools import cached_property

import numpy as np

from factorgraph.arrays import Floats, Ints, segment_argmax
from factorgraph.bp.decoding import TIE, decode
from factorgraph.bp.readout import normalise_beliefs, read_factors
from factorgraph.bp.schedules import Schedule
from factorgraph.bp.sweeps import Network, new_network
from factorgraph.bp.wiring import neighbours
from factorgraph.errors import ImpossibleEvidenceError
from factorgraph.inference import Problem, Solution
from factorgraph.layout import SLACK


class Beliefs(Solution):
    def __init__(self, problem: Problem, ring: int, schedule: Schedule, exact: bool) -> None:
        self.problem, self.exact = problem, exact
        self._ring, self._schedule, self._layout = ring, schedule, problem.potentials.layout
        self._beliefs, self._marginals = schedule.beliefs, np.empty_like(schedule.beliefs)
        self._variables_log_z = normalise_beliefs(
            ring, self._beliefs, self._layout.state_starts, self._marginals
        )
        self._factors_log_z: float | None = None
        if not self._variables_log_z > -np.inf:
            raise ImpossibleEvidenceError

    @cached_property
    def messages(self) -> Floats:
        return self._schedule.messages()

    def _network(self) -> Network:
        network = new_network(self.problem.potentials, self._ring, self._beliefs)
        return network._replace(messages=self.messages)

    def marginals(self) -> Floats:
        return self._marginals[: self._layout.n_states]

    def max_marginals(self) -> Floats:
        return self._beliefs[: self._layout.n_states]

    def _read(self, marginals: Floats, *, tied: bool) -> Floats:
        network = self._network()
        starts = network.wiring.score_starts if tied else network.wiring.entry_starts
        self._factors_log_z = read_factors(network, starts, marginals)
        if not self._factors_log_z > -np.inf:
            raise ImpossibleEvidenceError
        return marginals

    def log_z(self) -> float:
        if self._factors_log_z is None:
            self._read(np.zeros(0), tied=True)
        return self._variables_log_z + (self._factors_log_z or 0.0)

    def gradient(self) -> Floats:
        return self._read(self.unary_gradient(), tied=True)

    @cached_property
    def _entry_marginals(self) -> Floats:
        n_entries = self._layout.entry_starts[-1]
        return self._read(np.zeros(n_entries + SLACK), tied=False)

    def factor_marginals(self, index: int) -> Floats:
        start, stop = self._layout.entry_starts[index : index + 2]
        return self._entry_marginals[start:stop]

    @cached_property
    def _assignment(self) -> Ints:
        likeliest = segment_argmax(self.max_marginals(), self._layout.state_starts)
        tied = np.count_nonzero(self.max_marginals() > -TIE) > len(likeliest)
        if self.exact and not tied:
            return likeliest
        log_score = self.problem.potentials.log_score
        if self.converged and not tied and log_score(likeliest) > -np.inf:
            return likeliest
        network, decoded = self._network(), likeliest.copy()
        copy = network._replace(messages=network.messages.copy(), beliefs=network.beliefs.copy())
        decode(copy, self._layout.derived(neighbours), decoded)
        return max(decoded, likeliest, key=log_score)

    def assignment(self) -> Ints:
        return self._assignment

    @cached_property
    def _junction_tree(self) -> Solution:
        from factorgraph.exact.method import Exact

        return Exact().solve(self.problem, "mar")

    def joint(self, variables: Ints) -> Floats:
        return self._junction_tree.joint(variables) if self.exact else super().joint(variables)

    def sample(self, n: int, rng: np.random.Generator) -> Ints:
        return self._junction_tree.sample(n, rng) if self.exact else super().sample(n, rng)

"""The result of inference, whatever the method."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np

from factorgraph.arrays import Floats, Ints, joined, offsets, segment_argmax
from factorgraph.errors import ConvergenceWarning
from factorgraph.factors import Factors
from factorgraph.inference import Method, Solution, Task
from factorgraph.layout import Layout
from factorgraph.variables import Variables

Key = Variables | str


class Posterior:
    """The distribution of a graph's variables given evidence. It is immutable.

    The task only says what is worked out first: a MAP posterior that is asked for marginals, or
    a marginal one that is asked for its assignment, runs its method once more to get them.
    """

    def __init__(self, method: Method, task: Task, solution: Solution) -> None:
        self._method = method
        self._task = task
        self._solution = solution
        self._layout = solution.problem.potentials.layout

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError("A posterior is immutable.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        quality = (
            "exact" if self.exact else f"approximate, {'not ' * (not self.converged)}converged"
        )
        return f"<Posterior of {self._layout.n_variables:,} variables, {quality}>"

    @property
    def exact(self) -> bool:
        return self._solution.exact

    @property
    def converged(self) -> bool:
        return self._solution.converged

    @property
    def n_iter(self) -> int:
        return self._solution.n_iter

    @property
    def log_z(self) -> float:
        """The log of the total weight of the assignments that the evidence allows."""
        return self._solved("mar").log_z()

    @cached_property
    def log_score(self) -> float:
        """The sum of all factors' scores at the MAP assignment."""
        return self._solution.problem.potentials.log_score(self._solved("map").assignment())

    def marginals(self, variables: Key) -> Floats:
        """Return P(state) with shape `(*variables.shape, n_states)`, or flat if they are ragged."""
        return self._layout.find(variables).pick(self._solved("mar").marginals())

    def decode(self, variables: Key, *, names: bool = False) -> Any:
        """Return each variable's likeliest state; under the MAP task, its state in the assignment.

        The likeliest states need not make up the likeliest assignment, nor even a possible one.
        """
        if self._task == "map":
            return self.assignment(variables, names=names)
        variables = self._layout.find(variables)
        marginals = self.marginals(variables)
        if variables.ragged:
            best = segment_argmax(marginals, offsets(variables.n_states)).reshape(variables.shape)
        else:
            best = marginals.argmax(axis=-1)
        return _labels(variables, best, names)

    def assignment(self, variables: Key, *, names: bool = False) -> Any:
        """Return each variable's state in the jointly likeliest (MAP) assignment."""
        variables = self._layout.find(variables)
        return _labels(variables, self._solved("map").assignment()[variables.ids], names)

    def max_marginals(self, variables: Key) -> Floats:
        """Return, for each state, how far the best log score falls if the state is forced."""
        return self._layout.find(variables).pick(self._solved("map").max_marginals())

    def factor_marginals(self, factors: Factors) -> Floats:
        """Return the probability of each entry of each table, for factors that `add` returned.

        This is d log Z / d score. So a gated factor's entries sum to the probability that its gate
        is open, and a structured factor has one number for each of its parameters.
        """
        index, solution = self._layout.index(factors), self._solved("mar")
        if factors.is_unary:
            flat = solution.marginals()[self._layout.unary_states(factors)]
        elif factors.n_entries:
            flat = solution.factor_marginals(index).copy()
        else:
            flat = np.zeros(0)
        if factors.table_shape is None:
            return flat
        return flat.reshape(factors.shape + factors.table_shape)

    def joint(self, *variables: Key) -> Floats:
        """Return the exact joint distribution of a few variables, with one axis for each."""
        ids = joined([self._layout.find(key).ids for key in variables])
        if len(np.unique(ids)) < len(ids):
            raise ValueError("A variable appears twice among those of the joint distribution.")
        return self._solved("mar").joint(ids)

    def sample(self, n: int = 1, *, random_state: Any = None) -> "Samples":
        """Draw `n` joint samples. Index the result with variables, or their name."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise ValueError(f"The number of samples must be a non-negative integer, not {n!r}.")
        states = self._solved("mar").sample(int(n), np.random.default_rng(random_state))
        return Samples(self._layout, states)

    def r_hat(self, variables: Key) -> Floats:
        """Return each variable's R-hat under a sampling method: near 1 if its chains agree."""
        return self._solution.r_hat()[self._layout.find(variables).ids]

    def _solved(self, task: Task) -> Solution:
        return self._solution if task == self._task else self._other_solution

    @cached_property
    def _other_solution(self) -> Solution:
        other: Task = "map" if self._task == "mar" else "mar"
        solution = self._method.solve(self._solution.problem, other)
        if solution.warning:
            warnings.warn(solution.warning, ConvergenceWarning, stacklevel=5)
        return solution


class Samples:
    """Joint samples: `samples[x]` holds state indices of shape `(len(samples), *x.shape)`."""

    def __init__(self, layout: Layout, states: Ints) -> None:
        self._layout = layout
        self._states = states

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, variables: Key) -> Ints:
        return self._states.take(self._layout.find(variables).ids, axis=1)


def _labels(variables: Variables, states: Any, names: bool) -> Any:
    labels = np.array(variables.state_names)[states] if names else np.asarray(states)
    return labels if variables.ndim else labels.item()

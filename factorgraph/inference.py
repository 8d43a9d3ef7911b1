"""What an inference method is given, and what it hands back."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple, Self

import numpy as np

from factorgraph.arrays import Floats, Ints, Mask
from factorgraph.layout import Potentials

Task = Literal["mar", "map"]


class Problem(NamedTuple):
    """Potentials under evidence. `prior` stands in for all the blocks that are `is_unary`."""

    potentials: Potentials
    prior: Floats  # (n_states,) log scores, -inf where the evidence rules a state out
    threads: int | None = None  # set by a caller that has spread its own work over the cores

    @classmethod
    def given(cls, potentials: Potentials, allowed: Mask | None) -> Self:
        unary = potentials.unary
        return cls(potentials, unary if allowed is None else np.where(allowed, unary, -np.inf))


class Solution:
    """A method's answer, in the flat arrays of the layout. Subclasses may compute it lazily."""

    problem: Problem
    exact: bool
    converged: bool = True
    n_iter: int = 0
    warning: str | None = None  # why the caller should be warned that it didn't converge

    def marginals(self) -> Floats:
        """Return P(state) for each state."""
        raise self._lacks("marginals")

    def log_z(self) -> float:
        raise self._lacks("log Z")

    def factor_marginals(self, index: int) -> Floats:
        """Return, for a block that is not unary, d log Z / d entry for all its `n_entries`.

        That is the probability that the entry is the one that scores, and that its gate is open.
        """
        raise self._lacks("factor marginals")

    def gradient(self) -> Floats:
        """Return d log Z / d score, laid out like the scores."""
        layout = self.problem.potentials.layout
        gradient = self.unary_gradient()
        for index, block in enumerate(layout.blocks):
            if not block.is_unary and block.n_entries:
                marginals = self.factor_marginals(index).reshape(-1, block.n_scores)
                layout.block_scores(gradient, index)[:] = marginals.sum(axis=0)
        return gradient

    def unary_gradient(self) -> Floats:
        """Return the gradient with only the unary blocks filled in."""
        potentials = self.problem.potentials
        states, places = potentials.layout.unary_entries
        gradient = np.bincount(places, self.marginals()[states], len(potentials.scores))
        return gradient.astype(np.float64, copy=False)

    def assignment(self) -> Ints:
        """Return the state of each variable in the best joint assignment found."""
        raise self._lacks("MAP assignment")

    def max_marginals(self) -> Floats:
        """Return each state's best log score, less the best log score of all."""
        raise self._lacks("max-marginals", "fg.MaxProduct()")

    def joint(self, variables: Ints) -> Floats:
        """Return the joint distribution of distinct variables, with one axis each."""
        raise self._lacks("joint distributions")

    def sample(self, n: int, rng: np.random.Generator) -> Ints:
        """Return joint samples, of shape (n, n_variables)."""
        raise self._lacks("samples")

    def r_hat(self) -> Floats:
        """Return the potential scale reduction of each variable."""
        raise self._lacks("R-hat", "fg.Gibbs()")

    def _lacks(self, what: str, remedy: str = "fg.Exact()") -> ValueError:
        return ValueError(f"This posterior's method gives no {what}. Use method={remedy}.")


class Method(ABC):
    """An inference method: an immutable set of options."""

    @property
    def default_task(self) -> Task:
        return "mar"

    @abstractmethod
    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        """Solve the problem, or raise ImpossibleEvidenceError.

        A warm start comes from a graph of the same structure. Methods may ignore it.
        """


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}.")


def check_threads(threads: int | None) -> None:
    if threads is not None:
        check_count("threads", threads, 1)

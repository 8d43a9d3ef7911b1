"""The orders in which messages are passed. Each schedule holds one run's state."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from factorgraph.arrays import Floats, Ints, ranges
from factorgraph.bp.sweeps import Step, new_network, sweep, sweep_by_residual
from factorgraph.bp.wiring import neighbours, whole_wiring
from factorgraph.inference import Problem
from factorgraph.layout import Layout
from factorloom.simd import LANES

# Updates every message about once, and returns the largest change if that is tracked.
Round = Callable[[Step], float]


class Schedule(ABC):
    beliefs: Floats

    @abstractmethod
    def drive(self, loop: Callable[[Round], list[float]]) -> list[float]:
        """Call a loop that runs rounds, and return the changes that it saw."""

    @abstractmethod
    def messages(self) -> Floats:
        """Return the log messages in the order of the whole wiring, with its slack."""


def first_beliefs(problem: Problem, messages: Floats | None, slack: int = LANES) -> Floats:
    layout = problem.potentials.layout
    beliefs = np.zeros(layout.n_states + slack)
    beliefs[: layout.n_states] = problem.prior
    if messages is not None:
        states = layout.derived(_message_states)
        beliefs += np.bincount(states, messages[: len(states)], len(beliefs))
    return beliefs


def _message_states(layout: Layout) -> Ints:
    wiring = whole_wiring(layout)
    return ranges(wiring.first_states, wiring.sizes)[: wiring.n_messages]


class Sequential(Schedule):
    """Each factor in turn sees the newest messages; the order reverses every round."""

    def __init__(
        self, problem: Problem, ring: int, messages: Floats | None, order: Ints | None = None
    ) -> None:
        self.beliefs = first_beliefs(problem, messages)
        self.network = new_network(problem.potentials, ring, self.beliefs)
        if messages is not None:
            self.network.messages[:] = messages
        self.order = np.arange(self.network.wiring.n_factors) if order is None else order

    def drive(self, loop: Callable[[Round], list[float]]) -> list[float]:
        return loop(self.round)

    def round(self, step: Step) -> float:
        change = sweep(self.network, self.order, self.beliefs, True, step)
        self.order = self.order[::-1].copy()
        return change

    def messages(self) -> Floats:
        return self.network.messages


class Residual(Sequential):
    """Work goes where messages changed most (after Elidan, McGraw and Koller 2006)."""

    def __init__(self, problem: Problem, ring: int, messages: Floats | None) -> None:
        super().__init__(problem, ring, messages)
        layout = problem.potentials.layout
        self.around = layout.derived(neighbours)
        self.heap = np.full(2 * max(layout.n_variables, 1), np.inf if len(self.order) else 0.0)

    def round(self, step: Step) -> float:
        return sweep_by_residual(self.network, self.around, self.heap, step._replace(track=True))

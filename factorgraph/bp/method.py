"""Belief propagation: sum-product and max-product."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from factorgraph.arrays import Floats
from factorgraph.bp.flooding import Flooding
from factorgraph.bp.schedules import Residual, Round, Schedule, Sequential
from factorgraph.bp.semiring import LOG, MAX
from factorgraph.bp.solution import Beliefs
from factorgraph.bp.sweeps import Step
from factorgraph.bp.wiring import forest_order, whole_wiring
from factorgraph.inference import Method, Problem, Solution, Task, check_count, check_threads

TOLERANCE = 1e-7
_PATIENCE = 8  # rounds in which the change must halve, or else damping sets in
_SCHEDULES = ("auto", "flooding", "sequential", "residual")


@dataclass(frozen=True, kw_only=True)
class BP(Method):
    """Belief propagation. It is exact on a forest, and approximate if the graph has cycles.

    It stops when no log message would change by more than `tol`, or after `max_iter` rounds,
    with a warning. `tol=0` runs exactly `max_iter` rounds and never warns. `damping` is the old
    log message's weight; by default there is none until the messages stop settling, and 0.5 from
    then on. The "auto" schedule solves a forest in two passes, and otherwise floods. Flooding
    uses up to `threads` cores, by default all, with the same result however many there are.
    """

    max_iter: int = 500
    tol: float = TOLERANCE
    damping: float | None = None
    schedule: Literal["auto", "flooding", "sequential", "residual"] = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        check_count("max_iter", self.max_iter, 0)
        check_threads(self.threads)
        if not self.tol >= 0:
            raise ValueError(f"tol must be 0 or more, not {self.tol}.")
        if self.damping is not None and not 0 <= self.damping < 1:
            raise ValueError(f"damping must be at least 0 and below 1, not {self.damping}.")
        if self.schedule not in _SCHEDULES:
            raise ValueError(f"schedule must be one of {_SCHEDULES}, not {self.schedule!r}.")

    def solve(self, problem: Problem, task: Task, warm_start: Solution | None = None) -> Solution:
        ring = MAX if task == "map" else LOG
        layout = problem.potentials.layout
        order = layout.derived(forest_order) if self.schedule == "auto" else None
        if order is not None:
            passes = Sequential(problem, ring, None, order)
            passes.round(Step())
            solution = Beliefs(problem, ring, passes, exact=True)
            solution.n_iter = 1 if self.tol else self.max_iter
            return solution

        messages = _warm_messages(problem, warm_start)
        schedule: Schedule
        if self.schedule == "sequential":
            schedule = Sequential(problem, ring, messages)
        elif self.schedule == "residual":
            schedule = Residual(problem, ring, messages)
        else:
            schedule = Flooding(problem, ring, messages, problem.threads or self.threads)
        changes = schedule.drive(self._iterate)
        solution = Beliefs(problem, ring, schedule, exact=False)
        solution.n_iter = len(changes)
        solution.converged = bool(changes) and changes[-1] <= (self.tol or TOLERANCE)
        if self.tol and not solution.converged:
            solution.warning = (
                f"BP did not converge in {self.max_iter} rounds: a log message still changes by "
                f"{changes[-1] if changes else np.inf:.2g}. Try more damping, a larger max_iter "
                'or schedule="residual".'
            )
        return solution

    def _iterate(self, one_round: Round) -> list[float]:
        """Run the rounds, and return the largest change of each."""
        changes: list[float] = []
        damping = float(self.damping or 0)
        for n in range(self.max_iter):
            track = bool(self.tol) or n == self.max_iter - 1
            changes.append(one_round(Step(damping, track)))
            if not self.tol:
                continue
            if changes[-1] <= self.tol:
                break
            stalled = n >= _PATIENCE and changes[-1] > changes[-1 - _PATIENCE] / 2
            if stalled and self.damping is None:
                damping = 0.5
        return changes


@dataclass(frozen=True, kw_only=True)
class MaxProduct(BP):
    """Belief propagation for the likeliest assignment. It has the options of `BP`."""

    @property
    def default_task(self) -> Task:
        return "map"


def _warm_messages(problem: Problem, warm_start: Solution | None) -> Floats | None:
    if not isinstance(warm_start, Beliefs):
        return None
    ours, theirs = (whole_wiring(p.potentials.layout) for p in (problem, warm_start.problem))
    if ours is not theirs and not (
        ours.n_messages == theirs.n_messages
        and np.array_equal(ours.variables, theirs.variables)
        and np.array_equal(ours.message_bounds, theirs.message_bounds)
    ):
        raise ValueError("The warm start comes from a graph with other variables or factors.")
    # What was impossible, or nearly so, under the old evidence need not be now.
    return np.where(abs(warm_start.messages) < 700, warm_start.messages, 0.0)

"""Two ways to minimise the mean loss + l1 |w|_1 + l2 |w|^2 / 2."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints, offsets
from factorgraph.errors import ImpossibleEvidenceError
from factorgraph.inference import Method
from factorgraph.layout import Potentials
from factorgraph.learning.example import Example
from factorgraph.learning.parameters import add_gradients, as_rows, fired_rows
from factorloom.jit import kernel


class Rates(NamedTuple):
    learning_rate: float
    l1: float
    l2: float


class Objective:
    """The examples' losses under `weights`, which an optimiser changes in place."""

    def __init__(
        self, examples: Sequence[Example], method: Method, weights: dict[str, Floats]
    ) -> None:
        self.examples, self.method, self.weights = examples, method, weights
        self.gradients = {name: as_rows(np.zeros_like(w)) for name, w in weights.items()}

    def accumulate(self, k: int) -> float:
        """Return example k's loss, and add its gradient to `gradients`."""
        example = self.examples[k]
        try:
            potentials = Potentials.from_weights(example.layout, self.weights)
            loss, gradient = example.evaluate(potentials, self.method)
        except ImpossibleEvidenceError as error:
            raise ImpossibleEvidenceError(f"Example {k}: {error}") from None
        add_gradients(example.layout, gradient, self.gradients)
        return loss


class _Adaptive(NamedTuple):
    weights: Floats
    gradient: Floats
    rates: Floats  # learning_rate / (1 + sqrt(squares))
    squares: Floats  # the sum of all squared gradients so far
    penalised: Ints  # of each row: the steps whose penalty it has had


def adagrad(
    objective: Objective, rates: Rates, orders: Iterator[Ints], on_epoch: Callable[[float], None]
) -> None:
    """AdaGrad as composite mirror descent (Duchi, Hazan and Singer 2011), one example a step.

    A row of weights has its penalty only when it next fires, so a step costs just those rows.
    """
    states = {}
    for name, gradient in objective.gradients.items():
        first_rates = np.full(gradient.shape, rates.learning_rate)
        weights, penalised = as_rows(objective.weights[name]), np.zeros(len(gradient), np.int64)
        states[name] = _Adaptive(weights, gradient, first_rates, np.zeros_like(gradient), penalised)
    step, has_penalty = 0, rates.l1 or rates.l2
    for order in orders:
        total = 0.0
        for k in order.tolist():
            fired = objective.examples[k].layout.derived(fired_rows).items()
            for name, rows in fired if has_penalty else ():
                _penalise(states[name], rows, step, rates)
            total += objective.accumulate(k)
            for name, rows in fired:
                _descend(states[name], rows, rates.learning_rate)
            step += 1
        for state in states.values():
            _penalise(state, np.arange(len(state.weights)), step, rates)
        on_epoch(total / len(order))


@kernel
def _descend(state: _Adaptive, rows: Ints, learning_rate: float) -> None:
    weights, gradient, rates, squares, _ = state
    for row in rows:
        for k in range(weights.shape[1]):
            squares[row, k] += gradient[row, k] ** 2
            rates[row, k] = learning_rate / (1 + math.sqrt(squares[row, k]))
            weights[row, k] -= rates[row, k] * gradient[row, k]
            gradient[row, k] = 0.0


@kernel
def _penalise(state: _Adaptive, rows: Ints, step: int, rates: Rates) -> None:
    """Apply |w| <- max(|w| - rate l1, 0) / (1 + rate l2) once for each step since the last."""
    weights, l1, l2 = state.weights, rates.l1, rates.l2
    for row in rows:
        n, state.penalised[row] = step - state.penalised[row], step
        for k in range(weights.shape[1] if n else 0):
            size, rate = abs(weights[row, k]), state.rates[row, k]
            if l2 == 0:
                size -= n * rate * l1
            elif size:
                size += (size + l1 / l2) * math.expm1(-n * math.log1p(rate * l2))
            weights[row, k] = math.copysign(size, weights[row, k]) if size > 0 else 0.0


def lbfgs(
    objective: Objective, rates: Rates, max_iter: int, on_epoch: Callable[[float], None]
) -> None:
    """L-BFGS on all examples at once. For L1, w = u - v with u, v >= 0, which gives true zeros."""
    from scipy.optimize import minimize

    arrays, n_examples = list(objective.weights.values()), len(objective.examples)
    bounds, losses = offsets([array.size for array in arrays]), [0.0]

    def assign(point: Floats) -> Floats:
        flat = point[: bounds[-1]] - point[bounds[-1] :] if rates.l1 else point
        for array, start, stop in zip(arrays, bounds, bounds[1:], strict=False):
            array[...] = flat[start:stop].reshape(array.shape)
        return flat

    def evaluate(point: Floats) -> tuple[float, Floats]:
        flat = assign(point)
        for total in objective.gradients.values():
            total[...] = 0
        losses.append(sum(map(objective.accumulate, range(n_examples))) / n_examples)
        gradient = np.concatenate([*objective.gradients.values()], axis=None) / n_examples
        gradient += rates.l2 * flat
        value = losses[-1] + rates.l2 * float(flat @ flat) / 2
        if rates.l1:
            return value + rates.l1 * point.sum(), np.concatenate([gradient, -gradient]) + rates.l1
        return value, gradient

    def report(point: Floats) -> None:
        assign(point)
        on_epoch(losses[-1])

    start = np.concatenate(arrays, axis=None)
    if rates.l1:
        start = np.maximum(np.concatenate([start, -start]), 0)
    limits = [(0, None)] * len(start) if rates.l1 else None
    options = {"maxiter": max_iter, "ftol": 1e-11, "gtol": 1e-7}
    result = minimize(
        evaluate,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=limits,
        callback=report,
        options=options,
    )
    assign(result.x)

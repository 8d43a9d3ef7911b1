"""A training example, and its loss."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.evidence import Evidence, allowed_states, state_costs
from factorgraph.factors import Factors
from factorgraph.graph import FactorGraph, WeightValues, checked_method
from factorgraph.inference import Method, Problem
from factorgraph.layout import Layout, Potentials


class Example:
    """A graph, as it is now, with what is known of its right assignment.

    Variables without `evidence` are latent. `cost` maps variables to one number a state, which
    training adds to the competing assignments' scores (softmax-margin, Gimpel and Smith 2010).
    """

    def __init__(
        self, graph: FactorGraph, evidence: Evidence, cost: Mapping[Any, Any] | None = None
    ) -> None:
        if not isinstance(graph, FactorGraph):
            raise TypeError(f"An example needs a FactorGraph, not {type(graph).__name__}.")
        self.graph = graph
        self.layout = graph.layout()
        self.allowed = allowed_states(self.layout, evidence)
        self.costs = None if cost is None else state_costs(self.layout, cost)
        self._observed: tuple[Ints, Floats] | None = None

    def loss(self, weights: WeightValues | None = None, method: Method | None = None) -> "Loss":
        """Return log Z with the costs added, less log Z under the evidence."""
        potentials = Potentials.from_weights(self.layout, weights or {})
        value, gradient = self.evaluate(potentials, checked_method(method))
        return Loss(value, self.layout, gradient)

    def evaluate(self, potentials: Potentials, method: Method) -> tuple[float, Floats]:
        """Return the loss, and its gradient laid out like the scores."""
        prior = potentials.unary if self.costs is None else potentials.unary + self.costs
        free = method.solve(Problem(potentials, prior), "mar")
        gradient = free.gradient()
        if self._observed is not None:
            places, counts = self._observed
            gradient[places] -= counts
            return free.log_z() - float(potentials.scores[places] @ counts), gradient
        restricted = method.solve(Problem.given(potentials, self.allowed), "mar")
        expected = restricted.gradient()
        if np.count_nonzero(self.allowed) == self.layout.n_variables:
            # With nothing latent, the counts are the same under any weights.
            places = np.flatnonzero(expected > 0.5)
            self._observed = places, expected[places].round()
        gradient -= expected
        return free.log_z() - restricted.log_z(), gradient


class Loss:
    """An example's loss, with the gradients that an optimiser of your own needs."""

    def __init__(self, value: float, layout: Layout, gradient: Floats) -> None:
        self.value = value
        self._layout = layout
        self._gradient = gradient

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"<Loss {self.value:.6g}>"

    def gradient(self, factors: Factors) -> Floats:
        """Return d loss / d score for factors that `add` returned: one table if it is shared."""
        flat = self._layout.block_scores(self._gradient, self._layout.index(factors)).copy()
        if factors.table_shape is None:
            return flat
        return flat.reshape(
            factors.table_shape if factors.shared else factors.shape + factors.table_shape
        )

    @cached_property
    def weight_gradients(self) -> dict[str, Floats]:
        """d loss / d weights, by their name."""
        from factorgraph.learning.parameters import add_gradients, as_rows

        gradients = {name: np.zeros(shape) for name, shape in self._layout.weight_shapes.items()}
        add_gradients(self._layout, self._gradient, {k: as_rows(v) for k, v in gradients.items()})
        return gradients

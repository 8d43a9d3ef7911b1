"""Assertions to point at a model, or at inference code, of your own."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

from factorgraph.errors import ImpossibleEvidenceError
from factorgraph.evidence import Evidence, allowed_states
from factorgraph.graph import FactorGraph, WeightValues
from factorgraph.inference import Method
from factorgraph.learning.example import Example
from factorgraph.posterior import Posterior
from factorgraph.testing.oracle import Enumeration, log_joint

# A method, or your own function from a graph and evidence to a posterior or to a dict by name.
Inference = Method | Callable[[FactorGraph, Evidence], Posterior | Mapping[str, Any]] | None


def assert_marginals_correct(
    graph: FactorGraph,
    inference: Inference = None,
    evidence: Evidence | None = None,
    *,
    weights: WeightValues | None = None,
    atol: float = 1e-8,
) -> None:
    """Marginals match enumeration, and so does log Z if the posterior claims to be exact."""
    if (pair := _solved(graph, inference, evidence, weights, "mar")) is None:
        return
    found, right = pair
    for name in graph:
        marginals = found.marginals(name) if isinstance(found, Posterior) else found[name]
        assert_allclose(marginals, right.marginals(name), 0, atol, err_msg=f"Marginals of {name!r}")
    if isinstance(found, Posterior) and found.exact:
        assert_allclose(found.log_z, right.log_z, 1e-12, atol, err_msg="log Z")


def assert_map_correct(
    graph: FactorGraph,
    inference: Inference = None,
    evidence: Evidence | None = None,
    *,
    weights: WeightValues | None = None,
    atol: float = 1e-7,
) -> None:
    """The assignment agrees with the evidence and has the best score; any of a tie will do."""
    if (pair := _solved(graph, inference, evidence, weights, "map")) is None:
        return
    found, right = pair
    states = [found.assignment(n) if isinstance(found, Posterior) else found[n] for n in graph]
    index = tuple(state for array in states for state in np.ravel(array))
    score = log_joint(graph, evidence, weights)[index]
    assert_allclose(score, right.log_score, 1e-12, atol, err_msg=f"The score of {states}")


def assert_posterior_valid(
    graph: FactorGraph, posterior: Posterior, evidence: Evidence | None = None
) -> None:
    """For graphs of any size: marginals are distributions, and zero where the evidence says so."""
    layout = graph.layout()
    marginals = np.concatenate([[], *(posterior.marginals(name).ravel() for name in graph)])
    if not (marginals >= 0).all():
        raise AssertionError("A marginal is negative or NaN.")
    totals = np.add.reduceat(marginals, layout.state_starts[:-1])
    assert_allclose(totals, 1, 0, 1e-9, err_msg="The sums of the marginals")
    excluded = marginals[~allowed_states(layout, evidence or {})]
    assert_allclose(excluded, 0, 0, 0, err_msg="States that the evidence excludes")


def assert_gradient_correct(
    example: Example, weights: WeightValues, method: Method | None = None, *, atol: float = 1e-5
) -> None:
    """The gradient of the loss matches central differences, weight by weight."""
    step = 1e-5
    for name, gradient in example.loss(weights, method).weight_gradients.items():
        differences = np.zeros(gradient.shape)
        for index in np.ndindex(gradient.shape):
            for sign in (1, -1):
                moved = np.array(weights[name], float)
                moved[index] += sign * step
                differences[index] += sign * example.loss({**weights, name: moved}, method).value
        assert_allclose(
            gradient, differences / (2 * step), 0, atol, err_msg=f"Gradient of {name!r}"
        )


def _solved(
    graph: FactorGraph, inference: Inference, evidence: Any, weights: Any, task: str
) -> tuple[Any, Posterior] | None:
    """Return the answer and the oracle's, or None if the evidence is impossible."""

    def solve() -> Any:
        if callable(inference):
            return inference(graph, evidence or {})
        return graph.infer(evidence, inference, task=task, weights=weights)

    try:
        right = graph.infer(evidence, Enumeration(), task=task, weights=weights)
    except ImpossibleEvidenceError:
        try:
            claims_exact = not callable(inference) and solve().exact
        except ImpossibleEvidenceError:
            return None
        if claims_exact:
            raise AssertionError("The evidence is impossible, but got an exact answer.") from None
        return None
    return solve(), right

"""From the gradient in the scores to the gradient in the weights, touching only what fired."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.layout import Layout
from factorloom.jit import kernel


def as_rows(weights: Floats) -> Floats:
    """View weights as a matrix with one row a feature."""
    return weights.reshape(weights.shape[0] if weights.ndim else 1, math.prod(weights.shape[1:]))


def fired_rows(layout: Layout) -> dict[str, Ints]:
    """Return, for each of the graph's weights, the rows that its scores depend on."""
    parts: dict[str, list[Any]] = {name: [] for name in layout.weight_shapes}
    for block in layout.blocks:
        for weights, features, _ in block.terms:
            if hasattr(features, "indices"):
                parts[weights.name].append(features.indices)
            else:
                parts[weights.name].append(np.arange(weights.shape[0] if weights.shape else 1))
    return {name: np.unique(np.concatenate(rows)).astype(np.int64) for name, rows in parts.items()}


def add_gradients(layout: Layout, score_gradient: Floats, totals: Mapping[str, Floats]) -> None:
    """Add features' d loss / d scores to the total of each term's weights, given `as_rows`."""
    for index, block in enumerate(layout.blocks):
        for weights, features, shape in block.terms if block.n_scores else ():
            gradient, total = layout.block_scores(score_gradient, index), totals[weights.name]
            if len(gradient) > (size := math.prod(shape)):
                gradient = gradient.reshape(-1, size).sum(axis=0)
            gradient = gradient.reshape(-1, total.shape[1])
            if features is None:
                total += gradient
            elif isinstance(features, np.ndarray):
                total += features.T @ gradient
            else:
                _add_sparse(features.indptr, features.indices, features.data, gradient, total)


@kernel
def _add_sparse(
    bounds: Ints, columns: Ints, values: Floats, gradient: Floats, total: Floats
) -> None:
    for row in range(len(gradient)):
        for k in range(bounds[row], bounds[row + 1]):
            value, column = values[k], columns[k]
            for state in range(gradient.shape[1]):
                total[column, state] += value * gradient[row, state]

"""Scores: arrays, weights, features times weights, and sums of these. All are natural logs."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Shape

MAX_MAGNITUDE = 1e200  # so that no sum of scores overflows


class Term(NamedTuple):
    """`features @ weights`, or the bare weights if there are no features."""

    weights: "Weights"
    features: Any  # None, or (rows, F): an array or a CSR matrix
    shape: Shape  # of the product

    def value(self, weights: Floats) -> Floats:
        """Return the term's scores, flat."""
        if self.features is None:
            return weights.ravel()
        columns = math.prod(weights.shape[1:])
        return (self.features @ weights.reshape(len(weights), columns)).ravel()


class Score:
    """A sum of constant arrays and of terms that are linear in the weights."""

    __array_ufunc__ = None  # NumPy then leaves `array + score` and `array @ weights` to us.

    def __init__(self, constants: tuple[Floats, ...] = (), terms: tuple[Term, ...] = ()) -> None:
        self.constants = constants
        self.terms = terms

    def __add__(self, other: Any) -> "Score":
        if isinstance(other, int) and other == 0:  # where the built-in sum() starts
            return self
        other = as_score(other)
        return Score(self.constants + other.constants, self.terms + other.terms)

    __radd__ = __add__

    def shapes(self) -> list[Shape]:
        return [part.shape for part in self.constants] + [term.shape for term in self.terms]


class Weights(Score):
    """An array of parameters to learn. Weights of one name are tied, within and across graphs."""

    def __init__(self, name: str, shape: int | Sequence[int] = ()) -> None:
        lengths = tuple(shape) if isinstance(shape, Sequence) else (shape,)
        if not isinstance(name, str):
            raise TypeError(f"The name of weights must be a string, not {name!r}.")
        if not all(isinstance(n, int | np.integer) and n >= 0 for n in lengths):
            raise ValueError(f"The shape of weights {name!r} can't be {shape!r}.")
        self.name = name
        self.shape: Shape = tuple(map(int, lengths))
        super().__init__(terms=(Term(self, None, self.shape),))

    def __rmatmul__(self, features: Any) -> Score:
        """Contract the features' last axis with the weights' first."""
        sparse = hasattr(features, "tocsr")
        if not sparse:
            features = _numbers(features, f"The features of {self.name!r}")
        if not self.shape or features.shape[-1:] != self.shape[:1]:
            raise ValueError(
                f"Features of shape {features.shape} don't fit weights {self.name!r} of shape "
                f"{self.shape}: their last axis must match the weights' first."
            )
        rows = features.shape[:-1]
        matrix = features.reshape(math.prod(rows), self.shape[0])
        # The copy keeps a later change by the caller out of the graph. Word vectors stay 32-bit.
        if sparse:
            matrix = matrix.tocsr().astype(np.float64)
            matrix.check_format()
        else:
            matrix = matrix.astype(np.float32 if matrix.dtype == np.float32 else float, order="C")
        if not np.isfinite(matrix.data if sparse else matrix).all():
            raise ValueError(f"The features of {self.name!r} hold NaN or infinity.")
        return Score(terms=(Term(self, matrix, rows + self.shape[1:]),))

    def __repr__(self) -> str:
        return f"Weights({self.name!r}, {self.shape})"


def as_score(value: Any) -> Score:
    return value if isinstance(value, Score) else Score((log_scores(value, "The scores"),))


def log_scores(value: Any, subject: str) -> Floats:
    """Return a private copy of an array of scores, which may hold -inf but not NaN or +inf."""
    scores = _numbers(value, subject).astype(np.float64, order="C")
    if scores.size and not scores.max() <= MAX_MAGNITUDE:
        index = tuple(np.argwhere(~(scores <= MAX_MAGNITUDE))[0].tolist())
        found = "NaN" if np.isnan(scores[index]) else scores[index]
        raise ValueError(
            f"{subject} hold {found} at index {index}. A score is a natural log: "
            f"at most {MAX_MAGNITUDE:g}, or -inf to forbid."
        )
    return scores


def _numbers(value: Any, subject: str) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{subject} must be an array of real numbers, not {reprlib.repr(value)}.")
    return array

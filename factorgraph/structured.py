"""Factors whose tables would be too large. Each takes a score's place in `FactorGraph.add`."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from factorgraph.arrays import Floats, Ints, Mask, Shape
from factorgraph.scores import Score, as_score


class Structure(ABC):
    """A rule that scores a configuration from a few parameters, or from none."""

    score = Score()
    parameter_shape: Shape = (0,)  # of one factor

    def spreads(self, n_members: int) -> bool:
        """Whether the last axis of an array in the scope may run over one factor's variables."""
        return True

    @abstractmethod
    def check(self, sizes: Ints) -> None:
        """Raise ValueError unless it fits variables with these state counts, (factors, arity)."""

    @abstractmethod
    def log_scores(self, states: Ints, parameters: Floats) -> Floats:
        """Score configurations (..., arity) under parameters (..., n_parameters); broadcasts."""

    def __repr__(self) -> str:
        return type(self).__name__


class Logical(Structure):
    """A hard constraint on binary variables, for which state 1 is true."""

    @abstractmethod
    def allows(self, n_true: Ints, n_others: int, last: Ints) -> Mask:
        """Judge by the last variable's state, and by how many of the others are true."""

    def check(self, sizes: Ints) -> None:
        if (sizes != 2).any():
            found = sizes[sizes != 2][0]
            raise ValueError(f"{self} needs binary variables, but one has {found} states.")

    def log_scores(self, states: Ints, parameters: Floats) -> Floats:
        return np.where(
            self.allows(states[..., :-1].sum(axis=-1), states.shape[-1] - 1, states[..., -1]),
            0.0,
            -np.inf,
        )


class Or(Logical):
    """The scope's last variable is true exactly when any other is: `(parents, child)`."""

    def allows(self, n_true: Ints, n_others: int, last: Ints) -> Mask:
        return (n_true > 0) == last


class And(Logical):
    """The scope's last variable is true exactly when all others are: `(parents, child)`."""

    def allows(self, n_true: Ints, n_others: int, last: Ints) -> Mask:
        return (n_true == n_others) == last


class ExactlyOne(Logical):
    """Exactly one variable of the scope is true."""

    def allows(self, n_true: Ints, n_others: int, last: Ints) -> Mask:
        return n_true + last == 1


class AtMostOne(Logical):
    """At most one variable of the scope is true."""

    def allows(self, n_true: Ints, n_others: int, last: Ints) -> Mask:
        return n_true + last <= 1


class Potts(Structure):
    """Scores `strength` when two variables take the same state, and 0 otherwise.

    The strength is any score of one number, for all factors or for each. With -inf, the
    variables must differ.
    """

    parameter_shape = ()

    def __init__(self, strength: Any) -> None:
        self.score = as_score(strength)

    def spreads(self, n_members: int) -> bool:
        return n_members == 1

    def check(self, sizes: Ints) -> None:
        if sizes.shape[1] != 2:
            raise ValueError(f"Potts joins two variables, not {sizes.shape[1]}.")
        if (sizes[:, 0] != sizes[:, 1]).any():
            raise ValueError("Potts needs two variables with the same number of states.")

    def log_scores(self, states: Ints, parameters: Floats) -> Floats:
        return np.where(states[..., 0] == states[..., 1], parameters[..., 0], 0.0)


class Configurations(Structure):
    """Forbids all but the listed configurations, of shape (n_allowed, arity).

    `scores` is any score with one number per configuration, for all factors or for each.
    """

    def __init__(self, allowed: ArrayLike, scores: Any = None) -> None:
        rows = np.asarray(allowed)
        if rows.ndim != 2 or rows.size == 0 or rows.dtype.kind not in "biu":
            raise ValueError(
                "The allowed configurations must be state indices of shape (n_allowed, arity), "
                f"and at least one, not {rows.dtype} of shape {rows.shape}."
            )
        self.allowed: Ints = rows.astype(np.int64, order="C")
        self._sorted_keys, self._order, counts = np.unique(
            _keys(self.allowed), return_index=True, return_counts=True
        )
        if counts.max() > 1:
            repeated = self.allowed[self._order[counts.argmax()]].tolist()
            raise ValueError(f"The configuration {repeated} is listed twice.")
        self.parameter_shape = (len(rows),)
        self.score = as_score(np.zeros(len(rows)) if scores is None else scores)

    def spreads(self, n_members: int) -> bool:
        return n_members != self.allowed.shape[1]

    def check(self, sizes: Ints) -> None:
        arity = self.allowed.shape[1]
        if sizes.shape[1] != arity:
            raise ValueError(
                f"The configurations list {arity} variables, but the scope has {sizes.shape[1]}."
            )
        fewest = sizes.min(axis=0, initial=np.iinfo(np.int64).max)
        outside = ((self.allowed < 0) | (self.allowed >= fewest)).any(axis=1)
        if outside.any():
            raise ValueError(
                f"The configuration {self.allowed[outside.argmax()].tolist()} names an unknown "
                f"state: the variables have {fewest.tolist()} states."
            )

    def log_scores(self, states: Ints, parameters: Floats) -> Floats:
        keys = _keys(states)
        nearest = np.minimum(self._sorted_keys.searchsorted(keys), len(self._order) - 1)
        scores = np.take_along_axis(parameters, self._order[nearest][..., None], axis=-1)[..., 0]
        return np.where(self._sorted_keys[nearest] == keys, scores, -np.inf)


def _keys(states: Ints) -> Any:
    """View each configuration as one sortable value."""
    return np.ascontiguousarray(states).view(f"V{states.itemsize * states.shape[-1]}")[..., 0]

"""Arrays of variables, and of their states."""

import math
import reprlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from factorgraph.arrays import Floats, Ints, Shape, offsets, ranges
from factorgraph.errors import TooLargeError

MAX_STATES = 2**31 - 1024  # of a whole graph: kernels index states with 32 bits


@dataclass(eq=False)
class Declaration:
    """One call of `FactorGraph.variables`. Variables, and states, are numbered across the graph."""

    name: str
    shape: Shape
    counts: int | Ints  # of states: one for all variables, or a flat array if they are ragged
    names: tuple[str, ...] | None
    first_variable: int = 0
    first_state: int = 0

    @property
    def n_variables(self) -> int:
        return math.prod(self.shape)

    @property
    def n_states(self) -> int:
        if isinstance(self.counts, int):
            return self.counts * self.n_variables
        return int(self.counts.sum())

    @cached_property
    def ragged_starts(self) -> Ints:
        return self.first_state + offsets(self.counts)

    def label(self, variable: int) -> str:
        """Return the name of one variable, such as "x[3,4]"."""
        index = np.unravel_index(variable - self.first_variable, self.shape)
        return f"{self.name}[{','.join(map(str, index))}]" if self.shape else self.name


def declare(
    name: str, states: ArrayLike | Sequence[str], shape: int | Sequence[int] | None
) -> Declaration:
    """Check the arguments of `FactorGraph.variables`."""
    if not isinstance(name, str):
        raise TypeError(f"A variable's name must be a string, not {name!r}.")
    extent = () if shape is None else _shape(name, shape)
    if isinstance(states, np.ndarray) and states.dtype.kind in "UO":
        states = states.tolist()
    if isinstance(states, list | tuple) and states and all(isinstance(s, str) for s in states):
        names = tuple(map(str, states))
        if len(set(names)) < len(names):
            repeated = Counter(names).most_common(1)[0][0]
            raise ValueError(f"{name!r} has the state {repeated!r} twice.")
        return Declaration(name, extent, len(names), names)

    counts = np.asarray(states)
    if counts.size and counts.dtype.kind not in "iu":
        raise TypeError(
            f"The states of {name!r} must be a count, a list of names or one count per variable, "
            f"not {reprlib.repr(states)}."
        )
    if counts.size and counts.min() < 1:
        raise ValueError(f"{name!r} needs at least one state a variable, not {counts.min()}.")
    if counts.size and counts.max() > MAX_STATES:
        raise TooLargeError(f"{name!r} has {counts.max():,} states; the limit is {MAX_STATES:,}.")
    if counts.ndim == 0:
        return Declaration(name, extent, int(counts), None)
    if shape is not None and extent != counts.shape:
        raise ValueError(f"{name!r} has shape {extent}, but its counts have shape {counts.shape}.")
    return Declaration(name, counts.shape, counts.astype(np.int64).ravel(), None)


def _shape(name: str, shape: Any) -> Shape:
    lengths = tuple(shape) if np.iterable(shape) else (shape,)
    if not all(isinstance(n, int | np.integer) and n >= 0 for n in lengths):
        raise ValueError(f"The shape of {name!r} must be non-negative integers, not {shape!r}.")
    return tuple(map(int, lengths))


class Variables:
    """An array of discrete variables. It is indexed and reshaped like a NumPy array."""

    __slots__ = ("declaration", "ids")

    def __init__(self, declaration: Declaration, ids: ArrayLike) -> None:
        self.declaration = declaration
        self.ids: Ints = np.asarray(ids)  # each variable's number in the graph

    def __getitem__(self, index: Any) -> "Variables":
        return Variables(self.declaration, self.ids[index])

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator["Variables"]:
        return (Variables(self.declaration, ids) for ids in self.ids)

    def __repr__(self) -> str:
        states = "ragged" if self.ragged else f"{self.declaration.counts} states"
        return f"<Variables {self.name!r}, shape {self.shape}, {states}>"

    def reshape(self, *shape: Any) -> "Variables":
        return Variables(self.declaration, self.ids.reshape(*shape))

    def ravel(self) -> "Variables":
        return self.reshape(-1)

    def transpose(self, *axes: Any) -> "Variables":
        return Variables(self.declaration, self.ids.transpose(*axes))

    T = property(transpose)

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def shape(self) -> Shape:
        return self.ids.shape

    @property
    def ndim(self) -> int:
        return self.ids.ndim

    @property
    def size(self) -> int:
        return self.ids.size

    @property
    def ragged(self) -> bool:
        """Whether they were declared with one count each, so that per-state arrays are flat."""
        return not isinstance(self.declaration.counts, int)

    @property
    def n_states(self) -> int | Ints:
        """The number of states: an array of this shape if there are several ragged variables."""
        counts = self.declaration.counts
        if isinstance(counts, int):
            return counts
        own = counts[self.ids - self.declaration.first_variable]
        return own if self.ndim else int(own)

    @property
    def state_names(self) -> list[str]:
        """The names of the states, which are "0", "1", ... if none were given."""
        if self.declaration.names:
            return list(self.declaration.names)
        return [str(state) for state in range(np.max(self.n_states, initial=0))]

    @property
    def states(self) -> "States":
        """Every state, with shape `(*shape, n_states)`, or flat if the variables are ragged."""
        state_ids = self.state_ids()
        if self.ragged:
            owners = self.ids.ravel().repeat(np.ravel(self.n_states))
        else:
            owners = np.broadcast_to(self.ids[..., None], state_ids.shape)
        return States(self.declaration, state_ids, owners)

    def pick(self, values: Floats) -> Floats:
        """Copy these variables' part, shaped like `states`, of one number a state of the graph."""
        declaration = self.declaration
        if not isinstance(declaration.counts, int):
            return values[self.state_ids()]
        own = values[declaration.first_state : declaration.first_state + declaration.n_states]
        if not declaration.shape and not self.ndim:
            return own.copy()
        return own.reshape(-1, declaration.counts).take(self.ids - declaration.first_variable, 0)

    def first_states(self) -> Ints:
        """Return the graph's number for each variable's state 0."""
        declaration = self.declaration
        positions = self.ids - declaration.first_variable
        if self.ragged:
            return declaration.ragged_starts[positions]
        return declaration.first_state + positions * declaration.counts

    def state_ids(self) -> Ints:
        """Return the graph's number for every state, in the shape of `states`."""
        if self.ragged:
            return ranges(np.ravel(self.first_states()), np.ravel(self.n_states))
        return self.first_states()[..., None] + np.arange(int(self.n_states))


class States:
    """An array of states of variables, to gate factors with. The last index may be a name."""

    __slots__ = ("declaration", "ids", "variable_ids")

    def __init__(self, declaration: Declaration, ids: ArrayLike, variable_ids: ArrayLike) -> None:
        self.declaration = declaration
        self.ids: Ints = np.asarray(ids)
        self.variable_ids: Ints = np.asarray(variable_ids)

    def __getitem__(self, index: Any) -> "States":
        if isinstance(index, str):
            index = (..., index)
        if isinstance(index, tuple) and index and isinstance(index[-1], str):
            names = Variables(self.declaration, self.variable_ids).state_names
            if index[-1] not in names:
                raise unknown_state(self.declaration.name, index[-1], names)
            index = (*index[:-1], names.index(index[-1]))
        return States(self.declaration, self.ids[index], self.variable_ids[index])

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<States of {self.declaration.name!r}, shape {self.shape}>"

    @property
    def shape(self) -> Shape:
        return self.ids.shape


def unknown_state(variable: str, state: object, names: list[str]) -> ValueError:
    shown = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
    return ValueError(f"{variable} has no state {state!r}. Its states are {shown}.")

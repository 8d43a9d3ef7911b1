"""A graph frozen into flat arrays, and its scores under given weights: what methods work on."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from factorgraph.arrays import Floats, Ints, Shape, joined, offsets, ranges
from factorgraph.errors import UnknownVariableError
from factorgraph.factors import Factors
from factorgraph.scores import MAX_MAGNITUDE
from factorgraph.variables import Declaration, Variables

T = TypeVar("T")
SLACK = 8  # numbers after the last score, so that a vector load may run past it


class _Memo:
    def __init__(self) -> None:
        self._derived: dict[Any, Any] = {}

    def derived(self, build: Callable[..., T], *settings: Any) -> T:
        """Return `build(self, *settings)`, which is computed once and then kept."""
        key = (build, *settings)
        if key not in self._derived:
            self._derived[key] = build(self, *settings)
        return self._derived[key]


class Layout(_Memo):
    """The structure of a graph at one moment. It serves for any weights and any evidence."""

    def __init__(
        self,
        variables: Mapping[str, Variables],
        blocks: Sequence[Factors],
        weight_shapes: Mapping[str, Shape],
    ) -> None:
        super().__init__()
        self.variables = dict(variables)
        self.blocks = tuple(blocks)
        self.weight_shapes = dict(weight_shapes)
        self.sizes = _sizes([array.declaration for array in variables.values()])
        self.state_starts = offsets(self.sizes)  # (n_variables + 1,)
        self.score_starts = offsets([block.n_scores for block in blocks])  # (n_blocks + 1,)
        self.n_variables = len(self.sizes)
        self.n_states = int(self.state_starts[-1])
        self.n_scores = int(self.score_starts[-1])

    def find(self, key: Variables | str) -> Variables:
        """Return variables of this graph, given as themselves or by name."""
        return find_variables(self.variables, key)

    def label(self, variable: int) -> str:
        """Return the name of one variable, such as "x[3,4]"."""
        declarations = (array.declaration for array in reversed(self.variables.values()))
        return next(d for d in declarations if d.first_variable <= variable).label(variable)

    def owners(self, states: Ints) -> Ints:
        """Return the variable that each state belongs to."""
        return self.state_starts.searchsorted(states, side="right") - 1

    def index(self, factors: Factors) -> int:
        """Return the number of a block that `add` returned."""
        if factors not in self.blocks:
            raise ValueError("These factors are from another graph, or were added later.")
        return self.blocks.index(factors)

    def block_scores(self, scores: Floats, index: int) -> Floats:
        """Return a view of one block's part of an array that is laid out like the scores."""
        return scores[self.score_starts[index] : self.score_starts[index + 1]]

    def unary_states(self, block: Factors) -> Ints:
        """Return the state that each entry of a block of one-variable tables stands for."""
        variables = block.scope[:, 0]
        return ranges(self.state_starts[variables], self.sizes[variables])

    def entries(self, block: Factors, states: Ints) -> Ints:
        """Return the entry of each factor's table that states (..., n_factors, arity) select."""
        entry = states[..., 0]
        for axis in range(1, block.arity):
            entry = entry * self.sizes[block.scope[:, axis]] + states[..., axis]
        return entry

    def count_entries(self, index: int, assignments: Ints, weights: Floats) -> Floats:
        """Return the weighted share of assignments in which each of a block's entries scores."""
        block = self.blocks[index]
        states = assignments[:, block.scope]
        if block.structure:
            numbers = np.arange(1.0, block.table_size + 1)[None, None]
            entries = np.maximum(block.structure.log_scores(states, numbers), 0).astype(int) - 1
        else:
            entries = self.entries(block, states)
        scoring = entries >= 0
        if block.gate is not None:
            selectors = self.owners(block.gate)
            scoring &= assignments[:, selectors] == block.gate - self.state_starts[selectors]
        shares = np.broadcast_to(weights[:, None] / weights.sum(), scoring.shape)[scoring]
        places = (block.entry_starts() + entries)[scoring]
        return np.bincount(places, shares, block.n_entries).astype(np.float64)

    def entry_scores(self, index: int) -> Ints:
        """Return where the score of each of a block's entries lies among the graph's scores."""
        block = self.blocks[index]
        own = np.arange(self.score_starts[index], self.score_starts[index + 1])
        return np.tile(own, len(block)) if block.shared else own

    @cached_property
    def entry_starts(self) -> Ints:
        """Where each block's entries start if none are shared, not counting the unary blocks."""
        return offsets([0 if block.is_unary else block.n_entries for block in self.blocks])

    @cached_property
    def unary_entries(self) -> tuple[Ints, Ints]:
        """The state, and the place of the score, of every entry of a plain one-variable table."""
        unary = [k for k, block in enumerate(self.blocks) if block.is_unary]
        states = joined([self.unary_states(self.blocks[k]) for k in unary])
        return states, joined([self.entry_scores(k) for k in unary])

    @cached_property
    def constant_scores(self) -> Floats:
        """The scores when all weights are zero, followed by SLACK zeros."""
        scores = np.zeros(self.n_scores + SLACK)
        for index, block in enumerate(self.blocks):
            for constant in block.constants:
                add_repeating(self.block_scores(scores, index), constant)
        return scores


class Potentials(_Memo):
    """A layout with a number for each of its scores."""

    def __init__(self, layout: Layout, scores: Floats) -> None:
        super().__init__()
        self.layout = layout
        self.scores = scores  # (n_scores + SLACK,) block after block; never written to

    @classmethod
    def from_weights(cls, layout: Layout, weights: Mapping[str, ArrayLike]) -> Self:
        arrays = {name: _weight_array(weights, name, s) for name, s in layout.weight_shapes.items()}
        scores = layout.constant_scores.copy()
        for index, block in enumerate(layout.blocks):
            for term in block.terms:
                # Checking the product costs only the weights that fired.
                with np.errstate(invalid="ignore", over="ignore"):
                    value = term.value(arrays[term.weights.name])
                if not value.max(initial=0) <= MAX_MAGNITUDE:
                    raise ValueError(f"The weights {term.weights.name!r} give NaN or +inf scores.")
                add_repeating(layout.block_scores(scores, index), value)
        return cls(layout, scores)

    def block(self, index: int) -> Floats:
        return self.layout.block_scores(self.scores, index)

    @cached_property
    def unary(self) -> Floats:
        """The sum of the plain one-variable tables, for each state."""
        states, places = self.layout.unary_entries
        total = np.bincount(states, self.scores[places], self.layout.n_states)
        return total.astype(np.float64, copy=False)

    def log_score(self, assignment: Ints) -> float:
        """Return the sum of all factors' scores when each variable takes the given state."""
        layout = self.layout
        taken = np.zeros(layout.n_states, bool)
        taken[layout.state_starts[:-1] + assignment] = True
        total = self.unary[taken].sum()
        for index, block in enumerate(layout.blocks):
            if not block.is_unary and len(block):
                scores = self._factor_scores(index, assignment[block.scope])
                total += (scores if block.gate is None else scores[taken[block.gate]]).sum()
        return float(total)

    def _factor_scores(self, index: int, states: Ints) -> Floats:
        block, scores = self.layout.blocks[index], self.block(index)
        if block.structure:
            rows = 1 if block.shared else len(block)
            return block.structure.log_scores(states, scores.reshape(rows, block.table_size))
        return scores[block.score_starts() + self.layout.entries(block, states)]


def _sizes(declarations: list[Declaration]) -> Ints:
    if all(d.shape == () for d in declarations):  # as from a file, where there may be thousands
        return np.array([d.counts for d in declarations], np.int64)
    return joined([np.full(d.n_variables, d.counts) for d in declarations])


def add_repeating(total: Floats, part: Floats) -> None:
    """Add a flat part to a flat total, as many times over as it takes to fill it."""
    if total.size:
        total.reshape(-1, part.size)[...] += part


def find_variables(variables: Mapping[str, Variables], key: Variables | str) -> Variables:
    if isinstance(key, Variables):
        known = variables.get(key.name)
        if known is None or known.declaration is not key.declaration:
            raise ValueError(f"The variable {key.name!r} is from another graph, or is newer.")
        return key
    if not isinstance(key, str):
        raise TypeError(f"Expected variables or their name, not {key!r}.")
    if key not in variables:
        raise UnknownVariableError.among(key, variables)
    return variables[key]


def _weight_array(weights: Mapping[str, ArrayLike], name: str, shape: Shape) -> Floats:
    if name not in weights:
        raise ValueError(
            f"The graph uses the weights {name!r}, which have no value. Pass "
            f"weights={{{name!r}: array}}, or infer through a CRF that was trained with them."
        )
    array = np.asarray(weights[name], np.float64)
    if array.shape != shape:
        raise ValueError(f"The weights {name!r} have shape {array.shape}; the graph needs {shape}.")
    return array

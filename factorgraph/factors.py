"""A block of like factors, and the checks that let kernels trust its shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from factorgraph.arrays import Floats, Ints, Shape, offsets
from factorgraph.scores import Score, Term, as_score
from factorgraph.structured import Structure
from factorgraph.variables import States, Variables


@dataclass(eq=False, repr=False)
class Factors:
    """The factors of one call of `FactorGraph.add`.

    Their scores are a flat run of `n_scores` numbers: one table if it is shared, or else each
    factor's in turn, with the last variable changing fastest. For a structured factor, read
    "parameters" for "table".
    """

    scope: Ints  # (n_factors, arity) variable numbers
    gate: Ints | None  # (n_factors,) state numbers
    structure: Structure | None
    shape: Shape  # of the array of factors
    table_shape: Shape | None  # None if the scores are ragged
    bounds: Ints | None  # (n_factors + 1,) of the tables, if they are ragged
    shared: bool
    constants: list[Floats]  # each is flat, and repeats until it fills the scores; so does a term
    terms: list[Term]

    def __len__(self) -> int:
        return len(self.scope)

    def __repr__(self) -> str:
        kind = f"{'gated ' * (self.gate is not None)}{self.structure or 'table'}"
        return f"<Factors of shape {self.shape}, arity {self.arity}, {kind}>"

    @property
    def arity(self) -> int:
        return self.scope.shape[1]

    @property
    def is_unary(self) -> bool:
        """Whether they are plain tables on one variable, which methods fold into its prior."""
        return self.arity == 1 and self.gate is None and self.structure is None

    @property
    def table_size(self) -> int:
        """The number of entries of each table; 0 if they are ragged."""
        return 0 if self.table_shape is None else math.prod(self.table_shape)

    @property
    def n_entries(self) -> int:
        """The number of entries of all tables, a shared one counted once for each factor."""
        return len(self) * self.table_size if self.bounds is None else int(self.bounds[-1])

    @property
    def n_scores(self) -> int:
        return self.table_size if self.shared else self.n_entries

    def entry_starts(self) -> Ints:
        """Return where each factor's table would start if none were shared."""
        return np.arange(len(self)) * self.table_size if self.bounds is None else self.bounds[:-1]

    def score_starts(self) -> Ints:
        """Return where each factor's table starts among the block's scores."""
        return np.zeros(len(self), np.int64) if self.shared else self.entry_starts()


def make_factors(members: Sequence[Variables], score: Any, when: States | None) -> Factors:
    """Broadcast a scope, a gate and a score against each other."""
    structure = score if isinstance(score, Structure) else None
    score = structure.score if structure else as_score(score)
    spread = _spread_members(members, structure)
    shape = _factor_shape(members, spread, when)
    widths = [m.shape[-1] if wide else 1 for m, wide in zip(members, spread, strict=True)]
    if not any(widths):
        raise ValueError("A factor's scope needs at least one variable.")
    scope = _columns([member.ids for member in members], spread, shape, widths)
    _check_distinct(members, scope, when, shape)
    gate = None if when is None else np.broadcast_to(when.ids, shape).flatten()

    sizes: Any = [member.n_states for member in members]
    table_shape: Shape | None = tuple(sizes)
    if structure:
        structure.check(_columns(sizes, spread, shape, widths))
        table_shape = structure.parameter_shape
    elif not all(isinstance(size, int) for size in sizes):
        sizes = _columns(sizes, spread, shape, widths)
        table_shape = _common_table(sizes, score)

    if table_shape is None:
        bounds = _ragged_bounds(members, sizes, score)
        constants = [part.ravel() for part in score.constants]
        return Factors(scope, gate, None, shape, None, bounds, False, constants, [*score.terms])
    constants = [_fit_constant(members, part, shape, table_shape) for part in score.constants]
    for term in score.terms:
        if term.shape not in _table_layouts(shape, table_shape):
            raise _misfit(members, term.shape, shape, table_shape)
    shared = all(part == table_shape for part in score.shapes())
    terms = [*score.terms]
    return Factors(scope, gate, structure, shape, table_shape, None, shared, constants, terms)


def _spread_members(members: Sequence[Variables], structure: Structure | None) -> list[bool]:
    """Tell, for each member, whether its last axis runs over the variables of one factor."""
    if structure is None or not structure.spreads(len(members)):
        return [False] * len(members)
    fewest_axes = 0 if len(members) == 1 else min((m.ndim for m in members), default=0)
    return [member.ndim > fewest_axes for member in members]


def _factor_shape(members: Sequence[Variables], spread: list[bool], when: States | None) -> Shape:
    shapes = [m.shape[:-1] if wide else m.shape for m, wide in zip(members, spread, strict=True)]
    if when is not None:
        shapes.append(when.shape)
    if len(set(shapes)) == 1:
        return shapes[0]
    try:
        return np.broadcast_shapes(*set(shapes))
    except ValueError:
        raise ValueError(
            f"The scope {_describe(members)}{' and its gate' * (when is not None)} can't be "
            f"broadcast together: their shapes are {', '.join(map(str, shapes))}."
        ) from None


def _columns(values: list[Any], spread: list[bool], shape: Shape, widths: list[int]) -> Ints:
    """Set a value of each member side by side, with one row a factor."""
    table = np.empty((*shape, sum(widths)), np.int64)
    start = 0
    for value, wide, width in zip(values, spread, widths, strict=True):
        table[..., slice(start, start + width) if wide else start] = value
        start += width
    return table.reshape(math.prod(shape), start)


def _check_distinct(
    members: Sequence[Variables], scope: Ints, when: States | None, shape: Shape
) -> None:
    declarations = [member.declaration for member in members]
    if when is not None:
        scope = np.column_stack([scope, np.broadcast_to(when.variable_ids, shape).ravel()])
        declarations.append(when.declaration)
    if scope.shape[1] == len(set(declarations)):
        return
    ordered = scope if scope.shape[1] == 2 else np.sort(scope, axis=1)
    repeats = ordered[:, 1:] == ordered[:, :-1]
    if repeats.any():
        variable = ordered[:, 1:][repeats][0]
        owner = next(d for d in declarations if 0 <= variable - d.first_variable < d.n_variables)
        raise ValueError(
            f"{owner.label(variable)} appears twice in the scope of one factor"
            f"{', its gate included' * (when is not None)}. A factor's variables must differ."
        )


def _common_table(sizes: Ints, score: Score) -> Shape | None:
    """Return the table shape of a scope with ragged members, if its score is given as tables."""
    if sizes.shape[1] == 1 or len(sizes) == 0 or (sizes != sizes[0]).any():
        return None
    table_shape = tuple(sizes[0].tolist())
    as_tables = all(part[-len(table_shape) :] == table_shape for part in score.shapes())
    flat = (int(sizes[:, 0].sum()), *table_shape[1:])
    return table_shape if as_tables and flat not in score.shapes() else None


def _ragged_bounds(members: Sequence[Variables], sizes: Ints, score: Score) -> Ints:
    bounds = offsets(sizes.prod(axis=1))
    layouts: list[Shape] = [(int(bounds[-1]),)]
    if not any(member.ragged for member in members[1:]):
        layouts.append((int(sizes[:, 0].sum()), *(int(m.n_states) for m in members[1:])))
    for part in score.shapes():
        if part not in layouts:
            raise ValueError(
                f"The scope {_describe(members)} is ragged, so its scores are flat, with one row "
                f"per state: they need shape {layouts[-1]}, not {part}."
            )
    return bounds


def _table_layouts(shape: Shape, table_shape: Shape) -> tuple[Shape, ...]:
    return table_shape, shape + table_shape, (math.prod(shape), *table_shape)


def _fit_constant(
    members: Sequence[Variables], part: Floats, shape: Shape, table_shape: Shape
) -> Floats:
    if part.shape in _table_layouts(shape, table_shape):
        return part.ravel()
    leading = part.shape[: part.ndim - len(table_shape)]
    if leading + table_shape == part.shape and len(leading) <= len(shape):
        pairs = zip(reversed(leading), reversed(shape), strict=False)
        if all(length in (1, needed) for length, needed in pairs):
            return np.broadcast_to(part, shape + table_shape).ravel()
    raise _misfit(members, part.shape, shape, table_shape)


def _misfit(
    members: Sequence[Variables], found: Shape, shape: Shape, table_shape: Shape
) -> ValueError:
    own = f" to be shared, or {shape + table_shape} for one table a factor" if shape else ""
    return ValueError(
        f"Scores of shape {found} don't fit the scope {_describe(members)}: "
        f"they need shape {table_shape}{own}."
    )


def _describe(members: Sequence[Variables]) -> str:
    names = [member.name for member in members[:6]] + ["..."] * (len(members) > 6)
    return f"({', '.join(names)})"

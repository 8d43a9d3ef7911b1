"""A graph in the form that a chain walks."""

from typing import Any

import numpy as np

from factorgraph.arrays import Floats, Ints, joined, offsets
from factorgraph.errors import TooLargeError
from factorgraph.gibbs.chains import Field
from factorgraph.layout import Potentials
from factorgraph.structured import And, Logical, Or, Potts
from factorgraph.tables import MAX_ENTRIES


def make_field(potentials: Potentials) -> Field:
    layout = potentials.layout
    blocks = [k for k, block in enumerate(layout.blocks) if len(block) and not block.is_unary]
    scores, origins, selectors, opening, variables, factors, strides = (
        list[Any]() for _ in range(7)
    )
    hard, has_child, n_scores, n_factors = [], [], 0, 0
    for index in blocks:
        block = layout.blocks[index]
        values, starts, centre, steps = _linear_tables(potentials, index)
        scope = block.scope
        if block.arity > 1:
            forbids = np.minimum.reduceat(values, np.unique(starts)) == -np.inf
            hard.append(scope[np.broadcast_to(forbids, len(block))])
            has_child.append(np.full(len(hard[-1]), isinstance(block.structure, Or | And)))
        gates = np.full(len(block), -1) if block.gate is None else layout.owners(block.gate)
        if block.gate is not None:
            scope, steps = np.column_stack([scope, gates]), np.column_stack([steps, 0 * gates])
        scores.append(values)
        origins.append(n_scores + starts + centre)
        selectors.append(gates)
        opening.append(gates if block.gate is None else block.gate - layout.state_starts[gates])
        variables.append(scope)
        factors.append(n_factors + np.arange(len(block)).repeat(scope.shape[1]))
        strides.append(steps)
        n_scores, n_factors = n_scores + len(values), n_factors + len(block)
    order = joined(variables).argsort(kind="stable")
    return Field(
        layout.state_starts,
        np.concatenate([*scores, np.zeros(0)]),
        joined(origins),
        joined(selectors),
        joined(opening),
        offsets(np.bincount(joined(variables), minlength=layout.n_variables)),
        joined(factors)[order],
        joined(strides)[order],
        offsets(joined([np.full(len(scope), scope.shape[1]) for scope in hard])),
        joined(hard),
        joined(has_child).astype(np.int64),
    )


def _linear_tables(potentials: Potentials, index: int) -> tuple[Floats, Ints, int, Ints]:
    """Return the tables, each factor's start, the index of all zeros in it, and its strides."""
    block, scores = potentials.layout.blocks[index], potentials.block(index)
    sizes, structure, arity = potentials.layout.sizes[block.scope], block.structure, block.arity
    own = np.zeros(len(block), np.int64) if block.shared else np.arange(len(block))
    if isinstance(structure, Logical):
        # The index is the number of true variables before the last, plus arity if that is true.
        n_true, last = np.arange(arity), np.arange(2)[:, None]
        allowed = structure.allows(n_true, arity - 1, last)
        strides = np.broadcast_to(np.append(np.ones(arity - 1, np.int64), arity), sizes.shape)
        return np.where(allowed, 0.0, -np.inf).ravel(), 0 * own, 0, strides
    if isinstance(structure, Potts):
        centre = int(sizes.max())
        tables = np.zeros((len(scores), 2 * centre))
        tables[:, centre] = scores
        return tables.ravel(), own * 2 * centre, centre, np.broadcast_to([1, -1], sizes.shape)
    if structure is None:
        return scores, block.score_starts(), 0, _strides(sizes)
    shape = sizes.max(axis=0, keepdims=True)
    if shape.prod(dtype=float) * (own[-1] + 1) > MAX_ENTRIES:
        raise TooLargeError(
            f"Gibbs can't sample {block}: among so many configurations, a change of one or two "
            "variables hardly ever leads to another allowed one. Use fg.BP() or fg.Exact()."
        )
    tables = np.full((own[-1] + 1, shape.prod()), -np.inf)
    tables[:, structure.allowed @ _strides(shape)[0]] = scores.reshape(len(tables), -1)  # type: ignore[attr-defined]
    return tables.ravel(), own * shape.prod(), 0, np.broadcast_to(_strides(shape), sizes.shape)


def _strides(sizes: Ints) -> Ints:
    return sizes[:, ::-1].cumprod(axis=1)[:, ::-1] // sizes

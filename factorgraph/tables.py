"""Every factor as a full table, for whatever knows nothing of gates and structure."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints, Shape
from factorgraph.errors import TooLargeError
from factorgraph.layout import Potentials

MAX_ENTRIES = 2**27  # that expanding one group of factors may allocate: 1 GB


class Tables(NamedTuple):
    """Factors of one block whose tables have one shape."""

    rows: Ints  # (n,) their positions in the block
    scope: Ints  # (n, arity) variable numbers; a gate's variable comes first
    scores: Floats  # (n, *sizes); read-only, and a broadcast view where the table is shared


def full_tables(potentials: Potentials, index: int) -> Iterator[Tables]:
    """Expand one block, or raise TooLargeError before allocating more than MAX_ENTRIES."""
    layout = potentials.layout
    block = layout.blocks[index]
    scope = block.scope
    if block.gate is not None:
        scope = np.column_stack([layout.owners(block.gate), scope])
    for rows, shape in _by_shape(layout.sizes[scope]):
        gated = block.gate is not None
        distinct = 1 if block.shared and not gated else len(rows)
        if (gated or block.structure) and distinct * math.prod(shape) > MAX_ENTRIES:
            raise TooLargeError(
                f"The full tables of {block} would have about "
                f"1e{math.log10(distinct * math.prod(shape)):.0f} entries; "
                f"the limit is {MAX_ENTRIES:,}."
            )
        scores = _ungated(potentials, index, rows, shape[gated:])
        if block.gate is not None:
            opening = block.gate[rows] - layout.state_starts[scope[rows, 0]]
            expanded = np.zeros((len(rows), *shape))
            expanded[np.arange(len(rows)), opening] = scores
            scores = expanded
        yield Tables(rows, scope[rows], np.broadcast_to(scores, (len(rows), *shape)))


def _by_shape(sizes: Ints) -> Iterator[tuple[Ints, Shape]]:
    if len(sizes) and (sizes == sizes[0]).all():
        yield np.arange(len(sizes)), tuple(sizes[0].tolist())
        return
    for shape in np.unique(sizes, axis=0):
        yield np.flatnonzero((sizes == shape).all(axis=1)), tuple(shape.tolist())


def _ungated(potentials: Potentials, index: int, rows: Ints, shape: Shape) -> Floats:
    """Return tables of shape (1 or len(rows), *shape)."""
    block, scores = potentials.layout.blocks[index], potentials.block(index)
    if block.shared:
        own = scores[None]
    elif block.bounds is not None:
        own = scores[block.bounds[rows, None] + np.arange(math.prod(shape))]
    else:
        own = scores.reshape(len(block), block.table_size)
        own = own if len(rows) == len(block) else own[rows]
    if block.structure:
        states = np.indices(shape).reshape(len(shape), -1).T
        own = block.structure.log_scores(states[None], own[:, None])
    return own.reshape(-1, *shape)

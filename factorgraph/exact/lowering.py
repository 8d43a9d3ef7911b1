"""Any graph as plain tables, with helper variables where a structured factor's would be huge."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints, joined, offsets
from factorgraph.factors import Factors
from factorgraph.layout import Layout, Potentials
from factorgraph.structured import And, AtMostOne, Configurations, Logical, Or
from factorgraph.tables import full_tables

_MAX_WHOLE_TABLE = 64  # entries; a larger structured factor is taken apart


class Tables(NamedTuple):
    sizes: Ints  # of the graph's variables, and then of the helpers
    bounds: Ints  # (n_tables + 1,) into `scopes`
    scopes: Ints
    starts: Ints  # of each table, among the scores and then the expanded entries


class Lowered(NamedTuple):
    """The tables, and how to fill the entries that the graph's scores don't hold as they are."""

    tables: Tables
    places: Ints  # of each expanded entry's score; -1 for a constant
    entries: Ints  # of each expanded entry, among the entries of all blocks; -1 for a constant
    constants: Floats
    entry_starts: Ints  # like tables.starts, but if no table were shared

    def scores(self, potentials: Potentials) -> Floats:
        if not len(self.places):
            return potentials.scores
        expanded = np.where(self.places < 0, self.constants, potentials.scores[self.places])
        return np.concatenate([potentials.scores, expanded])


def lower(layout: Layout) -> Lowered:
    block_bounds = layout.entry_starts
    sizes, scopes, starts, entry_starts = [layout.sizes], [], [], []
    codes, places, entries, n_expanded = [], [], [], 0
    for index, block in enumerate(layout.blocks):
        if block.is_unary or not len(block):
            continue
        if block.gate is None and block.structure is None:
            scopes.append(block.scope)
            own = block.entry_starts()
            starts.append(layout.score_starts[index] + (0 * own if block.shared else own))
            entry_starts.append(block_bounds[index] + own)
            continue
        for rows, scope, coded in _expand(layout, index, sizes):
            coded = coded.reshape(len(rows), -1)
            own = n_expanded + np.arange(len(rows)) * coded.shape[1]
            scopes.append(scope)
            starts.append(len(layout.constant_scores) + own)
            entry_starts.append(block_bounds[-1] + own)
            n_expanded += coded.size
            number = np.maximum(coded, 0).astype(np.int64) - 1
            entry = number + block.entry_starts()[rows, None] * block.shared
            codes.append(coded)
            places.append(np.where(number < 0, -1, layout.score_starts[index] + number))
            entries.append(np.where(number < 0, -1, block_bounds[index] + entry))
    arities = np.repeat([scope.shape[1] for scope in scopes], [len(scope) for scope in scopes])
    tables = Tables(joined(sizes), offsets(arities), joined(scopes), joined(starts))
    constants = np.concatenate(codes, axis=None) if codes else np.zeros(0)
    return Lowered(tables, joined(places), joined(entries), constants, joined(entry_starts))


def _numbered(layout: Layout) -> Potentials:
    """Each block's scores count from 1, so that a table made of them tells where they went."""
    counts = np.diff(layout.score_starts)
    return Potentials(
        layout, 1.0 + np.arange(layout.n_scores) - layout.score_starts[:-1].repeat(counts)
    )


def _expand(layout: Layout, index: int, sizes: list[Ints]) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield factors' rows, scopes and numbered tables. Helpers' sizes are appended to `sizes`."""
    block, numbered = layout.blocks[index], layout.derived(_numbered)
    small = math.prod(layout.sizes[block.scope].max(axis=0).tolist()) <= _MAX_WHOLE_TABLE
    if small or block.gate is not None or not isinstance(block.structure, Logical | Configurations):
        yield from full_tables(numbered, index)
        return
    n_known, rows = sum(map(len, sizes)), np.arange(len(block))
    if isinstance(block.structure, Logical):
        helpers = n_known + np.arange(len(block) * block.arity).reshape(block.scope.shape)
        sizes.append(np.full(helpers.size, 2))
        yield from _chain(block, helpers)
        return
    # A helper says which of the configurations is taken.
    allowed, helper = block.structure.allowed, n_known + rows
    sizes.append(np.full(len(block), len(allowed)))
    scores = numbered.block(index).reshape(-1, len(allowed))
    yield rows, helper[:, None], np.broadcast_to(scores, (len(block), len(allowed)))
    for states, members in zip(allowed.T, block.scope.T, strict=True):
        for size in np.unique(layout.sizes[members]):
            own = rows[layout.sizes[members] == size]
            table = np.where(states[:, None] == np.arange(size), 0, -np.inf)
            scope = np.column_stack([helper[own], members[own]])
            yield own, scope, np.broadcast_to(table, (len(own), *table.shape))


def _chain(block: Factors, seen: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Helper k says whether any of the first k variables is true or, for AND, false."""
    structure, rows = block.structure, np.arange(len(block))
    before, state, after = np.indices((2, 2, 2))
    hit = state ^ isinstance(structure, And)
    step = after == (before | hit)
    if isinstance(structure, Or | And):
        last = (before == hit)[..., 0]
    else:
        step &= before + hit < 2
        count = (before + hit)[..., 0]
        last = count <= 1 if isinstance(structure, AtMostOne) else count == 1
    steps = np.stack([seen[:, :-1], block.scope[:, :-1], seen[:, 1:]], axis=-1).reshape(-1, 3)
    for own, scope, allowed in (
        (rows, seen[:, :1], np.array([True, False])),
        (rows.repeat(block.arity - 1), steps, step),
        (rows, np.column_stack([seen[:, -1], block.scope[:, -1]]), last),
    ):
        yield own, scope, np.broadcast_to(np.where(allowed, 0, -np.inf), (len(own), *allowed.shape))

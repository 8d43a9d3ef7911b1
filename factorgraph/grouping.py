"""Single tables of assorted shapes, as files have them, gathered into a few blocks."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from factorgraph.arrays import offsets
from factorgraph.factors import Factors
from factorgraph.layout import Layout
from factorgraph.scores import log_scores

_OWN_BLOCK = 128  # tables of one shape, from which BP is faster if they are a block to themselves


def group_tables(
    layout: Layout, scopes: Sequence[Sequence[int]], tables: Sequence[ArrayLike]
) -> list[Factors]:
    sizes, shapes = layout.sizes.tolist(), []
    for k, (scope, table) in enumerate(zip(scopes, tables, strict=True)):
        if (
            not len(scope)
            or min(scope) < 0
            or max(scope) >= len(sizes)
            or len({*scope}) < len(scope)
        ):
            raise ValueError(f"Scope {k} must list distinct variables below {len(sizes)}: {scope}.")
        shape = tuple(sizes[v] for v in scope)
        if np.shape(table) not in (shape, (math.prod(shape),)):
            raise ValueError(f"Table {k} has shape {np.shape(table)}, but its scope needs {shape}.")
        shapes.append(shape)
    counts, groups = Counter(shapes), defaultdict(list)
    for k, shape in enumerate(shapes):
        is_common = len(shape) > 1 and counts[shape] >= _OWN_BLOCK
        groups[len(shape), shape if is_common else None].append(k)
    blocks = []
    for (_, common), members in groups.items():
        rows = np.array([scopes[k] for k in members], np.int64)
        scores = log_scores(np.concatenate([tables[k] for k in members], axis=None), "The tables")
        bounds = None if common else offsets(layout.sizes[rows].prod(axis=1))
        blocks.append(Factors(rows, None, None, (len(rows),), common, bounds, False, [scores], []))
    return blocks

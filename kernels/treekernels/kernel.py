"""Kernel matrices: of trees, and of trees paired with vectors."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from factorloom.threads import thread_map
from treekernels.forest import Columns, Forest, Rows
from treekernels.fragments import Floats, Rule, add_rows, mirror

Kind = Literal["st", "sst", "pt"]
MAX_MEMORY = 4e9  # bytes of a kernel matrix, or of the node pairs of one of its rows
_BATCH = 64  # rows
_LARGE = 1e150  # A tree that scores more with itself is counted in logs.


@dataclass(frozen=True)
class Kernel:
    """tree_weight * Kt + (x . y + 1)^degree, each normalised if `normalize`."""

    kind: Kind = "sst"
    decay: float = 0.4
    mu: float = 0.4
    normalize: bool = True
    degree: int = 2
    tree_weight: float = 1.0

    def __post_init__(self) -> None:
        if self.kind not in ("st", "sst", "pt"):
            raise ValueError(f'kind must be "st", "sst" or "pt", not {self.kind!r}.')
        for name in ("decay", "mu"):
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(
                    f"{name} must be above 0 and at most 1, not {getattr(self, name)}."
                )
        if self.degree < 1 or self.degree % 1 or not 0 <= self.tree_weight < math.inf:
            raise ValueError("degree must be a whole number from 1, and tree_weight not negative.")

    def rule(self, in_logs: bool) -> Rule:
        numbers = [0.0, 1.0, float(self.kind == "sst"), float(self.decay), float(self.mu)]
        if in_logs:
            numbers = [math.log(x) if x else -math.inf for x in numbers]
        return Rule(self.kind == "pt", in_logs, *numbers)


class Sample:
    """Trees, or pairs of a tree and a vector, parsed once for a kernel."""

    def __init__(self, items: Iterable[Any], kernel: Kernel, first: int = 0) -> None:
        self.kernel = kernel
        self.trees, self.vectors = split_items(items)
        self.forest = Forest(self.trees, kernel.kind == "pt", first)

    def __len__(self) -> int:
        return len(self.trees)

    @cached_property
    def columns(self) -> Columns:
        return self.forest.columns()

    @cached_property
    def log_norms(self) -> Floats:
        """log sqrt K(t, t) of each tree."""
        rows, columns = self.forest.apart()
        for in_logs in (False, True):
            rule = self.kernel.rule(in_logs)
            own = np.full((1, len(self)), rule.zero)
            add_rows(rule, rows, columns, 0, len(self), False, _room(rows, columns), own)
            if (own < _LARGE).all():
                break
        with np.errstate(divide="ignore"):
            logs = own[0] if in_logs else np.log(own[0])
        return np.where(logs > -np.inf, logs / 2, 0.0)  # A bare word has no fragment.

    def gram(self, others: "Sample | None" = None, threads: int | None = None) -> Floats:
        lower, others = others is None, self if others is None else others
        if len(self) and len(others) and (self.vectors is None) != (others.vectors is None):
            raise ValueError("One side has vectors beside its trees, and the other has none.")
        kernel, columns, rows = self.kernel, others.columns, self.forest.against(others.forest)
        largest = max(self.log_norms.max(initial=0), others.log_norms.max(initial=0))
        rule, room = kernel.rule(bool(2 * largest > math.log(_LARGE))), _room(rows, columns)
        own, theirs = (side.log_norms * kernel.normalize for side in (self, others))
        scales = np.exp(-own) * kernel.tree_weight, np.exp(-theirs)
        matrix = np.empty((len(self), len(others)))

        def fill(start: int) -> None:
            stop = min(start + _BATCH, len(self))
            block = matrix[start:stop, : stop if lower else None]
            block[:] = rule.zero
            if kernel.tree_weight:
                add_rows(rule, rows, columns, start, stop, lower, room, matrix)
            if rule.in_logs:
                with np.errstate(over="ignore"):
                    block[:] = np.exp(block - own[start:stop, None] - theirs[: block.shape[1]])
                block *= kernel.tree_weight
            else:
                block *= scales[0][start:stop, None] * scales[1][: block.shape[1]]
            if self.vectors is not None and others.vectors is not None:
                block += _polynomial(
                    self.vectors[start:stop], others.vectors[: block.shape[1]], kernel
                )
            if lower:
                mirror(matrix, start, stop)

        with thread_map(threads) as run:
            run(fill, range(0, len(self), _BATCH)[::-1])
        return matrix


def _room(rows: Rows, columns: Columns) -> int:
    """Return the most pairs of nodes that any row has."""
    sizes = np.append(np.diff(columns.group_bounds), 0)[rows.groups]
    room = int(np.diff(np.append(0, sizes.cumsum())[rows.tree_bounds]).max(initial=0))
    check_size("The matching pairs of one tree's nodes", room, MAX_MEMORY)
    return room


def check_size(subject: str, n_numbers: int, limit: float) -> None:
    if 8 * n_numbers > limit:
        raise TooLargeError(
            f"{subject} would take {8e-9 * n_numbers:.3g} GB; the limit is {limit / 1e9:.3g} GB."
        )


class TooLargeError(MemoryError, ValueError):
    """Raised before the memory is allocated."""


def _polynomial(a: Any, b: Any, kernel: Kernel) -> Floats:
    width = min(a.shape[1], b.shape[1])
    if sparse.issparse(a) != sparse.issparse(b):
        a, b = sparse.csr_array(a), sparse.csr_array(b)
    elif a.shape[1] != b.shape[1] and not sparse.issparse(a):
        raise ValueError(f"Vectors of {a.shape[1]} numbers can't meet vectors of {b.shape[1]}.")
    products = a[:, :width] @ b[:, :width].T
    products = (products.toarray() if sparse.issparse(products) else products) + 1
    if kernel.normalize:
        products /= np.sqrt((a * a).sum(axis=1) + 1)[:, None]
        products /= np.sqrt((b * b).sum(axis=1) + 1)
    return products**kernel.degree


def split_items(items: Iterable[Any]) -> tuple[list[Any], Any]:
    """Return the trees and, if they come in pairs, the matrix of their vectors."""
    if isinstance(items, str) or hasattr(items, "label"):
        raise TypeError("Expected a list of trees, not one tree.")
    items = list(items)
    paired = [not isinstance(item, str) and not hasattr(item, "label") for item in items]
    if not any(paired):
        return items, None
    for k, item in enumerate(items):
        if not paired[k] or not isinstance(item, Sequence | np.ndarray) or len(item) != 2:
            raise TypeError(f"Item {k}: expected only trees, or only (tree, vector) pairs.")
    vectors = _stacked([vector for _, vector in items])
    if not np.isfinite(vectors.data if sparse.issparse(vectors) else vectors).all():
        raise ValueError("A vector holds NaN or infinity.")
    return [tree for tree, _ in items], vectors


def _stacked(vectors: list[Any]) -> Any:
    if all(isinstance(vector, Mapping) for vector in vectors):
        columns = np.array([k for vector in vectors for k in vector], np.int64)
        rows = np.arange(len(vectors)).repeat([len(vector) for vector in vectors])
        values = np.array([x for vector in vectors for x in vector.values()], float)
        return sparse.csr_array(
            (values, (rows, columns)), (len(vectors), columns.max(initial=0) + 1)
        )
    if sparse.issparse(vectors[0]):
        return sparse.csr_array(sparse.vstack([v.reshape(1, -1) for v in vectors]), dtype=float)
    if len({np.size(vector) for vector in vectors}) > 1:
        raise ValueError("The vectors differ in length.")
    return np.array(vectors, float).reshape(len(vectors), -1)


def gram(
    trees: Iterable[Any],
    others: Iterable[Any] | None = None,
    kind: Kind = "sst",
    decay: float = 0.4,
    mu: float = 0.4,
    normalize: bool = True,
    *,
    degree: int = 2,
    tree_weight: float = 1.0,
    threads: int | None = None,
    max_memory: float = MAX_MEMORY,
) -> Floats:
    """Return K(tree, other) for every pair; with no `others`, among the trees themselves.

    `kind` is "st" (subtrees), "sst" (subset trees) or "pt" (partial trees, which `mu` decays).
    For (tree, vector) pairs it adds a polynomial kernel of the given `degree` on the vectors.

    >>> gram(["(S (A x)(B y))"], decay=1, normalize=False)
    array([[6.]])
    """
    kernel = Kernel(kind, decay, mu, normalize, degree, tree_weight)
    rows, columns = Sample(trees, kernel), None if others is None else Sample(others, kernel)
    check_size(
        "The kernel matrix", len(rows) * len(rows if columns is None else columns), max_memory
    )
    return rows.gram(columns, threads)

"""Trees as flat arrays, in which equal subtrees have one id."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treekernels.brackets import Tree, nodes

Ints = NDArray[np.int64]
MAX_NODES = 200_000  # of one tree


class Rows(NamedTuple):
    """Every node of every tree, children first. Only nodes of one group can match."""

    tree_bounds: Ints
    groups: Ints  # -1 if the node matches nothing
    child_bounds: Ints
    children: Ints


class Columns(NamedTuple):
    """The distinct subtrees, group by group, and within a group by the first tree to have them."""

    group_bounds: Ints
    first_trees: Ints
    child_bounds: Ints
    children: Ints
    holder_bounds: Ints  # of each group, into the two below, which are in the order of the trees
    holders: Ints  # a tree for each occurrence of a subtree
    held: Ints


class Forest:
    """For the partial-tree kernel a node's group is its label, and otherwise its production."""

    def __init__(self, trees: Iterable[Tree], by_label: bool, first_number: int = 0) -> None:
        self.keys: dict[Hashable, int] = {}
        keys, ids = self.keys, dict[Hashable, int]()
        bounds, groups, subtrees, arities, children = [0], list[int](), [], [], []
        for k, tree in enumerate(trees, first_number):
            try:
                parsed = nodes(tree)
            except (ValueError, TypeError) as error:
                raise type(error)(f"Tree {k}: {error}") from None
            if len(parsed) > MAX_NODES:
                raise ValueError(f"Tree {k} has {len(parsed):,} nodes; the limit is {MAX_NODES:,}.")
            # Words are no nodes of their own unless groups go by label; in a tuple, they differ
            # from a constituent of the same name.
            places: list[int] = []
            symbols: list[Hashable] = []
            below: list[Hashable] = []
            for label, n in parsed:
                if n == 0 and not by_label:
                    places.append(-1)
                    symbols.append((label,))
                    below.append(label)
                    continue
                first = len(places) - n
                key = label if by_label else (label, *symbols[first:])
                subtree = ids.setdefault((label, *below[first:]), len(ids))
                own = places[first:] if by_label else [p for p in places[first:] if p >= 0]
                children += own
                arities.append(len(own))
                places[first:], symbols[first:], below[first:] = [len(groups)], [label], [subtree]
                groups.append(keys.setdefault(key, len(keys)))
                subtrees.append(subtree)
            bounds.append(len(groups))
        self.subtrees = np.array(subtrees, np.int64)
        arrays = bounds, groups, _offsets(arities), children
        self.rows = Rows(*(np.array(array, np.int64) for array in arrays))
        self.owners = np.arange(len(self)).repeat(np.diff(bounds))

    def __len__(self) -> int:
        return len(self.rows.tree_bounds) - 1

    def columns(self) -> Columns:
        return _columns(self.rows, self.subtrees, self.owners)

    def against(self, other: "Forest") -> Rows:
        """Return the rows, with the groups of another forest."""
        theirs = np.array([other.keys.get(key, -1) for key in self.keys], np.int64)
        return self.rows._replace(groups=theirs[self.rows.groups])

    def apart(self) -> tuple[Rows, Columns]:
        """Return rows and columns in which each tree matches only itself."""
        rows = self.rows._replace(groups=self._per_tree(self.rows.groups))
        return rows, _columns(rows, self._per_tree(self.subtrees), self.owners)

    def _per_tree(self, ids: Ints) -> Ints:
        return np.unique(self.owners * len(ids) + ids, return_inverse=True)[1]


def _offsets(lengths: object) -> Ints:
    return np.append(0, np.cumsum(lengths, dtype=np.int64))  # type: ignore[call-overload]


def _columns(rows: Rows, subtrees: Ints, owners: Ints) -> Columns:
    firsts = np.sort(np.unique(subtrees, return_index=True)[1])
    firsts = firsts[rows.groups[firsts].argsort(kind="stable")]
    numbers = np.empty(len(firsts), np.int64)
    numbers[subtrees[firsts]] = np.arange(len(firsts))
    numbers, arities = numbers[subtrees], np.diff(rows.child_bounds)[firsts]
    bounds = _offsets(arities)
    edges = np.arange(bounds[-1]) + (rows.child_bounds[firsts] - bounds[:-1]).repeat(arities)
    by_group = rows.groups.argsort(kind="stable")
    return Columns(
        _offsets(np.bincount(rows.groups[firsts])),
        owners[firsts],
        bounds,
        numbers[rows.children[edges]],
        _offsets(np.bincount(rows.groups)),
        owners[by_group],
        numbers[by_group],
    )

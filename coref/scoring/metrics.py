"""MUC, B-cubed, CEAF and BLANC, as Pradhan et al. (2014) define them for predicted mentions.

Every metric is a function of how many mentions each gold chain shares with each system chain.
"""

from collections import Counter
from collections.abc import Callable
from math import comb
from typing import NamedTuple


class Counts(NamedTuple):
    """Recall is recalled / gold, and precision is correct / system. They add over documents."""

    recalled: float = 0
    gold: float = 0
    correct: float = 0
    system: float = 0

    @property
    def recall(self) -> float:
        return self.recalled / self.gold if self.gold else 0.0

    @property
    def precision(self) -> float:
        return self.correct / self.system if self.system else 0.0

    @property
    def f(self) -> float:
        both = self.precision + self.recall
        return 2 * self.precision * self.recall / both if both else 0.0


class Overlap(NamedTuple):
    gold: list[int]  # the size of each gold chain
    system: list[int]  # the size of each system chain
    shared: Counter[tuple[int, int]]  # mentions in both gold chain i and system chain j


def muc(overlap: Overlap) -> Counts:
    """Count the links needed to join each chain (Vilain et al. 1995)."""
    gold, system, shared = overlap
    links = sum(n - 1 for n in shared.values())
    return Counts(links, sum(gold) - len(gold), links, sum(system) - len(system))


def b3(overlap: Overlap) -> Counts:
    """Credit each mention with the share of its chain that is right (Bagga and Baldwin 1998)."""
    gold, system, shared = overlap
    recalled = sum(n * n / gold[i] for (i, _), n in shared.items())
    correct = sum(n * n / system[j] for (_, j), n in shared.items())
    return Counts(recalled, sum(gold), correct, sum(system))


def ceafm(overlap: Overlap) -> Counts:
    """Count the mentions shared under the best one-to-one pairing of chains (Luo 2005)."""
    total = _best_pairing(overlap, lambda i, j: overlap.shared[i, j])
    return Counts(total, sum(overlap.gold), total, sum(overlap.system))


def ceafe(overlap: Overlap) -> Counts:
    """Sum the Dice coefficients under the best one-to-one pairing of chains (Luo 2005)."""
    gold, system, shared = overlap
    total = _best_pairing(overlap, lambda i, j: 2 * shared[i, j] / (gold[i] + system[j]))
    return Counts(total, len(gold), total, len(system))


def links(overlap: Overlap) -> Counts:
    """Count the pairs of mentions in one chain: half of BLANC (Luo et al. 2014)."""
    both, gold, system = (
        sum(comb(n, 2) for n in sizes)
        for sizes in (overlap.shared.values(), overlap.gold, overlap.system)
    )
    return Counts(both, gold, both, system)


def non_links(overlap: Overlap) -> Counts:
    """Count the pairs of mentions in different chains: the other half of BLANC."""
    by_gold: Counter[int] = Counter()
    by_system: Counter[int] = Counter()
    for (i, j), n in overlap.shared.items():
        by_gold[i] += n
        by_system[j] += n
    linked = links(overlap)
    # Of the pairs that both sides have, take away those that either side links.
    either = sum(comb(n, 2) for n in [*by_gold.values(), *by_system.values()]) - linked.correct
    both = comb(overlap.shared.total(), 2) - either
    gold, system = comb(sum(overlap.gold), 2), comb(sum(overlap.system), 2)
    return Counts(both, gold - linked.gold, both, system - linked.system)


METRICS = {metric.__name__: metric for metric in (muc, b3, ceafm, ceafe, links, non_links)}


def _best_pairing(overlap: Overlap, similarity: Callable[[int, int], float]) -> float:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not overlap.shared:
        return 0.0
    # Sparse, so that a book's chains fit. The solver must place every gold chain and takes 0 for
    # no edge: so each has a spare column of its own, and all weights are raised by 1.
    edges = {pair: 1.0 + similarity(*pair) for pair in overlap.shared}
    edges |= {(i, len(overlap.system) + i): 1.0 for i in range(len(overlap.gold))}
    weights = csr_matrix((list(edges.values()), tuple(zip(*edges, strict=True))))
    rows, columns = min_weight_full_bipartite_matching(weights, maximize=True)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return sum(similarity(*pair) for pair in pairs if pair in overlap.shared)

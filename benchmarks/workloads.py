"""Graphs as plain arrays, so that Factorloom and its peers are given the very same problems."""

from typing import NamedTuple

import numpy as np


class Workload(NamedTuple):
    unary: np.ndarray  # (n_variables, n_states)
    scope: np.ndarray  # (n_factors, arity)
    tables: np.ndarray | None  # shared, or one a factor; None for OR factors
    n_iter: int


def grid_edges(side):
    ids = np.arange(side * side).reshape(side, side)
    down = np.column_stack([ids[:-1].ravel(), ids[1:].ravel()])
    across = np.column_stack([ids[:, :-1].ravel(), ids[:, 1:].ravel()])
    return np.concatenate([down, across])


def random_scopes(rng, n_variables, n_factors, arity):
    scopes = {
        tuple(sorted(rng.choice(n_variables, arity, replace=False))) for _ in range(n_factors)
    }
    while len(scopes) < n_factors:
        scopes.add(tuple(sorted(rng.choice(n_variables, arity, replace=False))))
    return rng.permutation(sorted(scopes))


def ising(side, n_iter=100):
    field = np.random.default_rng(0).normal(size=(side * side, 2))
    return Workload(field, grid_edges(side), np.array([[0.3, -0.3], [-0.3, 0.3]]), n_iter)


def grid(side, n_states, n_iter=50):
    rng, edges = np.random.default_rng(1), grid_edges(side)
    tables = rng.normal(size=(len(edges), n_states, n_states))
    return Workload(rng.normal(size=(side * side, n_states)), edges, tables, n_iter)


def random_graph(n_variables, n_states, n_factors, arity, n_iter=50, seed=2):
    rng = np.random.default_rng(seed)
    scope = random_scopes(rng, n_variables, n_factors, arity)
    tables = rng.normal(scale=0.5, size=(n_factors,) + (n_states,) * arity)
    return Workload(rng.normal(size=(n_variables, n_states)), scope, tables, n_iter)


def ors(n_factors, n_parents, n_iter=50):
    rng, n_causes = np.random.default_rng(3), 10 * n_factors
    parents = [rng.choice(n_causes, n_parents, replace=False) for _ in range(n_factors)]
    unary = rng.normal(size=(n_causes + n_factors, 2))
    unary[:n_causes, 1] -= 5
    return Workload(
        unary, np.column_stack([parents, n_causes + np.arange(n_factors)]), None, n_iter
    )


def small_graphs(count):
    rng = np.random.default_rng(4)
    sizes = zip(rng.integers(20, 61, count), rng.integers(2, 6, count), strict=True)
    return [
        random_graph(n, k, n + int(rng.integers(5, n)), 2, n_iter=20, seed=seed)
        for seed, (n, k) in enumerate(sizes)
    ]


WORKLOADS = {
    "ising-100": lambda: ising(100),
    "grid-64-16": lambda: grid(64, 16),
    "ternary-5": lambda: random_graph(2000, 5, 3000, 3),
    "or-50": lambda: ors(2000, 50),
    # Shapes that have no target, to show that the speed is not special to those above.
    "ising-300": lambda: ising(300),
    "grid-150-3": lambda: grid(150, 3),
    "grid-24-40": lambda: grid(24, 40),
    "random-7": lambda: random_graph(5000, 7, 12000, 2),
    "quaternary-3": lambda: random_graph(3000, 3, 2500, 4),
}

"""The junction tree: one clique a variable, under the best elimination order found in time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from factorgraph.arrays import Floats, Ints, offsets
from factorgraph.errors import TooLargeError
from factorgraph.exact import elimination
from factorgraph.exact.elimination import GIVEN, MIN_FILL, MIN_SIZE, WEIGHTED_FILL
from factorgraph.exact.lowering import Tables
from factorloom.jit import kernel

_CAP = 1e12  # clique entries, past which no order is followed to its end
_PROBE = 4000  # variables of the first part of a large graph that is tried on its own
_TRY_COST = 1500  # clique entries that take as long as ordering one variable
_MAX_TRIES = 60


class Tree(NamedTuple):
    """Clique c sums out order[c]. Its separator's axes are in the order of elimination.

    Its inputs are tables, numbered from 0, and its children's messages: -1 - c for clique c.
    """

    order: Ints
    separator_bounds: Ints
    separators: Ints
    input_bounds: Ints
    inputs: Ints
    message_bounds: Ints
    n_spare: int  # numbers in the messages of one clique's children, at most

    @property
    def n_bytes(self) -> int:
        return 8 * (int(self.message_bounds[-1]) + self.n_spare)


def plan(tables: Tables, sizes: Ints, budget: float) -> Tree:
    """Return a tree whose messages fit the budget, in bytes, or raise TooLargeError."""
    if len(sizes) > 2 * _PROBE:
        _probe(tables, sizes, budget)
    best, lowest = None, max(_CAP, 1e3 * budget)
    for n_tries, (rule, noise) in enumerate(_attempts(tables, sizes), 1):
        cost, *steps = _eliminate(tables, sizes, rule, noise, lowest)
        if cost < lowest:
            best, lowest = steps, max(cost, 1.0)
        hopeless = n_tries >= 4 and lowest > 100 * budget
        fits = 8 * lowest <= budget
        if hopeless or (lowest <= _TRY_COST * len(sizes) * n_tries and (fits or n_tries >= 4)):
            break
    tree = None if best is None else Tree(*_assemble(tables, sizes, *best))
    if tree is None or tree.n_bytes > budget:
        raise _too_large(tree.n_bytes if tree else None, budget)
    return tree


def _probe(tables: Tables, sizes: Ints, budget: float) -> None:
    """Refuse early if a small connected part of the graph is already too hard."""
    order, n = elimination.breadth_first(tables, sizes, len(sizes) // 2), _PROBE
    while 2 * n < len(sizes):
        numbers = np.full(len(sizes), -1)
        numbers[order[:n]] = np.arange(n)
        scopes, arities = numbers[tables.scopes], np.diff(tables.bounds)
        inside = np.minimum.reduceat(scopes, tables.bounds[:-1]) >= 0
        own = sizes[order[:n]]
        part = Tables(
            own, offsets(arities[inside]), scopes[inside.repeat(arities)], tables.starts[inside]
        )
        attempts = _attempts(part, own)
        cap = max(_CAP, 1e3 * budget)
        if all(_eliminate(part, own, *next(attempts), cap)[0] == math.inf for _ in range(2)):
            raise _too_large(None, budget)
        n *= 16


def _attempts(tables: Tables, sizes: Ints) -> Iterator[tuple[int, Floats]]:
    ones = np.ones(len(sizes))
    yield WEIGHTED_FILL, ones
    far = elimination.breadth_first(tables, sizes, 0)[-1] if len(sizes) else 0
    yield GIVEN, elimination.breadth_first(tables, sizes, far).argsort().astype(float)
    yield MIN_SIZE, ones
    yield MIN_FILL, ones
    rng = np.random.default_rng(0)
    for k in range(_MAX_TRIES):
        rule = (WEIGHTED_FILL, MIN_FILL, WEIGHTED_FILL, MIN_SIZE)[k % 4]
        yield rule, 1 + rng.random(len(sizes)) * (0.1 if rule == MIN_SIZE else 0.5)


def _eliminate(
    tables: Tables, sizes: Ints, rule: int, noise: Floats, cap: float
) -> tuple[float, Ints, Ints, Ints]:
    room = 1 << (4 * len(tables.scopes) + 64).bit_length()
    while (result := elimination.eliminate(tables, sizes, rule, noise, cap, room))[0] < 0:
        room *= 4
    return result


def _too_large(n_bytes: int | None, budget: float) -> TooLargeError:
    need = f"about {_amount(n_bytes)}" if n_bytes else f"tables of over {_amount(8 * _CAP)}"
    return TooLargeError(
        f"Exact inference needs {need}, and the memory budget is {_amount(budget)}. "
        "Raise max_memory, or use fg.BP() or fg.Gibbs()."
    )


def _amount(n_bytes: float) -> str:
    power = min(int(math.log(max(n_bytes, 1), 1000) + 1e-9), 4)
    return f"{n_bytes / 1000**power:.3g} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"


@kernel
def _assemble(
    tables: Tables, sizes: Ints, order: Ints, bounds: Ints, separators: Ints
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, int]:
    n, n_tables = len(order), len(tables.starts)
    position, message_bounds = np.empty(n, np.int64), np.zeros(n + 1, np.int64)
    for c in range(n):
        position[order[c]] = c
    homes, spare = np.full(n_tables + n, n), np.zeros(n + 1, np.int64)
    for f in range(n_tables):
        for v in tables.scopes[tables.bounds[f] : tables.bounds[f + 1]]:
            homes[f] = min(homes[f], position[v] if sizes[v] > 1 else n)
        if homes[f] == n:
            homes[f] = position[tables.scopes[tables.bounds[f]]]
    for c in range(n):
        size = 1
        for i in range(bounds[c], bounds[c + 1]):
            v, size, j = separators[i], size * sizes[separators[i]], i
            while j > bounds[c] and position[separators[j - 1]] > position[v]:
                separators[j], j = separators[j - 1], j - 1
            separators[j] = v
        message_bounds[c + 1] = message_bounds[c] + size
        if bounds[c + 1] > bounds[c]:
            homes[n_tables + c] = position[separators[bounds[c]]]
            spare[homes[n_tables + c]] += size
    input_bounds, inputs, n_spare = np.zeros(n + 3, np.int64), np.empty_like(homes), 0
    for home in homes:
        input_bounds[home + 2] += 1
    for c in range(n + 1):
        input_bounds[c + 2] += input_bounds[c + 1]
        n_spare = max(n_spare, spare[c])
    for k, home in enumerate(homes):
        inputs[input_bounds[home + 1]] = k if k < n_tables else n_tables - 1 - k
        input_bounds[home + 1] += 1
    return (
        order,
        bounds,
        separators[: bounds[n]].copy(),
        input_bounds,
        inputs,
        message_bounds,
        n_spare,
    )

"""The orders in which messages are passed. Each schedule holds one run's state."""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np

from factorgraph.arrays import Floats, Ints, ranges
from factorgraph.bp import tiles
from factorgraph.bp.sweeps import Network, Step, new_network, sweep, sweep_by_residual
from factorgraph.bp.wiring import neighbours, whole_wiring
from factorgraph.inference import Problem
from factorgraph.layout import Layout
from factorloom.jit import kernel
from factorloom.simd import LANES
from factorloom.threads import Map

_STRAND_COSTS = (230e3, 3e6, 12e6)  # nanoseconds a round from which there are 2, 4 and 8 strands
_SHARED_SUMS = 2**18  # states from which adding up the strands is worth sharing out too


class Schedule(ABC):
    beliefs: Floats

    @abstractmethod
    def round(self, step: Step, run: Map) -> float:
        """Update every message about once, and return the largest change if it is tracked."""

    @abstractmethod
    def messages(self) -> Floats:
        """Return the log messages in the order of the whole wiring, with its slack."""


def first_beliefs(problem: Problem, messages: Floats | None, slack: int = LANES) -> Floats:
    layout = problem.potentials.layout
    beliefs = np.zeros(layout.n_states + slack)
    beliefs[: layout.n_states] = problem.prior
    if messages is not None:
        states = layout.derived(_message_states)
        beliefs += np.bincount(states, messages[: len(states)], len(beliefs))
    return beliefs


def _message_states(layout: Layout) -> Ints:
    wiring = whole_wiring(layout)
    return ranges(wiring.first_states, wiring.sizes)[: wiring.n_messages]


class Sequential(Schedule):
    """Each factor in turn sees the newest messages; the order reverses every round."""

    def __init__(
        self, problem: Problem, ring: int, messages: Floats | None, order: Ints | None = None
    ) -> None:
        self.beliefs = first_beliefs(problem, messages)
        self.network = new_network(problem.potentials, ring, self.beliefs)
        if messages is not None:
            self.network.messages[:] = messages
        self.order = np.arange(self.network.wiring.n_factors) if order is None else order

    def round(self, step: Step, run: Map) -> float:
        change = sweep(self.network, self.order, self.beliefs, True, step)
        self.order = self.order[::-1].copy()
        return change

    def messages(self) -> Floats:
        return self.network.messages


class Residual(Sequential):
    """Work goes where messages changed most (after Elidan, McGraw and Koller 2006)."""

    def __init__(self, problem: Problem, ring: int, messages: Floats | None) -> None:
        super().__init__(problem, ring, messages)
        layout = problem.potentials.layout
        self.around = layout.derived(neighbours)
        self.heap = np.full(2 * max(layout.n_variables, 1), np.inf if len(self.order) else 0.0)

    def round(self, step: Step, run: Map) -> float:
        return sweep_by_residual(self.network, self.around, self.heap, step._replace(track=True))


class Strand:
    """A share of a flooding round, with its own sums so that no two threads write one number."""

    def __init__(self, network: Network, order: Ints, pieces: list[tiles.Piece]) -> None:
        self.network = network._replace(scratch=np.empty_like(network.scratch))
        self.order = order
        self.pieces = pieces

    def flood(self, beliefs: Floats, sums: Floats, step: Step) -> float:
        changes = [piece.flood(piece.tiles, beliefs, sums, step) for piece in self.pieces]
        if len(self.order):
            network = self.network._replace(beliefs=beliefs)
            changes.append(sweep(network, self.order, sums, False, step))
        return max(changes, default=0.0)

    def span(self) -> tuple[int, int]:
        """Return a range of states outside which its sums stay zero."""
        wiring = self.network.wiring
        edges = (
            slice(*wiring.edge_bounds[[self.order[0], self.order[-1] + 1]])
            if len(self.order)
            else slice(0)
        )
        touched = [(piece.tiles.sources, piece.tiles.sizes) for piece in self.pieces]
        touched += [(wiring.first_states[edges], wiring.sizes[edges])] * bool(len(self.order))
        return (
            min((int(firsts.min()) for firsts, _ in touched), default=0),
            max((int(firsts.max() + sizes.max()) for firsts, sizes in touched), default=0),
        )


class Flooding(Schedule):
    """Every factor sees the last round's messages.

    How a round is cut into strands depends on the graph alone, and their sums are added in a
    fixed order, so the result doesn't depend on the number of threads.
    """

    def __init__(self, problem: Problem, ring: int, messages: Floats | None, run: Map) -> None:
        potentials = problem.potentials
        self.layout = layout = potentials.layout
        self.tiled = sorted(layout.derived(tiles.tiled_blocks))
        slack = LANES + (int(layout.sizes.max()) if self.tiled else 0)
        self.prior = first_beliefs(problem, None, slack)
        self.beliefs = first_beliefs(problem, messages, slack)
        self.network = new_network(potentials, ring, self.beliefs, frozenset(self.tiled))
        given = {} if messages is None else self._by_block(messages)
        if messages is not None:
            self.network.messages[:] = messages[self._untiled(len(messages))]

        work = 8.0 * self.network.wiring.n_messages
        work += sum(tiles.cost(layout.blocks[k], layout, ring) for k in self.tiled)
        n_strands = 2 ** sum(work > cost for cost in _STRAND_COSTS)
        orders = np.array_split(np.arange(self.network.wiring.n_factors), n_strands)

        def prepare(s: int) -> Strand:
            pieces = []
            for k in self.tiled:
                start, stop = (len(layout.blocks[k]) * (s + i) // n_strands for i in (0, 1))
                piece = potentials.derived(tiles.cut_piece, k, ring, start, stop)
                pieces.append(piece.started(given[k][start:stop] if given else None))
            return Strand(self.network, orders[s], pieces)

        self.strands: list[Strand] = run(prepare, range(n_strands))
        self.sums = np.zeros((n_strands, len(self.prior)))
        if n_strands > 1:
            self.spans = np.array([strand.span() for strand in self.strands])
            n_shares = n_strands if layout.n_states > _SHARED_SUMS else 1
            self.shares = list(pairwise(np.linspace(0, layout.n_states, n_shares + 1, dtype=int)))

    def round(self, step: Step, run: Map) -> float:
        if len(self.strands) == 1:
            self.sums[0] = self.prior
            change = self.strands[0].flood(self.beliefs, self.sums[0], step)
            self.beliefs, self.sums = self.sums[0], self.beliefs[None]
            return change
        jobs = range(len(self.strands))
        changes = run(lambda s: self.strands[s].flood(self.beliefs, self.sums[s], step), jobs)
        run(
            lambda share: _collect(self.beliefs, self.prior, self.sums, self.spans, *share),
            self.shares,
        )
        return max(changes)

    def messages(self) -> Floats:
        if not self.tiled:
            return self.network.messages
        messages = np.zeros(whole_wiring(self.layout).n_messages + LANES)
        messages[self._untiled(len(messages))] = self.network.messages
        for n, rows in enumerate(self._by_block(messages).values()):
            np.concatenate([strand.pieces[n].messages() for strand in self.strands], out=rows)
        return messages

    def _by_block(self, messages: Floats) -> dict[int, Floats]:
        """Return a view of each tiled block's part of all the messages, one row a factor."""
        views, start = {}, 0
        for k, block in enumerate(self.layout.blocks):
            if not block.is_unary and block.gate is None:
                stop = start + int(self.layout.sizes[block.scope].sum())
                if k in self.tiled:
                    views[k] = messages[start:stop].reshape(len(block), -1)
                start = stop
        return views

    def _untiled(self, n: int) -> Ints:
        untiled = np.ones(n)
        for view in self._by_block(untiled).values():
            view[:] = 0
        return np.flatnonzero(untiled)


@kernel
def _collect(
    beliefs: Floats, prior: Floats, sums: Floats, spans: Ints, start: int, stop: int
) -> None:
    """Set the beliefs of a range of states to the prior plus the strands' sums, and clear those."""
    for first in range(start, stop, 1024):
        last = min(first + 1024, stop)
        target, source = beliefs[first:last], prior[first:last]
        for k in range(len(target)):
            target[k] = source[k]
        for s in range(len(sums)):
            low, high = max(first, spans[s, 0]), min(last, spans[s, 1])
            target, source = beliefs[low:high], sums[s, low:high]
            for k in range(len(target)):
                target[k] += source[k]
                source[k] = 0.0

"""The flooding schedule, which takes large blocks in tiles and shares a round among threads."""

from collections.abc import Callable

import numpy as np

from factorgraph.arrays import Floats, Ints
from factorgraph.bp import exchange, tiles
from factorgraph.bp.schedules import Round, Schedule, first_beliefs
from factorgraph.bp.sweeps import Network, Step, new_network, sweep
from factorgraph.bp.wiring import whole_wiring
from factorgraph.inference import Problem
from factorloom.simd import LANES
from factorloom.threads import available_cores, thread_map

_STRAND_COSTS = (3e6, 12e6)  # nanoseconds a round from which there are 4 and 8 strands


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

    def __init__(
        self, problem: Problem, ring: int, messages: Floats | None, threads: int | None
    ) -> None:
        potentials = problem.potentials
        self.layout = layout = potentials.layout
        self.tiled = sorted(layout.derived(tiles.tiled_blocks))
        slack = LANES + (int(layout.sizes.max()) if self.tiled else 0)
        self.prior = first_beliefs(problem, None, slack)
        self.beliefs = first_beliefs(problem, messages, slack)
        self.earlier = np.empty_like(self.beliefs)
        self.network = new_network(potentials, ring, self.beliefs, frozenset(self.tiled))
        given = {} if messages is None else self._by_block(messages)
        if messages is not None:
            self.network.messages[:] = messages[self._untiled(len(messages))]

        work = 8.0 * self.network.wiring.n_messages
        work += sum(tiles.cost(layout.blocks[k], layout, ring) for k in self.tiled)
        least = min(60e3 + 5 * layout.n_states, 300e3)  # Beliefs have to pass between the cores.
        n_strands = 2 ** sum(work > cost for cost in (least, *_STRAND_COSTS))
        orders = np.array_split(np.arange(self.network.wiring.n_factors), n_strands)

        def prepare(s: int) -> Strand:
            pieces = []
            for k in self.tiled:
                start, stop = (len(layout.blocks[k]) * (s + i) // n_strands for i in (0, 1))
                piece = potentials.derived(tiles.cut_piece, k, ring, start, stop)
                pieces.append(piece.started(given[k][start:stop] if given else None))
            return Strand(self.network, orders[s], pieces)

        self.n_threads = min(threads or available_cores(), n_strands)
        with thread_map(self.n_threads) as run:
            self.strands: list[Strand] = run(prepare, range(n_strands))

    def drive(self, loop: Callable[[Round], list[float]]) -> list[float]:
        """Every thread runs the loop. They all see the same changes, so they decide alike."""
        if len(self.strands) == 1:
            return loop(self._round_alone)
        shared = exchange.prepare(
            self.beliefs, self.prior, [s.span() for s in self.strands], self.n_threads
        )

        def work(thread: int) -> list[float]:
            own = [*zip(self.strands, shared.sums, strict=True)]
            own = own[
                len(own) * thread // self.n_threads : len(own) * (thread + 1) // self.n_threads
            ]

            def one_round(step: Step) -> float:
                change = max(strand.flood(self.beliefs, sums, step) for strand, sums in own)
                return exchange.end_round(shared, thread, change)

            with exchange.taking_part(shared):
                return loop(one_round)
            return []

        with thread_map(self.n_threads) as run:
            return run(work, range(self.n_threads))[0]

    def _round_alone(self, step: Step) -> float:
        self.beliefs, self.earlier = self.earlier, self.beliefs
        self.beliefs[:] = self.prior
        return self.strands[0].flood(self.earlier, self.beliefs, step)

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

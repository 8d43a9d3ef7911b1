"""Which blocks are flooded a tile at a time, and their arrays in that order."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from factorgraph.arrays import Floats
from factorgraph.bp import lanes
from factorgraph.bp.lanes import Tiles
from factorgraph.bp.semiring import LOG
from factorgraph.bp.wiring import KINDS
from factorgraph.factors import Factors
from factorgraph.layout import Layout, Potentials
from factorgraph.structured import Logical
from factorloom.simd import LANES

MIN_FACTORS = 128  # Fewer don't repay laying them out.
MAX_ENTRIES = 4096  # A larger table fills the vectors on its own.


def tiled_blocks(layout: Layout) -> frozenset[int]:
    return frozenset(k for k, block in enumerate(layout.blocks) if _suits(block))


def _suits(block: Factors) -> bool:
    if len(block) < MIN_FACTORS or block.gate is not None or block.is_unary:
        return False
    if block.structure:
        return isinstance(block.structure, Logical)
    return 0 < block.table_size <= MAX_ENTRIES


def aligned(*shape: int) -> Floats:
    """Return zeros that start at a cache line, with a tile of slack after them."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES * (LANES + 1))
    start = -memory.ctypes.data // 8 % LANES
    return memory[start : start + size].reshape(shape)


class Piece(NamedTuple):
    """Consecutive factors of a tiled block, with the kernel that floods them."""

    flood: Callable[..., float]
    tiles: Tiles
    n_factors: int

    @property
    def has_odds(self) -> bool:
        return self.flood is not lanes.flood_tables

    def started(self, messages: Floats | None) -> "Piece":
        """Return a copy with memory of its own, and with these messages, one row a factor."""
        tiles = self.tiles
        own = aligned(len(tiles.sources), *tiles.messages.shape[1:])
        if messages is not None:
            values = messages[:, 1::2] - messages[:, ::2] if self.has_odds else messages
            own[:] = _in_tiles(values)
        return self._replace(
            tiles=tiles._replace(messages=own, scratch=aligned(len(tiles.scratch)))
        )

    def messages(self) -> Floats:
        """Return the log messages, one row a factor."""
        values = self.tiles.messages.transpose(0, 2, 1)
        if self.has_odds:
            certain = values == np.inf
            values = np.stack([np.where(certain, -np.inf, 0), np.where(certain, 0, values)], -1)
        return values.reshape(len(values) * LANES, -1)[: self.n_factors]


def cut_piece(potentials: Potentials, index: int, ring: int, start: int, stop: int) -> Piece:
    layout = potentials.layout
    block = layout.blocks[index]
    sizes = layout.sizes[block.scope[0]]
    sources = _in_tiles(layout.state_starts[block.scope[start:stop]].astype(np.int32))
    last_targets = sources[-1].copy()
    last_targets[:, (stop - start - 1) % LANES + 1 :] = layout.n_states
    rows = np.zeros(1, np.int64) if block.shared else np.arange(start, stop)
    score_starts = _in_tiles(layout.score_starts[index] + rows[:, None] * block.table_size)[:, 0]
    flood, width = lanes.flood_tables, int(sizes.sum())
    if block.structure:
        flood, width = lanes.flood_logical, block.arity
    elif block.table_shape == (2, 2) and potentials.derived(_is_soft, index):
        flood, width = lanes.flood_pairs, 2
    tiles = Tiles(
        KINDS[type(block.structure)],
        ring,
        sizes,
        sources,
        last_targets,
        potentials.scores,
        np.ascontiguousarray(score_starts),
        aligned(len(score_starts), block.table_size, LANES),
        np.zeros((0, width, LANES)),
        aligned(LANES * (8 * width + (block.arity + 1) * block.table_size + 8 * LANES)),
    )
    if not block.structure:
        lanes.lay_out_tables(tiles)
    return Piece(flood, tiles, stop - start)


def cost(block: Factors, layout: Layout, ring: int) -> float:
    """Return about how many nanoseconds a round takes, to decide how to share it out."""
    if block.structure or block.table_shape == (2, 2):
        each = 2.0 * block.arity
    else:
        each = 1.2 * layout.sizes[block.scope[0]].sum() + 0.12 * block.table_size
    return len(block) * each * (1.0 if ring == LOG else 0.7)


def _is_soft(potentials: Potentials, index: int) -> bool:
    scores = potentials.block(index)
    return bool(scores.min() > max(scores.max() - lanes.MAX_PAIR_RANGE, -np.inf))


def _in_tiles(rows: Any) -> Any:
    """Turn (n, width) into (n_tiles, width, LANES), repeating the last row to fill the last."""
    padded = np.concatenate([rows, rows[-1:].repeat(-len(rows) % LANES, axis=0)])
    return np.ascontiguousarray(padded.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1))

"""Array types, and the index arithmetic of segments laid end to end."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Shape = tuple[int, ...]


def offsets(lengths: ArrayLike) -> Ints:
    """Return where each segment starts, followed by where the last one ends."""
    lengths = np.asarray(lengths, np.int64)
    result = np.zeros(lengths.size + 1, np.int64)
    lengths.cumsum(out=result[1:])
    return result


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return range(start, start + length) for each pair, end to end."""
    bounds = offsets(lengths)
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(lengths)


def joined(parts: list[Ints]) -> Ints:
    """Flatten and concatenate index arrays, of which there may be none."""
    return np.concatenate(parts, axis=None) if parts else np.zeros(0, np.int64)


def segment_argmax(values: Floats, bounds: Ints) -> Ints:
    """Return the position of the first maximum within each non-empty segment."""
    starts = bounds[:-1]
    peaks = np.maximum.reduceat(values, starts).repeat(np.diff(bounds))
    best = np.flatnonzero(values == peaks)
    return best[best.searchsorted(starts)] - starts

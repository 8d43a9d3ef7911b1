"""Feature names to the columns of a sparse matrix."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array

Row = list[str] | dict[str, float]  # the features that fire: each worth 1, or with its value


@dataclass(frozen=True)
class Vocabulary:
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @classmethod
    def collect(cls, rows: Iterable[Row], min_count: int = 1) -> Self:
        counts = Counter(chain.from_iterable(rows))
        return cls([name for name, count in counts.items() if count >= min_count])

    def only(self, kept: Iterable[bool]) -> "Vocabulary":
        return Vocabulary(list(compress(self.names, kept)))

    def matrix(self, rows: Sequence[Row]) -> csr_array:
        """Return a matrix of shape (len(rows), len(self)); names that it lacks are left out."""
        names = chain.from_iterable(rows)
        columns = np.fromiter(map(self.columns.get, names, repeat(-1)), np.int32)
        values = chain.from_iterable(
            row.values() if isinstance(row, dict) else repeat(1.0, len(row)) for row in rows
        )
        known = columns >= 0
        offsets = np.cumsum([0, *map(len, rows)])
        n_known = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
        return csr_array(
            (np.fromiter(values, np.float32)[known], columns[known], n_known[offsets]),
            shape=(len(rows), len(self)),
        )

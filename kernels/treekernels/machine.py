"""A trained SVM: its support trees and their coefficients. Using it needs no scikit-learn."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
from scipy import sparse

from treekernels.fragments import Floats
from treekernels.kernel import Kernel, Sample

_BATCH_NUMBERS = 2**23  # kernel values at a time


@dataclass(frozen=True, eq=False)
class Machine:
    kernel: Kernel
    trees: list[str]
    vectors: Any  # None, an array, or a sparse matrix
    coefficients: Floats  # (n_trees, n_outputs)
    intercepts: Floats

    @cached_property
    def _support(self) -> Sample:
        sample = Sample(self.trees, self.kernel)
        sample.vectors = self.vectors
        return sample

    def __call__(self, items: Iterable[Any], threads: int | None = None) -> Floats:
        """Return the decision values, of shape (n_items, n_outputs)."""
        if isinstance(items, str) or hasattr(items, "label"):
            raise TypeError("Expected a list of trees, not one tree.")
        rest, parts, n_done = iter(items), [np.zeros((0, len(self.intercepts)))], 0
        while batch := list(islice(rest, _BATCH_NUMBERS // max(len(self.trees), 512) + 1)):
            matrix = Sample(batch, self.kernel, n_done).gram(self._support, threads)
            # Not BLAS, whose rounding would depend on the size of the batch.
            parts.append(
                np.einsum("ij,kj->ik", matrix, self.coefficients.T.copy()) + self.intercepts
            )
            n_done += len(batch)
        return np.vstack(parts)

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return a JSON header and named arrays, to be kept in a file of the caller's."""
        header = {"kernel": asdict(self.kernel), "trees": self.trees}
        arrays = {"coefficients": self.coefficients, "intercepts": self.intercepts}
        if sparse.issparse(self.vectors):
            matrix, header["width"] = self.vectors, self.vectors.shape[1]
            arrays |= {"values": matrix.data, "columns": matrix.indices, "bounds": matrix.indptr}
        elif self.vectors is not None:
            arrays["vectors"] = self.vectors
        return header, arrays

    @classmethod
    def from_arrays(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Self:
        trees, vectors = header["trees"], arrays.get("vectors")
        if "width" in header:
            parts = arrays["values"], arrays["columns"], arrays["bounds"]
            vectors = sparse.csr_array(parts, (len(trees), header["width"]))
            vectors.check_format()
        return cls(
            Kernel(**header["kernel"]), trees, vectors, arrays["coefficients"], arrays["intercepts"]
        )

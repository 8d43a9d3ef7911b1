"""A trained topic model, and what it believes about documents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from factorloom.threads import thread_map
from topics.corpus import Label, allowed_topics, as_counts, as_label_lists
from topics.inference import Rows, fold_in

# Documents are inferred in batches with about this many pairs of a word and a topic.
_BATCH_SIZE = 2**19


@dataclass(frozen=True, eq=False)
class TopicPosterior:
    """The topics of some documents, and of their tokens."""

    counts: sparse.csr_array  # (n_documents, n_words)
    allowed: sparse.csr_array  # (n_documents, n_topics) the topics that a document may use
    expected: sparse.csr_array  # (counts.nnz, n_topics) tokens of each stored count, by topic
    alpha: float

    @cached_property
    def proportions(self) -> NDArray[np.float64]:
        """Each document's distribution over topics; shape (n_documents, n_topics)."""
        return _proportions(self.counts, self.expected, self.allowed.toarray(), self.alpha)

    def tokens(self, document: int, words: ArrayLike) -> NDArray[np.float64]:
        """Return p(topic) of a token of each of `words` (columns); shape (len(words), n_topics).

        Tokens of one word in one document are exchangeable, so they share a posterior. A word that
        the document lacks, or that training never saw, gets the document's proportions.
        """
        document = range(self.counts.shape[0])[document]
        first, last = self.counts.indptr[document : document + 2]
        expected, present = self.expected[first:last].toarray(), self.counts.indices[first:last]
        seen = expected.any(axis=1)
        expected, present = expected[seen], present[seen]
        words = np.asarray(words, dtype=np.int64)
        found = np.isin(words, present)
        rows = np.tile(self.proportions[document], (len(words), 1))
        rows[found] = expected[np.searchsorted(present, words[found])]
        return rows / rows.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class TopicModel:
    """Topics learnt by `train`. Topic k belongs to `labels[k]`."""

    labels: list[Label]
    word_counts: sparse.csc_array  # (n_topics, n_words) posterior mean of n_kw
    alpha: float
    beta: float
    background: Label | None = None

    def word_distributions(self) -> NDArray[np.float64]:
        """Return p(word | topic) = (n_kw + beta) / (n_k + V beta); shape (n_topics, n_words)."""
        return (self.word_counts.toarray() + self.beta) / self._sizes[:, None]

    def proportions(
        self, counts: Any, labels: Any = None, *, n_iter: int = 100, n_threads: int | None = None
    ) -> NDArray[np.float64]:
        """Return `posterior(...).proportions`, without keeping anything for each token."""
        counts, allowed = self._checked(counts, labels)

        def infer(batch: slice) -> NDArray[np.float64]:
            documents = counts[batch]
            expected = self._fold_in(documents, allowed[batch], n_iter)
            return _proportions(documents, expected, allowed[batch], self.alpha)

        return np.concatenate(self._in_batches(infer, counts, n_threads))

    def posterior(
        self, counts: Any, labels: Any = None, *, n_iter: int = 100, n_threads: int | None = None
    ) -> TopicPosterior:
        """Infer the topics of documents, each on its own; `labels` confines them as in training."""
        counts, allowed = self._checked(counts, labels)

        def infer(batch: slice) -> sparse.csr_array:
            return sparse.csr_array(self._fold_in(counts[batch], allowed[batch], n_iter))

        expected = sparse.vstack(self._in_batches(infer, counts, n_threads), format="csr")
        return TopicPosterior(counts, sparse.csr_array(allowed), expected, self.alpha)

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return a JSON header and named arrays, to be kept in a file of the caller's."""
        header = {
            "labels": self.labels,
            "alpha": self.alpha,
            "beta": self.beta,
            "background": self.background,
        }
        matrix = self.word_counts
        return header, {"counts": matrix.data, "topics": matrix.indices, "offsets": matrix.indptr}

    @classmethod
    def from_arrays(cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        shape = len(header["labels"]), len(arrays["offsets"]) - 1
        matrix = sparse.csc_array((arrays["counts"], arrays["topics"], arrays["offsets"]), shape)
        matrix.check_format()
        return cls(header["labels"], matrix, header["alpha"], header["beta"], header["background"])

    @cached_property
    def _sizes(self) -> NDArray[np.float64]:
        return self.word_counts.sum(axis=1) + self.word_counts.shape[1] * self.beta

    @cached_property
    def _words(self) -> Rows:
        rows = _rows(self.word_counts)
        return rows._replace(values=rows.values / self._sizes[rows.columns])

    def _checked(self, counts: Any, labels: Any) -> tuple[sparse.csr_array, NDArray[np.bool_]]:
        counts = as_counts(counts)
        if counts.shape[1] != self.word_counts.shape[1]:
            raise ValueError(
                f"counts has {counts.shape[1]} columns, but the model was trained on "
                f"{self.word_counts.shape[1]} words. Count with the training vocabulary."
            )
        if labels is None:
            return counts, np.ones((counts.shape[0], len(self.labels)), dtype=bool)
        label_lists = as_label_lists(labels, counts.shape[0])
        return counts, allowed_topics(label_lists, self.labels, self.background).toarray()

    def _fold_in(
        self, counts: sparse.csr_array, allowed: NDArray[np.bool_], n_iter: int
    ) -> NDArray[np.float64]:
        smoothing = self.beta / self._sizes
        return fold_in(_rows(counts), self._words, smoothing, allowed, self.alpha, int(n_iter))

    def _in_batches(
        self, infer: Callable[[slice], Any], counts: sparse.csr_array, n_threads: int | None
    ) -> list[Any]:
        numbers = counts.indptr[:-1].astype(np.int64) * len(self.labels) // _BATCH_SIZE
        cuts = [0, *(np.flatnonzero(np.diff(numbers)) + 1), counts.shape[0]]
        batches = [slice(start, stop) for start, stop in pairwise(cuts)]
        with thread_map(n_threads) as run:
            return run(infer, batches)


def _rows(matrix: Any) -> Rows:
    return Rows(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(float)
    )


def _proportions(
    counts: sparse.csr_array, expected: Any, allowed: NDArray[np.bool_], alpha: float
) -> NDArray[np.float64]:
    """Return (n_dk + alpha) / sum_k (n_dk + alpha) over each document's allowed topics."""
    entries = np.arange(counts.nnz)
    shape = counts.shape[0], counts.nnz
    membership = sparse.csr_array((np.ones(counts.nnz), entries, counts.indptr), shape)
    weights = membership @ expected + alpha * allowed
    return weights / weights.sum(axis=1, keepdims=True)

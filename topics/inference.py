"""Topics of a new document under fixed topic-word distributions, by collapsed variational updates.

This is CVB0 (Asuncion et al. 2009): the Gibbs conditional, with the other tokens' expected counts
in the place of sampled ones. It draws no random numbers, so a document has one answer.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from factorloom.jit import kernel

# A document has settled when a sweep moves no more than this share of its tokens.
TOLERANCE = 1e-4


class Rows(NamedTuple):
    """The arrays of a compressed sparse matrix."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: NDArray[np.float64]


@partial(kernel, fastmath={"reassoc", "contract", "nsz"})
def fold_in(
    documents: Rows,
    words: Rows,
    smoothing: NDArray[np.float64],
    allowed: NDArray[np.bool_],
    alpha: float,
    n_iter: int,
) -> NDArray[np.float64]:
    """Return each entry's expected tokens under each topic; shape (n_entries, n_topics).

    p(word | k) is smoothing[k] plus the value at k in the word's row. A word with an empty row was
    never seen: it gets no tokens. `allowed` has shape (n_documents, n_topics).
    """
    n_topics = len(smoothing)
    expected = np.zeros((len(documents.columns), n_topics))
    weights = np.empty(n_topics)
    for d in range(len(allowed)):
        first, last = documents.offsets[d], documents.offsets[d + 1]
        likelihood = np.empty((last - first, n_topics))
        repeats = documents.values[first:last].copy()
        for e, word in enumerate(documents.columns[first:last]):
            for k in range(n_topics):
                likelihood[e, k] = smoothing[k] * allowed[d, k]
            for i in range(words.offsets[word], words.offsets[word + 1]):
                likelihood[e, words.columns[i]] += words.values[i] * allowed[d, words.columns[i]]
            if words.offsets[word] == words.offsets[word + 1]:
                repeats[e] = 0

        tokens, totals = expected[first:last], np.zeros(n_topics)
        for n in range(n_iter):
            before = totals.copy()
            for e in range(len(repeats)):
                if repeats[e] == 0:
                    continue
                own_share, total = 1 / repeats[e], 0.0
                for k in range(n_topics):
                    # The first sweep hears no other token, so the order of words can't steer it.
                    others = max(totals[k] - own_share * tokens[e, k], 0.0) if n else 0.0
                    weights[k] = likelihood[e, k] * (others + alpha)
                    total += weights[k]
                scale = repeats[e] / total
                for k in range(n_topics):
                    totals[k] += weights[k] * scale - tokens[e, k]
                    tokens[e, k] = weights[k] * scale
            moved = length = 0.0
            for k in range(n_topics):
                moved += abs(totals[k] - before[k])
                length += totals[k]
            if moved <= TOLERANCE * length:
                break
    return expected

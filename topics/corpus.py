"""Users' counts and labels, checked once and put in the sparse form that the kernels trust."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

Label = str | int
MAX_TOKENS = 2**31 - 1


def as_counts(counts: Any) -> sparse.csr_array:
    """Return a (n_documents, n_words) matrix of whole numbers, sorted and with no stored zero."""
    if not sparse.issparse(counts):
        counts = np.asarray(counts)
    if counts.ndim != 2 or counts.dtype.kind not in "biuf":
        raise ValueError(
            "counts must be a matrix of numbers with a row for each document and a column for "
            "each word. scikit-learn's CountVectorizer makes one from texts."
        )
    matrix = sparse.csr_array(counts, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    values = matrix.data
    wrong = np.flatnonzero(~np.isfinite(values) | (values < 0) | (values != np.floor(values)))
    if len(wrong):
        row, column = matrix.tocoo().row[wrong[0]], matrix.indices[wrong[0]]
        raise ValueError(
            f"counts[{row}, {column}] is {values[wrong[0]]}, but a count is a whole number, "
            "zero or more. Pass raw counts, not weights such as tf-idf."
        )
    if values.sum() > MAX_TOKENS:
        raise ValueError(f"counts holds {values.sum():,.0f} tokens; the limit is {MAX_TOKENS:,}.")
    return matrix.astype(np.int64)


def as_label_lists(labels: Any, n_documents: int) -> list[list[Label]]:
    """Read one label a document, one collection of labels a document, or an indicator matrix."""
    if labels is None:
        raise ValueError("Labeled LDA needs labels: pass a list of labels for each document.")
    if sparse.issparse(labels) or _is_indicator(labels):
        labels = sparse.lil_array(sparse.csr_array(labels) != 0).rows
    elif hasattr(labels, "__array__"):
        labels = np.asarray(labels)
    if len(labels) != n_documents:
        raise ValueError(f"There are {n_documents} documents, but labels for {len(labels)}.")
    label_lists = []
    for d, row in enumerate(labels):
        if isinstance(row, str) or not isinstance(row, Iterable):
            row = [] if row is None else [row]
        label_lists.append([as_label(label, f"A label of document {d}") for label in row])
    return label_lists


def as_label(label: Any, place: str) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, float) and label.is_integer():
        return int(label)
    if not isinstance(label, str | int):
        raise ValueError(f"{place} is {label!r}, but labels are strings or integers.")
    return label


def _is_indicator(labels: Any) -> bool:
    # A single column is read as labels: it is how a data frame gives one label a document.
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if isinstance(labels, list) and labels and all(isinstance(row, list) for row in labels):
        # Lists of labels don't repeat one, as rows of an indicator matrix do.
        repeats = any(row.count(0) > 1 or row.count(1) > 1 for row in labels)
        shape = (len(labels), *{len(row) for row in labels}) if repeats else ()
    return len(shape) == 2 and shape[1] > 1 and set(np.asarray(labels).flat) <= {0, 1}


def ordered_labels(label_lists: list[list[Label]], background: Label | None) -> list[Label]:
    """Return the topics' labels: sorted, then the background."""
    labels = {label for row in label_lists for label in row} - {background}
    if not labels:
        raise ValueError("No document has a label, so there are no topics to learn.")
    ordered = sorted(labels, key=lambda label: (isinstance(label, str), label))
    return ordered if background is None else [*ordered, background]


def allowed_topics(
    label_lists: list[list[Label]], labels: list[Label], background: Label | None
) -> sparse.csr_array:
    """Return a (n_documents, n_topics) mask; a document left with no topic may use them all."""
    topic_of = {label: k for k, label in enumerate(labels)}
    shared = [] if background is None else [background]
    rows = []
    for d, row in enumerate(label_lists):
        for label in row:
            if label not in topic_of:
                raise ValueError(f"Document {d} has the label {label!r}, which is not a topic.")
        rows.append(sorted({topic_of[label] for label in [*row, *shared]} or range(len(labels))))
    topics = [k for row in rows for k in row]
    offsets = np.cumsum([0, *map(len, rows)])
    mask = np.ones(len(topics), dtype=bool)
    return sparse.csr_array((mask, topics, offsets), shape=(len(rows), len(labels)))

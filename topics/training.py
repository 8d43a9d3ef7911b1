"""Run the Gibbs chain over a labelled corpus, and average its samples into a model."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from topics.corpus import Label, allowed_topics, as_counts, as_label, as_label_lists, ordered_labels
from topics.gibbs import Chain, Layout, Priors, random_chain, sweep, tally
from topics.model import TopicModel, TopicPosterior

_TRACE_INTERVAL = 10


class Training(NamedTuple):
    model: TopicModel
    posterior: TopicPosterior  # of the training documents, under their labels
    log_likelihood: dict[int, float]  # log p(words, topics) after sweep 1, 10, 20, ... and the last


def train(
    counts: Any,
    labels: Any,
    *,
    alpha: float = 0.1,
    beta: float = 0.01,
    n_iter: int = 100,
    background: Label | None = None,
    random_state: Any = 0,
    progress: bool = False,
) -> Training:
    """Learn a topic for each label from (n_documents, n_words) counts; see `LabeledLDA`."""
    _check_settings(alpha, beta, n_iter)
    alpha, beta = float(alpha), float(beta)
    if background is not None:
        background = as_label(background, "background")
    counts = as_counts(counts)
    if counts.nnz == 0:
        raise ValueError("counts holds no words, so there is nothing to learn from.")
    label_lists = as_label_lists(labels, counts.shape[0])
    names = ordered_labels(label_lists, background)
    allowed = allowed_topics(label_lists, names, background)
    n_topics, n_words = len(names), counts.shape[1]

    choices = allowed[counts.tocoo().row]
    choice_entries = choices.tocoo().row
    keys = choices.indices.astype(np.int64) * n_words + counts.indices[choice_entries]
    cell_keys, cells = np.unique(keys, return_inverse=True)
    layout = Layout(
        token_offsets=np.concatenate([[0], np.cumsum(counts.sum(axis=1))]),
        slot_offsets=allowed.indptr.astype(np.int64),
        topics=allowed.indices.astype(np.int64),
        choices=np.repeat(choices.indptr[:-1].astype(np.uint32), counts.data),
        cells=cells.astype(np.uint32),
    )
    priors = Priors(alpha, beta, n_words * beta)
    generator = np.random.default_rng(random_state)
    chain = random_chain(layout, n_topics, generator)
    expected, trace = _sample(layout, chain, priors, generator, n_iter, progress)

    word_counts = sparse.csc_array(
        (np.bincount(cells, expected), np.divmod(cell_keys, n_words)), shape=(n_topics, n_words)
    )
    word_counts.eliminate_zeros()
    tokens = sparse.csr_array((expected, choices.indices, choices.indptr), shape=choices.shape)
    model = TopicModel(names, word_counts, alpha, beta, background)
    return Training(model, TopicPosterior(counts, allowed, tokens, alpha), trace)


def _sample(
    layout: Layout,
    chain: Chain,
    priors: Priors,
    generator: np.random.Generator,
    n_iter: int,
    progress: bool,
) -> tuple[NDArray[np.float64], dict[int, float]]:
    """Return each choice's mean tokens over the second half of the chain, and the trace."""
    visits = np.zeros(len(layout.cells), dtype=np.int64)
    burn_in = n_iter // 2
    traces = {}
    # The chain is serial. A second thread draws its random numbers and keeps its records.
    with ThreadPoolExecutor(1) as clerk:
        draw = partial(clerk.submit, generator.random, len(chain.slots), np.float32)
        upcoming = draw()
        for n in _sweep_numbers(n_iter, progress):
            uniforms, upcoming = upcoming.result(), draw()
            sweep(layout, chain, uniforms, priors)
            # Labels pin the topics down, so samples can be averaged with no fear of switching.
            if n > burn_in:
                tallied = clerk.submit(tally, layout.choices, chain.slots.copy(), visits)
            if n in (1, n_iter) or n % _TRACE_INTERVAL == 0:
                snapshot = deepcopy(chain)
                traces[n] = clerk.submit(_log_likelihood, layout, snapshot, priors)
    tallied.result()
    return visits / (n_iter - burn_in), {n: trace.result() for n, trace in traces.items()}


def _check_settings(alpha: float, beta: float, n_iter: int) -> None:
    for name, prior in [("alpha", alpha), ("beta", beta)]:
        if not (isinstance(prior, Real) and 1e-50 <= float(prior) <= 1e50):
            raise ValueError(f"{name} must be a positive number, 1e-50 to 1e50, not {prior!r}.")
    if not isinstance(n_iter, Integral) or n_iter < 1:
        raise ValueError(f"n_iter must be a whole number, 1 or more, not {n_iter!r}.")


def _sweep_numbers(n_iter: int, progress: bool) -> Any:
    numbers = range(1, n_iter + 1)
    if not progress:
        return numbers
    from rich.console import Console
    from rich.progress import track

    return track(numbers, "Sampling topics", console=Console(stderr=True))


def _log_likelihood(layout: Layout, chain: Chain, priors: Priors) -> float:
    """Return log p(words, topics | labels), with both sets of proportions integrated out."""
    alpha, beta, beta_sum = priors
    lengths = np.diff(layout.token_offsets).astype(float)
    return (
        _log_rising(beta, chain.cell_counts)
        - _log_rising(beta_sum, chain.topic_counts)
        + _log_rising(alpha, chain.slot_counts)
        - _log_rising(alpha * np.diff(layout.slot_offsets), lengths)
    )


def _log_rising(prior: float | NDArray[Any], counts: NDArray[np.float64]) -> float:
    """Return the sum of log prior (prior + 1) ... (prior + count - 1) over the counts."""
    from scipy.special import gammaln

    return float(np.sum(gammaln(prior + counts) - gammaln(prior)))

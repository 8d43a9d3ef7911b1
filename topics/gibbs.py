"""Collapsed Gibbs sampling among each document's own labels (Ramage et al. 2009).

A slot is one of a document's topics. A choice is a distinct word of a document in one of its slots.
A cell is a pair of a topic and a word that meet in some document: no other pair can be counted, so
none other is stored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from factorloom.jit import kernel


class Layout(NamedTuple):
    token_offsets: NDArray[np.int64]  # (n_documents + 1,)
    slot_offsets: NDArray[np.int64]  # (n_documents + 1,)
    topics: NDArray[np.int64]  # (n_slots,)
    choices: NDArray[np.uint32]  # (n_tokens,) a token's first choice; its others follow that one
    cells: NDArray[np.uint32]  # (n_choices,)


class Chain(NamedTuple):
    slots: NDArray[np.int32]  # (n_tokens,) counted from the document's first
    slot_counts: NDArray[np.float64]  # (n_slots,) n_dk
    cell_counts: NDArray[np.float64]  # (n_cells,) n_kw
    topic_counts: NDArray[np.float64]  # (n_topics,) n_k


class Priors(NamedTuple):
    alpha: float
    beta: float
    beta_sum: float  # beta times the size of the vocabulary


class _Document(NamedTuple):
    choices: NDArray[np.uint32]
    slots: NDArray[np.int32]
    uniforms: NDArray[np.float32]
    here: NDArray[np.float64]  # n_dk
    elsewhere: NDArray[np.float64]  # n_k - n_dk + beta_sum


def random_chain(layout: Layout, n_topics: int, generator: np.random.Generator) -> Chain:
    """Put each token in one of its document's slots, uniformly."""
    lengths = np.diff(layout.token_offsets)
    slots = generator.integers(np.repeat(np.diff(layout.slot_offsets), lengths), dtype=np.int32)
    corpus_slots = np.repeat(layout.slot_offsets[:-1], lengths) + slots
    return Chain(
        slots,
        np.bincount(corpus_slots, minlength=len(layout.topics)).astype(float),
        np.bincount(layout.cells[layout.choices + slots], minlength=layout.cells.max() + 1).astype(
            float
        ),
        np.bincount(layout.topics[corpus_slots], minlength=n_topics).astype(float),
    )


@kernel
def sweep(layout: Layout, chain: Chain, uniforms: NDArray[np.float32], priors: Priors) -> None:
    """Redraw every token from p(k) ~ (n_dk + alpha) (n_kw + beta) / (n_k + beta_sum), in place."""
    scratch = np.empty(len(chain.topic_counts))
    for d in range(len(layout.token_offsets) - 1):
        tokens = slice(layout.token_offsets[d], layout.token_offsets[d + 1])
        slots = slice(layout.slot_offsets[d], layout.slot_offsets[d + 1])
        topics, here = layout.topics[slots], chain.slot_counts[slots]
        if len(topics) == 1:
            continue
        elsewhere = scratch[: len(topics)]
        for s, topic in enumerate(topics):
            chain.topic_counts[topic] -= here[s]
            elsewhere[s] = chain.topic_counts[topic] + priors.beta_sum
        document = _Document(
            layout.choices[tokens], chain.slots[tokens], uniforms[tokens], here, elsewhere
        )
        if len(topics) == 2:
            _draw_between_two(document, layout.cells, chain.cell_counts, priors)
        else:
            _draw_among_many(document, layout.cells, chain.cell_counts, priors)
        for s, topic in enumerate(topics):
            chain.topic_counts[topic] += here[s]


@kernel
def tally(choices: NDArray[np.uint32], slots: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
    """Add one to `visits`, shape (n_choices,), at the choice that each token has made."""
    for token in range(len(choices)):
        visits[choices[token] + slots[token]] += 1


@kernel
def _draw_among_many(
    document: _Document, cells: NDArray[np.uint32], counts: NDArray[np.float64], priors: Priors
) -> None:
    choices, slots, uniforms, here, elsewhere = document
    alpha, beta, _ = priors
    cumulative = np.empty(len(here))
    for token, choice in enumerate(choices):
        old, total = np.uint32(slots[token]), 0.0
        for s in range(np.uint32(len(here))):
            own = 1.0 * (s == old)
            in_word = counts[cells[choice + s]] - own
            total += (here[s] - own + alpha) * (in_word + beta) / (here[s] - own + elsewhere[s])
            cumulative[s] = total
        threshold, new = uniforms[token] * total, np.uint32(0)
        for s in range(np.uint32(len(here) - 1)):
            new += np.uint32(cumulative[s] <= threshold)
        # Most tokens stay put, so the processor guesses as much and starts on the next one.
        if new != old:
            here[old] -= 1
            here[new] += 1
            counts[cells[choice + old]] -= 1
            counts[cells[choice + new]] += 1
            slots[token] = new


@kernel
def _draw_between_two(
    document: _Document, cells: NDArray[np.uint32], counts: NDArray[np.float64], priors: Priors
) -> None:
    """The commonest case, a label and the background, with no division."""
    choices, slots, uniforms, here, elsewhere = document
    alpha, beta, _ = priors
    here_0, here_1, elsewhere_0, elsewhere_1 = here[0], here[1], elsewhere[0], elsewhere[1]
    for token, choice in enumerate(choices):
        cell_0, cell_1, uniform = cells[choice], cells[choice + 1], float(uniforms[token])
        old = float(slots[token])
        rest_0, word_0 = here_0 - (1 - old), counts[cell_0] - (1 - old)
        rest_1, word_1 = here_1 - old, counts[cell_1] - old
        # p_0 <= uniform (p_0 + p_1), multiplied through by both topics' sizes.
        side_0 = (rest_0 + alpha) * (rest_1 + elsewhere_1) * (word_0 + beta) * (1 - uniform)
        side_1 = (rest_1 + alpha) * (rest_0 + elsewhere_0) * (word_1 + beta) * uniform
        if (side_0 <= side_1) != slots[token]:
            slots[token] ^= 1
            here_0, counts[cell_0] = rest_0 + old, word_0 + old
            here_1, counts[cell_1] = rest_1 + (1 - old), word_1 + (1 - old)
    here[0], here[1] = here_0, here_1

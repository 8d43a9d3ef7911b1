from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln

import topics
from topics.gibbs import Layout, Priors, random_chain, sweep

N_WORDS, N_TOPICS = 4, 4
corpora = st.lists(
    st.tuples(
        st.lists(st.integers(0, N_WORDS - 1), min_size=1, max_size=8),
        st.lists(st.integers(0, N_TOPICS - 1), min_size=1, unique=True),
    ),
    min_size=1,
    max_size=4,
)
priors = st.sampled_from([0.01, 0.1, 3.0])


def tokens_of(corpus):
    return [(d, word, labels) for d, (words, labels) in enumerate(corpus) for word in words]


def naive_sweep(corpus, slots, uniforms, alpha, beta):
    tokens = tokens_of(corpus)
    for i, (document, word, labels) in enumerate(tokens):
        others = [(d, w, own[slots[j]]) for j, (d, w, own) in enumerate(tokens) if j != i]
        weights = [
            (sum(d == document and z == k for d, _, z in others) + alpha)
            * (sum(w == word and z == k for _, w, z in others) + beta)
            / (sum(z == k for _, _, z in others) + N_WORDS * beta)
            for k in labels
        ]
        slots[i] = np.searchsorted(np.cumsum(weights), uniforms[i] * sum(weights))


@given(corpora, priors, priors, st.integers(0, 100))
def test_sweep_matches_naive_twin(corpus, alpha, beta, seed):
    tokens = tokens_of(corpus)
    layout = Layout(
        np.cumsum([0, *(len(words) for words, _ in corpus)]),
        np.cumsum([0, *(len(labels) for _, labels in corpus)]),
        np.array([k for _, labels in corpus for k in labels]),
        np.cumsum([0, *(len(labels) for _, _, labels in tokens[:-1])]).astype(np.uint32),
        np.array([k * N_WORDS + w for _, w, labels in tokens for k in labels], dtype=np.uint32),
    )
    generator = np.random.default_rng(seed)
    chain = random_chain(layout, N_TOPICS, generator)
    expected = chain.slots.tolist()
    for uniforms in generator.random((3, len(tokens)), dtype=np.float32):
        sweep(layout, chain, uniforms, Priors(alpha, beta, N_WORDS * beta))
        naive_sweep(corpus, expected, uniforms, alpha, beta)
        assert chain.slots.tolist() == expected


def log_dirichlet_multinomial(counts, prior):
    total = prior * len(counts)
    terms = gammaln(counts + prior) - gammaln(prior)
    return terms.sum() + gammaln(total) - gammaln(total + counts.sum())


def log_joint(corpus, assignment, alpha, beta):
    by_word, by_document = np.zeros((N_TOPICS, N_WORDS)), np.zeros((len(corpus), N_TOPICS))
    for (d, word, _), k in zip(tokens_of(corpus), assignment, strict=True):
        by_word[k, word] += 1
        by_document[d, k] += 1
    return sum(log_dirichlet_multinomial(row, beta) for row in by_word) + sum(
        log_dirichlet_multinomial(by_document[d, labels], alpha)
        for d, (_, labels) in enumerate(corpus)
    )


def counts_of(corpus):
    return [np.bincount(words, minlength=N_WORDS) for words, _ in corpus]


def test_chain_reaches_the_enumerated_posterior():
    corpus = [([0, 0, 1], [0]), ([0, 2, 2], [0, 1]), ([1, 2, 3], [0, 1, 2]), ([3], [2])]
    tokens = tokens_of(corpus)
    assignments = np.array(list(product(*(labels for _, _, labels in tokens))))
    log_joints = np.array([log_joint(corpus, row, 0.5, 0.3) for row in assignments])
    weights = np.exp(log_joints) / np.exp(log_joints).sum()

    labels = [labels for _, labels in corpus]
    training = topics.train(counts_of(corpus), labels, alpha=0.5, beta=0.3, n_iter=20_000)
    for i, (d, word, _) in enumerate(tokens):
        exact = np.bincount(assignments[:, i], weights, minlength=3)
        np.testing.assert_allclose(training.posterior.tokens(d, [word])[0], exact, atol=0.02)
    trace = np.array(list(training.log_likelihood.values()))
    assert np.abs(trace[:, None] - log_joints).min(axis=1).max() < 1e-9
    assert trace.mean() == pytest.approx(weights @ log_joints, abs=0.1)


def naive_fold_in(counts, distributions, alpha, n_iter):
    shares = distributions.T / distributions.sum(axis=0)[:, None]
    for _ in range(n_iter - 1):
        before = counts @ shares
        for word in np.flatnonzero(counts):
            weights = distributions[:, word] * (counts @ shares - shares[word] + alpha)
            shares[word] = weights / weights.sum()
        if np.abs(counts @ shares - before).sum() <= 1e-4 * counts.sum():
            break
    return shares


@given(corpora, st.lists(st.integers(0, 5), min_size=N_WORDS, max_size=N_WORDS), priors)
def test_inference_matches_naive_twin(corpus, counts, alpha):
    corpus = [*corpus, (list(range(N_WORDS)), [0])]
    labels = [labels for _, labels in corpus]
    model = topics.train(counts_of(corpus), labels, alpha=alpha, n_iter=2).model
    shares = naive_fold_in(np.array(counts), model.word_distributions(), alpha, 20)
    words = np.flatnonzero(counts)
    posterior = model.posterior([counts], n_iter=20)
    np.testing.assert_allclose(posterior.tokens(0, words), shares[words], atol=1e-9)
    weights = counts @ shares + alpha
    np.testing.assert_allclose(posterior.proportions[0], weights / weights.sum(), atol=1e-9)

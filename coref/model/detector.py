"""A tagger that says of each word how likely it is to lie in a trigger, and of what type.

It proposes the candidates, seen in training or not, and its scores are features of the joint
model. A training document is tagged by a network that hasn't seen it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from coref.analysis import Analysis
from coref.model.annotation import NONE, Annotated, Labels, folds
from coref.model.candidates import MAX_LENGTH, Candidate
from coref.model.network import Floats, Network, Samples, average, fit_network, head_probabilities
from coref.model.vocabulary import Row, Vocabulary
from factorloom.threads import thread_map

THRESHOLD = 0.01  # the probability from which a span is a candidate
EPOCHS = 16
NEGATIVE_SHARE = 0.25  # of the words that were never in a trigger, in each epoch
_RARE_TAG = 0.002  # words of a tag that is in a trigger less often than this are passed over
_CHUNK = 4096  # words at a time, so that memory doesn't grow with the document
SPAN_FEATURES = (
    "tagger's odds for the type",
    "least likely word",
    "first word begins",
    "last word ends",
    "no break within",
    "word before is apart",
    "word after is apart",
    "whole span",
    "same lemma elsewhere",
    "same type elsewhere",
    "little else to go by",
)


class Tags(NamedTuple):
    """Probabilities, one row a token."""

    types: Floats
    begins: Floats  # given that the token is in a trigger; likewise below
    ends: Floats
    realis: Floats


@dataclass(frozen=True)
class Detector:
    tags: list[str]  # the parts of speech that it looks at
    vocabulary: Vocabulary
    sizes: list[int]  # of the network's heads
    network: Network

    def __call__(self, analysis: Analysis) -> Tags:
        chosen = _chosen(analysis, self.tags)
        parts = (chosen[k : k + _CHUNK] for k in range(0, max(len(chosen), 1), _CHUNK))
        logits = [
            self.network(_dense(analysis, part), self.vocabulary.matrix(_sparse(analysis, part)))
            for part in parts
        ]
        return _as_tags(np.vstack(logits), self.sizes, chosen, len(analysis.tokens))


def _chosen(analysis: Analysis, tags: Sequence[str]) -> list[int]:
    wanted = set(tags)
    return [k for k, token in enumerate(analysis.tokens) if token.tag in wanted]


def _as_tags(logits: Floats, sizes: Sequence[int], chosen: list[int], n_tokens: int) -> Tags:
    heads = [np.full((n_tokens, size), 1 / size, np.float32) for size in sizes]
    heads[0][:] = 1e-5
    heads[0][:, NONE] = 1
    for whole, head in zip(heads, head_probabilities(logits, sizes), strict=True):
        whole[chosen] = head.clip(1e-7, 1 - 1e-7)
    return Tags(heads[0], heads[1][:, 1], heads[2][:, 1], heads[3])


def _dense(analysis: Analysis, chosen: list[int]) -> NDArray[np.float16]:
    """Return each word's vector, and the mean of its syntactic neighbours' last layer."""
    if analysis.vectors is None:
        return np.zeros((len(chosen), 0), np.float16)
    tokens, last = analysis.tokens, analysis.vectors[:, analysis.vectors.shape[1] // 2 :]
    around = [
        [tokens[k].head, *(c for c in analysis.children[k] if tokens[c].dep != "punct")]
        for k in chosen
    ]
    counts = np.array([len(own) for own in around], int)
    rows = last[[k for own in around for k in own]].astype(np.float32)
    shares = (1 / counts).repeat(counts).astype(np.float32)
    means = (
        csr_array((shares, np.arange(len(rows)), np.cumsum([0, *counts])), (len(chosen), len(rows)))
        @ rows
    )
    return np.hstack([analysis.vectors[chosen], means.astype(np.float16)])


def _sparse(analysis: Analysis, chosen: list[int]) -> list[Row]:
    tokens, words, children = analysis.tokens, analysis.lowered, analysis.children
    rows: list[Row] = []
    for k in chosen:
        token, word = tokens[k], words[k]
        lemma, head = token.lemma, tokens[token.head].lemma
        before = words[k - 1] if k else ""
        after = words[k + 1] if k + 1 < len(words) else ""
        row = [
            f"w {word}",
            f"l {lemma}",
            f"s {lemma[:5]}",
            f"t {token.tag} {token.dep}",
            f"e {token.entity_type}",
            f"lp {lemma} {token.pos}",
            f"ld {lemma} {token.dep}",
            f"b {before}",
            f"a {after}",
            f"bl {before} {lemma}",
            f"la {lemma} {after}",
            f"h {token.dep} {head}",
            f"hl {head} {lemma}",
        ]
        for c in children[k]:
            child = tokens[c]
            if child.dep != "punct":
                row += [
                    f"c {child.dep} {child.lemma}",
                    f"lc {lemma} {child.lemma}",
                    f"le {lemma} {child.dep} {child.entity_type}",
                ]
        if not analysis.language.spaced:
            row += [f"x {character}" for character in word[:MAX_LENGTH]]
            row += [f"x0 {word[0]}", f"x1 {word[-1]}", f"xb {before[-1:]}{word[0]}"]
        rows.append(row)
    return rows


def likely_spans(analysis: Analysis, tags: Tags) -> Iterator[range]:
    """Yield the runs of tokens that have a fair chance of being exactly one trigger."""
    inside = 1 - tags.types[:, NONE]
    for first in np.flatnonzero(inside * tags.begins > THRESHOLD).tolist():
        least, unbroken = 1.0, tags.begins[first]
        stop = analysis.sentences[analysis.tokens[first].sentence].stop
        for last in range(first, min(first + MAX_LENGTH, stop)):
            least = min(least, inside[last])
            if least * unbroken * tags.ends[last] > THRESHOLD:
                yield range(first, last + 1)
            if last + 1 < stop:
                unbroken *= np.sqrt((1 - tags.ends[last]) * (1 - tags.begins[last + 1]))


def type_probabilities(tags: Tags, candidates: Sequence[Candidate]) -> Floats:
    rows = [tags.types[c.tokens.start : c.tokens.stop].mean(axis=0) for c in candidates]
    return np.array(rows, np.float32).reshape(len(rows), tags.types.shape[1])


def span_features(tags: Tags, candidates: Sequence[Candidate]) -> Floats:
    """Return the SPAN_FEATURES of each candidate and type; NONE has zeros."""
    types = type_probabilities(tags, candidates)
    features = np.zeros((*types.shape, len(SPAN_FEATURES)), np.float32)
    inside = 1 - tags.types[:, NONE]
    # A neighbour may be a trigger of its own, as in "attack kills".
    runs_on, continues = (
        np.append(0, inside * (1 - tags.ends)),
        np.append(inside * (1 - tags.begins), 0),
    )
    by_lemma: dict[str, list[int]] = {}
    for n, candidate in enumerate(candidates):
        first, stop = candidate.tokens.start, candidate.tokens.stop
        within = (1 - tags.ends[first : stop - 1]) * (1 - tags.begins[first + 1 : stop])
        parts = [inside[first:stop].min(), tags.begins[first], tags.ends[stop - 1]]
        parts.append(np.sqrt(within.prod()))
        logs = np.log(np.maximum([*parts, 1 - runs_on[first], 1 - continues[stop]], 1e-4))
        features[n, :, 1:7] = logs
        features[n, :, 7] = np.exp(logs[:4].sum())
        by_lemma.setdefault(candidate.lemma, []).append(n)
    features[..., 0] = np.log(types / types[:, [NONE]].clip(1e-3))
    for same in by_lemma.values():
        if len(same) > 1:
            features[same, :, 8] = (types[same].sum(axis=0) - types[same]) / (len(same) - 1) - 0.5
    features[..., 9] = (types.sum(axis=0) - types).clip(max=2) / 2
    features[..., 10] = 3 / (1 + len(candidates) ** 1.5 / 4)
    features[:, NONE] = 0
    return features


def train_detector(
    documents: Sequence[Annotated], labels: Labels, seed: int
) -> tuple[Detector, list[Tags]]:
    """Return the mean of one network a fold, and each document's tags from its own fold's."""
    from threadpoolctl import threadpool_limits

    tags = _trigger_tags(documents)
    chosen = [_chosen(document.analysis, tags) for document in documents]
    pairs = [(document.analysis, words) for document, words in zip(documents, chosen, strict=True)]
    vocabulary = Vocabulary.collect((row for pair in pairs for row in _sparse(*pair)), 2)
    samples = Samples(
        np.vstack([_dense(*pair) for pair in pairs]),
        vstack([vocabulary.matrix(_sparse(*pair)) for pair in pairs], "csr"),
        np.vstack([_labels(d)[words] for d, words in zip(documents, chosen, strict=True)]),
    )
    lemmas = np.unique(
        [a.tokens[k].lemma for a, words in pairs for k in words], return_inverse=True
    )[1]
    bounds = np.cumsum([0, *map(len, chosen)])
    sizes = [labels.n_types, 2, 2, max(len(labels.realis), 1)]
    held_out: dict[int, Tags] = {}

    def fit(fold: tuple[int, tuple[list[int], list[int]]]) -> Network:
        number, (train, test) = fold
        rng = np.random.default_rng([seed, number])
        rows = np.concatenate([np.arange(bounds[d], bounds[d + 1]) for d in train])
        is_hard = np.isin(lemmas[rows], lemmas[rows][samples.labels[rows, 0] != NONE])
        epochs = [
            rng.permutation(rows[is_hard | (rng.random(len(rows)) < NEGATIVE_SHARE)])
            for _ in range(EPOCHS)
        ]
        network = fit_network(samples, sizes, epochs, rng)
        for d in test:
            own = slice(bounds[d], bounds[d + 1])
            logits = network(samples.dense[own], samples.sparse[own])
            held_out[d] = _as_tags(logits, sizes, chosen[d], len(documents[d].analysis.tokens))
        return network

    with threadpool_limits(1), thread_map(None) as run:  # A thread a fold, and BLAS within it.
        network = average(run(fit, list(enumerate(folds(len(documents))))))
    useful = np.ptp(network.linear, axis=1) > 0.05
    network = network._replace(linear=network.linear[useful])
    network = Network(*(array.astype(np.float16).astype(np.float32) for array in network))
    detector = Detector(tags, vocabulary.only(useful), sizes, network)
    return detector, [held_out[d] for d in range(len(documents))]


def _trigger_tags(documents: Sequence[Annotated]) -> list[str]:
    tags = np.array([token.tag for document in documents for token in document.analysis.tokens])
    inside = np.concatenate([_labels(document)[:, 0] != NONE for document in documents])
    return [str(tag) for tag in np.unique(tags) if inside[tags == tag].mean() > _RARE_TAG]


def _labels(document: Annotated) -> NDArray[np.int64]:
    labels = np.full((len(document.analysis.tokens), 4), -1)
    labels[:, 0] = NONE
    for candidate, kind, realis, _ in document.triggers.values():
        for k in candidate.tokens:
            labels[k] = kind, k == candidate.tokens[0], k == candidate.tokens[-1], realis
    return labels

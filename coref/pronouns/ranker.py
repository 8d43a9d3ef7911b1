"""Past the paper: a ranker over "no event" and the candidates, which hears the SVM and more.

What tells an event pronoun is mostly its own predicate: "it happened" against "it weighs".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import factorgraph as fg
from coref.analysis import Analysis
from coref.model.vocabulary import Row, Vocabulary
from coref.pronouns.predicates import Question, is_main, is_pronoun
from coref.pronouns.svm import Scores

L2 = 4.0
_DENSE_SCALE = 0.25


class Description(NamedTuple):
    """One row for "no event", and one for each candidate."""

    rows: list[Row]
    vector: NDArray[np.float32]  # of the pronoun and its predicate; empty without the encoder


def describe(analysis: Analysis, question: Question, margins: NDArray[np.float64]) -> Description:
    rows: list[Row] = [_pronoun_features(analysis, question)]
    for rank, candidate in zip(range(len(margins), 0, -1), question.candidates, strict=True):
        names = _candidate_features(analysis, question, candidate, rank)
        rows.append(dict.fromkeys(names, 1.0) | {"svm": 2 * margins[-rank]})
    if analysis.vectors is None:
        return Description(rows, np.zeros(0, np.float32))
    own = analysis.vectors[[question.pronoun, question.governor]].astype(np.float32)
    theirs = analysis.vectors[question.candidates].astype(np.float32)
    cosines = theirs @ own.T / np.outer(np.linalg.norm(theirs, axis=1), np.linalg.norm(own, axis=1))
    for row, (to_pronoun, to_predicate) in zip(rows[1:], 5 * cosines, strict=True):
        row |= {"like the pronoun": to_pronoun, "like its predicate": to_predicate}  # type: ignore[operator]
    return Description(rows, _DENSE_SCALE * (own * [[1], [0.5]]).astype(np.float32).ravel())


def _pronoun_features(analysis: Analysis, question: Question) -> list[str]:
    tokens, words, k = analysis.tokens, analysis.lowered, question.pronoun
    token, word, verb = tokens[k], words[k], tokens[question.governor]
    head = tokens[token.head].lemma
    after = words[k + 1] if k + 1 < len(words) else ""
    row = [
        "none",
        word,
        f"{word} {token.dep}",
        f"{token.dep} of {head}",
        f"{word} {token.dep} of {head}",
    ]
    row += [
        f"verb {verb.lemma}",
        f"verb {verb.tag} {verb.dep}",
        f"{word} before {after}",
        f"after {words[k - 1]}",
    ]
    row.append(f"{word} opens {k == analysis.sentences[token.sentence].start}")
    for c in analysis.children[question.governor]:
        child = tokens[c]
        if c != k and child.dep != "punct":
            row += [f"{word} {token.dep} beside {child.dep}", f"beside {child.dep} {child.lemma}"]
            if c > k and child.dep in ("ccomp", "xcomp", "advcl", "acomp", "attr"):
                row.append(f"{word} {verb.lemma == 'be'} with {child.dep} {child.tag}")
                row += [f"{word} with {child.dep} {tokens[g].dep}" for g in analysis.children[c]]
    earlier = range(max(k - 40, 0), k)
    row += {f"{word} follows {words[n]}" for n in earlier if is_pronoun(analysis, n)}
    things = (
        n for n in earlier if tokens[n].tag in ("NN", "NNP") and tokens[n].entity_type != "PERSON"
    )
    for n in things:
        if tokens[n].dep in ("nsubj", "nsubjpass", "dobj"):
            apart = min(token.sentence - tokens[n].sentence, 2)
            row.append(f"{word} {token.dep} rivals {tokens[n].dep} {tokens[n].entity_type} {apart}")
    return sorted(set(row))


def _candidate_features(analysis: Analysis, question: Question, k: int, rank: int) -> list[str]:
    tokens, pronoun = analysis.tokens, analysis.tokens[question.pronoun]
    token, word, verb = tokens[k], analysis.lowered[question.pronoun], tokens[question.governor]
    apart = f"{pronoun.sentence - token.sentence} sentences"
    above = tokens[token.head].lemma
    place = f"{apart} {token.dep}"
    row = [
        apart,
        f"{word} {apart}",
        place,
        f"{word} {place}",
        f"rank {min(rank, 6)}",
        f"{apart} rank {min(rank, 4)}",
    ]
    row += [
        f"lemma {token.lemma}",
        f"tag {token.tag}",
        f"tags {token.tag} {verb.tag}",
        f"{token.dep} under {above}",
    ]
    row += [
        f"{apart} main {is_main(analysis, k, ('conj', 'xcomp', 'ccomp'))}",
        f"same verb {token.lemma == verb.lemma}",
    ]
    row.append(f"words {min((question.pronoun - k).bit_length(), 6)}")
    row.append(
        f"copula {token.lemma == 'be'} {verb.lemma if verb.lemma in ('be', 'do', 'happen') else ''}"
    )
    row += {f"has {tokens[c].dep}" for c in analysis.children[k]}
    row += {"has a pronoun" for c in analysis.children[k] if is_pronoun(analysis, c)}
    if pronoun.sentence == token.sentence:
        path, n = [], question.governor
        while len(path) < 3 and n not in (k, tokens[n].head):
            path.append(tokens[n].dep)
            n = tokens[n].head
        row.append(
            f"above by {' '.join(path)}"
            if n == k
            else f"beside {token.head == question.governor} {token.dep}"
        )
    return sorted(row)


@dataclass(frozen=True)
class Ranker:
    vocabulary: Vocabulary
    weights: dict[str, NDArray[np.float64]]

    def __call__(self, descriptions: Sequence[Description]) -> Scores:
        """Return the probability of each candidate."""
        if not descriptions:
            return []
        graph, choice = _graph(descriptions, self.vocabulary)
        marginals = graph.infer(method=fg.BP(), weights=self.weights).marginals(choice)
        return [own[1:] for own in np.split(marginals, np.cumsum(choice.n_states)[:-1])]


def _graph(
    descriptions: Sequence[Description], vocabulary: Vocabulary
) -> tuple[fg.FactorGraph, Any]:
    graph = fg.FactorGraph()
    sizes = np.array([len(description.rows) for description in descriptions])
    choice = graph.variables("choice", sizes)
    features = vocabulary.matrix([row for description in descriptions for row in description.rows])
    graph.add(choice, features @ fg.Weights("sparse", len(vocabulary)))
    if width := len(descriptions[0].vector):
        # The vectors speak only for "no event", so they score a constant while that is chosen.
        constant = graph.variables("constant", 1, shape=len(sizes))
        vectors = np.array([description.vector for description in descriptions])
        graph.add(
            constant,
            vectors @ fg.Weights("dense", (width, 1)),
            when=choice.states[sizes.cumsum() - sizes],
        )
    return graph, choice


def fit_ranker(descriptions: Sequence[Description], right: Sequence[Sequence[bool]]) -> Ranker:
    vocabulary = Vocabulary.collect((row for own in descriptions for row in own.rows), 2)
    graph, choice = _graph(descriptions, vocabulary)
    allowed = np.array([ok for own in right for ok in (not any(own), *own)])
    crf = fg.CRF(l2=L2, optimizer="lbfgs", epochs=100, method=fg.BP())
    return Ranker(vocabulary, crf.fit([fg.Example(graph, {choice: allowed})]).weights)

"""What the ranker sees of a pronoun and of its candidates.

What tells an event pronoun is mostly its own predicate: "it happened" against "it weighs".
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coref.analysis import Analysis
from coref.analysis.analyser import attention
from coref.model.vocabulary import Row
from coref.pronouns.predicates import PRONOUNS, Question, is_main, is_pronoun

_ATTRIBUTIONS = {"say", "tell", "think", "know", "mean", "believe", "guess", "add", "feel", "state"}
_MARGIN = 15  # words that the encoder reads beyond the candidates and the pronoun


class Description(NamedTuple):
    """The dense features are scaled by how far L2 should trust them; without the encoder, empty."""

    rows: list[Row]  # one for "no event", and one for each candidate
    pronoun: NDArray[np.float32]
    candidates: NDArray[np.float32]


def describe(analysis: Analysis, question: Question) -> Description:
    """Return what is cheap to know."""
    ranks = zip(question.candidates, range(len(question.candidates), 0, -1), strict=True)
    rows: list[Row] = [_candidate_features(analysis, question, *pair) for pair in ranks]
    own = np.zeros(0, np.float32)
    if analysis.vectors is not None:
        pronoun, governor = analysis.vectors[[question.pronoun, question.governor]].astype(
            np.float32
        )
        own = np.append(0.25 * pronoun, 0.125 * governor)
    return Description(
        [_pronoun_features(analysis, question), *rows], own, np.zeros((len(rows), 0), np.float32)
    )


def deepened(
    description: Description, analysis: Analysis, question: Question, margins: NDArray[np.float64]
) -> Description:
    """Add the SVM's margins, and where the encoder looks when it reads the sentences together."""
    none, *rest = description.rows
    rows = [dict.fromkeys(row, 1.0) | {"svm": 2 * m} for row, m in zip(rest, margins, strict=True)]
    if analysis.vectors is None:
        return description._replace(rows=[none, *rows])
    tokens, k, first = analysis.tokens, question.pronoun, question.candidates[0]
    start = max(analysis.sentences[tokens[first].sentence].start, first - _MARGIN)
    seen = attention(
        analysis, range(start, min(analysis.sentences[tokens[k].sentence].stop, k + _MARGIN)), k
    )
    given, taken = (np.log(weights + 1e-3) + 5 for weights in seen[:2])
    verbs = [c - start for c in question.candidates]
    nouns = [n - start for n in range(start, k) if tokens[n].pos in ("NOUN", "PROPN")]
    rivalry = np.hstack(
        [given[nouns].max(axis=0, initial=-2) - 1, given[verbs].max(axis=0), seen.vector]
    )
    vectors = analysis.vectors[question.candidates, -len(seen.vector) :].astype(np.float32)
    candidates = np.hstack([0.25 * given[verbs], 0.25 * taken[verbs], 0.2 * vectors])
    return Description([none, *rows], np.append(description.pronoun, 0.25 * rivalry), candidates)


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
    row += _discourse_features(analysis, question, k, apart)
    if pronoun.sentence == token.sentence:
        path, n = list[str](), question.governor
        while len(path) < 3 and n not in (k, tokens[n].head):
            path.append(tokens[n].dep)
            n = tokens[n].head
        row.append(
            f"above by {' '.join(path)}"
            if n == k
            else f"beside {token.head == question.governor} {token.dep}"
        )
    return sorted(row)


def _discourse_features(analysis: Analysis, question: Question, k: int, apart: str) -> list[str]:
    """An antecedent is mostly on the right frontier: the last weighty clause of its level."""
    tokens, token, word = analysis.tokens, analysis.tokens[k], analysis.lowered[question.pronoun]
    arcs, n = list[str](), k
    while tokens[n].head != n and len(arcs) < 4:
        arcs.append("said" if tokens[tokens[n].head].lemma in _ATTRIBUTIONS else tokens[n].dep)
        n = tokens[n].head
    later = [c for c in question.candidates if c > k]
    main = ("conj", "xcomp", "ccomp", "parataxis")
    n_main = min(
        sum(is_main(analysis, c, main) and tokens[c].lemma not in _ATTRIBUTIONS for c in later), 3
    )
    below = {tokens[c].dep for c in analysis.children[k] if c < question.pronoun}
    holds, n = False, question.pronoun
    while not holds and tokens[n].head != n:
        n = tokens[n].head
        holds = n == k
    kind = (
        "attribution" if token.lemma in _ATTRIBUTIONS else "be" if token.lemma == "be" else "verb"
    )
    after = analysis.sentences[token.sentence].stop - k
    own_subjects, subjects = (
        {tokens[c].lemma for c in analysis.children[v] if tokens[c].dep.startswith("nsubj")}
        for v in (k, question.governor)
    )
    return [
        f"arcs {' '.join(arcs)}",
        f"{apart} depth {sum(arc not in ('conj', 'said') for arc in arcs)}",
        f"{n_main} main clauses later",
        f"{n_main} main clauses later, main {is_main(analysis, k, main)}",
        f"{apart} last of its sentence {all(tokens[c].sentence > token.sentence for c in later)}",
        f"{kind} with {'ccomp' in below} {'xcomp' in below} {'conj' in below}",
        f"holds the pronoun {holds} {word}",
        f"{apart} of {len(analysis.sentences[token.sentence]).bit_length()} words",
        f"{apart} ends in {after.bit_length()}",
        f"same subject {bool(own_subjects & subjects)}",
        f"{kind} for {tokens[question.pronoun].dep} of {tokens[question.governor].lemma == 'be'}",
        f"subject {min(own_subjects & {*PRONOUNS, 'i', 'you', 'we', 'there'}, default='')} {kind}",
    ]

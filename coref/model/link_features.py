"""The features of a mention's antecedents: the paper's (section 3.1.3), and those of context."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coref.analysis import Analysis
from coref.document import ROLES
from coref.model.candidates import Candidate
from coref.model.vocabulary import Row

_DISTANCES = (1, 2, 3, 4, 5, 8, 16, 32)
_CONTENT = {"NOUN", "PROPN", "VERB", "ADJ", "NUM"}
_CLAUSES = {"conj", "advcl", "ccomp", "relcl", "parataxis"}
_WINDOW = 6
_DEPTH = 3


def _bucket(distance: int) -> int:
    return (0, *_DISTANCES)[bisect_right(_DISTANCES, distance)]


def paper_features(
    analysis: Analysis, candidates: Sequence[Candidate], antecedents: Sequence[Sequence[int]]
) -> list[list[str]]:
    """Return a row for each state of each link: NEW, and then each antecedent."""
    rows = []
    sentences = [analysis.tokens[candidate.head].sentence for candidate in candidates]
    subjects, objects = (
        [
            analysis.lowered[c.participants[role]] if role in c.participants else "-"
            for c in candidates
        ]
        for role in ("agent", "patient")
    )
    for j, mention in enumerate(candidates):
        new = f"new, lemma {mention.lemma}"
        before = (
            f"{new} & {_bucket(sentences[j])} sentences in",
            f"{new} & {_bucket(j)} mentions in",
        )
        rows.append(["new", f"new, word {mention.word}", new, *before])
        for i in antecedents[j]:
            other = candidates[i]
            lemmas = f"lemmas {other.lemma} {mention.lemma}"
            rows.append(
                [
                    f"antecedent's word {other.word}",
                    f"antecedent's lemma {other.lemma}",
                    "same lemma" if other.lemma == mention.lemma else "other lemma",
                    f"words {other.word} {mention.word}",
                    lemmas,
                    f"{lemmas} & {_bucket(sentences[j] - sentences[i])} sentences apart",
                    f"{lemmas} & {_bucket(j - i)} mentions apart",
                    f"{lemmas} & subjects {subjects[i]} {subjects[j]}",
                    f"{lemmas} & objects {objects[i]} {objects[j]}",
                ]
            )
    return rows


class _Context(NamedTuple):
    """What is compared between two mentions."""

    sentence: int
    form: str  # a verb's tag, or a noun's number and determiner
    place: str  # in the document
    roles: dict[str, set[str]]  # the words and the entity of each participant
    words: dict[str, set[str]]  # by where they were found
    vectors: np.ndarray | None  # unit vectors: of the trigger, its phrase and its sentence


def context_features(
    analysis: Analysis,
    candidates: Sequence[Candidate],
    antecedents: Sequence[Sequence[int]],
    kinds: Sequence[str],
    rows: list[list[str]],
) -> list[Row]:
    """Extend the paper's rows. `kinds` has each candidate's likeliest type before inference."""
    contexts = _contexts(analysis, candidates)
    remaining, extended = iter(rows), list[Row]()
    for j, mention in enumerate(contexts):
        new = [f"new, {name}" for name in (mention.form, mention.place, kinds[j])]
        new += [f"new, has {role}" for role in mention.roles]
        new += [f"new, {mention.form} & {kinds[j]}", f"new, {_bucket(len(antecedents[j]))} choices"]
        extended.append(next(remaining) + new)
        for i in antecedents[j]:
            same = candidates[i].lemma == candidates[j].lemma
            names, values = _compare(contexts[i], mention, same)
            kind = kinds[j] if kinds[i] == kinds[j] else "types differ"
            names += _syntax(analysis, candidates[i], candidates[j])
            names += [f"{name} & {kind}" for name in names[:2]]
            names += [kind, f"stems {candidates[i].lemma[:4] == candidates[j].lemma[:4]}"]
            names += [f"{_bucket(len(antecedents[j]) - antecedents[j].index(i))} choices back"]
            extended.append(dict.fromkeys(next(remaining) + names, 1.0) | values)
    return extended


def _compare(first: _Context, second: _Context, same: bool) -> tuple[list[str], dict[str, float]]:
    lemma = "same lemma" if same else "other lemma"
    apart = f"{_bucket(second.sentence - first.sentence)} sentences apart"
    names = [lemma, apart, f"{lemma} & {apart}", f"forms {first.form}, {second.form}"]
    names += [f"{lemma} & {second.form}", f"{lemma} & antecedent {first.form}"]
    names += [f"from {second.place} to {first.place}"]
    for role in ROLES:
        if role in first.roles and role in second.roles:
            verdict = "same" if first.roles[role] & second.roles[role] else "other"
            names += [f"{verdict} {role}", f"{verdict} {role} & {lemma}"]
        elif role in second.roles:
            names.append(f"{role} is new")
    values = {}
    together = ", one sentence" * (first.sentence == second.sentence)
    for name, words in second.words.items():
        if words and (others := first.words[name]):
            n_shared = len(words & others)
            names.append(f"{min(n_shared, 3)} shared {name}{together}")
            values[f"share of {name}{together}"] = (
                2 * n_shared / math.sqrt(len(words) * len(others))
            )
    if first.vectors is not None and second.vectors is not None:
        similarities = (first.vectors * second.vectors).sum(axis=1).tolist()
        for name, similarity in zip(
            ("triggers", "phrases", "sentences"), similarities, strict=True
        ):
            values[f"likeness of {name}{together}"] = 4 * (similarity - 0.5)
            values[f"likeness of {name}{together} & {lemma}"] = 2 * (similarity - 0.5)
    return names, values


def _syntax(analysis: Analysis, first: Candidate, second: Candidate) -> list[str]:
    names = []
    for name, lower, upper in (("under", second, first), ("over", first, second)):
        k, path = lower.head, list[str]()
        while len(path) < _DEPTH and k != upper.head and analysis.tokens[k].head != k:
            path.append(analysis.tokens[k].dep)
            k = analysis.tokens[k].head
        if k == upper.head:
            names += [f"{name} the antecedent", f"{name} the antecedent by {' '.join(path)}"]
    return names


def _contexts(analysis: Analysis, candidates: Sequence[Candidate]) -> list[_Context]:
    tokens, contexts = analysis.tokens, []
    for candidate in candidates:
        token = tokens[candidate.head]
        sentence = analysis.sentences[token.sentence]
        sentence = range(
            max(sentence.start, candidate.head - 60), min(sentence.stop, candidate.head + 60)
        )
        near = range(
            max(sentence.start, candidate.head - _WINDOW),
            min(sentence.stop, candidate.head + _WINDOW + 1),
        )
        phrase = _phrase(analysis, candidate.head)
        words = {
            "words in the sentence": _lemmas(analysis, sentence, candidate),
            "words nearby": _lemmas(analysis, near, candidate),
            "words in the phrase": _lemmas(analysis, phrase, candidate),
            "numbers": {analysis.lowered[k] for k in phrase if tokens[k].pos == "NUM"},
            "names in the phrase": _entities(
                analysis, [k for k in phrase if tokens[k].entity_type]
            ),
            "entities": _entities(analysis, sentence),
            "dates": {
                analysis.lowered[k]
                for k in sentence
                if tokens[k].entity_type == "DATE" and tokens[k].pos in _CONTENT
            },
        }
        roles = {
            role: _entities(analysis, [k])
            | _lemmas(analysis, [k, *analysis.children[k]], candidate)
            for role, k in candidate.participants.items()
        }
        vectors = None
        if analysis.vectors is not None:
            parts = ([*candidate.tokens], phrase, [*sentence])
            vectors = np.array(
                [analysis.vectors[part].astype(np.float32).sum(axis=0) for part in parts]
            )
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        place = ("the headline", "the lead", "the lead", "the body")[min(token.sentence, 3)]
        contexts.append(
            _Context(token.sentence, _form(analysis, candidate.head), place, roles, words, vectors)
        )
    return contexts


def _phrase(analysis: Analysis, head: int) -> list[int]:
    """Return the trigger with what depends on it, leaving out other clauses."""
    found = frontier = [head]
    for _ in range(_DEPTH + 1):
        below = (child for k in frontier for child in analysis.children[k])
        frontier = [k for k in below if analysis.tokens[k].dep not in _CLAUSES]
        found = found + frontier
    return found


def _lemmas(analysis: Analysis, tokens: Sequence[int], own: Candidate) -> set[str]:
    words = (analysis.tokens[k] for k in tokens if k not in own.tokens)
    return {token.lemma for token in words if token.pos in _CONTENT}


def _entities(analysis: Analysis, tokens: Sequence[int]) -> set[str]:
    return {f"#{mention.chain}" for k in tokens if (mention := analysis.entity_at.get(k))}


def _form(analysis: Analysis, k: int) -> str:
    token = analysis.tokens[k]
    if token.pos not in ("NOUN", "PROPN"):
        return token.tag
    for child in analysis.children[k]:
        word, dep = analysis.lowered[child], analysis.tokens[child].dep
        if word in ("another", "other", "second", "previous", "similar", "separate", "earlier"):
            return f"other {token.tag}"
        if dep in ("det", "poss"):
            return f"{'a' if word == 'an' else word if dep == 'det' else 'possessed'} {token.tag}"
    return f"{'compound' if token.dep == 'compound' else 'bare'} {token.tag}"

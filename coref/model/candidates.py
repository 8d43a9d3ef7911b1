"""Candidate event mentions, and the list of triggers seen in training (section 3)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from coref.analysis import Analysis
from coref.analysis.participants import find_participants
from coref.document import Span

MAX_LENGTH = 8  # of a candidate: in words or, where no spaces divide them, in characters


class Candidate(NamedTuple):
    span: Span
    tokens: range  # that the span overlaps
    head: int
    word: str  # lower case; the words of a phrase are joined by _
    lemma: str
    participants: dict[str, int]


def make_candidate(analysis: Analysis, span: Span) -> Candidate | None:
    """Return None for a span that holds no word."""
    tokens = analysis.covering(span)
    if not tokens:
        return None
    if analysis.language.spaced:
        word = "_".join(analysis.lowered[k] for k in tokens)
        lemma = "_".join(analysis.tokens[k].lemma for k in tokens)
    else:
        units = _characters(analysis, tokens)
        word = lemma = "".join(c for c, at in units if span.start <= at.start < span.end)
    head = analysis.head_of(tokens)
    return Candidate(span, tokens, head, word, lemma, find_participants(analysis, head))


def _characters(analysis: Analysis, tokens: range) -> Iterator[tuple[str, Span]]:
    for k in tokens:
        start, end, word = analysis.tokens[k].start, analysis.tokens[k].end, analysis.lowered[k]
        if len(word) == end - start:
            yield from ((c, Span(at, at + 1)) for at, c in enumerate(word, start))
        else:
            yield word, Span(start, end)


@dataclass(frozen=True)
class Lexicon:
    types: dict[str, list[int]]  # of each form and lemma that was a trigger

    @classmethod
    def collect(cls, triggers: Iterable[tuple[Candidate, int]]) -> Self:
        types = defaultdict(set)
        for candidate, kind in triggers:
            types[candidate.word].add(kind)
            types[candidate.lemma].add(kind)
        return cls({form: sorted(kinds) for form, kinds in types.items()})

    def types_of(self, candidate: Candidate) -> set[int]:
        return {*self.types.get(candidate.word, ()), *self.types.get(candidate.lemma, ())}

    @cached_property
    def _prefixes(self) -> set[str]:
        return {form[:n] for form in self.types for n in range(1, len(form) + 1)}

    def matches(self, analysis: Analysis) -> set[Span]:
        """Return where seen triggers occur. Chinese ones need not follow the segmenter's cuts."""
        found = set()
        joiner = "_" if analysis.language.spaced else ""
        for sentence in analysis.sentences:
            for units in _readings(analysis, sentence):
                for first, (form, span) in enumerate(units):
                    last = first
                    while form in self._prefixes:
                        if form in self.types:
                            found.add(Span(span.start, units[last][1].end))
                        last += 1
                        if last == min(len(units), first + MAX_LENGTH):
                            break
                        form += joiner + units[last][0]
        return found


def _readings(analysis: Analysis, sentence: range) -> list[list[tuple[str, Span]]]:
    if not analysis.language.spaced:
        return [list(_characters(analysis, sentence))]
    tokens = [(analysis.tokens[k], analysis.lowered[k]) for k in sentence]
    words = [(word, Span(token.start, token.end)) for token, word in tokens]
    return [words, [(t.lemma, span) for (t, _), (_, span) in zip(tokens, words, strict=True)]]

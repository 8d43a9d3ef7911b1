"""Tie annotations to their text, repairing offsets that are off where that is unambiguous."""

import html
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from coref.corpora.corpus import Corpus
from coref.document import Event, Span
from coref.errors import InputError
from coref.formats.offsets import join_pieces

REACH = 20  # how many characters away from its offsets we look for a phrase

# How many units other tools count for a character, where we count one.
_COUNTINGS: tuple[Callable[[str], int], ...] = (
    lambda character: character != "\r",  # The text has gained CRLF line ends, or
    lambda character: 1 + (character == "\n"),  # has lost them.
    lambda character: 1 + (character > "\uffff"),  # UTF-16, as in Java and JavaScript
    lambda character: len(character.encode(errors="replace")),  # UTF-8 bytes
)


class Phrase(NamedTuple):
    """Where a file says that some words are. With no words, the offsets are trusted."""

    pieces: Sequence[Span]
    words: str


@dataclass
class Mention:
    trigger: Phrase
    type: str | None
    realis: str | None
    chain: int | str | None
    arguments: list[tuple[str, Phrase]] = field(default_factory=list)  # with their roles


def anchor(text: str, mentions: list[Mention], corpus: Corpus, place: object) -> list[Event]:
    """Return the events in the order of the text, with their chains numbered from 0."""
    finder = _Finder(text, [mention.trigger for mention in mentions])
    events = []
    chains: dict[object, int] = {}
    for mention in sorted(mentions, key=lambda mention: min(mention.trigger.pieces)):
        claimed, words = mention.trigger
        if (found := finder.find(mention.trigger)) is None:
            start, end = join_pieces(claimed)[0]
            where = f"{words[:40]!r} at {start}:{end} in {place}"
            corpus.note("mentions left out because their text is not at their offsets", where)
            continue
        if found != list(claimed):
            corpus.note("mentions whose offsets were repaired", place)
        span, pieces = join_pieces(found)
        chain = chains.setdefault(object() if mention.chain is None else mention.chain, len(chains))
        extra = _arguments(mention, finder, corpus, place)
        events.append(
            Event(*span, mention.type, chain, realis=mention.realis, pieces=pieces, extra=extra)
        )
    if len(mentions) > 2 and not events:
        raise InputError(
            f"none of its {len(mentions)} mentions is in the text. Is it the right one?"
        )
    return sorted(events, key=lambda event: event.span)


def _arguments(
    mention: Mention, finder: "_Finder", corpus: Corpus, place: object
) -> dict[str, Any]:
    arguments = []
    for role, phrase in mention.arguments:
        if found := finder.find(phrase):
            start, end = join_pieces(found)[0]
            words = finder.text[start:end]
            arguments.append({"role": role, "start": start, "end": end, "text": words})
        else:
            corpus.note("arguments left out because their text is not at their offsets", place)
    return {"arguments": arguments} if arguments else {}


class _Finder:
    def __init__(self, text: str, phrases: list[Phrase]) -> None:
        self.text = text
        self.shift = 0  # of the last phrase found: a fault in the offsets tends to persist
        self.units: Sequence[int] = range(len(text) + 1)  # counted before each character
        n_best = self._n_in_place(phrases, self.units)
        for counting in _COUNTINGS if n_best < len(phrases) else ():
            units = [0, *accumulate(map(counting, text))]
            if (n := self._n_in_place(phrases, units)) > n_best:
                n_best, self.units = n, units

    def find(self, phrase: Phrase) -> list[Span] | None:
        pieces = _recount(phrase.pieces, self.units)
        if self._holds(pieces, phrase.words):
            self.shift = 0
            return pieces
        if not phrase.words.strip():
            return None
        shifts = [k for k in range(-REACH, REACH + 1) if self._holds_word(pieces, phrase.words, k)]
        if len(shifts) == 1 or self.shift in shifts:
            self.shift = shifts[0] if len(shifts) == 1 else self.shift
            return _shifted(pieces, self.shift)
        return None if shifts or len(pieces) > 1 else self._mend_end(pieces[0].start, phrase.words)

    def _mend_end(self, start: int, words: str) -> list[Span] | None:
        """Trust the start alone: the end may be inclusive, or take in a stop that isn't there."""
        for wanted in (words.strip(), words.strip().rstrip(".,;:")):
            for begin in (start, start + self.shift):
                span = Span(begin, begin + len(wanted))
                if self._holds_word([span], wanted, 0):
                    return [span]
        return None

    def _n_in_place(self, phrases: list[Phrase], units: Sequence[int]) -> int:
        return sum(self._holds(_recount(pieces, units), words) for pieces, words in phrases)

    def _holds(self, pieces: list[Span], words: str) -> bool:
        if not all(0 <= start < end <= len(self.text) for start, end in pieces):
            return False
        found = " ".join(self.text[start:end] for start, end in pieces)
        if (found[0].isspace() and not words[:1].isspace()) or not found.strip():
            return False
        return not words or _plain(found) == _plain(words)

    def _holds_word(self, pieces: list[Span], words: str, shift: int) -> bool:
        """Like `_holds`, but "hit" is not found in "white", nor with a space for its end."""
        pieces = _shifted(pieces, shift)
        if not self._holds(pieces, words) or self.text[pieces[-1].end - 1].isspace():
            return False
        edges = (pieces[0].start, pieces[-1].end)
        return not any(k and re.fullmatch("[A-Za-z]{2}", self.text[k - 1 : k + 1]) for k in edges)


def _recount(pieces: Sequence[Span], units: Sequence[int]) -> list[Span]:
    return [Span(bisect_left(units, a + 1) - 1, bisect_left(units, b)) for a, b in pieces]


def _shifted(pieces: list[Span], shift: int) -> list[Span]:
    return [Span(start + shift, end + shift) for start, end in pieces]


def _plain(words: str) -> str:
    """Formats differ in how they write line breaks, joined pieces and XML's escapes."""
    return "".join(html.unescape(words).split())

"""What the analysis of a text hands on: plain records, with no trace of spaCy."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coref.analysis.languages import LANGUAGES, Language
from coref.document import Span


class Token(NamedTuple):
    """A word or a mark, never white space. Tokens refer to each other by index."""

    start: int  # in the user's text
    end: int
    word: str  # normalised, in its own case
    lemma: str  # lower case
    pos: str  # universal: VERB
    tag: str  # the treebank's: VBD
    dep: str
    head: int  # its own index, for a root
    entity_type: str  # of the name that it is a part of, or ""
    begins_name: bool
    sentence: int


class EntityMention(NamedTuple):
    """A name, a pronoun, or the head of a noun phrase with its compounds."""

    tokens: range
    head: int
    type: str  # a name's type, such as PERSON, or else NOUN or PRON
    chain: int  # shared by the mentions of one entity


@dataclass(frozen=True, eq=False)
class Analysis:
    lang: str
    tokens: list[Token]
    vectors: NDArray[np.float16] | None = None  # (n_tokens, width), from the encoder

    @property
    def language(self) -> Language:
        return LANGUAGES[self.lang]

    @cached_property
    def sentences(self) -> list[range]:
        """The tokens of each sentence."""
        stops = {token.sentence: k + 1 for k, token in enumerate(self.tokens)}
        return list(map(range, [0, *stops.values()], stops.values()))

    @cached_property
    def children(self) -> list[list[int]]:
        """Each token's dependents, in the order of the text."""
        children: list[list[int]] = [[] for _ in self.tokens]
        for k, token in enumerate(self.tokens):
            if token.head != k:
                children[token.head].append(k)
        return children

    @cached_property
    def lowered(self) -> list[str]:
        return [token.word.lower() for token in self.tokens]

    @cached_property
    def entities(self) -> list[EntityMention]:
        """The mentions of entities, in the order of the text. They don't overlap."""
        from coref.analysis.entities import find_entities

        return find_entities(self)

    @cached_property
    def entity_at(self) -> dict[int, EntityMention]:
        """The entity mention that a token is a part of."""
        return {k: mention for mention in self.entities for k in mention.tokens}

    def covering(self, span: Span) -> range:
        """Return the tokens that overlap a span of the user's text."""
        first = bisect_right(self.tokens, span.start, key=lambda token: token.end)
        return range(first, bisect_left(self.tokens, span.end, key=lambda token: token.start))

    def span_of(self, tokens: range) -> Span:
        return Span(self.tokens[tokens[0]].start, self.tokens[tokens[-1]].end)

    def head_of(self, tokens: range) -> int:
        """Return the last of the tokens whose own head is none of the others."""
        return next(k for k in reversed(tokens) if self._leaves(k, tokens))

    def _leaves(self, k: int, tokens: range) -> bool:
        return self.tokens[k].head == k or self.tokens[k].head not in tokens

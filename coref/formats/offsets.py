"""What TBF and CoNLL files share: named documents whose events come without the text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from coref.document import Document, Event, Span
from coref.errors import InputError

_PIECE = re.compile(r"\s*(\d{1,12})(?:\s*,\s*|\s+)(\d{1,12})\s*")


class Annotation(NamedTuple):
    id: str
    events: list[Event]
    place: str


def with_names(documents: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """Give each document a name of one word. The official scorers merge those that share one."""
    uses: dict[str, int] = {}
    for number, document in enumerate(documents, 1):
        name = wanted = one_word("" if document.id is None else str(document.id)) or f"doc{number}"
        while name in uses:
            uses[wanted] += 1
            name = f"{wanted}-{uses[wanted]}"
        uses[name] = 1
        yield name, document


def one_word(text: str) -> str:
    return re.sub(r"[\s#\x00-\x1f]+", "_", text.strip())


def parse_pieces(field: str) -> list[Span]:
    """Read `10,14;19,21`, or brat's `10 14;19 21`."""
    pieces = []
    for piece in field.split(";"):
        match = _PIECE.fullmatch(piece)
        if not match or int(match[1]) >= int(match[2]):
            raise InputError(
                f"{field[:40]!r} is not a span: a start and a greater end, in characters."
            )
        pieces.append(Span(int(match[1]), int(match[2])))
    return pieces


def join_pieces(pieces: Iterable[Span]) -> tuple[Span, tuple[Span, ...]]:
    """Return the span that covers the pieces, and the pieces if there are gaps between them."""
    joined: list[Span] = []
    for start, end in sorted(pieces):
        if joined and start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Span(start, end))
    return Span(joined[0].start, joined[-1].end), tuple(joined) if len(joined) > 1 else ()

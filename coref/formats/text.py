"""The report for a person: each chain, with its mentions lined up in their context."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from coref.document import Choice, Document, Event, Pronoun, Span
from coref.formats.chains import Chain, count, gather_chains, summary, title

_BOLD, _DIM, _PLAIN = "1", "2", ""
_COLOURS = ("1;36", "1;33", "1;35", "1;32", "1;34", "1;31")
# With control characters and direction overrides, a text could take over the terminal.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_INDENT = " " * 4


@dataclass(frozen=True)
class Report:
    width: int = 100
    colour: bool = False

    def write(self, documents: Iterable[Document]) -> Iterator[str]:
        for k, document in enumerate(documents):
            yield "\n" * (k > 0) + "".join(f"{line.rstrip()}\n" for line in self._chains(document))

    def explain(self, document: Document, event: Event) -> str:
        """Return the mention in context, and the antecedents and types that were weighed for it."""
        where = f"{title(document)}, {event.start}:{event.end}"
        lines = [
            f"{self._paint(event.text, _COLOURS[0])}  {self._paint(where, _DIM)}",
            self._mention(document, event, _COLOURS[0]),
        ]
        if event.explanation:
            lines += ["", f"  {self._paint('Refers back to', _BOLD)}"]
            for choice in event.explanation.antecedents:
                lines += self._choice(document, choice, "nothing: a new event")
            lines += ["", f"  {self._paint('Type', _BOLD)}"]
            for choice in event.explanation.types:
                lines += self._choice(document, choice, "not an event")
        return "".join(f"{line.rstrip()}\n" for line in [*lines, ""])

    def _chains(self, document: Document) -> Iterator[str]:
        yield f"{self._paint(title(document), _BOLD)}: {summary(document)}"
        for k, chain in enumerate(gather_chains(document)):
            style = _COLOURS[k % len(_COLOURS)]
            yield ""
            yield self._heading(k + 1, chain, style)
            if roles := chain.participants.items():
                yield from self._wrap(f"{role}: {document[span]}" for role, span in roles)
            for mention in chain.mentions:
                yield self._mention(document, mention, style)

    def _heading(self, number: int, chain: Chain, style: str) -> str:
        name = self._paint(f"{number:>2}.", style) + " "
        name += self._paint(chain.type or "Event of no known type", style)
        details = [chain.realis or ""]
        if len(chain.mentions) > 1:
            details.append(count(len(chain.events), "mention"))
        if chain.pronouns:
            details.append(count(len(chain.pronouns), "pronoun"))
        return f"{name}  {self._paint(' · '.join(filter(None, details)), _DIM)}"

    def _wrap(self, phrases: Iterable[str]) -> Iterator[str]:
        """Fill lines with phrases, breaking only between them."""
        room, line = self.width - len(_INDENT), ""
        for phrase in phrases:
            phrase = _head(_clean(phrase), room)
            if line and cell_len(f"{line} · {phrase}") > room:
                yield _INDENT + self._paint(line, _DIM)
                line = ""
            line = f"{line} · {phrase}" if line else phrase
        yield _INDENT + self._paint(line, _DIM)

    def _mention(self, document: Document, mention: Event | Pronoun, style: str) -> str:
        score = "" if mention.score is None else f"{mention.score:.2f}"
        room = self.width - len(_INDENT) - len("  0.00")
        line = self._context(document, mention.span, room, style)
        return f"{_INDENT}{line}  {self._paint(score, _DIM)}"

    def _choice(self, document: Document, choice: Choice, nothing: str) -> Iterator[str]:
        if isinstance(choice.value, Span):
            label = self._context(document, choice.value, self.width - 12, _COLOURS[1]).strip()
        else:
            label = self._paint(choice.value or nothing, _PLAIN)
        yield f"{_INDENT}{choice.probability:6.1%}  {label}"
        for name, weight in choice.features.items():
            yield f"{_INDENT * 3}{weight:+6.2f}  {self._paint(name, _DIM)}"

    def _context(self, document: Document, span: Span, room: int, style: str) -> str:
        """Return `room` columns of the text, with the span's words always at the same column."""
        words = f"[{_clean(document[span])}]"
        n_before = room * 2 // 5
        n_after = max(room - n_before - cell_len(words), 1)
        before = _clean(document.text[max(span.start - 4 * room, 0) : span.start]).lstrip()
        after = _clean(document.text[span.end : span.end + 4 * room]).rstrip()
        before = _head(before[::-1], n_before)[::-1]
        padding = " " * (n_before - cell_len(before))
        after = set_cell_size(_head(after, n_after), n_after)
        return f"{padding}{before}{self._paint(words, style)}{after}"

    def _paint(self, text: str, style: str) -> str:
        text = _BLANK.sub(lambda blank: blank[0] if not blank[0].strip(" ") else " ", text)
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text


def _clean(text: str) -> str:
    return _BLANK.sub(" ", text)


def _head(text: str, room: int) -> str:
    """Return as much of the text as fits, cut between words if there is a space near the end."""
    if cell_len(text) <= room:
        return text
    cut = set_cell_size(text, room - 1)
    space = cut.rfind(" ", max(len(cut) - 15, 1))
    return (cut[:space] if space > 0 else cut) + "…"

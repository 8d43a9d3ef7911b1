"""CoNLL-2012 columns: a token a line, with the chains in brackets in the last column.

Tokens depend on the text alone, so that the gold and system files of one text line up.
The columns: document, part, token number, word, start, end, type, event pronoun, chain.
"""

import logging
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from coref.document import Document, Event, Span, chain_numbers
from coref.errors import InputError
from coref.formats import files
from coref.formats.offsets import Annotation, one_word, with_names

_HAN = "\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"(?:[^\W{_HAN}]|[\u0300-\u036f])+|\S")
_SENTENCE_ENDS = frozenset(".!?\N{IDEOGRAPHIC FULL STOP}\uff01\uff1f")
_BEGIN = re.compile(r"#\s*begin document(.*)", re.IGNORECASE)
_END = re.compile(r"#\s*end document", re.IGNORECASE)
_BRACKET = re.compile(r"\((\d+)(\))?|(\d+)\)")

logger = logging.getLogger(__name__)


def write(documents: Iterable[Document]) -> Iterator[str]:
    for name, document in with_names(documents):
        yield f"#begin document ({name}); part 000\n{''.join(_rows(name, document))}#end document\n"


def _rows(name: str, document: Document) -> Iterator[str]:
    tokens = [Span(*match.span()) for match in _TOKEN.finditer(document.text)]
    columns = _label_columns(document, tokens)
    number = 0
    for k, token in enumerate(tokens):
        labels = ("|".join(column.get(k, "-")) for column in columns)
        yield "\t".join(map(str, [name, 0, number, document[token], *token, *labels])) + "\n"
        number += 1
        if k + 1 == len(tokens) or (
            document[token] in _SENTENCE_ENDS and not _inside_word(document.text, token)
        ):
            number = 0
            yield "\n"


def _inside_word(text: str, stop: Span) -> bool:
    return text[stop.start].isascii() and not text[stop.end].isspace()


def _label_columns(document: Document, tokens: list[Span]) -> list[dict[int, list[str]]]:
    """Return the types, the pronouns' antecedents and the chains' brackets, each by token."""
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]

    def covered(span: Span) -> tuple[int, int]:
        return bisect_right(ends, span.start), bisect_left(starts, span.end) - 1

    types, pronouns, brackets = (defaultdict[int, list[str]](list) for _ in range(3))
    numbers, seen = {}, set()
    for event, number in zip(document.events, chain_numbers(document.events), strict=True):
        numbers[event.chain] = number
        first, last = covered(event.span)
        if first > last or (first, last) in seen:
            logger.warning(
                f"{document.place}: left out {event.type} at {event.start}:{event.end}. "
                "In CoNLL, each mention needs a run of tokens of its own."
            )
            continue
        seen.add((first, last))
        types[first].append(one_word(event.type or "") or "-")
        if first == last:
            brackets[first].append(f"({number})")
        else:
            brackets[first].append(f"({number}")
            brackets[last].append(f"{number})")
    numbers.pop(None, None)
    for pronoun in document.pronouns:
        if pronoun.antecedent:
            chain = f"({numbers[pronoun.chain]})" if pronoun.chain in numbers else ""
            start, end = pronoun.antecedent
            pronouns[covered(pronoun.span)[0]].append(f"{start}:{end}{chain}")
    return [types, pronouns, brackets]


def read(path: Path, encoding: str | None = None) -> Iterator[Annotation]:
    """Yield each document's mentions, untyped, with offsets that count tokens."""
    name = begun = ""
    rows: list[tuple[str, str]] = []
    for place, line in files.read_lines(path, encoding):
        line = line.lstrip("\ufeff").strip()
        if match := _BEGIN.match(line):
            if begun:
                break
            name, begun, rows = match[1].strip(), place, []
        elif begun and _END.match(line):
            yield Annotation(name, _mentions(rows, begun), begun)
            begun = ""
        elif line and not line.startswith("#"):
            if not begun:
                raise InputError(f"{place}: expected #begin document. Is this a CoNLL file?")
            rows.append((place, line.split()[-1]))
    if begun:
        raise InputError(f"{begun}: the document has no #end document.")


def _mentions(rows: list[tuple[str, str]], begun: str) -> list[Event]:
    spans: dict[str, list[Span]] = {}
    opened: dict[str, list[int]] = defaultdict(list)
    for k, (place, cell) in enumerate(rows):
        if _BRACKET.sub("", cell).strip("|-_"):
            raise InputError(f"{place}: the last column has {cell[:40]!r}, not (1), (1, 1) or -.")
        brackets = _BRACKET.findall(cell)
        # In the official scorer's order: single tokens, then openings, then closings.
        for chain, single, closed in sorted(brackets, key=lambda b: (not b[1], not b[0])):
            if single:
                spans.setdefault(chain, []).append(Span(k, k + 1))
            elif chain:
                spans.setdefault(chain, [])
                opened[chain].append(k)
            elif opened[closed]:
                spans[closed].append(Span(opened[closed].pop(), k + 1))
            else:
                raise InputError(f"{place}: a mention of chain {closed} ends, but none has begun.")
    for chain, starts in opened.items():
        if starts:
            raise InputError(f"{rows[starts[0]][0]}: this mention of chain {chain} never ends.")

    mentions: dict[Span, Event] = {}
    for chain, members in spans.items():
        for span in members:
            if span in mentions:
                logger.warning(
                    f"{begun}: the mention at tokens {span.start}:{span.end} is repeated. "
                    "Only its first chain is kept."
                )
            mentions.setdefault(span, Event(*span, chain=chain))
    return list(mentions.values())

"""One row a mention, for pandas and spreadsheets."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from coref.document import ROLES, Document, Event, Pronoun

COLUMNS = (
    *("document", "id", "kind", "start", "end", "text", "type", "realis", "chain", "score"),
    *ROLES,
    *("antecedent", "antecedent_start", "antecedent_end", "context"),
)
_CONTEXT = 60  # characters on each side
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@]")


def write(documents: Iterable[Document]) -> Iterator[str]:
    # Without the byte-order mark, Excel garbles everything but ASCII.
    yield "\ufeff" + _lines([COLUMNS])
    for number, document in enumerate(documents, 1):
        pronouns = (pronoun for pronoun in document.pronouns if pronoun.antecedent)
        mentions: list[Event | Pronoun] = [*document.events, *pronouns]
        rows = (_row(number, document, m) for m in sorted(mentions, key=lambda m: m.span))
        yield _lines([_cell(row.get(column)) for column in COLUMNS] for row in rows)


def _row(number: int, document: Document, mention: Event | Pronoun) -> dict[str, Any]:
    context = document.text[max(mention.start - _CONTEXT, 0) : mention.end + _CONTEXT]
    row = {
        "document": number,
        "id": document.id,
        "start": mention.start,
        "end": mention.end,
        "text": document[mention.span],
        "chain": mention.chain,
        "score": mention.score,
        "context": " ".join(context.split()),
    }
    if isinstance(mention, Event):
        roles = {role: document[span] for role, span in mention.participants.items()}
        return roles | row | {"kind": "event", "type": mention.type, "realis": mention.realis}
    if span := mention.antecedent:
        row["antecedent"] = document[span]
        row["antecedent_start"], row["antecedent_end"] = span
    return row | {"kind": "pronoun"}


def _cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run, full-width signs included."""
    if isinstance(value, str) and _FORMULA.match(unicodedata.normalize("NFKC", value)):
        return f"'{value}"
    return value


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()

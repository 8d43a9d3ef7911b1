"""Documents from files, and files from documents."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from coref.document import Document
from coref.formats import conll, csv, html, records, tbf
from coref.formats.records import read_documents, to_jsonl
from coref.formats.text import Report

__all__ = ["Format", "Report", "read_documents", "render", "to_jsonl"]


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"
    csv = "csv"
    tbf = "tbf"
    conll = "conll"
    html = "html"


_WRITERS = {
    Format.text: Report().write,
    Format.jsonl: records.write,
    Format.csv: csv.write,
    Format.tbf: tbf.write,
    Format.conll: conll.write,
    Format.html: html.write,
}


def render(documents: Iterable[Document], format: str = "text") -> Iterator[str]:
    """Yield the pieces of one file that holds the documents, reading one document at a time."""
    return _WRITERS[Format(format)](documents)

"""CASIE: one JSON file a document, with the text and its hoppers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coref.corpora.anchoring import Mention, Phrase, anchor
from coref.corpora.corpus import Corpus
from coref.document import Document, Span
from coref.errors import located
from coref.fields import as_object, require, take, take_list
from coref.formats import files
from coref.formats.records import parse_json


def read(file: Path, corpus: Corpus) -> Iterator[Document]:
    content = parse_json(files.read_text(file, corpus.encoding), str(file))
    with located(file):
        record = as_object(content)
        text = require(record, "content", str)
        hoppers = take_list(take(record, "cyberevent", dict) or {}, "hopper", _hopper)
        for chain, hopper in enumerate(hoppers):
            for mention in hopper:
                mention.chain = chain
        events = anchor(text, [mention for hopper in hoppers for mention in hopper], corpus, file)
        yield Document(text, files.stem(file), "en", events, extra=record)


def _hopper(record: Any) -> list[Mention]:
    return take_list(as_object(record), "events", _mention)


def _mention(record: Any) -> Mention:
    event = as_object(record)
    kind = f"{require(event, 'type', str)}.{require(event, 'subtype', str)}"
    trigger = _phrase(require(event, "nugget", dict))
    arguments = take_list(event, "argument", _argument)
    return Mention(trigger, kind, take(event, "realis", str), None, arguments)


def _argument(record: Any) -> tuple[str, Phrase]:
    argument = as_object(record)
    return require(require(argument, "role", dict), "type", str), _phrase(argument)


def _phrase(record: dict[str, Any]) -> Phrase:
    span = Span(require(record, "startOffset", int), require(record, "endOffset", int))
    return Phrase([span], require(record, "text", str))

"""Documents from text files and JSON Lines, and back to JSON Lines."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from coref.document import Document
from coref.errors import InputError, OnError, reporting
from coref.formats import files
from coref.formats.files import StrPath

JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_TEXT_SUFFIXES = {".txt", ".text", ".md"}
SUFFIXES = {"", *_TEXT_SUFFIXES, *JSON_SUFFIXES}

_STARTS_JSON = re.compile(r'\[?\s*\{\s*"|[\[{\s]+$')
_STARTS_RECORD = re.compile(r'\[?\s*\{(?=.*"text"\s*:)\s*"')
_STARTS_LONG_JSON = re.compile(r"\[\s*\{|[\[{\]]+$")
_NOT_SPACE = re.compile(r"\S")
# Some readers split lines at these, and half of a surrogate pair can't be encoded.
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def read_documents(
    paths: StrPath | Iterable[StrPath],
    encoding: str | None = None,
    on_error: OnError = None,
    *,
    annotations: bool = True,
) -> Iterator[Document]:
    """Stream the documents of text files, JSON Lines files, folders of them, or "-".

    A bad file or line raises InputError or, given `on_error`, is handed to it and passed over.
    With `annotations=False`, a record's events and pronouns are left unread.
    """
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        for place, record in _read_path(path, encoding, on_error):
            if isinstance(record, dict) and not annotations:
                record.pop("events", None)
                record.pop("pronouns", None)
            with reporting(on_error):
                yield Document.from_dict(record, place)


def to_jsonl(document: Document) -> str:
    """Return the document's record as one line."""
    line = json.dumps(document.to_dict(), ensure_ascii=False)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def write(documents: Iterable[Document]) -> Iterator[str]:
    return map(to_jsonl, documents)


def parse_json(text: str, place: str) -> Any:
    values = list(_json_values(text, place))
    if len(values) != 1:
        raise InputError(f"{place}: expected one JSON value, and found {len(values)}.")
    return values[0]


def _finite(word: str) -> float | None:
    """Python writes NaN and Infinity, which JSON lacks, so they are read as null."""
    return number if math.isfinite(number := float(word)) else None


def _json_values(text: str, place: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(parse_float=_finite, parse_constant=_finite), 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            yield value
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        if "\n" not in text.rstrip():
            where = f"column {error.pos + 1}"
        cause = error.msg.removesuffix(" at")
        raise InputError(f"{place}: not valid JSON ({cause} at {where}).") from None
    except (RecursionError, ValueError):
        raise InputError(f"{place}: the JSON is nested too deeply, or a number is huge.") from None


def _read_path(path: Path, encoding: str | None, on_error: OnError) -> Iterator[tuple[str, Any]]:
    with reporting(on_error):
        for file in files.find(path, SUFFIXES, report_others=True):
            folder = Path() if file == path else file.parent.relative_to(path)
            name = None if file == files.STDIN else (folder / files.stem(file)).as_posix()
            with reporting(on_error):
                yield from _read_file(file, name, encoding, on_error)


def _read_file(
    path: Path, name: str | None, encoding: str | None, on_error: OnError
) -> Iterator[tuple[str, Any]]:
    """Yield each record with its place. The first line that isn't blank tells the layout."""
    rest = files.read_unchecked_lines(path, encoding)
    head, first = [], ""
    for place, line in rest:
        head.append((place, line))
        if first := line.strip():
            break
    lines = chain(head, rest)
    whole = (files.check_decoded(place, line) for place, line in lines)
    origin, suffix = files.label(path), files.suffix(path)

    looks_like_json = _STARTS_RECORD if suffix in _TEXT_SUFFIXES else _STARTS_JSON
    if suffix not in JSON_SUFFIXES and not looks_like_json.match(first):
        yield origin, {"id": name, "text": "".join(whole)}
    elif _STARTS_LONG_JSON.match(first) or (suffix == ".json" and not first.endswith("}")):
        values = _json_values("".join(whole), origin)
        records = chain.from_iterable(v if isinstance(v, list) else [v] for v in values)
        yield from ((f"{origin}, record {k}", record) for k, record in enumerate(records, 1))
    else:
        for place, line in lines:
            # Files joined with cat keep their byte-order marks.
            if line := line.lstrip("\ufeff").rstrip():
                with reporting(on_error):
                    yield place, parse_json(files.check_decoded(place, line), place)

"""Documents from text files and JSON Lines, and back to JSON Lines."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from coref.document import Document
from coref.errors import InputError
from coref.formats import files
from coref.formats.files import StrPath

JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
SUFFIXES = {"", ".txt", ".text", ".md", *JSON_SUFFIXES}


def read_documents(
    paths: StrPath | Iterable[StrPath],
    encoding: str | None = None,
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Document]:
    """Stream the documents of text files, JSON Lines files, folders of them, or "-".

    A bad file or line raises InputError or, given `on_error`, is handed to it and passed over.
    """
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for item in _read_path(Path(path), encoding):
            if isinstance(item, Document):
                yield item
            elif on_error:
                on_error(item)
            else:
                raise item


def to_jsonl(document: Document) -> str:
    line = json.dumps(document.to_dict(), ensure_ascii=False)
    # Some readers split lines at these, and half of a surrogate pair can't be encoded.
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda c: f"\\u{ord(c[0]):04x}", line) + "\n"


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        if "\n" not in text.rstrip():
            where = f"column {error.pos + 1}"
        cause = error.msg.removesuffix(" at")
        raise InputError(f"{place}: not valid JSON ({cause} at {where}).") from None
    except (RecursionError, ValueError):
        raise InputError(f"{place}: the JSON is nested too deeply, or a number is huge.") from None


def _read_path(path: Path, encoding: str | None) -> Iterator[Document | InputError]:
    try:
        for file in files.find(path, SUFFIXES, report_others=True):
            folder = Path() if file == path else file.parent.relative_to(path)
            try:
                yield from _read_file(file, (folder / files.stem(file)).as_posix(), encoding)
            except InputError as error:
                yield error
    except InputError as error:
        yield error


def _read_file(path: Path, name: str, encoding: str | None) -> Iterator[Document | InputError]:
    rest = files.read_unchecked_lines(path, encoding)
    head, first = [], ""
    for place, line in rest:
        head.append((place, line))
        if first := line.strip():
            break
    lines = chain(head, rest)
    whole = (files.check_decoded(place, line) for place, line in lines)
    origin = files.label(path)

    if files.suffix(path) not in JSON_SUFFIXES and not re.match(r'\{\s*"', first):
        yield Document("".join(whole), id=None if path == files.STDIN else name, origin=origin)
    elif first == "{" or (first.startswith("[") and files.suffix(path) == ".json"):
        records = parse_json("".join(whole), origin)
        for k, record in enumerate(records if isinstance(records, list) else [records], 1):
            try:
                yield Document.from_dict(record, f"{origin}, record {k}")
            except InputError as error:
                yield error
    else:
        for place, line in lines:
            # Files joined with cat keep their byte-order marks.
            if line := line.lstrip("\ufeff").rstrip():
                try:
                    record = parse_json(files.check_decoded(place, line), place)
                    yield Document.from_dict(record, place)
                except InputError as error:
                    yield error

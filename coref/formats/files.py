"""From paths to text: folders, standard input, gzip and encodings. Newlines are never changed."""

import codecs
import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import webencodings

from coref.errors import InputError

StrPath = str | os.PathLike[str]
STDIN = Path("-")
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_ADVICE = "Name the file's encoding with --encoding, such as cp1252, gb18030 or utf-16le."

logger = logging.getLogger(__name__)


def suffix(path: Path) -> str:
    """Return the extension in lower case, looking past a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    """Return the name without its extension or a final .gz."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def label(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield a file itself, or every file under a folder but the hidden ones, in order of name."""
    if path == STDIN or not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        yield path  # Whoever opens an unreadable folder reports it.
        return
    if (folder := path.resolve()) in above:  # A link back to a folder that we are in.
        return
    for name in sorted(os.listdir(path)):  # noqa: PTH208 (a million names weigh less than paths)
        if not name.startswith("."):
            yield from walk(path / name, (*above, folder))


def find(path: Path, suffixes: Collection[str], *, report_others: bool = False) -> Iterator[Path]:
    """Yield a file itself, or a folder's files that have one of the extensions."""
    n_found = n_others = 0
    for file in walk(path):
        if file == path or suffix(file) in suffixes:
            n_found += 1
            yield file
        elif ".progress" not in file.name:  # That is ours, beside an output.
            n_others += 1
    wanted = ", ".join(sorted(filter(None, suffixes)))
    if not n_found:
        raise InputError(f"{path} holds no file that ends in {wanted}.")
    if n_others and report_others:
        logger.warning("%s: left out %d file(s) that don't end in %s.", path, n_others, wanted)


def read_text(path: Path, encoding: str | None = None) -> str:
    return "".join(line for _, line in read_lines(path, encoding))


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Yield each line's place, for error messages, and the line."""
    for place, line in read_unchecked_lines(path, encoding):
        yield place, check_decoded(place, line)


def read_unchecked_lines(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Like `read_lines`, but leave bad bytes to `check_decoded`, so that they cost one line."""
    codec = lookup_encoding(encoding)
    try:
        with _open(path) as file:
            blocks = iter(lambda: file.read1(1 << 16), b"")
            chunks, _ = webencodings.iter_decode(blocks, codec, errors="surrogateescape")
            for number, line in enumerate(_split_lines(chunks), 1):
                yield f"{label(path)}, line {number}", line
    except UnicodeError as error:
        raise InputError(f"{label(path)} can't be decoded ({error}). {_ADVICE}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is cut short or is not a gzip file ({error}).") from None
    except OSError as error:
        raise InputError(f"{label(path)}: {error.strerror}.") from None


def check_decoded(place: str, line: str) -> str:
    if bad := _UNDECODED.search(line):
        raise InputError(
            f"{place}: the byte 0x{ord(bad[0]) & 0xFF:02x} in column {bad.end()} is not text "
            f"in the encoding used (UTF-8 by default). {_ADVICE}"
        )
    return line


def lookup_encoding(name: str | None) -> Any:
    """Return the encoding that the web or Python knows by this name."""
    name = name or "utf-8"
    try:
        if known := webencodings.lookup(name):
            return known
        "a".encode(name)  # Python's registry also holds codecs that don't make text, such as hex.
        return webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding named {name!r}. {_ADVICE}") from None


def _open(path: Path) -> AbstractContextManager[Any]:
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _split_lines(chunks: Iterator[str]) -> Iterator[str]:
    """Split after LF, CRLF or CR alone: `str.splitlines` also splits inside JSON strings."""
    parts: list[str] = []
    for chunk in chunks:
        for part in io.StringIO(chunk, newline=""):
            if parts and parts[-1].endswith("\r") and part != "\n":
                yield "".join(parts)
                parts = []
            parts.append(part)
            if part.endswith("\n"):
                yield "".join(parts)
                parts = []
    if parts:
        yield "".join(parts)

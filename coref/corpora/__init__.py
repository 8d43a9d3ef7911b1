"""Other people's annotated corpora, as records."""

import logging
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from coref.corpora import brat, casie, cat, ldc
from coref.corpora.corpus import Corpus
from coref.document import Document
from coref.errors import InputError, OnError, reporting
from coref.formats import files
from coref.formats.files import StrPath
from coref.formats.records import parse_json

__all__ = ["FORMATS", "read_corpus"]

logger = logging.getLogger(__name__)


class Reader(NamedTuple):
    read: Callable[[Path, Corpus], Iterator[Document]]
    endings: tuple[str, ...]  # of the annotation files in a folder


FORMATS = {
    "casie": Reader(casie.read, (".json",)),
    "ecb": Reader(cat.read, (".xml",)),
    "meantime": Reader(cat.read, (".xml",)),
    "cat": Reader(cat.read, (".xml",)),
    "brat": Reader(brat.read, (".ann",)),
    "tbf": Reader(ldc.read_tbf, (".tbf",)),
    "ere": Reader(ldc.read_ere, ("ere.xml", ".event_hoppers.xml")),
    "ace": Reader(ldc.read_ace, (".apf.xml",)),
}
_ALIASES = {"ecbplus": "ecb", "catxml": "cat", "richere": "ere", "apf": "ace", "aceapf": "ace"}


def read_corpus(
    path: StrPath,
    format: str,
    *,
    source: StrPath | None = None,
    split: str | None = None,
    splits: StrPath | None = None,
    validated: Literal["sentences", "mentions"] | None = None,
    encoding: str | None = None,
    on_error: OnError = None,
) -> Iterator[Document]:
    """Stream the documents of an annotation file, a folder of them, or a tar archive.

    `source` is the folder of the texts. `split` keeps one part: of ECB+'s usual split, or of the
    JSON file `splits`, which lists ids by part. `validated` keeps, of ECB+ and MEANTIME, only the
    fully annotated "sentences", or the whole text with only their "mentions".
    What was repaired or left out is counted and logged at the end.
    """
    reader = _reader(format)
    if validated and reader.read is not cat.read:
        raise InputError("--validated is for ECB+ and MEANTIME only.")
    in_split = _split_test(reader, split, splits)
    with _unpacked(Path(path)) as folder:

        def as_named(message: object) -> str:
            return str(message).replace(str(folder), str(path))

        def fail(error: InputError) -> None:
            with reporting(on_error):
                raise InputError(as_named(error)) from None

        corpus = Corpus(folder, Path(source) if source else None, encoding, validated, fail)
        for file, document in _documents(reader, corpus, in_split):
            yield replace(document, origin=as_named(file))
        for line in corpus.report():
            logger.warning("%s", as_named(line))


def _documents(
    reader: Reader, corpus: Corpus, in_split: Callable[[str], bool]
) -> Iterator[tuple[Path, Document]]:
    kept, n_others, n_notes = set(), 0, 0
    with reporting(corpus.on_error):
        for file in _annotation_files(corpus.path, reader.endings):
            with reporting(corpus.on_error):
                for document in reader.read(file, corpus):
                    if not in_split(str(document.id)):
                        n_others += 1
                        del corpus.notes[n_notes:]
                        continue
                    if document.id in kept:
                        corpus.note("documents with the id of an earlier one", file)
                    kept.add(document.id)
                    yield file, document
                    n_notes = len(corpus.notes)
            n_notes = len(corpus.notes)
        if n_others and not kept:
            raise InputError(f"None of the {n_others} documents of {corpus.path} is in that split.")


def _reader(format: str) -> Reader:
    name = "".join(filter(str.isalnum, format.lower()))
    if reader := FORMATS.get(_ALIASES.get(name, name)):
        return reader
    raise InputError(f"There is no corpus format {format!r}. Choose from {', '.join(FORMATS)}.")


def _annotation_files(path: Path, endings: tuple[str, ...]) -> list[Path]:
    if not path.is_dir():
        path.stat()
        return [path]
    everything = [(file, file.name.lower().removesuffix(".gz")) for file in files.walk(path)]
    if found := [file for file, name in everything if name.endswith(endings)]:
        return found
    raise InputError(f"{path} holds no file that ends in {' or '.join(endings)}.")


def _split_test(reader: Reader, split: str | None, splits: StrPath | None) -> Callable[[str], bool]:
    if splits is not None:
        parts = parse_json(files.read_text(Path(splits)), str(splits))
        if not isinstance(parts, dict) or not all(isinstance(v, list) for v in parts.values()):
            raise InputError(f'{splits} must list ids by part: {{"train": ["a1", ...], ...}}.')
        if split not in parts:
            raise InputError(f"Name a part of {splits} with --split: {', '.join(parts)}.")
        return set(map(str, parts[split])).__contains__
    if split is None:
        return lambda name: True
    if reader.read is not cat.read:
        raise InputError("Only ECB+ has a split of its own. List each part's ids with --splits.")
    return lambda name: cat.ecb_split(name) == split


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    if files.suffix(path) not in (".tar", ".tgz"):
        yield path
        return
    if not hasattr(tarfile, "data_filter"):
        raise InputError(f"Unpack {path} first: before 3.11.4, Python can't do so safely.")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, path.name)
        try:
            with tarfile.open(path) as archive:
                archive.extractall(folder, filter="data")
        except (tarfile.TarError, EOFError, zlib.error) as error:
            cause = str(error).partition("\n")[0].rstrip(":")
            raise InputError(f"{path} can't be unpacked ({cause}).") from None
        yield folder

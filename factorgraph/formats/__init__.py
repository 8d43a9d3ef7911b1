"""Model files, by their extension: UAI, libDAI, BIF, XMLBIF and Hugin NET, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import webencodings

from factorgraph.evidence import allowed_states
from factorgraph.formats import bif, hugin, numbered, xmlbif
from factorgraph.formats.network import Network
from factorgraph.formats.scanner import FormatError
from factorgraph.graph import FactorGraph, WeightValues
from factorgraph.variables import Variables
from factorloom.archive import StrPath, atomic_output

MAX_BYTES = 2**29  # of a file, unzipped


class _Format(NamedTuple):
    read: Callable[[str], Network]
    write: Callable[[Network], Iterator[str]]


_FORMATS = {
    ".uai": _Format(numbered.read_uai, numbered.write_uai),
    ".fg": _Format(numbered.read_fg, numbered.write_fg),
    ".bif": _Format(bif.read, bif.write),
    ".xmlbif": _Format(xmlbif.read, xmlbif.write),
    ".bifxml": _Format(xmlbif.read, xmlbif.write),
    ".xml": _Format(xmlbif.read, xmlbif.write),
    ".net": _Format(hugin.read, hugin.write),
}


def read(path: StrPath, *, encoding: str = "utf-8") -> FactorGraph:
    """Read a model. Variables and states that the file doesn't name are "0", "1", ..."""
    reader, text = _format(path).read, _text(path, encoding)
    try:
        return reader(text).to_graph()
    except FormatError as error:
        raise FormatError(f"{path}, {error}") from None
    except (ValueError, TypeError) as error:
        raise FormatError(f"{path}: {error}") from None


def write(graph: FactorGraph, path: StrPath, *, weights: WeightValues | None = None) -> None:
    """Write a model, whole or not at all. Gated and structured factors become full tables."""
    writer = _format(path).write
    try:
        data = "".join(writer(Network.of(graph, weights))).encode()
    except ValueError as error:
        raise ValueError(f"{path} can't hold this graph: {error}") from None
    with atomic_output(path) as file:
        file.write(gzip.compress(data, 6, mtime=0) if _is_zipped(path) else data)


def read_evidence(
    path: StrPath, graph: FactorGraph, *, encoding: str = "utf-8"
) -> dict[Variables, int | str]:
    """Read a UAI .evid file, in either layout, or a JSON object of names and states."""
    text = _text(path, encoding)
    if text.lstrip().startswith("{"):
        try:
            pairs = json.loads(text, object_pairs_hook=tuple)
            evidence = {graph[name][...]: state for name, state in pairs}
            allowed_states(graph.layout(), evidence)
            return evidence
        except (ValueError, TypeError, RecursionError) as error:
            raise FormatError(f"{path}: {error}") from None
    try:
        observed = numbered.read_evid(text, graph.layout().sizes.tolist())
    except FormatError as error:
        raise FormatError(f"{path}, {error}") from None
    singles = [single for name in graph for single in graph[name].ravel()]
    return {singles[v]: state for v, state in observed.items()}


def _is_zipped(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".gz"


def _format(path: StrPath) -> _Format:
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix not in _FORMATS:
        raise FormatError(
            f"{path}: the extension must be one of {', '.join(_FORMATS)}, or that and .gz."
        )
    return _FORMATS[suffix]


def _text(path: StrPath, encoding: str) -> str:
    try:
        with gzip.open(path) if _is_zipped(path) else Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise FormatError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
        return webencodings.decode(data, encoding, errors="strict")[0]
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"{path} is cut short or is not a gzip file ({error}).") from None
    except UnicodeError as error:
        raise FormatError(
            f"{path} can't be decoded ({error}). Name its encoding with --encoding."
        ) from None
    except LookupError:
        raise FormatError(f"There is no encoding named {encoding!r}.") from None

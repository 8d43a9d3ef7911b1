"""Scores for files in any of the formats that hold annotations: records, TBF and CoNLL."""

import re
from collections.abc import Iterator
from pathlib import Path

from coref.document import Document
from coref.errors import InputError
from coref.formats import conll, files, read_documents, tbf
from coref.formats.files import StrPath
from coref.formats.offsets import Annotation, with_names
from coref.formats.records import JSON_SUFFIXES
from coref.scoring.scores import Scores, pair_keys, score, score_events, scored_events

_READERS = {"TBF": tbf.read, "CoNLL": conll.read}


def score_files(gold: StrPath, system: StrPath, encoding: str | None = None) -> Scores:
    """Score two files, or two folders of records. Records and TBF can be mixed."""
    gold, system = Path(gold), Path(system)
    gold_layout, system_layout = layout(gold, encoding), layout(system, encoding)
    if gold_layout == system_layout == "records":
        return score(read_gold(gold, encoding), read_documents(system, encoding))
    if (gold_layout == "CoNLL") != (system_layout == "CoNLL"):
        raise InputError(
            f"{gold} holds {gold_layout} and {system} holds {system_layout}, but CoNLL counts "
            "tokens, not characters. Write both as CoNLL with: coref convert --format conll"
        )

    records = dict(with_names(read_gold(gold, encoding))) if gold_layout == "records" else {}
    wanted = [Annotation(name, d.events, d.place) for name, d in records.items()]
    wanted = wanted or list(_annotations(gold, gold_layout, encoding))
    found = list(_annotations(system, system_layout, encoding))
    if not wanted:
        raise InputError(f"{gold} holds no gold document.")
    total = Scores({})
    places = pair_keys([a.id for a in wanted], [a.id for a in found])
    for (name, events, place), k in zip(wanted, places, strict=True):
        answer = [] if k is None else found[k].events
        if records:
            answer = scored_events(records[name], answer)
        total += score_events(events, answer, place)
    if gold_layout == "CoNLL":  # It has neither characters nor labels to give credit for.
        return Scores({name: n for name, n in total.counts.items() if not name.startswith("kbp")})
    return total


def read_gold(path: Path, encoding: str | None) -> list[Document]:
    if documents := list(read_documents(path, encoding)):
        return documents
    raise InputError(f"{files.label(path)} holds no gold document.")


def layout(path: Path, encoding: str | None) -> str:
    """Tell the format by the content: keys and responses have no usual extension."""
    if not path.is_file() or files.suffix(path) in JSON_SUFFIXES:  # A pipe can be read only once.
        return "records"
    for _, line in files.read_lines(path, encoding):
        if re.match(r"\s*#\s*begin document", line, re.IGNORECASE):
            return "CoNLL"
        if line.strip().lower().startswith(tbf.BEGIN.lower()):
            return "TBF"
        if line.strip() and not line.startswith("#"):
            if not line.lstrip().startswith(("{", "[")):
                raise InputError(f"{path} is not JSON Lines, TBF or CoNLL: it can't be scored.")
            return "records"
    return "CoNLL" if files.suffix(path) == ".conll" else "TBF"


def _annotations(path: Path, kind: str, encoding: str | None) -> Iterator[Annotation]:
    if kind in _READERS:
        return _READERS[kind](path, encoding)
    named = with_names(read_documents(path, encoding))
    return (Annotation(name, document.events, document.place) for name, document in named)

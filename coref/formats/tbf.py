"""TBF, the format of the TAC KBP event nugget task. It has no place for pronouns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from coref.document import Document, Event, chain_numbers
from coref.errors import InputError, located
from coref.formats import files
from coref.formats.offsets import Annotation, join_pieces, one_word, parse_pieces, with_names

BEGIN, END, CHAIN = "#BeginOfDocument", "#EndOfDocument", "@Coreference"
UNKNOWN = "NOT_ANNOTATED"


def write(documents: Iterable[Document]) -> Iterator[str]:
    for name, document in with_names(documents):
        lines = [f"{BEGIN} {name}"]
        chains: dict[int, list[str]] = {}
        numbered = zip(document.events, chain_numbers(document.events), strict=True)
        for k, (event, chain) in enumerate(numbered, 1):
            chains.setdefault(chain, []).append(f"E{k}")
            lines.append("\t".join(["coref", name, f"E{k}", *_fields(document, event)]))
        linked = (members for members in chains.values() if len(members) > 1)
        lines += [f"{CHAIN}\tC{k}\t{','.join(members)}" for k, members in enumerate(linked, 1)]
        yield "\n".join([*lines, END]) + "\n"


def _fields(document: Document, event: Event) -> list[str]:
    pieces = event.pieces or [event.span]
    return [
        ";".join(f"{start},{end}" for start, end in pieces),
        " ".join(word for piece in pieces for word in document[piece].split()),
        one_word(event.type or "").replace(".", "_") or UNKNOWN,
        one_word(event.realis or "") or UNKNOWN,
    ]


def read(path: Path, encoding: str | None = None) -> Iterator[Annotation]:
    """Yield each document's events. Their text is the file's, and is checked against nothing."""
    name = begun = ""
    events: dict[str, Event] = {}
    chains: list[tuple[str, str]] = []
    for place, line in files.read_lines(path, encoding):
        line = line.lstrip("\ufeff").strip()
        if line.lower().startswith(BEGIN.lower()):
            if begun:
                break
            name, begun, events, chains = line[len(BEGIN) :].strip(), place, {}, []
        elif begun and line.lower().startswith(END.lower()):
            yield Annotation(name, _chained(events, chains), begun)
            begun = ""
        elif not line or line.startswith("#"):
            continue
        elif not begun:
            raise InputError(f"{place}: expected {BEGIN}. Is this a TBF file?")
        elif line.lower().startswith(CHAIN.lower()):
            chains.append((place, line))
        elif not line.startswith("@"):  # @After and @Subevent are other relations.
            with located(place):
                _add_mention(events, [field.strip() for field in line.split("\t")])
    if begun:
        raise InputError(f"{begun}: the document has no {END}.")


def _add_mention(events: dict[str, Event], fields: list[str]) -> None:
    if len(fields) < 7:
        raise InputError(
            "a mention needs 7 fields between tabs (run, document, id, span, text, type, realis), "
            f"and this line has {len(fields)}."
        )
    name, offsets, words, *labels = fields[2:7]
    if name in events:
        raise InputError(f"the mention id {name!r} is used twice.")
    span, pieces = join_pieces(parse_pieces(offsets))
    kind, realis = (None if label.upper() == UNKNOWN else label for label in labels)
    events[name] = Event(*span, kind, text=words, realis=realis, pieces=pieces)


def _chained(events: dict[str, Event], chains: list[tuple[str, str]]) -> list[Event]:
    numbers: dict[str, int] = {}
    for number, (place, line) in enumerate(chains):
        fields = line.split(None, 2)
        if len(fields) < 3:
            raise InputError(f"{place}: expected {CHAIN}, the chain's id, and its mentions' ids.")
        for name in filter(None, map(str.strip, fields[2].split(","))):
            if name not in events:
                raise InputError(f"{place}: the document has no mention {name!r}.")
            if numbers.setdefault(name, number) != number:
                raise InputError(f"{place}: the mention {name!r} is already in another chain.")
    return [replace(event, chain=numbers.get(name)) for name, event in events.items()]

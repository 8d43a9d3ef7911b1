"""brat's standoff format: NAME.ann beside NAME.txt."""

import re
from collections.abc import Iterator
from pathlib import Path

from coref.corpora.anchoring import Mention, Phrase, anchor
from coref.corpora.corpus import Corpus
from coref.document import Document
from coref.errors import InputError, located
from coref.formats import files
from coref.formats.offsets import parse_pieces

_COREFERENCE = re.compile("coref|equiv|same|ident", re.IGNORECASE)


def read(file: Path, corpus: Corpus) -> Iterator[Document]:
    lines = [
        (place, line.rstrip("\r\n").split(None, 1))
        for place, line in files.read_lines(file, corpus.encoding)
        if line.strip() and not line.startswith(("#", "N"))  # notes and normalisations
    ]
    spans: dict[str, tuple[str, Phrase]] = {}
    for place, (name, *tail) in lines:
        with located(place):
            if not tail or name[0] not in "TEAMR*":
                raise InputError("expected an id that starts with T, E, A, R or *, and a tab.")
            if name.startswith("T"):
                spans[name] = _text_bound(tail[0])

    mentions: dict[str, Mention] = {}
    if not corpus.has_event_lines:
        mentions = {
            name: Mention(phrase, kind, None, None) for name, (kind, phrase) in spans.items()
        }
    for place, (name, rest) in lines:
        if name.startswith("E"):
            with located(place):
                mentions[name] = _event(rest.split(), spans)
    _label_and_link(lines, mentions, spans, corpus)

    with located(file):
        text = corpus.text_of(file, files.stem(file))
        name = (file.parent.relative_to(corpus.folder) / files.stem(file)).as_posix()
        yield Document(text, name, events=anchor(text, [*mentions.values()], corpus, file))


def _text_bound(rest: str) -> tuple[str, Phrase]:
    head, _, words = rest.partition("\t")
    kind, _, offsets = head.partition(" ")
    return kind, Phrase(parse_pieces(offsets), words)


def _event(fields: list[str], spans: dict[str, tuple[str, Phrase]]) -> Mention:
    (kind, _, trigger), *roles = (field.rpartition(":") for field in fields)
    if trigger not in spans:
        raise InputError(f"the event's trigger, {trigger!r}, is not defined in this file.")
    arguments = [(role, spans[name][1]) for role, _, name in roles if name in spans]
    return Mention(spans[trigger][1], kind, None, None, arguments)


def _label_and_link(
    lines: list[tuple[str, list[str]]],
    mentions: dict[str, Mention],
    spans: dict[str, tuple[str, Phrase]],
    corpus: Corpus,
) -> None:
    from scipy.cluster.hierarchy import DisjointSet

    # A link may name an event or its trigger.
    triggers = {id(phrase): name for name, (_, phrase) in spans.items()}
    owners = {triggers[id(mention.trigger)]: name for name, mention in mentions.items()}
    owners |= {name: name for name in mentions}
    chains = DisjointSet(mentions)
    for place, (name, rest) in lines:
        label, *fields = rest.split()
        if name[0] in "AM" and label.lower() == "realis" and len(fields) == 2:
            if fields[0] in owners:
                mentions[owners[fields[0]]].realis = fields[1]
        elif name[0] in "R*":
            targets = [field.rpartition(":")[2] for field in fields]
            if missing := [t for t in targets if t not in owners and t not in spans]:
                raise InputError(f"{place}: {missing[0]!r} is not defined in this file.")
            members = [owners[target] for target in targets if target in owners]
            if len(members) > 1 and not _COREFERENCE.search(label):
                corpus.note(f"{label} relations, not taken for coreference", place)
                continue
            for member in members:
                chains.merge(members[0], member)
    for name, mention in mentions.items():
        mention.chain = chains[name]

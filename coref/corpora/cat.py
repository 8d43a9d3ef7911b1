"""CAT XML, the format of ECB+ and MEANTIME. It has tokens but no text, so we lay one out."""

import csv
import re
from collections.abc import Container, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from coref.corpora.corpus import Corpus, integer
from coref.document import Document, Event, Span
from coref.errors import InputError, located
from coref.formats import files
from coref.formats.offsets import join_pieces

SENTENCE_LIST = "ECBplus_coreference_sentences.csv"
_EVENT_TAGS = ("ACTION_", "NEG_ACTION_", "EVENT_MENTION")
_LINK_TAGS = {"CROSS_DOC_COREF", "INTRA_DOC_COREF", "REFERS_TO"}
_ECB_NAME = re.compile(r"(\d+)_\d+ecb(plus)?")
_ECB_DEV_TOPICS = {2, 5, 12, 18, 21, 23, 34, 35}
_MEANTIME_DENSE_SENTENCES = range(6)
_JOINS_LEFT = re.compile(r"[,.;:!?%)\]]|n't|'(s|m|d|re|ve|ll)")
_JOINS_RIGHT = {"(", "[", "$"}


def read(file: Path, corpus: Corpus) -> Iterator[Document]:
    name = files.stem(file)
    with located(file):
        root = corpus.parse_xml(file)
        if root.tag != "Document":
            raise InputError(f"its root is <{root.tag}>, but that of CAT XML is <Document>.")
        tokens = root.findall("token")
        known = {token.get("t_id") for token in tokens}
        validated = _validated_sentences(name, corpus) if corpus.validated else None
        wanted = [t for t in tokens if validated is None or integer(t, "sentence") in validated]
        text, spans, sentences = _lay_out(wanted if corpus.validated == "sentences" else tokens)
        wanted_ids = {token.get("t_id") for token in wanted}

        links = _links(root)
        events = []
        for markable in root.iterfind("Markables/*"):
            anchors = [anchor.get("t_id") for anchor in markable.iterfind("token_anchor")]
            if not anchors or not markable.tag.startswith(_EVENT_TAGS):
                continue
            pieces = [spans[anchor] for anchor in anchors if anchor in spans]
            if known.issuperset(anchors) and not wanted_ids.issuperset(anchors):
                corpus.note("mentions left out because their sentence is not validated", file)
            elif pieces and known.issuperset(anchors):
                events.append(_event(markable, text, pieces, links))
            else:
                corpus.note("mentions left out because their tokens are missing", file)

        extra = {}
        if validated is not None and corpus.validated == "mentions":
            extra["unscored"] = [list(span) for k, span in sentences.items() if k not in validated]
        if text or validated is None:
            events.sort(key=lambda event: event.span)
            yield Document(text, name, root.get("lang", "en"), events, extra=extra)
        else:
            corpus.note("documents left out because none of their sentences is validated", file)


def ecb_split(name: str) -> str | None:
    """Return an ECB+ document's part in the usual split by topic (Cybulska and Vossen 2015)."""
    if not (match := _ECB_NAME.fullmatch(name)):
        return None
    topic = int(match[1])
    return "test" if topic >= 36 else "dev" if topic in _ECB_DEV_TOPICS else "train"


def _lay_out(tokens: list[Element]) -> tuple[str, dict[str | None, Span], dict[int, Span]]:
    """Return a text with one sentence a line, and the spans of its tokens and sentences."""
    parts: list[str] = []
    spans, sentences, end = {}, dict[int, Span](), 0
    for token in tokens:
        if not (word := (token.text or "").strip()):
            continue
        sentence = integer(token, "sentence")
        if sentence not in sentences:
            gap = "\n" if parts else ""
        else:
            gap = "" if parts[-1] in _JOINS_RIGHT or _JOINS_LEFT.fullmatch(word) else " "
        parts += [gap, word]
        start, end = end + len(gap), end + len(gap) + len(word)
        spans[token.get("t_id")] = span = Span(start, end)
        sentences[sentence] = Span(sentences.get(sentence, span).start, end)
    return "".join(parts), spans, sentences


def _links(root: Element) -> dict[str | None, tuple[str, str | None]]:
    """Return each linked mention's chain, and its event's id across documents if it has one."""
    instances = {m.get("m_id"): m.get("instance_id") for m in root.iterfind("Markables/*")}
    links = {}
    for k, relation in enumerate(root.iterfind("Relations/*")):
        if relation.tag in _LINK_TAGS:
            target = next((t.get("m_id") for t in relation.iterfind("target")), None)
            instance = relation.get("note") if relation.tag == "CROSS_DOC_COREF" else None
            chain = instance or (f"r{k}" if target is None else f"m{target}")
            for source in relation.iterfind("source"):
                links[source.get("m_id")] = chain, instance or instances.get(target)
    return links


def _event(
    markable: Element,
    text: str,
    tokens: list[Span],
    links: dict[str | None, tuple[str, str | None]],
) -> Event:
    tokens = sorted(tokens)
    spaces = [Span(a.end, b.start) for a, b in pairwise(tokens) if text[a.end : b.start].isspace()]
    span, pieces = join_pieces(tokens + spaces)
    name = markable.get("m_id")
    chain, instance = links.get(name, (f"m{name}", None))
    extra = {"instance": instance} if instance else {}
    return Event(*span, markable.tag, chain, realis=_realis(markable), pieces=pieces, extra=extra)


def _realis(mention: Element) -> str | None:
    """Reduce MEANTIME's factuality to KBP's three values. ECB+ has none."""
    if not mention.get("certainty"):
        return None
    special = mention.get("special_cases") or "NONE"
    if special == "GEN":
        return "Generic"
    facts = (mention.get("certainty"), mention.get("polarity"), mention.get("time"), special)
    return "Actual" if facts == ("CERTAIN", "POS", "NON_FUTURE", "NONE") else "Other"


def _validated_sentences(name: str, corpus: Corpus) -> Container[int]:
    if not _ECB_NAME.fullmatch(name):
        return _MEANTIME_DENSE_SENTENCES
    return _sentence_list((corpus.source or corpus.folder).resolve()).get(name, set())


@cache
def _sentence_list(folder: Path) -> dict[str, set[int]]:
    above = (parent / SENTENCE_LIST for parent in [folder, *folder.parents[:2]])
    found = [file for file in [*above, *folder.rglob(SENTENCE_LIST)] if file.is_file()]
    if not found:
        raise InputError(f"--validated needs {SENTENCE_LIST}. Name its folder with --source.")
    sentences: dict[str, set[int]] = {}
    for row in csv.reader(files.read_text(found[0]).splitlines()):
        if len(row) == 3 and row[2].strip().isdecimal():
            sentences.setdefault(f"{row[0]}_{row[1]}", set()).add(int(row[2]))
    return sentences

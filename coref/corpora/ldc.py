"""The LDC's corpora: Rich ERE, ACE 2005, and TAC KBP's TBF. Their texts are files of their own."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from coref.corpora.anchoring import Mention, Phrase, anchor
from coref.corpora.corpus import Corpus, bare_name, integer
from coref.document import Document, Span
from coref.errors import InputError, located, reporting
from coref.formats import tbf


def read_ere(file: Path, corpus: Corpus) -> Iterator[Document]:
    """Offsets count the source as it is, tags and all, so the record's text keeps them."""
    with located(file):
        root = corpus.parse_xml(file)
        if root.tag != "deft_ere":
            raise InputError(f"its root is <{root.tag}>, but that of Rich ERE is <deft_ere>.")
        name = bare_name(file)
        text = corpus.text_of(file, name, root.get("doc_id", name))
        arguments = {e.get("id"): e for tag in ("entity_mention", "filler") for e in root.iter(tag)}
        mentions = [
            _ere_mention(mention, chain, arguments)
            for chain, hopper in enumerate(root.iter("hopper"))
            for mention in hopper.iterfind("event_mention")
        ]
        yield _with_source(name, text, mentions, corpus, file)


def read_ace(file: Path, corpus: Corpus) -> Iterator[Document]:
    """Offsets count the source without its tags, and ends are inclusive."""
    with located(file):
        root = corpus.parse_xml(file)
        if root.tag != "source_file":
            raise InputError(f"its root is <{root.tag}>, but that of ACE APF is <source_file>.")
        name = _child(root, "document").get("DOCID") or bare_name(file)
        text = re.sub(r"<[^<>]*>", "", corpus.text_of(file, bare_name(file), name))
        mentions = [
            _ace_mention(mention, chain, event)
            for chain, event in enumerate(root.iter("event"))
            for mention in event.iterfind("event_mention")
        ]
        yield Document(text, name, events=anchor(text, mentions, corpus, file))


def read_tbf(file: Path, corpus: Corpus) -> Iterator[Document]:
    for name, events, place in tbf.read(file, corpus.encoding):
        mentions = [
            Mention(Phrase(e.pieces or [e.span], e.text), e.type, e.realis, e.chain) for e in events
        ]
        with reporting(corpus.on_error), located(place):
            yield _with_source(name, corpus.text_of(file, name), mentions, corpus, place)


def _with_source(
    name: str, text: str, mentions: list[Mention], corpus: Corpus, place: object
) -> Document:
    quotes = [list(span) for span in _quotes(text)]
    events = anchor(text, mentions, corpus, place)
    return Document(text, name, events=events, extra={"unscored": quotes} if quotes else {})


def _quotes(text: str) -> Iterator[Span]:
    """Yield a forum thread's outermost quotes, which are neither annotated nor scored."""
    starts = []
    for tag in re.finditer(r"<(/?)quote\b[^<>]*(?<!/)>", text):
        if not tag[1]:
            starts.append(tag.start())
        elif starts:
            start = starts.pop()
            if not starts:
                yield Span(start, tag.end())


def _ere_mention(mention: Element, chain: int, arguments: dict[str | None, Element]) -> Mention:
    roles = []
    for argument in mention.iterfind("em_arg"):
        name = argument.get("entity_mention_id") or argument.get("filler_id")
        if name in arguments:
            roles.append((argument.get("role", ""), _ere_phrase(arguments[name])))
    trigger = _ere_phrase(_child(mention, "trigger"))
    kind = _label(mention.get("type"), mention.get("subtype"))
    return Mention(trigger, kind, mention.get("realis", "").capitalize() or None, chain, roles)


def _ere_phrase(element: Element) -> Phrase:
    start = integer(element, "offset")
    words = element.findtext("mention_text") or element.text or ""
    return Phrase([Span(start, start + integer(element, "length"))], words.strip())


def _ace_mention(mention: Element, chain: int, event: Element) -> Mention:
    roles = [
        (argument.get("ROLE", ""), _ace_phrase(_child(argument, "extent/charseq")))
        for argument in mention.iterfind("event_mention_argument")
    ]
    trigger = _ace_phrase(_child(mention, "anchor/charseq"))
    kind = _label(event.get("TYPE"), event.get("SUBTYPE"))
    return Mention(trigger, kind, _ace_realis(event), chain, roles)


def _ace_phrase(element: Element) -> Phrase:
    span = Span(integer(element, "START"), integer(element, "END") + 1)
    return Phrase([span], (element.text or "").strip())


def _ace_realis(event: Element) -> str:
    if event.get("GENERICITY") == "Generic":
        return "Generic"
    unreal = {"MODALITY": "Other", "POLARITY": "Negative", "TENSE": "Future"}
    return "Other" if unreal.items() & event.attrib.items() else "Actual"


def _label(*parts: str | None) -> str | None:
    return ".".join(part[0].upper() + part[1:] for part in parts if part) or None


def _child(element: Element, path: str) -> Element:
    if (child := element.find(path)) is None:
        name = element.get("id") or element.get("ID")
        raise InputError(f"<{element.tag}>{f' {name}' if name else ''} has no {path}.")
    return child

"""One self-contained page to read documents in, and the same view for a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from coref.document import Document, Event, Pronoun, Span
from coref.formats.chains import Chain, gather_chains, summary, title

if TYPE_CHECKING:
    from jinja2 import Template

    from coref.scoring import Mistake

    Mistakes = Sequence[Mistake] | None  # None: there is no gold to compare with


class Mention(NamedTuple):
    number: int
    chain: int  # from 1
    source: Event | Pronoun


class Segment(NamedTuple):
    """A stretch of the text with the same mentions and mistakes over all of it."""

    span: Span
    mentions: list[Mention]
    mistakes: list[int]


class View(NamedTuple):
    document: Document
    chains: list[tuple[Chain, list[Mention]]]
    segments: Iterator[Segment]
    mistakes: "Mistakes"


def write(documents: Iterable[Document]) -> Iterator[str]:
    return write_marked((document, None) for document in documents)


def write_marked(marked: Iterable[tuple[Document, "Mistakes"]]) -> Iterator[str]:
    """Yield a page on which each document has its mistakes marked."""
    yield _template("head.html").render()
    for document, mistakes in marked:
        yield _template("document.html").render(_view(document, mistakes)._asdict())
    yield _template("foot.html").render()


def fragment(document: Document) -> str:
    """Return the document's view for another page; its styles and script touch nothing else."""
    return _template("notebook.html").render(_view(document, None)._asdict())


def _view(document: Document, mistakes: "Mistakes") -> View:
    chains, mentions = [], list[Mention]()
    for number, chain in enumerate(gather_chains(document), 1):
        members = [Mention(k, number, m) for k, m in enumerate(chain.mentions, len(mentions))]
        chains.append((chain, members))
        mentions += members
    return View(document, chains, _segments(document, mentions, mistakes or []), mistakes)


def _segments(
    document: Document, mentions: list[Mention], mistakes: Sequence["Mistake"]
) -> Iterator[Segment]:
    """Cut the text wherever something starts or ends, since elements can't overlap."""
    spans = [mention.source.span for mention in mentions] + [mistake.span for mistake in mistakes]
    starting: dict[int, list[int]] = {}
    for k, span in enumerate(spans):
        starting.setdefault(span.start, []).append(k)
    cuts = sorted({0, len(document.text), *starting, *(span.end for span in spans)})
    active: list[int] = []
    for start, end in pairwise(cuts):
        active = starting.get(start, []) + [k for k in active if spans[k].end > start]
        yield Segment(
            Span(start, end),
            [mentions[k] for k in active if k < len(mentions)],
            [k - len(mentions) for k in active if k >= len(mentions)],
        )


@cache
def _template(name: str) -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("coref.formats", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(summary=summary, title=title)
    environment.tests.update(span=lambda x: isinstance(x, Span), event=lambda x: type(x) is Event)
    return environment.get_template(name)

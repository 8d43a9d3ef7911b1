"""The spaCy component `event_coref`. spaCy imports this through an entry point, so it is light."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup

import coref

_FILE = "model"


@Language.factory(
    "event_coref",
    default_config={"model": None, "key": "events"},
    assigns=["doc.spans"],
    requires=["token.dep", "token.pos"],
)
def make_component(nlp: Language, name: str, model: str | None, key: str) -> "EventCoref":
    return EventCoref(model or str(nlp.lang), key)


class EventCoref:
    """Writes `doc.spans[key]`, `doc.spans[key + "_pronouns"]` and a group `key_N` for each chain.

    A span's label is its event type and its `id_` is its chain. A group's `attrs["records"]` has
    each span's record, with realis, score and participants.
    """

    def __init__(self, model: str, key: str) -> None:
        self.model, self.key = model, key
        self._resolver: Any = None

    @property
    def resolver(self) -> "coref.Resolver":
        if self._resolver is None:
            self._resolver = coref.load(self.model)
        return self._resolver

    def __call__(self, doc: Doc) -> Doc:
        self.set_annotations(doc, self.resolver.from_spacy(doc))
        return doc

    def set_annotations(self, doc: Doc, result: "coref.Document") -> None:
        record = result.to_dict()
        events, pronouns = record["events"], record.get("pronouns", [])
        groups = {self.key: events, f"{self.key}_pronouns": pronouns}
        for mention in sorted(events + pronouns, key=lambda mention: mention["start"]):
            if mention["chain"] is not None:
                groups.setdefault(f"{self.key}_{mention['chain']}", []).append(mention)
        for name in [*doc.spans]:
            if name.startswith(f"{self.key}_") and name.removeprefix(f"{self.key}_").isdigit():
                del doc.spans[name]
        for name, mentions in groups.items():
            spans = [_span(doc, mention) for mention in mentions]
            doc.spans[name] = SpanGroup(doc, name=name, spans=spans, attrs={"records": mentions})

    def to_disk(self, path: str | Path, *, exclude: Any = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self.resolver.save(Path(path, _FILE))

    def from_disk(self, path: str | Path, *, exclude: Any = ()) -> "EventCoref":
        self._resolver = coref.load(Path(path, _FILE))
        return self


def _span(doc: Doc, mention: dict[str, Any]) -> Span:
    label, chain = mention.get("type", "pronoun"), mention["chain"]
    span = doc.char_span(mention["start"], mention["end"], label, alignment_mode="expand")
    assert span is not None
    span.id_ = "" if chain is None else str(chain)
    return span

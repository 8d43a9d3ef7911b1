"""Text in; events, their chains and their pronouns out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref.analysis import Analyser, Analysis
from coref.analysis.languages import LANGUAGES, language_code
from coref.document import Document, Event, Pronoun
from coref.errors import InputError, located
from coref.fields import Absent
from coref.model.given import Given, GivenMode
from coref.storage import Model, load_model, save_model
from factorloom.archive import StrPath

if TYPE_CHECKING:
    from spacy.tokens import Doc

SHIPPED = Path(__file__).with_name("models")
Input = str | Document | dict[str, Any]


def load(model: StrPath = "en") -> "Resolver":
    """Return the shipped resolver of a language, "en" or "zh", or one from `coref train`."""
    if isinstance(model, str) and language_code(model) in LANGUAGES and not Path(model).is_file():
        model = SHIPPED / f"{language_code(model)}.model"
    if not Path(model).is_file():
        raise InputError(f"{model} is no model file, and none of {', '.join(LANGUAGES)}.")
    return Resolver(load_model(model))


class Resolver:
    """A document's result depends on nothing but that document.

    With given="mentions", a record's events are its only mentions, and their types hold. With
    given="all", so do their realis and chains, and its pronouns; and if it has no events, or
    one with no chain, the annotation is partial and further mentions are sought.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._analyser = Analyser(model.lang, encoder=model.encoder)

    def __repr__(self) -> str:
        return f"<Resolver for {self._analyser.language.name}, {len(self.types)} event types>"

    @property
    def lang(self) -> str:
        return self.model.lang

    @property
    def types(self) -> list[str]:
        return [*self.model.events.finder.labels.types] if self.model.events else []

    def __call__(
        self, text: Input, *, given: GivenMode | None = None, explain: bool = False
    ) -> Document:
        """Resolve a text or a record. With `explain`, each event gets its `explanation`."""
        if given not in (None, "mentions", "all"):
            raise ValueError(f'given must be "mentions", "all" or None, not {given!r}.')
        document = _as_document(text, given)
        self._analyser.load()  # Before the place is set: a failure here is no document's fault.
        with located(document.place):
            if document.lang and language_code(document.lang) != self.lang:
                raise InputError(
                    f'its "lang" is {document.lang!r}, but the model is for {self.lang!r}.'
                )
            if given and not document.has_events and not (given == "all" and document.has_pronouns):
                raise InputError('annotations were to be given, but it has no "events".')
            return self.resolve_analysed(document, self._analyser(document.text), given, explain)

    def pipe(
        self, texts: Iterable[Input], *, given: GivenMode | None = None, explain: bool = False
    ) -> Iterator[Document]:
        """Resolve each text as it is asked for, in order."""
        if isinstance(texts, str | dict):
            raise TypeError("pipe takes many texts. For one, call the resolver itself.")
        return (self(text, given=given, explain=explain) for text in texts)

    def from_spacy(self, doc: "Doc") -> Document:
        """Resolve a text that a spaCy pipeline has already parsed."""
        return self.resolve_analysed(Document(doc.text), self._analyser.from_spacy(doc))

    def resolve_analysed(
        self,
        document: Document,
        analysis: Analysis,
        given: GivenMode | None = None,
        explain: bool = False,
    ) -> Document:
        model, fixed = self.model, Given.of(document.events, given)
        events = model.events(analysis, fixed, explain=explain) if model.events else [*fixed.events]
        pronouns = model.pronouns(analysis, events) if model.pronouns else Absent()
        if given == "all" and document.has_pronouns:
            pronouns = _in_chains(document.pronouns, events)
        return replace(document, lang=document.lang or self.lang, events=events, pronouns=pronouns)

    def save(self, path: StrPath) -> None:
        save_model(self.model, path)


def _in_chains(pronouns: list[Pronoun], events: list[Event]) -> list[Pronoun]:
    """A given pronoun's chain is its antecedent's, which may have been numbered only now."""
    chains = {k: event.chain for event in events for k in range(*event.span)}
    return [
        replace(p, chain=chains.get(p.antecedent.start) if p.antecedent else None) for p in pronouns
    ]


def _as_document(text: Input, given: GivenMode | None) -> Document:
    if isinstance(text, dict):
        ignored = () if given else ("events", "pronouns")
        return Document.from_dict({key: value for key, value in text.items() if key not in ignored})
    return text if isinstance(text, Document) else Document(text)

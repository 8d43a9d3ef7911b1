"""The one record that serves for input, output and training.

Offsets count code points of the text as the user gave it, and ends are exclusive.
"""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from coref.errors import InputError
from coref.fields import Absent, as_object, present, require, take, take_list

ChainId = int | str
ROLES = ("agent", "patient", "place", "time")


class Span(NamedTuple):
    start: int
    end: int

    @classmethod
    def take(cls, record: dict[str, Any]) -> Self:
        return cls(require(record, "start", int), require(record, "end", int))

    @classmethod
    def from_json(cls, value: Any) -> Self:
        """Read `[start, end]` or `{"start": start, "end": end}`."""
        if isinstance(value, list | tuple) and len(value) == 2:
            value = {"start": value[0], "end": value[1]}
        return cls.take(as_object(value))


class Choice(NamedTuple):
    """An antecedent, or a type, that the model weighed for a mention."""

    value: Span | str | None  # None: no antecedent, or no event
    probability: float
    features: dict[str, float]  # what those that weighed most added to its score, largest first

    @classmethod
    def from_dict(cls, record: Any) -> Self:
        rest = as_object(record)
        value = rest.get("value")
        features = dict(take(rest, "features", dict) or {})
        return cls(
            value if value is None or isinstance(value, str) else Span.from_json(value),
            require(rest, "probability", float, int),
            {name: require(features, name, float, int) for name in [*features]},
        )

    def to_dict(self) -> dict[str, Any]:
        value = self.value._asdict() if isinstance(self.value, Span) else self.value
        return self._asdict() | {"value": value}


class Explanation(NamedTuple):
    """Why a mention has its link and its type: the alternatives, likeliest first."""

    antecedents: list[Choice]
    types: list[Choice]

    @classmethod
    def from_dict(cls, record: Any) -> Self:
        rest = as_object(record)
        return cls(*(take_list(rest, key, Choice.from_dict) for key in cls._fields))

    def to_dict(self) -> dict[str, Any]:
        return {key: [c.to_dict() for c in choices] for key, choices in self._asdict().items()}


@dataclass(frozen=True)
class Event:
    """One mention of an event: its trigger, and what is known of it."""

    start: int
    end: int
    type: str | None = None
    chain: ChainId | None = None  # None: linked to nothing
    text: str = ""  # filled in by the Document
    realis: str | None = None
    score: float | None = None
    participants: dict[str, Span] = field(default_factory=dict, hash=False)  # by role, as in ROLES
    pieces: tuple[Span, ...] = ()  # of a discontinuous trigger, which start and end then cover
    extra: dict[str, Any] = field(default_factory=dict, hash=False, repr=False)
    explanation: Explanation | None = field(default=None, compare=False, repr=False)  # on request

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @classmethod
    def from_dict(cls, record: Any) -> Self:
        rest = as_object(record)
        explanation = take(rest, "explanation", dict)
        return cls(
            *Span.take(rest),
            type=take(rest, "type", str),
            chain=take(rest, "chain", int, str),
            text=take(rest, "text", str) or "",
            realis=take(rest, "realis", str),
            score=take(rest, "score", float, int),
            participants={
                role: Span.from_json(span)
                for role, span in (take(rest, "participants", dict) or {}).items()
                if span is not None
            },
            pieces=tuple(take_list(rest, "pieces", Span.from_json)),
            explanation=Explanation.from_dict(explanation) if explanation else None,
            extra=rest,
        )

    def to_dict(self, text: str | None = None) -> dict[str, Any]:
        """Return the event's record; given the document's text, participants carry their words."""
        participants = {
            role: span._asdict() | ({"text": text[span.start : span.end]} if text else {})
            for role, span in self.participants.items()
        }
        known = {
            "start": self.start,
            "end": self.end,
            "text": self.text,
            "type": self.type,
            "realis": self.realis,
            "chain": self.chain,
            "score": self.score,
            "participants": participants or None,
            "pieces": [list(piece) for piece in self.pieces] or None,
            "explanation": self.explanation.to_dict() if self.explanation else None,
        }
        return present(known) | self.extra


@dataclass(frozen=True)
class Pronoun:
    """An it, this or that, with the predicate that it refers to if it refers to an event."""

    start: int
    end: int
    antecedent: Span | None = None
    chain: ChainId | None = None  # None: the antecedent is not one of the typed events
    score: float | None = None
    accept: tuple[Span, ...] = ()  # in gold data, every antecedent that counts as right
    extra: dict[str, Any] = field(default_factory=dict, hash=False, repr=False)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @classmethod
    def from_dict(cls, record: Any) -> Self:
        rest = as_object(record)
        antecedent = rest.pop("antecedent", None)
        return cls(
            *Span.take(rest),
            antecedent=None if antecedent is None else Span.from_json(antecedent),
            chain=take(rest, "chain", int, str),
            score=take(rest, "score", float, int),
            accept=tuple(take_list(rest, "accept", Span.from_json)),
            extra=rest,
        )

    def to_dict(self) -> dict[str, Any]:
        antecedent = self.antecedent._asdict() if self.antecedent else None
        optional = {"score": self.score, "accept": [list(span) for span in self.accept] or None}
        return (
            self.span._asdict()
            | {"antecedent": antecedent, "chain": self.chain}
            | present(optional)
            | self.extra
        )


@dataclass(frozen=True)
class Document:
    """A text with its event mentions and event pronouns. `dataclasses.replace` makes a variant."""

    text: str
    id: str | int | float | None = None
    lang: str | None = None
    events: list[Event] = field(default_factory=Absent, hash=False)
    pronouns: list[Pronoun] = field(default_factory=Absent, hash=False)
    extra: dict[str, Any] = field(default_factory=dict, hash=False, repr=False)
    origin: str | None = field(default=None, compare=False, repr=False)  # "news.jsonl, line 3"

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"text must be a string, not {reprlib.repr(self.text)}.")
        for k, event in enumerate(self.events):
            self._check(f"events[{k}]", event.span, *event.pieces, *event.participants.values())
            if event.text and event.text != self[event.span]:
                raise InputError(
                    f"events[{k}] has the text {event.text!r}, but {event.start}:{event.end} holds "
                    f"{reprlib.repr(self[event.span])}. Offsets count code points, end exclusive."
                )
        for k, pronoun in enumerate(self.pronouns):
            antecedent = pronoun.antecedent or pronoun.span
            self._check(f"pronouns[{k}]", pronoun.span, antecedent, *pronoun.accept)
        if self.has_events:
            events = [e if e.text else replace(e, text=self[e.span]) for e in self.events]
            object.__setattr__(self, "events", events)

    def _check(self, owner: str, *spans: Span) -> None:
        for start, end in spans:
            if not 0 <= start < end <= len(self.text):
                raise InputError(
                    f"{owner} has the span {start}:{end}, which is empty or outside "
                    f"the text's {len(self.text)} characters."
                )

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]

    @property
    def has_events(self) -> bool:
        """Whether events were annotated: true for `"events": []`, false without the key."""
        return bool(self.events) or not isinstance(self.events, Absent)

    @property
    def has_pronouns(self) -> bool:
        """Whether pronouns were annotated: true for `"pronouns": []`, false without the key."""
        return bool(self.pronouns) or not isinstance(self.pronouns, Absent)

    @property
    def chains(self) -> list[list[Event]]:
        """The mentions of each event, in the order of the text. Chains of one are included."""
        events = sorted(self.events, key=lambda event: event.span)
        chains: dict[int, list[Event]] = {}
        for event, number in zip(events, chain_numbers(events), strict=True):
            chains.setdefault(number, []).append(event)
        return list(chains.values())

    @property
    def place(self) -> str:
        """How an error message refers to this document."""
        return self.origin or ("the document" if self.id is None else f"document {self.id!r}")

    @classmethod
    def from_dict(cls, record: Any, origin: str | None = None) -> Self:
        """Check a record and build its document; an InputError starts with `origin`."""
        try:
            rest = as_object(record)
            return cls(
                text=require(rest, "text", str),
                id=take(rest, "id", str, int, float),
                lang=take(rest, "lang", str),
                events=take_list(rest, "events", Event.from_dict),
                pronouns=take_list(rest, "pronouns", Pronoun.from_dict),
                extra=rest,
                origin=origin,
            )
        except InputError as error:
            raise InputError(f"{origin}: {error}" if origin else str(error)) from None

    def to_dict(self) -> dict[str, Any]:
        """Return the record, ready for `json.dumps`, with the keys that we don't know kept."""
        record = present({"id": self.id, "lang": self.lang}) | self.extra | {"text": self.text}
        if self.has_events:
            record["events"] = [event.to_dict(self.text) for event in self.events]
        if self.has_pronouns:
            record["pronouns"] = [pronoun.to_dict() for pronoun in self.pronouns]
        return record

    def _repr_html_(self) -> str:
        """Show the text and its chains in a notebook."""
        from coref.formats.html import fragment

        return fragment(self)


def chain_numbers(events: Iterable[Event]) -> list[int]:
    """Number the events' chains from 0, in order; an event with no chain gets its own number."""
    numbers: dict[object, int] = {}
    return [
        numbers.setdefault(object() if event.chain is None else event.chain, len(numbers))
        for event in events
    ]

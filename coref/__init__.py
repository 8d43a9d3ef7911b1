"""Event coreference: the events in a text, their chains, and the pronouns that refer to them."""

from coref.document import Document, Event, Pronoun, Span
from coref.errors import InputError

__all__ = ["Document", "Event", "InputError", "Pronoun", "Span"]

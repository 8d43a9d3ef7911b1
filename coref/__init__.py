"""Event coreference: the events in a text, their chains, and the pronouns that refer to them."""

from coref.document import Choice, Document, Event, Explanation, Pronoun, Span
from coref.errors import InputError

__all__ = ["Choice", "Document", "Event", "Explanation", "InputError", "Pronoun", "Span"]

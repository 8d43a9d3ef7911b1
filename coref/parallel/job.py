"""The work that one process does on a batch, with each model loaded once."""

import hashlib
import threading
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import coref
from coref.analysis.languages import LANGUAGES, language_code
from coref.document import Document
from coref.errors import InputError

Outcome = Document | InputError
_busy = threading.Lock()  # A Dask worker may have many threads, and they share its models.


@dataclass(frozen=True)
class Job:
    """How to resolve documents. With no `model`, a record's language, or else `lang`, picks one."""

    model: str | None = None  # a file, or the name of a shipped model
    lang: str = "en"
    given: Literal["mentions", "all"] | None = None
    explain: bool = False
    stamp: str = field(default="", repr=False)  # changes with the program and the model's content

    def __post_init__(self) -> None:
        if not self.stamp:
            content = self.model_file.read_bytes() if self.model_file else str(self.model).encode()
            digest = hashlib.sha256(content).hexdigest()
            object.__setattr__(self, "stamp", f"{version('factorloom')}-{digest[:24]}")

    @property
    def model_file(self) -> Path | None:
        return (
            None
            if self.model is None or language_code(self.model) in LANGUAGES
            else Path(self.model)
        )

    def __call__(self, batch: list[Document]) -> list[Outcome]:
        """Return each document's result or error. A model that can't be loaded raises."""
        with _busy:
            return [self._resolve(document) for document in batch]

    def _resolve(self, document: Document) -> Outcome:
        name, place = self.model or language_code(document.lang or self.lang), document.place
        if not self.model and name not in LANGUAGES:
            return InputError(
                f"{place}: no model is shipped for the language {name!r}, only for "
                f"{' and '.join(LANGUAGES)}. Name one with --model."
            )
        resolver = _load(name, self.stamp)
        try:
            return resolver(document, given=self.given, explain=self.explain)
        except InputError as error:
            if not str(error).startswith(place):
                raise  # Not this document's fault, so every other would fail as well.
            return error
        except Exception as error:
            return InputError(f"{place}: failed with {type(error).__name__}: {error}")


@lru_cache(maxsize=4)
def _load(name: str, stamp: str) -> Any:
    return coref.load(name)

"""What the engine can raise or warn of, beyond the built-in errors for bad arguments."""

import difflib
from collections.abc import Iterable


class UnknownVariableError(KeyError, ValueError):
    """The graph has no variable of this name."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes.

    @classmethod
    def among(cls, name: str, known: Iterable[str]) -> "UnknownVariableError":
        by_folded = {other.casefold(): other for other in known}
        close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
        hint = f" Did you mean {by_folded[close[0]]!r}?" if close else ""
        return cls(f"The graph has no variable {name!r}.{hint}")


class ImpossibleEvidenceError(ValueError):
    """No assignment that the evidence allows has a positive probability."""

    def __init__(
        self,
        message: str = "The evidence is impossible: it has zero probability, as the factors "
        "forbid every assignment that it allows (with no evidence, every assignment).",
    ) -> None:
        super().__init__(message)


class TooLargeError(MemoryError, ValueError):
    """The job would pass a limit of size. It is raised before the memory is allocated."""


class ConvergenceWarning(UserWarning):
    """An iterative method stopped before it converged."""

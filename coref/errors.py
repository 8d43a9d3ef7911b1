"""The error that input, rather than a fault in the program, gives rise to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that can't be used. Its message names the place, the cause and, if it can, a fix."""


OnError = Callable[[InputError], None] | None


@contextmanager
def reporting(on_error: OnError) -> Iterator[None]:
    """Hand the block's InputError to `on_error` and carry on after it; with None, let it rise."""
    try:
        yield
    except InputError as error:
        if on_error is None:
            raise
        on_error(error)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the place in front of the message of the block's InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None

"""Reading text piece by piece, with errors that give the line."""

import re
from collections.abc import Sequence

import numpy as np

from factorgraph.arrays import Floats

QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_WORD = re.compile(rf'\s*({QUOTED}|[{{}}(),;|=]|[^\s{{}}(),;|"]+)')
_LINE_END = re.compile(r"\r\n?")


class FormatError(ValueError):
    """A file that can't be read as its format."""


def without_comments(text: str, comment: str) -> str:
    """Return the text with LF line ends, and with comments gone but their lines kept."""
    pattern = re.compile(f"({QUOTED})|{comment}", re.DOTALL)
    return pattern.sub(lambda m: m[1] or "\n" * m[0].count("\n") or " ", _LINE_END.sub("\n", text))


def potentials(words: Sequence[str]) -> Floats:
    """Raise a ValueError whose arguments are the cause, and the position of the bad word."""
    try:
        values = np.array(words, np.float64)
        if values.size == 0 or (values.min() >= 0 and values.max() < np.inf):
            return values
    except ValueError:
        pass
    for k, word in enumerate(words):
        try:
            if 0 <= float(word) < np.inf:
                continue
        except ValueError:
            pass
        raise ValueError(f"expected a finite number that isn't negative, not {word[:40]!r}", k)
    raise AssertionError


def quoted(name: str) -> str:
    if "\n" in name or "\r" in name:
        raise ValueError(f"the name {name!r} has a line break.")
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(word: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word.startswith('"') else word


class Scanner:
    """For the formats with braces: BIF and NET."""

    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0

    def error(self, cause: str, position: int | None = None) -> FormatError:
        line = self.text.count("\n", 0, self.position if position is None else position) + 1
        return FormatError(f"line {line}: {cause}.")

    def peek(self) -> str:
        """Return the next word or mark in lower case, and "" at the end."""
        match = _WORD.match(self.text, self.position)
        if not match and self.text[self.position :].strip():
            raise self.error("a quotation is not closed", self.text.index('"', self.position))
        return match[1].lower() if match else ""

    def word(self) -> str:
        if not (match := _WORD.match(self.text, self.position)):
            self.peek()
            raise self.error("the file ends too early", len(self.text.rstrip()))
        self.position = match.end()
        return match[1]

    def expect(self, wanted: str) -> None:
        if (found := self.word()).lower() != wanted:
            raise self.error(f"expected {wanted!r}, not {found[:40]!r}")

    def until(self, pattern: re.Pattern[str], end: str) -> str:
        """Return the pattern's first group, which must lead up to the mark `end`."""
        if not (match := pattern.match(self.text, self.position)):
            raise self.error(f"no {end!r} closes what starts here; the file may be cut short")
        self.position = match.end()
        return match[1]

    def names(self, end: str) -> list[str]:
        """Read names up to a closing mark. If there are commas, only they divide the names."""
        text = self.until(_UP_TO[end], end)
        if '"' in text:
            return [unquoted(word) for word in re.findall(rf'{QUOTED}|[^\s,|"]+', text)]
        return (
            [" ".join(name.split()) for name in text.split(",") if name.strip()]
            if "," in text
            else text.split()
        )

    def numbers(self) -> Floats:
        """Read numbers up to a semicolon, passing over commas and parentheses."""
        words = self.until(_UP_TO[";"], ";").translate(_SPACES).split()
        try:
            return potentials(words)
        except ValueError as error:
            raise self.error(error.args[0]) from None

    def skip_statement(self) -> None:
        self.until(_UP_TO[";"], ";")

    def skip_block(self) -> None:
        while self.word() != "{":
            pass
        self.until(_UP_TO["}"], "}")


_SPACES = str.maketrans(",()", "   ")
_UP_TO = {end: re.compile(rf'((?:[^"{end}]++|{QUOTED})*+)\{end}') for end in ";})"}


class Words:
    """For the formats of bare numbers: UAI and libDAI's."""

    def __init__(self, text: str) -> None:
        self.text = without_comments(text, r"#[^\n]*")
        self.words, self.position = self.text.split(), 0

    @property
    def n_left(self) -> int:
        return len(self.words) - self.position

    def error(self, cause: str, position: int | None = None) -> FormatError:
        position, line = self.position - 1 if position is None else position, 0
        for line, text in enumerate(self.text.rstrip().split("\n"), 1):  # noqa: B007
            if (position := position - len(text.split())) < 0:
                break
        return FormatError(f"line {line}: {cause}.")

    def take(self, n: int, what: str) -> list[str]:
        if n > self.n_left:
            cause = f"{what} needs {n:,} numbers, and {self.n_left:,} are left"
            raise self.error(f"the file ends too early: {cause}", len(self.words))
        self.position += n
        return self.words[self.position - n : self.position]

    def integers(self, n: int, what: str, least: int = 0, below: int = 2**62) -> list[int]:
        words = self.take(n, what)
        for k, word in enumerate(words):
            if not (
                word.isascii() and word.isdigit() and len(word) < 19 and least <= int(word) < below
            ):
                limits = f"from {least} to {below - 1}" if below < 2**62 else f"of at least {least}"
                cause = f"{what} needs a whole number {limits}, not {word[:40]!r}"
                raise self.error(cause, self.position - n + k)
        return [int(word) for word in words]

    def integer(self, what: str, least: int = 0, below: int = 2**62) -> int:
        return self.integers(1, what, least, below)[0]

    def numbers(self, n: int, what: str) -> Floats:
        words = self.take(n, what)
        try:
            return potentials(words)
        except ValueError as error:
            raise self.error(
                f"in {what}, {error.args[0]}", self.position - n + error.args[1]
            ) from None

    def finish(self) -> None:
        if self.n_left:
            raise self.error(
                f"{self.words[self.position][:40]!r} comes after the end", self.position
            )

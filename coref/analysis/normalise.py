"""One form for a text however it was typed or saved, and the way back to the user's offsets."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coref.analysis.languages import HAN, Language

BLOCK_LENGTH = 4000  # The parser's memory grows with its input, so it gets a block at a time.
WRAP_WIDTHS = range(30, 133)

_QUOTES = str.maketrans("\u2018\u2019\u201a\u02bc\u201c\u201d\u201e", "''''\"\"\"")
_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ufe0f"
)
_EMOJI = "\u20e3\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\U000e0020-\U000e007f"
_COMPOSABLE = re.compile(r"[^\s][\u0300-\u036f]{1,8}|[\ufb00-\ufb06\uff10-\uff19]")
_GAP = re.compile(rf"(?! [^\s{_EMOJI}])[\s{_EMOJI}]+")
_FULL_STOP = r"[.!?\u3002\uff01\uff1f][\"')\]]?"
_ENDS_SENTENCE = re.compile(rf"{_FULL_STOP}$")
_SENTENCE = re.compile(rf"[^\n]+?(?:{_FULL_STOP}(?= )|$)", re.MULTILINE)
_BLOCK_ENDS = [re.compile(rf"(?s).*{end}") for end in (rf"{_FULL_STOP}(?= [A-Z\"]|[{HAN}])", " ")]
_WORD = re.compile(r"[^\W\d_]+")
_INNER_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][^\W\d_]*(?: [A-Z][^\W\d_]*)*")
_WIDE = re.compile(f"[{HAN}\u3000-\u303f\uff00-\uffef]")
_OPENERS = re.compile(r"(?:The|An?|In|On|At|It|This) ")


class Normalised(NamedTuple):
    """Character k of `text` stands for the user's characters from starts[k] to ends[k]."""

    text: str
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]

    def replace(self, pattern: re.Pattern[str], by: Callable[[re.Match[str]], str]) -> "Normalised":
        parts, first, last, done = [], [], [], 0
        for match in pattern.finditer(self.text):
            new = by(match)
            kept = np.arange(done, match.start())
            parts += [self.text[done : match.start()], new]
            first += [kept, np.full(len(new), match.start())]
            last += [kept, np.full(len(new), match.end() - 1)]
            done = match.end()
        if not parts:
            return self
        rest = np.arange(done, len(self.text))
        return Normalised(
            "".join(parts) + self.text[done:],
            self.starts[np.concatenate([*first, rest])],
            self.ends[np.concatenate([*last, rest])],
        )

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Yield stretches that no sentence crosses, with their offsets in `text`."""
        for line in re.finditer("[^\n]+", self.text):
            start = line.start()
            while start < line.end():
                block = self.text[start : min(start + BLOCK_LENGTH, line.end())]
                if start + BLOCK_LENGTH < line.end():
                    cuts = (cut[0] for end in _BLOCK_ENDS if (cut := end.match(block)))
                    block = next(cuts, block)
                yield start, block
                start += len(block) + self.text.startswith(" ", start + len(block))


def normalise(text: str, language: Language) -> Normalised:
    """Return the text with single spaces, and a line break only after a heading or the like."""
    offsets = np.arange(len(text) + 1, dtype=np.int32)
    result = Normalised(text.translate(_QUOTES), offsets[:-1], offsets[1:])
    result = result.replace(re.compile(f"[{_INVISIBLE}]+"), lambda _: "")
    result = result.replace(_COMPOSABLE, lambda match: unicodedata.normalize("NFKC", match[0]))
    result = result.replace(_GAP, _plain_gap)
    width = max((len(line) for line in result.text.split("\n") if _breakable(line)), default=0)
    result = result.replace(re.compile("\n+"), lambda match: _line_break(match, width, language))
    return result._replace(text=_recase(result.text))


def _plain_gap(gap: re.Match[str]) -> str:
    if gap.start() == 0 or gap.end() == len(gap.string):
        return ""
    n_breaks = sum(map(gap[0].replace("\r\n", "\n").count, _BREAKS))
    return "\n" * min(n_breaks, 2) or " "


def _breakable(line: str) -> bool:
    return " " in line or bool(_WIDE.search(line))


def _line_break(match: re.Match[str], width: int, language: Language) -> str:
    """Keep a break that ends a line without a full stop, unless wrapping put it there."""
    reach = WRAP_WIDTHS.stop
    before = match.string[max(match.start() - reach, 0) : match.start()].rpartition("\n")[2]
    after = match.string[match.end() : match.end() + reach].partition("\n")[0]
    next_word = after.partition(" ")[0] if language.spaced else after[:2]
    full = width in WRAP_WIDTHS and len(before) + 1 + len(next_word) > width
    wrapped = full and match[0] == "\n" and not _OPENERS.match(after)
    runs_on = after[0].islower() or before[-1] in ",\uff0c\u3001"
    if not (wrapped or runs_on or _ENDS_SENTENCE.search(before)):
        return "\n"
    joined = re.search(r"\w-$", before) or not language.spaced
    return "" if joined else " "


def _recase(text: str) -> str:
    """Put sentences in capitals or title case into the ordinary case that the parser knows."""
    names: dict[str, str] = {}

    def ordinary(sentence: re.Match[str]) -> str:
        if not _is_headline(sentence[0]):
            return sentence[0]
        if not names:
            body = "\n".join(line for line in _SENTENCE.findall(text) if not _is_headline(line))
            words = " ".join(_INNER_CAPITALISED.findall(body)).split()
            names.update({"i": "I"} | {word.lower(): word for word in words})
        lower = _WORD.sub(lambda word: names.get(word[0].lower(), word[0].lower()), sentence[0])
        recased = _WORD.sub(lambda word: word[0][0].upper() + word[0][1:], lower, count=1)
        return recased if len(recased) == len(sentence[0]) else sentence[0]

    return _SENTENCE.sub(ordinary, text)


def _is_headline(sentence: str) -> bool:
    if re.search(r"\b[a-z]{5}", sentence) or _WIDE.search(sentence):
        return False
    words = [word for word in _WORD.findall(sentence) if word != "s"]
    n_capitalised = sum(word[0].isupper() for word in words)
    if _ENDS_SENTENCE.search(sentence):
        return len(words) >= 3 and n_capitalised == len(words)
    return n_capitalised >= 2 and (n_capitalised >= 0.7 * len(words) or sentence.isupper())

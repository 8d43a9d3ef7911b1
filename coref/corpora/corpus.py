"""What the reader of one annotation file needs from the corpus around it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from coref.errors import InputError, OnError
from coref.formats import files

ANNOTATION_ENDINGS = (".rich_ere.xml", ".ere.xml", ".event_hoppers.xml", ".apf.xml", ".ann")
_SOURCE_ENDINGS = (".cmp.txt", ".mp.txt", ".mpdf.xml", ".txt", ".sgm", ".xml", ".mpdf", ".cmp", "")


@dataclass
class Corpus:
    path: Path
    source: Path | None = None  # the folder of the texts, where they don't lie with the annotations
    encoding: str | None = None
    validated: str | None = None
    on_error: OnError = None
    notes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def note(self, what: str, place: object) -> None:
        """Count something that was repaired or left out."""
        self.notes.append((what, str(place)))

    def report(self) -> Iterator[str]:
        places: dict[str, list[str]] = {}
        for what, place in self.notes:
            places.setdefault(what, []).append(place)
        for what, where in places.items():
            examples = [*dict.fromkeys(where)]
            more = ", ..." if len(examples) > 2 else ""
            yield f"{what}: {len(where):,} ({', '.join(examples[:2])}{more})."

    def text_of(self, annotations: Path, *names: str) -> str:
        """Return the source text with the first of the names that has one."""
        for name in names:
            found = [file for file in self._sources.get(name.lower(), []) if file != annotations]
            found = [file for file in found if file.parent == annotations.parent] or found
            texts = {files.read_text(file, self.encoding): file for file in found}
            if len(texts) > 1:
                raise InputError(
                    f"{name!r} has several texts ({', '.join(map(str, texts.values()))}). "
                    "Name the folder of the right one with --source."
                )
            if texts:
                return next(iter(texts))
        raise InputError(
            f"there is no text for {names[0]!r} in {self.source or self.folder}. "
            "Name the folder of the source texts with --source."
        )

    @cached_property
    def _sources(self) -> dict[str, list[Path]]:
        by_name: dict[str, list[Path]] = {}
        for file in files.walk(self.source or self.folder):
            name = file.name.lower().removesuffix(".gz")
            if not name.endswith(ANNOTATION_ENDINGS):
                for bare in {name.removesuffix(ending) for ending in _SOURCE_ENDINGS}:
                    by_name.setdefault(bare, []).append(file)
        return by_name

    @cached_property
    def has_event_lines(self) -> bool:
        """Whether any brat file marks events as such. If none does, every span is taken for one."""
        for file in files.find(self.path, {".ann"}):
            with suppress(InputError):  # Reported when the file's turn comes.
                if any(line[0] == "E" for _, line in files.read_lines(file, self.encoding)):
                    return True
        return False

    def parse_xml(self, file: Path) -> Element:
        compressed = file.suffix.lower() == ".gz"
        # Given bytes, the parser follows the file's own declaration of its encoding.
        if self.encoding or compressed:
            content: str | bytes = files.read_text(file, self.encoding)
        else:
            content = file.read_bytes()
        try:
            return ElementTree.fromstring(content)
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"can't be read as XML ({error}).") from None


def bare_name(file: Path) -> str:
    """Return the name of the document that an annotation file is about."""
    for ending in ANNOTATION_ENDINGS:
        if file.name.lower().endswith(ending):
            return file.name[: -len(ending)]
    return files.stem(file)


def integer(element: Element, attribute: str) -> int:
    value = element.get(attribute, "").strip()
    if not (value.isdecimal() and len(value) < 13):
        raise InputError(f"a <{element.tag}> needs a number in {attribute}, not {value[:40]!r}.")
    return int(value)

"""Where results go, and what happens to them when some of the input was bad."""

import gzip
import logging
import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count as counter
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import typer

from coref.document import Document
from coref.errors import InputError
from coref.formats import Format, Report, files, render
from coref.formats.chains import count

Advance = Callable[[int], None]
_EXTENSIONS = {".txt": Format.text, ".htm": Format.html} | {f".{f}": f for f in Format}

logger = logging.getLogger(__name__)


class Output:
    """A command's destination. A file appears whole, at the end, or not at all."""

    def __init__(self, path: Path | None, format: Format | None, default: Format) -> None:
        self.path = None if path == files.STDIN else path
        by_name = _EXTENSIONS.get(files.suffix(self.path), Format.jsonl) if self.path else default
        self.format = format or by_name
        self.is_file = bool(self.path and (self.path.is_file() or not self.path.exists()))
        self.n_written = self.n_failed = 0
        if self.path and self.path.is_dir():
            raise InputError(f"{path} is a folder. The output is one file: give it a name.")
        if self.path and self.is_file and not os.access(self.path.resolve().parent, os.W_OK):
            raise InputError(f"Can't write {path}: its folder doesn't exist, or is read-only.")

    def fail(self, error: InputError) -> None:
        self.n_failed += 1
        logger.error("%s", error)

    def write(self, documents: Iterable[Document]) -> None:
        to_terminal = self.path is None and sys.stdout.isatty()
        with _progress(sys.stderr.isatty() and not to_terminal) as advance:
            documents = self._counted(documents, advance)
            if to_terminal and self.format == Format.text:
                self.write_text(terminal_report().write(documents))
            else:
                self.write_text(render(documents, self.format))

    def write_text(self, pieces: Iterable[str]) -> None:
        if self.path is None:
            _copy(pieces, sys.stdout.buffer)
        elif not self.is_file:
            with self.path.open("wb") as device:
                _copy(pieces, device)
        else:
            # Only the end tells whether an earlier output may be replaced.
            with TemporaryFile(dir=self.path.resolve().parent) as spool:
                _copy(pieces, spool)
                if self.n_written or not self.n_failed:
                    self._save(spool, self.path)

    def exit(self) -> None:
        """End the command with status 1 if any input was bad."""
        if self.n_failed and self.n_written:
            where = f" to {self.path}" if self.path else ""
            done, errors = count(self.n_written, "document"), count(self.n_failed, "error")
            logger.error("Wrote %s%s, with %s.", done, where, errors)
        raise typer.Exit(1 if self.n_failed else 0)

    def _counted(self, documents: Iterable[Document], advance: Advance) -> Iterator[Document]:
        for document in documents:
            self.n_written += 1
            advance(self.n_written)
            yield document

    def _save(self, spool: IO[bytes], path: Path) -> None:
        from factorloom.archive import atomic_output

        if self.n_failed and path.exists() and path.stat().st_size:
            logger.error("Some input was bad, so the earlier %s is left as it was.", path)
            self.path = path = _unused_name(path)
        spool.seek(0)
        with atomic_output(path) as file:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed:
                    shutil.copyfileobj(spool, compressed)
            else:
                shutil.copyfileobj(spool, file)


def terminal_report() -> Report:
    if not sys.stdout.isatty():
        return Report()
    width = min(max(shutil.get_terminal_size().columns - 1, 40), 120)
    return Report(width, colour=not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def protect_inputs(
    output: Path | None, inputs: Iterable[Path | None], suffixes: Collection[str] | None = None
) -> None:
    """Refuse an input that is missing, and an output (None for stdout) that is one of the inputs.

    In a folder, the inputs are the files with one of the `suffixes`, or all if none are given.
    """
    paths = [path for path in inputs if path]
    for path in paths:
        if path != files.STDIN:
            path.stat()
    written = _status(sys.stdout if output in (None, files.STDIN) else output)
    if written is None or not stat.S_ISREG(written.st_mode):
        return
    for path in paths:
        for file in files.walk(path):
            if file == path or suffixes is None or files.suffix(file) in suffixes:
                read = _status(sys.stdin if file == files.STDIN else file)
                if read and os.path.samestat(read, written):
                    raise InputError(
                        f"The output would overwrite an input, {files.label(file)}. "
                        "Write it somewhere else."
                    )


def _status(file: Path | IO[str] | None) -> os.stat_result | None:
    try:
        return file.stat() if isinstance(file, Path) else os.fstat(file.fileno()) if file else None
    except (OSError, ValueError):
        return None


def _copy(pieces: Iterable[str], file: IO[bytes]) -> None:
    for piece in pieces:
        file.write(piece.encode(errors="replace"))  # Half a surrogate pair becomes "?".
        file.flush()


def _unused_name(path: Path) -> Path:
    """Return out.partial.jsonl for out.jsonl, with a number if that is taken too."""
    stem = files.stem(path)
    names = (f"{stem}.partial{k if k > 1 else ''}{path.name[len(stem) :]}" for k in counter(1))
    return next(path.with_name(name) for name in names if not path.with_name(name).exists())


@contextmanager
def _progress(shown: bool) -> Iterator[Advance]:
    if not shown:
        yield lambda n: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.completed:,} documents", TimeElapsedColumn())
    progress = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = progress.add_task("", total=None)

    def advance(n: int) -> None:
        progress.update(task, completed=n)
        progress.start()  # Not sooner: on a first run, downloads show progress of their own.

    try:
        yield advance
    finally:
        progress.stop()

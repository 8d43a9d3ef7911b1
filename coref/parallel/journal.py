"""The results of a run so far, kept on disk so that it can be resumed."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coref.document import Document
from coref.errors import InputError
from coref.formats import to_jsonl
from coref.parallel.job import Job

_APPLICATION_ID = 0x636F7266


class Journal:
    """Results by a digest of the record and the settings, so a stale one is never returned."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path = path
        self.settings = repr((job.stamp, job.lang, job.given, job.explain)).encode()
        with self._errors():
            self.database = sqlite3.connect(path, timeout=0)
            self.database.execute("PRAGMA locking_mode = EXCLUSIVE")
            (owner,) = self.database.execute("PRAGMA application_id").fetchone()
            if owner != _APPLICATION_ID and path.stat().st_size:
                raise sqlite3.DatabaseError("it is some other file")
            self.database.executescript(f"""
                PRAGMA application_id = {_APPLICATION_ID};
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS results (digest BLOB PRIMARY KEY, record TEXT);
            """)
            (self.n_earlier,) = self.database.execute("SELECT count(*) FROM results").fetchone()
        self.is_empty = not self.n_earlier

    def recall(self, document: Document) -> Document | None:
        """Return the result that an earlier run had for this document."""
        if not self.n_earlier:
            return None
        with self._errors():
            query = "SELECT record FROM results WHERE digest = ?"
            row = self.database.execute(query, [self._digest(document)]).fetchone()
        return Document.from_dict(json.loads(row[0]), document.origin) if row else None

    def record(self, pairs: list[tuple[Document, Document]]) -> None:
        rows = [(self._digest(document), to_jsonl(result)) for document, result in pairs]
        with self._errors(), self.database:
            self.database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", rows)
        self.is_empty = self.is_empty and not rows

    def close(self, *, keep: bool) -> None:
        self.database.close()
        if not keep or self.is_empty:
            self.path.unlink(missing_ok=True)

    def _digest(self, document: Document) -> bytes:
        return hashlib.sha256(self.settings + to_jsonl(document).encode()).digest()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise InputError(
                    f"Another run is using {self.path}, for the same output."
                ) from None
            raise InputError(f"Can't keep this run's progress in {self.path}: {error}.") from None


@contextmanager
def keep_journal(path: Path, job: Job) -> Iterator[Journal]:
    """Yield a journal that is deleted if the block ends well, and is otherwise left for a rerun."""
    journal = Journal(path, job)
    try:
        yield journal
    except BaseException:
        journal.close(keep=True)
        raise
    journal.close(keep=False)

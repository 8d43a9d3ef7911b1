"""Many documents: on this machine's cores or a Dask cluster, in order, and resumably."""

from coref.parallel.job import Job
from coref.parallel.journal import keep_journal
from coref.parallel.stream import resolve_all

__all__ = ["Job", "keep_journal", "resolve_all"]

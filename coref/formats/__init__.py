"""Documents from files, and files from documents."""

from coref.formats.records import read_documents, to_jsonl

__all__ = ["read_documents", "to_jsonl"]

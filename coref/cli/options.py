"""Arguments and options that several commands have."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coref.formats import Format, files


class Given(StrEnum):
    mentions = "mentions"
    all = "all"


def _check_encoding(name: str | None) -> str | None:
    files.lookup_encoding(name)
    return name


PathsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...",
        help="Text files (a document each), JSONL files (one a line), folders, or - for stdin.",
        show_default=False,
        readable=False,
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="M", help="A model file from `coref train`, or en or zh."),
]
LangOption = Annotated[
    str,
    typer.Option("--lang", metavar="en|zh", help='The language of documents that have no "lang".'),
]
GivenOption = Annotated[
    Given | None,
    typer.Option(
        "--given",
        case_sensitive=False,
        help="Hold the records' own annotations fixed: their mentions, or all that they say.",
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="E",
        callback=_check_encoding,
        help="The encoding of files that have no byte-order mark.  [default: UTF-8]",
    ),
]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="The output's format, if not that of OUT's extension.",
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "-o", "--output", metavar="OUT", readable=False, help="Write here, not to stdout."
    ),
]

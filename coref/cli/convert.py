"""`coref convert`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coref.cli import options
from coref.cli.output import Output, protect_inputs
from coref.corpora import FORMATS, read_corpus
from coref.formats import Format, read_documents
from coref.formats.records import SUFFIXES
from factorloom.commands import examples

EXAMPLES = examples(
    "coref convert annotations/ --from brat -o train.jsonl",
    "coref convert gold.tbf --from tbf --source texts/ -o gold.jsonl",
    "coref convert ECB+/ --from ecb --split dev --validated sentences -o dev.jsonl",
    "coref convert gold.jsonl --from jsonl -o gold.conll",
)
_TEXT_SUFFIXES = {".txt", ".xml", ".sgm", ".mpdf", ".cmp"}
_INPUT_SUFFIXES = {*_TEXT_SUFFIXES, "", ".json", ".ann", ".tbf"}


class Validated(StrEnum):
    sentences = "sentences"
    mentions = "mentions"


def convert(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="An annotation file, a folder, or a tar archive.")
    ],
    corpus_format: Annotated[
        str,
        typer.Option(
            "--from", metavar="FORMAT", help=f"One of {', '.join(FORMATS)}; or jsonl, our records."
        ),
    ],
    out: options.OutputOption = None,
    format: options.FormatOption = None,
    source: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where the texts are, if they are not under PATH."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="PART", help="Keep one part: of --splits, or of ECB+'s usual split."),
    ] = None,
    splits: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='Document ids by part: {"train": ["a1", ...], ...}.'),
    ] = None,
    validated: Annotated[
        Validated | None,
        typer.Option(
            help="ECB+ and MEANTIME: keep only the fully annotated sentences, "
            "or the whole text with only their mentions."
        ),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help='Set the "lang" of every record.')
    ] = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Turn an annotated corpus into records, or records into another format.

    It reads CASIE, ECB+ and MEANTIME (CAT XML), brat, TBF, Rich ERE and ACE APF. Offsets that don't
    match their text are repaired where that is unambiguous, and otherwise counted and reported.
    """
    output = Output(out, format, Format.jsonl)
    if corpus_format.lower() == "jsonl":
        if source or split or splits or validated:
            raise typer.BadParameter("--source, --split and --validated are not for jsonl.")
        protect_inputs(out, [path], SUFFIXES)
        documents = read_documents(path, encoding, output.fail)
    else:
        protect_inputs(out, [path, source, splits], _INPUT_SUFFIXES)
        if path.is_file() and not source:  # Then its texts are looked for beside it.
            protect_inputs(out, [path.parent], _TEXT_SUFFIXES)
        documents = read_corpus(
            path,
            corpus_format,
            source=source,
            split=split,
            splits=splits,
            validated=validated.value if validated else None,
            encoding=encoding,
            on_error=output.fail,
        )
    output.write(replace(document, lang=lang) if lang else document for document in documents)
    output.exit()

"""`coref resolve` and `coref explain`."""

import logging
import re
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from coref.analysis.languages import LANGUAGES, language_code
from coref.cli import options
from coref.cli.output import Output, protect_inputs, terminal_report
from coref.document import Document, Event
from coref.errors import InputError
from coref.formats import Format, read_documents
from coref.formats.chains import count
from coref.formats.records import SUFFIXES
from coref.parallel import Job, keep_journal, resolve_all
from factorloom.commands import examples

RESOLVE_EXAMPLES = examples(
    "coref resolve article.txt",
    "coref resolve articles/ -o events.html",
    "coref resolve news.jsonl.gz --workers 8 -o events.jsonl",
    "cat article.txt | coref resolve - --lang zh --format csv",
)
EXPLAIN_EXAMPLES = examples(
    "coref explain article.txt --mention attack",
    "coref explain article.txt --mention 212 --json",
)

logger = logging.getLogger(__name__)


def resolve(
    paths: options.PathsArgument,
    model: options.ModelOption = None,
    lang: options.LangOption = "en",
    format: options.FormatOption = None,
    out: options.OutputOption = None,
    given: options.GivenOption = None,
    encoding: options.EncodingOption = None,
    workers: Annotated[
        int, typer.Option(min=1, max=1024, metavar="N", help="Use this many processes.")
    ] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Find events, their chains and their pronouns.

    A bad document is reported, the others are finished, and the exit status is 1.
    If a run with -o is cut short, the same command takes up where it stopped.
    """
    if scheduler and workers > 1:
        raise typer.BadParameter("Give --workers or --scheduler, not both.")
    output = Output(out, format, Format.text)
    job = _job(model, lang, given, explain=output.format == Format.html)
    protect_inputs(out, [*paths, job.model_file], SUFFIXES)
    with ExitStack() as stack:
        journal = None
        if output.path and output.is_file:
            journal = stack.enter_context(keep_journal(Path(f"{output.path}.progress"), job))
            if journal.n_earlier:
                logger.warning("Resuming: %s done.", count(journal.n_earlier, "document"))
        documents = read_documents(paths, encoding, output.fail, annotations=bool(given))
        results = resolve_all(
            documents,
            job,
            workers=workers,
            scheduler=scheduler,
            journal=journal,
            on_error=output.fail,
        )
        output.write(stack.enter_context(closing(results)))
    output.exit()


def explain(
    paths: options.PathsArgument,
    mention: Annotated[
        str | None,
        typer.Option(
            metavar="WORD|OFFSET",
            help="Explain only the mentions with these words, or the one at this character.",
        ),
    ] = None,
    model: options.ModelOption = None,
    lang: options.LangOption = "en",
    given: options.GivenOption = None,
    encoding: options.EncodingOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print records, one a line.")] = False,
) -> None:
    """Show why a mention was linked, and what else it might have been.

    Each antecedent and type that was weighed comes with its probability, and with the features
    that added most to its score or took most from it.
    """
    output = Output(None, None, Format.jsonl)
    job = _job(model, lang, given, explain=True)
    protect_inputs(None, [*paths, job.model_file], SUFFIXES)
    documents = read_documents(paths, encoding, output.fail, annotations=bool(given))
    results = resolve_all(documents, job, on_error=output.fail)
    if mention is not None:
        results = _only(mention, results)
    if as_json:
        output.write(results)
    else:
        report = terminal_report()
        output.write_text(report.explain(d, event) for d in results for event in d.events)
    output.exit()


def _job(model: str | None, lang: str, given: options.Given | None, *, explain: bool) -> Job:
    if model is None and language_code(lang) not in LANGUAGES:
        raise typer.BadParameter(f"choose from {', '.join(LANGUAGES)}.", param_hint="--lang")
    return Job(model, language_code(lang), given.value if given else None, explain)


def _only(mention: str, documents: Iterable[Document]) -> Generator[Document, None, None]:
    found, others = False, list[str]()
    for document in documents:
        if events := [event for event in document.events if _matches(mention, event)]:
            found = True
            yield replace(document, events=events, pronouns=[])
        others += [f"{event.text} ({event.start})" for event in document.events[: 12 - len(others)]]
    if not found:
        hint = f"The first are: {', '.join(others)}." if others else "No event was found."
        raise InputError(f"No event mention matches {mention!r}. {hint}")


def _matches(mention: str, event: Event) -> bool:
    if offset := re.fullmatch(r"(\d{1,12})(:\d+)?", mention):
        return event.start <= int(offset[1]) < event.end
    return mention.casefold().split() == event.text.casefold().split()

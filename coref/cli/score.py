"""`coref score`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from coref.cli import options
from coref.cli.output import Output, protect_inputs
from coref.errors import InputError
from coref.formats import Format, html, read_documents
from coref.formats.records import SUFFIXES
from coref.scoring import Scores, find_mistakes, score_files
from coref.scoring.files import layout, read_gold
from coref.scoring.scores import pair_documents, score_pairs
from factorloom.commands import examples

EXAMPLES = examples(
    "coref score gold.jsonl system.jsonl",
    "coref score gold.tbf system.tbf --json",
    "coref score gold.jsonl system.jsonl --html mistakes.html",
)
_SECTIONS = {
    "Triggers": {
        "trigger": "exact span and type",
        "kbp_plain": "KBP span",
        "kbp_type": "KBP span, type",
        "kbp_realis": "KBP span, realis",
        "kbp_type+realis": "KBP span, type, realis",
    },
    "Coreference": {
        "muc": "MUC",
        "b3": "B-cubed",
        "ceafm": "CEAF-m",
        "ceafe": "CEAF-e",
        "blanc": "BLANC",
    },
    "Pronouns": {"pronoun": "found and resolved"},
}


def score(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The right answers.")],
    system: Annotated[Path, typer.Argument(metavar="SYSTEM", help="The answers to score.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    page: Annotated[
        Path | None,
        typer.Option("--html", metavar="OUT", help="Also write a page that shows each mistake."),
    ] = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Score triggers, chains and pronouns as the official scorers do.

    GOLD and SYSTEM are JSONL, TBF or CoNLL files. Scores are in percent.
    """
    protect_inputs(page, [gold, system], SUFFIXES)
    if page:
        scores = _score_with_page(gold, system, page, encoding)
    else:
        scores = score_files(gold, system, encoding)
    print(json.dumps(scores.to_dict()) if as_json else "\n".join(_table(scores)))


def _score_with_page(gold: Path, system: Path, page: Path, encoding: str | None) -> Scores:
    for path in (gold, system):
        if layout(path, encoding) != "records":
            raise InputError(
                f"--html needs the texts, and {path} has none. Use coref convert first."
            )
    pairs = list(pair_documents(read_gold(gold, encoding), list(read_documents(system, encoding))))
    scores = sum(score_pairs(pairs), Scores({}))
    marked = ((found, find_mistakes(wanted, found)) for wanted, found in pairs)
    Output(page, Format.html, Format.html).write_text(html.write_marked(marked))
    return scores


def _table(scores: Scores) -> Iterator[str]:
    measured = scores.to_dict()["detail"]
    yield f"{'':26}{'precision':>10}{'recall':>10}{'F':>10}"
    for section, labels in _SECTIONS.items():
        if names := [name for name in labels if name in measured]:
            yield section
            for name in names:
                yield f"  {labels[name]:24}" + "".join(f"{value:10.2f}" for value in scores[name])
            if section == "Coreference":
                yield f"  {'AVG-F (MUC, B-cubed, CEAF-e, BLANC)':44}{scores.avg_f:10.2f}"
                yield f"  {'CoNLL F (MUC, B-cubed, CEAF-e)':44}{scores.conll_f:10.2f}"

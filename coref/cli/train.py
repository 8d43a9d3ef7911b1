"""`coref train` and `coref tune`."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from coref.cli import options
from coref.cli.output import Output, protect_inputs
from coref.formats import Format, read_documents
from coref.formats.records import SUFFIXES
from coref.model.config import PARTS, Config, read_config
from factorloom.commands import examples

TRAIN_EXAMPLES = examples(
    "coref train train.jsonl --dev dev.jsonl -o events.model",
    "coref train train.jsonl --config paper --without topics,discourse -o ablated.model",
)
TUNE_EXAMPLES = examples(
    "coref tune train.jsonl --dev dev.jsonl -o best.toml",
    "coref tune train.jsonl --dev dev.jsonl --grid l1=0.001,0.01 --grid false_new=1,3 -o best.toml",
)

Records = Annotated[
    list[Path], typer.Argument(metavar="TRAIN...", help="Annotated records: files, folders or -.")
]
ConfigOption = Annotated[
    str | None,
    typer.Option("--config", metavar="FILE", help="Settings in TOML, or the word paper."),
]
Without = Annotated[
    list[str] | None,
    typer.Option("--without", metavar="PART,...", help=f"Leave out: {', '.join(PARTS)}."),
]
Lang = Annotated[
    str | None, typer.Option("--lang", metavar="en|zh", help='For records that have no "lang".')
]


def train(
    paths: Records,
    out: Annotated[
        Path, typer.Option("-o", "--output", metavar="MODEL", help="The file to write.")
    ],
    dev: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Records to choose the epoch and calibrate on."),
    ] = None,
    config: ConfigOption = None,
    without: Without = None,
    lang: Lang = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Train a model. Its event types are those of the records."""
    import coref

    settings = _settings(config, without, out, [*paths, dev])
    with _progress():
        held_out = read_documents(dev, encoding) if dev else ()
        coref.train(read_documents(paths, encoding), held_out, settings, lang=lang).save(out)


def tune(
    paths: Records,
    dev: Annotated[Path, typer.Option(metavar="FILE", help="Records to score each setting on.")],
    out: options.OutputOption = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B,...", help="Values to try, in every combination; repeatable."
        ),
    ] = None,
    config: ConfigOption = None,
    without: Without = None,
    lang: Lang = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes.  [default: one a core]")
    ] = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Search the costs, k and L1, and write the best settings for `train --config`."""
    import coref

    settings, points = (
        _settings(config, without, out, [*paths, dev]),
        dict(map(_values, grid or [])),
    )
    with _progress():
        records = read_documents(paths, encoding), read_documents(dev, encoding)
        trials = coref.tune(*records, settings, points, lang=lang, workers=workers or -1)
    varied = [name for name in vars(settings) if len({getattr(t.config, name) for t in trials}) > 1]
    lines = [
        f"# trigger F {t.trigger_f:.2f}, AVG-F {t.avg_f:.2f}"
        + "".join(f", {name} {getattr(t.config, name)}" for name in varied)
        + "\n"
        for t in trials
    ]
    Output(out, None, Format.text).write_text(
        [trials[0].config.to_toml(), "\n# Trials on dev:\n", *lines]
    )


def _settings(
    config: str | None, without: list[str] | None, out: Path | None, inputs: list[Any]
) -> Config:
    """Also make sure, before the long work starts, that the output can be written."""
    Output(out, None, Format.text)
    protect_inputs(out, [*inputs, Path(config) if config and config != "paper" else None], SUFFIXES)
    return (read_config(config) if config else Config()).without(",".join(without or []).split(","))


def _values(option: str) -> tuple[str, list[Any]]:
    name, _, values = option.partition("=")
    try:
        return name.strip().lower().replace("-", "_"), json.loads(f"[{values}]")
    except ValueError:
        raise typer.BadParameter(
            f"expected numbers, as in l1=0.001,0.01, not {option!r}."
        ) from None


@contextmanager
def _progress() -> Iterator[None]:
    logger = logging.getLogger("coref")
    level = logger.level
    logger.setLevel(logging.INFO if sys.stderr.isatty() else level)
    try:
        yield
    finally:
        logger.setLevel(level)

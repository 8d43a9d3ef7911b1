"""The `coref` command. Its modules import heavy libraries only inside the commands."""

from coref.cli import convert, resolve, score, train
from coref.errors import InputError
from factorloom.commands import examples, new_app, run

app = new_app(
    "coref",
    "Find the events in a text, and which of their mentions refer to the same event.",
    examples("coref resolve article.txt", "coref resolve --help"),
)
app.command(epilog=resolve.RESOLVE_EXAMPLES)(resolve.resolve)
app.command(epilog=resolve.EXPLAIN_EXAMPLES)(resolve.explain)
app.command(epilog=train.TRAIN_EXAMPLES)(train.train)
app.command(epilog=train.TUNE_EXAMPLES)(train.tune)
app.command(epilog=score.EXAMPLES)(score.score)
app.command(epilog=convert.EXAMPLES)(convert.convert)


def main(arguments: list[str] | None = None) -> None:
    run(app, arguments, InputError)

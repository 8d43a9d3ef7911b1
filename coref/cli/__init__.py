"""The `coref` command. Its modules import heavy libraries only inside the commands."""

import logging
import os
import sys
from typing import Annotated

import typer

from coref.cli import convert, options, resolve, score
from coref.errors import InputError

app = typer.Typer(
    add_completion=False,
    epilog=options.examples("coref resolve article.txt", "coref resolve --help"),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"coref {version('factorloom')}")
        raise typer.Exit


@app.callback()
def coref(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the events in a text, and which of their mentions refer to the same event."""


app.command(epilog=resolve.RESOLVE_EXAMPLES)(resolve.resolve)
app.command(epilog=resolve.EXPLAIN_EXAMPLES)(resolve.explain)
app.command(epilog=score.EXAMPLES)(score.score)
app.command(epilog=convert.EXAMPLES)(convert.convert)


class _Messages(logging.Handler):
    """Prints to the stderr of the moment, which a progress display takes over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"coref: {record.getMessage()}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends with one line on stderr and status 1, never a traceback."""
    handler = _Messages()
    logger = logging.getLogger("coref")
    logger.addHandler(handler)
    try:
        try:
            app(arguments, prog_name="coref")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except InputError as error:
        logger.error("%s", error)
        sys.exit(1)
    except OSError as error:
        logger.error("%s", f"{error.filename}: {error.strerror}." if error.filename else error)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)

"""The `coref` command. Its modules import heavy libraries only inside the commands."""

import logging
import os
import sys
from typing import Annotated

import typer

from coref.errors import InputError

app = typer.Typer(
    add_completion=False,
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


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends with one line on stderr and status 1, never a traceback."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("coref: %(message)s"))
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

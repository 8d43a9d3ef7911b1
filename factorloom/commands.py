"""What the commands have in common: help, the version, messages, and ending without a traceback."""

import atexit
import gc
import logging
import os
import sys
from typing import Annotated

import typer


def examples(*commands: str) -> str:
    """Return a help page's last section. The \\b keeps its lines from being wrapped."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)


def new_app(name: str, summary: str, epilog: str) -> typer.Typer:
    app = typer.Typer(
        name=name,
        add_completion=False,
        epilog=epilog,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(f"{name} {version('factorloom')}")
            raise typer.Exit

    option = typer.Option("--version", callback=print_version, help="Show the version and exit.")

    @app.callback(help=summary)
    def options(version: Annotated[bool, option] = False) -> None:
        pass

    return app


class _Messages(logging.Handler):
    """Prints to the stderr of the moment, which a progress display takes over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"{self.name}: {record.getMessage()}", file=sys.stderr)


def run(app: typer.Typer, arguments: list[str] | None, *expected: type[Exception]) -> None:
    """Run a command. An `expected` error, or the system's, ends with one line and status 1."""
    handler, logger = _Messages(), logging.getLogger(app.info.name)
    handler.name = logger.name
    logger.addHandler(handler)
    # Most objects come from imports and live to the end: searching them for cycles is wasted time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        try:
            app(arguments, prog_name=logger.name)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except expected as error:
        logger.error("%s", error)
        sys.exit(1)
    except OSError as error:
        logger.error("%s", f"{error.filename}: {error.strerror}." if error.filename else error)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)

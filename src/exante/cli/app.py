"""The entry point: gathers the commands, and turns errors into one line."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from exante.cli import advice, audit, logs, serve, simulation
from exante.support.errors import ExanteError
from exante.support.version import __version__

_INTERRUPTED = 130

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (simulation, logs, advice, audit, serve):
    app.add_typer(module.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"exante {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Recommender systems for users who are unsure what they will like."""


def main() -> None:
    # Searching what the imports made for cycles, again and again and at exit, takes a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app()
    except ExanteError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error.strerror or error}"
        )
    except MemoryError as error:
        sys.exit(f"error: out of memory. {error}")
    except SystemExit as stop:
        if stop.code != _INTERRUPTED:
            raise
        # Files are whole by now. A normal exit would wait for threads that are deep in compiled code.
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(_INTERRUPTED)

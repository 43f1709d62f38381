"""The entry point: gathers the commands, and turns errors into one line."""

import os
import sys

import typer

from exante.support.errors import ExanteError

app = typer.Typer(
    help="Recommender systems for users who are unsure what they will like.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except (ExanteError, OSError) as error:
        sys.exit(f"error: {error}")

"""Options that several commands share, and those made from the settings' own definitions."""

import inspect
import itertools
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from exante.world.settings import Experiment, Replication, RingSize, Tastes

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Folder for the results; a new one under results/ if not given.")
]
Threads = Annotated[
    int | None, typer.Option(help="Threads to use; all cores if not given. Results do not depend on it.")
]
Seed = Annotated[int, typer.Option(help="Fixes every draw.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, not on local threads.")
]
Report = Annotated[bool, typer.Option(help="Whether to draw report.html and its figures.")]


def result_folder(out: Path | None, name: str) -> Path:
    """`out`, or the first of results/NAME, results/NAME-2, ... that does not exist."""
    folders = (Path("results", name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return out or next(folder for folder in folders if not folder.exists())


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's `**settings` into an option for each setting, so that each is defined once."""
    signature = inspect.signature(command)
    options = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for group in (RingSize, Replication, Tastes, Experiment):
        for name, field in group.model_fields.items():
            shown = False if field.default is None else str(field.default)
            choices = "|".join(field.annotation.__args__) if isinstance(field.default, str) else None  # type: ignore[union-attr]
            metavar = choices or ("N" if type(field.default) is int else "X")
            option = typer.Option(help=field.description, show_default=shown, metavar=metavar, parser=_value)
            annotation = Annotated[str | None, option]
            options.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    command.__signature__ = signature.replace(parameters=options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    return command


def _value(text: str) -> Any:
    """A number where the text is one. Anything else is left for the setting to refuse, with what it allows."""
    try:
        number = float(text)
    except ValueError:
        return text
    return int(Decimal(text)) if number.is_integer() else number  # so 1e6 counts, and a long seed stays exact

"""The options of every command that reads a log."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exante.support.errors import InputError

if TYPE_CHECKING:
    from exante.data.reading import LogOptions

Ratings = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="RATINGS...", help="Tables of user, item, rating and time, or folders or zips that hold a whole log."
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=NAME,...",
        help="Unusual columns, such as user=kunde,item=sku. With no header, give places: user=1,item=2.",
    ),
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of text files, if not UTF-8.")]


def _files(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


def parse_columns(columns: list[str] | None) -> dict[str, str] | None:
    pairs = [pair.partition("=") for option in columns or [] for pair in option.split(",")]
    for role, equals, _ in pairs:
        if not equals:
            raise InputError(f"--columns takes ROLE=NAME pairs, such as user=kunde,item=sku, not {role!r}")
    return {role.strip(): name.strip() for role, _, name in pairs} or None


def _log_options(
    items: Annotated[list[Path] | None, _files("Items: item, title, genres, tags, year, numeric features.")] = None,
    tags: Annotated[list[Path] | None, _files("Tags, one per row: item, tag.")] = None,
    beliefs: Annotated[list[Path] | None, _files("Stated beliefs: user, item, belief, certainty, time.")] = None,
    choices: Annotated[list[Path] | None, _files("Choice sets: user, occasion, item, chosen, time.")] = None,
    shown: Annotated[list[Path] | None, _files("Logged recommendations: user, item, time, prediction.")] = None,
    columns: Columns = None,
    missing: Annotated[list[str] | None, typer.Option(metavar="CODE", help="A code for a missing number.")] = None,
    scale: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The rating scale, such as 1,5.")] = None,
    date_format: Annotated[str | None, typer.Option(metavar="FORMAT", help="Such as %d/%m/%Y.")] = None,
    encoding: Encoding = None,
    set_aside: Annotated[Path | None, _files("Write bad rows here and go on, instead of stopping.")] = None,
) -> "LogOptions":
    try:
        ends = None if scale is None else [float(end) for end in scale.split(",")]
    except ValueError:
        raise InputError(f"--scale takes the lowest and highest rating, such as 1,5, not {scale!r}") from None
    return {
        "items": items,
        "tags": tags,
        "beliefs": beliefs,
        "choices": choices,
        "shown": shown,
        "columns": parse_columns(columns),
        "missing": missing,
        "scale": ends,
        "date_format": date_format,
        "encoding": encoding,
        "set_aside": set_aside,
    }


def reads_a_log(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options above. It receives them as one dictionary, in its first parameter."""
    shared = inspect.signature(_log_options).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        options = _log_options(**{name: arguments.pop(name) for name in shared})
        command(options, **arguments)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options


def check_output(out: Path | None, *inputs: object) -> None:
    """Refuses a table's destination that is unusable or an input. `inputs` are paths, lists of them and settings."""
    from exante.data.sources import File, tables_in
    from exante.data.writing import check_destination

    if out is None:
        return
    check_destination(out)
    given = [path for group in inputs for path in (group if isinstance(group, list) else [group])]
    for path in (path for path in given if isinstance(path, Path) and path.exists() and out.exists()):
        files = tables_in(path, "ratings") if path.is_dir() else [("", File(path))]
        if any(isinstance(file, File) and out.samefile(file.path) for _, file in files):
            raise InputError(f"{out} is one of this command's inputs; write to another file")

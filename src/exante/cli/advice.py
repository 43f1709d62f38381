"""The commands that ask a fitted model: recommend, predict and ask."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from exante.cli.log_options import Columns, Encoding, check_output, parse_columns
from exante.cli.printing import print_table, remark

if TYPE_CHECKING:
    import polars as pl

    from exante.api.model import Model

commands = typer.Typer()

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `exante fit` wrote.")]
Top = Annotated[int, typer.Option(min=1, help="Items per user.")]
Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a .csv, .tsv, .parquet or .xlsx file instead of printing.")
]
OwnRatings = Annotated[
    Path | None,
    typer.Option("--ratings", metavar="FILE", help="A table of item and rating: a new user's, or more of --user's."),
]


@commands.command()
def recommend(
    file: ModelFile,
    user: Annotated[list[str] | None, typer.Option(metavar="ID", help="The default is every user.")] = None,
    top: Top = 10,
    by: Annotated[
        Literal["gain", "rating", "choice"] | None,
        typer.Option(help="The default is gain, or choice where the log had no ratings."),
    ] = None,
    out: Out = None,
    warnings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here what each user is likely to take and overrates.")
    ] = None,
    ratings: OwnRatings = None,
    crowding: Annotated[float, typer.Option(help="A price, in rating units, on the share of users at an item.")] = 0,
    narrowness: Annotated[float, typer.Option(help="A price, in rating units, on nearness to her history.")] = 0,
    horizon: Annotated[float | None, typer.Option(help="Choices within which an item counts as taken anyway.")] = None,
    trust: Annotated[float | None, typer.Option(help="How far a prediction moves her belief, from 0 to 1.")] = None,
    attention: Annotated[float | None, typer.Option(help="The chance that she considers a shown item.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="DATE", help="When users will choose, if not straight away. Or epoch time.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """List what each user would gain most from being shown."""
    from exante.api.model import load
    from exante.data.writing import check_destination, write_table

    check_output(out, file, ratings)
    check_output(warnings, file, ratings)
    if out and warnings and out.resolve() == warnings.resolve():
        raise typer.BadParameter("it must differ from --out", param_hint="--warnings")
    model, own = load(file), _history(ratings, columns, encoding)
    if out:
        check_destination(out, (1 if ratings else len(user or model.users)) * min(top, len(model.items)))
    prices = {"crowding": crowding, "narrowness": narrowness, "trust": trust, "attention": attention}
    asked: dict[str, Any] = {"ratings": own, "horizon": horizon, "at": at}
    _deliver(model.recommend(user, top, by, **asked, **prices), out)  # type: ignore[arg-type]
    if warnings:
        write_table(model.warnings(user, top, **asked), warnings)
    elif not out and model.scale and len(overrated := model.warnings(user, top, **asked)):
        print("\nWarnings: likely to be taken, and overrated")
        _deliver(overrated, None)
    _mark_uncalibrated(model)


@commands.command()
def predict(
    file: ModelFile,
    pairs: Annotated[Path, typer.Argument(metavar="PAIRS", help="A table of user and item.")],
    out: Out = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """Predict each pair's rating, 90% interval and user's belief."""
    from exante.api.model import load

    check_output(out, file, pairs)
    model = load(file)
    table = model.predict(pairs, columns=parse_columns(columns), encoding=encoding)
    _deliver(table, out)
    for role, known in (("user", model.users), ("item", model.items)):
        if len(new := table[role].filter(~table[role].is_in(known))):
            remark(f"Pairs whose {role} is new to the model, and taken as typical: {len(new):,}, such as {new[0]!r}.")
    _mark_uncalibrated(model)


@commands.command()
def ask(
    file: ModelFile,
    user: Annotated[str | None, typer.Option(metavar="ID", help="The user to ask.")] = None,
    top: Top = 10,
    out: Out = None,
    ratings: OwnRatings = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """List the items most worth asking a user's belief about."""
    from exante.api.model import load

    if user is None and ratings is None:
        raise typer.BadParameter("name a user, or give a new user's --ratings", param_hint="--user")
    check_output(out, file, ratings)
    model = load(file)
    _deliver(model.ask(user, top, ratings=_history(ratings, columns, encoding)), out)
    _mark_uncalibrated(model)


def _history(ratings: Path | None, columns: list[str] | None, encoding: str | None) -> "pl.DataFrame | None":
    from exante.data.reading import read_history

    return read_history(ratings, columns=parse_columns(columns), encoding=encoding) if ratings else None


def _deliver(table: "pl.DataFrame", out: Path | None) -> None:
    from exante.data.writing import write_table

    if out:
        write_table(table, out)
        remark(f"Wrote {len(table):,} rows to {out}.")
    else:
        # On a screen, a remark says once what the `calibrated` column says in every row.
        filled = table.select(column.name for column in table if column.count() and column.name != "calibrated")
        print_table((filled if len(table) else table).columns, filled.iter_rows())


def _mark_uncalibrated(model: "Model") -> None:
    if model.scale and not model.calibrated:
        remark("Beliefs are not calibrated: they are inferred from ratings and choices, for want of stated ones.")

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
    model: ModelFile,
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
        float | None, typer.Option(metavar="SECONDS", help="When users will choose, since 1970, if not straight away.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """List what each user would gain most from being shown."""
    from exante.api.model import load
    from exante.data.writing import write_table

    check_output(out, model, ratings)
    check_output(warnings, model, ratings)
    if out and warnings and out.resolve() == warnings.resolve():
        raise typer.BadParameter("it must differ from --out", param_hint="--warnings")
    fitted, own = load(model), _history(ratings, columns, encoding)
    prices = {"crowding": crowding, "narrowness": narrowness, "trust": trust, "attention": attention}
    asked: dict[str, Any] = {"ratings": own, "horizon": horizon, "at": at}
    _deliver(fitted.recommend(user, top, by, **asked, **prices), out)  # type: ignore[arg-type]
    if warnings:
        write_table(fitted.warnings(user, top, **asked), warnings)
    elif not out and fitted.fitted.scale and len(overrated := fitted.warnings(user, top, **asked)):
        print("\nWarnings: likely to be taken, and overrated")
        _deliver(overrated, None)
    _mark_uncalibrated(fitted)


@commands.command()
def predict(
    model: ModelFile,
    pairs: Annotated[Path, typer.Argument(metavar="PAIRS", help="A table of user and item.")],
    out: Out = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """Predict the rating, its 90% interval and the user's own expectation for each pair."""
    from exante.api.model import load

    check_output(out, model, pairs)
    fitted = load(model)
    table = fitted.predict(pairs, columns=parse_columns(columns), encoding=encoding)
    _deliver(table, out)
    for role, known in (("user", fitted.fitted.users), ("item", fitted.fitted.items)):
        if len(new := table[role].filter(~table[role].is_in(known))):
            remark(f"Pairs whose {role} is new to the model, and taken as typical: {len(new):,}, such as {new[0]!r}.")
    _mark_uncalibrated(fitted)


@commands.command()
def ask(
    model: ModelFile,
    user: Annotated[str | None, typer.Option(metavar="ID", help="The user to ask.")] = None,
    top: Top = 10,
    out: Out = None,
    ratings: OwnRatings = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """List the items whose stated belief would most improve a user's recommendations."""
    from exante.api.model import load

    if user is None and ratings is None:
        raise typer.BadParameter("name a user, or give a new user's --ratings", param_hint="--user")
    check_output(out, model, ratings)
    fitted = load(model)
    _deliver(fitted.ask(user, top, ratings=_history(ratings, columns, encoding)), out)
    _mark_uncalibrated(fitted)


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
    if model.fitted.scale and not model.fitted.calibrated:
        remark("Beliefs are not calibrated: they are inferred from ratings and choices, for want of stated ones.")

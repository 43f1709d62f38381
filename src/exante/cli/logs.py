"""The commands that start from logs: fit, evaluate and data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import exante
from exante.cli.log_options import Ratings, check_output, reads_a_log
from exante.cli.options import Seed, Threads
from exante.cli.printing import print_table, remark

if TYPE_CHECKING:
    from exante.data.reading import LogOptions

commands = typer.Typer()


@commands.command()
@reads_a_log
def fit(
    options: "LogOptions",
    ratings: Ratings = None,
    *,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Fit the rating, belief and choice models to a log."""
    from exante.models.store import check_model_destination

    check_model_destination(out)
    model = exante.fit(ratings, seed=seed, threads=threads, **options)
    model.save(out)
    print(*model.summary(), sep="\n")
    remark(f"Wrote {out}.")


@commands.command()
@reads_a_log
def evaluate(
    options: "LogOptions",
    ratings: Ratings = None,
    at: Annotated[str | None, typer.Option(metavar="DATE", help="Split everyone at this date or epoch time.")] = None,
    test_share: Annotated[float, typer.Option(help="Otherwise, the share of each user's events to test on.")] = 0.2,
    top: Annotated[int, typer.Option(min=1, help="The length of the lists.")] = 10,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the table to this file.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Test the models on later events, beside simple baselines."""
    from exante.data.writing import write_table

    check_output(out, ratings, *options.values())
    result = exante.evaluate(ratings, at=at, test_share=test_share, n=top, seed=seed, threads=threads, **options)
    print_table(result.table.columns, result.table.iter_rows())
    print("", *result.notes, sep="\n")
    if out:
        write_table(result.table, out)


@commands.command()
def data(
    name: Annotated[
        str, typer.Argument(help="ml-latest-small, ml-100k, ml-1m, ml-10m, ml-20m, ml-25m, ml-32m or ml-beliefs.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The data set becomes a folder in here.")] = Path(),
    mirror: Annotated[str | None, typer.Option(metavar="URL", help="Fetch from here instead of GroupLens.")] = None,
) -> None:
    """Download a MovieLens data set, and show its licence."""
    from exante.data.downloads import GROUPLENS, download

    fetched = download(name, out, mirror or GROUPLENS)
    print(f"{name} belongs to GroupLens. Its terms of use:\n\n{fetched.licence}\n")
    print(f"It is in {fetched.folder}. Next: exante fit {fetched.folder} --out {name}.model")

"""The command that audits recommenders on a real log."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exante
from exante.cli.log_options import reads_a_log
from exante.cli.options import Out, Report, Seed, Threads, result_folder
from exante.cli.printing import print_summary, print_table, remark
from exante.world.settings import Experiment

if TYPE_CHECKING:
    from exante.data.reading import LogOptions

commands = typer.Typer()


def _setting(name: str) -> Any:
    field = Experiment.model_fields[name]
    return typer.Option(help=field.description, show_default=False if field.default is None else str(field.default))


@commands.command()
@reads_a_log
def audit(
    options: "LogOptions",
    source: Annotated[list[Path], typer.Argument(metavar="RATINGS...|MODEL", help="A log, or a saved model.")],
    recommender: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            show_default="none,popular,by-rating,by-gain",
            help="Also implicit-als, lenskit, any of `exante simulate`, and module:Class, with commas between.",
        ),
    ] = None,
    out: Out = None,
    observed_only: Annotated[
        bool, typer.Option("--observed-only", help="Only describe the log itself, and simulate nothing.")
    ] = False,
    users: Annotated[int | None, typer.Option(help="Real users in each population.", show_default="25")] = None,
    populations: Annotated[int | None, typer.Option(help="More give narrower intervals.", show_default="12")] = None,
    periods: Annotated[int | None, _setting("periods")] = None,
    slate: Annotated[int | None, _setting("slate")] = None,
    every: Annotated[int | None, _setting("every")] = None,
    attention: Annotated[float | None, _setting("attention")] = None,
    disclosure: Annotated[str | None, _setting("disclosure")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    report: Report = True,
) -> None:
    """Simulate what recommenders, or none, do to your own users."""
    from exante.api.audit import DEFAULT_RECOMMENDERS

    folder, names = result_folder(out, "audit"), ",".join(recommender or DEFAULT_RECOMMENDERS)
    sizes: dict[str, Any] = {"users": users, "populations": populations, "periods": periods, "seed": seed}
    showing: dict[str, Any] = {"slate": slate, "every": every, "attention": attention, "disclosure": disclosure}
    found = exante.audit(
        source, names, out=folder, observed_only=observed_only, threads=threads, **options, **sizes, **showing
    )
    if found.run is not None:
        print_summary(found.run)
    table = found.observed if observed_only else found.trust
    if table is not None:
        print(end="" if observed_only else "\nUnaided simulated users against held-out real ones:\n")
        print_table(table.columns, table.iter_rows())
    remark(f"Report: {found.report()}" if report else f"Results: {folder}")

"""The commands that simulate: paper, simulate, run, report and check."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exante
from exante.cli.options import Out, Report, Scheduler, Threads, result_folder, with_settings
from exante.cli.printing import print_summary, print_table, remark, with_margin

if TYPE_CHECKING:
    from exante.api.run import Run

commands = typer.Typer()


@commands.command()
def paper(
    out: Out = None,
    edition: Annotated[int, typer.Option(metavar="2019|2020", help="The paper, or its successor.")] = 2019,
    seed: Annotated[int | None, typer.Option(help="Fixes every draw; 0 if not given.")] = None,
    populations: Annotated[int | None, typer.Option(help="More or fewer populations than the paper's.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    print_study: Annotated[
        bool, typer.Option("--print-study", help="Only print the study file, to start from.")
    ] = False,
) -> None:
    """Run the paper's whole grid, and test its claims."""
    from exante.studies.files import paper_study

    if print_study:
        typer.echo(paper_study(edition).read_bytes(), nl=False)
        return
    folder = result_folder(out, f"paper-{edition}")
    run = exante.paper(edition, folder, seed=seed, populations=populations, threads=threads, scheduler=scheduler)
    if edition == 2019:
        from exante.studies.papers.paper_2019 import table_one

        rows = [
            (row["metric"], row["recommender"], with_margin(row), _printed(row["printed"])) for row in table_one(run)
        ]
        print_table(["Table 1", "regime", "this run (95%)", "printed"], rows)
        print('The paper prints same_period_match as "homogeneity". The report says where and why the columns differ.')
    else:
        print_summary(run)
    _finish(run, folder, report=True)


@commands.command()
@with_settings
def simulate(
    recommender: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            show_default="none,partial,omniscient",
            help="Any of none, partial, omniscient, random, popular, collaborative, ex-post, ex-post-beliefs, ex-ante, "
            "balanced and module:Class, with commas between. Options go as in 'ex-ante(priors=learned)'.",
        ),
    ] = None,
    out: Out = None,
    threads: Threads = None,
    keep: Annotated[str, typer.Option(metavar="users,paths", help="Also save a row per user, or per choice.")] = "",
    logs: Annotated[bool, typer.Option("--logs", help="Also write one population as logs that `fit` reads.")] = False,
    report: Report = True,
    **settings: Any,
) -> None:
    """Run one world under several recommenders."""
    folder = result_folder(out, "simulate")
    names = ",".join(recommender or ["none,partial,omniscient"])
    run = exante.simulate(None, names, keep=keep.replace(",", " ").split(), out=folder, threads=threads, **settings)
    print_summary(run)
    if logs:
        run.export_logs(folder / "logs", overwrite=True)
        remark(f"Logs of the first population under {run.recommenders[0]}: {folder / 'logs'}")
    _finish(run, folder, report)


@commands.command("run")
def run_file(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="Settings, of which any may be a list.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder for the results; results/STUDY if not given.")
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    report: Report = True,
) -> None:
    """Run a grid from a study file, or resume it."""
    folder = out or Path("results", study.stem)
    run = exante.run(study, folder, threads=threads, scheduler=scheduler)
    print_summary(run)
    _finish(run, folder, report)


@commands.command("report")
def redraw(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    metric: Annotated[list[str] | None, typer.Option(help="A metric to draw. Repeat for several.")] = None,
    against: Annotated[list[str] | None, typer.Option(help="A setting to draw it against. Repeat for several.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The page; DIR/report.html if not given.")] = None,
) -> None:
    """Redraw the report and figures from saved results."""
    page = exante.load_run(folder).report(out, figures=folder / "figures", metrics=metric or (), against=against or ())
    remark(f"Report: {page}\nFigures: {folder / 'figures'}")


@commands.command()
def check(recommender: Annotated[str, typer.Argument(metavar="MODULE:CLASS", help="Your recommender.")]) -> None:
    """Check that a recommender keeps to the plug-in protocol."""
    for passed in exante.check(recommender):
        print(f"ok  {passed}")


def _printed(value: float | None) -> str | None:
    return None if value is None else f"{value:g}"


def _finish(run: "Run", folder: Path, report: bool) -> None:
    remark(f"Report: {run.report()}" if report else f"Results: {folder}")

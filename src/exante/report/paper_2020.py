"""The report on the 2020 paper."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from exante.metrics.intervals import mean_intervals
from exante.report.charts import Looks, draw_lines, house_style, looks, metrics_against, panels
from exante.report.comparison import MAIN_METRICS, levels, shared_context
from exante.report.page import write_page
from exante.studies.papers import paper_2020
from exante.studies.papers.claims import correlation
from exante.studies.results import Results


def write_report(results: Results, sides: Mapping[str, Results], target: Path, figure_folder: Path | None) -> None:
    styles = looks(results.recommenders)
    with house_style():
        figures = {
            f"by-{name}": metrics_against(results.summary(name), name, MAIN_METRICS, styles)
            for name in ("rho", "risk_aversion", "common_weight")
        }
        figures |= {"steps": _steps(results, styles), "correlation": _correlation(results, styles)}
        context = {"claims": paper_2020.claims(results), "levels": levels(results)}
        write_page(target, "paper_2020.html", figures, figure_folder, **shared_context(results), **context)


def _steps(results: Results, styles: Looks) -> Figure:
    groups = ["correlated", "recommender", "period"]
    rows = results.period_replicates("rho").with_columns(correlated=pl.col("rho") > 0)
    table = mean_intervals(rows.group_by(*groups, "population").agg(value=pl.col("step_distance").mean()), groups)
    figure, axes = panels(2, styles)
    for panel, correlated, label in zip(axes, (False, True), ("at rho 0", "above rho 0"), strict=True):
        draw_lines(panel, table.filter(correlated=correlated), "period", f"Step distance {label}", styles)
        panel.set_ylim(0, 1.1 * table.select(pl.max("mean")).item())
    return figure


def _correlation(results: Results, styles: Looks) -> Figure:
    rows = pl.concat(
        pl.DataFrame({"recommender": name, "risk_aversion": at, "value": correlation(results, name, risk_aversion=at)})
        for name in results.recommenders
        for at in results.settings["risk_aversion"]
    )
    figure, (axes,) = panels(1, styles)
    draw_lines(axes, mean_intervals(rows, ["recommender", "risk_aversion"]), "risk_aversion", "Correlation", styles)
    return figure

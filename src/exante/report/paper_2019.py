"""The report on the 2019 paper."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from exante.metrics.intervals import mean_intervals
from exante.report.charts import Looks, draw_lines, house_style, looks, metrics_against, panels
from exante.report.comparison import shared_context
from exante.report.page import write_page
from exante.studies.papers import paper_2019
from exante.studies.results import Results


def write_report(results: Results, sides: Mapping[str, Results], target: Path, figure_folder: Path | None) -> None:
    styles, by_period, walked = looks(results.recommenders), results.by_period(), sides["paths"]
    at = {name: values[0] for name, values in walked.settings.items()}
    with house_style():
        figures = {
            "figure-1": metrics_against(by_period, "period", ["local_share"], styles),
            "figure-2": metrics_against(results.summary("beta"), "beta", ["welfare", "homogeneity"], styles),
            "figure-3": metrics_against(by_period, "period", ["compliance"], {"partial": styles["partial"]}),
            "figure-4": _welfare_by_diversity(results, styles),
            "paths": _paths(walked, at["items"], at["periods"]),
        }
        write_page(
            target,
            "paper_2019.html",
            figures,
            figure_folder,
            **shared_context(results),
            table=paper_2019.table_one(results),
            claims=paper_2019.claims(results, sides),
            example=paper_2019.example(),
            walkers=at,
        )


def _welfare_by_diversity(results: Results, styles: Looks) -> Figure:
    users = results.users("none")
    figure, (axes,) = panels(1)
    diversity, welfare = users["diversity"].to_numpy(), users["welfare"].to_numpy()
    widest, (low, high) = diversity.max(), np.quantile(welfare, [0.002, 0.998])
    counts, *_ = np.histogram2d(diversity, welfare, 48, [(0, widest), (low, high)])
    extent = (0, widest, low, high)
    axes.imshow(counts.T**0.4, "Blues", origin="lower", extent=extent, aspect="auto", interpolation="none")

    tenth = pl.Series(np.searchsorted(np.quantile(diversity, np.arange(1, 10) / 10), diversity))
    means = users.group_by("population", tenth=tenth).agg(pl.col("welfare", "diversity").mean())
    means = means.with_columns(pl.col("diversity").mean().over("tenth"), recommender=pl.lit("none"))
    table = mean_intervals(means, ["diversity", "recommender"], "welfare")
    draw_lines(axes, table, "diversity", "Welfare", {"none": {**styles["none"], "color": "#B3261E"}})
    return figure


def _paths(results: Results, items: int, periods: int) -> Figure:
    paths = results.paths()
    users = looks([f"user {user + 1}" for user in paths["user"].unique()])
    figure, axes = panels(len(results.recommenders), users)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 120))
    for panel, regime in zip(axes, results.recommenders, strict=True):
        for radius in (0.27, 1.05):
            panel.plot(radius * circle.real, radius * circle.imag, color="#bbbbbb", linewidth=0.8)
        for user, look in enumerate(users.values()):
            angles = np.unwrap(2 * np.pi * paths.filter(recommender=regime, user=user)["item"].to_numpy() / items)
            time = np.linspace(0, 1, 16 * (periods - 1) + 1)
            line = (0.3 + 0.7 * time) * np.exp(1j * np.interp(time, time[::16], angles))
            panel.plot(line.real, line.imag, color=look["color"], linewidth=0.5, alpha=0.45)
            panel.plot(line.real[::16], line.imag[::16], linestyle="none", markersize=3, **look)  # type: ignore[arg-type]
        box = panel.get_position()
        panel.set_position((box.x0 - 0.05, 0.01, box.width + 0.05, box.y1))
        panel.set(aspect="equal", xlim=(-1.07, 1.07), ylim=(-1.07, 1.07))
        panel.set_axis_off()
        panel.text(0, 0, regime, ha="center", va="center", fontsize=7.5)
    return figure

"""The house style, and the few kinds of chart that reports are made of."""

import itertools
import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "text.parse_math": False,  # names from users stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "exante",
}

_REGIME_COLOURS = {"none": "#555555", "partial": "#E69F00", "omniscient": "#0072B2"}
_COLOURS = ("#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#882255", "#999933", "#332288", "#44AA99")
_MARKERS = "osD^vPX<>"

_PANEL = (3.25, 2.5)
_LEFT, _RIGHT, _BELOW, _ABOVE, _LEGEND_ROW = 0.7, 0.15, 0.5, 0.12, 0.2
"""Inches round each panel. A fixed layout is drawn once, where an automatic one is drawn twice."""

_CHARACTERS_ACROSS = 36

Looks = Mapping[str, Mapping[str, str]]


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


def looks(names: Sequence[str]) -> Looks:
    """A colour and a marker for each name, so that lines differ in grey and to colour-blind readers too."""
    colours = itertools.cycle(_COLOURS)
    return {
        name: {"color": _REGIME_COLOURS.get(name) or next(colours), "marker": marker}
        for name, marker in zip(names, itertools.cycle(_MARKERS))
    }


def panels(count: int, legend: Looks | None = None, columns: int = 3, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in rows, under a legend."""
    columns = min(columns, count)
    rows, (width, height) = math.ceil(count / columns), _PANEL
    total = max(width * columns, 4.2)
    per_row = max(int(total / (0.55 + 0.07 * max(map(len, legend or [""])))), 1)
    tall = height * rows + _LEGEND_ROW * (math.ceil(len(legend) / per_row) + 0.5 if legend else 0)
    figure, width = Figure((total, tall)), total / columns
    axes = []
    for row, column in (divmod(index, columns) for index in range(count)):
        corner = (column * width + _LEFT) / total, ((rows - 1 - row) * height + _BELOW) / tall
        size = (width - _LEFT - _RIGHT) / total, (height - _BELOW - _ABOVE) / tall
        axes.append(figure.add_axes((*corner, *size), **options))
    if legend:
        handles = [Line2D([], [], **look) for look in legend.values()]  # type: ignore[arg-type]
        figure.legend(handles, list(legend), loc="upper center", ncols=per_row, borderaxespad=0, columnspacing=1.2)
    return figure, axes


def words(name: str) -> str:
    """A metric or a setting as an axis label."""
    return textwrap.fill(name.replace("_", " ").capitalize(), 34)


def draw_lines(axes: Axes, table: pl.DataFrame, x: str, y_label: str, styles: Looks) -> None:
    """`mean` against `x` for each recommender in `styles`, with its interval from `low` to `high`."""
    if table[x].dtype.is_numeric() and table[x].is_finite().all(ignore_nulls=False):
        _draw_bands(axes, table.sort(x), x, styles)
    else:
        _draw_categories(axes, table.with_columns(pl.col(x).cast(pl.String).fill_null("not given")), x, styles)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
    axes.set(xlabel=words(x), ylabel=y_label)


def _series(table: pl.DataFrame, x: str, styles: Looks) -> Iterator[tuple[Any, ...]]:
    """For each recommender that has any: its look, then `x`, `mean`, `low` and `high`."""
    for name, look in styles.items():
        if len(rows := table.filter(pl.col("mean").is_not_null(), recommender=name)):
            yield look, *(rows[column].to_numpy() for column in (x, "mean", "low", "high"))


def _draw_bands(axes: Axes, table: pl.DataFrame, x: str, styles: Looks) -> None:
    for look, at, mean, low, high in _series(table, x, styles):
        axes.plot(at, mean, markevery=max(len(at) // 7, 1), **look)
        axes.fill_between(at, low, high, color=look["color"], alpha=0.2, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=table[x].dtype.is_integer(), steps=[1, 2, 5, 10]))


def _draw_categories(axes: Axes, table: pl.DataFrame, x: str, styles: Looks) -> None:
    """Points side by side, since nothing lies between two categories."""
    labels = table[x].unique(maintain_order=True).to_list()
    for number, (look, at, mean, low, high) in enumerate(_series(table, x, styles)):
        places = np.array([labels.index(label) for label in at]) + 0.7 * ((number + 0.5) / len(styles) - 0.5)
        axes.errorbar(places, mean, (high - low) / 2, linestyle="none", elinewidth=1, **look)
    width = max(_CHARACTERS_ACROSS // len(labels), 4)
    axes.set_xticks(
        range(len(labels)), [label if len(label) <= width else label.partition("(")[0][:width] for label in labels]
    )
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.grid(False, axis="x")


def metrics_against(table: pl.DataFrame, x: str, metrics: Sequence[str], styles: Looks) -> Figure:
    """A panel for each metric of a tidy table with the columns `x`, `recommender`, `metric`, `mean`, `low`, `high`."""
    table = table.filter(pl.col("metric").is_in(list(metrics)), pl.col("mean").is_not_null())
    shown = [metric for metric in metrics if metric in table["metric"]]
    present = set(table["recommender"])
    styles = {name: look for name, look in styles.items() if name in present}
    figure, axes = panels(max(len(shown), 1), styles)
    for panel, metric in zip(axes, shown, strict=False):
        draw_lines(panel, table.filter(metric=metric), x, words(metric), styles)
    return figure


def draw_point(axes: Axes, x: Mapping[str, Any], y: Mapping[str, Any], look: Mapping[str, str]) -> None:
    """One point from two rows with `mean`, `low` and `high`, and a bar for each interval."""
    if x["mean"] is not None and y["mean"] is not None:
        x_error, y_error = (None if each["high"] is None else each["high"] - each["mean"] for each in (x, y))
        axes.errorbar(x["mean"], y["mean"], y_error, x_error, elinewidth=0.8, markersize=6, **look)  # type: ignore[arg-type]

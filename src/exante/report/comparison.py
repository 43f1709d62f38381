"""The report on any comparison of recommenders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from exante.metrics.intervals import mean_intervals
from exante.metrics.names import METRICS
from exante.report.charts import Looks, draw_lines, draw_point, house_style, looks, metrics_against, panels, words
from exante.report.page import write_page
from exante.studies.results import Results
from exante.support.errors import unknown

MAIN_METRICS = ("welfare", "diversity", "homogeneity")
_TRADE_OFF = (
    "Higher is better for users. On the left, lower homogeneity means that users are less alike. On the right, higher "
    "diversity means that each ranges more widely."
)
_TIME_METRICS = ("welfare", "diversity", "homogeneity", "local_share", "compliance", "changed_share")


def write_comparison(
    results: Results,
    sides: Mapping[str, Results],
    target: Path,
    figure_folder: Path | None,
    metrics: Sequence[str] = (),
    against: Sequence[str] = (),
) -> None:
    """`sides` may hold the studies `frontier` and `questions`. `against` are settings, or recommenders' options."""
    for metric in metrics:
        if metric not in METRICS:
            raise unknown("metric", metric, METRICS)
    names, styles = results.recommenders, looks(results.recommenders)
    baseline = "none" if "none" in names else names[0]
    swept = list(against or [*results.about["swept"], *_swept_options(results)])
    asked = sides.get("questions", results)
    with house_style():
        figures = {f"by-{name}": _sweep(results, name, metrics or MAIN_METRICS, styles) for name in swept}
        if max(results.settings["periods"]) > 1:
            figures["periods"] = metrics_against(results.by_period(), "period", metrics or _TIME_METRICS, styles)
        if len(names) > 1 or "frontier" in sides:
            figures["frontier"] = frontier(results, sides.get("frontier"), styles)
        if "questions" in asked.about["swept"]:
            figures["questions"] = _questions(asked, styles)
        write_page(
            target,
            "comparison.html",
            figures,
            figure_folder,
            **shared_context(results),
            levels=levels(results),
            baseline=baseline,
            differences={name: by_metric(results.compare(name, baseline)) for name in names if name != baseline},
            swept=swept,
            priced="frontier" in sides,
            traced="frontier" in sides or bool(_swept_options(results)),
        )


def shared_context(results: Results) -> dict[str, Any]:
    return {
        "title": results.about["title"],
        "about": results.about,
        "settings": results.settings,
        "TRADE_OFF": _TRADE_OFF,
    }


def by_metric(table: pl.DataFrame) -> dict[str, dict[str, Any]]:
    return {row["metric"]: row for row in table.to_dicts()}


def levels(results: Results) -> dict[str, dict[str, dict[str, Any]]]:
    """Each recommender's pooled rows, by metric."""
    summary = results.summary()
    return {name: by_metric(summary.filter(recommender=name)) for name in results.recommenders}


def frontier(results: Results, traced: Results | None, styles: Looks) -> Figure:
    """Each recommender as a point, and a line through the variants of any that has several."""
    figure, axes = panels(2, styles)
    points = levels(results)
    curves = _families(results) + (_families(traced) if traced else [])
    for panel, x in zip(axes, ("homogeneity", "diversity"), strict=True):
        for family, curve in curves:
            colour = styles.get(family, {"color": "#999999"})["color"]
            panel.plot(*([each[axis]["mean"] for each in curve] for axis in (x, "welfare")), ".-", color=colour, lw=1)
        for name, rows in points.items():
            draw_point(panel, rows[x], rows["welfare"], styles[name])
        panel.set(xlabel=words(x), ylabel="Welfare")
        panel.locator_params(nbins=5)
    return figure


def _families(results: Results) -> list[tuple[str, list[Any]]]:
    points = levels(results)
    found: dict[str, list[Any]] = {}
    for each in results.about["recommenders"]:
        if any(isinstance(value, int | float) for value in each["options"].values()):
            found.setdefault(each["family"], []).append(points[each["name"]])
    return [(family, curve) for family, curve in found.items() if len(curve) > 1]


def _swept_options(results: Results) -> list[str]:
    values: dict[tuple[str, str], set[str]] = {}
    for each in results.about["recommenders"]:
        for option, value in each["options"].items():
            values.setdefault((each["family"], option), set()).add(repr(value))
    return list(dict.fromkeys(option for (_, option), seen in values.items() if len(seen) > 1))


def _sweep(results: Results, name: str, metrics: Sequence[str], styles: Looks) -> Figure:
    if name in results.settings or name not in _swept_options(results):
        return metrics_against(results.summary(by=name), name, metrics, styles)
    variants = [each for each in results.about["recommenders"] if name in each["options"]]
    others = [[f"{key}={value}" for key, value in each["options"].items() if key != name] for each in variants]
    labels = pl.DataFrame(
        {
            "variant": [each["name"] for each in variants],
            "recommender": [" ".join([each["family"], *rest]) for each, rest in zip(variants, others, strict=True)],
            name: [each["options"][name] for each in variants],
        },
        strict=False,
    )
    table = labels.join(results.summary(), left_on="variant", right_on="recommender", maintain_order="left")
    return metrics_against(table, name, metrics, looks(labels["recommender"].unique(maintain_order=True).to_list()))


def _questions(results: Results, styles: Looks) -> Figure:
    welfare = pl.col("welfare")
    gains = results.replicates("questions").with_columns(
        gain=welfare - welfare.sort_by("questions").first().over("recommender", "population")
    )
    styles = {name: styles[name] for name in results.recommenders}
    figure, axes = panels(2, styles)
    for panel, column, label in zip(axes, ("welfare", "gain"), ("Welfare", "Gain from the answers"), strict=True):
        draw_lines(panel, mean_intervals(gains, ["questions", "recommender"], column), "questions", label, styles)
    return figure

"""The report on an audit, for a reader who decides what to ship."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from exante.metrics.intervals import mean_intervals
from exante.report.charts import Looks, draw_lines, house_style, looks, metrics_against, panels
from exante.report.comparison import MAIN_METRICS, by_metric, frontier, levels, shared_context
from exante.report.page import write_page
from exante.studies.audit.assumptions import AS_AUDITED, FLATTERY
from exante.studies.audit.findings import Findings
from exante.studies.audit.trust import GAP_TO_CLOSE, RATING_TOLERANCE
from exante.studies.results import Results

_TIME_METRICS = ("welfare", "diversity", "homogeneity", "step_distance", "local_share", "compliance")
_GAIN_LABELS = ("Change in mean rating", "Change in diversity", "Change in homogeneity")


def write_audit(results: Results | None, findings: Findings, target: Path, figure_folder: Path | None) -> None:
    context = {"title": "What the log shows", "about": None, **findings}
    with house_style():
        figures = {"observed": _observed(findings["observed"])} if findings["observed"] else {}
        if results is not None:
            styles = looks(results.recommenders)
            context |= _comparison(results) | _rankings(findings["assumptions"])
            figures["gains"] = _gains(context["less_none"], context["contenders"], styles)
            figures["frontier"] = frontier(results, None, styles)
            if max(results.settings["periods"]) > 1:
                figures["periods"] = metrics_against(results.by_period(), "period", _TIME_METRICS, styles)
            if findings["assumptions"]:
                figures["assumptions"] = _assumptions(context["rankings"], styles)
        write_page(target, "audit.html", figures, figure_folder, **context)


def _comparison(results: Results) -> dict[str, Any]:
    names = results.recommenders
    ceilings = [each["name"] for each in results.about["recommenders"] if each["knows"]]
    less_none, less_omniscient = (
        {name: by_metric(results.compare(name, baseline)) for name in names if name != baseline}
        for baseline in ("none", "omniscient")
    )
    contenders = sorted(set(less_none) - set(ceilings), key=lambda name: (-less_none[name]["welfare"]["mean"], name))
    return shared_context(results) | {
        "levels": levels(results),
        "less_none": less_none,
        "less_omniscient": less_omniscient,
        "contenders": contenders,
        "ceilings": ceilings,
        "lead": by_metric(results.compare(*contenders[:2]))["welfare"] if len(contenders) > 1 else None,
        "drift": _drift(results),
        "RATING_TOLERANCE": RATING_TOLERANCE,
        "GAP_TO_CLOSE": GAP_TO_CLOSE,
        "FLATTERY": FLATTERY,
    }


def _drift(results: Results) -> dict[str, dict[str, Any]]:
    """By recommender, how much longer steps are in the last third of the periods than in the first, and less `none`."""
    periods, period, step = results.settings["periods"][0], pl.col("period"), pl.col("step_distance")
    third = max(periods // 3, 1)
    if periods < 3:
        return {}
    change = step.filter(period > periods - third).mean() - step.filter(period <= third + 1).mean()
    rows = results.period_replicates().group_by("recommender", "population", maintain_order=True).agg(own=change)
    rows = rows.with_columns(added=pl.col("own") - pl.col("own").filter(recommender="none").first().over("population"))
    long = rows.unpivot(["own", "added"], index="recommender", variable_name="metric")
    table = mean_intervals(long, ["recommender", "metric"])
    return {name: by_metric(table.filter(recommender=name)) for name in results.recommenders}


def _rankings(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    rankings: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row["metric"] == "welfare":
            rankings.setdefault(row["assumption"], {})[row["recommender"]] = row
    leaders = {label: min(own, key=lambda name: own[name]["rank"]) for label, own in rankings.items()}
    leader = leaders.get(AS_AUDITED, "")
    margins = [own[leaders[label]]["mean"] - own[leader]["mean"] for label, own in rankings.items()]
    return {"rankings": rankings, "leader": leader, "upsets": [margin for margin in margins if margin > 0]}


def _dot(panel: Any, row: dict[str, Any], place: float, look: Any) -> None:
    if row["mean"] is not None:
        panel.errorbar(row["mean"], place, None, row["high"] and row["high"] - row["mean"], elinewidth=1, **look)


def _gains(less_none: dict[str, Any], contenders: list[str], styles: Looks) -> Figure:
    names = contenders or list(less_none)
    figure, axes = panels(len(MAIN_METRICS), {name: styles[name] for name in names})
    for panel, metric, label in zip(axes, MAIN_METRICS, _GAIN_LABELS, strict=True):
        panel.axvline(0, color=styles["none"]["color"], linewidth=1)
        for place, name in enumerate(names):
            _dot(panel, less_none[name][metric], place, styles[name])
        panel.set(xlabel=label, yticks=[], ylim=(len(names) - 0.5, -0.5))
        panel.spines["left"].set_visible(False)
        panel.locator_params(axis="x", nbins=5)
    return figure


def _assumptions(rankings: dict[str, dict[str, Any]], styles: Looks) -> Figure:
    names = list(rankings[AS_AUDITED])
    figure, (spare, panel) = panels(2, {name: styles[name] for name in names})
    left, right = spare.get_position(), panel.get_position()
    spare.remove()
    panel.set_position((left.x1 - 0.1, right.y0, right.x1 - left.x1 + 0.1, right.height))  # the labels need the room
    panel.axvline(0, color=styles["none"]["color"], linewidth=1)
    for place, rows in enumerate(rankings.values()):
        for number, name in enumerate(names):
            _dot(panel, rows[name], place + 0.6 * ((number + 0.5) / len(names) - 0.5), styles[name])
    panel.set_yticks(range(len(rankings)), [textwrap.fill(label, 26) for label in rankings])
    panel.set(xlabel=_GAIN_LABELS[0], ylim=(len(rankings) - 0.5, -0.5))
    return figure


def _observed(rows: Sequence[dict[str, Any]]) -> Figure:
    table = pl.DataFrame(rows, infer_schema_length=None).rename({"group": "recommender"})
    table = table.cast({"low": pl.Float64, "high": pl.Float64, "stretch": pl.Int64, "date": pl.String})
    days = pl.col("date").str.to_datetime("%FT%T").dt.epoch("s") / 86_400  # as Matplotlib counts dates
    table = table.with_columns(days, stretch_of_her_history="stretch")
    styles = looks(sorted(set(table["recommender"])))
    figure, axes = panels(4, styles, columns=2)
    places = [(x, metric) for x in ("stretch_of_her_history", "date") for metric in ("diversity", "overlap")]
    for panel, (x, metric) in zip(axes, places, strict=True):
        draw_lines(panel, table.drop_nulls(x).filter(metric=metric), x, metric.capitalize(), styles)
        if x == "date":
            panel.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=6))
            panel.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    return figure

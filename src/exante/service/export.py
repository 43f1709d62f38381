"""The store as a folder of logs."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from exante.data.writing import write_table
from exante.service.store import Entry, Store
from exante.support.errors import InputError
from exante.support.files import write_text

FORMAT = 1
MARKER = "exante-export.json"
FILES = ("ratings.csv", "beliefs.csv", "choices.csv", "shown.csv")

_TEXT, _NUMBER = pl.String(), pl.Float64()
_EVENTS = pl.Schema(
    dict.fromkeys(("user", "id", "kind", "item"), _TEXT)
    | {"value": _NUMBER, "certainty": pl.Int8(), "slate": _TEXT, "time": _NUMBER}
)
_SLATES = pl.Schema({"user": _TEXT, "slate": _TEXT, "time": _NUMBER, "probability": _NUMBER, "entries": _TEXT})
_WHO = ("user", "item", "time")


def export_logs(store: Store, folder: Path) -> dict[str, int]:
    """Writes `FILES`, and returns the number of rows in each."""
    _claim(folder)
    events = pl.concat([_EVENTS.to_frame(), *(_frame(batch, _EVENTS) for batch in store.all_events())])
    shown = pl.concat(
        [_entries(_SLATES.to_frame()), *(_entries(_frame(batch, _SLATES)) for batch in store.all_slates())]
    )
    tables = (
        events.filter(kind="rating").select(*_WHO, rating="value"),
        events.filter(kind="belief").select(*_WHO, belief="value", certainty="certainty"),
        _choice_sets(events, shown),
        shown.select(*_WHO, "slate", "section", "prediction", pl.col("held_out").cast(pl.Int8), "probability"),
    )
    for name, table in zip(FILES, tables, strict=True):
        write_table(table, folder / name)
    return dict(zip(FILES, map(len, tables), strict=True))


def _frame(rows: Iterable[Sequence[Any]], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame(list(zip(*rows, strict=True)) or None, schema, orient="col")


def _entries(slates: pl.DataFrame) -> pl.DataFrame:
    """A row for each entry."""
    entry = pl.col("entries")
    rows = slates.with_columns(entry.str.json_decode(pl.List(pl.List(_TEXT)))).explode("entries", empty_as_null=False)
    item, section, prediction, held_out = (entry.list.get(place) for place in range(len(Entry._fields)))
    rows = rows.with_columns(
        item=item, section=section, prediction=prediction.cast(_NUMBER), held_out=held_out == "true"
    )
    return rows.drop("entries")


def _choice_sets(events: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """What she had not yet taken of her slate. An item found elsewhere is a set of its own, with no known rival."""
    choices = events.filter(kind="choice").select("user", "time", "slate", taken="item").with_row_index("occasion", 1)
    first_taken = events.filter(pl.col("kind") != "belief").group_by("user", "item").agg(since=pl.first("time"))
    offered = choices.join(
        shown.filter(~pl.col("held_out")).select("slate", "item"), "slate", maintain_order="left_right"
    )
    offered = offered.join(first_taken, ["user", "item"], "left", maintain_order="left")
    is_taken = pl.col("item") == pl.col("taken")
    offered = offered.filter(pl.col("since").fill_null(pl.col("time")) >= pl.col("time")).filter(
        is_taken.any().over("occasion")
    )
    alone = choices.join(offered, "occasion", "anti").with_columns(item="taken")
    options = pl.concat([offered.drop("since"), alone]).sort("occasion", maintain_order=True)
    return options.select(*_WHO, "occasion", chosen=is_taken.cast(pl.Int8))


def _claim(folder: Path) -> None:
    """An export replaces only an earlier export, never the log that the first model was fitted to."""
    if not (folder / MARKER).exists() and any((folder / name).exists() for name in FILES):
        raise InputError(f"{folder} holds logs that are not an earlier export; choose another folder")
    write_text(folder / MARKER, json.dumps({"format": FORMAT}) + "\n")

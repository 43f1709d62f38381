"""Reading logs, pairs and one user's history from files or tables."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import polars as pl

from exante.data import catalogue, events
from exante.data.assembly import assemble, merge_reratings
from exante.data.delimited import FAULTS
from exante.data.ids import codes_of, distinct_ids
from exante.data.log import Log, Scale
from exante.data.rows import Reading, Rows
from exante.data.scale import declared_scale
from exante.data.sources import ArrowTable, File, Source, Sources, listed, tables_in
from exante.data.writing import check_destination, write_table
from exante.support.errors import InputError, unknown
from exante.support.progress import progress_bar

READERS: dict[str, Callable[[Rows], pl.DataFrame]] = {
    "ratings": events.ratings,
    "items": catalogue.items,
    "tags": catalogue.tags,
    "beliefs": events.beliefs,
    "choices": events.choices,
    "shown": events.shown,
}


class TableOptions(TypedDict, total=False):
    """How to read any table."""

    columns: Mapping[str, str | int] | None
    """Unusual columns, such as {"user": "kunde"}; by place from 1 in a file with no header; "" to ignore one."""
    encoding: str | None
    """Of text files, if not UTF-8."""


class LogOptions(TableOptions, total=False):
    """The further tables of a log, each a path, a table or a list of them, and how to read them."""

    items: Sources | None
    tags: Sources | None
    beliefs: Sources | None
    choices: Sources | None
    shown: Sources | None
    missing: Sequence[str | float] | str | float | None
    """Codes that stand for a missing number."""
    scale: Sequence[float] | None
    """The lowest and highest rating. Without it, the ratings show the scale."""
    date_format: str | None
    """Such as "%d/%m/%Y", for dates that are ambiguous or unusual."""
    set_aside: str | os.PathLike[str] | None
    """A file for bad rows. Without it, the first bad row stops the reading."""


def read_log(ratings: Sources | Log | None = None, progress: bool = True, **options: Unpack[LogOptions]) -> Log:
    """A checked log. A folder or zip among `ratings` brings all the tables that it holds under their usual names."""
    for name in options.keys() - LogOptions.__optional_keys__:
        raise unknown("option", name, sorted(LogOptions.__optional_keys__))
    if isinstance(ratings, Log):
        if any(value is not None for value in options.values()):
            raise InputError("a log that is already read takes no further tables or options")
        return ratings
    tables = _tables(ratings, options)
    reading = _reading(options)
    aside = Path(path) if (path := options.get("set_aside")) else None
    if aside:
        check_destination(aside)
        if any(isinstance(table, File) and table.path.resolve() == aside.resolve() for _, table in tables):
            raise InputError(f"{aside} is one of the files to read; set bad rows aside in another")
        reading.set_aside = [pl.DataFrame(schema={"file": pl.String, **FAULTS})]
    frames: dict[str, list[pl.DataFrame]] = {kind: [] for kind in READERS}
    with progress_bar("Reading", len(tables) + 1, progress) as advance:
        for kind, table in tables:
            frames[kind].append(READERS[kind](Rows(table, kind, reading)))
            advance(1)
        reading.check_names()
        if aside and reading.set_aside:
            write_table(pl.concat(reading.set_aside), aside)
            if len(reading.set_aside) > 1:
                reading.account.append(f"The bad rows are in {aside}.")
        return assemble(frames, reading)


def read_pairs(source: Source, **options: Unpack[TableOptions]) -> pl.DataFrame:
    """Columns `user` and `item`, as text and in the table's order."""
    reading = _reading(LogOptions(**options))
    rows = reading.single(source, "pairs")
    reading.check_names()
    return rows.finish("pair", {role: rows.ids(role).cast(pl.String) for role in ("user", "item")})


def read_history(source: Source, scale: Scale | None = None, **options: Unpack[TableOptions]) -> pl.DataFrame:
    """One user's ratings: columns `item` (text), `time` and `rating`, one row per item."""
    reading = _reading(LogOptions(**options))
    reading.scale = scale or Scale(-math.inf, math.inf)  # a few ratings cannot show a scale
    rows = reading.single(source, "history")
    reading.check_names()
    history = events.ratings(rows)
    if "user" in history and history["user"].n_unique() > 1:
        raise InputError(f"{rows.table.name} holds the ratings of several users; it must hold those of one")
    items = distinct_ids([history["item"]], "item")
    coded = history.select(user=0, item=codes_of(history["item"], items), time="time", rating="rating")
    merged = merge_reratings(coded, reading)[0].sort("time", "item")
    return merged.select(items.gather(merged["item"]), "time", "rating")


def _reading(options: LogOptions) -> Reading:
    missing = options.get("missing")
    codes = [missing] if isinstance(missing, str | int | float) else missing or []
    return Reading(
        columns={role: str(name) for role, name in (options.get("columns") or {}).items()},
        missing=[str(code) for code in codes],
        scale=declared_scale(options.get("scale")),
        date_format=options.get("date_format"),
        encoding=options.get("encoding"),
    )


def _tables(ratings: Sources | None, options: Mapping[str, object]) -> list[tuple[str, File | ArrowTable]]:
    """Every table to read with its kind. A file that is named, and also found in a folder, is read once."""
    tables: dict[object, tuple[str, File | ArrowTable]] = {}
    for kind in READERS:
        for source in listed(ratings if kind == "ratings" else options.get(kind)):  # type: ignore[arg-type]
            found = [(its_kind, table) for its_kind, table in tables_in(source, kind) if kind in ("ratings", its_kind)]
            if not found:
                raise InputError(f"{source} holds no table of {kind}")
            for its_kind, table in found:
                identity = (table.path.resolve(), table.member) if isinstance(table, File) else id(table)
                tables[its_kind, identity] = its_kind, table
    return list(tables.values())

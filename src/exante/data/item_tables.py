"""Tables of numbers with a row for each item: embeddings, features and square matrices."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from exante.data.cells import AMBIGUOUS, as_ids, as_numbers, as_text, is_ambiguous
from exante.data.columns import Layout, plain
from exante.data.rows import IDENTIFIER, Reading
from exante.data.tables import Table
from exante.support.errors import InputError
from exante.world.dense import check_size

_LAYOUT = Layout((), ("item", "title"), {"item": "id"})


class ItemTable(NamedTuple):
    numbers: Any
    """Items x columns. An array is passed on as it came, for the space to check."""
    ids: list[str] | None


def read_item_table(source: Any, kind: str, square: bool = False, encoding: str | None = None) -> ItemTable:
    """From an array, a `.npy` file, or any table. The columns of a `square` one are put in the order of its rows."""
    is_path = isinstance(source, str | os.PathLike)
    if is_path and Path(source).suffix.lower() == ".npy":
        return ItemTable(_load_array(Path(source)), None)
    if not is_path and not hasattr(source, "__arrow_c_stream__"):
        return ItemTable(source, None)
    layout = replace(_LAYOUT, check_width=lambda columns: check_size(kind, columns if square else 0))
    table = Reading(encoding=encoding).single(source, kind, layout).table
    header = table.header
    if len(table.faults):
        line, cause, _ = table.faults.row(0)
        raise InputError(f"{table.name}, {table.unit} {line}: {cause}")
    unnamed = [0] if plain(header[0]) in ("", "unnamed0", "index") else []
    labels = [*_LAYOUT.match(header).values(), *unnamed]
    if square and not labels and len(header) == len(table.lines) + 1 and not _are_numbers(header[:1]):
        labels = [0]
    places = [place for place in range(len(header)) if place not in labels]
    names = [header[place] for place in places]
    if is_path and not labels and _lacks_header(table, square):
        return ItemTable(_without_header(table, square), None)
    ids = _ids(table, labels[0]) if labels else names if square else None
    if not square and (strays := [name for name in names if IDENTIFIER.search(name)]):
        raise InputError(f"{table.name}: {strays[0]!r} looks like an id, not one of the {kind}. Remove or rename it")
    if square and ids is not None and len(names) == len(ids):
        places = [places[at] for at in _matched(table.name, names, ids)]
    return ItemTable(_numbers(table, places), ids)


def _load_array(path: Path) -> Any:
    try:
        return np.load(path, allow_pickle=False, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"cannot read {path} as an array of numbers: {error}") from error


def _are_numbers(names: list[str]) -> bool:
    return not as_numbers(pl.Series(names, dtype=pl.String)).has_nulls()


def _lacks_header(table: Table, square: bool) -> bool:
    """Whether the first row is data. Columns that are merely numbered, as pandas writes them, are a header."""
    width = len(table.header)
    numbered = any(table.header == [str(number) for number in range(first, first + width)] for first in (0, 1))
    return _are_numbers(table.header) and (len(table.lines) != width if square else not numbered)


def _without_header(table: Table, square: bool) -> Any:
    columns = [
        pl.concat([pl.Series([name]), as_text(cells)]) for name, cells in zip(table.header, table.columns, strict=True)
    ]
    lines = pl.concat([table.lines[:1] - 1, table.lines])
    whole = Table(table.name, [str(place + 1) for place in range(len(columns))], columns, lines, table.unit)
    numbers = _numbers(whole, list(range(len(columns))))
    first = numbers[:, 0]
    if not square and (first == first.round()).all() and len(set(first)) == len(first):
        raise InputError(
            f"{table.name} has no header, and its first column may hold ids. Add a header, with ids under 'item'"
        )
    return numbers


def _ids(table: Table, place: int) -> list[str]:
    ids = as_ids(table.columns[place]).cast(pl.String)
    for bad, complaint in ((ids.is_null(), "has no id"), (~ids.is_first_distinct(), "repeats the id {!r}")):
        if bad.any():
            row = bad.arg_true()[0]
            raise InputError(
                f"{table.name}, {table.unit} {table.lines[row]} {complaint.format(ids[row])}; give each item one row"
            )
    return ids.to_list()


def _matched(name: str, columns: list[str], ids: list[str]) -> list[int]:
    place = {column: at for at, column in enumerate(columns)}
    if (lacking := next((item for item in ids if item not in place), None)) is not None:
        stray = next((column for column in columns if column not in set(ids)), columns[0])
        raise InputError(
            f"{name}: the ids of its rows and columns do not match: no column is named {lacking!r}, and one is named "
            f"{stray!r}. Ids are text, so 007, 7 and 7.0 differ; write them alike"
        )
    return [place[item] for item in ids]


def _numbers(table: Table, places: list[int]) -> Any:
    out = np.empty((len(table.lines), len(places)), order="F")
    for at, place in enumerate(places):
        cells = table.columns[place]
        numbers = table.amounts(cells)
        if numbers.has_nulls():
            row = numbers.is_null().arg_true()[0]
            where = f"{table.name}, {table.unit} {table.lines[row]}, column {table.header[place]!r}"
            if cells[row] is None:
                raise InputError(f"{where} has a gap. Fill it, as with the column's mean, or leave that item out")
            cure = "is not a number. Put a number there, or remove the row or column"
            raise InputError(f"{where}: {str(cells[row])[:60]!r} {AMBIGUOUS if is_ambiguous(cells)[row] else cure}")
        out[:, at] = numbers.to_numpy()
    return out

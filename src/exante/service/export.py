"""The store as a folder of logs."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import polars as pl

from exante.data.writing import write_table
from exante.service.store import Event, Slate, Store
from exante.support.errors import InputError
from exante.support.files import write_text

FORMAT = 1
MARKER = "exante-export.json"
ROWS_PER_BATCH = 100_000

_WHO = {"user": pl.String(), "item": pl.String(), "time": pl.Float64()}
SCHEMAS = {
    "ratings.csv": {**_WHO, "rating": pl.Float64()},
    "beliefs.csv": {**_WHO, "belief": pl.Float64(), "certainty": pl.Int8()},
    "choices.csv": {**_WHO, "occasion": pl.Int64(), "chosen": pl.Int8()},
    "shown.csv": {
        **_WHO,
        "slate": pl.String(),
        "section": pl.String(),
        "prediction": pl.Float64(),
        "held_out": pl.Int8(),
        "probability": pl.Float64(),
    },
}


def export_logs(store: Store, folder: Path) -> dict[str, int]:
    """Writes the files of `SCHEMAS`, and returns the number of rows in each."""
    _claim(folder)
    tables = _Tables()
    taken_at: dict[tuple[str, str], float] = {}
    choices: dict[str | None, list[tuple[str, Event]]] = defaultdict(list)
    for user, record in store.everything():
        if isinstance(record, Slate):
            for entry in record.entries:
                details = (entry.section, entry.prediction, int(entry.held_out), record.probability)
                tables.add("shown.csv", user, entry.item, record.time, record.id, *details)
            offered = [entry.item for entry in record.entries if not entry.held_out]
            for _, choice in choices.pop(record.id, ()):
                left = [item for item in offered if taken_at.get((user, item), choice.time) >= choice.time]
                tables.add_choice(user, choice, left)
        elif record.kind == "belief":
            tables.add("beliefs.csv", user, record.item, record.time, record.value, record.certainty)
        elif record.kind == "rating":
            taken_at.setdefault((user, record.item), record.time)
            tables.add("ratings.csv", user, record.item, record.time, record.value)
        else:
            taken_at.setdefault((user, record.item), record.time)
            choices[record.slate].append((user, record))
    for user, choice in choices[None]:
        tables.add_choice(user, choice, [])
    return {name: tables.write(name, folder) for name in SCHEMAS}


class _Tables:
    """Rows by file, packed into frames as they come, because a busy service logs millions."""

    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in SCHEMAS}
        self.frames: dict[str, list[pl.DataFrame]] = {name: [] for name in SCHEMAS}
        self.occasions = 0

    def add(self, name: str, *row: object) -> None:
        self.rows[name].append(row)
        if len(self.rows[name]) == ROWS_PER_BATCH:
            self._pack(name)

    def add_choice(self, user: str, choice: Event, offered: list[str]) -> None:
        """An item that she found elsewhere is a set of its own: it was taken, but against no known rival."""
        self.occasions += 1
        for item in offered if choice.item in offered else [choice.item]:
            self.add("choices.csv", user, item, choice.time, self.occasions, int(item == choice.item))

    def write(self, name: str, folder: Path) -> int:
        self._pack(name)
        table = pl.concat(self.frames[name])
        write_table(table, folder / name)
        return len(table)

    def _pack(self, name: str) -> None:
        self.frames[name].append(pl.DataFrame(self.rows[name], SCHEMAS[name], orient="row"))
        self.rows[name] = []


def _claim(folder: Path) -> None:
    """An export replaces only an earlier export, never the log that the first model was fitted to."""
    if not (folder / MARKER).exists() and any((folder / name).exists() for name in SCHEMAS):
        raise InputError(f"{folder} holds logs that are not an earlier export; choose another folder")
    write_text(folder / MARKER, json.dumps({"format": FORMAT}) + "\n")

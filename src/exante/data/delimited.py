"""Delimited text, cut into cells block by block. Every row keeps the number of its line, for messages."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from typing import TextIO

import polars as pl

from exante.data.sources import check_size
from exante.support.errors import InputError

SEPARATORS = ("::", "\t", ";", ",", "|")
MAX_LINE = 1_000_000
BLOCK_CHARACTERS = 1 << 23
FAULTS = pl.Schema({"line": pl.UInt32, "cause": pl.String, "row": pl.String})


class Lines:
    """A text's lines, handed out in blocks and held to the limits."""

    def __init__(self, name: str, text: TextIO) -> None:
        self.name, self._text = name, text
        self._characters = self._count = 0

    def block(self, columns: int = 1) -> pl.Series:
        """The next lines; none at the end. Each column costs time in each block, so a wide table's are longer."""
        text = self._text.read(BLOCK_CHARACTERS * (1 + columns // 1000)) + self._text.readline(MAX_LINE + 1)
        lines = pl.read_lines(text.encode()).to_series() if text else pl.Series(dtype=pl.String)
        if (too_long := (lines.str.len_bytes() > MAX_LINE).arg_true()).len():
            line = self._count + too_long[0] + 1
            raise InputError(f"{self.name}, line {line}: over the limit of {MAX_LINE:,} bytes for one line")
        self._characters += len(text)
        self._count += len(lines)
        check_size(self.name, self._characters, self._count)
        return lines


def split_line(line: str, separator: str) -> list[str]:
    """One line's cells, leniently: for a first look at a file."""
    if len(separator) > 1 or '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    shortened = line[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([shortened], delimiter=separator, skipinitialspace=True))]


def named(header: Sequence[str]) -> list[str]:
    """The header up to its last name. Spreadsheets often save empty columns after that."""
    return list(header[: max((place + 1 for place, name in enumerate(header) if name), default=1)])


def cut(
    lines: Lines, block: pl.Series, first_line: int, separator: str, header: Sequence[str]
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """For `block` and all later lines: the rows (`line`, "0", "1", ...), and the faults of lines that are no row."""
    least = len(named(header))
    while len(block) or len(block := lines.block(least)):
        rows = _split_plainly(block, separator)
        if rows is None:
            rows, block = _split_quoted(block, separator, lines)
        rows = rows.with_columns(pl.col("line") + first_line)
        width = pl.col("cells").list.len()
        faults = FAULTS.to_frame()
        if not rows.select((width.fill_null(0) == len(header)).all()).item():
            beyond = pl.col("cells").list.slice(len(header)).list.join("").str.strip_chars() != ""
            cause = (
                pl.when(width.is_null())
                .then(pl.lit('a quotation mark (") opens a cell and does not close it properly'))
                .when(beyond | (width < least))
                .then(pl.format("expected {} cells and found {}", pl.lit(len(header)), width))
            )
            rows = rows.filter(pl.col("cells").list.join("").str.strip_chars().ne_missing("")).with_columns(cause=cause)
            faults = rows.drop_nulls("cause").select("line", "cause")
            faults = faults.with_columns(row=block.gather(faults["line"] - first_line))
            rows = rows.filter(pl.col("cause").is_null())
        cells = rows["cells"].explode(empty_as_null=False)
        starts = rows.select(width.cum_sum() - width).to_series().to_numpy()
        yield pl.DataFrame([rows["line"], *(cells[starts + place].alias(str(place)) for place in range(least))]), faults
        first_line += len(block)
        block = block.clear()


def _split_plainly(block: pl.Series, separator: str) -> pl.DataFrame | None:
    """The quick way, where no quotation mark hides a separator or a line break. The `::` form has no quoting."""
    if len(separator) == 1 and block.str.contains('"', literal=True).any():
        mark = f"\\x{ord(separator):02x}"
        cell = f'(?:"[^"{mark}]*"|[^"{mark}]*)'
        if not block.str.contains(f"^{cell}(?:{mark}{cell})*$").all():
            return None
        block = block.str.replace_all('"', "", literal=True)
    rows = block.to_frame("cells").with_row_index("line").filter(pl.col("cells") != "")
    return rows.with_columns(pl.col("cells").str.split(separator))


def _split_quoted(block: pl.Series, separator: str, lines: Lines) -> tuple[pl.DataFrame, pl.Series]:
    """Rows, with null cells where the quoting is broken, and the block, longer if a quoted cell ran past its end."""
    texts = block.to_list()

    def lines_from(start: int) -> Iterator[str]:
        for index in itertools.count(start):
            if index == len(texts):
                texts.extend(lines.block())
            if index == len(texts):
                return
            yield texts[index] + "\n"

    starts: list[int] = []
    rows: list[list[str] | None] = []
    start = 0
    while start < len(texts):
        origin = start
        reader = csv.reader(lines_from(origin), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            while start < len(texts):
                starts.append(start)
                rows.append(next(reader))
                start = origin + reader.line_num
        except csv.Error:
            rows.append(None)
            start += 1
    return _list_frame(starts, rows), pl.Series(texts)


def _list_frame(starts: list[int], rows: list[list[str] | None]) -> pl.DataFrame:
    # Polars builds lists far faster by splitting text than from Python's lists. Line ends are "\n" by now.
    joined = pl.Series([None if row is None else "\r".join(row) for row in rows], dtype=pl.String)
    return pl.DataFrame({"line": pl.Series(starts, dtype=pl.UInt32), "cells": joined.str.split("\r")})

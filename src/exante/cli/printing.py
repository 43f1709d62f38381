"""What commands print: results on standard output, remarks on standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exante.api.run import Run


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain text, never cut to the terminal's width. Cells are shown as text, whatever they hold."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return "-"
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else "".join(character if character.isprintable() else " " for character in text)


def with_margin(row: dict[str, Any]) -> str | None:
    if row["mean"] is None:
        return None
    decimals = 1 if abs(row["mean"]) >= 10 else 5 if 0 < abs(row["mean"]) < 0.01 else 4
    margin = "" if row["high"] is None else f" +/- {row['high'] - row['mean']:.{decimals}f}"
    return f"{row['mean']:.{decimals}f}{margin}"


def print_summary(run: "Run") -> None:
    cells: dict[str, list[str | None]] = {}
    for row in run.summary().to_dicts():
        cells.setdefault(row["metric"], []).append(with_margin(row))
    print_table(["mean (95%)", *run.recommenders], ([metric, *row] for metric, row in cells.items()))
    for note in run.about["notes"]:
        print(note)

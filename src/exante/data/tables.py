"""The one reader of tables: any supported file or table in memory, as named columns of untouched cells."""

import codecs
import io
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl
import polars.selectors as cs

from exante.data.cells import as_amounts, have_decimal_commas, may_have_thousands_points
from exante.data.columns import Layout
from exante.data.delimited import FAULTS, SEPARATORS, Lines, cut, named, split_line
from exante.data.frames import to_polars
from exante.data.sources import MAX_BYTES, ArrowTable, File, check_size, unreadable
from exante.data.totals import ends_in_totals
from exante.data.writing import unescape_formulas
from exante.support.errors import InputError
from exante.support.threads import map_on_threads

HEAD_ROWS = 50
MAX_COLUMNS = 20_000
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
LATIN_1_FILES = ("u.item", "ml-1m/movies.dat")


@dataclass(frozen=True)
class Table:
    """Columns under the names in `header`. Text is trimmed, empty cells are null, and empty rows are gone."""

    name: str
    header: list[str]
    columns: list[pl.Series]
    lines: pl.Series
    """Each row's line in a text file, or its row elsewhere, from 1."""
    unit: str = "row"
    faults: pl.DataFrame = field(default_factory=FAULTS.to_frame)
    """Lines that could not be cut into cells."""
    remarks: tuple[str, ...] = ()

    def amounts(self, cells: pl.Series) -> pl.Series:
        """One of the columns as numbers. Beside decimal commas, 1.234 may be either of two, and stays unread."""
        numbers = as_amounts(cells)
        if self._has_decimal_commas and may_have_thousands_points(cells):
            return numbers.set(cells.str.contains(".", literal=True).fill_null(False), None)
        return numbers

    @cached_property
    def _has_decimal_commas(self) -> bool:
        return self.unit == "line" and any(have_decimal_commas(cells.head(HEAD_ROWS)) for cells in self.columns)


def read_table(source: File | ArrowTable, layout: Layout, kind: str = "", encoding: str | None = None) -> Table:
    """The table in `source`. The `layout` tells the header from any title above it, and `kind` names the sheet."""
    if not isinstance(source, File):
        return _from_frame(f"the {kind} table", to_polars(source, kind))
    if source.content.suffix in {".parquet", ".pq"}:
        return _read_parquet(source)
    if source.content.suffix in WORKBOOKS:
        return _without_totals(_read_workbook(source, layout, kind))
    encoding = encoding or ("latin-1" if any(map(source.content.match, LATIN_1_FILES)) else "utf-8")
    try:
        encoding_with_mark = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        return _without_totals(_read_text(source, layout, encoding_with_mark))
    except LookupError as error:
        raise InputError(f"unknown text encoding {encoding!r}") from error
    except UnicodeError as error:
        raise InputError(
            f"{source} is not {encoding} text. Save it as UTF-8, or name its encoding, such as --encoding cp1252 or "
            "--encoding utf-16. Files other than text must end in .parquet, .xlsx, .zip, .gz, .bz2 or .xz"
        ) from error


def _without_totals(table: Table) -> Table:
    if not ends_in_totals(table.columns):
        return table
    columns, remarks = [cells[:-1] for cells in table.columns], (*table.remarks, "left out its last row, of totals")
    return replace(table, columns=columns, lines=table.lines[:-1], remarks=remarks)


def _read_text(file: File, layout: Layout, encoding: str) -> Table:
    with file.open() as stream:
        lines = Lines(str(file), io.TextIOWrapper(stream, encoding))
        block = lines.block()
        heads = {mark: [split_line(line, mark) for line in block.head(HEAD_ROWS)] for mark in SEPARATORS}
        separator = max(SEPARATORS, key=lambda mark: _tidiness(heads[mark], layout, mark))
        header, start, remarks = _locate(file, heads[separator], layout, separator)
        blocks = cut(lines, block[start:], start + 1, separator, header)
        parts = list(map_on_threads(lambda part: (_tidy(part[0], escaped=True), part[1]), blocks, threads=1))
    header = named(header)
    if not parts:
        return _from_frame(str(file), pl.DataFrame(schema=dict.fromkeys(map(str, range(len(header))))), header)
    numbers, *columns = pl.concat([rows for rows, _ in parts], how="vertical_relaxed").get_columns()
    return Table(str(file), header, columns, numbers, "line", pl.concat(faults for _, faults in parts), remarks)


def _usual_width(head: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row) for row in head if any(row))
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def _tidiness(head: Sequence[Sequence[str]], layout: Layout, separator: str) -> tuple[int, int]:
    """How well a separator cuts a file's first lines: the known names that it lays bare, then rows of one width."""
    width, rows = _usual_width(head)
    found = layout.find_header(head)
    if found is not None:
        return len(layout.match(head[found])), sum(len(row) == len(head[found]) for row in head)
    if rows and (form := layout.published_form(next(filter(any, head)), separator)):
        return len(form), rows
    return 0, rows if width > 1 else 0


def _locate(
    file: File, head: Sequence[Sequence[str]], layout: Layout, separator: str
) -> tuple[list[str], int, tuple[str, ...]]:
    """The columns' names, the number of rows before the data, and remarks on what those rows were."""
    filled = [index for index, row in enumerate(head) if any(row)]
    if not filled:
        raise InputError(f"{file} is empty")
    found = layout.find_header(head)
    if found is None:
        if names := layout.names_without_header(head[filled[0]], separator):
            return names, filled[0], ("it has no header, so its columns were taken by place",)
        width, _ = _usual_width(head)
        found = next((index for index in filled if len(head[index]) == width and all(head[index][1:])), filled[0])
    if len(head[found]) > MAX_COLUMNS:
        raise InputError(f"{file} is over the limit of {MAX_COLUMNS:,} columns")
    layout.check_width(len(named(head[found])) - max(len(layout.match(head[found])), 1))
    remarks = (f"its header is on line {found + 1}, and what stands above was skipped",) if found > filled[0] else ()
    return list(head[found]), found + 1, remarks


def _tidy(rows: pl.DataFrame, escaped: bool = False) -> pl.DataFrame:
    """Rows, led by their line, with text trimmed and without those that are empty."""
    rows = rows.with_columns(cs.float().fill_nan(None), (cs.categorical() | cs.enum() | cs.by_dtype(pl.Null)).cast(str))
    rows = pl.DataFrame([_compact(column) for column in rows])
    trimmed = cs.string().str.strip_chars()
    rows = rows.with_columns(pl.when(trimmed != "").then(trimmed))
    if escaped and rows.select(pl.any_horizontal(False, cs.string().str.starts_with("'").any())).item():
        rows = rows.with_columns(unescape_formulas(cs.string()))
    if all(rows.null_count().row(0)[1:]):
        return rows.filter(pl.any_horizontal(False, pl.exclude("line").is_not_null()))
    return rows


def _compact(column: pl.Series) -> pl.Series:
    """Text that is exactly whole numbers takes half the memory as such, and casts back to the same text."""
    if column.dtype != pl.String or column.is_empty() or not (column[0] or "").isdecimal():
        return column
    whole = column.cast(pl.Int64, strict=False)
    return whole if whole.cast(pl.String).equals(column) else column


def _from_frame(
    name: str, frame: pl.DataFrame, header: list[str] | None = None, start: int = 0, remarks: tuple[str, ...] = ()
) -> Table:
    check_size(name, rows=len(frame))
    by_place = frame.rename({column: str(place) for place, column in enumerate(frame.columns)})
    lines, *columns = _tidy(by_place.with_row_index("line", start + 1)).get_columns()
    return Table(name, header or frame.columns, columns, lines, remarks=remarks)


def _whole(file: File) -> bytes:
    with file.open() as stream:
        content = b"".join(iter(lambda: stream.read(1 << 24) if stream.tell() <= MAX_BYTES else b"", b""))
    check_size(file, len(content))
    return content


def _read_parquet(file: File) -> Table:
    with unreadable(file, pl.exceptions.PolarsError):
        scan = pl.scan_parquet(io.BytesIO(_whole(file)))
        check_size(file, rows=scan.select(pl.len()).collect().item())
        return _from_frame(str(file), scan.collect())


def _read_workbook(file: File, layout: Layout, kind: str) -> Table:
    import fastexcel

    content = _whole(file)
    with unreadable(file, fastexcel.FastExcelError, zipfile.BadZipFile):
        if zipfile.is_zipfile(io.BytesIO(content)):
            check_size(file, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        workbook = fastexcel.read_excel(content)
        sheets = []
        for name in sorted(workbook.sheet_names, key=lambda name: name.casefold() != kind):
            cells = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            head = [[(cell or "").strip() for cell in row] for row in cells.head(HEAD_ROWS).iter_rows()]
            sheets.append((name, cells, head))
            if layout.find_header(head) is not None:
                del sheets[:-1]
                break
    name, cells, head = sheets[0]
    header, start, remarks = _locate(file, head, layout, "")
    if len(workbook.sheet_names) > 1:
        remarks += (f"of its {len(workbook.sheet_names)} sheets, only {name!r} was read",)
    return _from_frame(str(file), cells[start:], header, start, remarks)

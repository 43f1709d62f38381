"""Writing tables so that a spreadsheet shows their text as text."""

from pathlib import Path

import polars as pl

from exante.support.errors import InputError
from exante.support.files import atomic_path, check_writable

XLSX_ROWS = 1_048_575
SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

# Text that already starts with apostrophes gets one more, so that reading can always take one off.
_FORMULA = r"'*\s*[=+\-@]"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    formula = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NUMBER)
    return pl.when(formula).then("'" + text).otherwise(text).name.keep()


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "$1")


def check_destination(path: Path, rows: int = 0) -> None:
    """Refuses a path that `write_table` could not write, for callers that have long work to do first."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell what to write from the name {path}; end it in one of {', '.join(SUFFIXES)}")
    if path.suffix.lower() == ".xlsx" and rows > XLSX_ROWS:
        raise InputError(f"a sheet holds {XLSX_ROWS:,} rows, not {rows:,}; write .csv or .parquet")
    check_writable(path)


def write_table(table: pl.DataFrame, path: Path | str) -> None:
    """Writes atomically, in the form that the suffix names. The readers here give back every id as it was."""
    path = Path(path)
    check_destination(path, len(table))
    suffix = path.suffix.lower()
    with atomic_path(path) as temporary:
        if suffix == ".parquet":
            table.write_parquet(temporary)
        elif suffix == ".xlsx":
            _write_workbook(table, temporary)
        else:
            safe = table.with_columns(escape_formulas(pl.col(pl.String)))
            safe.write_csv(temporary, separator="\t" if suffix == ".tsv" else ",")


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(path, {**options, "constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        # Without this, text in the form {=...} would still become a formula.
        sheet.add_write_handler(str, type(sheet).write_string)
        for number, row in enumerate([table.columns, *table.iter_rows()]):
            sheet.write_row(number, 0, row)

"""Checking a table's rows: each is read, left out for a reason that is counted, or refused with its line."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from exante.data.cells import AMBIGUOUS, as_flags, as_ids, as_numbers, as_text, is_ambiguous, look_numeric
from exante.data.columns import LAYOUTS, Layout, plain
from exante.data.log import Scale
from exante.data.sources import ArrowTable, File, Source, tables_in
from exante.data.tables import read_table
from exante.data.times import as_times, look_like_times
from exante.support.errors import InputError

_SAMPLE = 1000
_ANSWERS = ("rating", "belief", "certainty", "sd", "prediction", "year")
IDENTIFIER = re.compile(r"(?i:^$|^unnamed|(^|[\W_]|[it]mdb)(id|idx|index)[\W_\d]*$)|[a-z]I[dD]$")


@dataclass
class Reading:
    """The settings of one reading of files, and its account so far."""

    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()
    scale: Scale | None = None
    date_format: str | None = None
    encoding: str | None = None
    set_aside: list[pl.DataFrame] | None = None
    """Collects bad rows; where it is None, the first one stops the reading."""
    account: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    """The roles in `columns` that some table had under the given name."""

    def single(self, source: Source, kind: str, layout: Layout | None = None) -> "Rows":
        """The rows of a source that must be one table."""
        (_, table), *others = tables_in(source, kind)
        if others:
            raise InputError(f"{source} holds several tables; name the file of {kind}")
        return Rows(table, kind, self, layout)

    def check_names(self) -> None:
        for role, name in self.columns.items():
            if name and role not in self.named:
                raise InputError(f"--columns gives {name!r} for {role}, but no table has such a column")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (", ..." if len(names) > 12 else "")


class Rows:
    """One table, read column by column. `finish` reports what was wrong and gives the good rows."""

    def __init__(self, source: File | ArrowTable, kind: str, reading: Reading, layout: Layout | None = None) -> None:
        layout = (layout or LAYOUTS[kind]).told(reading.columns)
        self.table = table = read_table(source, layout, kind, reading.encoding)
        self.stem = source.stem if isinstance(source, File) else ""
        self.reading = reading
        self.places = layout.match(table.header)
        self.remarks = list(table.remarks)
        self.kept = pl.repeat(True, len(table.lines), eager=True)
        self._faults = [table.faults]
        self._used = set(self.places.values())
        self._check_header(layout)

    def _check_header(self, layout: Layout) -> None:
        header = self.table.header
        if absent := [role for role in layout.required if role not in self.places]:
            places = ",".join(f"{role}={place}" for place, role in enumerate(layout.roles[:4], 1))
            raise InputError(
                f"{self.table.name} has no {' or '.join(absent)} column among {_some(header)}. Name it with --columns "
                f"{absent[0]}=NAME or, in a file with no header, give places, as in --columns {places}"
            )
        for role, place in list(self.places.items()):
            given = layout.given.get(role, "")
            if given.isdecimal() or plain(given) == plain(header[place]):
                self.reading.named.add(role)
            if header.count(given) != 1 and [plain(name) for name in header].count(plain(header[place])) > 1:
                raise InputError(f"{self.table.name} has two columns named {header[place]!r}")
            if role in layout.optional and not self.cells(role).count():
                self.remarks += [f"its column {header[place]!r} is empty"] * bool(len(self.kept))
                del self.places[role]

    def __contains__(self, role: str) -> bool:
        return role in self.places

    def cells(self, role: str) -> pl.Series:
        """The column as it was written; nulls if the table lacks it."""
        if role not in self:
            return pl.repeat(None, len(self.kept), dtype=pl.String, eager=True)
        return self.table.columns[self.places[role]]

    def ids(self, role: str) -> pl.Series:
        return self._parsed(role, as_ids, "is a float that is not an exact whole number; store ids as text")

    def flags(self, role: str) -> pl.Series:
        return self._parsed(role, as_flags, "is not 0 or 1, true or false")

    def text(self, role: str) -> pl.Series:
        return as_text(self.cells(role)).str.normalize("NFC").str.replace_many({"\xa0": " ", "\x00": ""})

    def times(self) -> pl.Series:
        self.check_absent("time", look_like_times)
        try:
            return self._parsed(
                "time",
                lambda cells: as_times(cells, self.reading.date_format),
                "is not epoch time or a date in a known spelling; give that with --date-format",
            )
        except InputError as error:
            raise InputError(f"{self.table.name}: {error}") from error

    def numbers(self, role: str, also_missing: Sequence[str] = ()) -> pl.Series:
        """Null where the cell is empty or holds a code for a missing value."""
        cells = self.cells(role)
        if role not in self:
            return cells.cast(pl.Float64)
        numbers = self.table.amounts(cells)
        unreadable = numbers.is_null() & cells.is_not_null()
        if len(codes := pl.Series([*self.reading.missing, *also_missing], dtype=pl.String)):
            declared = numbers.is_in(as_numbers(codes).drop_nulls().implode()).fill_null(False)
            if unreadable.any():
                unreadable &= ~as_text(cells).is_in(codes.implode()).fill_null(False)
            # A code such as -1 or 0 is an ordinary value of a feature or a probability.
            numbers = numbers.set(declared, None) if role in _ANSWERS else numbers
        if unreadable.any():
            self.refuse(unreadable & is_ambiguous(cells), role, AMBIGUOUS)
            self.refuse(
                unreadable, role, "is not a number; if it stands for a missing value, declare it with --missing"
            )
        return numbers

    def further_numbers(self, noun: str) -> dict[str, pl.Series]:
        """The other columns that hold mostly numbers, but for those named as ids."""
        found = {}
        for place, name, cells in self._further():
            numbers = self.table.amounts(cells)
            if not look_numeric(cells, numbers):
                continue
            if name in self:
                raise InputError(f"{self.table.name} has two columns that stand for {name!r}")
            self.places[name] = place
            self._used.add(place)
            found[name] = numbers if numbers.count() == cells.count() else self.numbers(name)
        if found:
            self.remarks.append(f"took {counted(len(found), noun)} ({_some(list(found))})")
        return found

    def check_absent(self, role: str, resembles: Callable[[pl.Series], bool]) -> None:
        """Refuses to go on without an optional column while one of another name may well be it."""
        if role in self or role in self.reading.columns:
            return
        for _, name, cells in self._further():
            if cells.count() and resembles(cells.drop_nulls().head(_SAMPLE)):
                raise InputError(
                    f"{self.table.name} has no {role} column, unless {name!r} is it. "
                    f"Say so with --columns {role}={name}, or say that there is none with --columns {role}="
                )

    def _further(self) -> Iterator[tuple[int, str, pl.Series]]:
        """The columns that have no role, but for those named as ids."""
        for place, (name, cells) in enumerate(zip(self.table.header, self.table.columns, strict=True)):
            if place not in self._used and not IDENTIFIER.search(name):
                yield place, name, cells

    def _parsed(self, role: str, parse: Callable[[pl.Series], pl.Series], complaint: str) -> pl.Series:
        cells = self.cells(role)
        if role not in self:
            return parse(cells.clear()).extend_constant(None, len(cells))
        values = parse(cells)
        if values.has_nulls():
            self.refuse(cells.is_null(), None, f"{role} is empty")
            self.refuse(values.is_null(), role, complaint)
        return values

    def leave_out(self, rows: pl.Series, reason: str) -> None:
        rows = rows.fill_null(False) & self.kept
        if rows.any():
            self.remarks.append(f"left out {counted(int(rows.sum()), 'row')} {reason}")
            self.kept &= ~rows

    def refuse(self, rows: pl.Series, role: str | None, complaint: str) -> None:
        """Marks `rows` as bad. With a `role`, the cause quotes that cell before the complaint."""
        rows = rows.fill_null(False) & self.kept
        if not rows.any():
            return
        self.kept &= ~rows
        cells = pl.DataFrame(
            [as_text(column.filter(rows)).alias(str(n)) for n, column in enumerate(self.table.columns)]
        )
        cause = pl.lit(complaint)
        if role is not None:
            cause = f"{role} '" + pl.nth(self.places[role]).str.head(60) + f"' {complaint}"
        row = pl.concat_str(pl.all().fill_null(""), separator="\t")
        self._faults.append(cells.select(line=self.table.lines.filter(rows), cause=cause, row=row))

    def finish(self, noun: str, columns: Mapping[str, pl.Series]) -> pl.DataFrame:
        """The good rows of `columns`, after the bad ones have stopped the reading or been set aside."""
        table, reading = self.table, self.reading
        faults = pl.concat(self._faults).sort("line")
        if len(faults):
            if reading.set_aside is None:
                line, cause, _ = faults.row(0)
                raise InputError(
                    f"{table.name}, {table.unit} {line}: {repr(cause)[1:-1]}. "
                    f"To go on without bad rows ({len(faults):,} here), keep them in a file with --set-aside FILE"
                )
            reading.set_aside.append(faults.select(pl.lit(table.name).alias("file"), pl.all()))
            self.remarks.append(f"set aside {counted(len(faults), 'bad row')}")
        frame = pl.DataFrame(dict(columns))
        frame = frame if self.kept.all() else frame.filter(self.kept)
        renamed = [f"{role} from {table.header[n]!r}" for role, n in self.places.items() if table.header[n] != role]
        if unused := [name for place, name in enumerate(table.header) if name and place not in self._used]:
            self.remarks.append(f"did not use the column{'s' * (len(unused) > 1)} {_some(unused)}")
        read = f"{table.name}: read {counted(len(frame), noun)}" + (f" ({', '.join(renamed)})" if renamed else "")
        reading.account.append("; ".join([read, *self.remarks]) + ".")
        return frame

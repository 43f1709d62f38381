import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from exante.data import delimited, sources
from exante.data.columns import LAYOUTS
from exante.data.reading import read_log, read_pairs
from exante.data.sources import File
from exante.data.tables import read_table
from exante.data.writing import write_table
from exante.support.errors import InputError

HEADER = ["userId", "movieId", "rating", "timestamp"]
ROWS = [["7", "007", 3.5, 1700000000], ["7", "7", 4.0, 1700000100], ["ann", "007", 1.0, 1700000200]]
CLEAN = "\n".join(",".join(map(str, row)) for row in [HEADER, *ROWS]) + "\n"


def rows_of(log):
    return [[log.users[u], log.items["item"][i], rating, time] for u, i, time, rating in log.ratings.rows()]


def saved(folder, content, name="ratings.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title rows": "User ratings\nExported by,Ann\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n  \n,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "other names": CLEAN.replace(",".join(HEADER), "USER ID,Product_Id,Stars (1-5),Created At"),
    "milliseconds": CLEAN.replace("00\n", "00000\n"),
    "u.data": CLEAN.partition("\n")[2].replace(",", "\t"),
    "double colons": CLEAN.partition("\n")[2].replace(",", "::"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_as_people_save_it_reads_like_the_clean_file(tmp_path, form):
    assert rows_of(read_log(saved(tmp_path, FORMS[form], "my [ratings]*.CSV"))) == ROWS


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_and_truncated_ones_refused(tmp_path, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert rows_of(read_log(saved(tmp_path, packed, f"r.csv.{suffix}"))) == ROWS
    with pytest.raises(InputError, match="cannot read"):
        read_log(saved(tmp_path, packed[:-12], f"r.csv.{suffix}"))


@pytest.mark.parametrize("convert", [pl.DataFrame, pd.DataFrame, pa.table, pl.LazyFrame])
def test_tables_in_memory(convert):
    assert rows_of(read_log(convert(dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))))) == ROWS


def test_pandas_habits_mixed_objects_float_ids_categories_and_a_named_index():
    frame = pd.DataFrame({"user": [7, 7.0, "ann"], "item": [1.0, 2.0, 1.0], "rating": pd.Categorical([3, 4, 1])})
    assert rows_of(read_log(frame.set_index("user"))) == [
        ["7", "1", 3, None],
        ["7", "2", 4, None],
        ["ann", "1", 1, None],
    ]
    with pytest.raises(InputError, match=r"row 1: item '1\.5' is a float"):
        read_log(frame.assign(item=[1.5, 2, 3]))


def test_a_workbook_with_a_cover_sheet_a_title_and_real_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "About")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 0, "Our ratings")
        sheet.write_row(3, 0, HEADER)
        for number, (user, item, rating, time) in enumerate(ROWS, 4):
            when = pd.Timestamp(time, unit="s").to_pydatetime()
            sheet.write_row(number, 0, [int(user) if user == "7" else user, item, rating, when])
    assert rows_of(read_log(tmp_path / "r.xlsx")) == ROWS
    with pytest.raises(InputError, match="row 7: rating '1' is off the scale"):
        read_log(tmp_path / "r.xlsx", scale=(2, 5))


def test_a_zip_with_one_table_of_any_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("out/2024.csv", CLEAN)
        archive.writestr("__MACOSX/out/._2024.csv", "")
    assert rows_of(read_log(tmp_path / "export.zip")) == ROWS


def test_unusual_columns_by_name_or_place(tmp_path):
    path = saved(tmp_path, CLEAN.replace(",".join(HEADER), "Kunde,Ware,Note,Zeit"))
    with pytest.raises(InputError, match="no user or item column among 'Kunde'"):
        read_log(path)
    names = {"user": "kunde", "item": "Ware", "rating": "Note", "time": "Zeit"}
    assert rows_of(read_log(path, columns=names)) == ROWS
    with pytest.raises(InputError, match="'Nota' for rating"):
        read_log(path, columns=names | {"rating": "Nota"})
    headerless = saved(tmp_path, CLEAN.partition("\n")[2])
    with pytest.raises(InputError, match="give places"):
        read_log(headerless)
    assert rows_of(read_log(headerless, columns={"user": 1, "item": 2, "rating": 3, "time": 4})) == ROWS


def test_another_encoding_is_named_not_guessed(tmp_path):
    path = saved(tmp_path, CLEAN.replace("ann", "Zoë").encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read_log(path)
    assert read_log(path, encoding="cp1252").users[1] == "Zoë"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("8,9,4", "expected 4 cells and found 3"),
        ("8,9,4,5,1700000000", "expected 4 cells and found 5"),
        ('8,"9,4,1700000000', "a quotation mark"),
        (",9,4,1700000000", "user is empty"),
        ("8,9,good,1700000000", "rating 'good' is not a number"),
        ("8,9,inf,1700000000", "rating 'inf' is not a number"),
        ("8,9,4,soon", "time 'soon' is not"),
        ("8,9,4,", "time is empty"),
    ],
)
def test_a_bad_row_stops_with_its_line_or_is_set_aside(tmp_path, row, cause):
    head, last = CLEAN.replace("\n", "\n\n", 1).rstrip().rsplit("\n", 1)
    path = saved(tmp_path, f"{head}\n{row}\n{last}\n")
    with pytest.raises(InputError, match=f"line 5: {cause}"):
        read_log(path)
    log = read_log(path, set_aside=tmp_path / "bad.csv")
    assert rows_of(log) == ROWS
    assert "set aside 1 bad row" in log.account[0]
    assert pl.read_csv(tmp_path / "bad.csv").select("line", "row").rows() in ([(5, row)], [(5, row.replace(",", "\t"))])


def test_bad_rows_never_overwrite_an_input(tmp_path):
    path = saved(tmp_path, CLEAN)
    with pytest.raises(InputError, match="one of the files to read"):
        read_log(path, set_aside=path)
    assert path.read_text() == CLEAN


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sources.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2 GiB"):
        read_log(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="line 1: over the limit"):
        read_log(saved(tmp_path, gzip.compress(b"x" * 9_000_000), "line.gz"))
    monkeypatch.setattr(sources, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_log(saved(tmp_path, CLEAN))


IDS = st.text("07a,;\"'=-@ \n", min_size=1, max_size=5).filter(lambda text: text == text.strip())


@given(pairs=st.lists(st.tuples(IDS, IDS), min_size=1, max_size=8), suffix=st.sampled_from(["csv", "tsv", "parquet"]))
def test_what_is_written_comes_back(tmp_path_factory, pairs, suffix):
    path = tmp_path_factory.getbasetemp() / f"pairs.{suffix}"
    write_table(pl.DataFrame(pairs, ["user", "item"], orient="row"), path)
    assert read_pairs(path).rows() == pairs


def test_quoted_line_breaks_across_blocks_agree_with_the_csv_module(tmp_path, monkeypatch):
    pairs = [(f"u{n}", ["a\nb\nc", "007", 'say "hi", twice', "12"][n % 4]) for n in range(40)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("user", "item"), *pairs])
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 21)
    assert read_pairs(saved(tmp_path, text.getvalue())).rows() == pairs
    with pytest.raises(InputError, match="line 62: item is empty"):
        read_pairs(saved(tmp_path, text.getvalue() + "u,\n"))


def test_text_never_becomes_a_formula(tmp_path):
    table = pl.DataFrame({"user": ["=1+1", "-5", "@a", "{=A1}"], "item": ["007", "+x", "-x", "7"], "gain": [-1.5] * 4})
    write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1:4] == ["'=1+1,007,-1.5", "-5,'+x,-1.5", "'@a,'-x,-1.5"]
    write_table(table, tmp_path / "out.xlsx")
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert read_pairs(tmp_path / "out.xlsx").equals(table.drop("gain"))


def test_pandas_zones_gaps_and_lists():
    times = pd.to_datetime([3600, 0], unit="s", utc=True).tz_convert("Asia/Tokyo")
    ratings = pd.DataFrame({"user": "a", "item": ["x", "y"], "rating": pd.array([1, None], "Int64"), "time": times})
    log = read_log(ratings, items=pd.DataFrame({"item": ["x", "y"], "genres": [["Up", "Down"], None]}))
    assert rows_of(log) == [["a", "x", 1, 3600]]
    assert log.items["genres"].to_list() == [["Up", "Down"], []]


def test_unnamed_columns_after_the_last_name_cost_nothing(tmp_path):
    path = saved(tmp_path, "user,item" + "," * 19_000 + "\n" + "1,2\n" * 3)
    assert len(read_table(File(path), LAYOUTS["pairs"]).columns) == 2


@pytest.mark.parametrize("last", ["Total,,8.5,", "Grand total:,,,", "Average,,2.833,"])
def test_a_last_row_of_totals_is_left_out(tmp_path, last):
    log = read_log(saved(tmp_path, f"{CLEAN}{last}\n"))
    assert rows_of(log) == ROWS
    assert "of totals" in log.account[0]


def test_a_user_may_be_called_total(tmp_path):
    assert "Total" in read_log(saved(tmp_path, CLEAN + "Total,7,2,1700000300\n")).users


@pytest.mark.parametrize(("role", "usual"), [("rating", "rating"), ("time", "timestamp")])
def test_a_column_that_may_be_the_ratings_or_the_times_is_asked_about(tmp_path, role, usual):
    path = saved(tmp_path, CLEAN.replace(usual, "Spalte"))
    with pytest.raises(InputError, match=f"--columns {role}=Spalte"):
        read_log(path)
    assert rows_of(read_log(path, columns={role: "Spalte"})) == ROWS
    assert read_log(path, columns={role: ""}).ratings[role].count() == 0


def test_a_feature_is_never_dropped_for_its_spelling(tmp_path):
    ratings = saved(tmp_path, CLEAN)
    log = read_log(ratings, items=saved(tmp_path, "item;price\n007;1.234,50 €\n7;3,00 €\n", "items.csv"))
    assert sorted(log.features[:, 0]) == [3, 1234.5]
    with pytest.raises(InputError, match=r"line 2: price '1,234' is in a column that does not settle"):
        read_log(ratings, items=saved(tmp_path, "item;price\n007;1,234\n7;3,000\n", "items.csv"))


def test_tags_whose_ids_are_spelled_another_way_are_refused(tmp_path):
    with pytest.raises(InputError, match="no id in the table of tags"):
        read_log(saved(tmp_path, CLEAN), tags=saved(tmp_path, "item,tag\n7.0,spy\n", "tags.csv"))


def test_a_point_before_three_digits_is_ambiguous_beside_decimal_commas(tmp_path):
    ratings, text = saved(tmp_path, CLEAN), "item;price;sold\n007;2,5;950\n7;3;1.234\n"
    with pytest.raises(InputError, match=r"line 3: sold '1\.234' is in a column that does not settle"):
        read_log(ratings, items=saved(tmp_path, text, "items.csv"))
    assert 1.234 in read_log(ratings, items=saved(tmp_path, text.replace(",", "."), "items.csv")).features

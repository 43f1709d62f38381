import shlex

import polars as pl
import pytest
import small_log
from typer.testing import CliRunner

from exante.cli.app import app
from exante.data.reading import read_pairs
from exante.support.errors import InputError


def run(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_log.model().save("model")
    small_log.ratings.write_csv("ratings.csv")
    return tmp_path


def test_fit_says_what_it_read_and_left_out(folder):
    messy = small_log.ratings.rename({"user": "kunde"}).write_csv(separator=";") + "00;x;-1;5\n00;y;good;5\n"
    (folder / "messy.csv").write_text(messy)
    small_log.items.write_parquet("items.parquet")
    said = run(
        "fit messy.csv --items items.parquet --columns user=kunde --missing -1 --set-aside bad.csv --out m"
    ).stdout
    assert all(
        part in said for part in ("read 1,200 ratings", "left out 1 row", "set aside 1 bad row", "not identified")
    )
    assert run("recommend m --user 07").stdout == run("recommend model --user 07").stdout


def test_recommend_for_everyone_with_warnings_apart():
    result = run("recommend model --top 60 --out top.csv --warnings warnings.csv")
    assert read_pairs("top.csv").equals(small_log.model().recommend(n=60).select("user", "item"))
    table = pl.read_csv("top.csv", infer_schema=False)
    assert table.columns[:3] == ["user", "item", "rank"]
    assert "'=SUM(A1)" in table["title"]
    assert len(read_pairs("warnings.csv")) == len(small_log.model().warnings(n=60))
    assert "not calibrated" in result.stderr


def test_a_new_user_is_served_and_asked_from_a_file(folder):
    (folder / "mine.csv").write_text("item,rating\n002,5\n003,1\n")
    run("recommend model --ratings mine.csv --top 80 --out top.csv")
    assert set(read_pairs("top.csv")["item"]) == set(small_log.ITEM_IDS) - {"002", "003"}
    assert len(run("ask model --ratings mine.csv --top 4").stdout.splitlines()) == 2 + 4


def test_predict_keeps_the_order_and_names_strangers(folder):
    (folder / "pairs.csv").write_text("item,user\n005,07\n004,7\n005,07\n")
    result = run("predict model pairs.csv --out out.csv")
    table = pl.read_csv("out.csv", infer_schema=False)
    assert table.columns == ["user", "item", "rating", "low", "high", "belief"]
    assert table[:, :2].rows() == [("07", "005"), ("7", "004"), ("07", "005")]
    assert "such as '7'" in result.stderr


def test_evaluate_prints_and_writes_its_table():
    assert "model-based" in run("evaluate ratings.csv --out figures.csv").stdout
    assert "rating_rmse" in pl.read_csv("figures.csv")["metric"]


@pytest.mark.parametrize(
    "line",
    [
        "fit ratings.csv --out ratings.csv",
        "predict model ratings.csv --out ratings.csv",
        "evaluate . --out ratings.csv",
        "fit ratings.csv --out m --scale 1-5",
        "fit ratings.csv --out m --columns usr=a",
        "recommend model --out top.json",
    ],
)
def test_bad_settings_are_refused_and_inputs_survive(folder, line):
    with pytest.raises(InputError):
        run(line)
    assert (folder / "ratings.csv").read_text() == small_log.ratings.write_csv()


def test_what_cannot_be_written_is_refused_before_the_work(monkeypatch):
    monkeypatch.setattr("exante.data.writing.XLSX_ROWS", 5)
    monkeypatch.delattr("exante.models.advice.tables.table")
    with pytest.raises(InputError, match="a sheet holds 5 rows"):
        run("recommend model --out top.xlsx")
    with pytest.raises(InputError, match="not a folder that you may write to"):
        run("fit absent.csv --out model/inside")

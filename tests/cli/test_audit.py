import html

import polars as pl
import pytest
import small_log
from typer.testing import CliRunner

import exante as ea
from exante.cli.app import app

SMALL = {"users": 8, "populations": 3, "periods": 4}


def exante(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    small_log.ratings.write_csv(folder / "ratings.csv")
    small_log.items.with_columns(title=pl.col("title") + small_log.MARKUP).write_csv(folder / "items.csv")
    sizes = [f"--{name}={value}" for name, value in SMALL.items()]
    names = "--recommender=popular,by-rating,by-gain,ex-post"
    exante("audit", folder / "ratings.csv", "--items", folder / "items.csv", names, "--out", folder / "out", *sizes)
    return folder


def test_the_summary_is_that_of_simulating_the_fitted_world(audited):
    world = ea.fit(audited / "ratings.csv", items=audited / "items.csv").world()
    run = ea.simulate(world, "none,popular,by-rating,by-gain,ex-post,omniscient", **SMALL)
    assert (audited / "out" / "summary.csv").read_text() == run.summary().write_csv()


def test_the_report_has_its_parts_and_keeps_titles_as_text(audited):
    page = (audited / "out" / "report.html").read_text()
    for part in (
        "Against no recommender",
        "Against knowing everything",
        "How much narrowing",
        "Example users",
        "What the log does not pin down",
        "share a model family",
        "exposed to some recommender",
        "ex-post <small>ceiling</small>",
    ):
        assert part in page
    assert small_log.MARKUP not in page
    assert small_log.MARKUP in html.unescape(page)
    drawn = {each.stem for each in (audited / "out" / "figures").glob("*.svg")}
    assert drawn == {"gains", "periods", "frontier", "assumptions", "observed"}


def test_assumptions_are_varied_for_all_but_the_ceilings(audited):
    table = pl.read_csv(audited / "out" / "audit" / "assumptions.csv").filter(metric="welfare")
    assert set(table["recommender"]) == {"popular", "by-rating", "by-gain"}
    gains = dict(table.filter(recommender="by-rating").select("assumption", "mean").rows())
    assert len(set(gains.values())) >= 4
    assert 0 < gains["Users notice 25% of recommendations"] < gains["As audited"]


def test_a_saved_model_is_audited_and_checked_too(tmp_path):
    small_log.model().save(tmp_path / "model")
    audit = ea.audit(tmp_path / "model", "none", **SMALL)
    assert audit.run.recommenders == ["none", "omniscient"]
    held_out = small_log.ratings.group_by("user").tail(4)["rating"]
    assert audit.trust["real"][:2].to_list() == pytest.approx([held_out.mean(), held_out.std(ddof=0)])
    assert audit.trust.filter(metric="log_popularity")["gap_closed"].item() > 0.5
    assert "from the ratings that the saved model holds" in audit.report(tmp_path / "page.html").read_text()


def test_the_observed_side_needs_no_ratings(tmp_path):
    small_log.ratings.drop("rating").write_csv(tmp_path / "clicks.csv")
    assert "overlap" in exante("audit", tmp_path / "clicks.csv", "--observed-only", "--out", tmp_path / "out")
    assert "Nothing here is simulated" in (tmp_path / "out" / "report.html").read_text()
    with pytest.raises(ea.ExanteError, match=r"no ratings.*--observed-only"):
        ea.audit(tmp_path / "clicks.csv")


def test_mistakes_are_refused_before_the_log_is_read(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for options, message in (
        ({"recommenders": "by-gian"}, "Did you mean 'by-gain'"),
        ({"slate": 0}, "slate must be"),
        ({"out": tmp_path}, "holds something other than a result"),
    ):
        with pytest.raises(ea.ExanteError, match=message):
            ea.audit("no such file.csv", **options)


def test_items_whose_ids_do_not_match_are_refused():
    with pytest.raises(ea.ExanteError, match=r"no id in the table of items.*write them alike"):
        ea.audit(small_log.model(), items=small_log.items.with_columns(item="film" + pl.col("item")))
